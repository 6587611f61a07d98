//! How a peer connects, and what it keeps.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;

use escarp_scene::Comment;
use iroh::RelayUrl;

/// How a [`Peer`](crate::Peer) connects. By default it uses no relay and no other service.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PeerOptions {
    /// The name that the others see. By default it is that of the user's account.
    pub name: String,
    /// Where to listen. By default on all interfaces, or on the loopback alone if the invitations are all to that.
    pub listen: Option<SocketAddr>,
    /// The relay for peers that cannot reach each other directly. By default it is that of an invitation, if any.
    pub relay: Option<RelayAddress>,
    /// Whether all traffic goes through the relay. The peer then opens no port, and gives out no address.
    pub is_relay_only: bool,
    /// Whether to connect to the addresses that other peers give for themselves, when the link to them is lost.
    /// Otherwise only the relay and the hosts in the user's invitations are ever contacted.
    pub trusts_addresses: bool,
    /// The folder in which scenes are kept between runs. With `None`, nothing is kept.
    pub store_folder: Option<PathBuf>,
    /// Whether the peer stays only for one command. It is then not listed among the people, and accepts no connection.
    pub is_brief: bool,
    /// Whether to take the others' avatars, cursors, drags and moving objects, and to pass them on.
    pub takes_transients: bool,
    /// Whether to fetch the content of the others' layers, and pass it on. Otherwise only what the cache has is shown.
    pub takes_content: bool,
    /// Whether to copy all of that content in the background, so that the scene outlives its owners. A brief peer never does.
    pub keeps_copy: bool,
    /// The size at which that copy stops.
    pub copy_limit_bytes: u64,
}

impl Default for PeerOptions {
    fn default() -> Self {
        Self {
            name: std::env::var(if cfg!(windows) { "USERNAME" } else { "USER" }).unwrap_or_default(),
            listen: None,
            relay: None,
            is_relay_only: false,
            trusts_addresses: false,
            store_folder: None,
            is_brief: false,
            takes_transients: true,
            takes_content: true,
            keeps_copy: true,
            copy_limit_bytes: crate::CopyStatus::LIMIT_BYTES,
        }
    }
}

/// The URL of a relay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelayAddress(pub(crate) RelayUrl);

impl FromStr for RelayAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = text.trim().parse::<RelayUrl>().ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or("give a URL such as https://relay.example.org or http://192.0.2.7:8471")
    }
}

impl fmt::Display for RelayAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A name without the characters that would start a new line, steer a terminal or reverse the text around it.
pub(crate) fn without_control_characters(name: &str) -> String {
    name.chars()
        .filter(|c| !c.is_control() && !matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
        .collect()
}

/// A person's name as it is shown.
pub(crate) fn display_name(name: &str) -> String {
    let name: String = without_control_characters(name).trim().chars().take(Comment::MAX_AUTHOR_CHARS).collect();
    if name.is_empty() { "Guest".into() } else { name }
}
