//! The governor's model of a moving frame: the qualities to choose from, the work that each takes, and the visual
//! loss that each causes.

use escarp_core::ScenePos;
use escarp_plan::{FrameRenderer, FrameRequest, Quality, QualityCuts};
use escarp_scene::MachineSettings;
use itertools::iproduct;

/// The visual loss of each downscale factor, from 1 to 4.
const DOWNSCALE_LOSS: [f64; 4] = [0.0, 3.0, 6.0, 14.0];
/// The CPU renderer is nearly fast enough at full size, so it gives up more before it blurs the picture or drops lines.
const CPU_BLUR_WEIGHT: f64 = 2.5;
const CPU_LINE_WEIGHT: f64 = 10.0;
/// The penalty, in units of visual loss, for each factor of e by which the frame time exceeds the target. The CPU
/// renderer's is lower, so that a few late milliseconds do not cost it the whole picture's sharpness.
const OVERRUN_PENALTY: f64 = 40.0;
const CPU_OVERRUN_PENALTY: f64 = 22.0;
/// The CPU renderer's lighting time is inversely proportional to the downscale factor raised to this power. It is less
/// than 2 because neighbouring pixels of a smaller picture share fewer texels and light maps.
const CPU_DOWNSCALE_EXPONENT: f64 = 1.4;
/// The CPU renderer's frames vary with the tiles and light maps that each needs. It aims at this fraction of the target
/// time, so that most of them are within it.
const CPU_TARGET_FRACTION: f64 = 0.9;
/// The largest downscale factor: the width of one rendered pixel, in screen pixels.
pub const MAX_PIXEL_SIZE: u32 = DOWNSCALE_LOSS.len() as u32;
/// The mesh errors to choose from, in screen pixels. A value below the machine's `error_px` is raised to that.
const ERRORS_PX: [f64; 8] = [0.0, 2.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0];
/// The triangle count is inversely proportional to the mesh error raised to this power.
const TRIANGLE_EXPONENT: f64 = 1.2;
/// The anisotropic filtering taps on a hardware GPU. A moving frame has one sample for each pixel, so only the taps
/// filter imagery that is seen at a grazing angle.
const HARDWARE_TAPS: u32 = 8;
/// When the eye is fewer than this many DEM cells above the terrain, the terrain is blurry without detail textures.
const BLURRY_BELOW_CELLS: f64 = 25.0;

/// The properties of a view that determine the cost and the visual loss of each quality.
#[derive(Clone, Copy)]
pub struct Workload {
    pub machine: MachineSettings,
    /// The number of pixels in the view, at the screen's resolution.
    pub screen_px: f64,
    /// The estimated number of terrain triangles at a mesh error of one screen pixel.
    pub triangles: f64,
    /// Whether the look is the Natural preset, which has shadows and indirect light.
    pub is_natural: bool,
    pub has_objects: bool,
    /// Whether the terrain has no imagery, or is so near that its imagery is blurry.
    pub needs_detail_textures: bool,
    /// Whether the CPU draws the frames, with a software driver or with the CPU renderer.
    pub is_software: bool,
    /// Whether the CPU renderer draws the frames. It keeps its light from frame to frame, and traces no rays for pixels.
    pub is_cpu_renderer: bool,
}

/// A quality's mesh error, converted from rendered pixels to screen pixels.
pub fn screen_error_px(quality: &Quality) -> f64 {
    quality.error_px * f64::from(quality.pixel_size)
}

/// Estimates the triangle count at a mesh error of one screen pixel, from the count drawn at `quality`.
fn triangles_at_one_pixel(triangles: usize, quality: &Quality) -> f64 {
    triangles as f64 * screen_error_px(quality).powf(TRIANGLE_EXPONENT)
}

impl Workload {
    /// Describes the view of `request`, whose viewpoint is at the screen's resolution. `drawn_quality` is the quality
    /// at which the renderer's statistics were measured. Without it, the triangle count is zero.
    pub fn new(
        renderer: &FrameRenderer,
        request: &FrameRequest,
        machine: MachineSettings,
        drawn_quality: Option<Quality>,
    ) -> Self {
        let FrameRequest { content, viewpoint, .. } = request;
        let eye = viewpoint.camera.eye;
        let stats = renderer.stats();
        let above_terrain_m = || Some(eye.z - renderer.planner.height(content, ScenePos(eye).xy())?);
        let is_blurry = |distance_m: f64| distance_m < BLURRY_BELOW_CELLS * content.grid.cell_m;
        Self {
            machine,
            screen_px: viewpoint.piece.size.as_dvec2().element_product(),
            triangles: drawn_quality.map_or(0.0, |quality| triangles_at_one_pixel(stats.triangles, &quality)),
            is_natural: request.is_natural(),
            has_objects: stats.has_objects,
            needs_detail_textures: content.imagery.is_none()
                || viewpoint.orthographic_height_m().or_else(above_terrain_m).is_some_and(is_blurry),
            is_software: renderer.backend.is_software(),
            is_cpu_renderer: renderer.backend.limits().has_light_maps,
        }
    }

    /// The time that a typical frame should take.
    fn target_ms(&self) -> f64 {
        self.machine.frame_ms * if self.is_cpu_renderer { CPU_TARGET_FRACTION } else { 1.0 }
    }

    /// How bad it is for a frame to take this long, in units of visual loss.
    pub fn overrun_loss(&self, frame_ms: f64) -> f64 {
        let penalty = if self.is_cpu_renderer { CPU_OVERRUN_PENALTY } else { OVERRUN_PENALTY };
        penalty * (frame_ms / self.target_ms()).ln().max(0.0)
    }

