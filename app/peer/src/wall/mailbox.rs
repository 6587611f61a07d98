//! The newest message of each kind from each screen. Nothing older is kept, so a slow link skips messages and has no
//! queue, and one that comes again by way of a cycle is dropped.

use std::collections::HashMap;
use std::mem::Discriminant;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use iroh::EndpointId;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::messages::{SignedWallMessage, WallMessage};
use crate::network::{Node, Roster};

/// Three kinds from each of the most people that a scene can have.
const MAX_MESSAGES: usize = 3 * 256;
/// A message may overtake its screen's member record by this long.
const MAX_UNKNOWN_TIME: Duration = Duration::from_secs(10);

pub(super) type MessageKey = (EndpointId, Discriminant<WallMessage>);

pub(super) struct HeardMessage {
    pub signed: SignedWallMessage,
    pub message: WallMessage,
    pub heard_at: Instant,
}

#[derive(Default)]
pub(crate) struct WallMailbox {
    messages: Mutex<HashMap<MessageKey, Arc<HeardMessage>>>,
    last_sequence: Mutex<u64>,
    pub(super) changes: watch::Sender<()>,
}

impl HeardMessage {
    pub fn key(&self) -> MessageKey {
        (self.signed.screen, self.message.kind())
    }

    /// The screens that the message is for. Only a screen has any, and only in its own wall.
    pub fn receivers(&self, roster: &Roster) -> Vec<EndpointId> {
        let sender = self.signed.screen;
        let wall =
            roster.member(sender).filter(|_| roster.is_present(sender)).and_then(|member| member.record.wall.as_ref());
        let is_addressed = |id: &EndpointId| match self.message {
            WallMessage::Report(coordinator, _) => *id == coordinator,
            _ => true,
        };
        wall.into_iter().flat_map(|wall| screens_of(roster, wall)).filter(is_addressed).collect()
    }
}

/// The screens of a wall that are present, in the order of their ids.
pub(super) fn screens_of<'a>(roster: &'a Roster, wall: &'a str) -> impl Iterator<Item = EndpointId> + 'a {
    roster
        .present()
        .map(|member| &member.record)
        .filter(move |record| record.wall.as_deref() == Some(wall))
        .map(|record| record.id)
}

impl WallMailbox {
    /// The messages, each screen's in the order in which it sent them.
    pub(super) fn messages(&self) -> Vec<Arc<HeardMessage>> {
        let mut messages: Vec<_> = self.messages.lock().values().cloned().collect();
        messages.sort_by_key(|heard| heard.signed.sequence);
        messages
    }

    /// The messages of the screens in this peer's own wall, its own among them.
    pub(super) fn of_own_wall(node: &Node) -> Vec<Arc<HeardMessage>> {
        let mut messages = node.wall.messages();
        let roster = node.roster.lock();
        let screens: Vec<_> = roster.own().wall.iter().flat_map(|wall| screens_of(&roster, wall)).collect();
        messages.retain(|heard| screens.contains(&heard.signed.screen));
        messages
    }

    pub(super) fn send(node: &Node, message: WallMessage) {
        let mut sequence = node.wall.last_sequence.lock();
        // With the clock, it also rises after a restart.
        *sequence = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64).max(*sequence + 1);
        let signed = SignedWallMessage::new(&message, *sequence, &node.keys, node.endpoint.secret_key());
        Self::insert(node, Arc::new(HeardMessage { signed, message, heard_at: Instant::now() }));
    }

    /// Keeps a message that has been checked, unless a newer one is known. Returns whether it was kept.
    pub(super) fn insert(node: &Node, heard: Arc<HeardMessage>) -> bool {
        let mut messages = node.wall.messages.lock();
        match messages.get(&heard.key()) {
            Some(known) if known.signed.sequence >= heard.signed.sequence => return false,
            Some(_) => {}
            None => {
                let roster = node.roster.lock();
                let is_kept =
                    |id, old: &HeardMessage| roster.is_present(id) || old.heard_at.elapsed() < MAX_UNKNOWN_TIME;
                messages.retain(|&(id, _), old| is_kept(id, old));
                // Messages under invented ids cannot take the room of those from true members.
                let max_count = if roster.is_present(heard.signed.screen) { MAX_MESSAGES + 64 } else { 64 };
                if messages.len() >= max_count {
                    return false;
                }
            }
        }
        messages.insert(heard.key(), heard);
        node.wall.changes.send_replace(());
        true
    }
}
