use escarp_core::Error;
use escarp_scene::{Altitude, Color};
use glam::DVec3;

use super::*;
use crate::cache::Cache;
use crate::source::{Feature, Geometry};

const MILLIMETRES: Decimals = Decimals { xy: 3, z: 3 };

/// Changes a few bytes of `bytes`, or cuts it short. Most changes are made to one column before it is compressed, since
/// zstd would refuse them otherwise.
pub fn mutated(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut frames = Vec::new();
    let mut rest = bytes;
    while !rest.is_empty() {
        let (frame, after) = rest.split_at(zstd::zstd_safe::find_frame_compressed_size(rest).unwrap());
        frames.push(frame.to_vec());
        rest = after;
    }
    let index = random.usize(..frames.len());
    let is_compressed = random.u8(..8) == 0;
    let mut column = if is_compressed { frames[index].clone() } else { zstd::decode_all(&frames[index][..]).unwrap() };
    for _ in 0..random.usize(1..4) {
        let near_start = random.usize(..column.len().clamp(1, 24));
        let position = if random.bool() { near_start } else { random.usize(..column.len().max(1)) }.min(column.len());
        match random.u8(..8) {
            0 => column.truncate(position),
            1 => drop(column.splice(position..position, [0xff; 4])),
            _ => column.get_mut(position).into_iter().for_each(|byte| *byte = random.u8(..)),
        }
    }
    frames[index] = if is_compressed { column } else { zstd::bulk::compress(&column, 1).unwrap() };
    frames.concat()
}

fn packed(features: &[Feature], decimals: Decimals) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let mut packer = FeaturePacker::new(PartFile::new(&Cache::at(folder.path())).unwrap(), 2, decimals);
    for (row, feature) in features.iter().enumerate() {
        packer.add(feature.clone(), row, Error::Analysis).unwrap();
    }
    let file = packer.finish().unwrap();
    (0..file.part_count()).map(|index| file.read(index).unwrap().unwrap()).collect()
}

fn unpacked(parts: &[Vec<u8>]) -> Vec<(Feature, usize)> {
    parts.iter().flat_map(|part| unpack_features(part, 2).unwrap()).collect()
}

fn random_features(count: usize, random: &mut fastrand::Rng) -> Vec<Feature> {
    let feature = |row: usize| {
        let mut point = DVec3::new(5e5 + random.f64() * 1e4, 5e6 + random.f64() * 1e4, random.f64() * 100.0);
        let mut path = |length: usize| -> Vec<_> {
            let step = |_| {
                point += DVec3::new(random.f64(), random.f64(), 0.1) * 10.0;
                point
            };
            (0..length).map(step).collect()
        };
        let closed = |ring: Vec<DVec3>| [&ring[..], &ring[..1]].concat();
        let parts = match row % 6 {
            0 => vec![Geometry::Point(path(1)[0]), Geometry::Text(path(1)[0])],
            1 => vec![Geometry::Polygon(vec![closed(path(9)), closed(path(3))])],
            2 => vec![Geometry::Hatch(path(6))],
            3 => Vec::new(),
            _ => vec![Geometry::Line(path(1 + row % 50))],
        };
        Feature {
            is_damaged: parts.is_empty(),
            parts,
            values: vec![format!("Straße {row}"), String::new()],
            color: row.is_multiple_of(2).then_some(Color([1, 2, row as u8])),
            altitude: row.is_multiple_of(3).then_some(Altitude::AboveGround),
            height_m: row.is_multiple_of(5).then_some(row as f64 / 7.0),
            lacks_z: row.is_multiple_of(7),
        }
    };
    (0..count).map(feature).collect()
}

#[test]
fn features_come_back_in_order_with_every_vertex_within_half_a_millimetre() {
    let features = random_features(6000, &mut fastrand::Rng::with_seed(1));
    let parts = packed(&features, MILLIMETRES);
    assert!(parts.len() > 2 && parts.iter().all(|part| part.len() < 300_000));
    let unpacked = unpacked(&parts);
    assert_eq!(unpacked.len(), features.len());
    for (row, (original, (mut copy, style))) in features.into_iter().zip(unpacked).enumerate() {
        assert_eq!(style, row);
        for (point, original_point) in copy.points_mut().zip(original.points()) {
            assert!(point.abs_diff_eq(original_point, 0.000_501));
            *point = original_point;
        }
        assert_eq!(format!("{copy:?}"), format!("{original:?}"));
    }
}

#[test]
fn decimal_coordinates_and_those_that_cannot_be_rounded_come_back_exactly() {
    let heights = [0.0, 12.34, -1e38, f64::INFINITY, 1e-9, 0.25, f64::NAN];
    let line = heights.map(|z| DVec3::new(538_653.27, -5_256_749.1, z));
    let feature = Feature { parts: vec![Geometry::Line(line.into())], ..Feature::default() };
    let (copy, _) = &unpacked(&packed(std::slice::from_ref(&feature), MILLIMETRES))[0];
    assert_eq!(format!("{:?}", copy.parts), format!("{:?}", feature.parts));
}

#[test]
fn a_smooth_line_takes_under_a_fifth_of_its_size_in_a_shapefile() {
    let vertex = |index: i32| DVec3::new(f64::from(index) * 7.3, (f64::from(index) / 40.0).sin() * 900.0, 0.0);
    let feature = Feature { parts: vec![Geometry::Line((0..5000).map(vertex).collect())], ..Feature::default() };
    assert!(packed(&[feature], MILLIMETRES).concat().len() < 5000 * 16 / 5);
}

#[test]
fn a_damaged_part_is_refused_or_gives_features_that_can_be_drawn() {
    let random = &mut fastrand::Rng::with_seed(2);
    let part = packed(&random_features(30, random), MILLIMETRES).remove(0);
    let results: Vec<_> = (0..3000).map(|_| unpack_features::<usize>(&mutated(&part, random), 2)).collect();
    assert!(results.iter().any(Option::is_none) && results.iter().any(Option::is_some));
    for (feature, _) in results.into_iter().flatten().flatten() {
        assert!(feature.values.len() == 2 && feature.parts.iter().all(|part| part.points().next().is_some()));
    }
}

#[test]
fn a_column_that_expands_past_the_limit_is_refused() {
    let bytes = ColumnWriter::single(&vec![0_u8; 1 << 20]);
    assert!(bytes.len() < 100 && ColumnReader::new(&bytes, 1 << 20).take::<Vec<u8>>().is_none());
    assert!(ColumnReader::new(&bytes, 2 << 20).take::<Vec<u8>>().is_some());
}
