//! Generates the impostors (pre-rendered views) of two species of tree. Each is seen from the side, from above, and
//! from two elevations between.
//!
//! A tree is one unit tall, and its leaves and wood are modelled as discs. A texel holds the brightness, the depth
//! toward the viewer, the fraction that is bark, and the coverage. The first three are multiplied by the coverage.

use std::f32::consts::{FRAC_PI_2, TAU};

use fastrand::Rng;
use glam::{IVec2, UVec3, Vec2, Vec3, Vec4};

use super::MippedLayer;
use super::build::encode_with_mips;

/// The number of views of each species.
pub const IMPOSTOR_VIEWS: u32 = 4;
/// The impostor texture's width, height and number of layers.
pub const IMPOSTOR_SIZE: UVec3 = UVec3::new(512, 512, 2 * IMPOSTOR_VIEWS);
/// An impostor extends this far each way from the tree's centre, in tree heights.
pub const IMPOSTOR_HALF_WIDTH: f32 = 0.56;

struct TreeDisc {
    center: Vec3,
    radius: f32,
    brightness: f32,
    is_bark: bool,
}

/// One layer for each view, species by species. Generating them takes a fraction of a second.
pub fn impostor_layers() -> impl Iterator<Item = MippedLayer> {
    let mut trees = [broadleaf(&mut Rng::with_seed(5)), conifer(&mut Rng::with_seed(1))];
    for discs in &mut trees {
        let top = discs.iter().map(|disc| disc.center.z).fold(0.0, f32::max);
        discs.iter_mut().for_each(|disc| disc.center.z /= top);
    }
    trees.into_iter().flat_map(|discs| {
        (0..IMPOSTOR_VIEWS).map(move |view| {
            encode_with_mips(render_impostor(&discs, FRAC_PI_2 * view as f32 / (IMPOSTOR_VIEWS - 1) as f32))
        })
    })
}

/// Renders a tree from an `elevation` in radians. Values run from -1 to 1, as in the materials' texels.
fn render_impostor(discs: &[TreeDisc], elevation: f32) -> Vec<Vec4> {
    let side = IMPOSTOR_SIZE.x as i32;
    let (sin, cos) = elevation.sin_cos();
    let texels_per_unit = side as f32 / (2.0 * IMPOSTOR_HALF_WIDTH);
    let mut texels = vec![Vec4::ZERO; (side * side) as usize];
    for disc in discs {
        let from_center = disc.center - Vec3::Z * 0.5;
        let position = (Vec2::new(from_center.x, from_center.y * sin + from_center.z * cos) + IMPOSTOR_HALF_WIDTH)
            * texels_per_unit;
        let depth = 0.5 + (from_center.z * sin - from_center.y * cos) / (2.0 * IMPOSTOR_HALF_WIDTH);
        let radius = disc.radius * texels_per_unit;
        let extent = radius.ceil() as i32;
        for offset in (-extent..=extent).flat_map(|y| (-extent..=extent).map(move |x| IVec2::new(x, y))) {
            let coords = (position.as_ivec2() + offset).clamp(IVec2::ZERO, IVec2::splat(side - 1));
            let texel = &mut texels[(coords.y * side + coords.x) as usize];
            let radii_away = (coords.as_vec2() + 0.5).distance(position) / radius;
            if radii_away < 1.0 && depth > texel.y {
                *texel =
                    Vec4::new(disc.brightness * (1.0 - 0.2 * radii_away * radii_away), depth, disc.is_bark.into(), 1.0);
            }
        }
    }
    texels.into_iter().map(|texel| texel.clamp(Vec4::ZERO, Vec4::ONE) * 2.0 - 1.0).collect()
}

