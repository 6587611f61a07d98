//! Renders final-quality images of any size, with every tile loaded and every sample drawn. An image is produced in
//! horizontal bands, and each band is drawn as one or more overlapping regions.
//!
//! Labels are placed and surfels are converged once, on a small preview of the whole view, so that neighbouring
//! regions match. If the tiles of a region exceed the memory budget, the region is split, whereas a live view would
//! lower its detail. The image therefore does not depend on which tiles were loaded before.

use std::time::Duration;

use escarp_data::pyramid::Progress;
use escarp_data::scene::Scene;
use escarp_data::site::Site;
use glam::{IVec2, UVec2};

use crate::passes::screen_tile_px;
use crate::vectors::max_stroke_width_px;
use crate::{FrameRequest, LabelLayout, PixelRegion, Quality, RenderError, RenderTarget, Renderer, Viewpoint};

/// A region whose longest side is this short is not split further.
const MIN_REGION_PX: u32 = 32;
/// Limits the colours of one band to 64 MiB.
const MAX_BAND_PIXELS: u32 = 1 << 24;
/// A pixel's lighting is blended from pixels up to this far away.
const LIGHT_FILTER_RADIUS_PX: u32 = 8;
/// The number of surfel updates for an image that continues from a nearby view, such as a frame of a video.
const INCREMENTAL_FRAMES: u32 = 4;

/// The options of a [`TiledRender`].
#[derive(Clone, Copy)]
pub struct TiledOptions {
    /// The number of samples for each pixel. The 10-bit target can average no more than [`Self::MAX_SAMPLES`].
    pub samples: u32,
    /// The longest side of a region that is drawn at once.
    pub tile_px: u32,
    /// Whether the sky is left transparent.
    pub has_clear_sky: bool,
    /// Whether each band includes a depth for each pixel.
    pub has_depths: bool,
}

impl TiledOptions {
    pub const MAX_SAMPLES: u32 = 32;
}

impl Default for TiledOptions {
    fn default() -> Self {
        Self { samples: Quality::FULL_SAMPLES, tile_px: 2048, has_clear_sky: false, has_depths: false }
    }
}

/// A run of whole rows of an image.
pub struct ImageBand {
    /// Premultiplied sRGB.
    pub colors: Vec<[u8; 4]>,
    /// Depths in the encoding of [`RenderTarget::read_depths`]. Empty unless [`TiledOptions::has_depths`] is set.
    pub depths: Vec<f32>,
    region: PixelRegion,
}

/// Renders one image. Call [`Self::place_labels`], [`Self::converge_light`] and then [`Self::draw`].
pub struct TiledRender<'a> {
    pub renderer: &'a mut Renderer,
    pub site: &'a Site,
    pub scene: &'a Scene,
    /// The options for the image.
    pub finish: TiledOptions,
    /// Advances by one for each sample of each pixel, and lets the caller cancel.
    pub progress: &'a Progress,
}

impl<'a> TiledRender<'a> {
    /// Places the labels for a viewpoint. Afterwards, the renderer can pick the terrain from that viewpoint.
    pub fn place_labels(&mut self, viewpoint: Viewpoint) -> Result<LabelLayout, RenderError> {
        let request = self.load_preview(viewpoint)?;
        Ok(self.renderer.place_labels(&request))
    }

    /// Converges the indirect light for a viewpoint. Set `is_incremental` if the viewpoint is close to the previous
    /// one: the surfels are then kept, and need fewer updates.
    pub fn converge_light(&mut self, viewpoint: Viewpoint, is_incremental: bool) -> Result<(), RenderError> {
        if !self.request(viewpoint).is_natural() {
            return Ok(());
        }
        let request = self.load_preview(viewpoint)?;
        let target = RenderTarget::new(&self.renderer.gpu, request.viewpoint.size);
        self.renderer.spawn_surfels(&request, &target, is_incremental);
        let frame_count = if is_incremental { INCREMENTAL_FRAMES } else { Quality::CONVERGENCE_FRAMES };
        for _ in 0..frame_count {
            self.renderer.update_surfels(&request, &target);
            self.renderer.gpu.finish()?;
            self.progress.check()?;
        }
        Ok(())
    }

    /// Draws the viewpoint's region with the last converged light, and passes each band to `on_band`, top band first.
    pub fn draw<E: From<RenderError>>(
        &mut self,
        viewpoint: Viewpoint,
        labels: &LabelLayout,
        mut on_band: impl FnMut(ImageBand) -> Result<(), E>,
    ) -> Result<(), E> {
        self.renderer.set_labels(labels);
        let PixelRegion { corner, size } = viewpoint.piece;
        let max_band_height = (MAX_BAND_PIXELS / size.x).min(self.finish.tile_px);
        let band_count = size.y.div_ceil(max_band_height);
        let band_height = size.y.div_ceil(band_count);
        for top in (0..size.y).step_by(band_height as usize) {
            let size = size.with_y(band_height.min(size.y - top));
            on_band(self.draw_band(viewpoint, PixelRegion { corner: corner + IVec2::Y * top as i32, size })?)?;
        }
        Ok(())
    }

