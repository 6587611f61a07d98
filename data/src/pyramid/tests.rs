//! Tests of imagery blending and of cancelled build passes, on small GeoTIFFs.
//!
//! The reference for a blend is a single pyramid in which all the rasters are composited before they are merged.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use escarp_core::{Error, Grid, Progress, TileKey};
use escarp_scene::{Layer, Role};
use escarp_tiles::{BORDER, ImageTile, TEXELS, TileSource};
use gdal::DriverManager;
use gdal::raster::Buffer;
use glam::DVec2;
use tempfile::TempDir;

use super::{ImageryLayer, Pyramid, PyramidInput};
use crate::cache::Cache;
use crate::source::{Mosaic, ProjectedRaster, Raster};
use crate::space::{Crs, LocalFrame};

const GRID: Grid = Grid { origin: DVec2::new(500_000.0, 4_000_000.0), cell_m: 1.0, size: DVec2::splat(1024.0) };
const ROOT: TileKey = TileKey { level: 2, x: 0, y: 0 };
const CRS: &str = "EPSG:32633";

struct ImageryFixture {
    folder: TempDir,
    frame: LocalFrame,
    cache: Cache,
}

impl ImageryFixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let crs = Crs::parse(CRS).unwrap();
        let frame = LocalFrame {
            map_crs: crs.clone(),
            crs,
            sample: GRID.origin.into(),
            cell_m: GRID.cell_m,
            true_north: 0.0,
            place: None,
            is_true_to_scale: true,
        };
        Self { cache: Cache::at(folder.path().join("cache")), folder, frame }
    }

    /// A square image whose north-west corner is `corner_m` east and south of the grid's. Its red and green vary by up
    /// to 20 for each pixel, so that a misplaced texel is noticed.
    fn raster(&self, name: &str, corner_m: f64, pixel_m: f64, side: usize, blue: u8) -> Arc<Raster> {
        let path = self.folder.path().join(name).with_extension("tif");
        let mut dataset = DriverManager::get_driver_by_name("GTiff").unwrap().create(&path, side, side, 3).unwrap();
        let corner = GRID.to_scene(DVec2::splat(corner_m));
        dataset.set_geo_transform(&[corner.x, pixel_m, 0.0, corner.y, 0.0, -pixel_m]).unwrap();
        dataset.set_projection(self.frame.crs.wkt()).unwrap();
        let wave = |position: usize| (128.0 + 100.0 * (position as f32 / 5.0).sin()) as u8;
        for channel in 0..3 {
            let values = (0..side * side).map(|index| [wave(index % side), wave(index / side), blue][channel]);
            let mut buffer = Buffer::new((side, side), values.collect());
            dataset.rasterband(channel + 1).unwrap().write((0, 0), (side, side), &mut buffer).unwrap();
        }
        drop(dataset);
        let layer = Layer { path, role: Some(Role::Imagery), ..Layer::default() };
        Mosaic::load(&layer, &self.cache, &Progress::default()).unwrap().main().clone()
    }

    /// Covers the grid at level 0, with pixels that are not aligned with the grid's cells.
    fn base(&self) -> Arc<Raster> {
        self.raster("base", -0.7, 1.0, 1026, 40)
    }

    /// Covers 128 m at level -2.
    fn inset(&self) -> Arc<Raster> {
        self.raster("inset", 300.1, 0.25, 512, 220)
    }

    fn input(&self, raster: &Arc<Raster>) -> PyramidInput {
        let projected = ProjectedRaster::new(raster.clone(), &self.frame).unwrap();
        let footprint = projected.footprint(GRID.rect_to_scene(GRID.rect()));
        PyramidInput::new(projected, footprint)
    }

    fn blend(
        &self,
        layers: &[(&Arc<Raster>, f64)],
        previous: Option<&Arc<Pyramid<ImageTile>>>,
    ) -> Arc<Pyramid<ImageTile>> {
        let layers = layers.iter().map(|&(raster, opacity)| ImageryLayer { inputs: vec![self.input(raster)], opacity });
        Pyramid::blend(&self.frame, GRID, layers.collect(), &self.cache, previous).unwrap()
    }

    /// A prepared reference, in a cache of its own.
    fn composite(&self, layers: &[(&Arc<Raster>, f64)]) -> Pyramid<ImageTile> {
        let inputs = layers.iter().map(|&(raster, opacity)| PyramidInput { opacity, ..self.input(raster) });
        let pyramid = Pyramid::new(&self.frame, GRID, inputs.collect(), &Cache::at(self.folder.path().join("other")));
        pyramid.prepare().unwrap();
        pyramid
    }

    fn cached_file_count(&self) -> usize {
        self.cache.usage().unwrap().files
    }
}

