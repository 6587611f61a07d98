//! The record in which a peer tells all the others who it is, whom it is linked to, and what it has locked.
//!
//! The peer signs it with its own key, so those who pass it on cannot change it.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::SystemTime;

use escarp_scene::{Author, Target};
use iroh::{EndpointAddr, EndpointId, SecretKey, Signature};
use serde::{Deserialize, Serialize};

use super::LinkError;
use super::link::MAX_LINKS;
use crate::PeerOptions;
use crate::content::ContentRecord;
use crate::invitation::MAX_ADDRESSES;
use crate::keys::{Access, SceneKeys};
use crate::options::display_name;

pub(crate) const MAX_LOCKS: usize = 256;
const MAX_RECORD_BYTES: usize = 16 << 10;
const EDITOR_PURPOSE: &str = "Escarp 1 editor";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MemberRecord {
    pub id: EndpointId,
    /// Rises with each change. It starts from the clock, so that it also rises after a restart.
    pub sequence: u64,
    pub name: String,
    /// The edit key's signature of `id`, if the peer is an editor.
    editor_proof: Option<Signature>,
    pub author: Author,
    pub is_brief: bool,
    /// If false, transients take another way than through this peer.
    pub takes_transients: bool,
    /// The name of the display wall that the peer is a screen of.
    pub wall: Option<String>,
    pub addresses: Vec<SocketAddr>,
    pub neighbours: BTreeSet<EndpointId>,
    /// Each with a number higher than that of any lock that the peer knew of. Of two claims, the lower number wins.
    pub locks: Vec<(Target, u64)>,
    pub content: ContentRecord,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SignedRecord {
    bytes: Vec<u8>,
    signature: Signature,
}

/// A record that has been checked.
#[derive(Clone)]
pub(crate) struct Member {
    pub record: MemberRecord,
    pub access: Access,
    pub(super) signed: SignedRecord,
}

impl MemberRecord {
    pub(super) fn new(keys: &SceneKeys, options: &PeerOptions, address: &EndpointAddr) -> Self {
        Self {
            id: address.id,
            sequence: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64),
            name: display_name(&options.name),
            editor_proof: keys.sign(EDITOR_PURPOSE, address.id.as_bytes()),
            author: Author::LOCAL,
            is_brief: options.is_brief,
            takes_transients: options.takes_transients,
            addresses: address.ip_addrs().copied().filter(|_| !options.is_brief).collect(),
            neighbours: BTreeSet::new(),
            locks: Vec::new(),
            wall: None,
            content: ContentRecord::new(options),
        }
    }
}

impl Member {
    pub(super) fn sign(record: MemberRecord, keys: &SceneKeys, own_key: &SecretKey) -> Self {
        let bytes = postcard::to_allocvec(&record).expect("a record holds plain values");
        let signed = SignedRecord { signature: own_key.sign(signed_hash(keys, &bytes).as_bytes()), bytes };
        Self { record, access: keys.access(), signed }
    }
}

impl SignedRecord {
    /// The record as it claims to be, with nothing checked but its size.
    pub(super) fn decode(&self) -> Result<MemberRecord, LinkError> {
        let record: MemberRecord = postcard::from_bytes(&self.bytes).map_err(|_| LinkError::Damaged)?;
        let is_too_large = self.bytes.len() > MAX_RECORD_BYTES
            || record.locks.len() > MAX_LOCKS
            || record.addresses.len() > MAX_ADDRESSES
            || record.neighbours.len() > 2 * MAX_LINKS;
        if is_too_large { Err(LinkError::TooLarge) } else { Ok(record) }
    }

    pub(super) fn check(self, keys: &SceneKeys) -> Result<Member, LinkError> {
        let mut record = self.decode()?;
        record
            .id
            .verify(signed_hash(keys, &self.bytes).as_bytes(), &self.signature)
            .map_err(|_| LinkError::NotAllowed)?;
        let access = match &record.editor_proof {
            Some(proof) if keys.is_signed_by_editor(EDITOR_PURPOSE, record.id.as_bytes(), proof) => Access::Edit,
            None if record.locks.is_empty() => Access::View,
            _ => return Err(LinkError::NotAllowed),
        };
        record.name = display_name(&record.name);
        Ok(Member { record, access, signed: self })
    }
}

fn signed_hash(keys: &SceneKeys, bytes: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(keys.scene_id.as_bytes(), bytes)
}
