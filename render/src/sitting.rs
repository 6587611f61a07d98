//! Finished pictures of any size: every tile loaded and every sample drawn, a band of pieces at a time.
//!
//! Labels are placed and surfels settled once, on a small picture of the whole view, so that no piece
//! differs from its neighbour. A piece whose tiles do not fit the budget is split, where a moving view
//! would be coarsened. So the picture does not depend on what happened to be loaded.

use std::time::Duration;

use escarp_data::pyramid::Progress;
use escarp_data::scene::Scene;
use escarp_data::site::Site;
use glam::{IVec2, UVec2};

use crate::passes::tile_px;
use crate::vectors::widest_stroke_px;
use crate::{Canvas, Error, Lettering, Piece, Quality, Renderer, Shot, Viewpoint};

const SMALLEST_PIECE: u32 = 32;
/// 64 MiB of colours.
const MOST_BAND_PIXELS: u32 = 1 << 24;
/// How far from a pixel its light is blended from.
const LIGHT_REACH_PX: u32 = 8;
/// Surfels that follow a moving view need only this many frames for each picture.
const FOLLOWING_FRAMES: u32 = 4;

#[derive(Clone, Copy)]
pub struct Finish {
    /// For each pixel. The picture's ten bits hold the mean of no more than [`Self::MOST_SAMPLES`].
    pub samples: u32,
    /// The longest side that is drawn at once.
    pub tile_px: u32,
    pub has_clear_sky: bool,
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

/// Some whole rows of a picture.
pub struct Band {
    /// Premultiplied sRGB.
    pub colors: Vec<[u8; 4]>,
    /// As [`Canvas::read_depths`] gives them, if the finish asks for any.
    pub depths: Vec<f32>,
    place: Piece,
}

pub struct Sitting<'a> {
    pub renderer: &'a mut Renderer,
    pub site: &'a Site,
    pub scene: &'a Scene,
    pub finish: Finish,
    /// It advances by one for each sample of each pixel.
    pub progress: &'a Progress,
}

impl<'a> Sitting<'a> {
    /// Chooses a view's labels. Afterwards the renderer can pick its ground.
    pub fn letter(&mut self, viewpoint: Viewpoint) -> Result<Lettering, Error> {
        let shot = self.load_small(viewpoint)?;
        Ok(self.renderer.place_labels(&shot))
    }

    /// Settles the bounced light of a view: afresh, or on from the last if this one `follows` it closely.
    pub fn light(&mut self, viewpoint: Viewpoint, follows: bool) -> Result<(), Error> {
        if !self.shot(viewpoint).is_natural() {
            return Ok(());
        }
        let shot = self.load_small(viewpoint)?;
        let canvas = Canvas::new(&self.renderer.gpu, shot.viewpoint.size);
        self.renderer.spread_surfels(&shot, &canvas, follows);
        for _ in 0..if follows { FOLLOWING_FRAMES } else { Quality::SETTLING_FRAMES } {
            self.renderer.settle(&shot, &canvas);
            self.renderer.gpu.finish()?;
            self.progress.check()?;
        }
        Ok(())
    }

    /// Hands over the viewpoint's piece from the top down, in the light that was last settled.
    pub fn draw<E: From<Error>>(
        &mut self,
        viewpoint: Viewpoint,
        lettering: &Lettering,
        mut take: impl FnMut(Band) -> Result<(), E>,
    ) -> Result<(), E> {
        self.renderer.hold_labels(lettering);
        let Piece { corner, size } = viewpoint.piece;
        let tallest = (MOST_BAND_PIXELS / size.x).min(self.finish.tile_px);
        let height = size.y.div_ceil(size.y.div_ceil(tallest));
        for top in (0..size.y).step_by(height as usize) {
            let size = size.with_y(height.min(size.y - top));
            take(self.band(viewpoint, Piece { corner: corner + IVec2::Y * top as i32, size })?)?;
        }
        Ok(())
    }

