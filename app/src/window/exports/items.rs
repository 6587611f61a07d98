//! The jobs that export drawn items and analysis results as GIS files.

use std::path::PathBuf;

use escarp_core::Error;
use escarp_data::analysis::{Analysis, export};
use escarp_engine::export::AtomicFileSet;
use escarp_scene::ItemId;

use crate::window::export_queue::ExportJob;

/// Exports one item, or its analysis result. The analysis runs first, unless its result is up to date.
pub fn item_job(id: ItemId, path: PathBuf) -> ExportJob {
    ExportJob::new(ExportJob::description_for(&path), move |input, progress| {
        let item = input.document.item(id).ok_or_else(|| Error::file(&path, "the item has been removed"))?;
        let output = AtomicFileSet::new(&input.document, &path)?;
        let coords = &input.site()?.coords;
        let analysis = Analysis::new(item, &input.document, &input.loaded, progress).with_units(input.view.units);
        let result = input.results.get(&id).cloned().map_or_else(|| analysis.run().map(Into::into), Ok)?;
        output.write(|path| export::write_result(analysis, &result, coords, path))?;
        output.commit()?;
        Ok(format!("Exported {}", path.display()))
    })
}

/// Exports all drawn items, as one shapefile for each kind of geometry.
pub fn drawings_job(path: PathBuf) -> ExportJob {
    ExportJob::new(ExportJob::description_for(&path), move |input, _| {
        let output = AtomicFileSet::new(&input.document, &path)?;
        let items = input.document.items.iter();
        output.write(|path| export::write_drawings(items, &input.site()?.coords, path))?;
        output.commit()?;
        Ok(format!("Exported {}-*.shp", path.with_extension("").display()))
    })
}
