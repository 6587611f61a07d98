//! Tests of terrain whose tiles arrive in quality layers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use escarp_core::{PyramidId, Result, ScenePos, TileKey};
use escarp_tiles::coding::{HeightTileFacts, QualityLayer, decode_heights, encode_heights};
use escarp_tiles::{Arrival, Need, ProgressiveSource, Requester, Tile, TileSource};
use glam::DVec2;

use super::surface::{draw, max_error_px, random, random_viewpoint, ridges};
use crate::testing::{FakeBackend, FakeSite, GRID};

/// Heights of which a test decides how many layers have arrived.
struct LayeredHeights {
    exact: Arc<dyn TileSource>,
    /// Each tile's layers, and how many have arrived.
    tiles: Mutex<HashMap<TileKey, (Vec<QualityLayer>, usize)>>,
    /// The number of layers that arrive when a tile is requested.
    deliver: fn(TileKey, &[QualityLayer], Need) -> usize,
}

impl LayeredHeights {
    fn replace_heights_of(site: &mut FakeSite, deliver: fn(TileKey, &[QualityLayer], Need) -> usize) -> Arc<Self> {
        let heights = Arc::new(Self { exact: site.heights.clone(), tiles: Mutex::default(), deliver });
        site.content.heights.source = heights.clone();
        heights
    }

    fn encode(&self, key: TileKey) -> Vec<QualityLayer> {
        let Ok(Tile::Heights(tile)) = self.exact.load(key) else { panic!("the source gives heights") };
        let facts = HeightTileFacts {
            cell_m: GRID.cell_m * key.cell(),
            is_leaf: key.level == 0,
            height_step_m: 0.0,
            voids: &[],
        };
        encode_heights(&tile, facts)
    }
}

impl TileSource for LayeredHeights {
    fn id(&self) -> PyramidId {
        self.exact.id()
    }

    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    fn load(&self, _: TileKey) -> Result<Tile> {
        panic!("the pager must not wait for a whole tile")
    }

    fn progressive(&self) -> Option<&dyn ProgressiveSource> {
        Some(self)
    }
}

impl ProgressiveSource for LayeredHeights {
    fn request(&self, _: &Arc<Requester>, needs: &[(TileKey, Need)]) {
        for &(key, need) in needs {
            let mut tiles = self.tiles.lock().unwrap();
            let (layers, count) = tiles.entry(key).or_insert_with(|| (self.encode(key), 0));
            *count = (self.deliver)(key, layers, need).max(*count);
        }
    }

    fn arrival(&self, key: TileKey, need: Need) -> Arrival {
        let tiles = self.tiles.lock().unwrap();
        let is_sufficient = tiles.get(&key).is_some_and(|(layers, count)| *count >= (self.deliver)(key, layers, need));
        Arrival { revision: tiles.get(&key).map_or(0, |(_, count)| *count as u32), is_sufficient, failure: None }
    }

    fn load_arrived(&self, key: TileKey) -> Result<Tile> {
        let (layers, count) = self.tiles.lock().unwrap()[&key].clone();
        let prefix: Vec<_> = layers[..count].iter().map(|layer| &layer.bytes[..]).collect();
        Ok(Tile::Heights(decode_heights(&prefix).unwrap()))
    }
}

#[test]
fn the_screen_error_holds_with_only_the_layers_that_the_view_needs() {
    let mut site = FakeSite::with_heights(ridges);
    let just_enough = |_, layers: &[QualityLayer], need: Need| {
        1 + layers.iter().position(|layer| layer.error.is_within(need.tolerance)).unwrap()
    };
    let heights = LayeredHeights::replace_heights_of(&mut site, just_enough);
    let mut renderer = FakeBackend::large_budget_renderer();
    for seed in 0..16 {
        let viewpoint = random_viewpoint(&site, ridges, seed);
        let error_px = if seed < 8 { 8.0 } else { 2.0 };
        let actual_px = max_error_px(&draw(&mut renderer, &site, viewpoint, error_px), &viewpoint, ridges);
        assert!(actual_px <= 1.1 * error_px, "seed {seed}: {actual_px} px");
    }
    let tiles = heights.tiles.lock().unwrap();
    assert!(2 * tiles.values().filter(|(layers, count)| *count < layers.len()).count() > tiles.len());
}

#[test]
fn there_are_no_cracks_whatever_mix_of_layers_has_arrived() {
    let mut site = FakeSite::with_heights(hills_with_towers);
    let any_number = |key: TileKey, layers: &[QualityLayer], _| {
        1 + (random((key.x * 8 + key.level) as u32, key.y as u32).powi(6) * layers.len() as f64) as usize
    };
    LayeredHeights::replace_heights_of(&mut site, any_number);
    let mut renderer = FakeBackend::large_budget_renderer();
    let mut hit_count = 0;
    for seed in 0..40 {
        let mut viewpoint = random_viewpoint(&site, hills_with_towers, seed);
        draw(&mut renderer, &site, viewpoint, 1.0);
        // As in a live view, the camera stays above the terrain that has arrived, which may be above the true terrain.
        let under_eye = ScenePos(viewpoint.camera.eye.truncate());
        let ground_m = renderer.planner.height(&site.content, under_eye).unwrap();
        viewpoint.camera.eye.z = viewpoint.camera.eye.z.max(ground_m + 3.0);
        let hits = draw(&mut renderer, &site, viewpoint, 1.0);
        let underside_count = hits.iter().flatten().filter(|hit| hit.is_underside).count();
        assert_eq!(underside_count, 0, "seed {seed}");
        hit_count += hits.iter().flatten().count();
    }
    assert!(hit_count > 500_000, "the views show little terrain");
}

/// Gentle hills, with clusters of towers that make the first layer of some tiles very coarse.
fn hills_with_towers(grid_pos: DVec2) -> f64 {
    let tile = (grid_pos / 256.0).as_uvec2();
    let is_rough = (tile.x + tile.y).is_multiple_of(2) && (grid_pos % 256.0 - 128.0).abs().max_element() < 60.0;
    0.2 * ridges(grid_pos) + if is_rough { 400.0 * random(grid_pos.x as u32 / 3, grid_pos.y as u32 / 3) } else { 0.0 }
}
