//! Renders final-quality images of any size, with every tile loaded and every sample drawn. An image is produced in
//! horizontal bands of whole rows, and each band is drawn as one or more overlapping regions.
//!
//! Labels are placed and surfels are converged once, on a small preview of the whole view, so that neighbouring
//! regions match. If the tiles of a region exceed the memory budget, the region is split, whereas a live view would
//! lower its detail. The image therefore does not depend on which tiles were loaded before. Only a region that is too
//! small to split is drawn with less detail.

mod regions;
mod rendered_image;
#[cfg(test)]
mod tests;

use std::time::Duration;

use escarp_core::Progress;
use escarp_scene::{Document, ViewState};
use escarp_tiles::SiteContent;
use glam::{IVec2, UVec2};
use regions::{copy_region, split_in_half};
pub use rendered_image::RenderedImage;

use crate::{
    FrameRenderer, FrameRequest, FrameStep, LabelLayout, PixelRegion, Quality, RenderError, Stats, TargetId,
    TargetKind, Viewpoint,
};

/// A region whose longest side is this short is not split further.
const MIN_REGION_PX: u32 = 32;
/// Limits the colours of one band to 64 MiB.
const MAX_BAND_PIXELS: u32 = 1 << 24;
/// The number of surfel updates for an image that continues from a nearby view, such as a frame of a video.
const INCREMENTAL_FRAMES: u32 = 4;

/// The options of a [`TiledRender`].
#[derive(Clone, Copy)]
pub struct TiledOptions {
    /// The number of samples for each pixel. The 10-bit target can average no more than [`Self::MAX_SAMPLES`].
    pub samples: u32,
    /// The longest side of a region that is drawn at once. A value below 32 counts as 32.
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

/// A horizontal strip of an image: consecutive whole rows, with every channel. It is not a raster band in GDAL's sense.
pub struct ImageBand {
    /// Premultiplied sRGB.
    pub colors: Vec<[u8; 4]>,
    /// Depths in the encoding of [`crate::Backend::read_depths`]. Empty unless [`TiledOptions::has_depths`] is set.
    pub depths: Vec<f32>,
    region: PixelRegion,
}

/// Renders one image. Call [`Self::place_labels`], [`Self::converge_light`] and then [`Self::draw`].
#[non_exhaustive]
pub struct TiledRender<'a> {
    pub renderer: &'a mut FrameRenderer,
    pub content: &'a SiteContent,
    pub document: &'a Document,
    pub view: &'a ViewState,
    /// The maximum screen-space error of the terrain mesh.
    pub error_px: f64,
    pub options: TiledOptions,
    /// Advances by one for each sample of each pixel, and lets the caller cancel.
    pub progress: &'a Progress,
}

impl<'a> TiledRender<'a> {
    pub fn new(
        renderer: &'a mut FrameRenderer,
        content: &'a SiteContent,
        document: &'a Document,
        view: &'a ViewState,
        error_px: f64,
        options: TiledOptions,
        progress: &'a Progress,
    ) -> Self {
        Self { renderer, content, document, view, error_px, options, progress }
    }

    /// Places the labels for a viewpoint. Afterwards, the planner can pick the terrain from that viewpoint.
    pub fn place_labels(&mut self, viewpoint: Viewpoint) -> Result<LabelLayout, RenderError> {
        if viewpoint.size.min_element() == 0 {
            return Ok(LabelLayout::default());
        }
        let request = self.load_preview(viewpoint)?;
        Ok(self.renderer.planner.place_labels(&request))
    }

    /// Converges the indirect light for a viewpoint. Set `is_incremental` if the viewpoint is close to the previous
    /// one: the surfels are then kept, and need fewer updates.
    pub fn converge_light(&mut self, viewpoint: Viewpoint, is_incremental: bool) -> Result<(), RenderError> {
        if !self.renderer.needs_convergence(self.document) || viewpoint.size.min_element() == 0 {
            return Ok(());
        }
        let request = self.load_preview(viewpoint)?;
        let _span = tracing::debug_span!("converge light", is_incremental).entered();
        if !is_incremental {
            self.renderer.backend.discard_surfels();
        }
        let frame_count = if is_incremental { INCREMENTAL_FRAMES } else { Quality::CONVERGENCE_FRAMES };
        self.with_target(request.viewpoint.size, TargetKind::Opaque, |render, target| {
            render.renderer.draw(&request, target, FrameStep::Spread);
            for _ in 0..frame_count {
                render.renderer.draw(&request, target, FrameStep::Settle);
                render.renderer.backend.finish()?;
                render.progress.check()?;
            }
            Ok(())
        })
    }

    /// Draws the viewpoint's region with the last converged light, and passes each band to `on_band`, top band first.
    /// A region with no pixels has no bands.
    pub fn draw<E: From<RenderError>>(
        &mut self,
        viewpoint: Viewpoint,
        labels: &LabelLayout,
        mut on_band: impl FnMut(ImageBand) -> Result<(), E>,
    ) -> Result<(), E> {
        self.renderer.planner.set_labels(labels);
        let PixelRegion { corner, size } = viewpoint.piece;
        if size.min_element() == 0 {
            return Ok(());
        }
        let _span = tracing::debug_span!("tiled render", width = size.x, height = size.y).entered();
        let max_band_height = (MAX_BAND_PIXELS / size.x).clamp(1, self.max_region_px());
        let band_count = size.y.div_ceil(max_band_height);
        let band_height = size.y.div_ceil(band_count);
        for top in (0..size.y).step_by(band_height as usize) {
            let size = size.with_y(band_height.min(size.y - top));
            on_band(self.draw_band(viewpoint, PixelRegion { corner: corner + IVec2::Y * top as i32, size })?)?;
        }
        Ok(())
    }

