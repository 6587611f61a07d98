//! All the fleets of one origin, as one signed value. Each version replaces the last whole, so an object that is removed,
//! or that moves out of a receiver's view, is simply no longer there.

mod leaf;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_core::LayerId;
use escarp_engine::{Fleet, FleetShape};
use iroh::EndpointId;
use serde::{Deserialize, Serialize};
pub(super) use tree::ObjectBounds;
use tree::{CodedNode, FleetTree, HeldNodes, MAX_NODES};

use super::is_moderate;
use super::messages::encode;
use super::region::ViewRegion;
use super::signing::{SignedSequence, Topic, TransientSigner};
use crate::network::LinkError;

/// Only motion is culled. A fleet that has not changed for this long is sent whole.
pub(super) const REST_DELAY: Duration = Duration::from_secs(1);

/// What the objects of a fleet have in common.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct FleetHeader {
    name: String,
    shape: CodedShape,
    pub has_absolute_heights: bool,
    pub min_size_px: f32,
    /// See [`FleetShape::radius_m`]. A fleet of an unknown size is not culled.
    pub radius_m: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum CodedShape {
    /// An index into [`FleetShape::BUILT_IN`].
    BuiltIn(u8),
    Model(u32),
}

#[derive(Clone)]
pub(super) struct CodedFleet {
    header: FleetHeader,
    tree: Arc<FleetTree>,
    /// When this peer first had this version of the fleet.
    changed_at: Instant,
}

/// One version of an origin's fleets, or the parts of it that a peer has.
pub(super) struct SignedFleets {
    pub signed: SignedSequence,
    /// In the order of their names.
    pub fleets: Vec<CodedFleet>,
}

/// The same, as it is sent to one receiver.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PrunedFleets {
    signed: SignedSequence,
    fleets: Vec<(FleetHeader, Vec<CodedNode>)>,
}

impl FleetHeader {
    fn shape(&self) -> Option<FleetShape> {
        match self.shape {
            CodedShape::BuiltIn(index) => FleetShape::BUILT_IN.get(usize::from(index)).map(|&(_, shape)| shape),
            CodedShape::Model(id) => Some(FleetShape::Model(LayerId(id))),
        }
    }

    fn is_valid(&self) -> bool {
        self.name.len() <= Fleet::MAX_NAME_BYTES
            && self.shape().is_some()
            && Fleet::MIN_SIZE_PX.contains(&self.min_size_px)
            && self.radius_m.is_none_or(|radius_m| radius_m >= 0.0 && is_moderate(radius_m.into()))
    }
}

impl CodedFleet {
    /// `fleet` must be one that a session has taken. `None` if it has no objects.
    pub fn new(name: &str, fleet: &Fleet, radius_m: Option<f64>, now: Instant) -> Option<Self> {
        let shape = match fleet.shape {
            FleetShape::Model(LayerId(id)) => CodedShape::Model(id),
            shape => CodedShape::BuiltIn(FleetShape::BUILT_IN.iter().position(|&(_, other)| other == shape)? as u8),
        };
        let Fleet { has_absolute_heights, min_size_px, .. } = *fleet;
        let radius_m = radius_m.filter(|&radius_m| is_moderate(2.0 * radius_m)).map(|radius_m| radius_m as f32);
        let header = FleetHeader { name: name.into(), shape, has_absolute_heights, min_size_px, radius_m };
        (!fleet.objects.is_empty()).then(|| Self { header, tree: FleetTree::build(&fleet.objects), changed_at: now })
    }

    /// The objects that this peer has.
    pub fn to_fleet(&self) -> Option<Fleet> {
        let mut fleet = Fleet::new(self.header.shape()?, Vec::with_capacity(self.tree.object_count));
        self.tree.append_objects(&mut fleet.objects);
        fleet.has_absolute_heights = self.header.has_absolute_heights;
        fleet.min_size_px = self.header.min_size_px;
        Some(fleet)
    }
}

impl SignedFleets {
    /// `fleets` must be in the order of their names.
    pub fn sign(fleets: Vec<CodedFleet>, signer: &mut TransientSigner) -> Self {
        Self { signed: signer.sign(Topic::Fleets, &signed_bytes(&fleets)), fleets }
    }

