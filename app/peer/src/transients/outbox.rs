//! Chooses what a link sends next. It keeps no messages, only what the other end has asked for and what it has been sent.
//!
//! A value waits until the receiver's next frame is due and the link has room. Then the newest is sent.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use iroh::EndpointId;

use super::fleets::SignedFleets;
use super::inbox::SentSubscription;
use super::messages::{
    FleetsMessage, MAX_ITEMS_PER_MESSAGE, PresenceItem, Receipt, SignedValue, Subscription, TransientNeed, encoded_size,
};
use super::pacing::{MAX_ROUND_TRIP, NextSend, SendTimes, SendWindow};
use super::table::{LinkNumber, LinkState, NeededOrigin, OriginValues, TransientTable};
use crate::network::LinkError;

/// Twice as many as a scene has members, since some may have just gone.
const MAX_SUBSCRIPTIONS: usize = 512;
/// A moving camera's view is sent at most this often.
const SUBSCRIPTION_INTERVAL: Duration = Duration::from_millis(50);
/// A message is ended once it has this many bytes.
const BATCH_BYTES: usize = 16 << 10;

pub(super) struct LinkOutbox {
    subscribers: BTreeMap<EndpointId, SubscribedOrigin>,
    presence_window: SendWindow,
    fleets_window: SendWindow,
    /// The least time that any message took to be reported.
    round_trip: Duration,
}

/// What the other end takes of one origin, and what it has.
struct SubscribedOrigin {
    subscription: Subscription,
    /// For the presence and for the drag, the sequence number that was sent last.
    values: [(Option<u64>, SendTimes); 2],
    fleets: Option<SignedFleets>,
    fleets_times: SendTimes,
    /// The fleets that were last pruned for this subscription, and when the first of them comes to rest.
    pruned: Option<(Weak<SignedFleets>, Option<Instant>)>,
}

/// Something that waits for the presence stream.
#[derive(Clone, Copy)]
enum WaitingItem<'a> {
    Subscription(Option<&'a Arc<Subscription>>),
    /// With its index in [`SubscribedOrigin::values`].
    Value(usize, &'a SignedValue),
}

impl Default for LinkOutbox {
    fn default() -> Self {
        Self {
            subscribers: BTreeMap::new(),
            presence_window: SendWindow::default(),
            fleets_window: SendWindow::default(),
            round_trip: MAX_ROUND_TRIP,
        }
    }
}

impl LinkOutbox {
    pub fn need_for(&self, origin: EndpointId) -> Option<&TransientNeed> {
        self.subscribers.get(&origin).map(|served| &served.subscription.need)
    }

    pub fn subscribe(&mut self, origin: EndpointId, subscription: Option<Subscription>) -> Result<(), LinkError> {
        let old = self.subscribers.remove(&origin);
        let Some(subscription) = subscription else { return Ok(()) };
        subscription.need.check()?;
        let served = match old.filter(|old| old.subscription.epoch == subscription.epoch) {
            Some(old) => SubscribedOrigin { subscription, pruned: None, ..old },
            None => SubscribedOrigin {
                subscription,
                values: Default::default(),
                fleets: None,
                fleets_times: SendTimes::default(),
                pruned: None,
            },
        };
        self.subscribers.insert(origin, served);
        if self.subscribers.len() > MAX_SUBSCRIPTIONS { Err(LinkError::TooLarge) } else { Ok(()) }
    }

    pub fn take_receipt(&mut self, receipt: Receipt, now: Instant) -> Result<(), LinkError> {
        self.presence_window.take_receipt(receipt.presence_count, &mut self.round_trip, now)?;
        self.fleets_window.take_receipt(receipt.fleets_count, &mut self.round_trip, now)
    }
}

/// The values that a table can pass on.
#[derive(Clone, Copy)]
struct HeldValues<'a> {
    own_id: EndpointId,
    own: &'a OriginValues,
    others: &'a BTreeMap<EndpointId, NeededOrigin>,
}

impl<'a> HeldValues<'a> {
    fn of(self, origin: EndpointId) -> Option<&'a OriginValues> {
        if origin == self.own_id { Some(self.own) } else { self.others.get(&origin).map(|needed| &needed.values) }
    }

    /// How a message names an origin.
    fn name(self, origin: EndpointId) -> Option<EndpointId> {
        (origin != self.own_id).then_some(origin)
    }
}

