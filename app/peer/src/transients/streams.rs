//! Runs a link's three streams of transients in each direction.
//!
//! Fleets have a stream of their own, so that a pose never waits behind a large message. So do receipts, so that they
//! never wait for room.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use iroh::{PublicKey, SecretKey};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::messages::{MAX_FLEETS_MESSAGE_BYTES, MAX_PRESENCE_MESSAGE_BYTES, MAX_RECEIPT_BYTES, Receipt};
use super::pacing::NextSend;
use super::routes::find_routes;
use super::table::{LinkNumber, TransientTable};
use crate::network::{Link, LinkError, MessageReader, Node, StreamKind, send_message};

/// Below the control stream, and above content.
const PRIORITY: i32 = 1;

/// The table, as a peer's owner and its tasks share it.
pub(crate) struct SharedTransients {
    pub(super) table: Mutex<TransientTable>,
    /// Signalled when any link may have something to send.
    changes: watch::Sender<()>,
}

impl SharedTransients {
    pub fn new(scene_id: PublicKey, own_key: SecretKey) -> Self {
        Self { table: Mutex::new(TransientTable::new(scene_id, own_key)), changes: watch::Sender::new(()) }
    }

    /// Changes the table, and wakes the links' tasks.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut TransientTable) -> T) -> T {
        let result = change(&mut self.table.lock());
        self.changes.send_replace(());
        result
    }
}

/// Keeps the routes up to date, for as long as the peer runs.
pub(crate) async fn follow_roster(node: Arc<Node>) {
    let mut changes = node.watch_changes();
    let mut revision = None;
    loop {
        let routes = {
            let roster = node.roster.lock();
            (revision.replace(roster.revision) != Some(roster.revision)).then(|| find_routes(&roster))
        };
        if let Some(routes) = routes {
            node.transients.change(|table| table.set_routes(routes));
            node.wake_owner();
        }
        if changes.changed().await.is_err() {
            return;
        }
    }
}

/// A link's entry in the table, which is removed when the link ends.
struct TransientLink<'a> {
    node: &'a Node,
    link: &'a Link,
    number: LinkNumber,
    /// Signalled by a receipt, which concerns no other link.
    receipts: watch::Sender<()>,
}

impl Drop for TransientLink<'_> {
    fn drop(&mut self) {
        self.node.transients.change(|table| table.remove_link(self.number));
    }
}

pub(crate) async fn run(node: &Node, link: &Link) -> Result<Infallible, LinkError> {
    let shared = &node.transients;
    let number = shared.change(|table| table.add_link(link.remote_id));
    let this = TransientLink { node, link, number, receipts: watch::Sender::new(()) };
    let mut last_receipt = Receipt::default();
    let next_receipt = |table: &mut TransientTable, _, _: &mut _| {
        let receipt = table.links.get(&number)?.inbox.receipt;
        (std::mem::replace(&mut last_receipt, receipt) != receipt).then_some(receipt)
    };
    let next_fleets = |table: &mut TransientTable, now, next: &mut _| {
        table.next_fleets(number, link.content.is_sending_tiles(), now, next)
    };
    let take_presence = |items| shared.change(|table| table.receive_presence(number, items));
    let take_fleets = |message| shared.change(|table| table.receive_fleets(number, message, Instant::now()));
    let take_receipt = |receipt| {
        shared.table.lock().receive_receipt(number, receipt, Instant::now())?;
        this.receipts.send_replace(());
        Ok(false)
    };
    tokio::select! {
        outcome = this.send(StreamKind::Presence, |table, now, next| table.next_presence(number, now, next)) => outcome,
        outcome = this.send(StreamKind::Fleets, next_fleets) => outcome,
        outcome = this.send(StreamKind::Receipts, next_receipt) => outcome,
        outcome = this.receive(StreamKind::Presence, MAX_PRESENCE_MESSAGE_BYTES, take_presence) => outcome,
        outcome = this.receive(StreamKind::Fleets, MAX_FLEETS_MESSAGE_BYTES, take_fleets) => outcome,
        outcome = this.receive(StreamKind::Receipts, MAX_RECEIPT_BYTES, take_receipt) => outcome,
    }
}

impl TransientLink<'_> {
    async fn send<M: Serialize + Sync>(
        &self,
        kind: StreamKind,
        mut next_message: impl FnMut(&mut TransientTable, Instant, &mut NextSend) -> Option<M>,
    ) -> Result<Infallible, LinkError> {
        let mut stream = self.link.open_stream(kind, PRIORITY).await?;
        let mut changes = self.node.transients.changes.subscribe();
        let mut receipts = self.receipts.subscribe();
        loop {
            let mut next = NextSend::default();
            let message = next_message(&mut self.node.transients.table.lock(), Instant::now(), &mut next);
            match message {
                Some(message) => send_message(&mut stream, &message).await?,
                None => tokio::select! {
                    _ = changes.changed() => {}
                    _ = receipts.changed() => {}
                    Some(()) = async { tokio::time::sleep_until(next.0?.into()).await; Some(()) } => {}
                },
            }
        }
    }

    /// `take` returns whether to wake the peer's owner.
    async fn receive<M: DeserializeOwned>(
        &self,
        kind: StreamKind,
        max_bytes: usize,
        take: impl Fn(M) -> Result<bool, LinkError>,
    ) -> Result<Infallible, LinkError> {
        let mut reader = MessageReader::new(self.link.accept_stream(kind).await?, max_bytes);
        loop {
            if take(reader.receive().await?)? {
                self.node.wake_owner();
            }
            tokio::task::coop::consume_budget().await;
        }
    }
}
