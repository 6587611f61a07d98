//! Tests of the view, the machine settings, unsaved work and analyses.

use std::time::SystemTime;

use escarp_scene::{CameraPose, Item, Tool};
use glam::DVec3;

use super::*;

#[test]
fn an_orthographic_view_with_no_height_gets_one_that_keeps_its_scale() {
    let folder = TestFolder::new();
    let mut session = folder.open(&[folder.write_west_dem(300)]);
    let mut view = session.view().clone();
    view.lens.orthographic = true;
    view.lens.orthographic_height_m = None;
    view.pose = Some(CameraPose { eye: DVec3::new(736_450.0, 4_987_330.0, 200_300.0), ..CameraPose::default() });
    session.set_view(view).unwrap();
    let old_project = folder.write_project(&session.project());
    session.wait_for_layers(SIZE);
    let reopened = folder.open(&[old_project]);
    for view in [session.view(), reopened.view()] {
        // At 200 km, 0.1° spans 349.066 m.
        assert!((view.lens.orthographic_height_m.unwrap() - 349.066).abs() < 1e-3, "{view:?}");
    }
    assert!(!reopened.has_unsaved_changes());
}

#[test]
fn view_settings_are_unsaved_work_and_the_camera_is_not() {
    let folder = TestFolder::new();
    let mut session = folder.open(&[folder.write_west_dem(7)]);
    session.set_pose(CameraPose::default());
    assert!(!session.has_unsaved_changes());
    let mut view = session.view().clone();
    view.exaggeration = 2.0;
    session.set_view(view).unwrap();
    assert!(session.has_unsaved_changes() && !session.can_undo());
    session.mark_saved(session.project(), folder.write_project(&session.project()));
    assert!(!session.has_unsaved_changes() && !session.is_modified_externally());

    session.recover(session.project(), None, SystemTime::now());
    session.wait_for_layers(SIZE);
    assert!(session.has_unsaved_changes() && session.view().pose == Some(CameraPose::default()));
}

#[test]
fn machine_overrides_apply_while_their_project_is_open_and_survive_saving() {
    let folder = TestFolder::new();
    let dem = folder.write_west_dem(7);
    let mut project = folder.open(std::slice::from_ref(&dem)).project();
    project.machine.error_px = Some(4.0);
    let mut session = folder.open(&[folder.write_project(&project)]);
    let mut own = MachineSettings::default();
    own.error_px = 2.0;
    session.set_own_machine_settings(own);
    let mut machine = session.machine();
    assert_eq!(machine.error_px, 4.0);

    machine.memory_mib = 512;
    session.set_machine(machine).unwrap();
    assert_eq!(session.project().machine, project.machine);
    session.add_files(vec![dem], true);
    session.wait_for_layers(SIZE);
    assert_eq!((session.machine().error_px, session.machine().memory_mib), (2.0, 512));
}

#[test]
fn an_analysis_runs_again_when_its_item_is_edited() {
    let folder = TestFolder::new();
    let mut session = folder.open(&[folder.write_west_dem(7)]);
    let line = Item::new(Tool::Profile, vec![[736_400.0, 4_987_300.0].into(), [736_500.0, 4_987_300.0].into()]);
    session.edit(|draft| _ = draft.add_item(line)).unwrap();
    let id = session.document().items[0].id;
    poll_until(&mut session, |session| session.is_result_current(id));
    assert!(session.export_input().results.contains_key(&id));
    let content = session.site_content(1.0).unwrap();
    assert!(Arc::ptr_eq(&content, &session.site_content(1.0).unwrap()));

    session.edit(|draft| draft.items[0].points[1].x += 50.0).unwrap();
    assert!(!session.is_result_current(id) && session.export_input().results.is_empty());
    poll_until(&mut session, |session| session.is_result_current(id));
    assert!(session.successful_result(id).is_some());
}
