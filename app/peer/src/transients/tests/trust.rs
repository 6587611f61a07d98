//! What a receiver refuses.

use glam::DVec3;

use super::simulation::SimulatedNetwork;
use super::{cars, need, quarter};
use crate::network::LinkError;
use crate::transients::drag::PeerDrag;
use crate::transients::messages::{FleetsMessage, PresenceItem, Receipt, Subscription, encode};
use crate::transients::pacing::NextSend;
use crate::transients::presence::PresenceRecord;

/// Each peer's first link has this number.
const LINK: u64 = 1;

/// A receiver, a viewer that passes transients on to it, and an editor behind that.
fn chain() -> SimulatedNetwork {
    let mut network = SimulatedNetwork::new(3, &[(0, 1), (1, 2)]);
    network.viewers.push(1);
    network.update_routes();
    network.tables[0].set_own_need(need(60, None));
    network.publish_fleet(2, &cars(40, 0.0));
    network.wait(1.0);
    network
}

#[test]
fn a_viewers_cursor_is_taken_and_its_drags_and_objects_are_not() {
    let mut network = chain();
    network.publish_cursor(1, 7);
    network.publish_fleet(1, &cars(5, 0.0));
    network.tables[1].publish_drag(PeerDrag::default());
    network.wait(0.5);
    let of_viewer = &network.tables[0].others[&network.id(1)].values;
    assert!(of_viewer.drag.is_none() && of_viewer.fleets.is_none() && network.cursor(0, 1) == Some(7));
    assert_eq!(network.objects(0, 2).len(), 40, "it passes on the editor's");
}

#[test]
fn a_viewer_cannot_pass_its_own_values_off_as_anothers() {
    let mut network = chain();
    let (editor, now) = (Some(network.id(2)), network.now);
    // The viewer's sequence numbers must be the higher.
    let held = network.tables[2].own.fleets.as_ref().unwrap().signed.sequence;
    network.publish_fleet(1, &cars(5, 0.0));
    network.publish_cursor(1, 7);
    let mut value = network.tables[1].own.presence.clone().unwrap().0;
    value.signed.sequence = held + 1;
    let fleets = network.tables[1].next_fleets(LINK, false, now, &mut NextSend::default()).unwrap().fleets;
    let receiver = &mut network.tables[0];
    assert_eq!(
        receiver.receive_presence(LINK, vec![PresenceItem::Value { origin: editor, value }]),
        Err(LinkError::NotAllowed)
    );
    assert_eq!(
        receiver.receive_fleets(LINK, FleetsMessage { origin: editor, fleets }, now),
        Err(LinkError::NotAllowed)
    );
    assert!(network.shows(0, 2, &cars(40, 0.0), |_| true) && network.cursor(0, 2).is_none());
}

#[test]
fn an_old_value_that_comes_again_changes_nothing() {
    let mut network = chain();
    network.publish_cursor(2, 1);
    let value = network.tables[2].own.presence.clone().unwrap().0;
    network.publish_cursor(2, 2);
    network.wait(0.2);
    let item = PresenceItem::Value { origin: Some(network.id(2)), value };
    assert_eq!(network.tables[0].receive_presence(LINK, vec![item]), Ok(false));
    assert_eq!(network.cursor(0, 2), Some(2));
}

#[test]
fn bad_numbers_false_receipts_and_endless_subscriptions_are_refused() {
    let mut network = chain();
    for x in [f64::NAN, f64::INFINITY, 1e13] {
        network.tables[1].publish_presence(PresenceRecord { cursor: Some(DVec3::splat(x)), ..Default::default() });
        let item = PresenceItem::Value { origin: None, value: network.tables[1].own.presence.clone().unwrap().0 };
        assert_eq!(network.tables[0].receive_presence(LINK, vec![item]), Err(LinkError::Damaged));
    }
    let receipt = Receipt { presence_count: 0, fleets_count: u64::MAX };
    assert_eq!(network.tables[0].receive_receipt(LINK, receipt, network.now), Err(LinkError::Damaged));
    let mut subscribe = |frame_rate| {
        let subscription = Subscription { epoch: 0, need: need(frame_rate, None).unwrap() };
        let item = PresenceItem::Subscribe(iroh::SecretKey::generate().public(), Some(subscription));
        network.tables[0].receive_presence(LINK, vec![item]).err()
    };
    assert_eq!(subscribe(0), Some(LinkError::Damaged));
    assert_eq!((0..600).find_map(|_| subscribe(30)), Some(LinkError::TooLarge));
}

#[test]
fn no_mutation_of_a_message_panics_or_changes_what_its_origin_signed() {
    let mut network = chain();
    let (editor, now) = (network.id(2), network.now + std::time::Duration::from_secs(1));
    network.publish_fleet(0, &cars(40, 0.0));
    network.publish_fleet(2, &cars(40, 1.0));
    network.publish_cursor(2, 5);
    let fleets = network.tables[2].next_fleets(LINK, false, now, &mut NextSend::default()).unwrap().fleets;
    let value = network.tables[2].own.presence.clone().unwrap().0;
    let subscription = Subscription { epoch: 9, need: need(60, Some(quarter(1))).unwrap() };
    let items = vec![
        PresenceItem::Subscribe(network.id(0), Some(subscription)),
        PresenceItem::Value { origin: Some(editor), value },
    ];
    let messages = [encode(&FleetsMessage { origin: Some(editor), fleets }), encode(&items)];
    let mut random = fastrand::Rng::with_seed(3);
    let mut refused_count = 0;
    for round in 0..4000 {
        let mut bytes = messages[round % 2].clone();
        let at = random.usize(..bytes.len());
        match random.u8(..4) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, 0xff),
            2 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = 0xff),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
        let table = &mut network.tables[0];
        let outcome = match round % 2 {
            0 => postcard::from_bytes(&bytes).map(|message| table.receive_fleets(LINK, message, now)),
            _ => postcard::from_bytes(&bytes).map(|items| table.receive_presence(LINK, items)),
        };
        refused_count += usize::from(!matches!(outcome, Ok(Ok(_))));
        // This culls against whatever view was taken.
        if let Some(need) = table.links[&LINK].outbox.need_for(table.own_id) {
            table.own.fleets.as_ref().unwrap().prune(need.regions.as_deref(), None, network.now);
        }
        assert!([0.0, 1.0].into_iter().any(|metres| network.shows(0, 2, &cars(40, metres), |_| true)));
        assert!(matches!(network.cursor(0, 2), None | Some(5)));
    }
    assert!(refused_count > 2500, "{refused_count}");
}
