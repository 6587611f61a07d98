//! An array of square textures that repeat: the materials, or the tree impostors.

use escarp_plan::materials::MippedLayer;

use crate::simd::*;

pub struct RepeatingTextures {
    /// The width of the finest mip, which is a power of two.
    side: f32,
    layer_length: f32,
    /// Layer by layer, and mip by mip. Each mip repeats its first column and row at its end, so a sample never wraps.
    texels: Vec<[u8; 4]>,
}

impl RepeatingTextures {
    pub fn new(side: usize, layers: impl IntoIterator<Item = MippedLayer>) -> Self {
        let mut texels = Vec::new();
        for mip in layers.into_iter().flatten() {
            let rows = mip.chunks_exact(mip.len().isqrt());
            for row in rows.clone().chain(rows.take(1)) {
                texels.extend_from_slice(row);
                texels.push(row[0]);
            }
        }
        let layer_length: usize = (0..=side.ilog2()).map(|mip| ((side >> mip) + 1).pow(2)).sum();
        Self { side: side as f32, layer_length: layer_length as f32, texels }
    }

    /// The mip is the coarsest whose texels are no wider than `filter_width`, which is in the unit of `uv`.
    #[inline(always)]
    pub fn locate<S: Simd>(&self, layer: Floats<S>, uv: Vector<S, 2>, filter_width: Floats<S>) -> GridPosition<S> {
        let texel_size = (filter_width * self.side).max(1.0).min(self.side).floor_to_power_of_two();
        let side = self.side / texel_size;
        // The sum of (side + 1)² over the finer mips.
        let squares = ((self.side * self.side - side * side) * (4.0 / 3.0)).round_ties_even();
        let first = (self.side - side).mul_add(4.0, squares + texel_size.floor_log2());
        let shifted = uv - texel_size * (0.5 / self.side);
        let texel = (shifted - shifted.floor()) * (side - 1e-4);
        GridPosition::new(texel, texel.floor(), side + 1.0, layer.mul_add(self.layer_length, first))
    }

    #[inline(always)]
    pub fn read<S: Simd>(&self, position: &GridPosition<S>) -> Vector<S, 4> {
        position.sample_colors(&self.texels)
    }

    #[inline(always)]
    pub fn sample<S: Simd>(&self, layer: Floats<S>, uv: Vector<S, 2>, filter_width: Floats<S>) -> Vector<S, 4> {
        self.read(&self.locate(layer, uv, filter_width))
    }
}
