//! Who is in a scene as peers invite each other, form cycles and leave.

use escarp_core::Progress;
use escarp_engine::OpenedProject;

use super::{TestMachine, TestPeer, settle, wait_until};
use crate::{Access, Peer, PeerError, RelayServer};

fn all_see(count: usize) -> impl Fn(&[&mut TestPeer]) -> bool {
    move |peers| peers.iter().all(|peer| peer.peer.people().len() == count)
}

#[test]
fn edits_pass_through_a_viewer_and_around_a_cycle_once() {
    let mut anna = TestPeer::share("Anna");
    let mut viewer = TestPeer::join("Ben", &anna, Access::View);
    let mut through_viewer = viewer.invitation(Access::View);
    through_viewer.keys = anna.invitation(Access::Edit).keys;
    let mut cai = TestMachine::new("Cai").join(&[through_viewer]);
    cai.add_point("By way of Ben");
    settle(&mut [&mut anna, &mut viewer, &mut cai]);
    cai.peer.connect(&anna.invitation(Access::Edit)).unwrap();
    wait_until(&mut [&mut anna, &mut viewer, &mut cai], |peers| {
        peers.iter().all(|peer| peer.peer.node.links().len() == 2)
    });
    anna.add_point("Around");
    settle(&mut [&mut anna, &mut viewer, &mut cai]);
    assert_eq!([&anna, &viewer, &cai].map(TestPeer::item_names), [["By way of Ben", "Around"]; 3]);
    let mut people: Vec<_> = cai.peer.people().into_iter().map(|person| (person.name, person.access)).collect();
    people.sort();
    assert_eq!(people, [("Anna".into(), Access::Edit), ("Ben".into(), Access::View), ("Cai".into(), Access::Edit)]);
}

#[test]
fn the_scene_outlives_its_founder() {
    let anna = TestPeer::share("Anna");
    let [mut ben, mut cai] = ["Ben", "Cai"].map(|name| TestPeer::join(name, &anna, Access::Edit));
    wait_until(&mut [&mut ben, &mut cai], all_see(3));
    anna.stop();
    ben.add_point("After Anna");
    settle(&mut [&mut ben, &mut cai]);
    let late = TestPeer::join("Dev", &cai, Access::View);
    assert_eq!(late.item_names(), ["After Anna"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_host_that_only_a_peer_has_named_is_not_contacted_until_the_user_approves() {
    let anna = TestPeer::share("Anna");
    let [mut ben, mut cai] = [("Ben", 2), ("Cai", 3)].map(|(name, host)| {
        let mut machine = TestMachine::new(name);
        machine.options.listen = Some(([127, 0, 0, host], 0).into());
        machine.join(&[anna.invitation(Access::Edit)])
    });
    wait_until(&mut [&mut ben, &mut cai], all_see(3));
    anna.stop();
    wait_until(&mut [&mut ben, &mut cai], all_see(1));
    let cai_record = cai.peer.node.roster.lock().own().clone();
    assert!(ben.peer.node.approved_address(&cai_record).is_empty());
    let [lost] = &ben.peer.people_awaiting_approval()[..] else { panic!("there is not one person") };
    assert_eq!((lost.name.as_str(), lost.addresses[0].ip()), ("Cai", [127, 0, 0, 3].into()));
    ben.peer.approve_addresses(lost);
    wait_until(&mut [&mut ben, &mut cai], all_see(2));
}

#[test]
fn peers_with_no_port_of_their_own_share_through_a_relay_and_find_each_other_there() {
    let relay = RelayServer::start(([127, 0, 0, 1], 0).into()).unwrap();
    let mut founder = TestMachine::new("Anna");
    founder.options.is_relay_only = true;
    founder.options.relay = Some(relay.urls()[0].parse().unwrap());
    let mut anna = founder.share(OpenedProject::default());
    wait_until(&mut [&mut anna], |peers| peers[0].peer.is_relay_connected() == Some(true));
    let invitation = anna.invitation(Access::Edit);
    assert_eq!(invitation.hosts(), relay.urls());
    let [mut ben, mut cai] = ["Ben", "Cai"].map(|name| {
        let mut machine = TestMachine::new(name);
        machine.options.listen = None;
        machine.join(std::slice::from_ref(&invitation))
    });
    wait_until(&mut [&mut ben, &mut cai], all_see(3));
    anna.stop();
    ben.add_point("Relayed");
    settle(&mut [&mut ben, &mut cai]);
    assert_eq!(cai.item_names(), ["Relayed"]);
    assert_eq!(cai.invitation(Access::View).hosts(), relay.urls());
}

#[test]
fn the_keys_of_another_scene_are_refused() {
    let [anna, other] = ["Anna", "Other"].map(TestPeer::share);
    let mut invitation = anna.invitation(Access::Edit);
    invitation.keys = other.invitation(Access::Edit).keys;
    let join = |invitations: &[_]| Peer::join(invitations, TestMachine::new("Ben").options, &Progress::default()).err();
    assert!(matches!(join(std::slice::from_ref(&invitation)), Some(PeerError::Refused(_))));
    assert_eq!(join(&[invitation, anna.invitation(Access::View)]), Some(PeerError::DifferentScenes));
    assert_eq!(anna.peer.people().len(), 1);
}

#[test]
fn a_name_is_shown_without_control_characters_and_cut_to_its_limit() {
    let mut anna = TestPeer::share("Anna");
    let ben = TestPeer::join("Ben", &anna, Access::View);
    ben.peer.node.change_own_record(|record| record.name = format!("\u{1b}[2J\n\u{202e}{}", "é".repeat(500)));
    let expected = format!("[2J{}", "é".repeat(60));
    wait_until(&mut [&mut anna], |peers| peers[0].peer.people().iter().any(|person| person.name == expected));
}