    pub fn object_count(&self) -> usize {
        self.fleets.iter().map(|fleet| fleet.tree.object_count).sum()
    }

    /// When the next fleet that still counts as moving comes to rest, unless it changes first.
    pub fn next_rest(&self, now: Instant) -> Option<Instant> {
        self.fleets.iter().map(|fleet| fleet.changed_at + REST_DELAY).filter(|&at| at > now).min()
    }

    /// The message for a receiver that has `held` and draws `regions`, and what that receiver will then have. `None` if
    /// the message would give it nothing.
    pub fn prune(
        &self,
        regions: Option<&[ViewRegion]>,
        held: Option<&Self>,
        now: Instant,
    ) -> Option<(PrunedFleets, Self)> {
        let prune = |fleet: &CodedFleet| {
            let regions = regions.filter(|_| now < fleet.changed_at + REST_DELAY);
            let is_wanted = |bounds: &ObjectBounds| {
                regions.is_none_or(|regions| regions.iter().any(|region| region.may_show(&fleet.header, bounds)))
            };
            let held_tree = held.and_then(|held| held.named(&fleet.header.name)).map(|held| &held.tree);
            let mut coded = Vec::new();
            let tree = fleet.tree.prune(&is_wanted, &HeldNodes::of(held_tree), &mut coded);
            ((fleet.header.clone(), coded), CodedFleet { tree, ..fleet.clone() })
        };
        let (coded, fleets) = self.fleets.iter().map(prune).unzip();
        let pruned = Self { signed: self.signed, fleets };
        held.is_none_or(|held| pruned.is_news_to(held))
            .then_some((PrunedFleets { signed: self.signed, fleets: coded }, pruned))
    }

    /// Whether this is a later version than `other`, or more of the same version.
    pub fn is_news_to(&self, other: &Self) -> bool {
        (self.signed.sequence, self.object_count()) > (other.signed.sequence, other.object_count())
    }

    /// Checks a message, and joins it with what came before it on the same link.
    pub fn receive(
        message: PrunedFleets,
        origin: EndpointId,
        held: Option<&Self>,
        signer: &TransientSigner,
        now: Instant,
    ) -> Result<Self, LinkError> {
        let PrunedFleets { signed, fleets: coded } = message;
        if coded.len() > Fleet::MAX_COUNT || coded.iter().map(|(_, nodes)| nodes.len()).sum::<usize>() > MAX_NODES {
            return Err(LinkError::TooLarge);
        }
        if !coded.is_sorted_by(|(a, _), (b, _)| a.name < b.name) || !coded.iter().all(|(header, _)| header.is_valid()) {
            return Err(LinkError::Damaged);
        }
        let decode = |(header, nodes): (FleetHeader, Vec<CodedNode>)| {
            let held = held.and_then(|held| held.named(&header.name));
            let tree = FleetTree::decode(nodes, &HeldNodes::of(held.map(|held| &held.tree)))?;
            let changed_at = held.filter(|held| held.tree.hash == tree.hash).map_or(now, |held| held.changed_at);
            Ok(CodedFleet { header, tree, changed_at })
        };
        let received = Self { signed, fleets: coded.into_iter().map(decode).collect::<Result<_, LinkError>>()? };
        let node_count: usize = received.fleets.iter().map(|fleet| fleet.tree.node_count).sum();
        if received.object_count() > Fleet::MAX_OBJECTS || node_count > MAX_NODES {
            return Err(LinkError::TooLarge);
        }
        signer.verify(origin, Topic::Fleets, &signed_bytes(&received.fleets), &signed).map(|()| received)
    }

    fn named(&self, name: &str) -> Option<&CodedFleet> {
        self.fleets.iter().find(|fleet| fleet.header.name == name)
    }
}

fn signed_bytes(fleets: &[CodedFleet]) -> Vec<u8> {
    encode(&fleets.iter().map(|fleet| (&fleet.header, fleet.tree.hash)).collect::<Vec<_>>())
}
