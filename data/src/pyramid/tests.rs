//! Tiles merged from made-up heights, against what the samples themselves give.

use glam::DVec2;

use super::*;
use crate::space::{BLOCK_CELLS, BLOCK_TIERS};

fn rough(at: DVec2) -> f32 {
    let spike = if at == DVec2::new(301.0, 77.0) { 90.0 } else { 0.0 };
    (200.0 * (at.x / 140.0).sin() * (at.y / 90.0).cos() + 3.0 * (at.x * 0.9 + at.y * at.y * 0.01).sin() + spike) as f32
}

fn merged(key: TileKey, order: [usize; 4], height: &impl Fn(DVec2) -> f32) -> HeightTile {
    if key.level == 0 {
        return HeightTile::from_fn(key, 10.0, height);
    }
    let mut tile = HeightTile::blank();
    order.into_iter().for_each(|quadrant| tile.absorb(quadrant, &merged(key.children()[quadrant], order, height)));
    tile.finished()
}

/// The greatest height between a block's triangles and the samples, found the slow way.
fn true_error(block: TileKey, cells: usize) -> f32 {
    let (span, cell) = (block.span() as usize, block.span() / cells as f64);
    let error = |at: DVec2| {
        let corner = (at / cell).floor() * cell;
        let within = (at - corner) / cell;
        let middle = if within.x > within.y { DVec2::X } else { DVec2::Y };
        let [a, b, c] = [DVec2::ZERO, middle, DVec2::ONE].map(|step| rough(corner + step * cell));
        (a + within.max_element() as f32 * (b - a) + within.min_element() as f32 * (c - b) - rough(at)).abs()
    };
    let places = (0..=span).flat_map(|y| (0..=span).map(move |x| block.corner() + DVec2::new(x as f64, y as f64)));
    places.map(error).fold(0.0, f32::max)
}

#[test]
fn a_coarse_tile_knows_its_blocks_errors_against_the_finest_data() {
    let root = TileKey { level: 2, x: 0, y: 0 };
    let tile = merged(root, [0, 1, 2, 3], &rough);
    for place in [DVec2::new(301.0, 77.0), DVec2::new(900.0, 600.0)] {
        let mut greatest_below = 0.0_f32;
        for level in 1 - BLOCK_TIERS..=root.level {
            let block = TileKey::containing(level, place);
            greatest_below = greatest_below.max(true_error(block, BLOCK_CELLS));
            if level >= root.level - BLOCK_TIERS {
                let error = tile.surface.bounds(root, block).error;
                assert!((greatest_below - 0.01..greatest_below * 1.15).contains(&error), "level {level}: {error}");
                let halved = true_error(block, BLOCK_CELLS / 2).max(error);
                assert!((tile.surface.bounds(root, block).parent_error() - halved).abs() < 0.01, "level {level}");
            }
        }
    }
    let spiked = tile.surface.bounds(root, TileKey::containing(-2, DVec2::new(301.0, 77.0)));
    assert_eq!(spiked.high, rough(DVec2::new(301.0, 77.0)), "a peak that the tile skips is still in its bounds");
}

#[test]
fn a_merged_tile_is_the_same_in_any_order_and_after_storage() {
    let holed = |at: DVec2| if at.distance(DVec2::splat(250.0)) < 70.0 { f32::NAN } else { rough(at) };
    let root = TileKey { level: 1, x: 0, y: 0 };
    let (one, other) = (merged(root, [0, 1, 2, 3], &holed), merged(root, [3, 1, 0, 2], &holed));
    let stored = HeightTile::from_bytes(&other.to_bytes()).unwrap();
    assert!(one.surface == stored.surface && one.relief == stored.relief);
    assert!(!one.surface.is_ground(DVec2::splat(125.0)) && one.surface.is_ground(DVec2::new(125.0, 88.0)));
}

#[test]
fn a_fine_source_adds_depth_only_where_it_lies() {
    let rect = |min: f64, max: f64| crate::space::Rect { min: DVec2::splat(min), max: DVec2::splat(max) };
    let footprints = vec![(rect(0.0, 1024.0), 0), (rect(10.0, 20.0), -3)];
    let leaves = Coverage { root: TileKey { level: 2, x: 0, y: 0 }, footprints }.leaves();
    assert_eq!(leaves.len(), 15 + 3 + 3 + 4);
    assert_eq!(leaves.iter().map(|key| key.span().powi(2)).sum::<f64>(), 1024.0 * 1024.0);
}