/// The tiles that contain a point of the inset near its edge, from `finest_level` up to the root.
fn tiles_at_inset(finest_level: i32) -> impl Iterator<Item = TileKey> {
    (finest_level..=ROOT.level).map(|level| TileKey::containing(level, DVec2::splat(310.0)))
}

/// The mean and the greatest difference between the channels of two pyramids' tiles, without the borders.
fn difference(a: &Pyramid<ImageTile>, b: &Pyramid<ImageTile>, key: TileKey) -> (f64, u8) {
    let [a, b] = [a, b].map(|pyramid| pyramid.tile(key).unwrap().0.values);
    let interior = BORDER..TEXELS - BORDER;
    let indices = interior.clone().flat_map(|y| interior.clone().map(move |x| y * TEXELS + x));
    let differences: Vec<u8> =
        indices.flat_map(|index| [0, 1, 2, 3].map(|channel| a[index][channel].abs_diff(b[index][channel]))).collect();
    let sum: f64 = differences.iter().copied().map(f64::from).sum();
    (sum / differences.len() as f64, differences.into_iter().max().unwrap())
}

#[test]
fn a_single_opaque_layer_keeps_its_texels() {
    let fixture = ImageryFixture::new();
    let base = fixture.base();
    let blend = fixture.blend(&[(&base, 1.0)], None);
    let provisional = <ImageTile as super::RasterTile>::read(&blend.sources, ROOT).unwrap();
    assert!(!blend.is_final(ROOT) && blend.tile(ROOT).unwrap().0 == provisional.0);
    blend.prepare().unwrap();
    let reference = fixture.composite(&[(&base, 1.0)]);
    for key in tiles_at_inset(0) {
        assert!(blend.tile(key).unwrap().0 == reference.tile(key).unwrap().0, "{key:?}");
    }
}

#[test]
fn layers_of_different_resolution_and_extent_blend_like_a_composite() {
    let fixture = ImageryFixture::new();
    let base = fixture.base();
    let inset = fixture.inset();
    for layers in [[(&base, 1.0), (&inset, 0.5)], [(&inset, 1.0), (&base, 0.25)], [(&inset, 0.5), (&base, 1.0)]] {
        let blend = fixture.blend(&layers, None);
        blend.prepare().unwrap();
        let reference = fixture.composite(&layers);
        assert_eq!(blend.sources.texel_shift, reference.sources.texel_shift);
        assert_eq!(blend.coverage().leaves(), reference.coverage().leaves());
        assert_eq!(blend.sources.laid[1].opacity, layers[1].1);
        let leaves = [TileKey::containing(-2, DVec2::splat(310.0)), TileKey { level: 0, x: 3, y: 3 }];
        assert_eq!(leaves.map(|key| difference(&blend, &reference, key).1), [0, 0]);
        // A merged tile of a coarse layer is interpolated once, and the reference is averaged from finer tiles.
        for key in tiles_at_inset(-1) {
            let (mean, max) = difference(&blend, &reference, key);
            assert!(mean < 2.5 && max <= 12, "{key:?}: {mean}, {max}");
        }
    }
}

#[test]
fn a_layer_in_strips_is_resampled_from_its_stored_leaves() {
    let fixture = ImageryFixture::new();
    // These pixels are 0.4 of their width from the blend's texels, so even the leaves must be resampled.
    let mut base = fixture.raster("strips", -0.3, 1.0, 1026, 40);
    Arc::get_mut(&mut base).unwrap().layout.strip_row_bytes = Some(3 * 1026);
    let inset = fixture.inset();
    let layers = [(&base, 1.0), (&inset, 0.5)];
    let blend = fixture.blend(&layers, None);
    blend.prepare().unwrap();
    let reference = fixture.composite(&layers);
    for key in tiles_at_inset(-2).take(3) {
        let (mean, max) = difference(&blend, &reference, key);
        assert!(mean < 0.5 && max <= 3, "{key:?}: {mean}, {max}");
    }
}

