//! The sun and the sky as the picture shows them: white balanced, and exposed by the sun's height alone.

use std::f32::consts::PI;
use std::sync::LazyLock;

use escarp_data::scene::Sky;
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::atmosphere;

/// Columns run round from the sun, and rows from the nadir to the zenith; see `sky_radiance` in the shaders.
pub const SKY_TABLE_SIZE: UVec2 = UVec2::new(32, 49);
const HORIZON_ROW: u32 = SKY_TABLE_SIZE.y / 2;
/// Under a sun of this elevation, level ground shows its own colour.
const REFERENCE_DEGREES: f32 = 35.0;
/// How fully the exposure follows the light, so that dusk is darker than noon and still shows the ground.
const ADAPTATION: f32 = 0.82;
const GREATEST_GAIN: f32 = 120.0;
/// A print has less range than the eye, so the sky is brighter than life, and shadows keep their detail.
const SKY_LIFT: f32 = 1.5;
/// The lowest sky is a dull band, which would be drawn out over all that lies below the horizon.
/// So the horizon takes the colour of the sky this many radians above it.
const MURK_ANGLE: f32 = 0.045;
const OVERCAST: f32 = 0.8;
/// After dusk the ground can still be made out.
const NIGHT: Vec3 = Vec3::new(0.014, 0.022, 0.045);

pub struct Daylight {
    /// On a surface that faces the sun.
    pub sun: Vec3,
    /// Row by row.
    pub sky: Vec<Vec3>,
    /// For each channel, the sky's light on a surface as a quadratic form of its normal and one.
    pub sky_on: [Mat4; 3],
    toward_sun: Vec3,
}

impl Daylight {
    pub fn new(sky: Sky, toward_sun: Vec3) -> Self {
        static REFERENCE: LazyLock<Daylight> = LazyLock::new(|| {
            let (up, level) = REFERENCE_DEGREES.to_radians().sin_cos();
            Daylight::unexposed(Vec3::new(level, 0.0, up))
        });
        if sky == Sky::Overcast {
            return Self::of(
                toward_sun,
                Vec3::ZERO,
                vec![Vec3::splat(OVERCAST); SKY_TABLE_SIZE.element_product() as usize],
            );
        }
        let clear = Self::unexposed(toward_sun);
        let gain = (REFERENCE.metered() / clear.metered()).powf(ADAPTATION).min(GREATEST_GAIN) / REFERENCE.on_level();
        let night = NIGHT * (-toward_sun.z / 0.15).clamp(0.0, 1.0);
        Self::of(toward_sun, clear.sun * gain, clear.sky.iter().map(|radiance| radiance * gain + night).collect())
    }

    fn unexposed(toward_sun: Vec3) -> Self {
        let sun = Vec3::new(toward_sun.truncate().length(), 0.0, toward_sun.z);
        let entry = |column: u32, row: u32| {
            let direction = direction(column as f32, row as f32);
            // Endless haze has the colour of the horizon at the same angle from the sun.
            let cosine = (direction.dot(sun) / sun.x.max(0.01)).clamp(-1.0, 1.0);
            let seen =
                if row >= HORIZON_ROW { direction } else { Vec3::new(cosine, (1.0 - cosine * cosine).sqrt(), 0.0) };
            SKY_LIFT * atmosphere::sky(seen.with_z(seen.z.hypot(MURK_ANGLE)).normalize(), sun)
        };
        let sky = (0..SKY_TABLE_SIZE.y).flat_map(|row| (0..SKY_TABLE_SIZE.x).map(move |column| entry(column, row)));
        Self::of(toward_sun, atmosphere::sunlight(sun), sky.collect())
    }

