//! One signed edit, and the version vector that says which edits a peer has.

use std::collections::BTreeMap;

use iroh::Signature;
use serde::{Deserialize, Serialize};

use crate::keys::SceneKeys;

const PURPOSE: &str = "Escarp 1 edit";

/// One run of one editor. It is random, and never used again after a restart.
pub(crate) type WriterId = u64;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SignedEdit {
    pub writer: WriterId,
    /// How many edits the writer made before this one.
    pub index: u64,
    /// A loro update.
    pub update: Vec<u8>,
    signature: Signature,
}

impl SignedEdit {
    /// `None` without the edit key.
    pub fn new(keys: &SceneKeys, writer: WriterId, index: u64, update: Vec<u8>) -> Option<Self> {
        Some(Self { signature: keys.sign(PURPOSE, &signed_bytes(writer, index, &update))?, writer, index, update })
    }

    pub fn is_signed_by_editor(&self, keys: &SceneKeys) -> bool {
        keys.is_signed_by_editor(PURPOSE, &signed_bytes(self.writer, self.index, &self.update), &self.signature)
    }

    /// About how many bytes it takes in a message.
    pub fn size(&self) -> usize {
        self.update.len() + Signature::LENGTH + 16
    }
}

fn signed_bytes(writer: WriterId, index: u64, update: &[u8]) -> Vec<u8> {
    [&writer.to_le_bytes(), &index.to_le_bytes(), update].concat()
}

/// How many of each writer's edits a peer has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct EditCounts(BTreeMap<WriterId, u64>);

impl EditCounts {
    pub fn of(&self, writer: WriterId) -> u64 {
        self.0.get(&writer).copied().unwrap_or(0)
    }

    pub fn writer_count(&self) -> usize {
        self.0.len()
    }

    pub fn includes(&self, edit: &SignedEdit) -> bool {
        edit.index < self.of(edit.writer)
    }

    pub fn add(&mut self, edit: &SignedEdit) {
        self.raise(edit.writer, edit.index.saturating_add(1));
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&writer, &count)| self.raise(writer, count));
    }

    fn raise(&mut self, writer: WriterId, count: u64) {
        let known = self.0.entry(writer).or_default();
        *known = count.max(*known);
    }
}
