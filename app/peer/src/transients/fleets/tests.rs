//! Tests of the encoding of fleets.

use escarp_engine::MovingObject;
use escarp_scene::Color;
use glam::DVec2;
use iroh::SecretKey;

use super::leaf::{decode_leaf, encode_leaf};
use super::*;
use crate::transients::messages::{MAX_FLEETS_MESSAGE_BYTES, encoded_size};
use crate::transients::tests::cars;

/// An origin and one receiver, with nothing culled.
struct FleetPair {
    signer: TransientSigner,
    origin: EndpointId,
    sent: Option<SignedFleets>,
    received: Option<SignedFleets>,
}

impl FleetPair {
    fn new() -> Self {
        let key = SecretKey::from_bytes(&[1; 32]);
        Self { origin: key.public(), signer: TransientSigner::new(key.public(), key), sent: None, received: None }
    }

    /// Returns the size of the message, and what the receiver then has, in the order of the ids.
    fn send(&mut self, fleet: &Fleet) -> (usize, Fleet) {
        let now = Instant::now();
        let signed = SignedFleets::sign(vec![CodedFleet::new("a", fleet, None, now).unwrap()], &mut self.signer);
        let (message, sent) = signed.prune(None, self.sent.as_ref(), now).unwrap();
        let size = encoded_size(&message);
        let received = SignedFleets::receive(message, self.origin, self.received.as_ref(), &self.signer, now).unwrap();
        let mut fleet = received.fleets[0].to_fleet().unwrap();
        fleet.objects.sort_by_key(|object| object.id);
        (self.sent, self.received) = (Some(sent), Some(received));
        (size, fleet)
    }
}

#[test]
fn the_most_objects_with_the_most_varied_values_fit_in_a_message_and_arrive_within_a_centimetre() {
    let mut random = fastrand::Rng::with_seed(2);
    let object = |index: u32| {
        let mut signed = || 2.0 * random.f64() - 1.0;
        let mut object =
            MovingObject::new(u32::MAX - Fleet::MAX_OBJECTS as u32 + index, DVec2::new(signed(), signed()) * 1e8);
        (object.height_m, object.heading) = ((signed() * 1e8) as f32, (signed() * 720.0) as f32);
        object.scale = 1.0 + random.f32();
        object.color = (!index.is_multiple_of(9)).then(|| Color([random.u8(..), 0, 255]));
        object
    };
    let mut fleet =
        Fleet::new(FleetShape::Model(LayerId(70_000)), (0..Fleet::MAX_OBJECTS as u32).map(object).collect());
    fleet.objects[0].position = DVec2::new(-1e8, 1e8);
    (fleet.has_absolute_heights, fleet.min_size_px) = (true, 12.0);
    let (size, received) = FleetPair::new().send(&fleet);
    assert!(size < MAX_FLEETS_MESSAGE_BYTES * 3 / 4, "{size}");
    assert_eq!((received.shape, received.has_absolute_heights, received.min_size_px), (fleet.shape, true, 12.0));
    assert_eq!(received.objects.len(), fleet.objects.len());
    for (got, sent) in received.objects.iter().zip(&fleet.objects) {
        assert_eq!((got.id, got.scale, got.color), (sent.id, sent.scale, sent.color));
        assert!(got.position.distance(sent.position) < 0.01 && (got.height_m - sent.height_m).abs() < 0.01);
        assert!(((got.heading - sent.heading + 180.0).rem_euclid(360.0) - 180.0).abs() < 0.012);
    }
}

#[test]
fn a_moving_object_takes_about_eleven_bytes_and_one_at_rest_is_not_sent_again() {
    let (mut pair, mut fleet) = (FleetPair::new(), cars(5000, 0.0));
    fleet.objects.iter_mut().for_each(|object| object.heading = object.id as f32);
    let (size, _) = pair.send(&fleet);
    assert!(size < 12 * 5000, "{size}");
    fleet.objects[77].position += 1.0;
    fleet.objects.pop();
    let (size, received) = pair.send(&fleet);
    assert!(size < 1000 && received.objects.len() == 4999, "{size}");
    assert!(received.objects[77].position.distance(fleet.objects[77].position) < 0.01);
}

#[test]
fn thousands_of_objects_may_be_at_one_place() {
    let fleet = Fleet::new(FleetShape::Box, (0..3000).map(|id| MovingObject::new(id, DVec2::ONE)).collect());
    assert_eq!(FleetPair::new().send(&fleet).1, fleet);
}

#[test]
fn a_short_message_cannot_make_a_huge_or_deep_tree() {
    let mut pair = FleetPair::new();
    pair.send(&cars(5000, 0.0));
    let held = pair.received.as_ref().unwrap();
    let root = CodedNode::Hash(held.fleets[0].tree.hash);
    for branch_count in [30, 100_000] {
        let nodes = [vec![CodedNode::Branch; branch_count], vec![root.clone(); 31]].concat();
        let message = PrunedFleets { signed: held.signed, fleets: vec![(held.fleets[0].header.clone(), nodes)] };
        let outcome = SignedFleets::receive(message, pair.origin, Some(held), &pair.signer, Instant::now());
        assert_eq!(outcome.err(), Some(LinkError::TooLarge));
    }
}

#[test]
fn an_object_with_a_bad_scale_or_a_huge_position_is_refused() {
    let mut not_finite = MovingObject::new(1, DVec2::ZERO);
    not_finite.scale = f32::NAN;
    for object in [not_finite, MovingObject::new(1, DVec2::splat(1e15))] {
        assert_eq!(decode_leaf(&encode_leaf([object].iter())), Err(LinkError::Damaged));
    }
}
