//! Chooses the coordinator. It stays the same until it falls silent; another screen then begins a new term.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use iroh::EndpointId;

use super::MAX_SILENCE;

/// Each screen waits this much longer than the one before it, so that two seldom begin a term together.
const WAIT_PER_RANK: Duration = Duration::from_millis(200);

/// The last order of another screen.
pub(super) struct HeardTerm {
    pub screen: EndpointId,
    pub term: u64,
    pub heard_at: Instant,
}

pub(super) struct Election {
    own_id: EndpointId,
    /// `Some` while this screen is the coordinator.
    pub own_term: Option<u64>,
    highest_term: u64,
    quiet_since: Instant,
    polled_at: Instant,
}

impl Election {
    pub fn new(own_id: EndpointId, now: Instant) -> Self {
        Self { own_id, own_term: None, highest_term: 0, quiet_since: now, polled_at: now }
    }

    /// The coordinator, if there is one now. `screens` are those that are present, in the order of their ids.
    pub fn coordinator(&mut self, heard: &[HeardTerm], screens: &[EndpointId], now: Instant) -> Option<EndpointId> {
        // A screen that has itself stalled has not been listening.
        if now - std::mem::replace(&mut self.polled_at, now) > MAX_SILENCE / 2 {
            self.quiet_since = now;
        }
        self.highest_term = heard.iter().map(|other| other.term).fold(self.highest_term, u64::max);
        self.quiet_since = heard.iter().map(|other| other.heard_at).fold(self.quiet_since, Instant::max);
        let is_recent = |other: &&HeardTerm| now.saturating_duration_since(other.heard_at) < MAX_SILENCE;
        let others = heard.iter().filter(is_recent).map(|other| (other.term, Reverse(other.screen)));
        if let Some((_, Reverse(best))) = others.chain(self.own_term.map(|term| (term, Reverse(self.own_id)))).max() {
            self.own_term.take_if(|_| best != self.own_id);
            return Some(best);
        }
        let rank = screens.iter().take_while(|&&id| id != self.own_id).count() as u32;
        if screens.len() > 1 && now.saturating_duration_since(self.quiet_since) < MAX_SILENCE + WAIT_PER_RANK * rank {
            return None;
        }
        self.highest_term = self.highest_term.saturating_add(1);
        self.own_term = Some(self.highest_term);
        Some(self.own_id)
    }
}
