//! Codes synthetic tiles, and compares every prefix of their layers with the tile itself.

use escarp_core::TileKey;
use fastrand::Rng;
use glam::DVec2;

use super::range_coder::{BitCoder, RangeDecoder, RangeEncoder};
use super::*;
use crate::heights::{BORDERED_SAMPLES, BoundsTree};
use crate::{BORDER, HeightTile, ImageTile, TEXELS, TILE_SAMPLES, TerraceFilter, Texels};

const CELL_M: f64 = 2.0;
const LEAF: TileKey = TileKey { level: 0, x: 0, y: 0 };
const LEAF_FACTS: HeightTileFacts = HeightTileFacts { cell_m: CELL_M, is_leaf: true, height_step_m: 0.0, voids: &[] };

/// A value from -1 to 1 for each whole point.
fn noise(point: DVec2) -> f64 {
    Rng::with_seed((point.x as i64 * 65_537 + point.y as i64) as u64).f64() * 2.0 - 1.0
}

fn hills(point: DVec2) -> f64 {
    let ridges = 3.0 * (point.x / 9.0 + (point.y / 13.0).sin()).sin();
    500.0 + 40.0 * (point.x / 70.0).sin() * (point.y / 45.0).cos() + ridges
}

/// Hills with noise and a cliff.
fn rough_ground(point: DVec2) -> f32 {
    (hills(point) + 0.08 * noise(point) + if point.x + point.y > 330.0 { 12.0 } else { 0.0 }) as f32
}

fn with_void(point: DVec2) -> f32 {
    if point.distance(DVec2::new(60.0, 90.0)) < 40.0 || point.x > 230.0 { f32::NAN } else { rough_ground(point) }
}

fn sample_points() -> impl Iterator<Item = DVec2> {
    (0..TILE_SAMPLES * TILE_SAMPLES)
        .map(|index| DVec2::new((index % TILE_SAMPLES) as f64, (index / TILE_SAMPLES) as f64))
}

/// A tile one level above the leaves, which lacks its south-east child.
fn merged_tile(height: impl Fn(DVec2) -> f32) -> HeightTile {
    let mut tile = HeightTile::empty();
    for child in &LEAF.parent().children()[..3] {
        tile.merge_child(child.quadrant(), &HeightTile::from_fn(*child, CELL_M / 2.0, &height));
    }
    tile.finish_merge()
}

/// A leaf whose heights are whole metres, and whose slope map is filtered.
fn terraced_tile() -> HeightTile {
    let filter = TerraceFilter::new(1.0, CELL_M);
    let margin = filter.radius();
    let side = BORDERED_SAMPLES + 2 * margin;
    let point = |index: usize| DVec2::new((index % side) as f64, (index / side) as f64);
    let heights: Vec<_> = (0..side * side).map(|index| (hills(point(index) / 3.0) / 2.0).round() as f32).collect();
    let crop = |values: &[f32]| -> Vec<f32> {
        values
            .chunks(side)
            .skip(margin)
            .take(BORDERED_SAMPLES)
            .flat_map(|row| &row[margin..side - margin])
            .copied()
            .collect()
    };
    HeightTile::from_samples(&crop(&heights), &crop(&filter.smoothed(&heights, side)), None, CELL_M)
}

fn photograph(alpha: impl Fn(DVec2) -> u8) -> ImageTile {
    let texel = |index: usize| {
        let point = DVec2::new((index % TEXELS) as f64, (index / TEXELS) as f64);
        let brightness = 3.5 * (hills(point) - 465.0) + 6.0 * noise(point);
        let alpha = alpha(point);
        let color = [brightness, brightness * 0.8 + point.x / 8.0, 255.0 - point.y];
        let [red, green, blue] = color.map(|value| (value.clamp(0.0, 255.0) * f64::from(alpha) / 255.0) as u8);
        [red, green, blue, alpha]
    };
    ImageTile(Texels::new((0..TEXELS * TEXELS).map(texel).collect()))
}

fn prefix(layers: &[QualityLayer], count: usize) -> Vec<&[u8]> {
    layers[..count].iter().map(|layer| &layer.bytes[..]).collect()
}

/// The size of the shortest prefix that is within a tolerance.
fn bytes_within(layers: &[QualityLayer], tolerance: CodingError) -> usize {
    let last = layers.iter().position(|layer| layer.error.is_within(tolerance)).unwrap();
    layers[..=last].iter().map(|layer| layer.bytes.len()).sum()
}

fn bits_per_sample(bytes: usize) -> f64 {
    bytes as f64 * 8.0 / (TILE_SAMPLES * TILE_SAMPLES) as f64
}

