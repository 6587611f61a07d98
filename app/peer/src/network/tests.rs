//! Tests of a peer against another that is careless or hostile. Only that connection may end.

use escarp_scene::{ItemId, Target};
use iroh::endpoint::{Connection, ConnectionError, RecvStream, SendStream, presets};
use iroh::{Endpoint, SecretKey};
use tokio::runtime::Runtime;

use super::control::{ControlMessage, MAX_MESSAGE_BYTES};
use super::endpoint::{ALPN, dialable};
use super::link::proof;
use super::wire::send_message;
use super::{LinkError, Member, MemberRecord, bind, start_runtime};
use crate::keys::SceneKeys;
use crate::peer::tests::{TestPeer, settle, wait_until};
use crate::replica::{EditCounts, Replica, SignedEdit};
use crate::{Access, Invitation, PeerOptions};

/// A connection on which a test writes what it likes.
pub(crate) struct RawPeer {
    pub connection: Connection,
    pub keys: SceneKeys,
    pub endpoint: Endpoint,
    control: SendStream,
    incoming: RecvStream,
    pub runtime: Runtime,
}

impl RawPeer {
    /// Connects and shows the invitation.
    pub fn connect(Invitation { keys, peer }: Invitation) -> Self {
        let runtime = start_runtime().unwrap();
        let (endpoint, connection, (control, incoming)) = runtime.block_on(async {
            let options = PeerOptions::default();
            let endpoint = bind(SecretKey::generate(), ([127, 0, 0, 1], 0).into(), &options).await.unwrap().endpoint;
            let connection = endpoint.connect(dialable(peer, &options), ALPN).await.unwrap();
            let mut streams = connection.open_bi().await.unwrap();
            streams.0.write_all(proof(&keys, &connection, endpoint.id()).unwrap().as_bytes()).await.unwrap();
            send_message(&mut streams.0, &EditCounts::default()).await.ok();
            (endpoint, connection, streams)
        });
        Self { connection, keys, endpoint, control, incoming, runtime }
    }

    fn send(&mut self, message: &ControlMessage) {
        self.runtime.block_on(send_message(&mut self.control, message)).unwrap();
    }

    fn write(&mut self, bytes: &[u8]) {
        self.runtime.block_on(self.control.write_all(bytes)).unwrap();
    }

    fn send_own_record(&mut self, keys: &SceneKeys, change: impl FnOnce(&mut MemberRecord)) {
        let mut record = MemberRecord::new(keys, &PeerOptions::default(), &self.endpoint.id().into());
        change(&mut record);
        self.send(&ControlMessage::Member(Member::sign(record, &self.keys, self.endpoint.secret_key()).signed));
    }

    /// Waits for the other end to close the connection.
    #[track_caller]
    pub fn assert_closed_with(&self, expected: LinkError) {
        let reason = self.runtime.block_on(self.connection.closed());
        assert!(
            matches!(&reason, ConnectionError::ApplicationClosed(close) if close.error_code == expected.code()),
            "{reason}"
        );
    }
}

fn edit_signed_with(keys: SceneKeys) -> SignedEdit {
    let mut replica = Replica::new(keys);
    replica.set_start("Forged", &Default::default()).unwrap();
    SignedEdit::clone(&replica.edits()[0])
}