    fn request(&self, viewpoint: Viewpoint) -> FrameRequest<'a> {
        let quality = Quality::full(&self.scene.view);
        FrameRequest { site: self.site, scene: self.scene, viewpoint, quality, velocity: None, shows_overlay: false }
    }

    /// Loads the tiles for a small preview of the whole view. The preview cannot be split into regions, so its detail
    /// is lowered until its tiles fit the memory budget.
    fn load_preview(&mut self, viewpoint: Viewpoint) -> Result<FrameRequest<'a>, RenderError> {
        for (pixels_per_surfel_tile, error_px) in [(4, 0.5), (4, 1.0), (4, 2.0), (2, 2.0), (1, 2.0)] {
            let pixel_size = screen_tile_px(viewpoint.size) / pixels_per_surfel_tile;
            let mut request = self.request(viewpoint.downscaled(pixel_size));
            request.quality = Quality { pixel_size, error_px, samples: 1, ..request.quality };
            if self.load_tiles(&request)? {
                return Ok(request);
            }
        }
        Err(RenderError::OverBudget)
    }

    /// Draws one band, splitting it into regions until each is small enough and its tiles fit the memory budget.
    fn draw_band(&mut self, viewpoint: Viewpoint, band_region: PixelRegion) -> Result<ImageBand, RenderError> {
        let pixel_count = band_region.size.element_product() as usize;
        let depths = vec![0.0; if self.finish.has_depths { pixel_count } else { 0 }];
        let mut band = ImageBand { colors: vec![[0; 4]; pixel_count], depths, region: band_region };
        let mut request = self.request(viewpoint);
        request.quality.rays_per_tile = 0;
        // A line is depth tested at its centre, which can be outside a region that shows the line's edge.
        let overlap = LIGHT_FILTER_RADIUS_PX + (max_stroke_width_px(&request) / 2.0).ceil() as u32;
        let mut pending = vec![band_region];
        while let Some(region) = pending.pop() {
            // With an even corner, ambient light is computed at the same pixels as in the whole image.
            let corner = (region.corner - overlap as i32).max(IVec2::ZERO) & !1;
            let end = (region.corner.as_uvec2() + region.size + overlap).min(viewpoint.size);
            request.viewpoint.piece = PixelRegion { corner, size: end - corner.as_uvec2() };
            if region.size.max_element() <= self.finish.tile_px && self.load_tiles(&request)? {
                self.draw_region(&request, region, &mut band)?;
            } else if region.size.max_element() > MIN_REGION_PX {
                pending.extend(split_in_half(region));
            } else {
                return Err(RenderError::OverBudget);
            }
        }
        Ok(band)
    }

    /// Draws the request's region, and copies its `kept` part, which excludes the overlap, into the band.
    fn draw_region(
        &mut self,
        request: &FrameRequest,
        kept: PixelRegion,
        band: &mut ImageBand,
    ) -> Result<(), RenderError> {
        let gpu = self.renderer.gpu.clone();
        let drawn = request.viewpoint.piece;
        let create_target =
            if self.finish.has_clear_sky { RenderTarget::with_transparent_sky } else { RenderTarget::new };
        let target = create_target(&gpu, drawn.size);
        for sample in 0..self.finish.samples {
            self.progress.check()?;
            self.renderer.draw(request, &target, sample);
            if self.renderer.stats.lacks_objects {
                return Err(RenderError::TooManyObjects);
            }
            if sample == 0 && self.finish.has_depths {
                copy_region(&target.read_depths(&gpu)?, drawn, kept, &mut band.depths, band.region);
            }
            gpu.finish()?;
            self.progress.advance(kept.size.element_product() as usize);
        }
        copy_region(&target.read_rgba(&gpu)?, drawn, kept, &mut band.colors, band.region);
        Ok(())
    }

    /// Loads every tile that a frame needs. Returns false if the tiles do not fit the memory budget.
    fn load_tiles(&mut self, request: &FrameRequest) -> Result<bool, RenderError> {
        loop {
            self.progress.check()?;
            self.renderer.select(request);
            let stats = self.renderer.stats;
            if stats.refused_tiles > 0 || stats.missing_tiles == 0 {
                return Ok(stats.refused_tiles == 0);
            }
            let mut arrived = 0;
            // Selection is slow, so it is repeated only after half of the missing tiles have arrived, or on a timeout.
            while arrived < stats.missing_tiles.div_ceil(2) {
                let received = self.renderer.receive(Duration::from_millis(50));
                if let Some(failure) = received.failures.into_iter().next() {
                    return Err(failure.into());
                }
                if received.count == 0 {
                    break;
                }
                arrived += received.count;
            }
        }
    }
}

/// Splits a region across its longer side. The top or left half comes last, so that a stack pops it first.
fn split_in_half(region: PixelRegion) -> [PixelRegion; 2] {
    let axis = if region.size.x >= region.size.y { UVec2::X } else { UVec2::Y };
    let offset = axis * (region.size / 2);
    let first = PixelRegion { size: region.size * (1 - axis) + offset, ..region };
    let second = PixelRegion { corner: region.corner + offset.as_ivec2(), size: region.size - offset };
    [second, first]
}

/// Copies the pixels of the `kept` region between two buffers, each of which covers its own region of the image.
fn copy_region<T: Copy>(
    source: &[T],
    source_region: PixelRegion,
    kept: PixelRegion,
    destination: &mut [T],
    destination_region: PixelRegion,
) {
    let row_start = |buffer_region: PixelRegion, row: u32| {
        let corner = (kept.corner - buffer_region.corner).as_uvec2();
        ((corner.y + row) * buffer_region.size.x + corner.x) as usize
    };
    for row in 0..kept.size.y {
        let pixels = &source[row_start(source_region, row)..][..kept.size.x as usize];
        destination[row_start(destination_region, row)..][..pixels.len()].copy_from_slice(pixels);
    }
}
