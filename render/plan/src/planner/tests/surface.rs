//! Tests of the triangles that a backend draws: their screen error, and that no ray gets under them.

use std::f64::consts::TAU;

use escarp_scene::CameraPose;
use glam::{DVec2, IVec2, UVec2};

use crate::testing::{FakeBackend, FakeSite, GRID, TerrainHit, rasterize_terrain};
use crate::{FrameRenderer, Viewpoint};

const SIZE: UVec2 = UVec2::new(427, 240);

/// A repeatable number from 0 to 1.
pub fn random(seed: u32, index: u32) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(mix(u64::from(seed) << 32 | u64::from(index)))) >> 11) as f64 / (1_u64 << 53) as f64
}

/// A level plain with two cliffs, and masts and pits that are one cell wide.
fn masts_pits_and_cliffs(grid_pos: DVec2) -> f64 {
    let sample = grid_pos.as_ivec2();
    let lone_feature = match random(sample.x as u32, sample.y as u32) {
        ..0.0002 => 100.0,
        ..0.0003 => -60.0,
        _ => 0.0,
    };
    lone_feature + 150.0 * f64::from(sample.y > 768) + 80.0 * f64::from(sample.dot(IVec2::new(3, 1)) > 2600)
}

/// Sharp ridges at several scales, with slopes of up to about 60 degrees.
pub fn ridges(grid_pos: DVec2) -> f64 {
    let octave = |index: i32| {
        let wavelength = 300.0 * 0.43_f64.powi(index);
        let point = DVec2::from_angle(f64::from(index) * 1.1).rotate(grid_pos) / wavelength * TAU / 2.0;
        1.6 * wavelength * (1.0 - (point.x + 0.7 * point.y.sin()).sin().abs())
    };
    (0..6).map(octave).sum()
}

/// A camera at a random place over the site, between 2 and 1,500 m above the terrain.
pub fn random_viewpoint(site: &FakeSite, height: fn(DVec2) -> f64, seed: u32) -> Viewpoint {
    let grid_pos = DVec2::new(random(seed, 0), random(seed, 1)) * GRID.size;
    let clearance_m = 2.0 * 750.0_f64.powf(random(seed, 2));
    let eye = GRID.to_scene(grid_pos).extend(true_height(height, grid_pos).0 + clearance_m);
    let pose = CameraPose { eye, heading: 360.0 * random(seed, 3), pitch: -20.0 * random(seed, 4), roll: 0.0 };
    Viewpoint::from_pose(pose, &site.view, SIZE)
}

/// The bilinear height, and the most by which either triangulation of the cell differs from that.
fn true_height(height: fn(DVec2) -> f64, grid_pos: DVec2) -> (f64, f64) {
    let [a, b, c, d] = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| height(grid_pos.floor() + corner));
    let DVec2 { x: u, y: v } = grid_pos.fract();
    let twist = a - b - c + d;
    (a + u * (b - a) + v * (c - a) + u * v * twist, twist.abs() / 4.0)
}

pub fn draw(
    renderer: &mut FrameRenderer<FakeBackend>,
    site: &FakeSite,
    viewpoint: Viewpoint,
    error_px: f64,
) -> Vec<Option<TerrainHit>> {
    let mut request = site.request(viewpoint);
    request.quality.error_px = error_px;
    renderer.load(&request);
    rasterize_terrain(&renderer.planner.plan(&request).terrain, &viewpoint)
}

pub fn max_error_px(hits: &[Option<TerrainHit>], viewpoint: &Viewpoint, height: fn(DVec2) -> f64) -> f64 {
    let error_px = |(index, hit): (u32, &Option<TerrainHit>)| {
        let relative = viewpoint.ray(UVec2::new(index % SIZE.x, index / SIZE.x).as_dvec2() + 0.5) * (*hit)?.view_z;
        let point = viewpoint.to_scene(relative);
        let (true_m, leeway_m) = true_height(height, GRID.to_grid(point.truncate()));
        Some(((point.z - true_m).abs() - leeway_m) * viewpoint.focal_px / relative.length())
    };
    (0..).zip(hits).filter_map(error_px).fold(0.0, f64::max)
}

#[test]
fn lone_masts_pits_and_cliffs_are_drawn_within_the_screen_error() {
    let site = FakeSite::with_heights(masts_pits_and_cliffs);
    let mut renderer = FakeBackend::large_budget_renderer();
    for seed in 0..28 {
        let viewpoint = random_viewpoint(&site, masts_pits_and_cliffs, seed);
        let error_px = [4.0, 1.0][seed as usize % 2];
        let actual_px =
            max_error_px(&draw(&mut renderer, &site, viewpoint, error_px), &viewpoint, masts_pits_and_cliffs);
        assert!(actual_px <= 1.1 * error_px, "seed {seed}: {actual_px} px");
    }
}

/// A ray that gets through a crack, or through a block that was wrongly culled, meets the terrain from below.
#[test]
fn no_ray_gets_under_the_coarse_mesh_of_a_moving_view() {
    let mut site = FakeSite::with_heights(ridges);
    site.view.curvature = true;
    let mut renderer = FakeBackend::large_budget_renderer();
    let mut hit_count = 0;
    for seed in 0..60 {
        let hits = draw(&mut renderer, &site, random_viewpoint(&site, ridges, seed), [8.0, 16.0][seed as usize % 2]);
        assert!(!hits.iter().flatten().any(|hit| hit.is_underside), "seed {seed}");
        hit_count += hits.iter().flatten().count();
    }
    assert!(hit_count > 20 * SIZE.element_product() as usize, "the views show little terrain");
}
