//! A server's options, and how each is read from text.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use url::Url;

use crate::AccessToken;

/// How a [`Server`](crate::Server) listens, and whom it answers. By default, only this computer can connect.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ServerOptions {
    /// Where to listen.
    pub listen: ListenAddress,
    /// The secret in the URL. By default it is new and random. Servers behind one proxy must share a token.
    pub token: Option<AccessToken>,
    /// Where visitors reach a proxy that forwards to this server. Setting it also makes the server believe the
    /// visitor's address in `X-Forwarded-For`.
    pub public_url: Option<PublicUrl>,
    /// The web sites whose pages may read the standard tiles. A page that comes from `localhost` always may.
    pub map_origins: Vec<AllowedOrigin>,
    /// How much the server takes on before it refuses.
    pub limits: ServerLimits,
}

/// The limits past which a server refuses.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ServerLimits {
    /// Browsers that the server draws for at once. Each costs memory and drawing time.
    pub browsers: usize,
    /// Visitors of all kinds.
    pub visitors: usize,
    /// Open connections. An Escarp opens up to 16, and a web map up to 6.
    pub connections: usize,
    /// The mean rate of requests from one address. Ten seconds' worth may come at once.
    pub requests_per_sec: u32,
    /// How long a connection may stay idle, take to send a request, or leave a response unread.
    pub timeout: Duration,
}

impl Default for ServerLimits {
    fn default() -> Self {
        Self {
            browsers: 16,
            visitors: 256,
            connections: 4096,
            requests_per_sec: 5000,
            timeout: Duration::from_secs(20),
        }
    }
}

/// A host and a port, written `HOST:PORT`. Port 0 takes a free port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListenAddress {
    /// A name or an IP address. An IPv6 address has no brackets.
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl ListenAddress {
    /// The port that a server takes unless it is told another.
    pub const DEFAULT_PORT: u16 = 8470;

    /// An address that only this computer can reach.
    pub fn loopback(port: u16) -> Self {
        Self { host: "127.0.0.1".into(), port }
    }

    /// All of this computer's IPv4 addresses.
    pub fn all_interfaces(port: u16) -> Self {
        Self { host: "0.0.0.0".into(), port }
    }
}

impl Default for ListenAddress {
    fn default() -> Self {
        Self::loopback(Self::DEFAULT_PORT)
    }
}

impl FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (host, port) = text.rsplit_once(':')?;
            url::Host::parse(host).ok()?;
            Some(Self { host: host.trim_matches(['[', ']']).into(), port: port.parse().ok()? })
        };
        parse().ok_or("write HOST:PORT, such as 127.0.0.1:8470 for this computer or 0.0.0.0:8470 for the network")
    }
}

impl fmt::Display for ListenAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(formatter, "[{host}]:{port}") } else { write!(formatter, "{host}:{port}") }
    }
}

/// The URL of a proxy, up to the token. Its path is a prefix that the proxy removes, and ends in a slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicUrl(pub(crate) Url);

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut url =
            parse_web_url(text).ok_or("write a URL such as https://maps.example.org/ or https://example.org/site/")?;
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        Ok(Self(url))
    }
}

/// A web site, written as `https://maps.example.org`, or `*` for every site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AllowedOrigin(String);

impl AllowedOrigin {
    /// Whether a page that sends this `Origin` header is allowed.
    pub(crate) fn allows(&self, origin: &str) -> bool {
        self.0 == "*" || self.0 == origin
    }
}

impl FromStr for AllowedOrigin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let origin = parse_web_url(text).filter(|url| url.path() == "/").map(|url| url.origin().ascii_serialization());
        let origin = origin.or_else(|| (text == "*").then(|| text.into()));
        origin.map(Self).ok_or("write a site with no path, such as https://maps.example.org, or * for every site")
    }
}

/// An HTTP or HTTPS URL with no user, query or fragment.
pub(crate) fn parse_web_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let has_user = !url.username().is_empty() || url.password().is_some();
    let is_plain = !has_user && url.query().is_none() && url.fragment().is_none();
    (is_plain && matches!(url.scheme(), "http" | "https")).then_some(url)
}
