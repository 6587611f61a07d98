//! Requests and answers from a peer that is careless or hostile.

use escarp_data::share::ContentId;
use escarp_data::share::peers::SetId;

use super::super::messages::{MAX_ANSWER_BYTES, MAX_RANGE_BYTES, MAX_REQUEST_BYTES, PieceAnswer, PieceRequest};
use super::*;
use crate::network::tests::RawPeer;
use crate::network::{LinkError, MessageReader, send_message};

impl RawPeer {
    fn send_request(&self, bytes: &[u8]) -> Result<PieceAnswer, LinkError> {
        self.runtime.block_on(async {
            let (mut send, receive) = self.connection.open_bi().await.map_err(|_| LinkError::Lost)?;
            send.write_all(&[&(bytes.len() as u32).to_le_bytes()[..], bytes].concat()).await.ok();
            MessageReader::new(receive, MAX_ANSWER_BYTES).receive().await
        })
    }

    fn ask(&self, request: &PieceRequest) -> Result<PieceAnswer, LinkError> {
        loop {
            match self.send_request(&postcard::to_allocvec(request).unwrap()) {
                Ok(PieceAnswer::Busy) => {}
                answer => return answer,
            }
        }
    }

    fn can_read(&self, id: ContentId) -> bool {
        matches!(self.ask(&PieceRequest::new(id, 0..4096, &[], false)).unwrap(), PieceAnswer::Range(_))
    }
}

/// The id that the description gives the table of wells, and the name of its piece in the scene.
fn wells_piece(peer: &TestPeer) -> (String, ContentId) {
    let description = peer.description("wells");
    let set: SetId = escarp_data::share::peers::listed_sets(&description, &peer.peer.node.keys.content_name())[0].id;
    let offer: serde_json::Value = serde_json::from_str(&description).unwrap();
    (offer["layer"]["table"].as_str().unwrap().into(), format!("{set}/1/0/0").parse().unwrap())
}

#[test]
fn a_layer_that_is_made_private_is_no_longer_served_or_passed_on() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::new("Ben").join_through(&anna, Access::View);
    load(&mut [&mut anna, &mut ben]);
    let (_, id) = wells_piece(&anna);
    let askers = [&anna, &ben].map(|peer| RawPeer::connect(peer.invitation(Access::View)));
    assert_eq!(askers.each_ref().map(|raw| raw.can_read(id)), [true; 2]);
    anna.set("layers.wells.private=true");
    load(&mut [&mut anna, &mut ben]);
    assert_eq!(askers.each_ref().map(|raw| raw.can_read(id)), [false; 2]);
    assert!(!anna.peer.node.content.offers().has_set(id.set()));
}

#[test]
fn a_set_of_another_scene_cannot_be_read_by_naming_it() {
    // Ben has Anna's wells in his cache, and also takes part in Mallory's scene.
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::new("Ben").join_through(&anna, Access::View);
    load(&mut [&mut anna, &mut ben]);
    let (served_id, id) = wells_piece(&ben);
    let mut mallory = TestMachine::new("Mallory").share_site();
    let mut bens_other = ben.machine.clone().join_through(&mallory, Access::View);
    let raw = RawPeer::connect(bens_other.invitation(Access::View));
    for named_id in [served_id.clone(), id.set().to_string()] {
        let description = ben.description("wells").replace(&served_id, &named_id);
        mallory.peer.node.replica.lock().describe_layer(mallory.layer_id("wells"), &description).unwrap();
        mallory.peer.node.announce_change();
        load(&mut [&mut mallory, &mut bens_other]);
        assert!(bens_other.is_offline("wells"));
        for id in [id, format!("{served_id}/1/0/0").parse().unwrap(), wells_piece(&bens_other).1] {
            assert!(!raw.can_read(id), "{id}");
        }
    }
}

