//! Tests of how tiles are added to the backend and evicted from it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use escarp_core::{Error, LayerId};
use escarp_scene::{Color, Style};
use escarp_tiles::{CullMargin, Lines, Tile, VectorContent, VectorPayload, VectorTile};
use glam::{DVec2, DVec3};

use super::{SIZE, TILE_CENTER};
use crate::residency::{HEIGHT_TILE_BYTES, IMAGE_TILE_BYTES, ResidentTile};
use crate::testing::{FakeBackend, FakeSite, GRID};
use crate::{Backend, BackendLimits, FrameStep, TargetKind};

#[test]
fn the_backend_holds_exactly_the_resident_tiles_as_the_camera_crosses_the_site() {
    let site = FakeSite::new();
    let mut renderer = FakeBackend::renderer(BackendLimits::new(6 * (HEIGHT_TILE_BYTES + IMAGE_TILE_BYTES)));
    let target = renderer.backend.create_target(SIZE, TargetKind::Opaque);
    for step in 0..8 {
        let grid_pos = DVec2::new(f64::from(step % 4), f64::from(step / 4 * 3)) * 256.0 + 128.0;
        let request = site.request(site.viewpoint(grid_pos, 500.0, SIZE));
        renderer.load(&request);
        renderer.draw(&request, target, FrameStep::Sample(0));
        let stats = renderer.stats();
        assert!(stats.refused_tiles == 0 && stats.used_bytes <= stats.budget_bytes);
        assert_eq!(renderer.backend.tiles.len(), stats.resident_tiles);
        assert!(renderer.backend.tiles.iter().all(|&id| renderer.planner.pager.pool.get(id).is_some()));
    }
    assert!(renderer.backend.evicted_count >= 10);
}

#[test]
fn the_backend_shares_a_height_tiles_samples_with_the_planner() {
    let mut site = FakeSite::new();
    site.content.imagery = None;
    let mut planner = FakeBackend::large_budget_renderer().planner;
    planner.select(&site.request(site.viewpoint(TILE_CENTER, 800.0, SIZE)));
    let (_, updates) = planner.receive(1, Duration::from_secs(180));
    let root = &updates.added[0];
    let Some(ResidentTile::Heights(samples)) = planner.pager.pool.get(root.id) else { panic!("the root is resident") };
    assert!(Arc::ptr_eq(samples, root.heights.as_ref().unwrap()));
}

#[test]
fn a_final_tile_replaces_a_provisional_one_without_an_eviction() {
    let mut site = FakeSite::new();
    site.content.imagery = None;
    let mut renderer = FakeBackend::large_budget_renderer();
    let request = site.request(site.viewpoint(TILE_CENTER, 100_000.0, SIZE));
    site.heights.is_provisional.store(true, Relaxed);
    renderer.load(&request);
    site.heights.is_provisional.store(false, Relaxed);
    renderer.load(&request);
    let backend = &renderer.backend;
    assert_eq!((backend.added.len(), backend.tiles.len(), backend.evicted_count), (2, 1, 0));
}

#[test]
fn a_failed_tile_is_reported_once_and_loads_after_a_retry() {
    let mut site = FakeSite::new();
    site.content.imagery = None;
    let mut renderer = FakeBackend::large_budget_renderer();
    let request = site.request(site.viewpoint(TILE_CENTER, 100_000.0, SIZE));
    site.heights.is_failing.store(true, Relaxed);
    renderer.select(&request);
    assert_eq!(renderer.receive(Duration::from_secs(180)).failures, [Error::NoElevation]);
    renderer.select(&request);
    assert_eq!(renderer.stats().missing_tiles, 0);
    site.heights.is_failing.store(false, Relaxed);
    assert!(renderer.planner.retry_failed_tiles());
    renderer.load(&request);
    assert_eq!(renderer.backend.added[0].key, GRID.root());
}

#[test]
fn a_live_view_loads_no_vector_tile_until_it_has_drawn_the_terrain() {
    let mut site = FakeSite::new();
    let (lines, source) = FakeSite::tile_set(3, |_| {
        let fringe = CullMargin { heights: [f32::MAX, f32::MIN], lift_m: 0.0, overhang_m: 0.0 };
        Tile::Vector(VectorTile { content: VectorPayload::Lines(Lines::default()), children: [false; 4], fringe })
    });
    site.content.vectors.push(VectorContent::new(LayerId(1), Style::default(), Color([0; 3]), lines));
    let mut renderer = FakeBackend::large_budget_renderer();
    let target = renderer.backend.create_target(SIZE, TargetKind::Opaque);
    let mut request = site.request(site.viewpoint(TILE_CENTER, 100_000.0, SIZE));
    request.velocity = Some(DVec3::ZERO);
    while renderer.backend.tiles.len() < 2 {
        renderer.select(&request);
        renderer.receive(Duration::from_millis(50));
    }
    renderer.select(&request);
    assert_eq!(renderer.receive(Duration::from_millis(50)).count, 0);
    assert_eq!(source.load_count.load(Relaxed), 0);

    renderer.draw(&request, target, FrameStep::Sample(0));
    assert_eq!(renderer.receive(Duration::ZERO).count, 1, "the caller is told to select again");
    renderer.load(&request);
    assert_eq!(source.load_count.load(Relaxed), 1);
}
