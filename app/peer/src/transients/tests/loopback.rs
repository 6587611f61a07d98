//! Transients between real peers and their sessions.

use escarp_core::ScenePos;
use escarp_engine::{Fleet, FleetShape, MovingObject};
use escarp_plan::Viewpoint;
use escarp_scene::{CameraPose, Draft, ItemId, Layer, Target, ViewState};
use glam::{DVec2, DVec3, UVec2};

use super::cars;
use crate::network::tests::RawPeer;
use crate::network::{LinkError, StreamKind};
use crate::peer::tests::{TestMachine, TestPeer, point, settle, wait_until};
use crate::{Access, DrawnFrame};

const SIZE: UVec2 = UVec2::new(300, 200);

impl TestPeer {
    /// Draws a view from above a place, with the cursor there.
    fn look_down_on(&mut self, place: DVec3) {
        let pose = CameraPose { eye: place + DVec3::Z * 1000.0, pitch: -90.0, ..CameraPose::default() };
        let mut frame = DrawnFrame::new(Viewpoint::from_pose(pose, self.session.view(), SIZE), 60.0);
        frame.cursor = Some(ScenePos(place));
        frame.sketch = vec![place.truncate(); 100];
        self.peer.set_drawn_frame(&self.session, Some(frame));
    }

    fn drawing(mut self) -> Self {
        self.look_down_on(DVec3::ZERO);
        self
    }

    fn preview(&mut self, edit: impl FnOnce(&mut Draft)) {
        self.session.preview(&self.session.transaction(edit).unwrap()).unwrap();
    }

    fn drag_to(&mut self, id: ItemId, x: f64) {
        self.preview(|draft| draft.item_mut(id).unwrap().points = vec![DVec2::new(x, 0.0)]);
    }

    fn x_of(&self, id: ItemId) -> f64 {
        self.document().item(id).unwrap().points[0].x
    }

    fn peer_object_count(&self) -> usize {
        self.session.peer_fleets().iter().map(|fleet| fleet.objects.len()).sum()
    }

    fn avatar_count(&self) -> usize {
        self.peer.presences().iter().filter(|presence| presence.view.is_some()).count()
    }
}

#[test]
fn a_late_joiner_sees_someone_who_rests_through_a_viewer_with_no_window_until_they_go() {
    let mut anna = TestPeer::share("Anna");
    let mut view = ViewState::default();
    view.exaggeration = 2.5;
    view.lens.set_focal_length(85.0);
    anna.session.set_view(view.clone()).unwrap();
    anna.look_down_on(DVec3::new(5.0, 6.0, 7.0));
    anna.session.set_fleet("cars", cars(100, 0.0)).unwrap();
    let mut hub = TestPeer::join("Hub", &anna, Access::View);
    let mut cleo = TestPeer::join("Cleo", &hub, Access::View).drawing();
    wait_until(&mut [&mut anna, &mut cleo], |peers| {
        peers[1].peer_object_count() == 100 && peers[1].avatar_count() == 1
    });
    let of_person = |peer: &TestPeer, id| peer.peer.presences().into_iter().find(|presence| presence.person == id);
    let presence = of_person(&cleo, anna.peer.id()).unwrap();
    let seen = presence.view.unwrap();
    assert_eq!((seen.pose.eye.z, seen.lens, seen.aspect, seen.exaggeration), (1007.0, view.lens, 1.5, 2.5));
    assert_eq!((presence.cursor, presence.sketch.len()), (Some(ScenePos(DVec3::new(5.0, 6.0, 7.0))), 64));
    wait_until(&mut [&mut anna, &mut hub], |peers| peers[0].avatar_count() == 1);
    assert_eq!((of_person(&anna, cleo.peer.id()).unwrap().sketch.len(), hub.peer_object_count()), (0, 0));
    anna.stop();
    wait_until(&mut [&mut cleo], |peers| peers[0].peer_object_count() + peers[0].avatar_count() == 0);
}

