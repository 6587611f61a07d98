//! A clear atmosphere: Rayleigh and Mie scattering, ozone, and light scattered many times.
//!
//! The method, and nearly the gases' coefficients, are those of Hillaire's "A Scalable and Production Ready
//! Sky and Atmosphere Rendering Technique" (2020). Sunlight above the air is one, and radiance is
//! given times π. Positions are kilometres from the Earth's centre.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::{Vec2, Vec3};

pub const RAYLEIGH_PER_M: Vec3 = Vec3::new(6.5e-6, 13.558e-6, 31.5e-6);
pub const RAYLEIGH_HEIGHT_M: f32 = 8000.0;
/// An aerosol depth of 0.05: a clear day inland.
pub const MIE_PER_M: f32 = 42e-6;
pub const MIE_HEIGHT_M: f32 = 1200.0;
const MIE_ALBEDO: f32 = 0.9;
const MIE_FORWARDNESS: f32 = 0.72;
/// Ozone absorbs most near 600 nm, which a screen's red stands for. The paper's 680 nm turns dusk magenta.
const OZONE_PER_M: Vec3 = Vec3::new(1.9e-6, 1.881e-6, 0.1e-6);
const GROUND_ALBEDO: f32 = 0.25;
const GROUND_KM: f32 = 6371.0;
const TOP_KM: f32 = 80.0;
/// The sky is always that of this height, so that it does not change as the camera climbs.
const OBSERVER: Vec3 = Vec3::new(0.0, 0.0, GROUND_KM + 0.6);

/// The sunlight that reaches the ground.
pub fn sunlight(toward_sun: Vec3) -> Vec3 {
    TRANSMITTANCE.at(OBSERVER, toward_sun)
}

pub fn sky(direction: Vec3, toward_sun: Vec3) -> Vec3 {
    let cosine = direction.dot(toward_sun);
    let rayleigh = 3.0 / 16.0 * (1.0 + cosine * cosine);
    let g = MIE_FORWARDNESS;
    let mie = (1.0 - g * g) / (4.0 * (1.0 + g * g - 2.0 * g * cosine).powf(1.5));
    let scattered = |at: Vec3, air: &Air| {
        let once = (air.rayleigh * rayleigh + air.mie * mie) * TRANSMITTANCE.at(at, toward_sun);
        once + (air.rayleigh + air.mie) * MANY_SCATTERINGS.at(at, toward_sun)
    };
    gather(OBSERVER, direction, 24, scattered).0
}

/// Coefficients for a kilometre.
struct Air {
    rayleigh: Vec3,
    mie: f32,
    extinction: Vec3,
}

impl Air {
    fn at(point: Vec3) -> Self {
        let height_m = (point.length() - GROUND_KM).max(0.0) * 1000.0;
        let rayleigh = RAYLEIGH_PER_M * 1000.0 * (-height_m / RAYLEIGH_HEIGHT_M).exp();
        let aerosol = MIE_PER_M * 1000.0 * (-height_m / MIE_HEIGHT_M).exp();
        let ozone = OZONE_PER_M * 1000.0 * (1.0 - (height_m - 25_000.0).abs() / 15_000.0).max(0.0);
        Self { rayleigh, mie: aerosol * MIE_ALBEDO, extinction: rayleigh + aerosol + ozone }
    }
}

/// How far a ray goes through the air, and whether it ends on the ground.
fn path(from: Vec3, direction: Vec3) -> (f32, bool) {
    let along = from.dot(direction);
    let half_chord = |radius: f32| (along * along - (from.length() - radius) * (from.length() + radius)).sqrt();
    match -along - half_chord(GROUND_KM) {
        to_ground if to_ground > 0.0 => (to_ground, true),
        _ => ((half_chord(GROUND_KM + TOP_KM) - along).max(0.0), false),
    }
}

