//! A shapefile's lines and polygon outlines, read as a stream.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use glam::DVec2;
use shapefile::record::traits::HasXY;
use shapefile::{Shape, ShapeReader, ShapeType};

use super::{Findings, stamp};
use crate::scene::Layer;
use crate::space::{Crs, Rect};
use crate::{Error, Result};

pub struct Shapes {
    pub path: PathBuf,
    pub crs: Option<Crs>,
    /// The bounds that the header states, in the file's own coordinates.
    pub extent: Rect,
    pub has_polygons: bool,
    pub findings: Findings,
    /// Text that changes whenever the shapes or their place would.
    pub(crate) fingerprint: String,
}

impl Shapes {
    pub fn open(layer: &Layer) -> Result<Self> {
        use ShapeType::{NullShape, Polygon, PolygonM, PolygonZ, Polyline, PolylineM, PolylineZ};
        let path = &layer.path;
        let header = *reader(path)?.header();
        let mut findings = Findings::default();
        let has_polygons = matches!(header.shape_type, Polygon | PolygonM | PolygonZ);
        findings.notes.push(match header.shape_type {
            _ if layer.water && has_polygons => "vector, because it is a shapefile of polygons, drawn as water".into(),
            _ if layer.water => return Err(Error::file(path, "only a layer of polygons can be water")),
            Polyline | PolylineM | PolylineZ | NullShape => "vector, because it is a shapefile of lines".into(),
            Polygon | PolygonM | PolygonZ => "vector, because it is a shapefile of polygons, drawn as outlines".into(),
            other => {
                return Err(Error::file(
                    path,
                    format!("it holds {other} shapes; only lines and polygons can be drawn"),
                ));
            }
        });

        let stated = side_file(path, "prj").map(|prj| std::fs::read(&prj).map_err(|error| Error::file(&prj, error)));
        let stated = stated.transpose()?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let definition = layer.crs.clone().or(stated).filter(|text| !text.trim().is_empty());
        let crs = definition.map(|text| Crs::parse(&text)).transpose().map_err(|error| Error::file(path, error))?;
        if crs.is_none() {
            let key = layer.key();
            findings
                .warnings
                .push(format!("it has no .prj, so the DEM's coordinate system was taken; if wrong, set {key}.crs"));
        }
        let extent = Rect::around([header.bbox.min, header.bbox.max].map(|corner| DVec2::new(corner.x, corner.y)));
        Ok(Self {
            path: path.clone(),
            fingerprint: format!("{} {crs:?}", stamp(path)),
            crs,
            extent,
            has_polygons,
            findings,
        })
    }

    /// Calls `visit` with each line or ring in turn, in the file's own coordinates.
    pub fn for_each_part(&self, mut visit: impl FnMut(&mut Vec<DVec2>) -> Result<()>) -> Result<()> {
        fn flat(points: &[impl HasXY]) -> Vec<DVec2> {
            points.iter().map(|point| DVec2::new(point.x(), point.y())).collect()
        }
        for shape in reader(&self.path)?.iter_shapes() {
            let parts: Vec<_> = match shape.map_err(|error| damaged(&self.path, error))? {
                Shape::Polyline(shape) => shape.parts().iter().map(|part| flat(part)).collect(),
                Shape::PolylineM(shape) => shape.parts().iter().map(|part| flat(part)).collect(),
                Shape::PolylineZ(shape) => shape.parts().iter().map(|part| flat(part)).collect(),
                Shape::Polygon(shape) => shape.rings().iter().map(|ring| flat(ring.points())).collect(),
                Shape::PolygonM(shape) => shape.rings().iter().map(|ring| flat(ring.points())).collect(),
                Shape::PolygonZ(shape) => shape.rings().iter().map(|ring| flat(ring.points())).collect(),
                _ => Vec::new(),
            };
            parts.into_iter().try_for_each(|mut part| visit(&mut part))?;
        }
        Ok(())
    }
}

/// Editors leave dead records in a .shp, which only the .shx steps over; so that is used if present.
fn reader(path: &Path) -> Result<ShapeReader<BufReader<File>>> {
    let open = |path: &Path| File::open(path).map(BufReader::new).map_err(|error| Error::file(path, error));
    let reader = match side_file(path, "shx") {
        Some(index) => ShapeReader::with_shx(open(path)?, open(&index)?),
        None => ShapeReader::new(open(path)?),
    };
    reader.map_err(|error| damaged(path, error))
}

fn side_file(path: &Path, extension: &str) -> Option<PathBuf> {
    [extension.to_owned(), extension.to_uppercase()]
        .into_iter()
        .map(|e| path.with_extension(e))
        .find(|side| side.exists())
}

fn damaged(path: &Path, error: shapefile::Error) -> Error {
    Error::file(path, format!("it is not a whole shapefile; fetch or export it again ({error})"))
}
