//! Tests of files that are added, fail to open, change or are deleted.

use std::sync::mpsc;

use escarp_core::DiagnosticCode;
use escarp_data::demo;
use escarp_data::site::ElevationStatus;

use super::*;

#[test]
fn a_bad_file_leaves_the_demo_and_the_first_good_files_replace_it() {
    let folder = TestFolder::new();
    let mut session = folder.open(&[]);
    let demo_files = demo::unpack(session.cache()).unwrap();
    let bad_file = folder.path("bad.tif");
    let good_file = folder.path("own.tif");
    std::fs::write(&bad_file, "<html>").unwrap();
    std::fs::copy(&demo_files[0], &good_file).unwrap();
    let names = loaded_names(&mut session);
    let demo = session.project();
    assert!(demo.view.pose.is_some());

    session.add_files(vec![bad_file.clone()], false);
    assert_eq!((loaded_names(&mut session), session.project()), (names, demo));
    assert_eq!(session.take_diagnostics().pop().unwrap().path, Some(bad_file));
    assert!(session.is_demo());

    session.add_files(vec![good_file], false);
    assert_eq!(loaded_names(&mut session), ["own"], "good files replace the demo");
    assert!(!session.has_unsaved_changes() && !session.can_undo());
    session.add_files(vec![demo_files[1].clone()], false);
    assert_eq!(loaded_names(&mut session), ["own", "illustrative-trail"], "later files are added to the scene");
    assert!(session.has_unsaved_changes());
}

#[test]
fn an_edit_that_makes_a_layer_fail_stays_until_it_is_undone() {
    let folder = TestFolder::new();
    let mut session = folder.open(&demo::unpack(&folder.cache()).unwrap()[..2]);
    let trail = session.document().layers.iter().find(|entry| entry.name == "illustrative-trail").unwrap().id;
    session.edit(|draft| draft.layer_mut(trail).unwrap().style.filter = Some("no such = ".into())).unwrap();
    let edited = session.document().clone();
    assert!(has_failed(&mut session, trail));
    assert_eq!(session.document(), &edited);
    let [problem] = &session.take_diagnostics()[..] else { panic!("one problem is reported once") };
    assert!(problem.layer == Some(trail) && problem.message.contains("filter"), "{problem:?}");
    session.undo();
    assert!(!has_failed(&mut session, trail));
}

#[test]
fn a_deleted_or_changed_file_keeps_its_layer_and_never_shows_stale_data() {
    let folder = TestFolder::new();
    let dem = folder.write_west_dem(7);
    let mut session = folder.open(std::slice::from_ref(&dem));
    session.edit(|draft| draft.layers[0].height_scale = Some(2.0)).unwrap();
    assert_eq!(center_height(&mut session), Some(14.0));

    std::fs::remove_file(&dem).unwrap();
    assert!(session.loaded().layers[0].is_outdated());
    session.reload();
    assert_eq!((center_height(&mut session), session.take_diagnostics().pop().unwrap().path), (None, Some(dem)));
    assert!(!session.loaded().layers[0].is_outdated());
    folder.write_west_dem(9);
    assert!(session.loaded().layers[0].is_outdated());
    session.reload();
    assert_eq!(center_height(&mut session), Some(18.0));
}

#[test]
fn a_failed_tile_fails_its_layer_until_the_user_asks_or_the_layer_or_its_file_changes() {
    let folder = TestFolder::new();
    let dem = folder.write_west_dem(7);
    let mut session = folder.open(&[dem.clone(), folder.write_east_dem()]);
    let id = session.document().layers.iter().find(|entry| entry.path == dem).unwrap().id;
    let fail_tile = |session: &mut Session| {
        let document = session.document().clone();
        session.handle_load_error(Error::damaged(&dem, "a block is missing"));
        assert!(has_failed(session, id) && session.site().is_some() && session.is_up_to_date());
        assert_eq!(session.document(), &document);
        assert_eq!(session.take_diagnostics().iter().map(|problem| problem.layer).collect::<Vec<_>>(), [Some(id)]);
    };
    fail_tile(&mut session);
    assert!(!session.has_unsaved_changes() && !session.can_undo());
    session.edit(|draft| draft.layers.iter_mut().find(|entry| entry.id != id).unwrap().name = "other".into()).unwrap();
    assert!(has_failed(&mut session, id), "a change to another layer is no reason to try again");
    session.retry_layer(id);
    assert!(!has_failed(&mut session, id));

    fail_tile(&mut session);
    session.edit(|draft| draft.layer_mut(id).unwrap().height_offset = Some(1.0)).unwrap();
    assert!(!has_failed(&mut session, id));

    fail_tile(&mut session);
    session.watch_files();
    folder.write_west_dem(700);
    poll_until(&mut session, |session| matches!(session.layer_status(id), LayerStatus::Ready));
}