/// Sums what `scattered` sends back along a ray, and gives the ray's transmittance too.
fn gather(from: Vec3, direction: Vec3, steps: u32, scattered: impl Fn(Vec3, &Air) -> Vec3) -> (Vec3, Vec3) {
    let length = path(from, direction).0;
    let distance = |step: u32| length * (step as f32 / steps as f32).powi(2);
    (0..steps).fold((Vec3::ZERO, Vec3::ONE), |(sum, transmittance), step| {
        let at = from + direction * distance(step).midpoint(distance(step + 1));
        let air = Air::at(at);
        let through = (air.extinction * (distance(step) - distance(step + 1))).exp();
        (sum + transmittance * scattered(at, &air) * (1.0 - through) / air.extinction, transmittance * through)
    })
}

static TRANSMITTANCE: LazyLock<Table<64, 24>> = LazyLock::new(|| {
    Table::new(|at, toward_sun| match path(at, toward_sun) {
        (_, true) => Vec3::ZERO,
        _ => gather(at, toward_sun, 24, |_, _| Vec3::ZERO).1,
    })
});

/// The mean radiance from all round a point. Each scattering hands on the same share of the last, so
/// they sum as a geometric series.
static MANY_SCATTERINGS: LazyLock<Table<32, 8>> = LazyLock::new(|| {
    const DIRECTIONS: u32 = 20;
    Table::new(|at, toward_sun| {
        let (mut second, mut handed_on) = (Vec3::ZERO, Vec3::ZERO);
        for index in 0..DIRECTIONS {
            let up = 1.0 - (2 * index + 1) as f32 / DIRECTIONS as f32;
            let direction = (Vec2::from_angle(index as f32 * TAU * 0.618_034) * (1.0 - up * up).sqrt()).extend(up);
            let sunlit =
                |at: Vec3, air: &Air| (air.rayleigh + air.mie) * TRANSMITTANCE.at(at, toward_sun) * PI / (2.0 * TAU);
            let (scattered, transmittance) = gather(at, direction, 10, sunlit);
            second += scattered;
            if let (length, true) = path(at, direction) {
                let ground = at + direction * length;
                let lit = TRANSMITTANCE.at(ground, toward_sun) * ground.normalize().dot(toward_sun).max(0.0);
                second += transmittance * GROUND_ALBEDO * lit;
            }
            handed_on += gather(at, direction, 10, |_, air| air.rayleigh + air.mie).0;
        }
        second / (DIRECTIONS as f32 - handed_on)
    })
});

/// A colour for each height and each elevation of the sun, closest near the ground and the horizon.
struct Table<const SUNS: usize, const HEIGHTS: usize>(Vec<[Vec3; SUNS]>);

impl<const SUNS: usize, const HEIGHTS: usize> Table<SUNS, HEIGHTS> {
    fn new(value: impl Fn(Vec3, Vec3) -> Vec3) -> Self {
        let entry = |sun: usize, height: usize| {
            let root = 2.0 * sun as f32 / (SUNS - 1) as f32 - 1.0;
            let (up, height_km) = (root * root.abs(), TOP_KM * (height as f32 / (HEIGHTS - 1) as f32).powi(2));
            value(Vec3::Z * (GROUND_KM + height_km.max(0.02)), Vec3::new((1.0 - up * up).sqrt(), 0.0, up))
        };
        Self((0..HEIGHTS).map(|height| std::array::from_fn(|sun| entry(sun, height))).collect())
    }

    fn at(&self, point: Vec3, toward_sun: Vec3) -> Vec3 {
        let split = |share: f32, count: usize| {
            let place = share.clamp(0.0, 0.9999) * (count - 1) as f32;
            (place as usize, place.fract())
        };
        let up = point.dot(toward_sun) / point.length();
        let (x, across) = split(0.5 + 0.5 * up.abs().sqrt().copysign(up), SUNS);
        let (y, down) = split(((point.length() - GROUND_KM).max(0.0) / TOP_KM).sqrt(), HEIGHTS);
        let row = |y: usize| self.0[y][x].lerp(self.0[y][x + 1], across);
        row(y).lerp(row(y + 1), down)
    }
}
