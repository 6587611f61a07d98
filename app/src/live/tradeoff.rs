//! The qualities that a moving frame may have: how much work each is, and how much worse it looks.

use escarp_data::scene::View;
use escarp_render::{Quality, Spared};
use itertools::iproduct;

/// For each size of pixel, from one of the screen's to four.
const BLUR: [f64; 4] = [0.0, 3.0, 6.0, 14.0];
pub const LARGEST_PIXEL: u32 = BLUR.len() as u32;
const ERRORS_PX: [f64; 8] = [0.0, 2.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0];
/// The count of triangles falls as this power of the screen error.
const THINNING: f64 = 1.2;
/// With one sample a picture, taps alone filter a photo seen at a low angle.
const HARDWARE_TAPS: u32 = 8;

/// What a view holds, as far as that decides costs and benefits.
#[derive(Clone, Copy)]
pub struct Workload {
    pub view: View,
    pub screen_px: f64,
    /// How many there would be at one pixel of error.
    pub triangles: f64,
    pub is_natural: bool,
    pub has_objects: bool,
    /// Whether the ground has no photo, or is so near that its photo is a blur.
    pub is_bare: bool,
    pub is_software: bool,
}

/// In the screen's pixels.
pub fn error_px(quality: &Quality) -> f64 {
    quality.error_px * f64::from(quality.pixel_size)
}

pub fn triangles_at_one_pixel(triangles: usize, quality: &Quality) -> f64 {
    triangles as f64 * error_px(quality).powf(THINNING)
}

impl Workload {
    /// All that one sample can show.
    pub fn best(&self) -> Quality {
        Quality { samples: 1, taps: if self.is_software { 1 } else { HARDWARE_TAPS }, ..Quality::full(&self.view) }
    }

    pub fn quality(&self, pixel_size: u32, error_px: f64, light_stride: u32, spared: Spared) -> Quality {
        let error_px = error_px.max(self.view.error_px) / f64::from(pixel_size);
        let rays_per_tile = if self.is_software { 1 } else { self.best().rays_per_tile };
        Quality { pixel_size, error_px, light_stride, spared, rays_per_tile, ..self.best() }
    }

    pub fn choices(&self) -> impl Iterator<Item = Quality> {
        let either = |matters: bool| [false, true].into_iter().take(1 + usize::from(matters));
        let (of_light, halvings) = (either(self.is_natural), 0..if self.has_objects { 3 } else { 1 });
        let spared = iproduct!(of_light.clone(), of_light, either(self.has_objects), halvings, 0..4).map(|it| {
            let (surfels, detail_textures, object_shadows, object_halvings, crowded_lines) = it;
            Spared { surfels, detail_textures, object_shadows, object_halvings, crowded_lines }
        });
        iproduct!(1..=LARGEST_PIXEL, ERRORS_PX, [1, 2, 4], spared)
            .map(|(pixel_size, error_px, stride, spared)| self.quality(pixel_size, error_px, stride, spared))
    }

    /// The weights are judgements, made by looking at frames. With nothing given up it is zero.
    pub fn loss(&self, quality: &Quality) -> f64 {
        let Quality { pixel_size, light_stride, spared, .. } = *quality;
        let of_light = 0.2 * f64::from((light_stride - 1) * pixel_size)
            + 1.2 * f64::from(spared.surfels)
            + if self.is_bare { 5.0 } else { 0.8 } * f64::from(spared.detail_textures);
        let of_objects = 1.5 * f64::from(spared.object_shadows) + 1.5 * f64::from(spared.object_halvings);
        let of_objects = if self.has_objects { of_objects } else { 0.0 };
        let of_mesh = 0.18 * (error_px(quality) - self.view.error_px).max(0.0).powf(1.2);
        BLUR[pixel_size as usize - 1] + of_mesh + of_light + of_objects + 0.7 * f64::from(spared.crowded_lines)
    }

    /// Each pass's work, in units that a typical adapter does at about one rate: a pixel lit in full is one.
    pub fn work(&self, quality: &Quality) -> [(&'static str, f64); 10] {
        let Quality { pixel_size, light_stride, spared, .. } = *quality;
        let pixels = self.screen_px / f64::from(pixel_size.pow(2));
        let triangles = self.triangles / error_px(quality).powf(THINNING);
        let objects = f64::from(self.has_objects) / f64::from(pixel_size << spared.object_halvings);
        let strokes = self.screen_px / f64::from(pixel_size).sqrt() / 2.5_f64.powi(spared.crowded_lines.into());
        let rays = if self.has_objects && !spared.object_shadows { 4.0 } else { 1.0 };
        let shadows = f64::from(self.is_natural) * pixels / f64::from(light_stride.pow(2));
        let surfels = f64::from(self.is_natural && !spared.surfels) * self.screen_px;
        let lighting = match self.is_natural {
            true => 0.4 + 0.45 * f64::from(!spared.detail_textures) + 0.15 * f64::from(!spared.surfels),
            false => 0.15,
        };
        [
            ("prepare", 0.1 * triangles + 0.05 * strokes),
            ("terrain", 0.3 * pixels + 2.0 * triangles),
            ("objects", 0.05 * self.screen_px * objects),
            ("lines", 0.2 * strokes),
            ("shadows", 1.3 * shadows * rays),
            ("surfel_grid", 0.05 * surfels),
            ("surfel_spawn", 0.15 * surfels),
            ("surfel_rays", 0.12 * surfels * rays.sqrt()),
            ("surfel_gather", 2.5 * shadows * f64::from(!spared.surfels)),
            ("lighting", pixels * lighting),
        ]
    }
}
