//! Loads documents whose files the tests write: statuses, diagnostics, and when the frame may change.

use std::path::PathBuf;

use escarp_core::{Diagnostic, DiagnosticCode, Error, LayerId, Progress, Severity};
use escarp_scene::{Author, Document, Layer};
use gdal::DriverManager;
use gdal::raster::Buffer;
use glam::DVec2;
use tempfile::TempDir;

use super::{ElevationStatus, LayerStatus, LoadRequest, LoadedLayers};
use crate::cache::Cache;
use crate::space::{Crs, LocalFrame, set_frame};

const DEM_SIDE: usize = 40;
const VOID: f32 = -9999.0;
/// The north-west corner of the DEMs, in UTM zone 31N.
const CORNER: DVec2 = DVec2::new(500_000.0, 5_000_000.0);

struct TestDocument {
    folder: TempDir,
    cache: Cache,
    document: Document,
}

impl TestDocument {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { cache: Cache::at(folder.path().join("cache")), folder, document: Document::default() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn add_layer(&mut self, name: &str) -> LayerId {
        let layer = Layer::from_path(&self.path(name));
        self.document.draft(Author::LOCAL).add_layers([layer])[0]
    }

    /// Writes a DEM whose north-west corner is `CORNER`. `height` takes a pixel's column and row.
    fn write_dem(&self, name: &str, cell_m: f64, height: impl Fn(usize, usize) -> f32) {
        crate::driver::initialise();
        let tiff = DriverManager::get_driver_by_name("GTiff").unwrap();
        let mut file = tiff.create_with_band_type::<f32, _>(self.path(name), DEM_SIDE, DEM_SIDE, 1).unwrap();
        file.set_geo_transform(&[CORNER.x, cell_m, 0.0, CORNER.y, 0.0, -cell_m]).unwrap();
        file.set_projection(Crs::parse("EPSG:32631").unwrap().wkt()).unwrap();
        let values = (0..DEM_SIDE * DEM_SIDE).map(|index| height(index % DEM_SIDE, index / DEM_SIDE)).collect();
        let mut band = file.rasterband(1).unwrap();
        band.set_no_data_value(Some(VOID.into())).unwrap();
        band.write((0, 0), (DEM_SIDE, DEM_SIDE), &mut Buffer::new((DEM_SIDE, DEM_SIDE), values)).unwrap();
    }

    fn add_dem(&mut self, name: &str, cell_m: f64) -> LayerId {
        self.write_dem(name, cell_m, |_, _| 100.0);
        self.add_layer(name)
    }

    /// Adds two points that lie on the DEMs, in a file that states no CRS.
    fn add_points(&mut self) -> LayerId {
        std::fs::write(self.path("points.csv"), "x,y\n500010,4999990\n500030,4999970\n").unwrap();
        self.add_layer("points.csv")
    }

    fn request(&self) -> LoadRequest<'_> {
        LoadRequest::new(&self.document, &self.cache)
    }

    /// Loads the document, and stores the chosen frame in it, as a session does.
    fn load_and_set_frame(&mut self) -> (LoadedLayers, LocalFrame) {
        let loaded = load(self.request());
        let frame = frame_of(&loaded);
        set_frame(&mut self.document, &frame);
        (loaded, frame)
    }
}

fn load(request: LoadRequest) -> LoadedLayers {
    LoadedLayers::load(request, &Progress::default()).unwrap()
}

fn frame_of(loaded: &LoadedLayers) -> LocalFrame {
    loaded.site.as_ref().unwrap().frame.clone()
}

#[test]
fn each_layer_has_its_own_status() {
    let mut fixture = TestDocument::new();
    fixture.add_dem("dem.tif", 10.0);
    let missing = fixture.add_layer("missing.shp");
    let loaded = load(fixture.request());
    fixture.add_points();
    let statuses: Vec<_> = fixture.document.layers.iter().map(|entry| loaded.status(entry)).collect();
    let [LayerStatus::Ready, LayerStatus::Failed(failure), LayerStatus::Loading] = &statuses[..] else {
        panic!("{statuses:?}");
    };
    assert_eq!(failure.layer, Some(missing));
    assert_eq!(failure.path, Some(fixture.path("missing.shp")));
    assert!(!loaded.is_current_for(&fixture.document));
}

#[test]
fn a_warning_has_a_code_and_the_setting_that_corrects_it() {
    let mut fixture = TestDocument::new();
    fixture.add_dem("dem.tif", 10.0);
    let points = fixture.add_points();
    let loaded = load(fixture.request());
    let open_layer = loaded.layer(points).unwrap();
    let mut warnings = loaded.diagnostics(open_layer);
    warnings.retain(|diagnostic| diagnostic.severity == Severity::Warning);
    let [warning] = &warnings[..] else { panic!("{warnings:?}") };
    assert_eq!(warning.code, DiagnosticCode::Crs);
    assert_eq!(warning.layer, Some(points));
    assert_eq!(warning.setting.as_deref(), Some("crs"));
    assert_eq!(open_layer.findings.warnings, std::slice::from_ref(&warning.message));
}

