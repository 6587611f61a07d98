//! Escarp's own textures, painted from noise, blades and stones.
//!
//! A near texture is 2 m wide. A far one is laid at every larger size, so it holds nothing whose size
//! is known. Colours are relative: only their departures from the mean are kept.

use std::f32::consts::TAU;
use std::ops::Range;

use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3, Vec4};

use super::plane::{Plane, SIDE};
use super::swatch::Swatch;

type Recipe = fn(&mut Rng) -> Swatch;

/// Near and far, in the order of [`super::MATERIALS`].
pub const RECIPES: [[Recipe; 2]; 5] =
    [[blades, tussocks], [grit, mottled_earth], [rubble, boulder_field], [crags, crags], [drifts, drifts]];

/// From green toward straw, or from grey toward rust.
const WARMTH: Vec3 = Vec3::new(1.0, 0.3, -0.1);

pub fn noise() -> Vec<Vec4> {
    let random = &mut Rng::with_seed(u64::MAX);
    let [a, b, c, d] = [(); 4].map(|()| Plane::noise(random, 8, SIDE / 4, 0.72).0);
    (0..SIDE * SIDE).map(|at| (Vec4::new(a[at], b[at], c[at], d[at]) * 0.3).clamp(Vec4::NEG_ONE, Vec4::ONE)).collect()
}

fn blades(random: &mut Rng) -> Swatch {
    let mut painting = Painting::mottled(random, 0.4, 0.1, 0.0);
    painting.colors.iter_mut().for_each(|color| *color *= Vec3::new(0.55, 0.4, 0.5));
    let (lean, dryness) = (Plane::noise(random, 16, 32, 0.7), Plane::noise(random, 16, 64, 0.8));
    for _ in 0..1900 {
        let root = anywhere(random);
        let (reach, tone) = (within(random, 10.0..30.0), within(random, 0.85..1.15));
        for _ in 0..14 {
            let mut step = Vec2::from_angle(lean.at(root.as_ivec2()) + within(random, -2.4..2.4));
            let (length, curl) = (reach * within(random, 0.5..1.2), Vec2::from_angle(within(random, -0.05..0.05)));
            let dry = (dryness.at(root.as_ivec2()) * 0.12 + within(random, -0.7..0.35)).max(0.0) * 3.0;
            let color = (1.0 + dry * Vec3::new(1.2, 0.45, 1.3)) * tone * within(random, 0.75..1.25);
            let (mut at, rise) = (root + step * within(random, 0.0..5.0), within(random, 1.0..2.2));
            for index in 0..length as i32 {
                let along = index as f32 / length;
                painting.dab(at.as_ivec2(), 1.0 + rise * along, color * (0.6 + 0.7 * along));
                (at, step) = (at + step, curl.rotate(step));
            }
        }
    }
    painting.finished(0.45, 0.0)
}

fn tussocks(random: &mut Rng) -> Swatch {
    let mut painting = Painting::mottled(random, 0.16, 0.07, 0.11);
    let shrubs = Plane::noise(random, 16, 256, 1.0);
    for (at, shrub) in shrubs.0.iter().map(|value| (value - 1.0).clamp(0.0, 0.8)).enumerate() {
        painting.heights.0[at] += shrub * 0.5;
        painting.colors[at] *= 1.0 - shrub * Vec3::new(0.45, 0.33, 0.35);
    }
    painting.finished(1.0, 0.1)
}

fn grit(random: &mut Rng) -> Swatch {
    let mut painting = Painting::mottled(random, 0.35, 0.13, 0.05);
    painting.scatter(random, 7000, 1.2..18.0, 0.7, 0.26);
    painting.finished(0.9, 0.12)
}

fn mottled_earth(random: &mut Rng) -> Swatch {
    let mut painting = Painting::mottled(random, 0.24, 0.11, 0.06);
    painting.scatter(random, 1600, 1.0..5.0, 0.6, 0.28);
    painting.finished(0.9, 0.12)
}

fn rubble(random: &mut Rng) -> Swatch {
    let mut painting = Painting::mottled(random, 0.3, 0.08, 0.03);
    painting.scatter(random, 11_000, 4.0..34.0, 0.75, 0.22);
    painting.finished(0.8, 0.12)
}

fn boulder_field(random: &mut Rng) -> Swatch {
    let mut painting = Painting::mottled(random, 0.16, 0.06, 0.03);
    painting.scatter(random, 9000, 1.0..5.0, 0.6, 0.16);
    painting.finished(0.6, 0.1)
}

