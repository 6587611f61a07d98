//! A program that was written against release 0.1. It works on the demo.

use std::sync::Arc;
use std::time::Duration;

use escarp_data::analysis::{Study, Tin, dress};
use escarp_data::export::{Format, Sheet, StoredView, Yard, legend_of};
use escarp_data::film::{Route, follow, line_named, orbit, tour};
use escarp_data::pyramid::{Cache, Progress};
use escarp_data::scene::{Bookmark, Camera, Edit, History, Item, Scene, Setting, Tool, Units, View, project};
use escarp_data::site::{Opened, Site};
use escarp_data::space::Rect;
use escarp_data::{Error, demo};
use escarp_render::{Canvas, Gpu, Quality, Renderer, Shot, Still, Viewpoint};
use glam::{DVec2, DVec3, UVec2};
use tempfile::TempDir;

struct OpenDemo {
    folder: TempDir,
    scene: Scene,
    opened: Opened,
    site: Arc<Site>,
    /// The ground at the middle of the demo.
    center: DVec3,
}

impl OpenDemo {
    fn new(settings: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path().canonicalize().unwrap().join("cache"));
        let mut scene = demo::scene(&cache).unwrap();
        for setting in settings {
            scene.apply(setting.parse::<Setting>().unwrap().edit(&scene).unwrap());
        }
        let (opened, bounds) = Opened::surveyed(&scene, &cache, &Opened::default());
        assert!(bounds.is_some() && opened.errors().next().is_none() && opened.is_current(&scene));
        let site = opened.site.clone().unwrap();
        scene.apply(Edit::SetFrame(Some(site.frame.clone())));
        let middle = site.extent().center();
        let center = middle.extend(site.probe(middle).unwrap().unwrap());
        Self { folder, scene, opened, site, center }
    }

    fn camera_above_center(&self, height_m: f64) -> Camera {
        Camera { eye: self.center + DVec3::Z * height_m, heading: 0.0, pitch: -90.0 }
    }
}

#[test]
fn a_still_shows_the_ground_that_a_probe_finds() {
    let demo = OpenDemo::new(&["look.preset=hillshade"]);
    demo.site.prepare().unwrap();
    let mut renderer = Renderer::new(Gpu::headless().unwrap(), &demo.scene.view, Arc::new(|| ()));
    for (orthographic, height_m) in [(false, 2000.0), (true, 1e6)] {
        let view = View { orthographic, ..demo.scene.view };
        let scene = Scene { view, ..demo.scene.clone() };
        let mut viewpoint = Viewpoint::new(demo.camera_above_center(height_m), &view, UVec2::splat(65));
        viewpoint.plan_m = orthographic.then_some(height_m);
        let still = Still::render(&mut renderer, &demo.site, &scene, viewpoint).unwrap();
        let pixel_m = height_m / viewpoint.focal_px;
        assert!(still.position(UVec2::splat(32)).distance(demo.center) < 1.5 * pixel_m);
        assert!(still.colors.iter().any(|color| *color != still.colors[0]));
        let picked = renderer.pick(&demo.site, &viewpoint, DVec2::splat(32.5)).unwrap();
        assert!(picked.distance(demo.center) < 1.5 * pixel_m);
        if orthographic {
            assert!((still.position(UVec2::new(52, 32)).x - demo.center.x - 20.0 * pixel_m).abs() < 0.01 * pixel_m);
        }
    }
}

#[test]
fn a_shot_is_selected_and_drawn_on_a_canvas() {
    let demo = OpenDemo::new(&["look.preset=hillshade"]);
    let OpenDemo { site, scene, .. } = &demo;
    site.prepare().unwrap();
    let viewpoint = Viewpoint::new(demo.camera_above_center(2000.0), &scene.view, UVec2::splat(65));
    let shot =
        Shot { site, scene, viewpoint, quality: Quality::full(&scene.view), velocity: None, shows_overlay: false };
    let mut renderer = Renderer::new(Gpu::headless().unwrap(), &scene.view, Arc::new(|| ()));
    renderer.select(&shot);
    while renderer.stats.missing_tiles > 0 {
        assert!(renderer.receive(Duration::from_millis(50)).failures.is_empty());
        renderer.select(&shot);
    }
    let canvas = Canvas::new(&renderer.gpu, viewpoint.size);
    renderer.draw(&shot, &canvas, 0);
    let depths = canvas.read_depths(&renderer.gpu).unwrap();
    assert!((Viewpoint::distance_m(depths[depths.len() / 2]) - 2000.0).abs() < 40.0);
    assert!(renderer.stats.triangles > 0 && renderer.drawn_size() == viewpoint.size);
}