#[test]
fn a_viewer_who_alters_what_they_pass_on_is_passed_over() {
    let mut anna = TestMachine::new("Anna").share_site();
    let (_, id) = wells_piece(&anna);
    let honest = RawPeer::connect(anna.invitation(Access::View));
    let Ok(PieceAnswer::Range(genuine)) = honest.ask(&PieceRequest::new(id, 0..4096, &[], false)) else { panic!() };
    let mut ben = TestMachine::without_copy("Ben").join_through(&anna, Access::View);
    let store = ben.peer.node.content.store.get().unwrap().clone();

    // A changed error in the head, with the head's own hash made right again, lacks only the signature.
    let mut forged = genuine.clone();
    let head_length = 1 + 28 * usize::from(forged.bytes[0]);
    forged.bytes[5] ^= 1;
    let hash = blake3::hash(&[id.to_string().as_bytes(), &forged.bytes[..head_length]].concat());
    forged.bytes[head_length..head_length + 16].copy_from_slice(&hash.as_bytes()[..16]);
    assert!(!ben.peer.node.add_range(&mut store.download(id, 4096), &forged));
    let other_store = TestMachine::without_copy("Unchecked").join_through(&anna, Access::View);
    assert!(other_store.peer.node.content.store.get().unwrap().download(id, 4096).add(&forged, |_, _| true));

    // That peer now holds the forgery, and Cleo has only it and Ben to ask.
    load(&mut [&mut anna, &mut ben]);
    drop(anna);
    let mut cleo = TestMachine::without_copy("Cleo").join_through(&other_store, Access::View);
    load(&mut [&mut cleo]);
    cleo.peer.connect(&ben.invitation(Access::View)).unwrap();
    load_until(&mut [&mut ben, &mut cleo], |peers| peers[1].has_all_ready());
    let kept = cleo.peer.node.content.store.get().unwrap().download(id, 4096).range_from(0);
    assert_eq!(kept, Some(genuine));
}

#[test]
fn a_bad_request_or_answer_ends_that_connection_and_nothing_else() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::without_copy("Ben").join_through(&anna, Access::View);
    let good = PieceRequest::new(wells_piece(&anna).1, 0..4096, &[], false);
    let encode = |request: PieceRequest| postcard::to_allocvec(&request).unwrap();
    let (annas_id, bens_id) = (anna.peer.node.id(), ben.peer.node.id());
    for (bytes, expected) in [
        (vec![9; 3], LinkError::Damaged),
        (vec![0; MAX_REQUEST_BYTES + 1], LinkError::TooLarge),
        (encode(PieceRequest { length: MAX_RANGE_BYTES as u32 + 1, ..good.clone() }), LinkError::TooLarge),
        (encode(PieceRequest { route: vec![bens_id, annas_id], ..good.clone() }), LinkError::Damaged),
    ] {
        let raw = RawPeer::connect(anna.invitation(Access::View));
        assert!(raw.send_request(&bytes).is_err());
        raw.assert_closed_with(expected);
    }

    let raw = RawPeer::connect(anna.invitation(Access::View));
    let Ok(PieceAnswer::Range(too_long)) = raw.ask(&good) else { panic!() };
    let (node, raw_id) = (anna.peer.node.clone(), raw.endpoint.id());
    let asking = raw.runtime.spawn(async move { node.ask(raw_id, &PieceRequest { length: 10, ..good }).await });
    raw.runtime.block_on(async {
        let (mut send, _receive) = raw.connection.accept_bi().await.unwrap();
        send_message(&mut send, &PieceAnswer::Range(too_long)).await.unwrap();
        assert_eq!(asking.await.unwrap(), PieceAnswer::Failed);
    });
    raw.assert_closed_with(LinkError::TooLarge);

    load(&mut [&mut anna, &mut ben]);
    assert_eq!(ben.height(20.0), Some(100.0));
}

#[test]
fn no_changed_request_troubles_the_owner() {
    let mut anna = TestMachine::new("Anna").share_site();
    let sets: Vec<_> = anna.peer.node.content.offers().sets().collect();
    let mut raw = RawPeer::connect(anna.invitation(Access::View));
    let mut random = fastrand::Rng::with_seed(16);
    let mut given_count = 0;
    for round in 0..400 {
        let mut number = || *random.choice(&[0, 0, 0, 0, 1, 1, 2, -1, 31, -1030, i32::MAX, i32::MIN]).unwrap();
        let id = format!("{}/{}/{}/{}", sets[round % 2], number(), number(), number()).parse().unwrap();
        let request =
            PieceRequest { id, start: number() as u32, length: 100, route: Vec::new(), is_for_copy: round % 3 == 0 };
        let mut bytes = postcard::to_allocvec(&request).unwrap();
        if round % 16 == 0 {
            let index = random.usize(..bytes.len());
            bytes[index] = random.u8(..);
        }
        match raw.send_request(&bytes) {
            Ok(answer) => given_count += usize::from(matches!(answer, PieceAnswer::Range(_))),
            Err(_) if round % 16 == 0 => raw = RawPeer::connect(anna.invitation(Access::View)),
            Err(error) => panic!("{request:?}: {error}"),
        }
    }
    anna.poll();
    let problems = anna.session.take_diagnostics();
    assert!(given_count > 10 && problems.iter().all(|problem| problem.message.contains("was closed")), "{problems:?}");
}
