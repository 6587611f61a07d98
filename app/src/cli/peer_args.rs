//! The flags that say how to connect to a shared scene.

use std::net::{SocketAddr, ToSocketAddrs};

use escarp_peer::{PeerOptions, RelayAddress};

use crate::user_data::UserData;

#[derive(clap::Args)]
#[command(next_help_heading = "Sharing")]
pub struct PeerArgs {
    /// The name that the others see [default: the one you last gave in the window, or your account's]
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// Where to listen for peers, on UDP; port 0 takes a free port [default: 0.0.0.0:0]
    #[arg(long, value_name = "HOST:PORT", value_parser = socket_address)]
    listen: Option<SocketAddr>,
    /// A relay for peers that cannot reach each other directly [default: the invitation's, or none]
    #[arg(long, value_name = "URL")]
    relay: Option<RelayAddress>,
    /// Send everything through the relay, and open no port
    #[arg(long, conflicts_with = "listen")]
    relay_only: bool,
    /// When a link is lost, connect to the addresses that the other peers give for themselves
    #[arg(long)]
    trust_addresses: bool,
    /// Take none of the others' avatars, cursors, drags and moving objects
    #[arg(long)]
    no_transients: bool,
    /// Download none of the others' layers, and show only what the cache has of them
    #[arg(long)]
    no_content: bool,
    /// Download only what your view needs, and keep no copy for when the layers' owners have left
    #[arg(long)]
    no_copy: bool,
}

impl PeerArgs {
    /// The name that the command line gives.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn options(&self, user_data: &UserData) -> PeerOptions {
        let mut options = PeerOptions::default();
        let remembered_name = Some(user_data.sharing_preferences().name).filter(|name| !name.is_empty());
        options.name = self.name.clone().or(remembered_name).unwrap_or(options.name);
        options.listen = self.listen;
        options.relay = self.relay.clone();
        options.is_relay_only = self.relay_only;
        options.trusts_addresses = self.trust_addresses;
        options.takes_transients = !self.no_transients;
        options.takes_content = !self.no_content;
        options.keeps_copy = !self.no_copy;
        options.store_folder = Some(user_data.shared_scenes_folder());
        options
    }
}

/// A name that has both kinds of address gives its IPv4 one.
pub fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let addresses =
        text.to_socket_addrs().map_err(|error| format!("{error}; write HOST:PORT, such as 0.0.0.0:4100"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that host has no address".into())
}