impl TransientTable {
    /// The next message of a link's presence stream. If there is none, `next` says when to ask again.
    pub fn next_presence(&mut self, link: LinkNumber, now: Instant, next: &mut NextSend) -> Option<Vec<PresenceItem>> {
        let held = HeldValues { own_id: self.own_id, own: &self.own, others: &self.others };
        let state = self.links.get_mut(&link)?;
        let room = state.outbox.presence_window.room(state.outbox.round_trip, now).min(BATCH_BYTES);
        let mut waiting = if room > 0 { state.waiting_items(link, held) } else { Vec::new() };
        waiting.retain(|(times, ..)| next.has_come(times.due_at, now));
        waiting.sort_by_key(|(times, ..)| times.last_sent_at);
        let (mut items, mut bytes) = (Vec::new(), 0);
        for (mut times, origin, waiting_item) in waiting.into_iter().take(MAX_ITEMS_PER_MESSAGE) {
            let item = match waiting_item {
                WaitingItem::Subscription(subscription) => {
                    times.mark_sent(SUBSCRIPTION_INTERVAL, now);
                    let old = state.inbox.subscribed.remove(&origin);
                    if let Some(subscription) = subscription.cloned() {
                        let fleets =
                            old.filter(|old| old.subscription.epoch == subscription.epoch).and_then(|old| old.fleets);
                        state.inbox.subscribed.insert(origin, SentSubscription { subscription, times, fleets });
                    }
                    PresenceItem::Subscribe(origin, subscription.map(|subscription| Subscription::clone(subscription)))
                }
                WaitingItem::Value(index, value) => {
                    let served = state.outbox.subscribers.get_mut(&origin)?;
                    times.mark_sent(served.subscription.need.interval(), now);
                    served.values[index] = (Some(value.signed.sequence), times);
                    PresenceItem::Value { origin: held.name(origin), value: value.clone() }
                }
            };
            bytes += encoded_size(&item);
            items.push(item);
            if bytes >= room {
                break;
            }
        }
        (!items.is_empty()).then(|| {
            state.outbox.presence_window.add_sent(bytes, now);
            items
        })
    }

    /// Like [`Self::next_presence`], for the stream of fleets.
    pub fn next_fleets(
        &mut self,
        link: LinkNumber,
        is_sending_tiles: bool,
        now: Instant,
        next: &mut NextSend,
    ) -> Option<FleetsMessage> {
        let held = HeldValues { own_id: self.own_id, own: &self.own, others: &self.others };
        let LinkOutbox { subscribers, fleets_window: window, round_trip, .. } = &mut self.links.get_mut(&link)?.outbox;
        if window.room(*round_trip, now) == 0 || !next.has_come(window.pause_end(*round_trip, is_sending_tiles), now) {
            return None;
        }
        let with_fleets = |(&origin, served)| Some((origin, held.of(origin)?.fleets.as_ref()?, served));
        let mut origins: Vec<(_, _, &mut SubscribedOrigin)> = subscribers.iter_mut().filter_map(with_fleets).collect();
        origins.sort_by_key(|(.., served)| served.fleets_times.last_sent_at);
        for (origin, newest, served) in origins {
            let pruned = served.pruned.as_ref().filter(|(pruned, _)| pruned.as_ptr() == Arc::as_ptr(newest));
            let has_changed = pruned.is_none_or(|&(_, rest_at)| rest_at.is_some() && next.has_come(rest_at, now));
            if !has_changed || !next.has_come(served.fleets_times.due_at, now) {
                continue;
            }
            let rest_at = newest.next_rest(now);
            next.has_come(rest_at, now);
            served.pruned = Some((Arc::downgrade(newest), rest_at));
            let need = &served.subscription.need;
            if let Some((fleets, sent)) = newest.prune(need.regions.as_deref(), served.fleets.as_ref(), now) {
                served.fleets = Some(sent);
                served.fleets_times.mark_sent(need.interval(), now);
                let message = FleetsMessage { origin: held.name(origin), fleets };
                window.add_sent(encoded_size(&message), now);
                return Some(message);
            }
        }
        None
    }
}

impl LinkState {
    /// The subscriptions and the values that have changed since they were last sent on this link.
    fn waiting_items<'a>(
        &self,
        link: LinkNumber,
        held: HeldValues<'a>,
    ) -> Vec<(SendTimes, EndpointId, WaitingItem<'a>)> {
        let mut waiting = Vec::new();
        for &origin in self.inbox.subscribed.keys() {
            if held.others.get(&origin).is_none_or(|needed| needed.source != Some(link)) {
                waiting.push((SendTimes::default(), origin, WaitingItem::Subscription(None)));
            }
        }
        for (&origin, needed) in held.others.iter().filter(|(_, needed)| needed.source == Some(link)) {
            let sent = self.inbox.subscribed.get(&origin);
            if sent.is_none_or(|sent| !Arc::ptr_eq(&sent.subscription, &needed.subscription)) {
                let times = sent.map(|sent| sent.times).unwrap_or_default();
                waiting.push((times, origin, WaitingItem::Subscription(Some(&needed.subscription))));
            }
        }
        for (&origin, served) in &self.outbox.subscribers {
            let Some(OriginValues { presence, drag, .. }) = held.of(origin) else { continue };
            let values = [presence.as_ref().map(|(value, _)| value), drag.as_ref().map(|(value, _)| value)];
            for (index, (value, &(sent_sequence, times))) in values.into_iter().zip(&served.values).enumerate() {
                let unsent = value.filter(|value| Some(value.signed.sequence) > sent_sequence);
                waiting.extend(unsent.map(|value| (times, origin, WaitingItem::Value(index, value))));
            }
        }
        waiting
    }
}
