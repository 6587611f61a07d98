//! One texture of a terrain material, either read from the user's file or generated, and its packing for the shaders.

use std::path::Path;

use escarp_core::Result;
use escarp_tiles::MaterialSource;
use glam::{Mat2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::tiling_grid::{TEXTURE_SIZE, TilingGrid};

/// The steepest slope that a packed texel can hold.
pub const MAX_DETAIL_SLOPE: f32 = 1.5;

/// The texels of one material texture. Successive rows lie further north, or further up a cliff.
pub struct MaterialTexture {
    /// Linear colours.
    pub colors: Vec<Vec3>,
    pub slopes: Vec<Vec2>,
}

impl MaterialTexture {
    /// Reads the image `NAME` from the user's folder, if it exists. Slopes come from the normal map `NAME_normal`.
    /// Without a normal map, the image's brightness is used as a height map.
    pub fn read(source: &dyn MaterialSource, folder: &Path, name: &str) -> Result<Option<Self>> {
        let read = |stem: &str| -> Result<Option<Vec<Vec3>>> {
            let texels = source.read_image(folder, stem, TEXTURE_SIZE)?;
            Ok(texels
                .map(|texels| texels.chunks_exact(TEXTURE_SIZE).rev().flatten().map(|&texel| texel.into()).collect()))
        };
        let Some(colors) = read(name)? else { return Ok(None) };
        let slopes = match read(&format!("{name}_normal"))? {
            Some(normals) => {
                normals.into_iter().map(|normal| (0.5 - normal.xy()) / (normal.z - 0.5).max(0.05)).collect()
            }
            None => {
                let heights = TilingGrid(colors.iter().map(|color| color.y).collect()).standardised().blurred(1);
                TilingGrid::texel_coords().map(|texel| heights.slope(texel)).collect()
            }
        };
        let linear = |value: f32| if value > 0.040_45 { ((value + 0.055) / 1.055).powf(2.4) } else { value / 12.92 };
        Ok(Some(Self { colors: colors.into_iter().map(|color| color.map(linear)).collect(), slopes }))
    }

    pub fn mean_color(&self) -> Vec3 {
        (self.colors.iter().map(|color| color.as_dvec3()).sum::<glam::DVec3>() / self.colors.len() as f64).as_vec3()
    }

    /// Packs each texel as four values from -1 to 1 whose means are zero: red and green as departures from the mean
    /// colour, and the two slopes. Also returns the least-squares weights that reconstruct blue from red and green.
    pub fn packed(&self) -> (Vec<Vec4>, Vec2) {
        let mean = self.mean_color().max(Vec3::splat(1e-4));
        let mut covariance = Mat2::IDENTITY;
        let mut covariance_with_blue = Vec2::ZERO;
        let mut pack = |(color, slope): (&Vec3, &Vec2)| {
            let departure = color / mean - 1.0;
            covariance += Mat2::from_cols(departure.xy() * departure.x, departure.xy() * departure.y);
            covariance_with_blue += departure.xy() * departure.z;
            Vec4::from((departure.xy(), slope / MAX_DETAIL_SLOPE))
        };
        let mut texels: Vec<_> = self.colors.iter().zip(&self.slopes).map(&mut pack).collect();
        // Clipping the highlights shifts the mean. Each iteration removes most of the remaining shift.
        for _ in 0..3 {
            texels.iter_mut().for_each(|texel| *texel = texel.clamp(Vec4::NEG_ONE, Vec4::ONE));
            let shift = texels.iter().sum::<Vec4>() / texels.len() as f32;
            texels.iter_mut().for_each(|texel| *texel -= shift);
        }
        (texels, covariance.inverse() * covariance_with_blue)
    }
}