#[test]
fn a_known_failure_leaves_its_layer_out_and_its_files_are_still_watched() {
    let mut fixture = TestDocument::new();
    fixture.add_dem("dem.tif", 10.0);
    let points = fixture.add_points();
    std::fs::write(fixture.path("points.prj"), Crs::parse("EPSG:32631").unwrap().wkt()).unwrap();
    let first = load(fixture.request());
    let failures = [first.failure_for(&Error::damaged(&fixture.path("points.csv"), "a bad row")).unwrap()];
    let second = load(fixture.request().with_previous(&first).with_known_failures(&failures));
    assert_eq!(second.status(&fixture.document.layers[1]), LayerStatus::Failed(failures[0].clone()));
    assert!(second.site.as_ref().unwrap().vectors.is_empty());
    assert!(second.is_current_for(&fixture.document));
    assert!(!second.layer(points).unwrap().is_outdated());
    std::fs::remove_file(fixture.path("points.prj")).unwrap();
    assert!(second.layer(points).unwrap().is_outdated());
}

#[test]
fn cancelling_one_layer_fails_that_layer_and_cancelling_the_load_fails_the_load() {
    let mut fixture = TestDocument::new();
    fixture.add_dem("dem.tif", 10.0);
    let failures = [Diagnostic::from(Error::Cancelled).with_layer(fixture.add_points())];
    assert_eq!(load(fixture.request().with_known_failures(&failures)).failures().count(), 1);
    let progress = Progress::default();
    progress.cancel();
    assert_eq!(LoadedLayers::load_with_height_range(fixture.request(), &progress).err(), Some(Error::Cancelled));
}

#[test]
fn a_dem_that_is_all_void_fails_and_the_other_layers_stay() {
    let mut fixture = TestDocument::new();
    fixture.write_dem("dem.tif", 10.0, |_, _| VOID);
    let dem = fixture.add_layer("dem.tif");
    fixture.add_points();
    let (loaded, bounds) = LoadedLayers::load_with_height_range(fixture.request(), &Progress::default()).unwrap();
    assert_eq!(loaded.failures().map(|failure| failure.layer).collect::<Vec<_>>(), [Some(dem)]);
    assert!(bounds.is_some());
    assert_eq!(loaded.site.unwrap().vectors.len(), 1);
}

#[test]
fn the_frame_is_kept_while_its_dem_is_missing_and_changes_when_that_layer_is_removed() {
    let mut fixture = TestDocument::new();
    let wide = fixture.add_dem("wide_dem.tif", 10.0);
    fixture.add_dem("fine_dem.tif", 2.0);
    let (first, frame) = fixture.load_and_set_frame();
    assert_eq!(frame.cell_m, 10.0);
    std::fs::remove_file(fixture.path("wide_dem.tif")).unwrap();
    let second = load(fixture.request().with_previous(&first));
    assert_eq!(frame_of(&second), frame);
    assert_eq!(frame_of(&load(fixture.request())), frame, "a project that is opened with the file missing");
    fixture.document.draft(Author::LOCAL).remove_layer(wide);
    assert_eq!(frame_of(&load(fixture.request().with_previous(&second))).cell_m, 2.0);
}

#[test]
fn a_failed_layer_that_is_not_the_source_of_the_frame_lets_the_frame_change() {
    let mut fixture = TestDocument::new();
    let wide = fixture.add_dem("wide_dem.tif", 10.0);
    fixture.add_dem("fine_dem.tif", 2.0);
    fixture.add_layer("missing.tif");
    let (first, _) = fixture.load_and_set_frame();
    fixture.document.draft(Author::LOCAL).remove_layer(wide);
    assert_eq!(frame_of(&load(fixture.request().with_previous(&first))).cell_m, 2.0);
}

#[test]
fn a_changed_file_gets_a_new_frame_only_if_the_caller_allows_it() {
    let mut fixture = TestDocument::new();
    fixture.add_dem("dem.tif", 10.0);
    let (first, frame) = fixture.load_and_set_frame();
    fixture.write_dem("dem.tif", 4.0, |_, _| 250.0);
    let request = fixture.request().with_previous(&first);
    let kept = load(request.with_may_choose_frame(false));
    assert_eq!(frame_of(&kept), frame);
    assert_eq!(kept.site.unwrap().probe(CORNER + DVec2::new(50.0, -50.0)), Ok(Some(250.0)));
    assert_eq!(frame_of(&load(request)).cell_m, 4.0);
}

#[test]
fn flat_terrain_is_built_in_the_frame_of_a_dem_that_failed() {
    let mut fixture = TestDocument::new();
    fixture.add_dem("dem.tif", 10.0);
    let points = fixture.add_points();
    fixture.document.layer_mut(points).unwrap().crs = Some("EPSG:32631".into());
    let (first, frame) = fixture.load_and_set_frame();
    std::fs::write(fixture.path("dem.tif"), "not a raster").unwrap();
    let request = fixture.request().with_previous(&first);
    let (second, _) = LoadedLayers::load_with_height_range(request, &Progress::default()).unwrap();
    let site = second.site.unwrap();
    assert_eq!(site.frame, frame);
    assert!(site.heights_are == ElevationStatus::Absent);
    assert_eq!(site.probe(CORNER + DVec2::new(20.0, -20.0)), Ok(Some(0.0)));
}