    fn shot(&self, viewpoint: Viewpoint) -> Shot<'a> {
        let quality = Quality::full(&self.scene.view);
        Shot { site: self.site, scene: self.scene, viewpoint, quality, velocity: None, shows_overlay: false }
    }

    /// It cannot be split, so it alone is coarsened if it does not fit.
    fn load_small(&mut self, viewpoint: Viewpoint) -> Result<Shot<'a>, Error> {
        for (pixels_per_tile, error_px) in [(4, 0.5), (4, 1.0), (4, 2.0), (2, 2.0), (1, 2.0)] {
            let pixel_size = tile_px(viewpoint.size) / pixels_per_tile;
            let mut shot = self.shot(viewpoint.reduced(pixel_size));
            shot.quality = Quality { pixel_size, error_px, samples: 1, ..shot.quality };
            if self.load(&shot)? {
                return Ok(shot);
            }
        }
        Err(Error::OverBudget)
    }

    fn band(&mut self, viewpoint: Viewpoint, place: Piece) -> Result<Band, Error> {
        let count = place.size.element_product() as usize;
        let depths = vec![0.0; if self.finish.has_depths { count } else { 0 }];
        let (mut band, mut shot) = (Band { colors: vec![[0; 4]; count], depths, place }, self.shot(viewpoint));
        shot.quality.rays_per_tile = 0;
        // A line reads the depth at its middle, which may lie outside a piece that shows its side.
        let overlap = LIGHT_REACH_PX + (widest_stroke_px(&shot) / 2.0).ceil() as u32;
        let mut pieces = vec![place];
        while let Some(piece) = pieces.pop() {
            // An even corner keeps ambient light on the same pixels as in the whole picture.
            let corner = (piece.corner - overlap as i32).max(IVec2::ZERO) & !1;
            let end = (piece.corner.as_uvec2() + piece.size + overlap).min(viewpoint.size);
            shot.viewpoint.piece = Piece { corner, size: end - corner.as_uvec2() };
            if piece.size.max_element() <= self.finish.tile_px && self.load(&shot)? {
                self.draw_piece(&shot, piece, &mut band)?;
            } else if piece.size.max_element() > SMALLEST_PIECE {
                pieces.extend(halves(piece));
            } else {
                return Err(Error::OverBudget);
            }
        }
        Ok(band)
    }

    fn draw_piece(&mut self, shot: &Shot, kept: Piece, band: &mut Band) -> Result<(), Error> {
        let (gpu, drawn) = (self.renderer.gpu.clone(), shot.viewpoint.piece);
        let canvas = if self.finish.has_clear_sky { Canvas::clear } else { Canvas::new }(&gpu, drawn.size);
        for sample in 0..self.finish.samples {
            self.progress.check()?;
            self.renderer.draw(shot, &canvas, sample);
            if self.renderer.stats.lacks_objects {
                return Err(Error::TooManyObjects);
            }
            if sample == 0 && self.finish.has_depths {
                paste(&canvas.read_depths(&gpu)?, drawn, kept, &mut band.depths, band.place);
            }
            gpu.finish()?;
            self.progress.advance(kept.size.element_product() as usize);
        }
        paste(&canvas.read_colors(&gpu)?, drawn, kept, &mut band.colors, band.place);
        Ok(())
    }

    /// Loads all that a shot wants. False if that does not fit.
    fn load(&mut self, shot: &Shot) -> Result<bool, Error> {
        loop {
            self.progress.check()?;
            self.renderer.select(shot);
            let stats = self.renderer.stats;
            if stats.refused_tiles > 0 || stats.missing_tiles == 0 {
                return Ok(stats.refused_tiles == 0);
            }
            let mut arrived = 0;
            // Selecting again is worth its time only when a good part of what was asked for has come.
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

fn halves(piece: Piece) -> [Piece; 2] {
    let axis = if piece.size.x >= piece.size.y { UVec2::X } else { UVec2::Y };
    let cut = axis * (piece.size / 2);
    let first = Piece { size: piece.size * (1 - axis) + cut, ..piece };
    [Piece { corner: piece.corner + cut.as_ivec2(), size: piece.size - cut }, first]
}

/// Copies the part `kept` of the pixels of `drawn` to its place among those of `band`.
fn paste<T: Copy>(pixels: &[T], drawn: Piece, kept: Piece, into: &mut [T], band: Piece) {
    let start = |within: Piece, row: u32| {
        let corner = (kept.corner - within.corner).as_uvec2();
        ((corner.y + row) * within.size.x + corner.x) as usize
    };
    for row in 0..kept.size.y {
        let from = &pixels[start(drawn, row)..][..kept.size.x as usize];
        into[start(band, row)..][..from.len()].copy_from_slice(from);
    }
}
