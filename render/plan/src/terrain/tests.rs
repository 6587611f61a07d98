//! Property tests of selection, stitching and paging, on a synthetic terrain that needs no files and no GPU.

use std::sync::{Arc, LazyLock};

use escarp_core::{BLOCK_CELLS, Grid, PyramidId, RelativePos, ScenePos, TileKey};
use escarp_scene::{CameraPose, FrustumTangents, Lens, ViewState};
use escarp_tiles::{Coverage, HeightSamples, HeightTile, LoadPlan, Pool, PrefetchRings};
use glam::{DVec2, DVec3, UVec2};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use rustc_hash::FxHashMap;

use super::block_heights::{height_at, side_vertex};
use super::selection::SIDES;
use super::traversal::morph_factor;
use super::*;
use crate::Viewpoint;
use crate::residency::{HEIGHT_TILE_BYTES, ResidentTile};

const GRID: Grid = Grid { origin: DVec2::new(4e5, 5e6), cell_m: 10.0, size: DVec2::new(1536.0, 1280.0) };

/// A flat lake beside rough hills, so that neighbouring blocks need very different levels of detail.
fn height(position: DVec2) -> f32 {
    let DVec2 { x, y } = position;
    let hills = 400.0 * (x / 130.0).sin() * (y / 170.0).cos() + 25.0 * (x / 9.0).sin() * (y / 7.0).sin();
    hills.max(0.0) as f32
}

static COVERAGE: LazyLock<Coverage> =
    LazyLock::new(|| Coverage { root: GRID.root(), footprints: vec![(GRID.rect(), 0)] });

static TILE_SAMPLES_BY_KEY: LazyLock<FxHashMap<TileKey, Arc<HeightSamples>>> = LazyLock::new(|| {
    fn build(key: TileKey, samples_by_key: &mut FxHashMap<TileKey, Arc<HeightSamples>>) -> HeightTile {
        let mut tile = if key.level == 0 { HeightTile::from_fn(key, GRID.cell_m, height) } else { HeightTile::empty() };
        COVERAGE.children(key).for_each(|child| tile.merge_child(child.quadrant(), &build(child, samples_by_key)));
        let tile = tile.finish_merge();
        samples_by_key.insert(key, Arc::new(tile.surface.clone()));
        tile
    }
    let mut samples_by_key = FxHashMap::default();
    build(GRID.root(), &mut samples_by_key);
    samples_by_key
});

/// The planner's terrain state. Each test decides when a tile loads.
struct TerrainFixture {
    pool: Pool<ResidentTile>,
    selection: BlockSelection,
    mesh: TerrainMesh,
    rings: PrefetchRings,
}

fn resident_terrain(pool: &Pool<ResidentTile>) -> ResidentTerrain<'_> {
    let heights = PyramidRef { pyramid: PyramidId(0), coverage: &COVERAGE, tile_bytes: HEIGHT_TILE_BYTES };
    ResidentTerrain { grid: GRID, heights, imagery: None, water: None, paint: None, pool }
}

impl TerrainFixture {
    fn new(budget_tiles: usize) -> Self {
        let pool = Pool::new(budget_tiles * HEIGHT_TILE_BYTES);
        let mut fixture = Self {
            pool,
            selection: BlockSelection::default(),
            mesh: TerrainMesh::default(),
            rings: PrefetchRings::default(),
        };
        fixture.load(GRID.root());
        fixture
    }

    /// Selects and meshes one frame, and returns the pool's plan of which tiles to load.
    fn frame(&mut self, viewpoint: &Viewpoint, error_px: f64) -> LoadPlan {
        let terrain = resident_terrain(&self.pool);
        let mut requests = TileRequests::default();
        let eye = GRID.to_grid(viewpoint.camera.eye.truncate());
        self.rings = PrefetchRings::new(&GRID, eye, DVec2::new(900.0, -40.0), 10.0);
        requests.pin_rings(&terrain.heights, &self.rings);
        self.selection.select(&terrain, viewpoint, LodThresholds { error_px, texel_px: 1.4 }, &mut requests);
        self.mesh.build(&self.selection, &terrain);
        self.pool.plan(&requests.by_priority(), |_| false)
    }

    fn load(&mut self, key: TileKey) {
        let id = resident_terrain(&self.pool).heights.id(key);
        self.pool.insert(id, HEIGHT_TILE_BYTES, || ResidentTile::Heights(TILE_SAMPLES_BY_KEY[&key].clone()));
    }

