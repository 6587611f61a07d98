//! The control stream of a link, which carries edits, acknowledgements and member records.
//!
//! Each end first says which edits it has. From then on it sends every edit and record that the other is not known to
//! have. One that arrives twice, by way of a cycle, is dropped.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::atomic::Ordering::Relaxed;

use iroh::EndpointId;
use iroh::endpoint::SendStream;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::link::ControlStream;
use super::member::SignedRecord;
use super::wire::{LinkError, MessageReader, send_message};
use super::{Link, Node};
use crate::replica::{EditCounts, EditRefusal, MAX_EDIT_BYTES, SignedEdit};

/// A message is ended once it has this many bytes of edits.
const BATCH_BYTES: usize = 64 << 10;
pub(super) const MAX_MESSAGE_BYTES: usize = MAX_EDIT_BYTES + 2 * BATCH_BYTES;
/// The replica is locked during an import, and the window may be waiting for it.
const MAX_EDITS_PER_IMPORT: usize = 512;
/// More than a history of the greatest size can have had.
const MAX_WRITERS: usize = 1 << 20;
/// Above the other streams, so that an edit does not wait behind tiles.
const PRIORITY: i32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) enum ControlMessage {
    Edits(Vec<SignedEdit>),
    /// The sender has these edits on its disk. Only the counts that have risen are given.
    Stored(EditCounts),
    Member(SignedRecord),
    /// The sender has sent all that it had when the link began.
    CaughtUp,
}

/// The sequence number of each member's record that the other end has.
type KnownRecords = Mutex<HashMap<EndpointId, u64>>;

pub(super) async fn run(node: &Node, link: &Link, stream: ControlStream) -> Result<Infallible, LinkError> {
    stream.send.set_priority(PRIORITY).map_err(|_| LinkError::Lost)?;
    let mut reader = MessageReader::new(stream.receive, MAX_MESSAGE_BYTES);
    take_counts(link, &reader.receive().await?)?;
    let known_records = KnownRecords::default();
    tokio::select! {
        outcome = receive(node, link, reader, &known_records) => outcome,
        outcome = send(node, link, stream.send, &known_records) => outcome,
    }
}

async fn receive(
    node: &Node,
    link: &Link,
    mut reader: MessageReader,
    known_records: &KnownRecords,
) -> Result<Infallible, LinkError> {
    loop {
        let outcome = match reader.receive().await? {
            ControlMessage::Edits(edits) => take_edits(node, link, edits).await,
            ControlMessage::Stored(counts) => take_counts(link, &counts),
            ControlMessage::Member(record) => {
                let (id, sequence) = node.roster.lock().insert(record)?;
                known_records.lock().entry(id).and_modify(|known| *known = sequence.max(*known)).or_insert(sequence);
                Ok(())
            }
            ControlMessage::CaughtUp => {
                link.is_caught_up.store(true, Relaxed);
                Ok(())
            }
        };
        node.announce_change();
        outcome?;
    }
}

async fn take_edits(node: &Node, link: &Link, edits: Vec<SignedEdit>) -> Result<(), LinkError> {
    for batch in edits.chunks(MAX_EDITS_PER_IMPORT) {
        // This comes first, so that the edits are not sent back.
        batch.iter().for_each(|edit| link.remote_counts.lock().add(edit));
        node.replica.lock().insert_all(batch).map_err(|refusal| match refusal {
            EditRefusal::NotSignedByEditor => LinkError::NotAllowed,
            EditRefusal::TooLarge => LinkError::TooLarge,
            EditRefusal::Early | EditRefusal::Damaged => LinkError::Damaged,
        })?;
        tokio::task::yield_now().await;
    }
    Ok(())
}

fn take_counts(link: &Link, counts: &EditCounts) -> Result<(), LinkError> {
    let mut known = link.remote_counts.lock();
    known.merge(counts);
    if known.writer_count() > MAX_WRITERS { Err(LinkError::TooLarge) } else { Ok(()) }
}

async fn send(
    node: &Node,
    link: &Link,
    mut stream: SendStream,
    known_records: &KnownRecords,
) -> Result<Infallible, LinkError> {
    let mut changes = node.watch_changes();
    let mut cursor = LogCursor::default();
    let mut has_caught_up = false;
    loop {
        changes.mark_unchanged();
        let records = node.roster.lock().take_unknown_records(&mut known_records.lock());
        for record in records {
            send_message(&mut stream, &ControlMessage::Member(record)).await?;
        }
        let edits = cursor.next_edits(node, link);
        if !edits.is_empty() {
            send_message(&mut stream, &ControlMessage::Edits(edits)).await?;
            continue;
        }
        if !std::mem::replace(&mut has_caught_up, true) {
            send_message(&mut stream, &ControlMessage::CaughtUp).await?;
        }
        if let Some(counts) = cursor.newly_stored(node) {
            send_message(&mut stream, &ControlMessage::Stored(counts)).await?;
        }
        changes.changed().await.map_err(|_| LinkError::Lost)?;
    }
}

/// How far a link has come through the replica's edits.
#[derive(Default)]
struct LogCursor {
    sent_count: usize,
    acknowledged_count: usize,
}

impl LogCursor {
    /// The next edits that the other end lacks.
    fn next_edits(&mut self, node: &Node, link: &Link) -> Vec<SignedEdit> {
        let (replica, remote_counts) = (node.replica.lock(), link.remote_counts.lock());
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(edit) = replica.edits().get(self.sent_count).filter(|_| bytes < BATCH_BYTES) {
            self.sent_count += 1;
            if !remote_counts.includes(edit) {
                bytes += edit.size();
                batch.push(SignedEdit::clone(edit));
            }
        }
        batch
    }

    fn newly_stored(&mut self, node: &Node) -> Option<EditCounts> {
        let stored_count = node.stored_count.load(Relaxed);
        let start = std::mem::replace(&mut self.acknowledged_count, stored_count);
        (start < stored_count).then(|| node.counts_of(start..stored_count))
    }
}
