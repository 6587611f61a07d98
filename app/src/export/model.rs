//! An area as a 3D model: glTF with a plan of the ground as its texture, or STL.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use escarp_data::analysis::Tin;
use escarp_data::export::{Format, Print, Sheet, Texture, Yard, write_glb, write_stl};
use escarp_data::scene::{Camera, Preset, Quantity, Sun, Units};
use escarp_data::site::Site;
use escarp_data::source::has_extension;
use escarp_data::space::Rect;
use escarp_data::vector::Kind;
use escarp_render::{Finish, Lettering, Sitting, Viewpoint};
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::{Bundle, Rows, Studio};

/// With no error stated, it is about this share of the area's longer side.
const USUAL_ERROR: f64 = 1.0 / 5000.0;
/// A plan's lens is this many times as long as the plan is wide.
const PLAN_LENS: f64 = 600.0;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Model {
    pub error_m: Option<f64>,
    /// Of glTF: the longer side of its texture, and whether it has buildings, trees and models.
    pub texture_px: u32,
    pub has_objects: bool,
    /// Of STL: its longer side, and its thickness under the lowest ground.
    pub width_mm: f64,
    pub base_mm: f64,
}

impl Default for Model {
    fn default() -> Self {
        Self { error_m: None, texture_px: 4096, has_objects: true, width_mm: 150.0, base_mm: 3.0 }
    }
}

#[derive(Serialize)]
pub struct Report {
    pub triangles: usize,
    pub object_triangles: usize,
    pub error_m: f64,
    pub dem: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_mm: Option<[f64; 3]>,
}

impl Model {
    pub const ERROR_M: RangeInclusive<f64> = 0.001..=10_000.0;
    pub const TEXTURE_PX: RangeInclusive<u32> = 16..=16_384;
    pub const WIDTH_MM: RangeInclusive<f64> = 10.0..=5000.0;
    pub const BASE_MM: RangeInclusive<f64> = 0.1..=500.0;

    /// Unless it is stated, it is too coarse to keep the steps of a DEM whose heights are rounded.
    pub fn error_for(&self, area: Rect, site: &Site, units: Units) -> f64 {
        let usual_m = units.round(area.intersection(site.extent()).size().max_element() * USUAL_ERROR);
        self.error_m.unwrap_or(usual_m.max(site.height_step_m()).max(*Self::ERROR_M.start()))
    }

    /// The size in pixels of an area's plan, and the ground that those cover.
    pub fn plan_of(area: Rect, longest_px: u32) -> (UVec2, Rect) {
        let pixel_m = area.size().max_element() / f64::from(longest_px);
        let size = (area.size() / pixel_m - 1e-6).ceil().as_uvec2().max(UVec2::ONE);
        let half = size.as_dvec2() * pixel_m / 2.0;
        (size, Rect { min: area.center() - half, max: area.center() + half })
    }
}

impl Report {
    pub fn words(&self, units: Units) -> String {
        let triangles = units.show(Quantity::Count, (self.triangles + self.object_triangles) as f64);
        let (unit_m, unit) = units.height();
        let size = self.size_mm.map_or(String::new(), |[x, y, z]| format!("{x:.1} x {y:.1} x {z:.1} mm, "));
        format!(
            "{size}{triangles} triangles, within {}{unit} of {}",
            (self.error_m / unit_m * 1e3).ceil() / 1e3,
            self.dem
        )
    }
}

impl Studio<'_> {
    /// The file is STL if its name says so, and otherwise binary glTF.
    pub fn save_model(&mut self, model: &Model, area: Rect, path: &Path) -> Result<Report> {
        let (scene, site) = (self.subject.scene.clone(), Arc::clone(self.subject.site()?));
        let (bundle, exaggeration) = (Bundle::new(&scene, path)?, scene.view.exaggeration);
        let error_m = model.error_for(area, &site, scene.view.units);
        let (tin, mut yard, mut size_mm) =
            (Tin::of(&self.subject.opened, area, error_m, self.progress)?, Yard::default(), None);
        if has_extension(path, &["stl"]) {
            let print = Print { width_mm: model.width_mm, base_mm: model.base_mm, exaggeration };
            size_mm = Some(write_stl(&tin, print, &bundle.draft())?.to_array());
        } else {
            if model.has_objects {
                yard = Yard::over(&tin, &site, &scene, error_m, self.progress)?;
            }
            let ((size, area), jpeg) = (Model::plan_of(tin.area(), model.texture_px), bundle.draft());
            Sheet { format: Format::Jpeg, size, ..Sheet::default() }
                .write(&jpeg, |rows| self.plan(area, size, false, rows))?;
            let texture = Texture { jpeg: std::fs::read(jpeg)?, area, credits: self.subject.opened.credits() };
            write_glb(&tin, &texture, &yard, &site.frame, exaggeration, &bundle.draft())?;
        }
        bundle.publish()?;
        let (triangles, object_triangles) = (tin.triangles.len(), yard.triangle_count);
        Ok(Report { triangles, object_triangles, error_m: tin.error_m, dem: tin.dem, size_mm })
    }

    /// The ground from above with no labels, and with little light in it, since a model's viewer brings its own.
    pub fn plan(&mut self, area: Rect, size: UVec2, has_objects: bool, rows: Rows) -> Result<()> {
        let mut site = self.subject.dress((f64::from(size.max_element()) / 2048.0).max(0.5), self.progress)?.site;
        let is_kept =
            |kind: &Kind| matches!(kind, Kind::Lines { .. }) || (has_objects && matches!(kind, Kind::Solids { .. }));
        site.vectors.iter_mut().for_each(|layer| layer.pyramids.retain(|pyramid| is_kept(&pyramid.kind)));
        site.models.retain(|_| has_objects);
        let mut scene = self.subject.scene.clone();
        (scene.view.orthographic, scene.view.exaggeration, scene.look.fog, scene.look.relight) = (true, 1.0, 0.0, 0.0);
        scene.sun = Sun { azimuth: 315.0, elevation: 62.0, ..Sun::default() };
        scene.look.preset = if scene.look.preset == Preset::Hillshade { Preset::Unlit } else { scene.look.preset };

        let (bounds, distance_m) = (site.survey()?, PLAN_LENS * area.size().max_element());
        let height_m = site.probe(area.center())?.unwrap_or(bounds.low.midpoint(bounds.high).into());
        let camera = Camera { eye: area.center().extend(height_m + distance_m), heading: 0.0, pitch: -90.0 };
        let mut viewpoint = Viewpoint::new(camera, &scene.view, size);
        (viewpoint.focal_px, viewpoint.plan_m) = (PLAN_LENS * f64::from(size.max_element()), Some(distance_m));
        let finish = Finish { samples: 4, ..Finish::default() };
        self.progress.begin(size.element_product() as usize * finish.samples as usize);
        let mut sitting =
            Sitting { renderer: self.renderer, site: &site, scene: &scene, finish, progress: self.progress };
        sitting.light(viewpoint, false)?;
        sitting
            .draw(viewpoint, &Lettering::default(), |band| band.colors.chunks(size.x as usize).try_for_each(&mut *rows))
    }
}