#[test]
fn a_layer_with_no_crs_stays_in_place_while_the_only_dem_is_missing() {
    let mut fixture = TestDocument::new();
    fixture.add_dem("dem.tif", 10.0);
    let points = fixture.add_points();
    let (first, frame) = fixture.load_and_set_frame();
    std::fs::remove_file(fixture.path("dem.tif")).unwrap();
    let second = load(fixture.request().with_previous(&first));
    assert_eq!(frame_of(&second), frame);
    let entry = fixture.document.layer(points).unwrap();
    assert_eq!(second.extent_of(entry), first.extent_of(entry));
}

#[test]
fn voids_are_filled_from_a_hidden_dem_whatever_it_is_called() {
    let mut fixture = TestDocument::new();
    let filler = fixture.add_dem("old_dem.tif", 10.0);
    let is_void = |column, row| (15..25).contains(&column) && (15..25).contains(&row);
    fixture.write_dem("new_dem.tif", 10.0, |column, row| if is_void(column, row) { VOID } else { 100.0 });
    let dem = fixture.add_layer("new_dem.tif");
    fixture.document.layer_mut(dem).unwrap().fill_from = Some(filler);
    fixture.document.layer_mut(filler).unwrap().visible = false;
    fixture.document.layer_mut(filler).unwrap().name = "renamed dem".into();
    let loaded = load(fixture.request());
    assert_eq!(loaded.layer(dem).unwrap().layer.fill_from.as_deref(), Some("renamed dem"));
    let (height_m, is_filled) =
        loaded.site.unwrap().sample_height(CORNER + DVec2::new(200.0, -200.0)).unwrap().unwrap();
    assert!(is_filled && (height_m - 100.0).abs() < 0.01, "{height_m}");

    fixture.document.draft(Author::LOCAL).remove_layer(filler);
    let without_filler = load(fixture.request());
    let open_layer = without_filler.layer(dem).unwrap();
    assert!(open_layer.is_shown());
    let is_about_filling = |warning: &Diagnostic| warning.setting.as_deref() == Some("fill_from");
    assert!(without_filler.diagnostics(open_layer).iter().any(is_about_filling));

    let points = fixture.add_points();
    fixture.document.layer_mut(dem).unwrap().fill_from = Some(points);
    let failure = load(fixture.request()).failures().next().cloned().unwrap();
    assert_eq!(failure.code, DiagnosticCode::NeedsSetting);
    assert_eq!(failure.setting.as_deref(), Some("fill_from"));
}

#[test]
fn a_load_with_nan_as_nodata_is_current() {
    let mut fixture = TestDocument::new();
    let dem = fixture.add_dem("dem.tif", 10.0);
    fixture.document.layer_mut(dem).unwrap().nodata = Some(f64::NAN);
    let loaded = load(fixture.request());
    assert!(loaded.is_current_for(&fixture.document));
    assert_eq!(loaded.status(&fixture.document.layers[0]), LayerStatus::Ready);
}

#[test]
fn an_attribution_shared_by_two_layers_is_listed_once() {
    let mut fixture = TestDocument::new();
    for (name, cell_m, attribution) in
        [("a_dem.tif", 16.0, "USGS"), ("b_dem.tif", 4.0, "ESA"), ("c_dem.tif", 1.0, "USGS")]
    {
        let id = fixture.add_dem(name, cell_m);
        fixture.document.layer_mut(id).unwrap().attribution = Some(attribution.into());
    }
    assert_eq!(load(fixture.request()).attributions(), ["USGS", "ESA"]);
}

#[test]
fn the_demo_opens_without_failures_and_its_content_has_every_pyramid() {
    let mut fixture = TestDocument::new();
    fixture.document = crate::demo::project(&fixture.cache).unwrap().document;
    let loaded = load(fixture.request());
    assert_eq!(loaded.failures().collect::<Vec<_>>(), [] as [&Diagnostic; 0]);
    assert_eq!(loaded.credits(), crate::demo::CREDIT);
    let site = loaded.site.unwrap();
    let content = site.content();
    let content_ids: Vec<_> = content.sources().iter().map(|source| source.id()).collect();
    assert_eq!(content_ids, site.pyramids().iter().map(|source| source.id()).collect::<Vec<_>>());
    let hut = &site.models[0];
    let entry = fixture.document.layer(hut.layer).unwrap();
    let in_content = content.models[0].copy_transforms(entry.placements.as_deref(), &content, |_| Some(5.0));
    assert_eq!(in_content, hut.copy_transforms(entry, &site, |_| Some(5.0)));
}
