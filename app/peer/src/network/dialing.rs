//! Makes a peer's outgoing links: to those who invited it, and to members who have been disconnected from it.
//!
//! An address in a member's record was written by a peer, so it is used only if its host is one that the user has
//! given in an invitation or has approved. The relay needs no address: the member's id is enough.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use iroh::{EndpointAddr, EndpointId, TransportAddr};

use super::endpoint::{ALPN, dialable};
use super::link::{authenticate, run_link};
use super::{LinkError, MemberRecord, Node};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
/// Lost members are tried one at a time, since a link to one may bring back all.
const RECONNECT_INTERVAL: Duration = Duration::from_secs(1);
/// How often one lost member is tried.
const LOST_RETRY_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct DialState {
    /// The hosts that this peer may send to unasked.
    pub approved_hosts: HashSet<IpAddr>,
    /// Why an inviter last turned this peer away.
    pub refusal: Option<LinkError>,
}

impl Node {
    /// Keeps a link to a peer whose address the user gave, for as long as this peer runs. Call this within the runtime.
    pub fn keep_link_to(self: &Arc<Self>, address: EndpointAddr) {
        self.dialing.lock().approved_hosts.extend(address.ip_addrs().map(|address| address.ip()));
        let node = self.clone();
        tokio::spawn(async move {
            while address.id != node.id() {
                if node.link_to(address.id).is_none()
                    && let Err(refusal @ (LinkError::NotInvited | LinkError::Full)) =
                        dial(node.clone(), address.clone()).await
                {
                    node.dialing.lock().refusal = Some(refusal);
                    node.announce_change();
                    tokio::time::sleep(CONNECT_TIMEOUT).await;
                }
                tokio::time::sleep(RETRY_INTERVAL).await;
            }
        });
    }

    /// The ways to a member that this peer may take. It may be empty.
    pub fn approved_address(&self, record: &MemberRecord) -> EndpointAddr {
        let dialing = self.dialing.lock();
        let is_approved = |ip: IpAddr| self.options.trusts_addresses || dialing.approved_hosts.contains(&ip);
        let direct =
            record.addresses.iter().filter(|address| is_approved(address.ip())).copied().map(TransportAddr::Ip);
        let relay = self.address.relay_urls().cloned().map(TransportAddr::Relay);
        EndpointAddr::from_parts(record.id, direct.chain(relay))
    }
}

/// Returns when the link has ended.
async fn dial(node: Arc<Node>, address: EndpointAddr) -> Result<(), LinkError> {
    let connecting =
        tokio::time::timeout(CONNECT_TIMEOUT, node.endpoint.connect(dialable(address, &node.options), ALPN));
    let connection = connecting.await.ok().and_then(Result::ok).ok_or(LinkError::Lost)?;
    let stream = authenticate(&node, &connection).await?;
    run_link(node, connection, stream).await;
    Ok(())
}

pub(super) async fn reconnect_lost_members(node: Arc<Node>) {
    let mut tried_at = HashMap::<EndpointId, Instant>::new();
    loop {
        tokio::time::sleep(RECONNECT_INTERVAL).await;
        let lost: Vec<_> = node.roster.lock().lost().map(|member| member.record.clone()).collect();
        tried_at.retain(|id, _| lost.iter().any(|record| record.id == *id));
        let addresses = lost.iter().map(|record| node.approved_address(record)).filter(|address| !address.is_empty());
        let is_due =
            |address: &EndpointAddr| tried_at.get(&address.id).is_none_or(|at| at.elapsed() > LOST_RETRY_INTERVAL);
        // Of those not tried yet, the one that changed last is the likeliest to be still running.
        let sequence_of = |id| lost.iter().find(|record| record.id == id).map(|record| record.sequence);
        let order =
            |address: &EndpointAddr| (tried_at.get(&address.id).copied(), std::cmp::Reverse(sequence_of(address.id)));
        if let Some(address) = addresses.filter(is_due).min_by_key(order) {
            tried_at.insert(address.id, Instant::now());
            tokio::spawn(dial(node.clone(), address));
        }
    }
}