#[test]
fn a_change_of_opacity_order_or_visibility_gives_new_tiles_and_needs_no_pass() {
    let fixture = ImageryFixture::new();
    let base = fixture.base();
    let inset = fixture.inset();
    let first = fixture.blend(&[(&base, 1.0), (&inset, 1.0)], None);
    assert!(!first.is_prepared() && first.progress.fraction_done() == 0.0);
    first.prepare().unwrap();
    assert_eq!(first.progress.fraction_done(), 1.0);

    let mut ids = vec![first.id()];
    for layers in
        [&[(&base, 1.0), (&inset, 0.5)][..], &[(&inset, 1.0), (&base, 1.0)], &[(&base, 1.0)], &[(&inset, 1.0)]]
    {
        // With no previous pyramid, the layers can only be found in the cache, by their own ids.
        let changed = fixture.blend(layers, None);
        assert!(changed.is_prepared() && !ids.contains(&changed.id()));
        ids.push(changed.id());
    }
    assert_eq!(fixture.cached_file_count(), 2);
    assert!(Arc::ptr_eq(&first, &fixture.blend(&[(&base, 1.0), (&inset, 1.0)], Some(&first))));
}

#[test]
fn a_tile_is_provisional_only_where_an_unprepared_layer_is() {
    let fixture = ImageryFixture::new();
    let base = fixture.base();
    fixture.blend(&[(&base, 1.0)], None).prepare().unwrap();
    let blend = fixture.blend(&[(&base, 1.0), (&fixture.inset(), 1.0)], None);
    let finals: Vec<_> = tiles_at_inset(-2).map(|key| blend.is_final(key)).collect();
    assert_eq!(finals, [true, true, false, false, false]);
    assert!(blend.is_final(TileKey { level: 1, x: 1, y: 1 }));
}

#[test]
fn a_remote_layer_gets_no_pass_but_a_local_layer_beside_it_does() {
    let fixture = ImageryFixture::new();
    let mut remote = fixture.base();
    Arc::get_mut(&mut remote).unwrap().layout.is_remote = true;
    assert!(fixture.blend(&[(&remote, 1.0)], None).is_prepared());
    let blend = fixture.blend(&[(&remote, 1.0), (&fixture.inset(), 1.0)], None);
    blend.prepare().unwrap();
    assert_eq!(fixture.cached_file_count(), 1);
    let root = blend.tile(ROOT).unwrap().0;
    let blue_at = |in_grid: usize| root.values[(BORDER + in_grid / 4) * (TEXELS + 1)][2];
    assert_eq!([blue_at(100), blue_at(360)], [40, 220]);
}

#[test]
fn a_cancelled_pass_is_continued_by_the_next_caller() {
    let fixture = ImageryFixture::new();
    let base = fixture.base();
    let first = fixture.blend(&[(&base, 0.5)], None);
    let stored = &first.layers[0].stored;
    // The check is called once for the lock, and then before each of the 16 leaves.
    let checks = AtomicUsize::new(0);
    let cancel_after_five_leaves = || if checks.fetch_add(1, Relaxed) <= 5 { Ok(()) } else { Err(Error::Cancelled) };
    assert_eq!(stored.prepare(&cancel_after_five_leaves), Err(Error::Cancelled));

    let second = fixture.blend(&[(&base, 1.0)], Some(&first));
    assert_eq!(second.progress.fraction_done(), 5.0 / 16.0);
    checks.store(0, Relaxed);
    let count_checks = || {
        checks.fetch_add(1, Relaxed);
        Ok(())
    };
    stored.prepare(&count_checks).unwrap();
    assert_eq!(checks.into_inner(), 1 + 11);
    assert!(second.is_prepared());
    assert!(second.tile(ROOT).unwrap().0 == fixture.composite(&[(&base, 1.0)]).tile(ROOT).unwrap().0);
}

#[test]
fn a_pass_is_cancelled_through_the_callers_progress_or_the_pyramids() {
    let fixture = ImageryFixture::new();
    let base = fixture.base();
    let first = fixture.blend(&[(&base, 1.0)], None);
    let cancelled = Progress::default();
    cancelled.cancel();
    assert_eq!(first.prepare_with(&cancelled), Err(Error::Cancelled));
    first.progress.cancel();
    assert_eq!(first.prepare(), Err(Error::Cancelled));
    // The layer itself is not cancelled.
    fixture.blend(&[(&base, 0.5)], Some(&first)).prepare().unwrap();
    assert!(first.is_prepared());
}

#[test]
fn every_layer_falls_back_to_sparse_reads_if_the_cache_cannot_be_written() {
    let fixture = ImageryFixture::new();
    let blend = fixture.blend(&[(&fixture.base(), 1.0), (&fixture.inset(), 1.0)], None);
    // A folder in the place of a layer's file makes the last step of its pass fail.
    for layer in &blend.layers {
        let name = format!("{:016x}.escarp-tiles", layer.stored.id.0);
        std::fs::create_dir_all(fixture.cache.folder().join(name)).unwrap();
    }
    assert!(matches!(blend.prepare(), Err(Error::Cache(_))));
    assert!(blend.is_prepared() && blend.tile(ROOT).is_ok());
}