#[test]
fn whoever_starts_to_present_last_takes_over_but_a_viewer_not_from_an_editor() {
    let mut anna = TestPeer::share("Anna").drawing();
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit).drawing();
    let mut viewer = TestPeer::join("Cai", &anna, Access::View).drawing();
    let [anna_id, ben_id] = [anna.peer.id(), ben.peer.id()];
    anna.peer.set_presenting(true);
    ben.peer.set_following(Some(anna_id));
    wait_until(&mut [&mut anna, &mut ben], |peers| {
        let is_followed = peers[0].peer.presences().iter().any(|presence| presence.following == Some(anna_id));
        is_followed && peers[1].peer.presenter() == Some(anna_id)
    });
    wait_until(&mut [&mut viewer], |peers| peers[0].peer.presenter() == Some(anna_id));
    viewer.peer.set_presenting(true);
    assert_eq!(viewer.peer.presenter(), Some(anna_id));
    viewer.poll();
    ben.peer.set_presenting(true);
    wait_until(&mut [&mut anna, &mut ben], |peers| peers[0].peer.presenter() == Some(ben_id));
    anna.poll();
    ben.peer.set_presenting(false);
    wait_until(&mut [&mut anna, &mut ben], |peers| peers.iter().all(|peer| peer.peer.presenter().is_none()));
}

#[test]
fn a_drag_shows_as_it_happens_is_never_saved_and_does_not_go_back_when_it_ends() {
    let mut anna = TestPeer::share("Anna");
    let id = anna.add_point("Mast");
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit).drawing();
    for x in (10..200).step_by(10).map(f64::from) {
        anna.drag_to(id, x);
        wait_until(&mut [&mut anna, &mut ben], |peers| peers[1].x_of(id) == x);
        assert!(ben.session.committed_document().item(id).unwrap().points[0].x < x);
        anna.drag_to(id, x + 1.0);
        anna.session.commit_preview();
        anna.poll();
        while ben.session.committed_document().item(id).unwrap().points[0].x <= x {
            ben.poll();
            assert!(ben.x_of(id) >= x);
        }
    }
    anna.preview(|draft| _ = draft.add_item(point("Being\n drawn")));
    wait_until(&mut [&mut anna, &mut ben], |peers| peers[1].item_names() == ["Mast", "Being drawn"]);
    assert!(!ben.session.can_undo());
    anna.stop();
    wait_until(&mut [&mut ben], |peers| peers[0].item_names() == ["Mast"] && peers[0].x_of(id) == 191.0);
}

#[test]
fn nothing_private_is_sent_in_a_drag_and_a_lock_stops_one_from_showing() {
    let mut anna = TestPeer::share("Anna");
    let [shared, private] = ["Shared", "Private"].map(|name| anna.add_point(name));
    anna.edit(|draft| draft.item_mut(private).unwrap().is_private = true);
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit).drawing();
    anna.drag_to(private, 777.0);
    anna.preview(|draft| {
        draft.look.materials = Some("/home/anna/textures".into());
        draft.add_layers([Layer::from_path("/home/anna/survey.tif".as_ref())]);
        let mut secret = point("Secret");
        secret.is_private = true;
        draft.add_item(secret);
    });
    anna.drag_to(shared, 5.0);
    wait_until(&mut [&mut anna, &mut ben], |peers| peers[1].x_of(shared) == 5.0);
    let sent = String::from_utf8(anna.peer.node.transients.table.lock().own.drag.clone().unwrap().0.bytes).unwrap();
    assert!(["anna", "777.0", "Secret"].iter().all(|text| !sent.contains(text)), "{sent}");
    ben.peer.lock(Target::Item(shared)).unwrap();
    ben.poll();
    assert_eq!(ben.x_of(shared), 1.0);
}

#[test]
fn the_objects_of_a_viewer_of_a_private_layer_and_of_private_mode_stay_on_their_machine() {
    let mut anna = TestPeer::share("Anna").drawing();
    let mut ben = TestPeer::join("Ben", &anna, Access::View).drawing();
    ben.session.set_fleet("cars", cars(1, 0.0)).unwrap();
    let mut layer = escarp_scene::LayerEntry::from(Layer::from_path("van.obj".as_ref()));
    layer.is_private = true;
    anna.edit(|draft| _ = draft.add_layers([layer]));
    let vans = Fleet::new(FleetShape::Model(anna.document().layers[0].id), cars(10, 0.0).objects);
    anna.session.set_fleet("vans", vans).unwrap();
    anna.session.set_fleet("cars", cars(100, 0.0)).unwrap();
    wait_until(&mut [&mut anna, &mut ben], |peers| peers[1].peer_object_count() == 100);
    let published = |peer: &TestPeer| {
        peer.peer.node.transients.table.lock().own.fleets.as_ref().map_or(0, |all| all.object_count())
    };
    assert_eq!([published(&anna), published(&ben), anna.peer_object_count()], [100, 0, 0]);
    anna.peer.set_keeps_changes_private(true);
    wait_until(&mut [&mut anna, &mut ben], |peers| peers[1].peer_object_count() == 0);
}

