//! Opens a peer's QUIC endpoint. It uses no discovery service, no port mapping, and no relay that was not named.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use iroh::dns::DnsResolver;
use iroh::endpoint::{BindOpts, QuicTransportConfig, VarInt, presets};
use iroh::{Endpoint, EndpointAddr, NetReportConfig, RelayMode, SecretKey, TransportAddr};
use tokio::runtime::Runtime;

use super::plain_udp::{PlainUdp, to_custom_address};
use crate::invitation::MAX_ADDRESSES;
use crate::{PeerError, PeerOptions};

/// Names the protocol and its version in the TLS handshake.
pub(super) const ALPN: &[u8] = b"escarp/peer/1";
/// A link that has been silent for this long is closed, and the locks of those behind it lapse.
const IDLE_TIMEOUT_MS: u32 = 8000;
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(1);
/// The most bytes that a link buffers in each direction.
const WINDOW_BYTES: u32 = 4 << 20;

pub(crate) fn start_runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).thread_name("peer network").enable_all().build()
}

/// An endpoint, and the addresses that its sockets are bound to.
pub(crate) struct BoundEndpoint {
    pub endpoint: Endpoint,
    pub sockets: Vec<SocketAddr>,
}

/// With `listen` on all IPv4 interfaces, IPv6 is used too where the system has it.
pub(crate) async fn bind(
    secret_key: SecretKey,
    listen: SocketAddr,
    options: &PeerOptions,
) -> Result<BoundEndpoint, PeerError> {
    let transport = QuicTransportConfig::builder()
        .keep_alive_interval(KEEP_ALIVE_INTERVAL)
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        .receive_window(WINDOW_BYTES.into())
        .send_window(WINDOW_BYTES.into());
    let mut probes = NetReportConfig::default();
    probes.captive_portal_check = false;
    let mut builder = Endpoint::builder(presets::Minimal)
        .secret_key(secret_key)
        .alpns(if options.is_brief { Vec::new() } else { vec![ALPN.to_vec()] })
        .transport_config(transport.build())
        .relay_mode(options.relay.as_ref().map_or(RelayMode::Disabled, |relay| RelayMode::custom([relay.0.clone()])))
        .net_report_config(probes)
        // By default, iroh also asks public name servers.
        .dns_resolver(DnsResolver::builder().with_system_defaults().disable_fallback().build())
        .clear_ip_transports();
    let ipv6_address =
        |port| (listen.ip() == Ipv4Addr::UNSPECIFIED).then(|| SocketAddr::new(Ipv6Addr::UNSPECIFIED.into(), port));
    let mut sockets = Vec::new();
    if options.relay.is_none() {
        let first = PlainUdp::listen(listen).map_err(|error| listen_error(listen, &error))?;
        let second = ipv6_address(first.address.port()).and_then(|address| PlainUdp::listen(address).ok());
        for transport in [first].into_iter().chain(second) {
            sockets.push(transport.address);
            builder = builder.add_custom_transport(Arc::new(transport));
        }
    } else if !options.is_relay_only {
        builder = builder.bind_addr(listen).map_err(|error| listen_error(listen, &error))?;
        if let Some(address) = ipv6_address(listen.port()) {
            let bound = builder.bind_addr_with_opts(address, BindOpts::default().set_is_required(false));
            builder = bound.map_err(|error| listen_error(address, &error))?;
        }
    }
    let endpoint = builder.bind().await.map_err(|error| listen_error(listen, &error))?;
    sockets.extend(endpoint.bound_sockets());
    Ok(BoundEndpoint { endpoint, sockets })
}

/// A peer's address in the form that an endpoint with these options can dial.
pub(super) fn dialable(address: EndpointAddr, options: &PeerOptions) -> EndpointAddr {
    let custom = address.ip_addrs().map(|&address| TransportAddr::Custom(to_custom_address(address)));
    if options.relay.is_none() { EndpointAddr::from_parts(address.id, custom) } else { address.clone() }
}

pub(crate) fn listen_error(address: SocketAddr, error: &(dyn Error + 'static)) -> PeerError {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    PeerError::Listen(format!("{address}: {cause}"))
}

/// The relay and the addresses that an invitation gives for this endpoint.
pub(super) fn address_of(BoundEndpoint { endpoint, sockets }: &BoundEndpoint, options: &PeerOptions) -> EndpointAddr {
    let mut addresses: Vec<_> = sockets.iter().copied().flat_map(own_addresses).collect();
    if addresses.iter().any(|address| !address.ip().is_loopback()) {
        // On the joiner's computer, the loopback is another host.
        addresses.retain(|address| !address.ip().is_loopback());
    }
    let direct = addresses.into_iter().take(MAX_ADDRESSES).map(TransportAddr::Ip);
    let relay = options.relay.as_ref().map(|relay| TransportAddr::Relay(relay.0.clone()));
    EndpointAddr::from_parts(endpoint.id(), direct.chain(relay))
}

/// The addresses at which a socket can be reached, with the loopback last.
pub(crate) fn own_addresses(bound: SocketAddr) -> Vec<SocketAddr> {
    if !bound.ip().is_unspecified() {
        return vec![bound];
    }
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = interfaces
        .filter(|interface| interface.is_loopback() || (interface.is_oper_up() && !interface.is_link_local()));
    let mut hosts: Vec<IpAddr> =
        usable.map(|interface| interface.ip()).filter(|ip| ip.is_ipv6() == bound.is_ipv6()).collect();
    hosts.sort_by_key(IpAddr::is_loopback);
    hosts.into_iter().map(|host| SocketAddr::new(host, bound.port())).collect()
}
