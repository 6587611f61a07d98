//! Tests of what the planner selects for a frame.

use std::sync::Arc;

use escarp_core::BLOCK_CELLS;
use escarp_scene::Preset;
use glam::DVec2;

use super::{SIZE, TILE_CENTER};
use crate::materials::MATERIAL_COUNT;
use crate::testing::{FakeBackend, FakeSite, GRID, height_m};
use crate::{Backend, BackendLimits, BeginOutcome, FrameStep, PassTimes, TargetKind};

#[test]
fn a_plan_is_empty_until_the_root_tile_arrives() {
    let site = FakeSite::new();
    let mut renderer = FakeBackend::large_budget_renderer();
    let request = site.request(site.viewpoint(TILE_CENTER, 800.0, SIZE));
    renderer.select(&request);
    let plan = renderer.planner.plan(&request);
    assert!(plan.terrain.blocks.is_empty() && plan.terrain.bounds.is_none());
    assert_eq!(renderer.stats().missing_tiles, 2);
}

#[test]
fn the_blocks_cover_a_visible_point_once_and_their_vertices_are_near_the_terrain() {
    let site = FakeSite::new();
    let mut renderer = FakeBackend::large_budget_renderer();
    let request = site.request(site.viewpoint(TILE_CENTER, 800.0, SIZE));
    renderer.load(&request);
    let terrain = &renderer.planner.plan(&request).terrain;
    let mut covering = terrain.blocks.iter().filter(|block| block.key.rect().contains(TILE_CENTER + 0.3));
    let block = covering.next().unwrap();
    assert!(covering.next().is_none());
    assert_eq!([block.slope_map.key.level, block.imagery.unwrap().key.level], [0, 0]);
    assert_eq!(terrain.blocks.len(), terrain.block_heights().len());
    for (block, heights) in terrain.blocks.iter().zip(terrain.block_heights()) {
        let vertex = block.key.corner() + DVec2::new(6.0, 10.0) * block.key.span() / BLOCK_CELLS as f64;
        assert!((f64::from(heights[10][6]) - height_m(vertex)).abs() < 0.1);
    }
}

#[test]
fn a_distant_view_loads_only_the_root_tiles() {
    let site = FakeSite::new();
    let mut renderer = FakeBackend::large_budget_renderer();
    renderer.load(&site.request(site.viewpoint(TILE_CENTER, 100_000.0, SIZE)));
    assert_eq!(renderer.backend.added.iter().map(|id| id.key).collect::<Vec<_>>(), [GRID.root(); 2]);
}

#[test]
fn the_revision_changes_with_each_selection_and_the_buffers_are_reused() {
    let site = FakeSite::new();
    let mut renderer = FakeBackend::large_budget_renderer();
    let request = site.request(site.viewpoint(TILE_CENTER, 800.0, SIZE));
    renderer.load(&request);
    let plan = renderer.planner.plan(&request);
    let revision = plan.revision;
    let buffers = (plan.terrain.blocks.as_ptr(), plan.terrain.block_heights().as_ptr());
    assert_eq!(renderer.planner.plan(&request).revision, revision);
    renderer.select(&request);
    let plan = renderer.planner.plan(&request);
    assert_ne!(plan.revision, revision);
    assert_eq!((plan.terrain.blocks.as_ptr(), plan.terrain.block_heights().as_ptr()), buffers);
}

#[test]
fn the_natural_look_adds_daylight_ray_tiles_and_material_textures() {
    let mut site = FakeSite::new();
    let viewpoint = site.viewpoint(TILE_CENTER, 800.0, SIZE);
    let mut renderer = FakeBackend::large_budget_renderer();
    renderer.load(&site.request(viewpoint));
    let plan = renderer.planner.plan(&site.request(viewpoint));
    assert!(plan.light.daylight.is_none() && plan.ray_tiles.is_empty());
    assert_eq!(renderer.backend.material_layer_count, 0);

    site.document.look.preset = Preset::Natural;
    renderer.load(&site.request(viewpoint));
    assert_eq!(renderer.backend.material_layer_count, 2 * MATERIAL_COUNT + 1);
    let plan = renderer.planner.plan(&site.request(viewpoint));
    assert_eq!(plan.ray_tiles[0].heights.key, GRID.root());
    assert!(plan.ray_tiles.iter().all(|tile| renderer.backend.tiles.contains(&tile.heights)));
    let daylight = plan.light.daylight.clone().unwrap();
    let surfel_inputs = plan.light.surfel_inputs.clone().unwrap();

    site.document.look.fog = 2.0;
    let light = &renderer.planner.plan(&site.request(viewpoint)).light;
    assert!(Arc::ptr_eq(light.daylight.as_ref().unwrap(), &daylight));
    assert!(light.surfel_inputs.as_ref() == Some(&surfel_inputs));
    site.document.sun.elevation += 5.0;
    let light = &renderer.planner.plan(&site.request(viewpoint)).light;
    assert!(!Arc::ptr_eq(light.daylight.as_ref().unwrap(), &daylight));
    assert!(light.surfel_inputs.as_ref().unwrap().light != surfel_inputs.light);
}

#[test]
fn ray_tiles_beyond_the_backends_limits_are_refused_finest_first() {
    let mut site = FakeSite::new();
    site.document.look.preset = Preset::Natural;
    site.document.look.detail = 0.0;
    let request = site.request(site.viewpoint(DVec2::splat(512.0), 800.0, SIZE));
    let large_limits = BackendLimits::new(1 << 30);
    let few_tiles = BackendLimits { ray_tiles: 3, ..large_limits };
    let one_page_per_level = BackendLimits { ray_page_table_width: 1, ..large_limits };
    for (limits, levels) in [(few_tiles, [2, 1, 1]), (one_page_per_level, [2, 1, 0])] {
        let mut renderer = FakeBackend::renderer(limits);
        renderer.load(&request);
        assert!(renderer.stats().refused_tiles > 0);
        let ray_tiles = &renderer.planner.plan(&request).ray_tiles;
        assert_eq!(ray_tiles.iter().map(|tile| tile.heights.key.level).collect::<Vec<_>>(), levels);
    }
}

#[test]
fn drawing_waits_for_pipelines_and_reports_pass_times() {
    let site = FakeSite::new();
    let mut renderer = FakeBackend::large_budget_renderer();
    let request = site.request(site.viewpoint(TILE_CENTER, 800.0, SIZE));
    let target = renderer.backend.create_target(SIZE, TargetKind::Opaque);
    renderer.load(&request);
    renderer.backend.outcome = BeginOutcome::Compiling;
    renderer.pass_times = Some(PassTimes::new());
    renderer.draw(&request, target, FrameStep::Sample(0));
    assert_eq!(renderer.backend.frames, [(FrameStep::Sample(0), request.viewpoint.piece)]);
    assert_eq!(renderer.pass_times.unwrap()["fake"].len(), 1);
}
