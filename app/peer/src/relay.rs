//! A relay that users can run themselves. It forwards encrypted packets between peers, and can read none of them.

use std::net::SocketAddr;

use iroh_relay::server::{RelayConfig, Server, ServerConfig};
use tokio::runtime::Runtime;

use crate::PeerError;
use crate::network::{listen_error, own_addresses, start_runtime};

/// A running relay. Dropping it stops it.
pub struct RelayServer {
    server: Server,
    _runtime: Runtime,
}

impl RelayServer {
    /// Starts a relay that speaks plain HTTP. A proxy in front of it can add TLS.
    pub fn start(listen: SocketAddr) -> Result<Self, PeerError> {
        let runtime = start_runtime().map_err(|error| listen_error(listen, &error))?;
        let mut config = ServerConfig::default();
        config.relay = Some(RelayConfig::new(listen));
        let server = runtime.block_on(Server::spawn(config)).map_err(|error| listen_error(listen, &error))?;
        Ok(Self { server, _runtime: runtime })
    }

    /// The URLs at which peers can reach the relay.
    pub fn urls(&self) -> Vec<String> {
        self.server
            .http_addr()
            .into_iter()
            .flat_map(own_addresses)
            .map(|address| format!("http://{address}/"))
            .collect()
    }
}
