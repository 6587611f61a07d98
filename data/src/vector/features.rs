//! A table's features or a drawing's linework, as one stream in scene coordinates.

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3};

use crate::Result;
use crate::objects::Bounds3;
use crate::scene::Altitude;
use crate::source::{Feature, Model, Part, Table};
use crate::space::{MapCoords, Rect};

/// A drawing's vertex this near a level lies on it, in the drawing's units.
const LEVEL: f64 = 1e-6;

pub struct Features {
    /// Text that changes whenever the stream would.
    pub fingerprint: String,
    /// Bounds all of them, in scene coordinates.
    pub footprint: Rect,
    origin: Origin,
}

enum Origin {
    Table { table: Arc<Table>, coords: MapCoords, z_unit_m: f64 },
    Drawing { model: Arc<Model>, hidden_layers: Vec<String>, copies: Vec<DAffine3>, ground_z: f64 },
}

impl Features {
    /// `ground` is the bounds of the site.
    pub fn of_table(table: Arc<Table>, coords: MapCoords, z_unit_m: f64, ground: Rect) -> Self {
        let ring: Vec<_> = table.extent.ring(8).into_iter().map(|at| coords.to_scene(at)).collect();
        let bounds = Rect::around(ring.iter().copied());
        // In another CRS the ring's sides bow between its points, and a ring round the world has no place.
        let is_near = ring.iter().all(|point| point.is_finite())
            && bounds.size().max_element() < 10.0 * ground.size().max_element();
        let footprint = if is_near { bounds.grown(bounds.size().max_element() / 50.0) } else { ground };
        let fingerprint = format!("{} {:?} {z_unit_m}", table.fingerprint, coords.crs);
        Self { fingerprint, footprint, origin: Origin::Table { table, coords, z_unit_m } }
    }

    /// `copies` take the drawing to the scene. What lies wholly at `ground_z`, or at zero, is draped.
    pub fn of_drawing(model: Arc<Model>, hidden_layers: Vec<String>, copies: Vec<DAffine3>, ground_z: f64) -> Self {
        let corners = Bounds3::around(model.linework.iter().flat_map(Feature::points)).corners();
        let footprint =
            Rect::around(copies.iter().flat_map(|copy| corners.map(|at| copy.transform_point3(at).truncate())));
        let fingerprint = format!("{} {hidden_layers:?} {copies:?}", model.fingerprint);
        Self { fingerprint, footprint, origin: Origin::Drawing { model, hidden_layers, copies, ground_z } }
    }

    pub fn table(&self) -> Option<&Table> {
        if let Origin::Table { table, .. } = &self.origin { Some(table) } else { None }
    }

    /// The lines and rings of one feature, on the map.
    pub fn paths(&self, filter: &str, row: u32) -> Result<Vec<Vec<DVec2>>> {
        let of = |feature: &Feature| -> Vec<Vec<DVec3>> {
            let paths = |part: &Part| match part {
                Part::Line(points) => vec![points.clone()],
                Part::Polygon(rings) => rings.clone(),
                _ => Vec::new(),
            };
            feature.parts.iter().flat_map(paths).collect()
        };
        let moved = |path: &Vec<DVec3>, by: &dyn Fn(DVec3) -> DVec2| path.iter().map(|&at| by(at)).collect();
        Ok(match &self.origin {
            Origin::Table { table, coords, .. } => {
                let paths = table.rows(filter, row as usize..row as usize + 1)?.first().map(of).unwrap_or_default();
                paths.iter().map(|path| moved(path, &|at| coords.to_scene(at.truncate()))).collect()
            }
            Origin::Drawing { model, copies, .. } => {
                let paths = model.linework.get(row as usize).map(of).unwrap_or_default();
                let pairs = copies.iter().flat_map(|copy| paths.iter().map(move |path| (copy, path)));
                pairs.map(|(copy, path)| moved(path, &|at| copy.transform_point3(at).truncate())).collect()
            }
        })
    }

    /// Visits each feature that passes a filter, with its row. Its altitude is set: with none stated, a
    /// Z of all zeros is no Z.
    pub fn for_each(
        &self,
        filter: &str,
        fields: &[usize],
        mut visit: impl FnMut(u32, Feature) -> Result<()>,
    ) -> Result<()> {
        match &self.origin {
            Origin::Table { table, coords, z_unit_m } => {
                (0..).zip(table.features(filter, fields)?).try_for_each(|(row, feature)| {
                    let mut feature = feature?;
                    let mut places: Vec<DVec2> = feature.points().map(|at| at.truncate()).collect();
                    coords.all_to_scene(&mut places);
                    // Shapefiles mark a missing Z with a huge negative number.
                    let height = |z: f64| if z.abs() < 1e9 { z * z_unit_m } else { 0.0 };
                    feature.points_mut().zip(places).for_each(|(at, place)| *at = place.extend(height(at.z)));
                    let has_z = feature.points().any(|at| at.z != 0.0);
                    feature.altitude.get_or_insert(if has_z { Altitude::Absolute } else { Altitude::Draped });
                    visit(row, feature)
                })
            }
            Origin::Drawing { model, hidden_layers, copies, ground_z } => {
                let shown = model.shown_linework(hidden_layers);
                shown.flat_map(|it| copies.iter().map(move |copy| (it, copy))).try_for_each(|((row, feature), copy)| {
                    let is_flat =
                        [0.0, *ground_z].iter().any(|level| feature.points().all(|at| (at.z - level).abs() < LEVEL));
                    let mut feature = Feature {
                        altitude: Some(if is_flat { Altitude::Draped } else { Altitude::Absolute }),
                        ..feature.clone()
                    };
                    feature.points_mut().for_each(|at| *at = copy.transform_point3(*at));
                    visit(row, feature)
                })
            }
        }
    }
}
