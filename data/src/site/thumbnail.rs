//! A small map of the whole site, from its coarsest tiles.

use glam::{DVec2, UVec2, Vec3};

use super::Site;
use crate::Result;
use crate::pyramid::{BORDER, TEXELS};

const LOW: Vec3 = Vec3::new(104.0, 136.0, 96.0);
const HIGH: Vec3 = Vec3::new(226.0, 216.0, 196.0);

impl Site {
    /// Its size, and its rows of sRGB with alpha: the imagery or a tint of height, shaded from the north-west.
    pub fn thumbnail(&self) -> Result<(UVec2, Vec<[u8; 4]>)> {
        let root = self.grid.root();
        let surface = self.heights.tile(root)?.surface;
        let photo = self.imagery.as_ref().map(|imagery| imagery.tile(root)).transpose()?;
        let (cells, bounds) = (self.grid.size / root.cell(), surface.whole_bounds());
        let size = cells.ceil().as_uvec2();
        // Gentle ground is shaded as strongly as mountains are.
        let relief_m = (bounds.high - bounds.low).max(1e-3);
        let strength = cells.max_element() as f32 / relief_m / 14.0;
        let color = |index: u32| {
            let (x, y) = (index % size.x, index / size.x);
            let at = (DVec2::new(x.into(), y.into()) + 0.5).min(cells);
            let height = |by: f64| surface.height((at + by).min(cells)) as f32;
            let tint = LOW.lerp(HIGH, (height(0.0) - bounds.low) / relief_m);
            let texel =
                photo.as_ref().map_or([0; 4], |it| it.0.values[(y as usize + BORDER) * TEXELS + x as usize + BORDER]);
            let [red, green, blue, share] = texel.map(f32::from);
            let shade = 1.0 + ((height(0.5) - height(-0.5)) * strength).clamp(-0.5, 0.3);
            let color = (Vec3::new(red, green, blue) + tint * (1.0 - share / 255.0)) * shade;
            if surface.is_ground(at) { color.extend(255.0).to_array().map(|it| it as u8) } else { [0; 4] }
        };
        Ok((size, (0..size.element_product()).map(color).collect()))
    }
}
