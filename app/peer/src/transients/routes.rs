//! Finds the neighbour from which to take each origin's transients.
//!
//! Every peer takes them by a shortest way, so the links in use form a tree for each origin. A transient therefore
//! reaches each peer once, whatever cycles the links have.

use std::collections::{BTreeMap, VecDeque};

use iroh::EndpointId;

use crate::Access;
use crate::network::Roster;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct OriginRoute {
    pub neighbour: EndpointId,
    pub access: Access,
}

/// A breadth-first search that passes through no peer that declines transients. It is empty if this peer does.
pub(super) fn find_routes(roster: &Roster) -> BTreeMap<EndpointId, OriginRoute> {
    let own = roster.own();
    let mut routes = BTreeMap::<EndpointId, OriginRoute>::new();
    let mut pending = VecDeque::from([own]);
    while let Some(from) = pending.pop_front() {
        for to in from.neighbours.iter().filter(|_| from.takes_transients).filter_map(|&id| roster.member(id)) {
            let id = to.record.id;
            let is_linked = from.id == own.id || to.record.neighbours.contains(&from.id);
            if is_linked && id != own.id && !to.record.is_brief && !routes.contains_key(&id) {
                let neighbour = routes.get(&from.id).map_or(id, |route| route.neighbour);
                routes.insert(id, OriginRoute { neighbour, access: to.access });
                pending.push_back(&to.record);
            }
        }
    }
    routes
}
