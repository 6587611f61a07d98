//! Merging, undo, locks, private entries and overrides, between two people.

use escarp_scene::{Color, Comment, Layer, Target};

use super::{TestPeer, point, settle, wait_until};
use crate::{Access, PeerError};

fn two_editors() -> (TestPeer, TestPeer) {
    let anna = TestPeer::share("Anna");
    let ben = TestPeer::join("Ben", &anna, Access::Edit);
    (anna, ben)
}

#[test]
fn edits_of_one_item_merge_field_by_field_and_undo_takes_back_only_ones_own() {
    let (mut anna, mut ben) = two_editors();
    let id = anna.add_point("Gate");
    settle(&mut [&mut anna, &mut ben]);
    anna.session.edit(|draft| draft.items[0].color = Color([1, 2, 3])).unwrap();
    ben.session.edit(|draft| draft.items[0].name = "North gate".into()).unwrap();
    settle(&mut [&mut anna, &mut ben]);
    let name_and_color = |peer: &TestPeer| peer.document().item(id).map(|item| (item.name.clone(), item.color));
    assert_eq!([&anna, &ben].map(name_and_color), [(); 2].map(|()| Some(("North gate".into(), Color([1, 2, 3])))));

    anna.session.undo();
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!(name_and_color(&ben), Some(("North gate".into(), point("").color)));
    ben.session.undo();
    assert!(!ben.session.can_undo());
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!(anna.item_names(), ["Gate"]);
}

#[test]
fn undo_leaves_a_field_that_someone_else_has_set_since() {
    let (mut anna, mut ben) = two_editors();
    anna.edit(|draft| draft.look.fog = 2.0);
    settle(&mut [&mut anna, &mut ben]);
    ben.edit(|draft| draft.look.fog = 3.0);
    settle(&mut [&mut anna, &mut ben]);
    anna.session.undo();
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!([anna.document().look.fog, ben.document().look.fog], [3.0; 2]);
}

#[test]
fn replies_that_are_written_at_once_are_both_kept_as_text() {
    let (mut anna, mut ben) = two_editors();
    anna.edit(|draft| _ = draft.add_comment(Comment::new("Anna", "<b>Too steep?</b>\n\"'; --")));
    settle(&mut [&mut anna, &mut ben]);
    for peer in [&mut anna, &mut ben] {
        let mut reply = Comment::new(&peer.peer.name(), "Yes");
        reply.reply_to = Some(peer.document().comments[0].id);
        peer.session.edit(|draft| _ = draft.add_comment(reply)).unwrap();
    }
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!(anna.document().comments, ben.document().comments);
    let [(first, replies)] = &ben.document().comment_threads()[..] else { panic!("there is not one thread") };
    assert_eq!((first.text.as_str(), replies.len()), ("<b>Too steep?</b>\n\"'; --", 2));
}

#[test]
fn a_lock_stops_edits_and_undo_by_others_and_lapses_when_its_owner_goes() {
    let (mut anna, mut ben) = two_editors();
    let target = Target::Item(anna.add_point("Gate"));
    anna.edit(|draft| draft.items[0].opacity = 0.5);
    settle(&mut [&mut anna, &mut ben]);
    ben.peer.lock(target).unwrap();
    wait_until(&mut [&mut anna], |peers| !peers[0].session.rights().unwrap().locked.is_empty());

    let refusal = anna.session.edit(|draft| draft.items[0].opacity = 1.0).unwrap_err();
    assert_eq!(refusal.to_string(), "cannot set items.Gate.opacity: Ben has locked it");
    assert!(anna.session.edit(|draft| draft.items.clear()).is_err());
    assert_eq!(anna.peer.lock(target), Err(PeerError::Locked("Ben".into())));
    anna.session.undo();
    assert_eq!((anna.document().items[0].opacity, anna.session.take_diagnostics().len()), (0.5, 1));
    ben.edit(|draft| draft.items[0].visible = false);
    settle(&mut [&mut anna, &mut ben]);
    assert!(!anna.document().items[0].visible);

    ben.stop();
    wait_until(&mut [&mut anna], |peers| peers[0].session.rights().unwrap().locked.is_empty());
    anna.session.undo();
    assert_eq!(anna.document().items[0].opacity, point("").opacity);
}

