//! One texture of a material, the user's or Escarp's, and how it is packed for the shaders.

use std::path::Path;

use escarp_data::Result;
use escarp_data::source::{find_swatch, read_swatch};
use glam::{Mat2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::plane::{Plane, SIDE};

pub const STEEPEST_DETAIL: f32 = 1.5;

/// Rows run north, or up a cliff.
pub struct Swatch {
    /// Linear.
    pub colors: Vec<Vec3>,
    pub slopes: Vec<Vec2>,
}

impl Swatch {
    /// `NAME` in the user's folder, with `NAME_normal` if there is one; or else bright is high.
    pub fn read(folder: &Path, name: &str) -> Result<Option<Self>> {
        let read = |stem: &str| -> Result<Option<Vec<Vec3>>> {
            let texels = find_swatch(folder, stem)?.map(|path| read_swatch(&path, SIDE)).transpose()?;
            Ok(texels.map(|texels| texels.chunks_exact(SIDE).rev().flatten().map(|&texel| texel.into()).collect()))
        };
        let Some(colors) = read(name)? else { return Ok(None) };
        let slopes = match read(&format!("{name}_normal"))? {
            Some(normals) => normals.into_iter().map(|it| (0.5 - it.xy()) / (it.z - 0.5).max(0.05)).collect(),
            None => {
                let heights = Plane(colors.iter().map(|color| color.y).collect()).standardised().blurred(1);
                Plane::places().map(|at| heights.slope(at)).collect()
            }
        };
        let linear = |value: f32| if value > 0.040_45 { ((value + 0.055) / 1.055).powf(2.4) } else { value / 12.92 };
        Ok(Some(Self { colors: colors.into_iter().map(|color| color.map(linear)).collect(), slopes }))
    }

    pub fn mean(&self) -> Vec3 {
        (self.colors.iter().map(|color| color.as_dvec3()).sum::<glam::DVec3>() / self.colors.len() as f64).as_vec3()
    }

    /// Each texel as four values from -1 to 1 whose means are zero: red and green as departures from
    /// the mean colour, and the slopes. Blue is the least-squares mix of the two that is returned too.
    pub fn packed(&self) -> (Vec<Vec4>, Vec2) {
        let mean = self.mean().max(Vec3::splat(1e-4));
        let (mut products, mut with_blue) = (Mat2::IDENTITY, Vec2::ZERO);
        let mut pack = |(color, slope): (&Vec3, &Vec2)| {
            let departure = color / mean - 1.0;
            products += Mat2::from_cols(departure.xy() * departure.x, departure.xy() * departure.y);
            with_blue += departure.xy() * departure.z;
            Vec4::from((departure.xy(), slope / STEEPEST_DETAIL))
        };
        let mut texels: Vec<_> = self.colors.iter().zip(&self.slopes).map(&mut pack).collect();
        // Clipping the highlights shifts the mean, and each round takes most of that back.
        for _ in 0..3 {
            texels.iter_mut().for_each(|texel| *texel = texel.clamp(Vec4::NEG_ONE, Vec4::ONE));
            let shift = texels.iter().sum::<Vec4>() / texels.len() as f32;
            texels.iter_mut().for_each(|texel| *texel -= shift);
        }
        (texels, products.inverse() * with_blue)
    }
}
