//! Tests of how a session handles files that are added, fail to open, change or are deleted.

use escarp_data::scene::Style;
use escarp_data::site::ElevationStatus;

use super::*;

/// Polls until loading has finished, and returns the names of the loaded layers.
fn wait_for_layers(session: &mut Session) -> Vec<String> {
    while {
        session.poll(UVec2::splat(100));
        session.is_loading()
    } {
        std::thread::yield_now();
    }
    session.loaded.layers.iter().map(|open_layer| open_layer.layer.name.clone()).collect()
}

/// A session that shows the demo, and the paths of the demo's files.
fn demo_session(folder: &tempfile::TempDir) -> (Session, Vec<PathBuf>) {
    let cache = Cache::at(folder.path());
    let files = escarp_data::demo::unpack(&cache).unwrap();
    let scene = escarp_data::demo::scene(&cache).unwrap();
    (Session::new(scene, true, cache), files)
}

#[test]
fn a_bad_file_is_reported_and_leaves_the_scene_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let (mut session, demo_files) = demo_session(&folder);
    let bad_file = folder.path().join("bad.tif");
    let good_file = folder.path().join("own.tif");
    std::fs::write(&bad_file, "<html>").unwrap();
    std::fs::copy(&demo_files[0], &good_file).unwrap();
    let names = wait_for_layers(&mut session);
    let camera = session.scene.camera;
    assert!(camera.is_some());

    session.add_files(vec![bad_file.clone()], false);
    assert_eq!((wait_for_layers(&mut session), session.scene.camera), (names, camera));
    assert_eq!(session.errors.pop().unwrap().path(), Some(&*bad_file));

    session.add_files(vec![good_file], false);
    assert_eq!(wait_for_layers(&mut session), ["own"], "good files replace the demo");
    session.add_files(vec![demo_files[1].clone()], false);
    assert_eq!(wait_for_layers(&mut session), ["own", "illustrative-trail"], "later files are added to the scene");

    let original = session.scene.layers[1].clone();
    let style = Style { filter: Some("no such = ".into()), ..Default::default() };
    session.apply(Edit::SetLayer(Layer { style, ..original.clone() }));
    assert_eq!(
        (wait_for_layers(&mut session).len(), &session.scene.layers[1]),
        (2, &original),
        "a bad filter is undone"
    );
    assert!(session.errors.pop().unwrap().to_string().contains("filter"));
}

#[test]
fn a_deleted_or_changed_file_keeps_its_layer_and_never_shows_stale_data() {
    let folder = tempfile::tempdir().unwrap();
    let (mut session, _) = demo_session(&folder);
    let grid = folder.path().join("grid.asc");
    let write_dem = |height: u8| {
        let header = "ncols 2\nnrows 2\nxllcorner 5000\nyllcorner 5000\ncellsize 10";
        std::fs::write(&grid, format!("{header}\n{height} {height}\n{height} {height}\n")).unwrap();
    };
    let reloaded_height = |session: &mut Session| {
        session.reload();
        wait_for_layers(session);
        session.site().map(|site| site.probe(site.extent().center()).unwrap().unwrap())
    };
    write_dem(7);
    session.add_files(vec![grid.clone()], false);
    wait_for_layers(&mut session);
    session.apply(Edit::SetLayer(Layer { height_scale: Some(2.0), ..session.scene.layers[0].clone() }));
    assert_eq!(reloaded_height(&mut session), Some(14.0));

    std::fs::remove_file(&grid).unwrap();
    assert!(session.loaded.layers[0].is_outdated());
    assert_eq!((reloaded_height(&mut session), session.errors.pop().unwrap().path()), (None, Some(&*grid)));
    assert!(!session.loaded.layers[0].is_outdated());
    write_dem(9);
    assert!(session.loaded.layers[0].is_outdated());
    assert_eq!(reloaded_height(&mut session), Some(18.0));
}

#[test]
fn adding_a_dem_replaces_flat_terrain_and_reframes_the_camera() {
    let folder = tempfile::tempdir().unwrap();
    let (mut session, demo_files) = demo_session(&folder);
    session.add_files(vec![demo_files[1].clone()], false);
    wait_for_layers(&mut session);
    assert!(session.site().unwrap().heights_are == ElevationStatus::Absent);
    session.add_files(vec![demo_files[0].clone()], false);
    wait_for_layers(&mut session);
    assert!(
        session.site().unwrap().heights_are == ElevationStatus::Measured
            && session.scene.camera.unwrap().eye.z > 4000.0
    );
}