/// Slabs of three sizes, each set broken by the next.
fn crags(random: &mut Rng) -> Swatch {
    let mut painting = Painting::mottled(random, 0.35, 0.07, 0.05);
    let wander = [(); 2].map(|()| Plane::noise(random, 16, 128, 0.55));
    for (count, radius) in [(130, 60.0), (900, 22.0), (5000, 8.0)] {
        let mut slabs = Painting { heights: Plane(vec![0.0; SIDE * SIDE]), colors: vec![Vec3::ONE; SIDE * SIDE] };
        slabs.scatter(random, count, radius * 0.6..radius * 1.4, 0.24, 0.07);
        for (index, at) in Plane::places().enumerate() {
            let from = Plane::index(at + (Vec2::new(wander[0].at(at), wander[1].at(at)) * 2.5).as_ivec2());
            painting.heights.0[index] += slabs.heights.0[from];
            painting.colors[index] *= slabs.colors[from];
        }
    }
    painting.heights = painting.heights.blurred(1);
    painting.finished(0.9, 0.1)
}

fn drifts(random: &mut Rng) -> Swatch {
    let mut painting = Painting::mottled(random, 0.02, 0.008, 0.0);
    painting
        .heights
        .0
        .iter_mut()
        .zip(Plane::noise(random, 16, 256, 0.5).0)
        .for_each(|(height, drift)| *height += drift);
    painting.finished(0.8, 0.0)
}

/// Heights are in texels.
struct Painting {
    heights: Plane,
    colors: Vec<Vec3>,
}

impl Painting {
    /// Each argument is a deviation. Nothing is nearly as large as the tile, or its repeats would show.
    fn mottled(random: &mut Rng, roughness: f32, tone: f32, hue: f32) -> Self {
        let heights = Plane(Plane::noise(random, 32, SIDE, 0.8).0.into_iter().map(|it| it * roughness * 2.0).collect());
        let (tones, hues) = (Plane::noise(random, 16, SIDE, 1.05), Plane::noise(random, 16, 256, 0.95));
        Self {
            heights,
            colors: tones.0.into_iter().zip(hues.0).map(|(a, b)| 1.0 + a * tone + b * hue * WARMTH).collect(),
        }
    }

    fn dab(&mut self, at: IVec2, height: f32, color: Vec3) {
        let index = Plane::index(at);
        if height > self.heights.0[index] {
            (self.heights.0[index], self.colors[index]) = (height, color);
        }
    }

    /// Drops angular stones, most of them small. Each is the least of a few planes.
    fn scatter(&mut self, random: &mut Rng, count: usize, radii: Range<f32>, tallness: f32, variety: f32) {
        let speckle = self.colors.clone();
        for _ in 0..count {
            // The number that are larger than a size falls as its square, so each size covers as much.
            let radius = within(random, radii.end.powi(-2)..radii.start.powi(-2)).sqrt().recip();
            let (middle, turn) = (anywhere(random), random.f32());
            let sides: [Vec2; 6] = std::array::from_fn(|side| {
                Vec2::from_angle((turn + (side as f32 + within(random, -0.4..0.4)) / 6.0) * TAU)
                    / within(random, 0.45..0.9)
            });
            let tilt = Vec2::from_angle(random.f32() * TAU) * within(random, 0.2..1.0);
            let color = 1.0 + within(random, -1.5..1.5) * variety + within(random, -0.5..0.5) * variety * WARMTH;
            let (top, reach) = (within(random, 0.4..1.0), radius.ceil() as i32);
            for offset in (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y))) {
                let (at, place) = (middle.as_ivec2() + offset, (offset.as_vec2() - middle.fract() + 0.5) / radius);
                let inside = 1.0 - sides.iter().fold(place.length_squared(), |held, side| held.max(side.dot(place)));
                if inside > 0.0 {
                    let height = (inside * 3.0).min(top + tilt.dot(place)) * radius * tallness;
                    self.dab(at, height, color * speckle[Plane::index(at)]);
                }
            }
        }
    }

    /// Hollows are darkened by `shade` for each texel of their depth, since little sky reaches them.
    fn finished(self, relief: f32, shade: f32) -> Swatch {
        let about = self.heights.blurred(3);
        let depths = self.heights.0.iter().zip(about.0).map(|(height, about)| (about - height).clamp(-1.0, 6.0));
        Swatch {
            colors: self.colors.iter().zip(depths).map(|(color, depth)| color * (-depth * shade * 2.0).exp()).collect(),
            slopes: Plane::places().map(|at| self.heights.slope(at) * relief).collect(),
        }
    }
}

fn within(random: &mut Rng, range: Range<f32>) -> f32 {
    range.start + random.f32() * (range.end - range.start)
}

/// A place in the next tile along, so that what is drawn about it never has a negative coordinate.
fn anywhere(random: &mut Rng) -> Vec2 {
    (Vec2::new(random.f32(), random.f32()) + 1.0) * SIDE as f32
}
