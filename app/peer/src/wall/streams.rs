//! A link's two streams for walls. Any peer passes a message on, along the shortest way to each screen that it is for.
//! A link with no screen behind it carries nothing, and opens no stream.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::WallMailbox;
use super::mailbox::{HeardMessage, MessageKey};
use super::messages::{MAX_SIGNED_BYTES, SignedWallMessage};
use crate::network::{Link, LinkError, MessageReader, Node, StreamKind, send_message};

/// Signatures take time to check, so one message of the stream holds only this many.
pub(super) const MAX_BATCH: usize = 8;
pub(super) const MAX_BATCH_BYTES: usize = MAX_BATCH * (MAX_SIGNED_BYTES + 128);
/// Above every other stream. The messages are short, and a late one shows at the joins.
const PRIORITY: i32 = 3;

/// The sequence number of each message that the other end has.
type KnownMessages = Mutex<HashMap<MessageKey, u64>>;

pub(crate) async fn run(node: &Node, link: &Link) -> Result<Infallible, LinkError> {
    let known = KnownMessages::default();
    tokio::select! {
        outcome = receive(node, link, &known) => outcome,
        outcome = send(node, link, &known) => outcome,
    }
}

async fn receive(node: &Node, link: &Link, known: &KnownMessages) -> Result<Infallible, LinkError> {
    let mut reader = MessageReader::new(link.accept_stream(StreamKind::Wall).await?, MAX_BATCH_BYTES);
    loop {
        let batch: Vec<SignedWallMessage> = reader.receive().await?;
        if batch.len() > MAX_BATCH {
            return Err(LinkError::TooLarge);
        }
        for signed in batch {
            let heard = Arc::new(HeardMessage { message: signed.check(&node.keys)?, signed, heard_at: Instant::now() });
            if WallMailbox::insert(node, heard.clone()) {
                known.lock().insert(heard.key(), heard.signed.sequence);
                // A window that only passes messages on is not woken.
                let is_for_this_peer = heard.receivers(&node.roster.lock()).contains(&node.id());
                is_for_this_peer.then(|| node.wake_owner());
            }
        }
        tokio::task::yield_now().await;
    }
}

async fn send(node: &Node, link: &Link, known: &KnownMessages) -> Result<Infallible, LinkError> {
    let (mut roster_changes, mut message_changes) = (node.watch_changes(), node.wall.changes.subscribe());
    let mut stream = None;
    loop {
        roster_changes.mark_unchanged();
        message_changes.mark_unchanged();
        let batch = take_unsent(node, link, known);
        if batch.is_empty() {
            tokio::select! {
                _ = roster_changes.changed() => {}
                _ = message_changes.changed() => {}
            }
            continue;
        }
        let stream = match &mut stream {
            Some(stream) => stream,
            None => stream.insert(link.open_stream(StreamKind::Wall, PRIORITY).await?),
        };
        send_message(stream, &batch).await?;
    }
}

/// The next messages that this link should carry. They then count as known.
fn take_unsent(node: &Node, link: &Link, known: &KnownMessages) -> Vec<SignedWallMessage> {
    let messages = node.wall.messages();
    let mut known = known.lock();
    if known.len() > messages.len() {
        known.retain(|key, _| messages.iter().any(|heard| heard.key() == *key));
    }
    let roster = node.roster.lock();
    let is_unknown =
        |heard: &&Arc<HeardMessage>| known.get(&heard.key()).is_none_or(|&old| old < heard.signed.sequence);
    let leads_to_receiver = |heard: &&Arc<HeardMessage>| {
        let mut others = heard.receivers(&roster).into_iter().filter(|&id| id != heard.signed.screen);
        others.any(|id| roster.next_hop(id) == Some(link.remote_id))
    };
    let batch: Vec<_> = messages.iter().filter(is_unknown).filter(leads_to_receiver).take(MAX_BATCH).collect();
    known.extend(batch.iter().map(|heard| (heard.key(), heard.signed.sequence)));
    batch.into_iter().map(|heard| heard.signed.clone()).collect()
}