    /// Runs frames, and loads the tiles that they request, until no tile is missing.
    fn load_all_requested(&mut self, viewpoint: &Viewpoint, error_px: f64) {
        for _ in 0..20 {
            match self.frame(viewpoint, error_px).missing {
                missing if missing.is_empty() => return,
                missing => missing.into_iter().for_each(|id| self.load(id.key)),
            }
        }
        panic!("paging does not settle");
    }

    /// The mesh height at a position in grid coordinates, once for each drawn block that contains the position.
    fn drawn_heights_at(&self, grid_pos: DVec2) -> Vec<f64> {
        let blocks = self.selection.blocks().zip(&self.mesh.heights);
        blocks
            .filter(|(block, _)| block.key.rect().contains(grid_pos))
            .map(|(block, heights)| {
                height_at(heights, (grid_pos - block.key.corner()) / block.key.span() * BLOCK_CELLS as f64)
            })
            .collect()
    }

    /// Whether the mesh hides a point. This casts a ray over the drawn triangles, and does not use the horizon.
    fn occludes(&self, viewpoint: &Viewpoint, relative: DVec3) -> bool {
        MeshQuery::new(&resident_terrain(&self.pool), &self.selection, &self.mesh).occludes(viewpoint, relative)
    }

    /// The vertices on one side of a block that remain after the vertex shader has collapsed the edge.
    fn edge(&self, entry: usize, side: usize) -> Vec<DVec3> {
        let block = self.selection.block(self.selection.drawn[entry]);
        let key = block.key;
        let vertex = |(x, y): (usize, usize)| {
            let grid_pos = key.corner() + DVec2::new(x as f64, y as f64) * key.span() / BLOCK_CELLS as f64;
            grid_pos.extend(self.mesh.heights[entry][y][x].into())
        };
        (0..BLOCK_SAMPLES)
            .step_by(1 << self.mesh.edge_spacing_log2[entry][side].max(block.is_half_resolution().into()))
            .map(|index| vertex(side_vertex(SIDES[side], index)))
            .collect()
    }

    fn assert_watertight(&self) {
        let entries: FxHashMap<_, _> =
            self.selection.drawn.iter().enumerate().map(|(entry, &node)| (node, entry)).collect();
        for (entry, block) in self.selection.blocks().enumerate() {
            for (side, outward) in SIDES.into_iter().enumerate() {
                let Some(neighbor) = self.selection.drawn_containing(block.key.offset(outward)) else { continue };
                let edge = self.edge(entry, side);
                let neighbor_edge = self.edge(entries[&neighbor], (side + 2) % 4);
                assert!(neighbor_edge.windows(edge.len()).any(|part| part == edge), "a crack beside {:?}", block.key);
            }
        }
    }
}

/// Points of the full-resolution terrain inside the frustum, in grid and in relative coordinates. They follow a spiral
/// around the camera, so most are near the camera and none is on a block's edge.
fn visible_points(viewpoint: &Viewpoint) -> impl Iterator<Item = (DVec2, DVec3)> {
    let eye = GRID.to_grid(viewpoint.camera.eye.truncate());
    let spiral = (0..1500).map(move |turn| eye + DVec2::from_angle(f64::from(turn) * 2.4) * 0.3 * 1.006_f64.powi(turn));
    spiral.filter(|&grid_pos| GRID.rect().contains(grid_pos)).filter_map(|grid_pos| {
        let key = TileKey::containing(0, grid_pos);
        let height = TILE_SAMPLES_BY_KEY[&key].height(grid_pos - key.corner());
        let point = GRID.to_scene(grid_pos).extend(height);
        let pixel = viewpoint.pixel_of(ScenePos(point))?;
        viewpoint.piece.rect().contains(pixel).then_some((grid_pos, viewpoint.to_relative(point)))
    })
}

/// The default lens in half of the cases, and otherwise an off-axis or an orthographic one.
fn lenses() -> impl Strategy<Value = Lens> {
    let off_axis = (-1.2..0.4, 0.5..1.5, -0.9..0.1, 0.4..1.0).prop_map(|(left, width, bottom, height)| {
        let mut lens = Lens::default();
        lens.off_axis = Some(FrustumTangents { left, right: left + width, bottom, top: bottom + height });
        lens
    });
    let orthographic = (4.0..9.5_f64).prop_map(|log_height| {
        let mut lens = Lens::default();
        lens.orthographic = true;
        lens.orthographic_height_m = Some(log_height.exp());
        lens
    });
    prop_oneof![2 => Just(Lens::default()), 1 => off_axis, 1 => orthographic]
}

