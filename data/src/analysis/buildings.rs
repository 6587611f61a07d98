//! The roofs of the buildings and models that are shown, as heights. Trees are left out.

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3};

use crate::Result;
use crate::objects::Group;
use crate::pyramid::Lattice;
use crate::scene::Scene;
use crate::site::Site;
use crate::space::Rect;

pub struct Buildings {
    site: Arc<Site>,
    /// Each copy of a model, with its transform to the scene.
    models: Vec<(Arc<Group>, DAffine3)>,
}

/// Text that changes whenever they would.
pub fn fingerprint(site: &Site, scene: &Scene) -> String {
    let layers: Vec<_> = site.vectors.iter().map(|layer| (layer.vectors.id, &layer.style.model)).collect();
    let models: Vec<_> = site.models.iter().map(|model| (model.group.serial, scene.layer(model.layer))).collect();
    format!("{layers:?} {models:?}")
}

impl Buildings {
    pub fn of(site: &Arc<Site>, scene: &Scene) -> Self {
        let mut models = Vec::new();
        for (model, layer) in site.models.iter().filter_map(|model| Some((model, scene.layer(model.layer)?))) {
            // A DEM that cannot be read fails the job when its blocks are.
            let stances = model.stances(layer, site, |at| site.probe(at).ok()?);
            models.extend(stances.into_iter().flatten().map(|stance| (model.group.clone(), stance)));
        }
        Self { site: site.clone(), models }
    }

    /// The groups that may reach into an area of the scene, each with its transform to that. These hold trees too.
    pub fn groups_over(&self, area: Rect) -> Result<Vec<(Arc<Group>, DAffine3)>> {
        let mut groups = self.models.clone();
        for layer in &self.site.vectors {
            let solids = layer.solids_over(area)?;
            groups.extend(solids.map(|it| (it.group, DAffine3::from_translation(it.origin.extend(0.0)))));
        }
        Ok(groups)
    }

    /// Lifts each sample to the highest face over it. A void stays one.
    pub fn raise(&self, heights: &mut [f32], lattice: Lattice) -> Result<()> {
        let (grid, area) = (self.site.grid, self.site.grid.rect_to_scene(lattice.rect()));
        let in_lattice = |at: DVec3| ((grid.to_grid(at.truncate()) - lattice.first) / lattice.step).extend(at.z);
        for (group, stance) in self.groups_over(area)? {
            for instance in group.instances.iter().filter(|instance| instance.is_solid()) {
                let place =
                    |at: glam::Vec3| stance.transform_point3(instance.group_from_mesh.transform_point3(at).into());
                let corners = instance.mesh.hierarchy.bounds().corners().map(|at| place(at.as_vec3()).truncate());
                if Rect::around(corners).overlaps(area) {
                    instance
                        .mesh
                        .faces()
                        .for_each(|face| stamp(face.map(place).map(in_lattice), heights, lattice.side));
                }
            }
        }
        Ok(())
    }
}

fn stamp([a, b, c]: [DVec3; 3], heights: &mut [f32], side: usize) {
    let (ab, ac) = ((b - a).truncate(), (c - a).truncate());
    let (bounds, doubled_area) = (Rect::around([a, b, c].map(DVec3::truncate)), ab.perp_dot(ac));
    if doubled_area.abs() < 1e-9 {
        return;
    }
    let (first, last) = (bounds.min.ceil().max(DVec2::ZERO), bounds.max.floor().min(DVec2::splat(side as f64 - 1.0)));
    for y in first.y as i64..=last.y as i64 {
        for x in first.x as i64..=last.x as i64 {
            let from_a = DVec2::new(x as f64, y as f64) - a.truncate();
            let (u, v) = (from_a.perp_dot(ac) / doubled_area, ab.perp_dot(from_a) / doubled_area);
            let (roof, height) =
                ((a.z + u * (b.z - a.z) + v * (c.z - a.z)) as f32, &mut heights[y as usize * side + x as usize]);
            if u.min(v).min(1.0 - u - v) >= -1e-6 && roof > *height {
                *height = roof;
            }
        }
    }
}
