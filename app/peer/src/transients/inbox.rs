//! Checks the transients that arrive on a link, and keeps those that are newer than the table's.
//!
//! Only an editor's drags and fleets are taken. The origin's signature shows whose a value is, whoever passed it on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use iroh::EndpointId;

use super::drag::PeerDrag;
use super::fleets::SignedFleets;
use super::messages::{FleetsMessage, MAX_ITEMS_PER_MESSAGE, PresenceItem, Receipt, SignedValue, Subscription};
use super::pacing::SendTimes;
use super::presence::PresenceRecord;
use super::signing::Topic;
use super::table::{LinkNumber, TransientTable};
use crate::Access;
use crate::network::LinkError;

#[derive(Default)]
pub(super) struct LinkInbox {
    /// The subscriptions that this peer has sent on the link.
    pub subscribed: BTreeMap<EndpointId, SentSubscription>,
    pub receipt: Receipt,
}

pub(super) struct SentSubscription {
    pub subscription: Arc<Subscription>,
    pub times: SendTimes,
    /// What the other end knows this peer to have. Its next message refers to parts of this.
    pub fleets: Option<Arc<SignedFleets>>,
}

impl TransientTable {
    /// Returns whether this peer's owner has something new to poll for.
    pub fn receive_presence(&mut self, link: LinkNumber, items: Vec<PresenceItem>) -> Result<bool, LinkError> {
        if items.len() > MAX_ITEMS_PER_MESSAGE {
            return Err(LinkError::TooLarge);
        }
        let mut has_news = false;
        for item in items {
            let state = self.links.get_mut(&link).ok_or(LinkError::Lost)?;
            match item {
                PresenceItem::Subscribe(origin, subscription) => {
                    // The owner codes its fleets only while someone takes them.
                    has_news |= origin == self.own_id && self.own.fleets.is_none();
                    state.outbox.subscribe(origin, subscription)?;
                    self.update_origin(origin);
                }
                PresenceItem::Value { origin, value } => {
                    let origin = origin.unwrap_or(state.remote_id);
                    has_news |= self.take_value(origin, value)? && self.own_need().is_some();
                }
            }
        }
        self.links.get_mut(&link).ok_or(LinkError::Lost)?.inbox.receipt.presence_count += 1;
        Ok(has_news)
    }

    /// Returns whether the value was kept.
    fn take_value(&mut self, origin: EndpointId, value: SignedValue) -> Result<bool, LinkError> {
        // The value may have been on its way when the subscription ended.
        let Some(needed) = self.others.get_mut(&origin) else { return Ok(false) };
        let is_newer_than =
            |old: Option<&SignedValue>| old.is_none_or(|old| old.signed.sequence < value.signed.sequence);
        let verify = || self.signer.verify(origin, value.topic, &value.bytes, &value.signed);
        let values = &mut needed.values;
        match value.topic {
            Topic::Presence if is_newer_than(values.presence.as_ref().map(|(old, _)| old)) => {
                let record = verify().and_then(|()| PresenceRecord::decode(&value.bytes))?;
                values.presence = Some((value, Arc::new(record)));
            }
            Topic::Drag if needed.access == Access::Edit && is_newer_than(values.drag.as_ref().map(|(old, _)| old)) => {
                let drag = verify().and_then(|()| PeerDrag::decode(&value.bytes))?;
                values.drag = Some((value, Arc::new(drag)));
            }
            Topic::Presence | Topic::Drag => return Ok(false),
            Topic::Fleets => return Err(LinkError::Damaged),
        }
        Ok(true)
    }

    /// Returns whether this peer's owner has something new to poll for.
    pub fn receive_fleets(
        &mut self,
        link: LinkNumber,
        message: FleetsMessage,
        now: Instant,
    ) -> Result<bool, LinkError> {
        let state = self.links.get_mut(&link).ok_or(LinkError::Lost)?;
        state.inbox.receipt.fleets_count += 1;
        let origin = message.origin.unwrap_or(state.remote_id);
        let needed = self.others.get_mut(&origin).filter(|needed| needed.access == Access::Edit);
        let Some((needed, sent)) = needed.zip(state.inbox.subscribed.get_mut(&origin)) else { return Ok(false) };
        let received =
            Arc::new(SignedFleets::receive(message.fleets, origin, sent.fleets.as_deref(), &self.signer, now)?);
        sent.fleets = Some(received.clone());
        if needed.values.fleets.as_ref().is_some_and(|old| !received.is_news_to(old)) {
            return Ok(false);
        }
        let had_fleets = needed.values.has_fleets();
        needed.values.fleets = Some(received);
        if needed.values.has_fleets() != had_fleets {
            self.update_origin(origin);
        }
        Ok(self.own_need().is_some())
    }

    pub fn receive_receipt(&mut self, link: LinkNumber, receipt: Receipt, now: Instant) -> Result<(), LinkError> {
        self.links.get_mut(&link).ok_or(LinkError::Lost)?.outbox.take_receipt(receipt, now)
    }
}