fn assert_errors_fall_to_zero(layers: &[QualityLayer]) {
    assert!(
        layers
            .array_windows()
            .all(|[before, after]| after.error.is_within(before.error) && after.error != before.error)
    );
    assert_eq!(layers.last().unwrap().error, CodingError::EXACT);
}

fn assert_is_greatest_error(stated: f32, decoded: &[f32], heights: &[f32]) {
    let errors = decoded.iter().zip(heights).map(|(&a, &b)| (f64::from(a) - f64::from(b)).abs());
    let greatest = errors.fold(0.0, f64::max).min(f32::MAX.into());
    assert!((greatest..=greatest * 1.000_001 + 1e-44).contains(&stated.into()), "{stated} is not {greatest}");
}

fn rms(errors: impl Iterator<Item = u8>) -> f32 {
    let squares: Vec<_> = errors.map(|error| f64::from(error).powi(2)).collect();
    (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt() as f32
}

/// The RMS error of the slopes that have data, in the rings whose distance from the texture's edge is in `rings`.
fn slope_error(decoded: &HeightTile, tile: &HeightTile, rings: std::ops::Range<usize>) -> f32 {
    let ring =
        |index: usize| [index % TEXELS, index / TEXELS].map(|at| at.min(TEXELS - 1 - at)).into_iter().min().unwrap();
    let pairs = decoded.relief.values.iter().zip(&tile.relief.values).enumerate();
    let shown = pairs.filter(|(index, (_, texel))| rings.contains(&ring(*index)) && texel[2] > 0);
    rms(shown.flat_map(|(_, (a, b))| [a[0].abs_diff(b[0]), a[1].abs_diff(b[1])]))
}

/// Checks every prefix of a tile's layers, and returns them.
fn checked_layers(tile: &HeightTile, facts: HeightTileFacts) -> Vec<QualityLayer> {
    let layers = encode_heights(tile, facts);
    assert_errors_fall_to_zero(&layers);
    for (index, layer) in layers.iter().enumerate() {
        let decoded = decode_heights(&prefix(&layers, index + 1)).unwrap();
        assert_is_greatest_error(layer.error.max, &decoded.surface.heights, &tile.surface.heights);
        assert_eq!(decoded.surface.coding_error_m(), layer.error.max);
        assert!((slope_error(&decoded, tile, BORDER - 1..TEXELS) - layer.error.texel_rms).abs() < 0.001);
        assert!(decoded.relief.values.iter().zip(&tile.relief.values).all(|(a, b)| a[2] == b[2]), "coverage is exact");
        for (block, true_block) in decoded.surface.bounds.nodes.iter().zip(&tile.surface.bounds.nodes) {
            assert_eq!((block.is_empty(), block.has_voids()), (true_block.is_empty(), true_block.has_voids()));
            assert!(block.low <= true_block.low && block.high >= true_block.high, "{block:?} {true_block:?}");
            let errors = [(block.error, true_block.error), (block.parent_error(), true_block.parent_error())];
            assert!(errors.iter().all(|&(error, least)| (least..=least * 1.25 + 0.001).contains(&error)), "{errors:?}");
        }
        let [range, true_range] = [&decoded, tile].map(|tile| tile.surface.tile_bounds());
        assert_eq!((range.low, range.high), (true_range.low, true_range.high));
        if index + 1 == layers.len() {
            assert!(decoded.encode() == tile.encode() && decoded.surface == tile.surface, "the last layer is exact");
        }
    }
    layers
}

#[test]
fn the_range_coder_returns_what_it_was_given() {
    let mut rng = Rng::with_seed(1);
    for length in 0..300 {
        let mut item = || (rng.u16(1..), rng.bool(), rng.i32(..) >> rng.u32(..32), rng.u32(..) >> rng.u32(..32));
        let items: Vec<_> = (0..length).map(|_| item()).collect();
        let mut encoder = RangeEncoder::new();
        let mut model = bit_models::NumberModel::NEW;
        for &(probability, bit, number, max) in &items {
            encoder.bit_with(probability, bit);
            encoder.signed(&mut model, number);
            encoder.up_to(max, max / 3 * 2);
        }
        let bytes = encoder.finish();
        let mut decoder = RangeDecoder::new(&bytes);
        let mut model = bit_models::NumberModel::NEW;
        for &(probability, bit, number, max) in &items {
            assert_eq!(decoder.bit_with(probability, false), bit);
            assert_eq!(decoder.signed(&mut model, 0), number);
            assert_eq!(decoder.up_to(max, 0), max / 3 * 2);
        }
        assert!(decoder.is_at_end());
    }
}

#[test]
fn a_leaf_reaches_each_round_error_and_then_is_exact() {
    let layers = checked_layers(&HeightTile::from_fn(LEAF, CELL_M, rough_ground), LEAF_FACTS);
    assert!(layers[0].bytes.len() < 2000);
    for figure_m in [0.05, 0.02, 0.01, 0.005] {
        assert!(layers.iter().any(|layer| (0.95 * figure_m..=figure_m).contains(&layer.error.max)), "{figure_m}");
    }
    // The noise alone spans 16 cm, which is 4 bits at a step of 1 cm.
    assert!(bits_per_sample(bytes_within(&layers, CodingError { max: 0.005, ..CodingError::ANY })) < 5.2);
}

#[test]
fn voids_are_exact_from_the_first_layer() {
    let voids: Vec<_> = sample_points().map(|point| with_void(point).is_nan()).collect();
    let layers =
        checked_layers(&HeightTile::from_fn(LEAF, CELL_M, with_void), HeightTileFacts { voids: &voids, ..LEAF_FACTS });
    let samples = decode_samples(&prefix(&layers, 1)).unwrap();
    assert!(samples.iter().map(|sample| sample.is_nan()).eq(voids));
}

#[test]
fn a_merged_tile_gets_its_slopes_long_before_its_exact_heights() {
    let facts = HeightTileFacts { is_leaf: false, ..LEAF_FACTS };
    let layers = checked_layers(&merged_tile(with_void), facts);
    let for_a_view = bytes_within(&layers, CodingError { max: CELL_M as f32 / 4.0, texel_rms: 3.0 });
    assert!(for_a_view * 5 < bytes_within(&layers, CodingError::EXACT));
}

#[test]
fn a_sparse_read_keeps_its_wider_bounds() {
    let mut tile = HeightTile::from_fn(LEAF, CELL_M, rough_ground);
    tile.widen_bounds_for_sparse_read();
    checked_layers(&tile, HeightTileFacts { is_leaf: false, ..LEAF_FACTS });
}

#[test]
fn a_partly_decoded_mesh_is_within_tight_bounds_and_has_no_seam() {
    let leaf = HeightTile::from_fn(LEAF, CELL_M, rough_ground);
    for (tile, is_leaf) in [(leaf, true), (merged_tile(rough_ground), false)] {
        let layers = encode_heights(&tile, HeightTileFacts { is_leaf, ..LEAF_FACTS });
        for count in 1..layers.len() {
            let decoded = decode_heights(&prefix(&layers, count)).unwrap();
            let meshes = BoundsTree::measure(&decoded.surface.heights, &decoded.surface.heights, |_, _| true);
            let blocks = decoded.surface.bounds.nodes.iter().zip(&tile.surface.bounds.nodes).zip(&meshes.nodes);
            for ((block, true_block), mesh) in blocks.take(256).filter(|((block, _), _)| !block.is_empty()) {
                assert!(block.low <= mesh.low && block.high >= mesh.high);
                let slack_m = 2.0 * (decoded.surface.coding_error_m() + block.error) + 0.001;
                assert!(
                    block.has_voids()
                        || block.high - true_block.high <= slack_m && true_block.low - block.low <= slack_m
                );
            }
            let inside = slope_error(&decoded, &tile, BORDER..TEXELS);
            let beyond_edge = slope_error(&decoded, &tile, BORDER - 1..BORDER);
            // The border is rebuilt from rounded slopes, which leaves it up to two steps of a byte off.
            assert!(beyond_edge < 1.5 * inside + 2.5, "layer {count}: {beyond_edge} against {inside}");
        }
    }
}

#[test]
fn rounded_heights_are_exact_in_few_bits_and_shade_with_no_terraces() {
    let heights_only = CodingError { max: 0.0, ..CodingError::ANY };
    let in_centimetres = |point| ((f64::from(rough_ground(point)) * 100.0).round() / 100.0) as f32;
    let layers = checked_layers(&HeightTile::from_fn(LEAF, CELL_M, in_centimetres), LEAF_FACTS);
    assert!(bits_per_sample(bytes_within(&layers, heights_only)) < 5.2);

    let layers = checked_layers(&terraced_tile(), HeightTileFacts { height_step_m: 1.0, ..LEAF_FACTS });
    assert!(bits_per_sample(bytes_within(&layers, heights_only)) < 1.0);
    // The slopes of the terraces themselves are over 20 steps from the filtered ones.
    assert!(layers.iter().all(|layer| layer.error.texel_rms < 5.0));
}

#[test]
fn flat_and_empty_tiles_take_a_few_bytes() {
    let total = |layers: Vec<QualityLayer>| layers.iter().map(|layer| layer.bytes.len()).sum::<usize>();
    for height in [0.0, 1234.567, f32::NAN] {
        assert!(total(checked_layers(&HeightTile::from_fn(LEAF, CELL_M, |_| height), LEAF_FACTS)) < 200, "{height}");
    }
    for color in [[0; 4], [10, 200, 30, 255], [20, 30, 40, 50]] {
        assert!(total(encode_image(&ImageTile(Texels::filled(color)))) < 40);
    }
}

#[test]
fn extreme_samples_are_coded_like_any_others() {
    let cases: [fn(DVec2) -> f32; 7] = [
        |point| if point.x == 77.0 { 1e30 } else { rough_ground(point) },
        |point| if noise(point) > 0.99 { f32::INFINITY * (point.x - 99.5) as f32 } else { with_void(point) },
        |point| f32::MAX * noise(point).round() as f32,
        |point| (noise(point) * 1e-42) as f32,
        |point| (3000.0 + 0.001 * noise(point)) as f32,
        |point| (noise(point) * 1.4).round() as f32 * if point.y == 5.0 { 1.000_1 } else { 1.0 },
        |point| f32::from_bits((noise(point) * f64::from(i32::MAX)) as i32 as u32),
    ];
    for height in cases {
        let samples: Vec<_> =
            sample_points().map(height).map(|sample| if sample.is_nan() { f32::NAN } else { sample }).collect();
        let layers = encode_samples(&samples);
        assert_errors_fall_to_zero(&layers);
        for (index, layer) in layers.iter().enumerate() {
            assert_is_greatest_error(layer.error.max, &decode_samples(&prefix(&layers, index + 1)).unwrap(), &samples);
        }
        let exact = decode_samples(&prefix(&layers, layers.len())).unwrap();
        assert!(exact.iter().zip(&samples).all(|(a, b)| a.to_bits() == b.to_bits()));
        assert!(decode_heights(&prefix(&layers, 1)).is_none(), "samples are not a tile");

        let layers = encode_heights(&HeightTile::from_fn(LEAF, CELL_M, height), LEAF_FACTS);
        for count in [1, layers.len()] {
            assert_is_finite(&decode_heights(&prefix(&layers, count)).unwrap());
        }
    }
}

#[test]
fn every_prefix_of_an_image_has_its_stated_error_and_its_exact_alpha() {
    let opaque = photograph(|_| 255);
    let with_edge = photograph(|point| (100.0 * (200.0 - point.length())).clamp(0.0, 255.0) as u8);
    let translucent = photograph(|point| point.x as u8);
    for tile in [opaque, with_edge, translucent] {
        let layers = encode_image(&tile);
        assert_errors_fall_to_zero(&layers);
        assert!(layers.len() > 3);
        for (index, layer) in layers.iter().enumerate() {
            let decoded = decode_image(&prefix(&layers, index + 1)).unwrap();
            let pairs = || decoded.0.values.iter().zip(&tile.0.values);
            assert!(pairs().all(|(a, b)| a[3] == b[3] && a.iter().all(|&value| value <= a[3])));
            let errors =
                || pairs().filter(|(a, _)| a[3] > 0).flat_map(|(a, b)| [0, 1, 2].map(|at| a[at].abs_diff(b[at])));
            assert_eq!(layer.error.max, f32::from(errors().max().unwrap()));
            assert!((layer.error.texel_rms - rms(errors())).abs() < 0.001);
        }
    }
}

#[test]
fn random_texels_are_exact_in_the_end() {
    let mut rng = Rng::with_seed(2);
    let tile = ImageTile(Texels::new((0..TEXELS * TEXELS).map(|_| rng.u32(..).to_le_bytes()).collect()));
    let layers = encode_image(&tile);
    assert!(decode_image(&prefix(&layers, layers.len())).unwrap().0 == tile.0);
}

#[test]
fn a_packed_tile_is_unchanged_and_derived_slopes_are_packed_as_zeros() {
    let any_bits = |point| f32::from_bits((noise(point) * f64::from(i32::MAX)) as i32 as u32);
    let leaves = [rough_ground, with_void, any_bits].map(|height| HeightTile::from_fn(LEAF, CELL_M, height));
    let slope_planes = &pack_heights(&leaves[0], CELL_M as f32)[4 * TEXELS * TEXELS..][..4 * TEXELS * TEXELS];
    let border_bytes = 4 * (TEXELS.pow(2) - (TEXELS - 2 * BORDER - 2).pow(2));
    assert!(slope_planes.iter().filter(|&&byte| byte != 0).count() < border_bytes);
    for tile in leaves.into_iter().chain([merged_tile(with_void), terraced_tile()]) {
        let packed = pack_heights(&tile, CELL_M as f32);
        assert!(unpack_heights(&packed).unwrap().encode() == tile.encode());
        assert!(unpack_heights(&packed[1..]).is_none());
    }
    let image = photograph(|point| point.x as u8);
    assert!(unpack_image(&pack_image(&image)).unwrap().0 == image.0);
    assert!(unpack_image(&pack_image(&image)[1..]).is_none());
}

/// Published files and servers on other platforms hold these bytes, so a change of them needs a new `CODING_VERSION`.
#[test]
fn the_bytes_of_the_layers_are_pinned() {
    let ground = |point: DVec2| (point.x * (300.0 - point.y) / 900.0 + 0.1 * noise(point)) as f32;
    let texel =
        |index: usize| [index / TEXELS / 2, index % TEXELS / 2, index * index % 11, 255].map(|value| value as u8);
    let tiles = [
        encode_heights(&HeightTile::from_fn(LEAF, CELL_M, ground), LEAF_FACTS),
        encode_heights(&merged_tile(ground), HeightTileFacts { is_leaf: false, ..LEAF_FACTS }),
        encode_heights(
            &HeightTile::from_fn(LEAF, CELL_M, |point| ground(point).round()),
            HeightTileFacts { height_step_m: 1.0, ..LEAF_FACTS },
        ),
        encode_image(&ImageTile(Texels::new((0..TEXELS * TEXELS).map(texel).collect()))),
    ];
    let bytes = tiles.iter().flatten().flat_map(|layer| &layer.bytes);
    let checksum = bytes.fold(0_u64, |sum, &byte| sum.wrapping_mul(1_000_003).wrapping_add(byte.into()));
    assert_eq!((CODING_VERSION, checksum), (3, 4_733_942_920_841_066_685));
}

pub(super) fn assert_is_finite(tile: &HeightTile) {
    assert!(tile.surface.heights.iter().all(|height| height.is_finite()) && tile.surface.coding_error_m().is_finite());
    for block in &tile.surface.bounds.nodes {
        assert!(block.is_empty() || block.low.is_finite() && block.high.is_finite());
        assert!([block.error, block.parent_error()].iter().all(|error| (0.0..=f32::MAX).contains(error)));
    }
}

/// A prefix of `layers` in which a few bytes are changed, or a layer is cut short, dropped or repeated.
fn damaged(layers: &[QualityLayer], rng: &mut Rng) -> Vec<Vec<u8>> {
    let mut layers: Vec<_> = layers[..rng.usize(1..=layers.len())].iter().map(|layer| layer.bytes.clone()).collect();
    let index = [0, rng.usize(..layers.len()), layers.len() - 1][rng.usize(..3)];
    let length = layers[index].len();
    match rng.u8(..8) {
        0 => layers[index].truncate(rng.usize(..length)),
        1 => drop(layers.remove(index)),
        2 => layers.insert(index, layers[index].clone()),
        3..=5 => layers[index][rng.usize(..length.min(48))] ^= 1 << rng.u8(..8),
        _ => layers[index][rng.usize(..length)] = rng.u8(..),
    }
    layers
}

#[test]
fn damaged_layers_are_refused_or_give_a_finite_tile() {
    let mut rng = Rng::with_seed(3);
    let tiles = [
        encode_heights(&HeightTile::from_fn(LEAF, CELL_M, with_void), LEAF_FACTS),
        encode_heights(&merged_tile(rough_ground), HeightTileFacts { is_leaf: false, ..LEAF_FACTS }),
        encode_heights(&terraced_tile(), HeightTileFacts { height_step_m: 1.0, ..LEAF_FACTS }),
        encode_image(&photograph(|point| point.x as u8)),
    ];
    let mut refused = 0;
    for layers in tiles.iter().cycle().take(400) {
        let layers = damaged(layers, &mut rng);
        let layers: Vec<_> = layers.iter().map(Vec::as_slice).collect();
        let heights = decode_heights(&layers).inspect(assert_is_finite);
        let image = decode_image(&layers).inspect(|image| assert_eq!(image.0.values.len(), TEXELS * TEXELS));
        refused += usize::from(heights.is_none() && image.is_none());
    }
    assert!(refused > 300, "{refused}");
    assert!(decode_heights(&[]).is_none() && decode_samples(&[]).is_none() && decode_image(&[]).is_none());
}
