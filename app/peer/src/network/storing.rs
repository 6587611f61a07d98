//! Writes each new edit to the disk in the background, and only then lets the links acknowledge it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use escarp_core::Result;
use escarp_scene::Project;
use parking_lot::Mutex;

use super::Node;
use crate::replica::EditCounts;
use crate::store::{EditFile, PeerFolder};

const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// A peer's files, and what has yet to be written to them.
pub(crate) struct PeerFiles {
    pub folder: PeerFolder,
    edit_file: Mutex<EditFile>,
    unwritten_project: Mutex<Option<Project>>,
}

impl PeerFiles {
    pub fn new(folder: PeerFolder, edit_file: EditFile) -> Self {
        Self { folder, edit_file: Mutex::new(edit_file), unwritten_project: Mutex::default() }
    }

    /// Call this before the replica is unlocked, so that an edit is never stored without the path of a layer it adds.
    pub fn store_project(&self, project: Project) {
        *self.unwritten_project.lock() = Some(project);
    }

    fn write_project(&self) -> Result<()> {
        let Some(project) = self.unwritten_project.lock().take() else { return Ok(()) };
        self.folder.write_project(&project).inspect_err(|_| _ = self.unwritten_project.lock().get_or_insert(project))
    }
}

pub(super) async fn store_changes(node: Arc<Node>) {
    let mut changes = node.watch_changes();
    loop {
        let has_new_edits = node.stored_count.load(Relaxed) < node.replica.lock().edits().len();
        if has_new_edits || node.files.as_ref().is_some_and(|files| files.unwritten_project.lock().is_some()) {
            let writer = node.clone();
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || writer.write_changes()).await {
                node.report(error);
                tokio::time::sleep(RETRY_INTERVAL).await;
            }
        } else if changes.changed().await.is_err() {
            return;
        }
    }
}

impl Node {
    /// Blocks until the project and the edits are on the disk. A peer that keeps nothing counts them as stored at once.
    pub fn write_changes(&self) -> Result<()> {
        let count = match &self.files {
            Some(files) => {
                let mut edit_file = files.edit_file.lock();
                let edits = self.replica.lock().edits()[edit_file.count..].to_vec();
                files.write_project()?;
                edit_file.append(&edits)?;
                edit_file.count
            }
            None => self.replica.lock().edits().len(),
        };
        if self.stored_count.fetch_max(count, Relaxed) < count {
            self.announce_change();
        }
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
