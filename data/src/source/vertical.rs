//! What a file's heights are counted in, and whether they count up or down.

use gdal::spatial_ref::SpatialRef;
use gdal_sys::OGRAxisOrientation::OAO_Down;

use super::Findings;
use crate::scene::{Layer, Unit};
use crate::space::Crs;

/// What a CRS says of heights.
#[derive(Clone, Debug, Default)]
pub struct Vertical {
    unit_m: Option<f64>,
    is_depth: bool,
    /// The name and length of the map's unit, unless that is the metre or an angle.
    map_unit: Option<(String, f64)>,
}

impl Vertical {
    pub fn of(reference: &SpatialRef) -> Self {
        let is_in_metres = !reference.is_projected() || reference.linear_units() == 1.0;
        let map_unit = || (reference.linear_units_name().unwrap_or_default(), reference.linear_units());
        Self {
            unit_m: reference.get_attr_value("VERT_CS|UNIT", 1).ok().flatten().and_then(|it| it.parse().ok()),
            is_depth: reference.axis_orientation("VERT_CS", 0).is_ok_and(|it| it == OAO_Down),
            map_unit: (!is_in_metres).then(map_unit),
        }
    }

    /// The height of a unit of a shape's Z, which is negative for depths. Unless it is stated, it is that of `crs`.
    pub fn z_unit_m(&self, layer: &Layer, crs: &Crs) -> f64 {
        let stated_m = layer.height_unit.map(Unit::metres).or(self.unit_m).map(|unit_m| unit_m * self.sign());
        stated_m.or_else(|| crs.metres_per_unit()).unwrap_or(1.0)
    }

    /// The same of the band or the field that holds a DEM's heights, which calls its unit `label`.
    pub fn unit_m(&self, label: &str, layer: &Layer, findings: &mut Findings) -> f64 {
        let way_out = format!("if not, set {}.height_unit", layer.key());
        let (unit_m, why) = if let Some(unit) = layer.height_unit {
            (unit.metres(), "as set")
        } else if let Some(unit) = Unit::named(label) {
            (unit.metres(), "as the file states")
        } else if let Some(unit_m) = self.unit_m {
            (unit_m, "as the vertical CRS states")
        } else if let Some((name, unit_m)) = &self.map_unit {
            findings.warnings.push(format!("heights have no unit, so the map's was taken ({name}); {way_out}"));
            (*unit_m, "like the map's coordinates")
        } else {
            if !label.is_empty() {
                findings.warnings.push(format!("the unit \"{label}\" was taken to mean metres; {way_out}"));
            }
            (1.0, "as the file states no other unit")
        };
        findings.notes.push(match unit_m {
            1.0 => format!("heights are in metres, {why}"),
            _ => format!("heights are in units of {unit_m:.7} m, {why}"),
        });
        findings.notes.extend(self.is_depth.then(|| "its numbers are depths, as the vertical CRS states".into()));
        unit_m * self.sign()
    }

    fn sign(&self) -> f64 {
        if self.is_depth { -1.0 } else { 1.0 }
    }
}
