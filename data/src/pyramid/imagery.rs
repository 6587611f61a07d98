//! A tile of imagery: every picture that covers it, composited in layer order.

use super::Tile;
use super::lattice::Lattice;
use super::raster::RasterTile;
use super::sources::{Laid, Sources};
use super::texels::{TEXELS, Texels};
use super::warp::Warp;
use crate::Result;
use crate::space::TileKey;

/// sRGB with premultiplied alpha.
pub struct ImageTile(pub Texels);

impl RasterTile for ImageTile {
    fn read(sources: &Sources, key: TileKey) -> Result<Self> {
        let mut lattice = Lattice::of_texels(key);
        lattice.first += sources.texel_shift;
        let mut below: Option<Vec<[u8; 4]>> = None;
        for (Laid { placed, opacity, .. }, is_sparse) in sources.within(key, lattice) {
            let warp = Warp::new(placed, &sources.grid, lattice);
            let sampling = sources.sampling(&warp, is_sparse);
            let Some(patch) = placed.raster.colors(warp.pixels(sampling.step), sampling)? else { continue };
            let mut colors = warp.resample(&patch);
            let depths = warp.depths_inside(placed.raster.pixel_rect().union(placed.solid), 1.0).unwrap_or_default();
            for (index, (color, depth)) in colors.iter_mut().zip(depths).enumerate() {
                // A picture that reaches the ground's edge runs on past it, or the edge would fade.
                let is_off_grid = !sources.grid.rect().contains(lattice.point(index % TEXELS, index / TEXELS));
                let share = (depth + if is_off_grid { 2.0 } else { 0.5 }).clamp(0.0, 1.0);
                *color = faded(*color, share);
            }
            if *opacity < 1.0 {
                colors.iter_mut().for_each(|color| *color = faded(*color, *opacity as f32));
            }
            colors.iter_mut().zip(below.iter().flatten()).for_each(|(color, below)| *color = over(*color, *below));
            below = Some(colors);
        }
        Ok(below.map_or_else(Self::blank, |colors| Self(Texels::new(colors))))
    }

    fn blank() -> Self {
        Self(Texels::filled([0; 4]))
    }

    fn absorb(&mut self, quadrant: usize, child: &Self) {
        self.0.absorb(quadrant, &child.0);
    }

    fn finished(self) -> Self {
        self
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.values.as_flattened().to_vec()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let texels = bytes.as_chunks().0;
        (texels.len() == TEXELS * TEXELS).then(|| Self(Texels::new(texels.to_vec())))
    }

    fn into_tile(self) -> Tile {
        Tile::Image { tile: self, is_even: false }
    }
}

fn faded(color: [u8; 4], share: f32) -> [u8; 4] {
    color.map(|channel| (f32::from(channel) * share + 0.5) as u8)
}

/// Of premultiplied colours.
#[inline]
pub fn over(top: [u8; 4], below: [u8; 4]) -> [u8; 4] {
    let showing = u32::from(u8::MAX - top[3]);
    std::array::from_fn(|channel| {
        top[channel].saturating_add(((u32::from(below[channel]) * showing + 127) / 255) as u8)
    })
}
