//! Working on while cut off, and going on after a restart.

use std::io::Write;

use escarp_scene::{Layer, Target};

use super::{TestPeer, point, settle, wait_until};
use crate::{Access, stored_scenes};

#[test]
fn edits_made_apart_merge_after_both_peers_have_restarted() {
    let mut anna = TestPeer::share("Anna");
    let invitation = [anna.invitation(Access::Edit)];
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit);
    ben.add_point("Together");
    settle(&mut [&mut anna, &mut ben]);
    let bens_machine = ben.stop();
    anna.add_point("Anna alone");
    assert!(!anna.peer.is_acknowledged());
    let annas_machine = anna.stop();

    let mut ben = bens_machine.join(&invitation);
    assert_eq!(ben.item_names(), ["Together"]);
    ben.edit(|draft| draft.look.fog = 2.0);
    let mut ben = ben.stop().join(&invitation);
    let [stored] = &stored_scenes(annas_machine.options.store_folder.as_ref().unwrap())[..] else { panic!() };
    let mut anna = annas_machine.join(&stored.invitations);
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!((ben.item_names(), anna.document().look.fog), (vec!["Together", "Anna alone"], 2.0));
    assert_eq!((stored.title.as_str(), anna.peer.id().0), ("Test", invitation[0].peer.id));
}

#[test]
fn own_paths_private_items_and_overrides_are_kept_through_a_restart() {
    let mut anna = TestPeer::share("Anna");
    let path = anna.machine.folder.path().join("roads.shp");
    let mut secret = point("Secret");
    secret.is_private = true;
    anna.edit(|draft| _ = (draft.add_layers([Layer::from_path(&path)]), draft.add_item(secret)));
    anna.session.set_override(Target::Look, "fog", Some(0.0.into())).unwrap();
    anna.poll();
    let (before, invitation) = (anna.document().clone(), anna.invitation(Access::Edit));
    let anna = anna.stop().join(&[invitation]);
    assert!(anna.document().has_same_content(&before), "{:?}", anna.document());
}

#[test]
fn an_acknowledged_edit_is_on_the_disk_and_half_an_edit_after_it_does_no_harm() {
    let anna = TestPeer::share("Anna");
    let invitation = anna.invitation(Access::Edit);
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit);
    ben.add_point("Kept");
    wait_until(&mut [&mut ben], |peers| peers[0].peer.is_acknowledged());
    let path = stored_scenes(anna.machine.options.store_folder.as_ref().unwrap())[0].folder.join("1/edits");
    let at_acknowledgement = std::fs::read(&path).unwrap();
    ben.stop();
    let machine = anna.stop();
    let mut file = std::fs::File::create(&path).unwrap();
    file.write_all(&[&at_acknowledgement[..], &at_acknowledgement[15..60]].concat()).unwrap();

    let mut anna = machine.join(std::slice::from_ref(&invitation));
    anna.add_point("Later");
    assert_eq!(anna.stop().join(&[invitation]).item_names(), ["Kept", "Later"]);
}

#[test]
fn a_restart_keeps_where_a_peer_listens_and_the_path_of_a_layer_that_another_has_removed() {
    let mut anna = TestPeer::share("Anna");
    let path = anna.machine.folder.path().join("roads.shp");
    anna.edit(|draft| _ = draft.add_layers([Layer::from_path(&path)]));
    anna.peer.node.replica.lock().describe_layer(anna.document().layers[0].id, "described").unwrap();
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit);
    ben.edit(|draft| draft.layers.clear());
    settle(&mut [&mut anna, &mut ben]);
    let (own, bens) = (anna.invitation(Access::Edit), ben.invitation(Access::Edit));
    let mut machine = anna.stop();
    machine.options.listen = None;
    let mut anna = machine.join(&[own.clone(), bens]);
    assert_eq!((anna.document().layers.len(), anna.invitation(Access::Edit).hosts()), (0, own.hosts()));
    ben.session.undo();
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!(anna.document().layers[0].path, path);
}

#[test]
fn joining_ones_own_scene_to_view_keeps_the_edit_key() {
    let anna = TestPeer::share("Anna");
    let to_view = anna.invitation(Access::View);
    let as_guest = anna.stop().join(&[to_view]);
    assert_eq!(as_guest.peer.access(), Access::View);
    let machine = as_guest.stop();
    assert_eq!(stored_scenes(machine.options.store_folder.as_ref().unwrap())[0].invitations[0].access(), Access::Edit);
}
