//! The messages of the three streams that carry transients. `docs/peer-protocol.md` describes them.

use std::ops::RangeInclusive;
use std::time::Duration;

use iroh::EndpointId;
use serde::{Deserialize, Serialize};

use super::fleets::PrunedFleets;
use super::region::ViewRegion;
use super::signing::{SignedSequence, Topic};
use crate::network::LinkError;

pub(super) const MAX_PRESENCE_MESSAGE_BYTES: usize = 128 << 10;
/// The most objects, at their longest encoding, take three quarters of this.
pub(super) const MAX_FLEETS_MESSAGE_BYTES: usize = 4 << 20;
pub(super) const MAX_RECEIPT_BYTES: usize = 32;
pub(super) const MAX_ITEMS_PER_MESSAGE: usize = 16;
pub(super) const FRAME_RATE: RangeInclusive<u8> = 1..=120;
/// Where more views than this share a link, nothing is culled on it.
const MAX_REGIONS: usize = 16;

/// A message of the presence stream is a list of these. An `origin` of `None` is the sender.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum PresenceItem {
    /// Replaces the sender's subscription to an origin, or ends it.
    Subscribe(EndpointId, Option<Subscription>),
    Value {
        origin: Option<EndpointId>,
        value: SignedValue,
    },
}

/// A presence or a drag, encoded.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SignedValue {
    pub topic: Topic,
    pub bytes: Vec<u8>,
    pub signed: SignedSequence,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FleetsMessage {
    pub origin: Option<EndpointId>,
    pub fleets: PrunedFleets,
}

/// How many messages of each stream have arrived since the link began.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Receipt {
    pub presence_count: u64,
    pub fleets_count: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Subscription {
    /// Changes when the subscriber has forgotten the origin's values, which must then be sent again.
    pub epoch: u32,
    pub need: TransientNeed,
}

/// What one or more peers draw.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct TransientNeed {
    /// Each value is sent at most this many times a second.
    pub frame_rate: u8,
    /// Moving objects that none of these shows are left out. With `None`, nothing is.
    pub regions: Option<Vec<ViewRegion>>,
}

impl TransientNeed {
    pub fn interval(&self) -> Duration {
        Duration::from_secs(1) / u32::from(self.frame_rate)
    }

    /// What satisfies both.
    pub fn union(mut self, other: &Self) -> Self {
        self.frame_rate = self.frame_rate.max(other.frame_rate);
        self.regions = self.regions.zip(other.regions.as_ref()).and_then(|(mut regions, others)| {
            for region in others {
                if !regions.contains(region) {
                    regions.push(region.clone());
                }
            }
            (regions.len() <= MAX_REGIONS).then_some(regions)
        });
        self
    }

    pub fn check(&self) -> Result<(), LinkError> {
        let regions = self.regions.as_deref().unwrap_or_default();
        if regions.len() > MAX_REGIONS {
            return Err(LinkError::TooLarge);
        }
        let is_valid = FRAME_RATE.contains(&self.frame_rate) && regions.iter().all(ViewRegion::is_valid);
        is_valid.then_some(()).ok_or(LinkError::Damaged)
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("a transient holds plain values")
}

pub(super) fn encoded_size(value: &impl Serialize) -> usize {
    postcard::experimental::serialized_size(value).expect("a transient holds plain values")
}
