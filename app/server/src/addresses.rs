//! The URLs at which a server can be reached, and the host names that it answers to.

use std::net::{IpAddr, SocketAddr};

use url::{Host, Url};

use crate::ServerOptions;

/// The URLs up to the token, most useful first. A server that listens on all interfaces has one for each.
pub(crate) fn root_urls(options: &ServerOptions, bound: SocketAddr) -> Vec<String> {
    let hosts = if bound.ip().is_unspecified() { interface_addresses(bound.is_ipv6()) } else { vec![bound.ip()] };
    let own_urls = hosts.into_iter().map(|host| format!("http://{}/", SocketAddr::new(host, bound.port())));
    options.public_url.iter().map(|public| public.0.to_string()).chain(own_urls).collect()
}

/// This computer's addresses in one family, with the loopback address last.
fn interface_addresses(is_ipv6: bool) -> Vec<IpAddr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = interfaces.filter(|interface| interface.is_oper_up() && !interface.is_link_local());
    let external = usable.map(|interface| interface.ip()).filter(|ip| ip.is_ipv6() == is_ipv6 && !ip.is_loopback());
    let loopback: IpAddr = if is_ipv6 { std::net::Ipv6Addr::LOCALHOST.into() } else { [127, 0, 0, 1].into() };
    external.chain([loopback]).collect()
}

/// The names that a request may give for this server.
///
/// A hostile web site can make its own name resolve to this computer, and its page may then read the answers (DNS
/// rebinding). Such a request gives that site's name. It cannot give an IP address, so every address is accepted. Any
/// port is too, since a tunnel or a container may change it.
pub(crate) struct HostNames(Vec<String>);

impl HostNames {
    pub fn new(options: &ServerOptions) -> Self {
        let computer = gethostname::gethostname().to_string_lossy().into_owned();
        let public = options.public_url.as_ref().and_then(|public| public.0.host_str());
        let names = ["localhost", &options.listen.host, &computer, &format!("{computer}.local")].map(str::to_lowercase);
        Self(names.into_iter().chain(public.map(str::to_owned)).collect())
    }

    pub fn accepts(&self, url: &Url) -> bool {
        url.domain().is_none_or(|name| self.0.iter().any(|own| own == name))
    }
}

/// Whether a URL names the computer that uses it.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_on_all_interfaces_has_urls_with_real_addresses_and_the_loopback_last() {
        let mut urls = root_urls(&ServerOptions::default(), ([0, 0, 0, 0], 81).into());
        assert_eq!(urls.pop().unwrap(), "http://127.0.0.1:81/");
        assert!(urls.iter().all(|url| url.ends_with(":81/") && !url.contains("//0.") && !url.contains("//127.")));
        assert_eq!(root_urls(&ServerOptions::default(), "[::1]:81".parse().unwrap()), ["http://[::1]:81/"]);
    }
}
