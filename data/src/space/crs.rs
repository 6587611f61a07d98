//! Coordinate reference systems, and transforms between them, as values that threads can share.

use std::sync::Arc;

use gdal::spatial_ref::{AxisMappingStrategy, CoordTransform, SpatialRef};
use glam::DVec2;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::source::driver;
use crate::{Error, Result};

/// A horizontal CRS, held as WKT. It has no vertical part, so no transform can shift a height.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Crs(String);

impl Crs {
    /// The system of what does not say where on Earth it lies.
    pub(crate) const UNPLACED: &str = r#"LOCAL_CS["Unplaced",UNIT["metre",1]]"#;

    /// Whether a point could be a longitude and a latitude, even in grads.
    pub(crate) fn may_be_degrees(point: DVec2) -> bool {
        point.x.abs() <= 400.0 && point.y.abs() <= 100.0
    }

    pub fn wkt(&self) -> &str {
        &self.0
    }

    /// Reads an authority's code such as `EPSG:4326`, WKT, or a PROJ string.
    pub fn parse(text: &str) -> Result<Self> {
        Self::of(&parse_definition(text)?)
    }

    pub(crate) fn of(reference: &SpatialRef) -> Result<Self> {
        let flat = reference.clone();
        // SAFETY: `flat` owns a live handle.
        unsafe { gdal_sys::OSRDemoteTo2D(flat.to_c_hsrs(), std::ptr::null()) };
        let export = |format: &std::ffi::CStr| {
            let (options, mut text) = ([format.as_ptr(), std::ptr::null()], std::ptr::null_mut());
            // SAFETY: as above; `options` ends in null, and the text that GDAL allocates is checked
            // for null, copied, and freed once.
            unsafe {
                gdal_sys::OSRExportToWktEx(flat.to_c_hsrs(), &mut text, options.as_ptr());
                let wkt = (!text.is_null()).then(|| std::ffi::CStr::from_ptr(text).to_string_lossy().into_owned());
                gdal_sys::VSIFree(text.cast());
                wkt.filter(|wkt| !wkt.is_empty())
            }
        };
        // The text is compared, and names cached tiles. In the later form WGS 84 is a datum or an ensemble,
        // by which files PROJ met before, so that form is only for what the earlier cannot say.
        let wkt = export(c"FORMAT=WKT2_2015").or_else(|| export(c"FORMAT=WKT2_2019"));
        wkt.map(Self).ok_or_else(|| Error::Crs("the coordinate system is empty".into()))
    }

    pub(crate) fn reference(&self) -> Result<SpatialRef> {
        let mut reference = SpatialRef::from_wkt(&self.0).map_err(crs_error)?;
        reference.set_axis_mapping_strategy(AxisMappingStrategy::TraditionalGisOrder);
        Ok(reference)
    }

    /// The authority's code if there is one, or else the name.
    pub fn label(&self) -> String {
        let reference = self.reference().ok();
        let label = reference.and_then(|reference| reference.authority().ok().or_else(|| reference.name()));
        label.unwrap_or_else(|| "unnamed".into())
    }

    pub fn is_geographic(&self) -> bool {
        self.reference().is_ok_and(|reference| reference.is_geographic())
    }

    /// The length of the unit, unless it is an angle.
    pub fn metres_per_unit(&self) -> Option<f64> {
        let reference = self.reference().ok()?;
        (!reference.is_geographic()).then(|| reference.linear_units())
    }

    /// Longitude and latitude on the same datum. A building site's own system has none.
    pub fn geographic(&self) -> Option<Self> {
        let reference = self.reference().ok().filter(|reference| !reference.is_local())?;
        Self::of(&reference.geog_cs().ok()?).ok()
    }

    /// A point of this geographic CRS, which may count grads or start from Paris, in the usual terms.
    pub(crate) fn degrees_from_greenwich(&self, point: DVec2) -> Result<DVec2> {
        let reference = self.reference()?;
        // SAFETY: `reference` owns a live handle, and GDAL takes null for the name that is not wanted.
        let meridian = unsafe { gdal_sys::OSRGetPrimeMeridian(reference.to_c_hsrs(), std::ptr::null_mut()) };
        let degrees = point * reference.angular_units().to_degrees();
        Ok(degrees.with_x((degrees.x + meridian + 180.0).rem_euclid(360.0) - 180.0))
    }