#[test]
fn each_kind_of_bad_message_ends_that_connection_and_nothing_else() {
    let mut anna = TestPeer::share("Anna");
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit);
    let honest_link = ben.peer.node.links()[0].connection.stable_id();
    let anna_id = anna.peer.node.id();
    let lock = (Target::Item(ItemId(0)), 0);
    type BadMessage<'a> = &'a dyn Fn(&mut RawPeer);
    let cases: [(Access, LinkError, BadMessage); 8] = [
        (Access::Edit, LinkError::TooLarge, &|raw| raw.write(&(MAX_MESSAGE_BYTES as u32 + 1).to_le_bytes())),
        (Access::Edit, LinkError::Damaged, &|raw| raw.write(&[3, 0, 0, 0, 9, 9, 9])),
        (Access::Edit, LinkError::Damaged, &|raw| {
            raw.send(&ControlMessage::Edits(vec![SignedEdit::new(&raw.keys, 1, 0, vec![7; 99]).unwrap()]))
        }),
        (Access::View, LinkError::NotAllowed, &|raw| {
            raw.send(&ControlMessage::Edits(vec![edit_signed_with(SceneKeys::generate())]))
        }),
        (Access::View, LinkError::NotAllowed, &|raw| {
            raw.send_own_record(&raw.keys.clone(), |own| own.locks.push(lock))
        }),
        (Access::View, LinkError::NotAllowed, &|raw| raw.send_own_record(&SceneKeys::generate(), |_| {})),
        (Access::Edit, LinkError::NotAllowed, &|raw| {
            raw.send_own_record(&raw.keys.clone(), |own| (own.id, own.sequence) = (anna_id, u64::MAX))
        }),
        (Access::Edit, LinkError::TooLarge, &|raw| {
            raw.send_own_record(&raw.keys.clone(), |own| own.locks = vec![lock; 999])
        }),
    ];
    for (access, expected, send_bad_message) in cases {
        let mut raw = RawPeer::connect(anna.invitation(access));
        send_bad_message(&mut raw);
        raw.assert_closed_with(expected);
    }
    ben.add_point("Still here");
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!((anna.item_names(), anna.peer.title().as_str()), (vec!["Still here"], "Test"));
    assert_eq!((ben.peer.node.links()[0].connection.stable_id(), anna.peer.locks().len()), (honest_link, 0));
    assert!(anna.session.take_diagnostics().iter().any(|problem| problem.message.ends_with("a damaged message")));
}

#[test]
fn a_peer_with_no_invitation_is_sent_nothing() {
    let anna = TestPeer::share("Anna");
    let mut invitation = anna.invitation(Access::View);
    invitation.keys.view_secret[0] ^= 1;
    let mut raw = RawPeer::connect(invitation);
    assert!(raw.runtime.block_on(raw.incoming.read(&mut [0])).is_err());
    raw.assert_closed_with(LinkError::NotInvited);
}

#[test]
fn a_peer_that_reads_nothing_holds_nobody_back() {
    let mut anna = TestPeer::share("Anna");
    let mut ben = TestPeer::join("Ben", &anna, Access::Edit);
    let _stalled = RawPeer::connect(anna.invitation(Access::View));
    wait_until(&mut [&mut anna], |peers| peers[0].peer.node.links().len() == 2);
    // More than its stream's window.
    for letter in ["a", "b", "c"] {
        anna.peer.node.replica.lock().set_start(&letter.repeat(1 << 20), &Default::default()).unwrap();
    }
    anna.add_point("After the flood");
    settle(&mut [&mut anna, &mut ben]);
    assert_eq!(ben.item_names(), ["After the flood"]);
}

#[test]
fn an_address_that_a_peer_gives_for_getting_through_nats_is_sent_nothing() {
    let bystander = || std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let runtime = start_runtime().unwrap();
    let plain_iroh = || {
        let builder = Endpoint::builder(presets::Minimal).clear_ip_transports().bind_addr("127.0.0.1:0").unwrap();
        builder.alpns(vec![ALPN.to_vec()])
    };
    let connect_and_name = |target: iroh::EndpointAddr, named: &std::net::UdpSocket| {
        runtime.block_on(async {
            let endpoint = plain_iroh().external_addr(named.local_addr().unwrap()).bind().await.unwrap();
            (endpoint.connect(target, ALPN).await.unwrap(), endpoint)
        })
    };
    let (anna, named_to_anna, named_to_iroh) = (TestPeer::share("Anna"), bystander(), bystander());
    let _to_anna = connect_and_name(anna.invitation(Access::View).peer, &named_to_anna);

    // An endpoint with iroh's own sockets does probe the address, and then again. By that time Anna would have too.
    let other = runtime.block_on(plain_iroh().bind()).unwrap();
    let address = iroh::EndpointAddr::new(other.id()).with_ip_addr(other.bound_sockets()[0]);
    let _accepted = runtime.spawn(async move { other.accept().await.unwrap().await.unwrap().closed().await });
    let _to_other = connect_and_name(address, &named_to_iroh);
    named_to_iroh.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    (0..3).for_each(|_| _ = named_to_iroh.recv(&mut [0; 2000]).unwrap());
    named_to_anna.set_nonblocking(true).unwrap();
    assert!(named_to_anna.recv(&mut [0; 2000]).is_err());
}
