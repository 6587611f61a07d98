//! Who is in the scene, worked out from the members' records as in link-state routing.
//!
//! A member is *present* while a chain of links leads to it. So when a peer goes, its neighbours' new records tell
//! everyone at once, with no heartbeats to pass around, and its locks lapse.

use std::collections::{BTreeMap, HashMap, VecDeque};

use escarp_scene::Target;
use iroh::{EndpointId, SecretKey};

use super::member::SignedRecord;
use super::{LinkError, Member, MemberRecord};
use crate::keys::SceneKeys;

const MAX_MEMBERS: usize = 256;

pub(crate) struct Roster {
    keys: SceneKeys,
    own_key: SecretKey,
    own_id: EndpointId,
    /// This peer, those who are present, and some who were.
    members: BTreeMap<EndpointId, Member>,
    /// For each other member that is present, the neighbour on a shortest way to it.
    next_hops: BTreeMap<EndpointId, EndpointId>,
    /// Rises with each change.
    pub revision: u64,
}

impl Roster {
    pub(super) fn new(keys: SceneKeys, own_key: SecretKey, own: MemberRecord) -> Self {
        let own_id = own.id;
        let members = BTreeMap::from([(own_id, Member::sign(own, &keys, &own_key))]);
        Self { keys, own_key, own_id, members, next_hops: BTreeMap::new(), revision: 0 }
    }

    pub fn own(&self) -> &MemberRecord {
        &self.members[&self.own_id].record
    }

    /// A member who is or was present.
    pub fn member(&self, id: EndpointId) -> Option<&Member> {
        self.members.get(&id)
    }

    pub fn is_present(&self, id: EndpointId) -> bool {
        id == self.own_id || self.next_hops.contains_key(&id)
    }

    /// The neighbour on a shortest way to another member who is present.
    pub fn next_hop(&self, id: EndpointId) -> Option<EndpointId> {
        self.next_hops.get(&id).copied()
    }

    /// The members who are present, this peer among them, in the order of their ids.
    pub fn present(&self) -> impl Iterator<Item = &Member> {
        self.members.values().filter(|member| self.is_present(member.record.id))
    }

    /// The members to whom no chain of links leads any more.
    pub fn lost(&self) -> impl Iterator<Item = &Member> {
        self.members.values().filter(|member| !self.is_present(member.record.id) && !member.record.is_brief)
    }

    /// The holder of each lock.
    pub fn locks(&self) -> HashMap<Target, &Member> {
        let claims = self.present().flat_map(|member| member.record.locks.iter().map(move |claim| (claim, member)));
        let mut claims: Vec<_> = claims.collect();
        // The claim that is inserted last wins.
        claims.sort_by_key(|((_, number), member)| std::cmp::Reverse((*number, member.record.id)));
        claims.into_iter().map(|(&(target, _), member)| (target, member)).collect()
    }

    /// Returns whether the record changed.
    pub(super) fn change_own(&mut self, change: impl FnOnce(&mut MemberRecord)) -> bool {
        let mut record = self.own().clone();
        change(&mut record);
        let has_changed = record != *self.own();
        if has_changed {
            record.sequence = record.sequence.saturating_add(1);
            self.replace(Member::sign(record, &self.keys, &self.own_key));
        }
        has_changed
    }

    /// Takes a record from a link, unless a newer one is known. Returns its id and its sequence number.
    pub(super) fn insert(&mut self, signed: SignedRecord) -> Result<(EndpointId, u64), LinkError> {
        let MemberRecord { id, sequence, .. } = signed.decode()?;
        if self.member(id).is_none_or(|known| known.record.sequence < sequence) {
            let member = signed.check(&self.keys)?;
            if id == self.own_id {
                // It is from an earlier run, whose clock was ahead.
                self.change_own(|own| own.sequence = sequence);
            } else if self.members.contains_key(&id) || self.make_room() {
                self.replace(member);
            }
        }
        Ok((id, sequence))
    }

    /// The records of those present that are newer than in `known`, which is then brought up to date.
    pub(super) fn take_unknown_records(&self, known: &mut HashMap<EndpointId, u64>) -> Vec<SignedRecord> {
        known.retain(|id, _| self.members.contains_key(id));
        let is_unknown =
            |member: &&Member| known.get(&member.record.id).is_none_or(|&old| old < member.record.sequence);
        let unknown: Vec<_> = self.present().filter(is_unknown).collect();
        known.extend(unknown.iter().map(|member| (member.record.id, member.record.sequence)));
        unknown.into_iter().map(|member| member.signed.clone()).collect()
    }

    /// If the roster is full, forgets a member who has gone. Returns whether there is room for another.
    fn make_room(&mut self) -> bool {
        let absent = self.members.values().map(|member| &member.record).filter(|record| !self.is_present(record.id));
        if self.members.len() >= MAX_MEMBERS
            && let Some(id) = absent.min_by_key(|record| (!record.is_brief, record.sequence)).map(|record| record.id)
        {
            self.members.remove(&id);
        }
        self.members.len() < MAX_MEMBERS
    }

    fn replace(&mut self, member: Member) {
        self.members.insert(member.record.id, member);
        self.revision += 1;
        self.next_hops = self.find_next_hops();
    }

    /// A breadth-first search. A link between two others counts only if both of them list it.
    fn find_next_hops(&self) -> BTreeMap<EndpointId, EndpointId> {
        let mut next_hops: BTreeMap<_, _> = self.own().neighbours.iter().map(|&id| (id, id)).collect();
        let mut pending: VecDeque<_> = next_hops.keys().copied().collect();
        while let Some(from) = pending.pop_front() {
            for &to in self.member(from).into_iter().flat_map(|member| &member.record.neighbours) {
                let is_mutual = self.member(to).is_some_and(|member| member.record.neighbours.contains(&from));
                if is_mutual && to != self.own_id && !next_hops.contains_key(&to) {
                    next_hops.insert(to, next_hops[&from]);
                    pending.push_back(to);
                }
            }
        }
        next_hops
    }
}
