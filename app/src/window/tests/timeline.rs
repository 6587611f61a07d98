//! Editing keyframes in the timeline.

use escarp_scene::{KeyframeId, PathKeyframe};

use super::*;

#[test]
fn keyframes_keep_roll_and_are_edited_by_id_in_any_order() {
    let folder = create_site_folder();
    let mut app = TestApp::open(folder.path(), &["dem.tif"]);
    let level = app.camera();
    let rolled = |roll| CameraPose { roll, ..level };
    app.press_key(NONE, Key::T);
    app.session_mut().set_pose(rolled(10.0));
    app.press("Add keyframe");
    let first = app.document().camera_path.keyframes[0].clone();
    assert_eq!(first.pose.roll, 10.0);

    // Merged edits can leave the keyframes out of order.
    let mut ids = [KeyframeId::default(); 2];
    let add_two = |draft: &mut escarp_scene::Draft| {
        ids = [4.0, 8.0].map(|secs| draft.add_keyframe(PathKeyframe::new(secs, first.fov, rolled(10.0 * secs))));
        draft.camera_path.keyframes.reverse();
    };
    app.session_mut().edit(add_two).unwrap();
    app.run_until_idle();
    let [second, third] = ids;
    app.press("Keyframe 3");
    assert_eq!(app.camera().roll, 80.0);
    app.session_mut().set_pose(rolled(-5.0));
    app.press("Update");
    assert_eq!(app.document().camera_path.keyframe(third).unwrap().pose.roll, -5.0);
    app.press("Remove");
    let ids_by_time: Vec<_> =
        app.document().camera_path.keyframes_by_time().iter().map(|keyframe| keyframe.id).collect();
    assert_eq!(ids_by_time, [first.id, second]);

    app.press("Keyframe 2");
    app.press_key(Modifiers::COMMAND, Key::Z);
    app.session_mut().edit(|draft| draft.camera_path.keyframes.retain(|keyframe| keyframe.id != second)).unwrap();
    app.run_until_idle();
    assert!(!app.shows("Update"), "a keyframe that someone else removed is no longer selected");

    let before = app.document().clone();
    app.press("Play");
    app.wait_until(|app| !app.window().panels.timeline.is_playing());
    assert!((app.camera().roll + 5.0).abs() < 1e-6, "{:?}", app.camera());
    assert_eq!(*app.document(), before);
}
