//! Exports an area as a 3D model: an STL solid, or a glTF that is textured with a top-down render of the terrain.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use escarp_data::analysis::Tin;
use escarp_data::export::{Format, ImageWriter, MergedObjects, StlOptions, TerrainTexture, write_glb, write_stl};
use escarp_data::scene::{Camera, Preset, Quantity, Sun, Units};
use escarp_data::site::Site;
use escarp_data::source::has_extension;
use escarp_data::space::Rect;
use escarp_data::vector::VectorKind;
use escarp_render::{LabelLayout, TiledOptions, TiledRender, Viewpoint};
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::{AtomicFileSet, Exporter, RowSink};

/// The default vertical error, as a fraction of the area's longer side. The result is rounded.
const DEFAULT_RELATIVE_ERROR: f64 = 1.0 / 5000.0;
/// The camera of a top-down render is above the terrain by this multiple of the area's longer side.
const TOP_DOWN_DISTANCE_FACTOR: f64 = 600.0;

/// The options of a glTF or STL export.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelOptions {
    /// The maximum vertical distance between the mesh and the DEM. With `None`, [`Self::error_for`] chooses it.
    pub error_m: Option<f64>,
    /// glTF only: the longer side of the texture.
    pub texture_px: u32,
    /// glTF only: whether buildings, trees and models are included.
    pub has_objects: bool,
    /// STL only: the longer side of the solid.
    pub width_mm: f64,
    /// STL only: the thickness below the lowest point of the terrain.
    pub base_mm: f64,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self { error_m: None, texture_px: 4096, has_objects: true, width_mm: 150.0, base_mm: 3.0 }
    }
}

/// A summary of an exported model. The field names are the keys of `escarp model --json`.
#[derive(Serialize)]
pub struct ModelReport {
    pub triangles: usize,
    pub object_triangles: usize,
    pub error_m: f64,
    pub dem: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_mm: Option<[f64; 3]>,
}

impl ModelOptions {
    pub const ERROR_M: RangeInclusive<f64> = 0.001..=10_000.0;
    pub const TEXTURE_PX: RangeInclusive<u32> = 16..=16_384;
    pub const WIDTH_MM: RangeInclusive<f64> = 10.0..=5000.0;
    pub const BASE_MM: RangeInclusive<f64> = 0.1..=500.0;

    /// The maximum vertical error to use for `area`. The default is at least the step to which the DEM's heights are
    /// rounded, so that the mesh does not reproduce those steps as terraces.
    pub fn error_for(&self, area: Rect, site: &Site, units: Units) -> f64 {
        let default_m = units.round(area.intersection(site.extent()).size().max_element() * DEFAULT_RELATIVE_ERROR);
        self.error_m.unwrap_or(default_m.max(site.height_step_m()).max(*Self::ERROR_M.start()))
    }

    /// The size in pixels of a top-down image of `area`, and the area that the image covers. The pixels are square, so
    /// the covered area can be slightly larger than `area`.
    pub fn top_down_extent(area: Rect, longest_px: u32) -> (UVec2, Rect) {
        let pixel_m = area.size().max_element() / f64::from(longest_px);
        let size = (area.size() / pixel_m - 1e-6).ceil().as_uvec2().max(UVec2::ONE);
        let half_size_m = size.as_dvec2() * pixel_m / 2.0;
        (size, Rect { min: area.center() - half_size_m, max: area.center() + half_size_m })
    }
}

impl ModelReport {
    pub fn summary(&self, units: Units) -> String {
        let triangles = units.format(Quantity::Count, (self.triangles + self.object_triangles) as f64);
        let (unit_m, unit) = units.height_unit();
        let size = self.size_mm.map_or(String::new(), |[x, y, z]| format!("{x:.1} x {y:.1} x {z:.1} mm, "));
        let error = (self.error_m / unit_m * 1e3).ceil() / 1e3;
        format!("{size}{triangles} triangles, within {error}{unit} of {}", self.dem)
    }
}