#[test]
fn a_study_measures_an_item_and_looks_up_its_dem_by_name() {
    let demo = OpenDemo::new(&[]);
    let points = Rect::around([demo.center.truncate()]).grown(100.0).corners().to_vec();
    let item = |against: Option<&str>| {
        Item::new(Tool::CutFill { level_m: demo.center.z, against: against.map(Into::into) }, points.clone())
    };
    let progress = &Progress::default();
    let run = |item: &Item| Study { item, scene: &demo.scene, opened: &demo.opened, progress }.run();
    let refusal = |name| run(&item(Some(name))).err().unwrap().to_string();
    assert!(refusal("elk-mountains").contains("itself") && !refusal("design").contains("itself"));
    let level = item(None);
    let outcome = run(&level).unwrap();
    assert!((outcome.figure("plan_m2").unwrap() - 40_000.0).abs() < 1.0);
    let dressed = dress(&demo.site, &[(&level, Some(&outcome))], Units::Metric, 1.0);
    assert!(!dressed.sketch.traces.is_empty());
    assert!(!legend_of(&demo.opened, &demo.site, &[(&level, &outcome)], Units::Metric).unwrap().is_empty());
}

#[test]
fn a_scene_is_edited_undone_saved_and_read_again() {
    let mut demo = OpenDemo::new(&["view.error_px=2", "look.debug=bounce", "layers.summits.fill_from=elk-mountains"]);
    let camera = demo.camera_above_center(500.0);
    let scene = &mut demo.scene;
    let mut history = History::new(scene);
    scene.apply(Edit::SetCamera(Some(camera)));
    scene.apply(Edit::SetBookmarks(Bookmark::of(scene, "Above".into()).into_iter().collect()));
    scene.apply(Edit::SetFilm(orbit(Camera { pitch: -30.0, ..camera }, demo.center.truncate() + 900.0, 45.0, 12.0)));
    let path = demo.folder.path().join("demo.escarp");
    std::fs::write(&path, project::text(scene, &path).unwrap()).unwrap();
    assert_eq!(project::read(&path).unwrap(), *scene);
    history.undo(scene);
    assert!(scene.bookmarks.is_empty());
}

#[test]
fn a_film_passes_through_its_bookmarks_and_along_a_named_line() {
    let mut demo = OpenDemo::new(&[]);
    let bookmarks = [3000.0, 5000.0].map(|height_m| {
        demo.scene.camera = Some(demo.camera_above_center(height_m));
        Bookmark::of(&demo.scene, String::new()).unwrap()
    });
    let route = Route::new(&tour(&bookmarks), &demo.site).unwrap();
    route.pose(0.0).take(&mut demo.scene);
    assert!(demo.scene.camera.unwrap().eye.distance(bookmarks[0].camera.eye) < 1e-6);
    assert!(route.pose(route.duration_secs).camera.eye.distance(bookmarks[1].camera.eye) < 1e-6);
    let trail = line_named("illustrative-trail", &demo.scene, &demo.site).unwrap();
    assert!(follow(&trail, &demo.site, 100.0, Some(50.0), 45.0).unwrap().keyframes.len() > 1);
}

#[test]
fn an_image_gives_back_the_view_that_was_stored_in_it() {
    let mut demo = OpenDemo::new(&["view.fov=30", "layers.summits.visible=false"]);
    demo.scene.camera = Some(demo.camera_above_center(500.0));
    let path = demo.folder.path().join("view.png");
    let xmp = Some(StoredView::of(&demo.scene).unwrap().xmp(None));
    let sheet = Sheet { format: Format::Png, size: UVec2::ONE, has_alpha: false, dpi: None, xmp, georeference: None };
    sheet.write::<Error>(&path, |rows| rows(&[[0, 0, 0, 255]])).unwrap();
    let bookmark = StoredView::read(&path).unwrap().bookmark_in(&demo.site.frame);
    let expected = Bookmark::of(&demo.scene, String::new()).unwrap();
    assert!(bookmark.camera.eye.distance(expected.camera.eye) < 1e-6);
    assert_eq!(Bookmark { camera: expected.camera, ..bookmark }, expected);
}

#[test]
fn a_model_export_gathers_the_objects_on_its_ground() {
    let demo = OpenDemo::new(&[]);
    let hut = demo.scene.layers.iter().find(|layer| layer.name == "illustrative-hut").unwrap();
    let progress = &Progress::default();
    let tin = Tin::of(&demo.opened, demo.opened.extent_of(hut).unwrap().grown(50.0), 1.0, progress).unwrap();
    assert!(Yard::over(&tin, &demo.site, &demo.scene, 0.1, progress).unwrap().triangle_count > 0);
}
