//! The light of the sun and the sky, after white balance and exposure. Exposure depends only on the sun's elevation.

use std::f32::consts::PI;
use std::sync::LazyLock;

use escarp_scene::Sky;
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::atmosphere;

/// The size of the lookup table of sky radiance. Columns go from the sun's azimuth to the opposite azimuth, and rows go
/// from the nadir to the zenith. See `sky_radiance` in `shaders/light.wgsl`.
pub const SKY_TABLE_SIZE: UVec2 = UVec2::new(32, 49);
const HORIZON_ROW: u32 = SKY_TABLE_SIZE.y / 2;
/// The sun elevation that defines the white balance and exposure: horizontal terrain then shows exactly its albedo.
const REFERENCE_ELEVATION_DEGREES: f32 = 35.0;
/// The exponent with which exposure compensates for the light level. Below 1, dusk is darker than noon, but the
/// terrain stays visible.
const ADAPTATION: f32 = 0.82;
const MAX_EXPOSURE_GAIN: f32 = 120.0;
/// The sky is brighter than in nature by this factor. A print has less dynamic range than the eye, and shadows would
/// otherwise lose their detail.
const SKY_BRIGHTNESS: f32 = 1.5;
/// The horizon takes the colour of the sky this many radians above it. The lowest sky is a dull band, whose colour
/// would otherwise fill everything below the horizon.
const HORIZON_SAMPLE_ANGLE: f32 = 0.045;
/// The uniform radiance of an overcast sky.
const OVERCAST_RADIANCE: f32 = 0.8;
/// The radiance added to the sky after sunset, so that the terrain stays visible.
const NIGHT_RADIANCE: Vec3 = Vec3::new(0.014, 0.022, 0.045);

/// The light of the sun and the sky for one position of the sun.
pub struct Daylight {
    /// The direct irradiance on a surface that faces the sun.
    pub sun: Vec3,
    /// The table of sky radiance, row by row. Its size is [`SKY_TABLE_SIZE`].
    pub sky: Vec<Vec3>,
    /// For each colour channel, a matrix M such that the sky's irradiance on a surface is nᵀMn, with n = (normal, 1).
    pub sky_irradiance_matrices: [Mat4; 3],
    toward_sun: Vec3,
}

impl Daylight {
    pub(crate) fn new(sky: Sky, toward_sun: Vec3) -> Self {
        static REFERENCE: LazyLock<Daylight> = LazyLock::new(|| {
            let (sine, cosine) = REFERENCE_ELEVATION_DEGREES.to_radians().sin_cos();
            Daylight::unexposed(Vec3::new(cosine, 0.0, sine))
        });
        if sky == Sky::Overcast {
            let radiances = vec![Vec3::splat(OVERCAST_RADIANCE); SKY_TABLE_SIZE.element_product() as usize];
            return Self::from_sky_table(toward_sun, Vec3::ZERO, radiances);
        }
        let clear = Self::unexposed(toward_sun);
        let exposure = (REFERENCE.metered_light() / clear.metered_light()).powf(ADAPTATION).min(MAX_EXPOSURE_GAIN);
        let gain = exposure / REFERENCE.horizontal_irradiance();
        let night = NIGHT_RADIANCE * (-toward_sun.z / 0.15).clamp(0.0, 1.0);
        Self::from_sky_table(
            toward_sun,
            clear.sun * gain,
            clear.sky.iter().map(|radiance| radiance * gain + night).collect(),
        )
    }

    /// Clear daylight before white balance and exposure.
    fn unexposed(toward_sun: Vec3) -> Self {
        let sun = Vec3::new(toward_sun.truncate().length(), 0.0, toward_sun.z);
        let entry = |column: u32, row: u32| {
            let direction = direction(column as f32, row as f32);
            // Below the horizon, the table holds the colour of infinitely deep haze. That is the colour of the
            // horizon at the same angle from the sun.
            let cosine = (direction.dot(sun) / sun.x.max(0.01)).clamp(-1.0, 1.0);
            let sampled =
                if row >= HORIZON_ROW { direction } else { Vec3::new(cosine, (1.0 - cosine * cosine).sqrt(), 0.0) };
            SKY_BRIGHTNESS * atmosphere::sky(sampled.with_z(sampled.z.hypot(HORIZON_SAMPLE_ANGLE)).normalize(), sun)
        };
        let sky = (0..SKY_TABLE_SIZE.y).flat_map(|row| (0..SKY_TABLE_SIZE.x).map(move |column| entry(column, row)));
        Self::from_sky_table(toward_sun, atmosphere::sunlight(sun), sky.collect())
    }

