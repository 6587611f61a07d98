//! What the GDAL and the PROJ that were loaded are, and what they can do.

use gdal::{DriverManager, Metadata};
use glam::DVec2;

use crate::space::{Crs, Transform};

/// The drivers of the formats that the manual names.
const DRIVERS: &str =
    "GTiff,MEM,VRT,PNG,JPEG,netCDF,WMS,ESRI Shapefile,GPKG,GeoJSON,CSV,KML,GPX,GML,FlatGeobuf,OpenFileGDB";
const CODECS: [&str; 3] = ["DEFLATE", "ZSTD", "JPEG"];

pub struct Libraries {
    pub gdal_version: String,
    pub proj_version: String,
    /// Whether they came with the program, and not with the system.
    pub are_carried: bool,
    pub missing_formats: Vec<String>,
    /// Why PROJ cannot take a point from one EPSG system to another.
    pub proj_fault: Option<String>,
}

impl Libraries {
    pub fn examine() -> Self {
        super::initialise();
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: it writes one integer through each pointer.
        unsafe { gdal_sys::OSRGetPROJVersion(&mut major, &mut minor, &mut patch) };
        let driver = |name| DriverManager::get_driver_by_name(name).ok();
        let options = driver("GTiff").and_then(|it| it.metadata_item("DMD_CREATIONOPTIONLIST", "")).unwrap_or_default();
        let drivers = DRIVERS.split(',').filter(|name| driver(name).is_none()).map(String::from);
        let codecs = CODECS.iter().filter(|it| !options.contains(&format!(">{it}<"))).map(|it| format!("{it} in TIFF"));
        Self {
            gdal_version: gdal::version::VersionInfo::release_name(),
            proj_version: format!("{major}.{minor}.{patch}"),
            are_carried: super::carried::folder().is_some(),
            missing_formats: drivers.chain(codecs).collect(),
            proj_fault: project_a_point().err().map(|fault| fault.to_string()),
        }
    }
}

/// By definition, a UTM zone's meridian meets the equator at 500 km east.
fn project_a_point() -> crate::Result<()> {
    let to_utm = Transform::new(&Crs::parse("EPSG:4326")?, &Crs::parse("EPSG:32631")?)?;
    let is_right = to_utm.point(DVec2::new(3.0, 0.0)).distance(DVec2::new(500_000.0, 0.0)) < 0.001;
    is_right.then_some(()).ok_or_else(|| crate::Error::Crs("it puts a known point in the wrong place".into()))
}
