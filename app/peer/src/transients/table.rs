//! The newest transients of each origin that this peer or one of its subscribers needs, and the state of its links.

use std::collections::BTreeMap;
use std::sync::Arc;

use iroh::{EndpointId, PublicKey, SecretKey};

use super::drag::PeerDrag;
use super::fleets::{CodedFleet, SignedFleets};
use super::inbox::LinkInbox;
use super::messages::{SignedValue, Subscription, TransientNeed, encode};
use super::outbox::LinkOutbox;
use super::presence::PresenceRecord;
use super::routes::OriginRoute;
use super::signing::{Topic, TransientSigner};
use crate::Access;

/// Rises with each new link.
pub(super) type LinkNumber = u64;

pub(super) struct TransientTable {
    pub own_id: EndpointId,
    pub signer: TransientSigner,
    pub own: OriginValues,
    /// The origins that are needed. One that is not is forgotten, because its values would grow old.
    pub others: BTreeMap<EndpointId, NeededOrigin>,
    pub links: BTreeMap<LinkNumber, LinkState>,
    own_need: Option<TransientNeed>,
    routes: BTreeMap<EndpointId, OriginRoute>,
    link_count: LinkNumber,
    epoch_count: u32,
}

#[derive(Default)]
pub(super) struct OriginValues {
    pub presence: Option<(SignedValue, Arc<PresenceRecord>)>,
    pub drag: Option<(SignedValue, Arc<PeerDrag>)>,
    pub fleets: Option<Arc<SignedFleets>>,
}

pub(super) struct NeededOrigin {
    pub access: Access,
    pub values: OriginValues,
    /// The link on which to subscribe.
    pub source: Option<LinkNumber>,
    /// The `Arc` stays the same until the subscription changes.
    pub subscription: Arc<Subscription>,
}

pub(super) struct LinkState {
    pub remote_id: EndpointId,
    pub inbox: LinkInbox,
    pub outbox: LinkOutbox,
}

impl OriginValues {
    pub fn has_fleets(&self) -> bool {
        self.fleets.as_ref().is_some_and(|signed| !signed.fleets.is_empty())
    }
}

impl TransientTable {
    pub fn new(scene_id: PublicKey, own_key: SecretKey) -> Self {
        let mut table = Self {
            own_id: own_key.public(),
            signer: TransientSigner::new(scene_id, own_key),
            own: OriginValues::default(),
            others: BTreeMap::new(),
            links: BTreeMap::new(),
            own_need: None,
            routes: BTreeMap::new(),
            link_count: 0,
            epoch_count: 0,
        };
        // After a quick restart, the others still have the values of the earlier run.
        table.publish_presence(PresenceRecord::default());
        table.publish_drag(PeerDrag::default());
        table
    }

    pub fn add_link(&mut self, remote_id: EndpointId) -> LinkNumber {
        self.link_count += 1;
        let state = LinkState { remote_id, inbox: LinkInbox::default(), outbox: LinkOutbox::default() };
        self.links.insert(self.link_count, state);
        self.update_origins();
        self.link_count
    }

    pub fn remove_link(&mut self, link: LinkNumber) {
        self.links.remove(&link);
        self.update_origins();
    }

    pub fn set_routes(&mut self, routes: BTreeMap<EndpointId, OriginRoute>) {
        self.others.retain(|id, origin| routes.get(id).is_some_and(|route| route.access == origin.access));
        self.routes = routes;
        self.update_origins();
    }

    /// What this peer draws. `None` if it draws nothing.
    pub fn own_need(&self) -> Option<&TransientNeed> {
        self.own_need.as_ref()
    }

    pub fn set_own_need(&mut self, need: Option<TransientNeed>) {
        self.own_need = need;
        self.update_origins();
    }

    /// Whether any neighbour takes this peer's own transients.
    pub fn has_subscriber(&self) -> bool {
        self.links.values().any(|link| link.outbox.need_for(self.own_id).is_some())
    }

    pub fn own_presence(&self) -> PresenceRecord {
        self.own.presence.as_ref().map(|(_, record)| PresenceRecord::clone(record)).unwrap_or_default()
    }

    pub fn publish_presence(&mut self, record: PresenceRecord) {
        self.own.presence = Some((self.sign(Topic::Presence, encode(&record)), Arc::new(record)));
    }

    pub fn publish_drag(&mut self, drag: PeerDrag) {
        self.own.drag = Some((self.sign(Topic::Drag, drag.encode()), Arc::new(drag)));
    }

    pub fn publish_fleets(&mut self, fleets: Vec<CodedFleet>) {
        self.own.fleets = Some(Arc::new(SignedFleets::sign(fleets, &mut self.signer)));
    }

    fn sign(&mut self, topic: Topic, bytes: Vec<u8>) -> SignedValue {
        SignedValue { topic, signed: self.signer.sign(topic, &bytes), bytes }
    }

    fn update_origins(&mut self) {
        self.routes.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.update_origin(id));
    }

    /// Works out the subscription to an origin: the union of this peer's need and its subscribers'.
    pub fn update_origin(&mut self, id: EndpointId) {
        let Some(&OriginRoute { neighbour, access }) = self.routes.get(&id) else { return };
        // While the rosters differ, two neighbours may each take the other for the way to the origin.
        let behind = self.links.values().filter(|link| link.remote_id != neighbour);
        let mut needs = self.own_need.iter().chain(behind.filter_map(|link| link.outbox.need_for(id)));
        let Some(first) = needs.next() else {
            self.others.remove(&id);
            return;
        };
        let known = self.others.remove(&id);
        let need = if known.as_ref().is_some_and(|known| known.values.has_fleets()) {
            needs.fold(first.clone(), TransientNeed::union)
        } else {
            // Views change often, and only an origin with fleets has a use for them.
            let frame_rate = needs.map(|need| need.frame_rate).fold(first.frame_rate, u8::max);
            TransientNeed { frame_rate, regions: Some(Vec::new()) }
        };
        let (values, subscription) = match known {
            Some(known) if known.subscription.need == need => (known.values, known.subscription),
            Some(known) => (known.values, Arc::new(Subscription { epoch: known.subscription.epoch, need })),
            None => {
                self.epoch_count = self.epoch_count.wrapping_add(1);
                (OriginValues::default(), Arc::new(Subscription { epoch: self.epoch_count, need }))
            }
        };
        let source = self.links.iter().rfind(|(_, link)| link.remote_id == neighbour).map(|(&number, _)| number);
        self.others.insert(id, NeededOrigin { access, values, source, subscription });
    }
}