/// Adds a trunk or a branch, as a row of discs that tapers between two radii.
fn add_branch(discs: &mut Vec<TreeDisc>, random: &mut Rng, [from, to]: [Vec3; 2], radii: [f32; 2]) {
    let steps = (from.distance(to) / 0.002) as u32 + 1;
    discs.extend((0..steps).map(|step| {
        let fraction = step as f32 / steps as f32;
        TreeDisc {
            center: from.lerp(to, fraction),
            radius: radii[0] + fraction * (radii[1] - radii[0]),
            brightness: 0.5 + 0.2 * random.f32(),
            is_bark: true,
        }
    }));
}

fn random_direction(random: &mut Rng) -> Vec3 {
    let up = 2.0 * random.f32() - 1.0;
    (Vec2::from_angle(random.f32() * TAU) * (1.0 - up * up).sqrt()).extend(up)
}

/// A tree with clumps of leaves at the ends of its branches. Leaves are darker under a clump, and deep in the crown.
fn broadleaf(random: &mut Rng) -> Vec<TreeDisc> {
    let mut discs = Vec::new();
    let crown_center = Vec3::Z * 0.58;
    let crown_radii = Vec3::new(0.37, 0.37, 0.34);
    add_branch(&mut discs, random, [Vec3::Z * -0.05, Vec3::Z * 0.55], [0.028, 0.014]);
    for _ in 0..120 {
        let outward = random_direction(random) * (0.55 + 0.45 * random.f32());
        let clump = crown_center + outward.with_z(outward.z.max(-0.7)) * crown_radii;
        let fork = Vec3::Z * (0.2 + 0.25 * (clump.z - 0.3) + 0.08 * random.f32());
        let clump_radius = 0.05 + 0.05 * random.f32();
        let elbow = fork.lerp(clump, 0.5) + random_direction(random) * 0.025;
        add_branch(&mut discs, random, [fork, elbow], [0.006, 0.0035]);
        add_branch(&mut discs, random, [elbow, clump], [0.0035, 0.0015]);
        let clump_brightness = (0.85 + 0.15 * random.f32()) * (0.68 + 0.2 * outward.length() + 0.12 * outward.z);
        discs.extend((0..330).map(|_| {
            let in_clump = random_direction(random) * random.f32().powf(0.4);
            let brightness = clump_brightness * (0.8 + 0.22 * in_clump.z) * (0.8 + 0.35 * random.f32());
            TreeDisc {
                center: clump + in_clump * clump_radius * Vec3::new(1.1, 1.1, 0.7),
                radius: 0.0035 + 0.002 * random.f32(),
                brightness,
                is_bark: false,
            }
        }));
    }
    discs
}

/// A tree with drooping branches. Each branch is a flat fan of needles that is brightest at its tip.
fn conifer(random: &mut Rng) -> Vec<TreeDisc> {
    let mut discs = Vec::new();
    add_branch(&mut discs, random, [Vec3::Z * -0.05, Vec3::Z], [0.016, 0.002]);
    for branch in 0..260 {
        let height = 0.13 + 0.86 * (branch as f32 / 260.0).powf(1.1);
        let outward = Vec2::from_angle(branch as f32 * 2.4);
        let length = (0.012 + 0.25 * (1.0 - height)) * (0.6 + 0.4 * random.f32());
        let point_along =
            |fraction: f32| (outward * length * fraction).extend(height - length * (0.62 - 0.3 * fraction) * fraction);
        add_branch(&mut discs, random, [point_along(0.0), point_along(0.6)], [0.0025, 0.0012]);
        discs.extend((0..(length * 1700.0) as u32).map(|_| {
            let fraction = random.f32().sqrt();
            let sideways = 2.0 * random.f32() - 1.0;
            let droop = random.f32().powi(3);
            let spread = outward.perp() * sideways * length * 0.3 * (1.05 - fraction);
            let center = point_along(fraction) + spread.extend(-droop * (0.008 + 0.14 * length));
            let brightness = (0.42 + 0.5 * fraction) * (1.0 - 0.35 * droop) * (0.8 + 0.35 * random.f32());
            TreeDisc { center, radius: 0.0018 + 0.0012 * random.f32(), brightness, is_bark: false }
        }));
    }
    discs
}