#[test]
fn a_tile_that_fails_because_its_file_has_changed_reloads_the_layer_silently() {
    let folder = TestFolder::new();
    let dem = folder.write_west_dem(7);
    let mut session = folder.open(std::slice::from_ref(&dem));
    folder.write_west_dem(700);
    session.handle_load_error(Error::damaged(&dem, "a block is missing"));
    assert_eq!((center_height(&mut session), session.take_diagnostics()), (Some(700.0), Vec::new()));
}

#[test]
fn cancelled_layers_are_not_opened_until_the_user_asks() {
    let folder = TestFolder::new();
    let opened = OpenedProject::read(&[folder.write_west_dem(7)], &folder.cache(), &Progress::default()).unwrap();
    let mut session = Session::new(opened, folder.cache());
    let id = session.document().layers[0].id;
    session.poll(SIZE);
    session.cancel_loading();
    assert!(has_failed(&mut session, id) && session.take_diagnostics().is_empty());
    session.reload();
    assert_eq!(center_height(&mut session), Some(7.0));
}

#[test]
fn adding_a_dem_replaces_flat_terrain_and_reframes_the_camera() {
    let folder = TestFolder::new();
    let demo_files = demo::unpack(&folder.cache()).unwrap();
    let mut session = folder.open(&demo_files[1..2]);
    assert!(session.site().unwrap().heights_are == ElevationStatus::Absent);
    session.add_files(vec![demo_files[0].clone()], false);
    session.wait_for_layers(SIZE);
    assert!(session.site().unwrap().heights_are == ElevationStatus::Measured);
    assert!(session.view().pose.unwrap().eye.z > 4000.0);
}

#[test]
fn a_session_can_be_polled_while_its_project_is_being_read() {
    let folder = TestFolder::new();
    let dem = folder.write_west_dem(7);
    let (permit, permits) = mpsc::channel();
    let mut session = Session::start(folder.cache(), move |cache, progress| {
        permits.recv().unwrap();
        Ok(OpenedProject::read(&[dem], cache, progress)?)
    });
    session.poll(SIZE);
    assert!(session.is_loading() && session.document().layers.is_empty());
    permit.send(()).unwrap();
    assert_eq!(loaded_names(&mut session), ["west"]);
    assert!(session.startup_error().is_none() && !session.has_unsaved_changes());
}

#[test]
fn an_error_at_startup_or_in_a_blocking_open_goes_to_the_caller() {
    let folder = TestFolder::new();
    let mut session = Session::start(folder.cache(), |_, _| Err(Error::NoElevation.into()));
    assert_eq!(session.wait_for_startup().unwrap_err().code, DiagnosticCode::NoElevation);
    assert!(session.startup_error().is_some() && session.take_diagnostics().is_empty());

    let absent = folder.path("absent.tif");
    let result = Session::open(&[folder.write_west_dem(7), absent.clone()], folder.cache(), SIZE);
    assert_eq!(result.err().unwrap().path, Some(absent));
}

#[test]
fn an_edit_that_is_made_while_files_are_searched_keeps_the_scene() {
    let folder = TestFolder::new();
    let mut session = folder.open(&[folder.write_west_dem(7)]);
    session.add_files(vec![folder.write_east_dem()], true);
    session.edit(|draft| draft.look.fog = 3.0).unwrap();
    assert_eq!(loaded_names(&mut session), ["west"]);
    assert!(session.can_undo() && session.take_diagnostics().len() == 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_not_utf_8_is_added_edited_and_saved() {
    let folder = TestFolder::new();
    let mut session = folder.open(&[folder.write_west_dem(7)]);
    let latin_1 = folder.0.path().join(escarp_core::path_text::from_bytes(b"h\xf6he.asc".into()).unwrap());
    let east = folder.write_east_dem();
    for extension in ["asc", "prj"] {
        std::fs::rename(east.with_extension(extension), latin_1.with_extension(extension)).unwrap();
    }
    session.add_files(vec![latin_1.clone()], false);
    session.wait_for_layers(SIZE);
    session.edit(|draft| draft.layers[1].height_offset = Some(1.0)).unwrap();
    let mut reopened = folder.open(&[folder.write_project(&session.project())]);
    assert_eq!(reopened.document().layers[1].path.file_name(), latin_1.file_name());
    assert_eq!((session.take_diagnostics(), reopened.take_diagnostics()), (Vec::new(), Vec::new()));
}
