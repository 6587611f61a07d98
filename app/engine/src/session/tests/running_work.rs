//! Tests of what a session does while slow work is running.

use escarp_core::Task;

use super::*;

/// A named pipe is a file whose reader waits until the test opens it.
#[cfg(unix)]
#[test]
fn the_terrain_is_shown_while_a_slow_layer_is_being_opened() {
    use escarp_scene::{Author, Layer, Role};

    let folder = TestFolder::new();
    let slow_file = folder.path("slow.csv");
    assert!(std::process::Command::new("mkfifo").arg(&slow_file).status().unwrap().success());
    let mut project = Project::default();
    let layers = [&slow_file, &folder.write_west_dem(7)].map(|path| Layer::from_path(path));
    let slow_id = project.document.draft(Author::LOCAL).add_layers(layers)[0];
    project.document.layers[0].role = Some(Role::Vector);
    let mut session = Session::new(OpenedProject::new(project), folder.cache());
    poll_until(&mut session, |session| session.site().is_some());
    let early_heights = session.site().unwrap().heights.clone();
    let early_pose = session.view().pose;
    let opening = session.opening_layer().map(|(entry, _)| entry.id);
    let is_waiting = session.is_loading() && session.layer_status(slow_id) == LayerStatus::Loading;

    // The reader opens the file more than once, so an ordinary file takes the place of the pipe.
    let pipe = std::fs::File::options().read(true).write(true).open(&slow_file).unwrap();
    std::fs::remove_file(&slow_file).and_then(|()| std::fs::write(&slow_file, "x,y\n736400,4987300\n")).unwrap();
    drop(pipe);
    assert!(is_waiting && opening == Some(slow_id) && early_pose.is_some());
    poll_until(&mut session, |session| !session.is_loading());
    assert_eq!(loaded_names(&mut session), ["slow", "west"]);
    assert!(Arc::ptr_eq(&session.site().unwrap().heights, &early_heights) && session.view().pose == early_pose);
    assert!(session.is_up_to_date() && !session.has_unsaved_changes());
}

#[test]
fn hiding_a_photo_that_is_being_prepared_does_not_cancel_an_export_of_it() {
    let folder = TestFolder::new();
    let photo = folder.path("photo.tif");
    let tiff = gdal::DriverManager::get_driver_by_name("GTiff").unwrap();
    let mut file = tiff.create_with_band_type::<u8, _>(&photo, 2000, 2000, 3).unwrap();
    file.set_geo_transform(&[736_250.0, 0.2, 0.0, 4_987_530.0, 0.0, -0.2]).unwrap();
    file.set_spatial_ref(&gdal::spatial_ref::SpatialRef::from_epsg(32610).unwrap()).unwrap();
    drop(file);
    let mut session = folder.open(&[folder.write_west_dem(7), photo.clone()]);
    let exported_site = session.export_input().site().unwrap().clone();
    assert!(exported_site.preparation_progress().is_some());
    session.poll(SIZE);
    let export_site = exported_site.clone();
    let export = Task::spawn("exporting", escarp_core::no_wake(), move |progress| export_site.build_pyramids(progress));
    session.edit(|draft| draft.layers.iter_mut().for_each(|entry| entry.visible = entry.path != photo)).unwrap();
    session.wait_for_layers(SIZE);
    assert!(session.site().unwrap().imagery.is_none());
    assert_eq!((export.wait(), exported_site.preparation_progress()), (Ok(()), None));
}