#[test]
fn of_two_locks_that_are_taken_at_once_both_peers_keep_the_same_one() {
    let (mut anna, mut ben) = two_editors();
    let target = Target::Item(anna.add_point("Gate"));
    settle(&mut [&mut anna, &mut ben]);
    [&anna, &ben].iter().for_each(|peer| peer.peer.node.change_own_record(|record| record.locks.push((target, 1))));
    let own_lock_count = |peer: &TestPeer| peer.peer.node.roster.lock().own().locks.len();
    wait_until(&mut [&mut anna, &mut ben], |peers| own_lock_count(peers[0]) + own_lock_count(peers[1]) == 1);
    let winner = anna.peer.id().min(ben.peer.id());
    wait_until(&mut [&mut anna, &mut ben], |peers| peers.iter().all(|peer| peer.peer.locks()[&target].id == winner));
}

#[test]
fn a_private_item_keeps_its_place_and_never_leaves_the_machine_until_it_is_shared() {
    let (mut anna, mut ben) = two_editors();
    anna.add_point("First");
    anna.peer.set_keeps_changes_private(true);
    anna.poll();
    anna.add_point("Secret");
    anna.peer.set_keeps_changes_private(false);
    anna.poll();
    settle(&mut [&mut anna, &mut ben]);
    ben.add_point("Last");
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!((anna.item_names(), ben.item_names()), (vec!["First", "Secret", "Last"], vec!["First", "Last"]));
    assert!(has_sent(&anna, "First") && !has_sent(&anna, "Secret"));

    anna.edit(|draft| draft.items[1].is_private = false);
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!(ben.item_names(), ["First", "Secret", "Last"]);
}

#[test]
fn an_override_stays_private_through_later_changes_until_it_is_shared() {
    let (mut anna, mut ben) = two_editors();
    ben.session.set_override(Target::Look, "fog", Some(0.0.into())).unwrap();
    anna.edit(|draft| draft.look.fog = 2.0);
    ben.edit(|draft| draft.look.fog = 0.5);
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!(
        [anna.document(), ben.document(), ben.session.committed_document()].map(|d| d.look.fog),
        [2.0, 0.5, 2.0]
    );
    ben.session.share_overrides(|_| true).unwrap();
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!((anna.document().look.fog, ben.session.view().overrides.len()), (0.5, 0));
}

#[test]
fn a_viewer_changes_only_their_own_view_and_cannot_invite_to_edit() {
    let mut anna = TestPeer::share("Anna");
    let gate = anna.add_point("Gate");
    let mut viewer = TestPeer::join("Cai", &anna, Access::View);
    viewer.edit(|draft| draft.items[0].visible = false);
    viewer.add_point("Mine");
    assert!(viewer.session.edit(|draft| draft.remove_item(gate)).is_err());
    assert!(viewer.session.edit(|draft| draft.items[1].is_private = false).is_err());
    assert!(viewer.session.share_overrides(|_| true).is_err());
    assert_eq!(viewer.peer.lock(Target::Item(gate)), Err(PeerError::ViewOnly));
    assert!(viewer.peer.invitation(Access::Edit).is_none());
    settle(&mut [&mut anna, &mut viewer]);
    assert_eq!((anna.item_names(), anna.document().items[0].visible), (vec!["Gate"], true));
    assert_eq!((viewer.item_names(), viewer.document().items[0].visible), (vec!["Gate", "Mine"], false));
}

#[test]
fn no_path_and_no_sql_is_sent() {
    let mut anna = TestPeer::share("Anna");
    let mut layer = Layer::from_path("/clients/acme/roads.shp".as_ref());
    layer.style.filter = Some("owner = 'Acme'".into());
    layer.style.model = Some("/clients/acme/lamp.glb".into());
    anna.edit(|draft| _ = draft.add_layers([layer]));
    anna.edit(|draft| draft.look.materials = Some("/clients/acme/textures".into()));
    anna.edit(|draft| draft.layers[0].path = "/clients/acme/moved.shp".into());
    assert!(has_sent(&anna, "roads") && !has_sent(&anna, "cme"));
    assert_eq!(anna.document().layers[0].style.filter.as_deref(), Some("owner = 'Acme'"));
}

fn has_sent(peer: &TestPeer, text: &str) -> bool {
    let replica = peer.peer.node.replica.lock();
    replica.edits().iter().any(|edit| String::from_utf8_lossy(&edit.update).contains(text))
}
