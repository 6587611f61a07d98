//! A finished picture: every tile loaded and every sample drawn, in pieces if need be.
//!
//! A piece whose tiles do not fit the budget is split, where a moving view would be coarsened. So
//! the picture does not depend on the budget, or on what happened to be loaded.

use std::time::Duration;

use escarp_data::scene::Scene;
use escarp_data::site::Site;
use glam::{DVec2, DVec3, IVec2, UVec2};

use crate::passes::tile_px;
use crate::viewpoint::NEAR_M;
use crate::{Canvas, Error, Piece, Quality, Renderer, Shot, Viewpoint};

const LARGEST_PIECE: u32 = 2048;
const SMALLEST_PIECE: u32 = 32;
/// A line reads the depth at its middle, which may lie this far outside a piece that shows its side.
const OVERLAP: u32 = 20;

pub struct Still {
    pub viewpoint: Viewpoint,
    /// Rows of sRGB.
    pub colors: Vec<[u8; 3]>,
    depths: Vec<f32>,
}

impl Still {
    pub fn render(renderer: &mut Renderer, site: &Site, scene: &Scene, viewpoint: Viewpoint) -> Result<Self, Error> {
        let pixel_count = viewpoint.size.element_product() as usize;
        let mut still = Self { viewpoint, colors: vec![[0; 3]; pixel_count], depths: vec![0.0; pixel_count] };
        let mut shot =
            Shot { site, scene, viewpoint, quality: Quality::full(&scene.view), velocity: None, shows_overlay: false };
        if shot.is_natural() || shot.has_labels() {
            settle(renderer, &shot)?;
        }
        shot.quality.rays_per_tile = 0;
        let mut pieces = vec![viewpoint.piece];
        while let Some(piece) = pieces.pop() {
            // An even corner keeps ambient light on the same pixels as in the whole picture.
            let corner = (piece.corner - OVERLAP as i32).max(IVec2::ZERO) & !1;
            let end = (piece.corner.as_uvec2() + piece.size + OVERLAP).min(viewpoint.size);
            shot.viewpoint.piece = Piece { corner, size: end - corner.as_uvec2() };
            if piece.size.max_element() <= LARGEST_PIECE && load(renderer, &shot)? {
                still.draw(renderer, &shot, piece)?;
            } else if piece.size.max_element() > SMALLEST_PIECE {
                pieces.extend(halves(piece));
            } else {
                return Err(Error::OverBudget);
            }
        }
        Ok(still)
    }

    fn draw(&mut self, renderer: &mut Renderer, shot: &Shot, piece: Piece) -> Result<(), Error> {
        let drawn = shot.viewpoint.piece;
        let canvas = Canvas::new(&renderer.gpu, drawn.size);
        renderer.draw(shot, &canvas, 0);
        if renderer.stats.lacks_objects {
            return Err(Error::TooManyObjects);
        }
        paste(&canvas.read_depths(&renderer.gpu)?, drawn, piece, &mut self.depths, self.viewpoint.size);
        for sample in 1..shot.quality.samples {
            renderer.draw(shot, &canvas, sample);
            renderer.gpu.finish()?;
        }
        paste(&canvas.read_picture(&renderer.gpu)()?, drawn, piece, &mut self.colors, self.viewpoint.size);
        Ok(())
    }

    /// The ground or object that was rasterised at a pixel's centre, in scene coordinates; NaN where there is none.
    pub fn position(&self, pixel: UVec2) -> DVec3 {
        match self.depths[(pixel.y * self.viewpoint.size.x + pixel.x) as usize] {
            0.0 => DVec3::NAN,
            depth => self
                .viewpoint
                .in_scene(self.viewpoint.ray(pixel.as_dvec2() + DVec2::splat(0.5)) * NEAR_M / f64::from(depth.abs())),
        }
    }
}

/// Places the labels and settles the surfels once for all pieces, on a small picture of the whole view.
fn settle(renderer: &mut Renderer, whole: &Shot) -> Result<(), Error> {
    const PIXELS_PER_TILE: u32 = 4;
    let pixel_size = tile_px(whole.viewpoint.size) / PIXELS_PER_TILE;
    let viewpoint = whole.viewpoint.reduced(pixel_size);
    let shot =
        Shot { viewpoint, quality: Quality { pixel_size, error_px: 0.5, samples: 1, ..whole.quality }, ..*whole };
    if !load(renderer, &shot)? {
        return Err(Error::OverBudget);
    }
    renderer.place_labels(&shot);
    if !shot.is_natural() {
        return Ok(());
    }
    let canvas = Canvas::new(&renderer.gpu, viewpoint.size);
    renderer.restart_surfels(&shot, &canvas);
    for _ in 0..Quality::SETTLING_FRAMES {
        renderer.settle(&shot, &canvas);
        renderer.gpu.finish()?;
    }
    Ok(())
}

/// Loads all that a shot wants. False if that does not fit.
fn load(renderer: &mut Renderer, shot: &Shot) -> Result<bool, Error> {
    loop {
        renderer.select(shot);
        let stats = renderer.stats;
        if stats.refused_tiles > 0 || stats.missing_tiles == 0 {
            return Ok(stats.refused_tiles == 0);
        }
        let mut arrived = 0;
        // Selecting again is worth its time only when a good part of what was asked for has come.
        while arrived < stats.missing_tiles.div_ceil(2) {
            let received = renderer.receive(Duration::from_millis(50));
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

fn halves(piece: Piece) -> [Piece; 2] {
    let axis = if piece.size.x >= piece.size.y { UVec2::X } else { UVec2::Y };
    let cut = axis * (piece.size / 2);
    let first = Piece { size: piece.size * (1 - axis) + cut, ..piece };
    [Piece { corner: piece.corner + cut.as_ivec2(), size: piece.size - cut }, first]
}

/// Copies the part `kept` of the pixels of `drawn` to its place in the whole picture.
fn paste<T: Copy>(pixels: &[T], drawn: Piece, kept: Piece, whole: &mut [T], whole_size: UVec2) {
    let start = |corner: IVec2, row: u32, width: u32| ((corner.y as u32 + row) * width + corner.x as u32) as usize;
    for row in 0..kept.size.y {
        let from = &pixels[start(kept.corner - drawn.corner, row, drawn.size.x)..][..kept.size.x as usize];
        whole[start(kept.corner, row, whole_size.x)..][..from.len()].copy_from_slice(from);
    }
}