    /// An equirectangular projection of this geographic CRS, true to scale along the parallel of `center`.
    pub(crate) fn world_projection(&self, center: DVec2) -> Result<Self> {
        let reference = self.reference()?;
        let degrees = center * reference.angular_units().to_degrees();
        // SAFETY: `reference` owns a live handle, and the name is a C string.
        unsafe {
            gdal_sys::OSRSetProjCS(reference.to_c_hsrs(), c"Equirectangular".as_ptr());
            gdal_sys::OSRSetEquirectangular2(reference.to_c_hsrs(), 0.0, degrees.x, degrees.y, 0.0, 0.0);
        }
        Self::of(&reference)
    }

    /// A transverse Mercator projection of this geographic CRS, true to scale at `center`.
    pub(crate) fn local_projection(&self, center: DVec2) -> Result<Self> {
        let reference = self.reference()?;
        let degrees = center * reference.angular_units().to_degrees();
        // SAFETY: `reference` owns a live handle, and the name is a C string.
        unsafe {
            gdal_sys::OSRSetProjCS(reference.to_c_hsrs(), c"Local transverse Mercator".as_ptr());
            gdal_sys::OSRSetTM(reference.to_c_hsrs(), degrees.y, degrees.x, 1.0, 0.0, 0.0);
        }
        Self::of(&reference)
    }
}

/// Reads a definition whole, with its vertical part if it has one.
pub(crate) fn parse_definition(text: &str) -> Result<SpatialRef> {
    driver::initialise();
    let text = text.trim_start_matches('\u{feff}').trim();
    // GDAL would fetch a URL, and the network is used only for data that the user names.
    let reference = (!text.starts_with("http")).then(|| SpatialRef::from_definition(text).ok());
    reference.flatten().ok_or_else(|| {
        let start: String = text.chars().take(40).collect();
        Error::Crs(format!("\"{start}\" is not a known coordinate system; give one like EPSG:4326"))
    })
}

fn crs_error(error: gdal::errors::GdalError) -> Error {
    Error::Crs(driver::explain(&error))
}

/// Moves points from one CRS to another.
#[derive(Clone)]
pub struct Transform(Option<Arc<Mutex<Handle>>>);

struct Handle(CoordTransform);

// SAFETY: GDAL attaches a transformation to the calling thread's PROJ context on every use, so it
// may change threads. The mutex keeps two from using it at once.
unsafe impl Send for Handle {}

impl Transform {
    pub fn new(from: &Crs, to: &Crs) -> Result<Self> {
        if from == to {
            return Ok(Self(None));
        }
        let handle = CoordTransform::new(&from.reference()?, &to.reference()?).map_err(|_| {
            Error::Crs(match to.geographic() {
                Some(_) => format!("there is no way to convert {} to {}", from.label(), to.label()),
                None => format!("it is in {}, but the ground does not say where on Earth it lies", from.label()),
            })
        })?;
        Ok(Self(Some(Arc::new(Mutex::new(Handle(handle))))))
    }

    /// A point that has no place in the other CRS becomes NaN.
    pub fn apply(&self, points: &mut [DVec2]) {
        let Some(handle) = &self.0 else { return };
        let (mut xs, mut ys): (Vec<f64>, Vec<f64>) = points.iter().map(|point| (point.x, point.y)).unzip();
        let mut succeeded = vec![0; points.len()];
        // SAFETY: the handle is live and locked, and each array holds as many values as are named.
        // The safe wrapper is no use here: it fails a whole batch for one point.
        unsafe {
            gdal_sys::OCTTransformEx(
                handle.lock().0.to_c_hct(),
                points.len() as i32,
                xs.as_mut_ptr(),
                ys.as_mut_ptr(),
                std::ptr::null_mut(),
                succeeded.as_mut_ptr(),
            );
        }
        for (index, point) in points.iter_mut().enumerate() {
            *point = if succeeded[index] == 0 { DVec2::NAN } else { DVec2::new(xs[index], ys[index]) };
        }
    }

    pub fn point(&self, point: DVec2) -> DVec2 {
        let mut points = [point];
        self.apply(&mut points);
        points[0]
    }
}