    fn request(&self, viewpoint: Viewpoint) -> FrameRequest<'a> {
        let quality = Quality::highest(self.error_px);
        FrameRequest {
            keeps_ancestors: false,
            ..FrameRequest::new(self.content, self.document, self.view, viewpoint, quality)
        }
    }

    fn max_region_px(&self) -> u32 {
        self.options.tile_px.max(MIN_REGION_PX)
    }

    /// Runs `work` with a new target, which is destroyed afterwards even if the work fails.
    fn with_target<T>(&mut self, size: UVec2, kind: TargetKind, work: impl FnOnce(&mut Self, TargetId) -> T) -> T {
        let target = self.renderer.backend.create_target(size, kind);
        let result = work(self, target);
        self.renderer.backend.destroy_target(target);
        result
    }

    /// Loads the tiles for a small preview of the whole view. The preview cannot be split into regions, so its detail
    /// is lowered until its tiles fit the memory budget.
    fn load_preview(&mut self, viewpoint: Viewpoint) -> Result<FrameRequest<'a>, RenderError> {
        let previews = self.request(viewpoint).previews();
        for request in previews {
            if self.load_tiles(&request)? {
                return Ok(request);
            }
        }
        let [.., coarsest] = previews;
        self.load_tiles_that_fit(coarsest)
    }

    /// Draws one band, splitting it into regions until each is small enough and its tiles fit the memory budget.
    fn draw_band(&mut self, viewpoint: Viewpoint, band_region: PixelRegion) -> Result<ImageBand, RenderError> {
        let pixel_count = band_region.size.element_product() as usize;
        let depths = vec![0.0; if self.options.has_depths { pixel_count } else { 0 }];
        let mut band = ImageBand { colors: vec![[0; 4]; pixel_count], depths, region: band_region };
        let mut request = self.request(viewpoint);
        request.quality.rays_per_tile = 0;
        let overlap = request.region_overlap_px();
        let target_kind = if self.options.has_clear_sky { TargetKind::TransparentSky } else { TargetKind::Opaque };
        let mut pending = vec![band_region];
        while let Some(region) = pending.pop() {
            // With an even corner, ambient light is computed at the same pixels as in the whole image.
            let corner = (region.corner - overlap as i32).max(IVec2::ZERO) & !1;
            let end = (region.corner.as_uvec2() + region.size + overlap).min(viewpoint.size);
            request.viewpoint.piece = PixelRegion { corner, size: end - corner.as_uvec2() };
            let can_split = region.size.max_element() > MIN_REGION_PX;
            let loaded = if region.size.max_element() <= self.max_region_px() && self.load_tiles(&request)? {
                request
            } else if can_split {
                pending.extend(split_in_half(region));
                continue;
            } else {
                self.renderer.has_lowered_detail = true;
                self.load_tiles_that_fit(request)?
            };
            let drawn = self.with_target(loaded.viewpoint.piece.size, target_kind, |render, target| {
                render.draw_region(&loaded, target, region, &mut band)
            });
            match drawn {
                Err(RenderError::TooManyObjects) if can_split => pending.extend(split_in_half(region)),
                result => result?,
            }
        }
        Ok(band)
    }

    /// Draws the request's region, and copies its `kept` part, which excludes the overlap, into the band.
    fn draw_region(
        &mut self,
        request: &FrameRequest,
        target: TargetId,
        kept: PixelRegion,
        band: &mut ImageBand,
    ) -> Result<(), RenderError> {
        let drawn = request.viewpoint.piece;
        for sample in 0..self.options.samples {
            self.progress.check()?;
            self.renderer.draw(request, target, FrameStep::Sample(sample));
            if self.renderer.stats().lacks_objects {
                return Err(RenderError::TooManyObjects);
            }
            if sample == 0 && self.options.has_depths {
                copy_region(&self.renderer.backend.read_depths(target)?, drawn, kept, &mut band.depths, band.region);
            }
            self.renderer.backend.finish()?;
            self.progress.advance(kept.size.element_product() as usize);
        }
        copy_region(&self.renderer.backend.read_pixels(target)()?, drawn, kept, &mut band.colors, band.region);
        Ok(())
    }

    /// Loads every tile that a frame needs. Returns false if the tiles do not fit the memory budget.
    fn load_tiles(&mut self, request: &FrameRequest) -> Result<bool, RenderError> {
        self.load_until(request, |stats| stats.refused_tiles > 0 || stats.missing_tiles == 0)?;
        Ok(self.renderer.stats().refused_tiles == 0)
    }

    /// Loads as much detail as fits the memory budget, as a live view does. Returns the request to draw with.
    fn load_tiles_that_fit(&mut self, request: FrameRequest<'a>) -> Result<FrameRequest<'a>, RenderError> {
        let request = FrameRequest { keeps_ancestors: true, ..request };
        self.load_until(&request, |stats| stats.missing_tiles == 0)?;
        if self.renderer.planner.has_every_root(&request) { Ok(request) } else { Err(RenderError::OverBudget) }
    }

    /// Selects and receives tiles until `is_done` accepts the statistics of a selection.
    fn load_until(&mut self, request: &FrameRequest, is_done: fn(Stats) -> bool) -> Result<(), RenderError> {
        loop {
            self.progress.check()?;
            self.renderer.select(request);
            let stats = self.renderer.stats();
            if is_done(stats) {
                return Ok(());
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