    /// The best quality that has one sample for each pixel.
    pub fn best_quality(&self) -> Quality {
        Quality {
            samples: 1,
            taps: if self.is_software { 1 } else { HARDWARE_TAPS },
            ..Quality::highest(self.machine.error_px)
        }
    }

    /// The quality of a moving frame with these settings. `error_px` is in screen pixels.
    pub fn quality(&self, pixel_size: u32, error_px: f64, light_stride: u32, cuts: QualityCuts) -> Quality {
        let error_px = error_px.max(self.machine.error_px) / f64::from(pixel_size);
        let rays_per_tile = if self.is_software { 1 } else { self.best_quality().rays_per_tile };
        Quality { pixel_size, error_px, light_stride, spared: cuts, rays_per_tile, ..self.best_quality() }
    }

    /// Every quality that the governor may choose. Cuts to lighting or objects that the view lacks are left out.
    pub fn choices(&self) -> impl Iterator<Item = Quality> {
        let flag_values = |is_relevant: bool| [false, true].into_iter().take(1 + usize::from(is_relevant));
        let lighting_flags = flag_values(self.is_natural);
        let object_flags = flag_values(self.has_objects);
        let halvings = 0..if self.has_objects { 3 } else { 1 };
        let all_cuts = iproduct!(lighting_flags.clone(), lighting_flags, object_flags, halvings, 0..4).map(|values| {
            let (surfels, detail_textures, object_shadows, object_halvings, crowded_lines) = values;
            QualityCuts { surfels, detail_textures, object_shadows, object_halvings, crowded_lines }
        });
        let strides = [1, 2, 4].into_iter().take(if self.is_cpu_renderer { 2 } else { 3 });
        iproduct!(1..=MAX_PIXEL_SIZE, ERRORS_PX, strides, all_cuts)
            .map(|(pixel_size, error_px, stride, cuts)| self.quality(pixel_size, error_px, stride, cuts))
    }

    /// How much worse a quality looks than the best, which has a loss of zero. The weights were chosen by eye.
    pub fn loss(&self, quality: &Quality) -> f64 {
        let Quality { pixel_size, light_stride, spared: cuts, .. } = *quality;
        let detail_weight = if self.needs_detail_textures { 5.0 } else { 0.8 };
        let lighting_loss = 0.2 * f64::from((light_stride - 1) * pixel_size)
            + 1.2 * f64::from(cuts.surfels)
            + detail_weight * f64::from(cuts.detail_textures);
        let object_loss = 1.5 * f64::from(cuts.object_shadows) + 1.5 * f64::from(cuts.object_halvings);
        let object_loss = if self.has_objects { object_loss } else { 0.0 };
        let mesh_loss = 0.18 * (screen_error_px(quality) - self.machine.error_px).max(0.0).powf(1.2);
        let [blur_weight, line_weight] =
            if self.is_cpu_renderer { [CPU_BLUR_WEIGHT, CPU_LINE_WEIGHT] } else { [1.0; 2] };
        let line_loss = line_weight * 0.7 * f64::from(cuts.crowded_lines);
        let blur_loss = blur_weight * DOWNSCALE_LOSS[pixel_size as usize - 1];
        blur_loss + line_loss + mesh_loss + lighting_loss + object_loss
    }

    /// The estimated work of each pass. One unit is the work of fully lighting one pixel, so on a typical adapter a
    /// unit takes about the same time in every pass.
    pub fn work(&self, quality: &Quality) -> [(&'static str, f64); 10] {
        let Quality { pixel_size, light_stride, spared: cuts, .. } = *quality;
        let pixels = self.screen_px / f64::from(pixel_size.pow(2));
        let triangles = self.triangles / screen_error_px(quality).powf(TRIANGLE_EXPONENT);
        let objects = f64::from(self.has_objects) / f64::from(pixel_size << cuts.object_halvings);
        let strokes = self.screen_px / f64::from(pixel_size).sqrt() / 2.5_f64.powi(cuts.crowded_lines.into());
        let ray_cost = if self.has_objects && !cuts.object_shadows { 4.0 } else { 1.0 };
        let has_rays = self.is_natural && !self.is_cpu_renderer;
        let shadows = f64::from(has_rays) * pixels / f64::from(light_stride.pow(2));
        let surfels = f64::from(has_rays && !cuts.surfels) * self.screen_px;
        let is_kept = |is_cut: bool| f64::from(!is_cut);
        let lighting = match (self.is_natural, self.is_cpu_renderer) {
            (true, false) => 0.4 + 0.45 * is_kept(cuts.detail_textures) + 0.15 * is_kept(cuts.surfels),
            (true, true) => {
                let map_kinds = 1.0 + f64::from(self.has_objects) * is_kept(cuts.object_shadows);
                let light_maps = 0.16 / f64::from(light_stride) + 0.06 * is_kept(cuts.surfels);
                0.45 + 0.33 * is_kept(cuts.detail_textures) + map_kinds * light_maps
            }
            (false, _) => 0.15,
        };
        let downscale_exponent = if self.is_cpu_renderer { CPU_DOWNSCALE_EXPONENT } else { 2.0 };
        [
            ("prepare", 0.1 * triangles + 0.05 * strokes),
            ("terrain", 0.3 * pixels + 2.0 * triangles),
            ("objects", 0.05 * self.screen_px * objects),
            ("lines", 0.2 * strokes),
            ("shadows", 1.3 * shadows * ray_cost),
            ("surfel_grid", 0.05 * surfels),
            ("surfel_spawn", 0.15 * surfels),
            ("surfel_rays", 0.12 * surfels * ray_cost.sqrt()),
            ("surfel_gather", 2.5 * shadows * f64::from(!cuts.surfels)),
            ("lighting", self.screen_px / f64::from(pixel_size).powf(downscale_exponent) * lighting),
        ]
    }
}