    /// Ramamoorthi and Hanrahan's result: max(μ, 0) acts on a sky much as 3/32 + μ/2 + 15μ²/32 does.
    fn of(toward_sun: Vec3, sun: Vec3, sky: Vec<Vec3>) -> Self {
        let sunward = toward_sun.truncate().normalize_or(Vec2::X);
        let mut sky_on = [Mat4::ZERO; 3];
        for (row, radiances) in (0..).zip(sky.chunks_exact(SKY_TABLE_SIZE.x as usize)).skip(HORIZON_ROW as usize) {
            for (column, radiance) in (0..).zip(radiances) {
                let (x, y) = (column as f32, row as f32);
                let [first, last] = [-0.5, 0.5].map(|half| direction(x + half, HORIZON_ROW as f32));
                let solid_angle =
                    first.angle_between(last) * (direction(x, y + 0.5).z - direction(x, y - 0.5).z.max(0.0));
                for side in [1.0, -1.0] {
                    let local = direction(x, y);
                    let from = sunward.rotate(Vec2::new(local.x, side * local.y)).extend(local.z);
                    let outer = |axis: f32| (from * axis * 15.0 / 32.0).extend(axis / 4.0);
                    let form =
                        Mat4::from_cols(outer(from.x), outer(from.y), outer(from.z), (from / 4.0).extend(3.0 / 32.0));
                    sky_on
                        .iter_mut()
                        .zip(radiance.to_array())
                        .for_each(|(sum, it)| *sum += form * (it * solid_angle / PI));
                }
            }
        }
        Self { sun, sky, sky_on, toward_sun }
    }

    fn sky_irradiance(&self, normal: Vec3) -> Vec3 {
        let normal: Vec4 = normal.extend(1.0);
        Vec3::from(self.sky_on.map(|form| normal.dot(form * normal)))
    }

    pub fn on_level(&self) -> Vec3 {
        self.sun * self.toward_sun.z.max(0.0) + self.sky_irradiance(Vec3::Z)
    }

    /// Slopes that face a low sun are far brighter than level ground, and must not burn out.
    fn metered(&self) -> f32 {
        (self.on_level() + 0.2 * self.sun).element_sum().max(1e-9)
    }
}

/// The direction of a place in the table, with the sun toward x.
fn direction(column: f32, row: f32) -> Vec3 {
    let place = (Vec2::new(column, row) / (SKY_TABLE_SIZE - 1).as_vec2()).clamp(Vec2::ZERO, Vec2::ONE);
    let (cosine, root) = (1.0 - 2.0 * place.x * place.x, 2.0 * place.y - 1.0);
    let up = root * root.abs();
    (Vec2::new(cosine, (1.0 - cosine * cosine).sqrt()) * (1.0 - up * up).sqrt()).extend(up)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clear(elevation: f32) -> Daylight {
        let (up, level) = elevation.to_radians().sin_cos();
        Daylight::new(Sky::Clear, Vec3::new(0.0, -level, up))
    }

    #[test]
    fn an_even_sky_lights_a_slope_by_the_share_of_it_in_sight() {
        let overcast = Daylight::new(Sky::Overcast, Vec3::Z);
        for tilt in [0.0_f32, 0.5, 1.0, 1.5] {
            let received = overcast.sky_irradiance(Vec3::new(tilt.sin(), 0.0, tilt.cos())).x / OVERCAST;
            assert!((received - (1.0 + tilt.cos()) / 2.0).abs() < 0.01, "{received} at {tilt}");
        }
    }

    #[test]
    fn the_sky_gives_a_small_part_of_noon_light_and_is_blue() {
        let noon = clear(60.0);
        let share = noon.sky_irradiance(Vec3::Z) / noon.on_level();
        assert!((0.1..0.25).contains(&share.y) && share.z > 1.5 * share.x, "{share}");
    }

    #[test]
    fn the_sun_reddens_and_the_ground_darkens_until_night() {
        let days = [90.0, 35.0, 10.0, 2.0, -3.0, -30.0].map(clear);
        assert!(days.windows(2).all(|pair| pair[0].on_level().y > pair[1].on_level().y && pair[1].on_level().y > 0.01));
        assert!(days[1].on_level().abs_diff_eq(Vec3::ONE, 0.01));
        assert!(days[3].sun.x > 4.0 * days[3].sun.z && days[4].sun == Vec3::ZERO);
        assert!(
            days[3].sky_irradiance(Vec3::NEG_Y).x > days[3].sky_irradiance(Vec3::Y).x,
            "the glow is toward the sun"
        );
    }
}
