//! A clear atmosphere, with Rayleigh and Mie scattering, ozone absorption and multiple scattering.
//!
//! The method is from Hillaire's "A Scalable and Production Ready Sky and Atmosphere Rendering Technique" (2020), and
//! the coefficients of the gases are close to that paper's. The sun's irradiance above the atmosphere is 1, and
//! radiance is multiplied by π. Positions are in kilometres from the Earth's centre.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::{Vec2, Vec3};

/// The Rayleigh scattering coefficient at sea level, for red, green and blue.
pub const RAYLEIGH_PER_M: Vec3 = Vec3::new(6.5e-6, 13.558e-6, 31.5e-6);
/// The scale height of the air: its density falls by a factor of e over this height.
pub const RAYLEIGH_HEIGHT_M: f32 = 8000.0;
/// The aerosol extinction coefficient at sea level. It gives an optical depth of 0.05, as on a clear day inland.
pub const MIE_PER_M: f32 = 42e-6;
/// The scale height of the aerosols.
pub const MIE_HEIGHT_M: f32 = 1200.0;
const MIE_ALBEDO: f32 = 0.9;
/// The parameter g of the Henyey-Greenstein phase function.
const MIE_ASYMMETRY: f32 = 0.72;
/// The peak ozone absorption coefficient. Red is taken at about 600 nm, which is a display's red and where ozone
/// absorbs most. The paper's 680 nm makes dusk magenta.
const OZONE_PER_M: Vec3 = Vec3::new(1.9e-6, 1.881e-6, 0.1e-6);
const GROUND_ALBEDO: f32 = 0.25;
const GROUND_RADIUS_KM: f32 = 6371.0;
const ATMOSPHERE_HEIGHT_KM: f32 = 80.0;
/// The sky is always computed for this position, 600 m up, so that it does not change as the camera climbs.
const OBSERVER: Vec3 = Vec3::new(0.0, 0.0, GROUND_RADIUS_KM + 0.6);

/// The direct sunlight that reaches the observer.
pub fn sunlight(toward_sun: Vec3) -> Vec3 {
    TRANSMITTANCE.sample(OBSERVER, toward_sun)
}

/// The radiance of the sky in a direction, without the sun's disc.
pub fn sky(direction: Vec3, toward_sun: Vec3) -> Vec3 {
    let cosine = direction.dot(toward_sun);
    let rayleigh_phase = 3.0 / 16.0 * (1.0 + cosine * cosine);
    let g = MIE_ASYMMETRY;
    let mie_phase = (1.0 - g * g) / (4.0 * (1.0 + g * g - 2.0 * g * cosine).powf(1.5));
    let in_scattering = |point: Vec3, air: &AirCoefficients| {
        let single = (air.rayleigh * rayleigh_phase + air.mie * mie_phase) * TRANSMITTANCE.sample(point, toward_sun);
        single + (air.rayleigh + air.mie) * MULTIPLE_SCATTERING.sample(point, toward_sun)
    };
    let (radiance, _) = integrate_ray(OBSERVER, direction, 24, in_scattering);
    radiance
}

/// The scattering and extinction coefficients at one point, per kilometre.
struct AirCoefficients {
    rayleigh: Vec3,
    mie: f32,
    extinction: Vec3,
}

impl AirCoefficients {
    fn at(point: Vec3) -> Self {
        let height_m = (point.length() - GROUND_RADIUS_KM).max(0.0) * 1000.0;
        let rayleigh = RAYLEIGH_PER_M * 1000.0 * (-height_m / RAYLEIGH_HEIGHT_M).exp();
        let aerosol = MIE_PER_M * 1000.0 * (-height_m / MIE_HEIGHT_M).exp();
        let ozone = OZONE_PER_M * 1000.0 * (1.0 - (height_m - 25_000.0).abs() / 15_000.0).max(0.0);
        Self { rayleigh, mie: aerosol * MIE_ALBEDO, extinction: rayleigh + aerosol + ozone }
    }
}

/// The length of a ray within the atmosphere, in kilometres, and whether the ray ends on the Earth's surface.
fn ray_length(from: Vec3, direction: Vec3) -> (f32, bool) {
    let along = from.dot(direction);
    let half_chord = |radius: f32| (along * along - (from.length() - radius) * (from.length() + radius)).sqrt();
    match -along - half_chord(GROUND_RADIUS_KM) {
        to_ground if to_ground > 0.0 => (to_ground, true),
        _ => ((half_chord(GROUND_RADIUS_KM + ATMOSPHERE_HEIGHT_KM) - along).max(0.0), false),
    }
}