    /// Integrates the upper half of the sky table into irradiance matrices. By Ramamoorthi and Hanrahan's result, the
    /// clamped cosine max(μ, 0) can be replaced by 3/32 + μ/2 + 15μ²/32 in that integral with little error.
    fn from_sky_table(toward_sun: Vec3, sun: Vec3, sky: Vec<Vec3>) -> Self {
        let sunward = toward_sun.truncate().normalize_or(Vec2::X);
        let mut matrices = [Mat4::ZERO; 3];
        for (row, radiances) in (0..).zip(sky.chunks_exact(SKY_TABLE_SIZE.x as usize)).skip(HORIZON_ROW as usize) {
            for (column, radiance) in (0..).zip(radiances) {
                let x = column as f32;
                let y = row as f32;
                let [left_edge, right_edge] = [-0.5, 0.5].map(|offset| direction(x + offset, HORIZON_ROW as f32));
                let z_span = direction(x, y + 0.5).z - direction(x, y - 0.5).z.max(0.0);
                let solid_angle = left_edge.angle_between(right_edge) * z_span;
                // The sky is symmetric about the sun's azimuth, so each entry represents two directions.
                for side in [1.0, -1.0] {
                    let local = direction(x, y);
                    let toward_sky = sunward.rotate(Vec2::new(local.x, side * local.y)).extend(local.z);
                    let matrix_column = |component: f32| (toward_sky * component * 15.0 / 32.0).extend(component / 4.0);
                    let matrix = Mat4::from_cols(
                        matrix_column(toward_sky.x),
                        matrix_column(toward_sky.y),
                        matrix_column(toward_sky.z),
                        (toward_sky / 4.0).extend(3.0 / 32.0),
                    );
                    for (sum, channel_radiance) in matrices.iter_mut().zip(radiance.to_array()) {
                        *sum += matrix * (channel_radiance * solid_angle / PI);
                    }
                }
            }
        }
        Self { sun, sky, sky_irradiance_matrices: matrices, toward_sun }
    }

    fn sky_irradiance(&self, normal: Vec3) -> Vec3 {
        let normal: Vec4 = normal.extend(1.0);
        Vec3::from(self.sky_irradiance_matrices.map(|matrix| normal.dot(matrix * normal)))
    }

    /// The irradiance from the sun and the sky on a horizontal surface.
    pub fn horizontal_irradiance(&self) -> Vec3 {
        self.sun * self.toward_sun.z.max(0.0) + self.sky_irradiance(Vec3::Z)
    }

    /// The light level that exposure is based on. It includes part of the direct sun, because slopes that face a low
    /// sun are much brighter than horizontal terrain and must not be overexposed.
    fn metered_light(&self) -> f32 {
        (self.horizontal_irradiance() + 0.2 * self.sun).element_sum().max(1e-9)
    }
}

/// The direction of a position in the sky table, in axes where the sun's azimuth is along +x.
fn direction(column: f32, row: f32) -> Vec3 {
    let uv = (Vec2::new(column, row) / (SKY_TABLE_SIZE - 1).as_vec2()).clamp(Vec2::ZERO, Vec2::ONE);
    let cos_azimuth = 1.0 - 2.0 * uv.x * uv.x;
    let signed_root = 2.0 * uv.y - 1.0;
    let up = signed_root * signed_root.abs();
    (Vec2::new(cos_azimuth, (1.0 - cos_azimuth * cos_azimuth).sqrt()) * (1.0 - up * up).sqrt()).extend(up)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clear(elevation: f32) -> Daylight {
        let (sine, cosine) = elevation.to_radians().sin_cos();
        Daylight::new(Sky::Clear, Vec3::new(0.0, -cosine, sine))
    }

    #[test]
    fn overcast_irradiance_on_a_slope_is_proportional_to_the_visible_sky() {
        let overcast = Daylight::new(Sky::Overcast, Vec3::Z);
        for tilt in [0.0_f32, 0.5, 1.0, 1.5] {
            let received = overcast.sky_irradiance(Vec3::new(tilt.sin(), 0.0, tilt.cos())).x / OVERCAST_RADIANCE;
            assert!((received - (1.0 + tilt.cos()) / 2.0).abs() < 0.01, "{received} at {tilt}");
        }
    }

    #[test]
    fn the_sky_gives_a_small_part_of_noon_light_and_is_blue() {
        let noon = clear(60.0);
        let fraction = noon.sky_irradiance(Vec3::Z) / noon.horizontal_irradiance();
        assert!((0.1..0.25).contains(&fraction.y) && fraction.z > 1.5 * fraction.x, "{fraction}");
    }

    #[test]
    fn a_lower_sun_is_redder_and_the_terrain_is_darker_but_never_black() {
        let days = [90.0, 35.0, 10.0, 2.0, -3.0, -30.0].map(clear);
        assert!(days.windows(2).all(|pair| pair[0].horizontal_irradiance().y > pair[1].horizontal_irradiance().y
            && pair[1].horizontal_irradiance().y > 0.01));
        assert!(days[1].horizontal_irradiance().abs_diff_eq(Vec3::ONE, 0.01));
        assert!(days[3].sun.x > 4.0 * days[3].sun.z && days[4].sun == Vec3::ZERO);
        assert!(
            days[3].sky_irradiance(Vec3::NEG_Y).x > days[3].sky_irradiance(Vec3::Y).x,
            "the glow is toward the sun"
        );
    }
}
