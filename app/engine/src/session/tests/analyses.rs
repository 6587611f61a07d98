//! Running and cancelling analyses.

use escarp_core::DiagnosticCode;
use escarp_scene::{Item, ItemId, Tool};
use glam::DVec2;

use super::*;

/// A session that has started to measure a distance of 100 m, and has not collected the result.
fn start_measuring(folder: &TestFolder) -> (Session, ItemId) {
    let mut session = folder.open(&[folder.write_west_dem(7)]);
    let start = session.site().unwrap().extent().center();
    let item = Item::new(Tool::Distance, vec![start, start + DVec2::X * 100.0]);
    session.edit(|draft| _ = draft.add_item(item)).unwrap();
    session.poll(SIZE);
    let id = session.running_analysis().unwrap().0.id;
    (session, id)
}

fn is_cancelled(session: &Session, id: ItemId) -> bool {
    matches!(session.analysis_result(id), Some(Err(error)) if error.code == DiagnosticCode::Cancelled)
}

#[test]
fn a_cancelled_analysis_has_no_result_until_it_is_run_again() {
    let folder = TestFolder::new();
    let (mut session, id) = start_measuring(&folder);
    session.cancel_analysis();
    poll_until(&mut session, |session| session.stopping.count() == 0);
    assert!(is_cancelled(&session, id) && session.running_analysis().is_none());

    session.rerun_analysis(id);
    poll_until(&mut session, |session| session.is_result_current(id));
    assert!(session.successful_result(id).is_some());
}

#[test]
fn cancelling_applies_to_an_item_that_moved_after_its_analysis_began() {
    let folder = TestFolder::new();
    let (mut session, id) = start_measuring(&folder);
    let move_end =
        |session: &mut Session| session.edit(|draft| draft.item_mut(id).unwrap().points[1].y += 10.0).unwrap();
    move_end(&mut session);
    session.cancel_analysis();
    session.poll(SIZE);
    assert!(is_cancelled(&session, id) && session.running_analysis().is_none());

    move_end(&mut session);
    poll_until(&mut session, |session| session.is_result_current(id));
    assert!(session.successful_result(id).is_some());
}
