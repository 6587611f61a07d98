//! Reads DXF and DWG drawings. The acadrust crate parses the file and tessellates each entity.
//!
//! Escarp expands the blocks itself, so that their meshes are instanced and the total size is known in advance.

mod block;
mod geodata;
mod inserts;
mod tessellation;

use std::collections::BTreeSet;

use acadrust::notification::{Notification, NotificationType};
use acadrust::types::Vector3;
use acadrust::{CadDocument, DwgReader, DxfReader, ReadOutcome, ReadStats};
use escarp_core::location::has_extension;
use escarp_core::{Diagnostic, DiagnosticCode};
use glam::DVec3;

use super::{CadLayer, Model, ModelReadError};

const MODEL_SPACE: &str = "*Model_Space";

pub fn read(model: &mut Model) -> Result<(), ModelReadError> {
    let outcome = if has_extension(&model.path, &["dwg"]) {
        DwgReader::from_file(&model.path).and_then(|mut reader| reader.read_with_stats())
    } else {
        DxfReader::from_file(&model.path).and_then(DxfReader::read_with_stats)
    };
    let ReadOutcome { mut document, stats } =
        outcome.map_err(|error| format!("it is not a whole drawing; export it again ({error})"))?;
    if let Some(error) = first_damage(&document, &stats) {
        let message = format!("part of it is damaged ({})", error.message);
        model.diagnostics.push(Diagnostic::warning(DiagnosticCode::SkippedData, message));
    }
    model.unit_m = insertion_unit_m(document.header.insertion_units);
    geodata::read(&document, model);

    let is_off = |layer: &&acadrust::tables::Layer| layer.flags.off || layer.flags.frozen;
    let off_layers: BTreeSet<_> = document.layers.iter().filter(is_off).map(|layer| layer.name.clone()).collect();
    let blocks = block::read_all(&mut document, model)?;
    inserts::expand(&blocks, &document, model)?;

    let linework_layers = model.linework.iter().map(|feature| &*feature.values[Model::LAYER_FIELD]);
    let used_layers: BTreeSet<_> = model.pieces.iter().map(|part| &*part.layer).chain(linework_layers).collect();
    let cad_layer = |name: &str| CadLayer { name: name.to_owned(), is_on: !off_layers.contains(name) };
    model.layers = used_layers.into_iter().map(cad_layer).collect();
    Ok(())
}

/// The first read error that may have lost geometry. An auxiliary object has none, so errors in those are left out.
fn first_damage<'a>(document: &'a CadDocument, stats: &ReadStats) -> Option<&'a Notification> {
    // Every error has a notification. Only some also have a diagnostic, which has the same message and adds a code.
    let auxiliary = stats.diagnostics.iter().filter(|diagnostic| diagnostic.code == "auxiliary-object-preserved");
    let harmless: BTreeSet<_> = auxiliary.map(|diagnostic| &diagnostic.message).collect();
    document.notifications.of_type(NotificationType::Error).into_iter().find(|error| !harmless.contains(&error.message))
}

/// The length in metres of the unit that has this `$INSUNITS` code.
fn insertion_unit_m(code: i16) -> Option<f64> {
    Some(match code {
        1 => 0.0254,
        2 => 0.3048,
        3 => 1609.344,
        4 => 0.001,
        5 => 0.01,
        6 => 1.0,
        7 => 1000.0,
        10 => 0.9144,
        14 => 0.1,
        15 => 10.0,
        16 => 100.0,
        21 => 1200.0 / 3937.0,
        _ => return None,
    })
}

fn to_dvec3(Vector3 { x, y, z }: Vector3) -> DVec3 {
    DVec3::new(x, y, z)
}