fn viewpoints() -> impl Strategy<Value = Viewpoint> {
    let pitches = prop_oneof![7 => -60.0..0.0, 1 => Just(-90.0)];
    let rolls = prop_oneof![Just(0.0), -180.0..180.0];
    (1.0..1535.0, 1.0..1279.0, 1.0..8.5_f64, 0.0..360.0, pitches, rolls, 1.0..3.0, lenses()).prop_map(
        |(x, y, log_clearance, heading, pitch, roll, exaggeration, lens)| {
            let grid_pos = DVec2::new(x, y);
            let clearance_m = if lens.orthographic { 0.0 } else { log_clearance.exp() };
            let eye = GRID.to_scene(grid_pos).extend(f64::from(height(grid_pos)) + clearance_m);
            let mut view = ViewState::default();
            view.lens = lens;
            view.exaggeration = exaggeration;
            Viewpoint::from_pose(CameraPose { eye, heading, pitch, roll }, &view, UVec2::new(400, 240))
        },
    )
}

#[test]
fn an_orthographic_view_selects_and_picks_the_same_wherever_its_eye_is_on_its_axis() {
    let eye = GRID.to_scene(DVec2::new(700.3, 600.7)).extend(100.0);
    let pose = CameraPose { eye, heading: 70.0, pitch: -25.0, roll: 10.0 };
    let base_viewpoint = Viewpoint::from_pose(pose, &ViewState::default(), UVec2::new(400, 240));
    let [(blocks, hit), moved @ ..] = [0.0, -1e5, 1e5].map(|along_m| {
        let pose = CameraPose { eye: eye + pose.forward() * along_m, ..pose };
        let viewpoint = base_viewpoint.with_pose(pose).with_orthographic_height(1500.0);
        let mut fixture = TerrainFixture::new(64);
        fixture.load_all_requested(&viewpoint, 1.0);
        let blocks: Vec<_> = fixture.selection.blocks().map(|block| (block.key, block.morph)).collect();
        let ray = viewpoint.pixel_ray(DVec2::new(120.0, 200.0));
        let terrain = resident_terrain(&fixture.pool);
        (blocks, MeshQuery::new(&terrain, &fixture.selection, &fixture.mesh).cast_ray(&viewpoint, ray).unwrap())
    });
    assert!(blocks.len() > 20);
    assert!(moved.iter().all(|(moved_blocks, moved_hit)| *moved_blocks == blocks && moved_hit.distance(hit) < 1e-4));
}

