//! Tests of when the document's coordinate frame changes, and of what is reprojected with it.

use escarp_data::space::{LocalFrame, Reprojection};
use escarp_scene::{CameraPose, Item, Tool};

use super::*;

/// A session in the frame of the west DEM, which is the first layer, with the east DEM added and a line on the ground.
fn session_with_two_dems(folder: &TestFolder) -> Session {
    let mut session = folder.open(&[folder.write_west_dem(7)]);
    session.add_files(vec![folder.write_east_dem()], false);
    session.wait_for_layers(SIZE);
    let line = Item::new(Tool::Profile, vec![[736_400.0, 4_987_300.0].into(), [736_500.0, 4_987_300.0].into()]);
    session.edit(|draft| _ = draft.add_item(line)).unwrap();
    session
}

fn frame_of(session: &Session) -> LocalFrame {
    session.document().frame.as_ref().unwrap().into()
}

fn is_near(a: CameraPose, b: CameraPose) -> bool {
    a.eye.distance(b.eye) < 1e-3 && (a.heading - b.heading).abs() < 1e-3
}

#[test]
fn the_first_frame_is_neither_an_undo_step_nor_unsaved_work() {
    let folder = TestFolder::new();
    let session = folder.open(&[folder.write_west_dem(7)]);
    assert!(session.document().frame.is_some() && session.is_up_to_date());
    assert!(!session.can_undo() && !session.has_unsaved_changes());
}

#[test]
fn a_new_frame_joins_the_step_that_caused_it_and_the_pose_follows_undo_and_redo() {
    let folder = TestFolder::new();
    let mut session = session_with_two_dems(&folder);
    session.mark_saved(session.project(), folder.path("site.escarp"));
    let in_west = session.document().clone();
    let west_frame = frame_of(&session);
    session.edit(|draft| draft.remove_layer(in_west.layers[0].id)).unwrap();
    session.wait_for_layers(SIZE);
    let in_east = session.document().clone();
    let to_west = Reprojection::between(&frame_of(&session), &west_frame).unwrap();
    assert!(to_west.point(in_east.items[0].points[0]).distance(in_west.items[0].points[0]) < 1e-3);
    let east_pose = session.view().pose.unwrap();

    session.undo();
    session.wait_for_layers(SIZE);
    assert!(session.document().has_same_content(&in_west) && !session.has_unsaved_changes());
    assert!(is_near(session.view().pose.unwrap(), to_west.pose(east_pose)));
    session.redo();
    session.wait_for_layers(SIZE);
    assert!(session.document().has_same_content(&in_east) && session.is_up_to_date());
    assert!(is_near(session.view().pose.unwrap(), east_pose));
}

#[test]
fn a_frame_that_arrives_during_a_drag_is_part_of_that_drag() {
    let folder = TestFolder::new();
    let mut session = session_with_two_dems(&folder);
    let before = session.document().clone();
    session.preview(&session.transaction(|draft| draft.remove_layer(before.layers[0].id)).unwrap()).unwrap();
    session.wait_for_layers(SIZE);
    assert!(session.has_preview() && session.document().frame != before.frame);
    session.preview(&session.transaction(|draft| draft.look.fog = 3.0).unwrap()).unwrap();
    session.commit_preview();
    session.undo();
    assert!(session.document().has_same_content(&before));
}

#[test]
fn the_frame_stays_when_its_dem_disappears_or_is_missing_from_a_project() {
    let folder = TestFolder::new();
    let mut session = session_with_two_dems(&folder);
    let before = session.document().clone();
    let project_path = folder.write_project(&session.project());
    std::fs::remove_file(&before.layers[0].path).unwrap();
    session.watch_files();
    poll_until(&mut session, |session| matches!(session.layer_status(before.layers[0].id), LayerStatus::Failed(_)));
    assert!(session.document() == &before && session.is_up_to_date());
    assert_eq!(center_height(&mut session), Some(50.0));

    let mut reopened = folder.open(&[project_path]);
    assert!(reopened.document().frame == before.frame && reopened.is_up_to_date());
    reopened.edit(|draft| draft.remove_layer(before.layers[0].id)).unwrap();
    reopened.wait_for_layers(SIZE);
    assert!(reopened.document().frame != before.frame, "removing the missing DEM gives up its frame");
}

#[test]
fn a_file_that_is_rewritten_in_another_crs_is_shown_in_the_old_frame() {
    let folder = TestFolder::new();
    let mut session = folder.open(&[folder.write_west_dem(7)]);
    let before = session.document().clone();
    session.watch_files();
    folder.write_dem("west", 11, [263_350.0, 4_987_130.0], 50);
    poll_until(&mut session, |session| session.height_range().is_some_and(|bounds| bounds.high > 49.0));
    assert!(session.document() == &before && session.is_up_to_date());
}

#[test]
fn a_step_that_was_undone_in_the_old_frame_cannot_be_redone_in_the_new_one() {
    let folder = TestFolder::new();
    let mut session = session_with_two_dems(&folder);
    let west = session.document().layers[0].id;
    session.edit(|draft| draft.remove_layer(west)).unwrap();
    session.edit(|draft| _ = draft.add_item(Item::new(Tool::Point, vec![[736_400.0, 4_987_300.0].into()]))).unwrap();
    session.undo();
    session.wait_for_layers(SIZE);
    session.redo();
    let extent = session.site().unwrap().extent().grown(500.0);
    assert!(session.document().items.iter().flat_map(|item| &item.points).all(|&point| extent.contains(point)));
}

#[test]
fn a_projects_camera_stays_when_its_missing_dem_comes_back() {
    let folder = TestFolder::new();
    let wells = folder.path("wells.geojson");
    std::fs::write(&wells, r#"{"type": "Point", "coordinates": [-120.0, 45.0]}"#).unwrap();
    let dem = folder.write_west_dem(7);
    let mut session = folder.open(&[dem.clone(), wells]);
    let pose = CameraPose { eye: [736_400.0, 4_987_000.0, 90.0].into(), heading: 5.0, pitch: -20.0, roll: 3.0 };
    session.set_pose(pose);
    let project_path = folder.write_project(&session.project());
    std::fs::rename(&dem, folder.path("away")).unwrap();
    let mut reopened = folder.open(&[project_path]);
    assert!(reopened.site().is_some());

    std::fs::rename(folder.path("away"), &dem).unwrap();
    reopened.reload();
    assert_eq!(center_height(&mut reopened), Some(7.0));
    assert_eq!(reopened.view().pose, Some(pose));
}