#[test]
fn transients_go_around_a_peer_that_declines_them_and_come_back_when_it_takes_them() {
    let mut anna = TestPeer::share("Anna").drawing();
    anna.session.set_fleet("cars", cars(20, 0.0)).unwrap();
    let mut machine = TestMachine::new("Ben");
    machine.options.takes_transients = false;
    let mut ben = machine.join(&[anna.invitation(Access::Edit)]).drawing();
    let mut hub = TestPeer::join("Hub", &anna, Access::View);
    let mut cleo =
        TestMachine::new("Cleo").join(&[ben.invitation(Access::View), hub.invitation(Access::View)]).drawing();
    let mut peers = [&mut anna, &mut ben, &mut hub, &mut cleo];
    wait_until(&mut peers, |peers| peers[3].peer_object_count() == 20 && peers[3].avatar_count() == 2);
    assert_eq!((peers[1].peer_object_count(), peers[1].peer.presences()), (0, Vec::new()));
    peers[1].peer.set_takes_transients(true);
    peers[2].peer.set_takes_transients(false);
    peers[0].session.remove_objects("cars", &[3]).unwrap();
    wait_until(&mut peers, |peers| [1, 3].iter().all(|&index| peers[index].peer_object_count() == 19));
    peers[1].peer.set_takes_transients(false);
    wait_until(&mut peers, |peers| peers[1].peer_object_count() + peers[1].avatar_count() == 0);
}

#[test]
fn a_window_gets_the_objects_on_the_high_ground_that_it_sees_and_few_others() {
    let mut anna = TestPeer::share("Anna");
    let mut ben = TestPeer::join("Ben", &anna, Access::View);
    // The east half of the site is 3 km higher.
    let path = ben.machine.folder.path().join("dem.asc");
    let row = "0 ".repeat(40) + &"3000 ".repeat(40) + "\n";
    std::fs::write(&path, "ncols 80\nnrows 80\nxllcorner 0\nyllcorner 0\ncellsize 100\n".to_owned() + &row.repeat(80))
        .unwrap();
    ben.session.add_files(vec![path], false);
    ben.session.wait_for_layers(SIZE);
    let site = ben.session.site().unwrap().clone();
    let place = site.extent().min + DVec2::new(6500.0, 1500.0);
    ben.look_down_on(place.extend(3000.0));
    for step in 0..20_000 {
        let mut fleet = cars(2000, f64::from(step % 100));
        fleet.objects.iter_mut().for_each(|object| object.position += site.extent().min);
        fleet.objects.push(MovingObject::new(2000, place));
        anna.session.set_fleet("cars", fleet).unwrap();
        wait_until(&mut [&mut anna, &mut ben], |_| true);
        if (1..200).contains(&ben.peer_object_count()) {
            return assert!(ben.session.peer_fleets()[0].objects.iter().any(|object| object.id == 2000));
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    panic!("nothing was culled");
}

#[test]
fn a_bad_message_on_a_stream_of_transients_ends_that_link_and_no_other() {
    let mut anna = TestPeer::share("Anna").drawing();
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit).drawing();
    let honest_link = ben.peer.node.links()[0].connection.stable_id();
    let cases: [(u8, &[u8], LinkError); 5] = [
        (StreamKind::Presence as u8, &[3, 0, 0, 0, 1, 9, 9], LinkError::Damaged),
        (StreamKind::Presence as u8, &[0, 0, 9, 0], LinkError::TooLarge),
        (StreamKind::Fleets as u8, &[1, 0, 64, 0], LinkError::TooLarge),
        (StreamKind::Receipts as u8, &[2, 0, 0, 0, 0, 99], LinkError::Damaged),
        (200, &[], LinkError::Damaged),
    ];
    for (kind, bytes, expected) in cases {
        let raw = RawPeer::connect(anna.invitation(Access::View));
        let mut stream = raw.runtime.block_on(raw.connection.open_uni()).unwrap();
        raw.runtime.block_on(stream.write_all(&[&[kind], bytes].concat())).unwrap();
        raw.assert_closed_with(expected);
    }
    anna.session.set_fleet("cars", cars(5, 0.0)).unwrap();
    settle(&mut [&mut anna, &mut ben]);
    wait_until(&mut [&mut anna, &mut ben], |peers| peers[1].peer_object_count() == 5);
    assert_eq!(ben.peer.node.links()[0].connection.stable_id(), honest_link);
}
