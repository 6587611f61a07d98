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

use crate::passes::tile_px;
use crate::vectors::widest_stroke_px;
use crate::{Canvas, Error, Lettering, Piece, Quality, Renderer, Shot, Viewpoint};

/// A region whose longest side is this short is not split further.
const SMALLEST_PIECE: u32 = 32;
/// Limits the colours of one band to 64 MiB.
const MOST_BAND_PIXELS: u32 = 1 << 24;
/// A pixel's lighting is blended from pixels up to this far away.
const LIGHT_REACH_PX: u32 = 8;
/// The number of surfel updates for an image that continues from a nearby view, such as a frame of a video.
const FOLLOWING_FRAMES: u32 = 4;

/// The options of a [`TiledRender`].
#[derive(Clone, Copy)]
pub struct Finish {
    /// The number of samples for each pixel. The 10-bit target can average no more than [`Self::MAX_SAMPLES`].
    pub samples: u32,
    /// The longest side of a region that is drawn at once.
    pub tile_px: u32,
    /// Whether the sky is left transparent.
    pub has_clear_sky: bool,
    /// Whether each band includes a depth for each pixel.
    pub has_depths: bool,
}

impl Finish {
    pub const MOST_SAMPLES: u32 = 32;
}

impl Default for Finish {
    fn default() -> Self {
        Self { samples: Quality::FULL_SAMPLES, tile_px: 2048, has_clear_sky: false, has_depths: false }
    }
}

/// A run of whole rows of an image.
pub struct Band {
    /// Premultiplied sRGB.
    pub colors: Vec<[u8; 4]>,
    /// Depths in the encoding of [`RenderTarget::read_depths`]. Empty unless [`TiledOptions::has_depths`] is set.
    pub depths: Vec<f32>,
    place: Piece,
}

/// Renders one image. Call [`Self::place_labels`], [`Self::converge_light`] and then [`Self::draw`].
pub struct Sitting<'a> {
    pub renderer: &'a mut Renderer,
    pub site: &'a Site,
    pub scene: &'a Scene,
    /// The options for the image.
    pub finish: Finish,
    /// Advances by one for each sample of each pixel, and lets the caller cancel.
    pub progress: &'a Progress,
}

impl<'a> Sitting<'a> {
    /// Places the labels for a viewpoint. Afterwards, the renderer can pick the terrain from that viewpoint.
    pub fn letter(&mut self, viewpoint: Viewpoint) -> Result<Lettering, Error> {
        let request = self.load_small(viewpoint)?;
        Ok(self.renderer.place_labels(&request))
    }

    /// Converges the indirect light for a viewpoint. Set `is_incremental` if the viewpoint is close to the previous
    /// one: the surfels are then kept, and need fewer updates.
    pub fn light(&mut self, viewpoint: Viewpoint, is_incremental: bool) -> Result<(), Error> {
        if !self.shot(viewpoint).is_natural() {
            return Ok(());
        }
        let request = self.load_small(viewpoint)?;
        let target = Canvas::new(&self.renderer.gpu, request.viewpoint.size);
        self.renderer.spread_surfels(&request, &target, is_incremental);
        let frame_count = if is_incremental { FOLLOWING_FRAMES } else { Quality::SETTLING_FRAMES };
        for _ in 0..frame_count {
            self.renderer.settle(&request, &target);
            self.renderer.gpu.finish()?;
            self.progress.check()?;
        }
        Ok(())
    }

    /// Draws the viewpoint's region with the last converged light, and passes each band to `on_band`, top band first.
    pub fn draw<E: From<Error>>(
        &mut self,
        viewpoint: Viewpoint,
        labels: &Lettering,
        mut on_band: impl FnMut(Band) -> Result<(), E>,
    ) -> Result<(), E> {
        self.renderer.hold_labels(labels);
        let Piece { corner, size } = viewpoint.piece;
        let max_band_height = (MOST_BAND_PIXELS / size.x).min(self.finish.tile_px);
        let band_count = size.y.div_ceil(max_band_height);
        let band_height = size.y.div_ceil(band_count);
        for top in (0..size.y).step_by(band_height as usize) {
            let size = size.with_y(band_height.min(size.y - top));
            on_band(self.band(viewpoint, Piece { corner: corner + IVec2::Y * top as i32, size })?)?;
        }
        Ok(())
    }

