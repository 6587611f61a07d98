//! Signs a transient with its origin's own key, so that those who pass it on can neither change it nor make one.

use std::time::SystemTime;

use iroh::{EndpointId, PublicKey, SecretKey, Signature};
use serde::{Deserialize, Serialize};

use crate::network::LinkError;

/// Each origin has one value of each topic.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Topic {
    Presence,
    Drag,
    Fleets,
}

/// The sequence number of a value, and its origin's signature of both.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct SignedSequence {
    pub sequence: u64,
    signature: Signature,
}

pub(super) struct TransientSigner {
    scene_id: PublicKey,
    own_key: SecretKey,
    /// It starts from the clock, so that it also rises after a restart.
    sequence: u64,
}

impl TransientSigner {
    pub fn new(scene_id: PublicKey, own_key: SecretKey) -> Self {
        Self { scene_id, own_key, sequence: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64) }
    }

    pub fn sign(&mut self, topic: Topic, bytes: &[u8]) -> SignedSequence {
        self.sequence += 1;
        let signature = self.own_key.sign(self.hash(topic, self.sequence, bytes).as_bytes());
        SignedSequence { sequence: self.sequence, signature }
    }

    pub fn verify(
        &self,
        origin: EndpointId,
        topic: Topic,
        bytes: &[u8],
        signed: &SignedSequence,
    ) -> Result<(), LinkError> {
        let hash = self.hash(topic, signed.sequence, bytes);
        origin.verify(hash.as_bytes(), &signed.signature).map_err(|_| LinkError::NotAllowed)
    }

    fn hash(&self, topic: Topic, sequence: u64, bytes: &[u8]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new_derive_key("Escarp 1 transient");
        hasher.update(self.scene_id.as_bytes()).update(&[topic as u8]).update(&sequence.to_le_bytes());
        hasher.update(bytes).finalize()
    }
}
