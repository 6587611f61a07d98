//! How many bytes a peer's links have carried.

use super::Peer;

/// Bytes of UDP payload, whether they go directly or through a relay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerTraffic {
    /// To the others.
    pub sent_bytes: u64,
    /// From the others.
    pub received_bytes: u64,
}

impl Peer {
    /// The totals of the links that are open now.
    pub fn traffic(&self) -> PeerTraffic {
        let mut traffic = PeerTraffic::default();
        for stats in self.node.links().iter().map(|link| link.connection.stats()) {
            traffic.sent_bytes += stats.udp_tx.bytes;
            traffic.received_bytes += stats.udp_rx.bytes;
        }
        traffic
    }
}
