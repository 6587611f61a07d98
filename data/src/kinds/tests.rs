//! Tests a new layer kind from discovery to tiles. Only the registry refers to that kind.

use std::path::PathBuf;

use escarp_core::{DiagnosticCode, Progress, Rect};
use escarp_scene::{Assignment, Author, Project};
use escarp_tiles::{BORDER, TEXELS, Tile};
use glam::DVec2;
use tempfile::TempDir;

use super::{discover, file_extensions, kind_fields};
use crate::cache::Cache;
use crate::site::{LayerStatus, LoadRequest, LoadedLayers};

const PLATFORM: &str = "500000 5000000 500512 5000512 42";

/// A folder that holds one platform, and the project that opening the folder gives.
struct PlatformProject {
    folder: TempDir,
    file: PathBuf,
    project: Project,
}

impl PlatformProject {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let data_folder = folder.path().join("data");
        let file = data_folder.join("quay.platform");
        std::fs::create_dir(&data_folder).unwrap();
        std::fs::write(&file, PLATFORM).unwrap();
        let mut project = Project::default();
        let found = discover(&[data_folder], &Cache::at(folder.path().join("cache")), &Progress::default()).unwrap();
        project.document.draft(Author::LOCAL).add_layers(found.layers);
        Self { folder, file, project }
    }

    fn set(&mut self, assignment: &str) -> escarp_core::Result<()> {
        assignment.parse::<Assignment>().unwrap().apply(&mut self.project, kind_fields)
    }

    fn load(&self) -> LoadedLayers {
        let cache = Cache::at(self.folder.path().join("cache"));
        LoadedLayers::load(LoadRequest::new(&self.project.document, &cache), &Progress::default()).unwrap()
    }

    fn save_and_reopen(&self) -> Project {
        let path = self.folder.path().join("saved.escarp");
        std::fs::write(&path, self.project.to_text(&path).unwrap()).unwrap();
        discover(&[path], &Cache::at(self.folder.path().join("cache")), &Progress::default())
            .unwrap()
            .project
            .unwrap()
            .0
    }
}

#[test]
fn a_new_kind_is_discovered_and_its_fields_can_be_set_and_saved() {
    let mut platform = PlatformProject::new();
    assert!(file_extensions().contains(&"platform"));
    assert_eq!(platform.project.document.layers[0].kind.as_deref(), Some("platform"));
    assert!(platform.set("layers.quay.grey=256").is_err());
    platform.set("layers.quay.grey=200").unwrap();
    assert_eq!(platform.save_and_reopen().document.layers[0].options["grey"].as_integer(), Some(200));
}

#[test]
fn a_new_kind_gives_tiles_of_heights_and_imagery() {
    let mut platform = PlatformProject::new();
    platform.set("layers.quay.grey=200").unwrap();
    let site = platform.load().site.unwrap();
    site.build_pyramids(&Progress::default()).unwrap();
    let content = site.content();
    let root = content.grid.root();
    let Ok(Tile::Heights(heights)) = content.heights.source.load(root) else { panic!("no heights") };
    assert_eq!(heights.surface.height(DVec2::splat(100.0)), 42.0);
    let Ok(Tile::Image { tile: image, .. }) = content.imagery.unwrap().source.load(root) else { panic!("no imagery") };
    assert_eq!(image.0.values[(100 + BORDER) * TEXELS + 100 + BORDER], [200, 200, 200, 255]);
}

#[test]
fn a_new_kind_is_reported_credited_zoomed_to_and_watched() {
    let platform = PlatformProject::new();
    let entry = &platform.project.document.layers[0];
    let loaded = platform.load();
    let open_layer = &loaded.layers[0];
    assert_eq!(loaded.status(entry), LayerStatus::Ready);
    assert_eq!(loaded.errors().count(), 0);
    assert_eq!(open_layer.kind_name(), Some("platform"));
    assert_eq!(open_layer.kind_fields()[0].key, "grey");
    assert_eq!(open_layer.info().unwrap().crs.as_ref().unwrap().label(), "EPSG:32631");
    assert_eq!(serde_json::to_value(open_layer.details().unwrap()).unwrap()["height_m"], "42");
    assert_eq!(open_layer.findings.notes, ["it is a level platform"]);
    assert_eq!(loaded.credits(), "Platform Survey");
    let expected = Rect { min: DVec2::new(500_000.0, 5_000_000.0), max: DVec2::new(500_512.0, 5_000_512.0) };
    assert_eq!(loaded.extent_of(entry), Some(expected));
    assert!(!open_layer.is_outdated());
    std::fs::write(&platform.file, format!("{PLATFORM}0")).unwrap();
    assert!(open_layer.is_outdated());
}

#[test]
fn a_layer_of_an_unknown_kind_fails_and_stays_in_the_project() {
    let mut platform = PlatformProject::new();
    let entry = &mut platform.project.document.layers[0];
    entry.kind = Some("hologram".into());
    entry.options.insert("sparkle".into(), 3.into());
    let loaded = platform.load();
    let failure = loaded.failures().next().unwrap();
    assert_eq!(failure.code, DiagnosticCode::UnknownKind);
    assert!(failure.to_string().contains("\"hologram\""));
    let reopened = &platform.save_and_reopen().document.layers[0];
    assert_eq!(reopened.kind.as_deref(), Some("hologram"));
    assert_eq!(reopened.options["sparkle"].as_integer(), Some(3));
}