impl Exporter<'_> {
    /// Writes `area` as STL if `path` ends in `.stl`, and otherwise as binary glTF.
    pub fn save_model(&mut self, options: &ModelOptions, area: Rect, path: &Path) -> Result<ModelReport> {
        let scene = self.input.scene.clone();
        let site = Arc::clone(self.input.site()?);
        let output = AtomicFileSet::new(&scene, path)?;
        let exaggeration = scene.view.exaggeration;
        let error_m = options.error_for(area, &site, scene.view.units);
        let tin = Tin::triangulate(&self.input.loaded, area, error_m, self.progress)?;
        let mut objects = MergedObjects::default();
        let mut size_mm = None;
        if has_extension(path, &["stl"]) {
            let stl_options = StlOptions { width_mm: options.width_mm, base_mm: options.base_mm, exaggeration };
            size_mm = Some(write_stl(&tin, stl_options, &output.temp_path())?.to_array());
        } else {
            if options.has_objects {
                objects = MergedObjects::collect(&tin, &site, &scene, error_m, self.progress)?;
            }
            let (size, area) = ModelOptions::top_down_extent(tin.area(), options.texture_px);
            // The texture is written to the output's temporary path and read back. The glTF then overwrites it.
            let jpeg_path = output.temp_path();
            ImageWriter { format: Format::Jpeg, size, ..ImageWriter::default() }
                .write(&jpeg_path, |write_row| self.render_top_down(area, size, false, write_row))?;
            let texture =
                TerrainTexture { jpeg: std::fs::read(jpeg_path)?, area, credits: self.input.loaded.credits() };
            write_glb(&tin, &texture, &objects, &site.frame, exaggeration, &output.temp_path())?;
        }
        output.commit()?;
        Ok(ModelReport {
            triangles: tin.triangles.len(),
            object_triangles: objects.triangle_count,
            error_m: tin.error_m,
            dem: tin.dem,
            size_mm,
        })
    }

    /// Renders `area` orthographically from above, without labels. The shading is kept weak, because the program that
    /// displays the model applies its own lighting.
    pub fn render_top_down(&mut self, area: Rect, size: UVec2, has_objects: bool, write_row: RowSink) -> Result<()> {
        let style_scale = (f64::from(size.max_element()) / 2048.0).max(0.5);
        let mut site = self.input.prepare(style_scale, self.progress)?.site;
        let is_kept = |kind: &VectorKind| {
            matches!(kind, VectorKind::Lines { .. }) || (has_objects && matches!(kind, VectorKind::Solids { .. }))
        };
        site.vectors.iter_mut().for_each(|layer| layer.pyramids.retain(|pyramid| is_kept(&pyramid.kind)));
        site.models.retain(|_| has_objects);
        let mut scene = self.input.scene.clone();
        scene.view.orthographic = true;
        scene.view.exaggeration = 1.0;
        scene.look.fog = 0.0;
        scene.look.relight = 0.0;
        scene.sun = Sun { azimuth: 315.0, elevation: 62.0, ..Sun::default() };
        if scene.look.preset == Preset::Hillshade {
            scene.look.preset = Preset::Unlit;
        }

        let bounds = site.height_range()?;
        let distance_m = TOP_DOWN_DISTANCE_FACTOR * area.size().max_element();
        let height_m = site.probe(area.center())?.unwrap_or(bounds.low.midpoint(bounds.high).into());
        let camera = Camera { eye: area.center().extend(height_m + distance_m), heading: 0.0, pitch: -90.0 };
        let mut viewpoint = Viewpoint::new(camera, &scene.view, size);
        viewpoint.focal_px = TOP_DOWN_DISTANCE_FACTOR * f64::from(size.max_element());
        viewpoint.plan_m = Some(distance_m);
        let options = TiledOptions { samples: 4, ..TiledOptions::default() };
        self.progress.begin(size.element_product() as usize * options.samples as usize);
        let mut render = TiledRender {
            renderer: self.renderer,
            site: &site,
            scene: &scene,
            finish: options,
            progress: self.progress,
        };
        render.converge_light(viewpoint, false)?;
        render.draw(viewpoint, &LabelLayout::default(), |band| {
            band.colors.chunks(size.x as usize).try_for_each(&mut *write_row)
        })
    }
}
