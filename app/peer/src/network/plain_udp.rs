//! A UDP socket that sends only to the addresses that this peer dials, and to those that have sent to it.
//!
//! On its own sockets, iroh probes every address that the other end of a connection names, to get through NATs, and
//! that cannot be switched off. So a peer could aim this machine's packets at any host. With no relay there is no NAT to
//! get through, and iroh is given this custom transport in place of its sockets. The packets on the wire are the same.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use iroh::endpoint::transports::{CustomEndpoint, CustomSender, CustomTransport, RecvInfo, Transmit};
use iroh_base::CustomAddr;
use n0_watcher::{Direct, Watchable};
use noq_udp::RecvMeta;
use socket2::{Domain, Socket, Type};
use tokio::io::ReadBuf;
use tokio::net::UdpSocket;

/// Tells these addresses from those of other custom transports. It is never sent.
const TRANSPORT_ID: u64 = 1;
/// The system may allow less.
const RECEIVE_BUFFER_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub(super) struct PlainUdp {
    socket: Arc<UdpSocket>,
    pub address: SocketAddr,
    /// Empty, since invitations and member records carry the addresses.
    announced: Watchable<Vec<CustomAddr>>,
}

impl PlainUdp {
    /// Call this within the runtime.
    pub fn listen(address: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(true)?;
        }
        socket.set_recv_buffer_size(RECEIVE_BUFFER_BYTES).ok();
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        let socket = UdpSocket::from_std(socket.into())?;
        Ok(Self { address: socket.local_addr()?, socket: Arc::new(socket), announced: Watchable::default() })
    }
}

pub(super) fn to_custom_address(address: SocketAddr) -> CustomAddr {
    let mut buffer = [0; 32];
    CustomAddr::from_parts(TRANSPORT_ID, postcard::to_slice(&address, &mut buffer).expect("an address is short"))
}

fn to_socket_address(address: &CustomAddr) -> Option<SocketAddr> {
    postcard::from_bytes(address.data()).ok()
}

impl CustomTransport for PlainUdp {
    fn bind(&self) -> io::Result<Box<dyn CustomEndpoint>> {
        Ok(Box::new(self.clone()))
    }
}

impl CustomEndpoint for PlainUdp {
    fn watch_local_addrs(&self) -> Direct<Vec<CustomAddr>> {
        self.announced.watch()
    }

    fn create_sender(&self) -> Arc<dyn CustomSender> {
        Arc::new(self.clone())
    }

    fn poll_recv(
        &mut self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
        infos: &mut [RecvInfo],
    ) -> Poll<io::Result<usize>> {
        let mut count = 0;
        while let Some(buffer) = buffers.get_mut(count) {
            let mut packet = ReadBuf::new(buffer);
            match self.socket.poll_recv_from(context, &mut packet) {
                Poll::Ready(Ok(sender)) => {
                    metas[count].len = packet.filled().len();
                    metas[count].stride = packet.filled().len().max(1);
                    infos[count] = RecvInfo::new(to_custom_address(sender), None);
                    count += 1;
                }
                // Windows reports here that an earlier packet was not delivered.
                Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::ConnectionReset => {}
                Poll::Ready(Err(error)) if count == 0 => return Poll::Ready(Err(error)),
                Poll::Pending if count == 0 => return Poll::Pending,
                _ => break,
            }
        }
        Poll::Ready(Ok(count))
    }
}

impl CustomSender for PlainUdp {
    fn is_valid_send_addr(&self, address: &CustomAddr) -> bool {
        to_socket_address(address).is_some_and(|address| address.is_ipv6() == self.address.is_ipv6())
    }

    fn poll_send(
        &self,
        context: &mut Context,
        destination: &CustomAddr,
        _source: Option<&CustomAddr>,
        transmit: &Transmit<'_>,
    ) -> Poll<io::Result<()>> {
        if let Some(destination) = to_socket_address(destination) {
            // To QUIC, a packet that cannot be sent is one that was lost.
            ready!(self.socket.poll_send_to(context, transmit.contents, destination)).ok();
        }
        Poll::Ready(Ok(()))
    }
}