/// Integrates `in_scattering` along a ray, in steps that grow with distance. Returns the radiance that reaches
/// `from`, and the transmittance of the whole ray.
fn integrate_ray(
    from: Vec3,
    direction: Vec3,
    steps: u32,
    in_scattering: impl Fn(Vec3, &AirCoefficients) -> Vec3,
) -> (Vec3, Vec3) {
    let (length, _) = ray_length(from, direction);
    let distance = |step: u32| length * (step as f32 / steps as f32).powi(2);
    let mut radiance = Vec3::ZERO;
    let mut transmittance = Vec3::ONE;
    for step in 0..steps {
        let point = from + direction * distance(step).midpoint(distance(step + 1));
        let air = AirCoefficients::at(point);
        let step_transmittance = (air.extinction * (distance(step) - distance(step + 1))).exp();
        radiance += transmittance * in_scattering(point, &air) * (1.0 - step_transmittance) / air.extinction;
        transmittance *= step_transmittance;
    }
    (radiance, transmittance)
}

/// The fraction of the sunlight that reaches a point.
static TRANSMITTANCE: LazyLock<AtmosphereLut<64, 24>> = LazyLock::new(|| {
    AtmosphereLut::new(|point, toward_sun| match ray_length(point, toward_sun) {
        (_, true) => Vec3::ZERO,
        _ => integrate_ray(point, toward_sun, 24, |_, _| Vec3::ZERO).1,
    })
});

/// The mean radiance of scattered light that arrives at a point from all directions. Each order of scattering is
/// taken as a fixed fraction of the previous order, so the orders sum as a geometric series.
static MULTIPLE_SCATTERING: LazyLock<AtmosphereLut<32, 8>> = LazyLock::new(|| {
    const DIRECTIONS: u32 = 20;
    AtmosphereLut::new(|point, toward_sun| {
        let mut second_order = Vec3::ZERO;
        let mut transfer = Vec3::ZERO;
        for index in 0..DIRECTIONS {
            // A Fibonacci spiral spreads the directions evenly over the sphere.
            let up = 1.0 - (2 * index + 1) as f32 / DIRECTIONS as f32;
            let direction = (Vec2::from_angle(index as f32 * TAU * 0.618_034) * (1.0 - up * up).sqrt()).extend(up);
            let isotropic_scattering = |sample: Vec3, air: &AirCoefficients| {
                (air.rayleigh + air.mie) * TRANSMITTANCE.sample(sample, toward_sun) * PI / (2.0 * TAU)
            };
            let (scattered, transmittance) = integrate_ray(point, direction, 10, isotropic_scattering);
            second_order += scattered;
            if let (length, true) = ray_length(point, direction) {
                let hit = point + direction * length;
                let irradiance = TRANSMITTANCE.sample(hit, toward_sun) * hit.normalize().dot(toward_sun).max(0.0);
                second_order += transmittance * GROUND_ALBEDO * irradiance;
            }
            transfer += integrate_ray(point, direction, 10, |_, air| air.rayleigh + air.mie).0;
        }
        second_order / (DIRECTIONS as f32 - transfer)
    })
});

/// A lookup table of colours by height and sun elevation. Entries are densest near the ground and near the horizon.
struct AtmosphereLut<const ELEVATIONS: usize, const HEIGHTS: usize>(Vec<[Vec3; ELEVATIONS]>);

impl<const ELEVATIONS: usize, const HEIGHTS: usize> AtmosphereLut<ELEVATIONS, HEIGHTS> {
    /// Fills the table by calling `value` with a position and the direction toward the sun.
    fn new(value: impl Fn(Vec3, Vec3) -> Vec3) -> Self {
        let entry = |column: usize, row: usize| {
            let signed_root = 2.0 * column as f32 / (ELEVATIONS - 1) as f32 - 1.0;
            let sine = signed_root * signed_root.abs();
            let height_km = ATMOSPHERE_HEIGHT_KM * (row as f32 / (HEIGHTS - 1) as f32).powi(2);
            value(Vec3::Z * (GROUND_RADIUS_KM + height_km.max(0.02)), Vec3::new((1.0 - sine * sine).sqrt(), 0.0, sine))
        };
        Self((0..HEIGHTS).map(|row| std::array::from_fn(|column| entry(column, row))).collect())
    }

    /// Samples the table with bilinear interpolation.
    fn sample(&self, point: Vec3, toward_sun: Vec3) -> Vec3 {
        let index_and_fraction = |coordinate: f32, count: usize| {
            let position = coordinate.clamp(0.0, 0.9999) * (count - 1) as f32;
            (position as usize, position.fract())
        };
        let sine = point.dot(toward_sun) / point.length();
        let (x, x_fraction) = index_and_fraction(0.5 + 0.5 * sine.abs().sqrt().copysign(sine), ELEVATIONS);
        let (y, y_fraction) =
            index_and_fraction(((point.length() - GROUND_RADIUS_KM).max(0.0) / ATMOSPHERE_HEIGHT_KM).sqrt(), HEIGHTS);
        let row = |y: usize| self.0[y][x].lerp(self.0[y][x + 1], x_fraction);
        row(y).lerp(row(y + 1), y_fraction)
    }
}
