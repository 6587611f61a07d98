//! Pictures of two trees, each from the side, from above, and from two heights between.
//!
//! A tree is one unit tall, and made of discs for its leaves and its wood. A texel holds how light it
//! is, its depth toward the viewer, its share of bark, and its coverage; the first three are
//! multiplied by the last.

use std::f32::consts::{FRAC_PI_2, TAU};

use fastrand::Rng;
use glam::{IVec2, UVec3, Vec2, Vec3, Vec4};

pub const VIEWS: u32 = 4;
pub const SIZE: UVec3 = UVec3::new(512, 512, 2 * VIEWS);
/// A picture reaches this far each way from the middle of the tree.
pub const REACH: f32 = 0.56;

struct Disc {
    at: Vec3,
    radius: f32,
    tone: f32,
    is_bark: bool,
}

/// The mips of each view, species by species.
pub fn layers() -> impl Iterator<Item = Vec<Vec<[u8; 4]>>> {
    let mut trees = [broadleaf(&mut Rng::with_seed(5)), conifer(&mut Rng::with_seed(1))];
    for discs in &mut trees {
        let top = discs.iter().map(|disc| disc.at.z).fold(0.0, f32::max);
        discs.iter_mut().for_each(|disc| disc.at.z /= top);
    }
    trees.into_iter().flat_map(|discs| {
        (0..VIEWS).map(move |view| super::with_mips(picture(&discs, FRAC_PI_2 * view as f32 / (VIEWS - 1) as f32)))
    })
}

/// From -1 to 1, as the materials' texels are.
fn picture(discs: &[Disc], elevation: f32) -> Vec<Vec4> {
    let (side, (sin, cos)) = (SIZE.x as i32, elevation.sin_cos());
    let per_unit = side as f32 / (2.0 * REACH);
    let mut texels = vec![Vec4::ZERO; (side * side) as usize];
    for disc in discs {
        let from_middle = disc.at - Vec3::Z * 0.5;
        let place = (Vec2::new(from_middle.x, from_middle.y * sin + from_middle.z * cos) + REACH) * per_unit;
        let depth = 0.5 + (from_middle.z * sin - from_middle.y * cos) / (2.0 * REACH);
        let (radius, reach) = (disc.radius * per_unit, (disc.radius * per_unit).ceil() as i32);
        for by in (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y))) {
            let at = (place.as_ivec2() + by).clamp(IVec2::ZERO, IVec2::splat(side - 1));
            let (texel, away) =
                (&mut texels[(at.y * side + at.x) as usize], (at.as_vec2() + 0.5).distance(place) / radius);
            if away < 1.0 && depth > texel.y {
                *texel = Vec4::new(disc.tone * (1.0 - 0.2 * away * away), depth, disc.is_bark.into(), 1.0);
            }
        }
    }
    texels.into_iter().map(|texel| texel.clamp(Vec4::ZERO, Vec4::ONE) * 2.0 - 1.0).collect()
}

fn limb(discs: &mut Vec<Disc>, random: &mut Rng, [from, to]: [Vec3; 2], radii: [f32; 2]) {
    let steps = (from.distance(to) / 0.002) as u32 + 1;
    discs.extend((0..steps).map(|step| {
        let share = step as f32 / steps as f32;
        Disc {
            at: from.lerp(to, share),
            radius: radii[0] + share * (radii[1] - radii[0]),
            tone: 0.5 + 0.2 * random.f32(),
            is_bark: true,
        }
    }));
}

fn any_direction(random: &mut Rng) -> Vec3 {
    let up = 2.0 * random.f32() - 1.0;
    (Vec2::from_angle(random.f32() * TAU) * (1.0 - up * up).sqrt()).extend(up)
}

/// Clumps of leaves at the ends of boughs. A leaf is darker under its clump, and deep in the crown.
fn broadleaf(random: &mut Rng) -> Vec<Disc> {
    let (mut discs, middle, crown) = (Vec::new(), Vec3::Z * 0.58, Vec3::new(0.37, 0.37, 0.34));
    limb(&mut discs, random, [Vec3::Z * -0.05, Vec3::Z * 0.55], [0.028, 0.014]);
    for _ in 0..120 {
        let outward = any_direction(random) * (0.55 + 0.45 * random.f32());
        let clump = middle + outward.with_z(outward.z.max(-0.7)) * crown;
        let (fork, size) = (Vec3::Z * (0.2 + 0.25 * (clump.z - 0.3) + 0.08 * random.f32()), 0.05 + 0.05 * random.f32());
        let elbow = fork.lerp(clump, 0.5) + any_direction(random) * 0.025;
        limb(&mut discs, random, [fork, elbow], [0.006, 0.0035]);
        limb(&mut discs, random, [elbow, clump], [0.0035, 0.0015]);
        let shade = (0.85 + 0.15 * random.f32()) * (0.68 + 0.2 * outward.length() + 0.12 * outward.z);
        discs.extend((0..330).map(|_| {
            let within = any_direction(random) * random.f32().powf(0.4);
            let tone = shade * (0.8 + 0.22 * within.z) * (0.8 + 0.35 * random.f32());
            Disc {
                at: clump + within * size * Vec3::new(1.1, 1.1, 0.7),
                radius: 0.0035 + 0.002 * random.f32(),
                tone,
                is_bark: false,
            }
        }));
    }
    discs
}

/// Drooping boughs, each a flat spray of needles that is lightest at its tip.
fn conifer(random: &mut Rng) -> Vec<Disc> {
    let mut discs = Vec::new();
    limb(&mut discs, random, [Vec3::Z * -0.05, Vec3::Z], [0.016, 0.002]);
    for bough in 0..260 {
        let height = 0.13 + 0.86 * (bough as f32 / 260.0).powf(1.1);
        let (outward, length) =
            (Vec2::from_angle(bough as f32 * 2.4), (0.012 + 0.25 * (1.0 - height)) * (0.6 + 0.4 * random.f32()));
        let along = |share: f32| (outward * length * share).extend(height - length * (0.62 - 0.3 * share) * share);
        limb(&mut discs, random, [along(0.0), along(0.6)], [0.0025, 0.0012]);
        discs.extend((0..(length * 1700.0) as u32).map(|_| {
            let (share, aside, hang) = (random.f32().sqrt(), 2.0 * random.f32() - 1.0, random.f32().powi(3));
            let at = along(share)
                + (outward.perp() * aside * length * 0.3 * (1.05 - share)).extend(-hang * (0.008 + 0.14 * length));
            let tone = (0.42 + 0.5 * share) * (1.0 - 0.35 * hang) * (0.8 + 0.35 * random.f32());
            Disc { at, radius: 0.0018 + 0.0012 * random.f32(), tone, is_bark: false }
        }));
    }
    discs
}