    fn shot(&self, viewpoint: Viewpoint) -> Shot<'a> {
        let quality = Quality::full(&self.scene.view);
        Shot { site: self.site, scene: self.scene, viewpoint, quality, velocity: None, shows_overlay: false }
    }

    /// Loads the tiles for a small preview of the whole view. The preview cannot be split into regions, so its detail
    /// is lowered until its tiles fit the memory budget.
    fn load_small(&mut self, viewpoint: Viewpoint) -> Result<Shot<'a>, Error> {
        for (pixels_per_surfel_tile, error_px) in [(4, 0.5), (4, 1.0), (4, 2.0), (2, 2.0), (1, 2.0)] {
            let pixel_size = tile_px(viewpoint.size) / pixels_per_surfel_tile;
            let mut request = self.shot(viewpoint.reduced(pixel_size));
            request.quality = Quality { pixel_size, error_px, samples: 1, ..request.quality };
            if self.load(&request)? {
                return Ok(request);
            }
        }
        Err(Error::OverBudget)
    }

    /// Draws one band, splitting it into regions until each is small enough and its tiles fit the memory budget.
    fn band(&mut self, viewpoint: Viewpoint, band_region: Piece) -> Result<Band, Error> {
        let pixel_count = band_region.size.element_product() as usize;
        let depths = vec![0.0; if self.finish.has_depths { pixel_count } else { 0 }];
        let mut band = Band { colors: vec![[0; 4]; pixel_count], depths, place: band_region };
        let mut request = self.shot(viewpoint);
        request.quality.rays_per_tile = 0;
        // A line is depth tested at its centre, which can be outside a region that shows the line's edge.
        let overlap = LIGHT_REACH_PX + (widest_stroke_px(&request) / 2.0).ceil() as u32;
        let mut pending = vec![band_region];
        while let Some(region) = pending.pop() {
            // With an even corner, ambient light is computed at the same pixels as in the whole image.
            let corner = (region.corner - overlap as i32).max(IVec2::ZERO) & !1;
            let end = (region.corner.as_uvec2() + region.size + overlap).min(viewpoint.size);
            request.viewpoint.piece = Piece { corner, size: end - corner.as_uvec2() };
            if region.size.max_element() <= self.finish.tile_px && self.load(&request)? {
                self.draw_piece(&request, region, &mut band)?;
            } else if region.size.max_element() > SMALLEST_PIECE {
                pending.extend(halves(region));
            } else {
                return Err(Error::OverBudget);
            }
        }
        Ok(band)
    }

    /// Draws the request's region, and copies its `kept` part, which excludes the overlap, into the band.
    fn draw_piece(&mut self, request: &Shot, kept: Piece, band: &mut Band) -> Result<(), Error> {
        let gpu = self.renderer.gpu.clone();
        let drawn = request.viewpoint.piece;
        let create_target = if self.finish.has_clear_sky { Canvas::clear } else { Canvas::new };
        let target = create_target(&gpu, drawn.size);
        for sample in 0..self.finish.samples {
            self.progress.check()?;
            self.renderer.draw(request, &target, sample);
            if self.renderer.stats.lacks_objects {
                return Err(Error::TooManyObjects);
            }
            if sample == 0 && self.finish.has_depths {
                paste(&target.read_depths(&gpu)?, drawn, kept, &mut band.depths, band.place);
            }
            gpu.finish()?;
            self.progress.advance(kept.size.element_product() as usize);
        }
        paste(&target.read_colors(&gpu)?, drawn, kept, &mut band.colors, band.place);
        Ok(())
    }

    /// Loads every tile that a frame needs. Returns false if the tiles do not fit the memory budget.
    fn load(&mut self, request: &Shot) -> Result<bool, Error> {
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
fn halves(region: Piece) -> [Piece; 2] {
    let axis = if region.size.x >= region.size.y { UVec2::X } else { UVec2::Y };
    let offset = axis * (region.size / 2);
    let first = Piece { size: region.size * (1 - axis) + offset, ..region };
    let second = Piece { corner: region.corner + offset.as_ivec2(), size: region.size - offset };
    [second, first]
}

/// Copies the pixels of the `kept` region between two buffers, each of which covers its own region of the image.
fn paste<T: Copy>(source: &[T], source_region: Piece, kept: Piece, destination: &mut [T], destination_region: Piece) {
    let row_start = |buffer_region: Piece, row: u32| {
        let corner = (kept.corner - buffer_region.corner).as_uvec2();
        ((corner.y + row) * buffer_region.size.x + corner.x) as usize
    };
    for row in 0..kept.size.y {
        let pixels = &source[row_start(source_region, row)..][..kept.size.x as usize];
        destination[row_start(destination_region, row)..][..pixels.len()].copy_from_slice(pixels);
    }
}