#[test]
fn terrain_behind_a_hill_is_neither_drawn_nor_loaded() {
    let pose =
        CameraPose { eye: GRID.to_scene(DVec2::new(5.0, 20.0)).extend(30.0), heading: 90.0, ..Default::default() };
    let mut view = ViewState::default();
    view.lens.fov = 10.0;
    let viewpoint = Viewpoint::from_pose(pose, &view, UVec2::new(400, 240));
    let mut fixture = TerrainFixture::new(64);
    fixture.load_all_requested(&viewpoint, 1.0);
    assert_eq!(fixture.drawn_heights_at(DVec2::new(10.3, 20.1)).len(), 1);
    assert!(fixture.selection.blocks().all(|block| block.key.corner().x < 512.0));
    assert!(resident_terrain(&fixture.pool).height_samples(TileKey { level: 0, x: 4, y: 0 }).is_none());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 160, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_visible_point_is_covered_once_whatever_loads_or_fails(
        views in prop::collection::vec(viewpoints(), 2),
        arrivals in prop::collection::vec((any::<Index>(), prop::bool::weighted(0.25)), 24),
        budget_tiles in 2..40_usize,
    ) {
        let mut fixture = TerrainFixture::new(budget_tiles);
        let mut in_flight = Vec::new();
        for (step, (arrival, fails)) in arrivals.into_iter().enumerate() {
            let viewpoint = &views[step / 12];
            in_flight.extend(fixture.frame(viewpoint, 4.0).missing);
            if step % 4 == 3 {
                for (grid_pos, relative) in visible_points(viewpoint) {
                    let count = fixture.drawn_heights_at(grid_pos).len();
                    let is_hidden = count == 0 && fixture.occludes(viewpoint, relative);
                    prop_assert!(count == 1 || is_hidden, "at {}", grid_pos);
                }
                fixture.assert_watertight();
            }
            // Tiles that the previous view requested can arrive too.
            if !in_flight.is_empty() {
                let id = in_flight.swap_remove(arrival.index(in_flight.len()));
                if fails { fixture.pool.mark_failed(id) } else { fixture.load(id.key) }
            }
            prop_assert!(fixture.pool.used_bytes() <= budget_tiles * HEIGHT_TILE_BYTES);
            prop_assert!(fixture.pool.tile_count() <= budget_tiles);
        }
    }

    #[test]
    fn prefetch_rings_stay_resident_in_a_pool_too_small_for_the_view(views in prop::collection::vec(viewpoints(), 4)) {
        let mut fixture = TerrainFixture::new(9 + 9 + 4 + 1);
        for viewpoint in &views {
            fixture.load_all_requested(viewpoint, 4.0);
            TILE_SAMPLES_BY_KEY.keys().for_each(|&key| fixture.load(key));
            let eye = GRID.to_grid(viewpoint.camera.eye.truncate());
            prop_assert!((0..=3).all(|level| fixture.rings.contains(TileKey::containing(level, eye))));
            let terrain = resident_terrain(&fixture.pool);
            prop_assert!(fixture.rings.tiles(&COVERAGE).all(|key| terrain.height_samples(key).is_some()));
        }
    }

    #[test]
    fn the_loaded_mesh_is_within_its_screen_error(viewpoint in viewpoints(), error_px in 1.0..6.0) {
        let mut fixture = TerrainFixture::new(64);
        fixture.load_all_requested(&viewpoint, error_px);
        for (grid_pos, exact) in visible_points(&viewpoint) {
            let Some(&height) = fixture.drawn_heights_at(grid_pos).first() else {
                prop_assert!(fixture.occludes(&viewpoint, exact), "at {}", grid_pos);
                continue;
            };
            let drawn = viewpoint.to_relative(GRID.to_scene(grid_pos).extend(height));
            let actual_error_px = (drawn.z - exact.z).abs() / viewpoint.m_per_px(RelativePos(exact));
            prop_assert!(actual_error_px <= error_px * 1.1, "at {}", grid_pos);
        }
    }

    #[test]
    fn an_object_is_culled_only_if_the_terrain_hides_its_top(viewpoint in viewpoints(), height_m in 1.0..300.0_f32) {
        let mut fixture = TerrainFixture::new(64);
        fixture.load_all_requested(&viewpoint, 2.0);
        for (grid_pos, relative) in visible_points(&viewpoint) {
            let scene_pos = GRID.to_scene(grid_pos);
            let base = viewpoint.to_scene(relative).z as f32;
            let area = escarp_core::Rect { min: scene_pos, max: scene_pos };
            let aabb = viewpoint.relative_aabb(area, base, base + height_m);
            let top = crate::viewpoint::RelativeAabb { min: aabb.max, ..aabb };
            let is_culled = viewpoint.frustum(0.0).intersects(&top) && fixture.selection.horizon.occludes(&aabb);
            prop_assert!(!is_culled || fixture.occludes(&viewpoint, aabb.max));
        }
    }

    #[test]
    fn a_picked_point_is_on_its_ray_and_on_the_mesh(viewpoint in viewpoints(), x in 0.0..400.0, y in 0.0..240.0) {
        let mut fixture = TerrainFixture::new(64);
        fixture.load_all_requested(&viewpoint, 2.0);
        let terrain = resident_terrain(&fixture.pool);
        let pixel = DVec2::new(x, y);
        let ray = viewpoint.pixel_ray(pixel);
        if let Some(hit) = MeshQuery::new(&terrain, &fixture.selection, &fixture.mesh).cast_ray(&viewpoint, ray) {
            prop_assert!(viewpoint.project(viewpoint.to_view(viewpoint.to_relative(hit))).distance(pixel) < 0.05);
            prop_assert!((fixture.drawn_heights_at(GRID.to_grid(hit.truncate()))[0] - hit.z).abs() < 1e-3);
        }
    }

    #[test]
    fn a_morph_starts_at_the_parents_shape_and_stays_within_the_error_threshold(
        parent_priority in 1.0..5.0,
        priority in 0.0..0.999,
    ) {
        prop_assert!(morph_factor(1.0 + 1e-9, priority) < 1e-5);
        prop_assert!(morph_factor(parent_priority + 0.01, 1.0 - 1e-9) > 0.9999);
        let factor = f64::from(morph_factor(parent_priority, priority));
        prop_assert!((1.0 - factor) * parent_priority + factor * priority <= 1.0 + 1e-6);
    }
}
