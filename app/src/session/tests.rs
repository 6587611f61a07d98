//! A session's files as they are added, fail, change and go.

use escarp_data::scene::Style;
use escarp_data::site::Heights;

use super::*;

fn settled(session: &mut Session) -> Vec<String> {
    while {
        session.poll(UVec2::splat(100));
        session.is_opening()
    } {
        std::thread::yield_now();
    }
    session.opened.layers.iter().map(|open| open.layer.name.clone()).collect()
}

/// A session on the demo, and the demo's files.
fn demo(folder: &tempfile::TempDir) -> (Session, Vec<PathBuf>) {
    let cache = Cache::at(folder.path());
    let (files, scene) = (escarp_data::demo::unpack(&cache).unwrap(), escarp_data::demo::scene(&cache).unwrap());
    (Session::new(scene, true, cache), files)
}

#[test]
fn a_bad_file_is_named_and_leaves_the_scene_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let (mut session, demo) = demo(&folder);
    let (bad, own) = (folder.path().join("bad.tif"), folder.path().join("own.tif"));
    std::fs::write(&bad, "<html>").unwrap();
    std::fs::copy(&demo[0], &own).unwrap();
    let (names, camera) = (settled(&mut session), session.scene.camera);
    assert!(camera.is_some());

    session.add_files(vec![bad.clone()], false);
    assert_eq!((settled(&mut session), session.scene.camera), (names, camera));
    assert_eq!(session.faults.pop().unwrap().path(), Some(&*bad));

    session.add_files(vec![own], false);
    assert_eq!(settled(&mut session), ["own"], "good files replace the demo");
    session.add_files(vec![demo[1].clone()], false);
    assert_eq!(settled(&mut session), ["own", "illustrative-trail"], "and later ones join them");

    let sound = session.scene.layers[1].clone();
    let style = Style { filter: Some("no such = ".into()), ..Default::default() };
    session.apply(Edit::SetLayer(Layer { style, ..sound.clone() }));
    assert_eq!((settled(&mut session).len(), &session.scene.layers[1]), (2, &sound), "a bad filter is undone");
    assert!(session.faults.pop().unwrap().to_string().contains("filter"));
}

#[test]
fn a_file_that_goes_or_changes_keeps_its_layer_and_is_never_shown_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let (mut session, _) = demo(&folder);
    let grid = folder.path().join("grid.asc");
    let write = |height: u8| {
        let head = "ncols 2\nnrows 2\nxllcorner 5000\nyllcorner 5000\ncellsize 10";
        std::fs::write(&grid, format!("{head}\n{height} {height}\n{height} {height}\n")).unwrap();
    };
    let height = |session: &mut Session| {
        session.reopen();
        settled(session);
        session.site().map(|site| site.probe(site.extent().center()).unwrap().unwrap())
    };
    write(7);
    session.add_files(vec![grid.clone()], false);
    settled(&mut session);
    session.apply(Edit::SetLayer(Layer { height_scale: Some(2.0), ..session.scene.layers[0].clone() }));
    assert_eq!(height(&mut session), Some(14.0));

    std::fs::remove_file(&grid).unwrap();
    assert!(session.opened.layers[0].is_outdated());
    assert_eq!((height(&mut session), session.faults.pop().unwrap().path()), (None, Some(&*grid)));
    assert!(!session.opened.layers[0].is_outdated());
    write(9);
    assert!(session.opened.layers[0].is_outdated());
    assert_eq!(height(&mut session), Some(18.0));
}

#[test]
fn a_dem_takes_the_place_of_flat_ground() {
    let folder = tempfile::tempdir().unwrap();
    let (mut session, demo) = demo(&folder);
    session.add_files(vec![demo[1].clone()], false);
    settled(&mut session);
    assert!(session.site().unwrap().heights_are == Heights::Absent);
    session.add_files(vec![demo[0].clone()], false);
    settled(&mut session);
    assert!(session.site().unwrap().heights_are == Heights::Measured && session.scene.camera.unwrap().eye.z > 4000.0);
}
