//! Writes each new edit to the disk, and only then lets the links acknowledge it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use escarp_core::Result;

use super::Node;
use crate::replica::EditCounts;

const RETRY_INTERVAL: Duration = Duration::from_secs(5);

pub(super) async fn store_edits(node: Arc<Node>) {
    let mut changes = node.watch_changes();
    loop {
        if node.stored_count.load(Relaxed) < node.replica.lock().edits().len() {
            let writer = node.clone();
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || writer.store_new_edits()).await {
                node.report(error);
                tokio::time::sleep(RETRY_INTERVAL).await;
            }
        } else if changes.changed().await.is_err() {
            return;
        }
    }
}

impl Node {
    /// Blocks until the replica's edits are on the disk. A peer that keeps nothing counts them as stored at once.
    pub fn store_new_edits(&self) -> Result<()> {
        let count = match self.edit_file.as_ref().map(|file| file.lock()) {
            Some(mut file) => {
                let edits = self.replica.lock().edits()[file.count..].to_vec();
                file.append(&edits)?;
                file.count
            }
            None => self.replica.lock().edits().len(),
        };
        self.stored_count.fetch_max(count, Relaxed);
        self.announce_change();
        Ok(())
    }

    pub(super) fn stored_counts(&self) -> EditCounts {
        self.counts_of(0..self.stored_count.load(Relaxed))
    }

    /// The counts that a range of the replica's edits reaches.
    pub(super) fn counts_of(&self, range: Range<usize>) -> EditCounts {
        let mut counts = EditCounts::default();
        self.replica.lock().edits()[range].iter().for_each(|edit| counts.add(edit));
        counts
    }
}
