//! Real peers on hosts of their own, with delay, loss, partitions and crashes. `make test-network` runs these.

use std::time::{Duration, Instant};

use escarp_scene::{Document, Project, no_layer_kinds};

use crate::namespaces::TestNetwork;
use crate::peer_process::PeerProcess;
use crate::test_dir::{CENTER, SquareGrid, tilted_plane_height};

const DELAY_MS: u32 = 25;
const LOSS_PERCENT: u32 = 10;
const TIMEOUT: Duration = Duration::from_secs(120);
/// A layer's name, which must not be readable on the wire.
const NAME: &str = "confidential_quarry";

fn start_peer(network: &TestNetwork, host: usize, args: &str) -> PeerProcess {
    PeerProcess::start(network.escarp_command(host, &format!("share {args} --name host{host} --json")))
}

/// Asks a peer for its document, from its own host, until the condition holds.
fn wait_for_document(
    network: &TestNetwork,
    host: usize,
    peer: &PeerProcess,
    is_done: impl Fn(&Document) -> bool,
) -> Document {
    let started_at = Instant::now();
    loop {
        network.run_ok(host, &format!("save {} -o copy.escarp", peer.view_invitation()));
        let mut document = Project::read(&network.hosts[host].path("copy.escarp"), no_layer_kinds).unwrap().document;
        if is_done(&document) {
            // These say which peer the copy was made through.
            for entry in &mut document.layers {
                entry.path.clear();
                entry.options.remove("invitation");
            }
            return document;
        }
        assert!(started_at.elapsed() < TIMEOUT, "host {host} has {document:?}");
    }
}

fn assert_traffic_is_private(network: &TestNetwork) {
    let traffic = network.captured_traffic();
    assert!(traffic.len() > 20_000, "nothing was captured");
    assert!(!traffic.windows(NAME.len()).any(|bytes| bytes == NAME.as_bytes()));
    (0..network.hosts.len()).for_each(|host| assert!(!network.has_sent_outside(host), "host {host}"));
}

#[test]
#[ignore = "needs root, for network namespaces"]
fn peers_in_a_ring_converge_after_a_partition_and_crashes_on_a_lossy_network() {
    let network = TestNetwork::new("ring", 4, DELAY_MS);
    network.set_faults(LOSS_PERCENT, |_, _| false);
    network.hosts[0].write_dem(&format!("{NAME}.tif"), SquareGrid::new(200, 10.0), tilted_plane_height);
    let mut peers = vec![start_peer(&network, 0, &format!("{NAME}.tif"))];
    for (host, inviters) in [(1, &[0][..]), (2, &[1]), (3, &[2, 0])] {
        let invitations: Vec<_> = inviters.iter().map(|&inviter| peers[inviter].invitation()).collect();
        peers.push(start_peer(&network, host, &invitations.join(" ")));
    }
    let invitations: Vec<_> = peers.iter().map(|peer| peer.invitation().to_owned()).collect();
    let edit = |host: usize, settings: &str| network.run_ok(host, &format!("edit {} {settings}", invitations[host]));

    network.set_faults(LOSS_PERCENT, |a, b| a / 2 != b / 2);
    edit(0, "--set look.fog=0.5 --set sun.azimuth=10");
    edit(3, "--set look.detail=0.25 --set sun.azimuth=20");
    edit(2, &format!("--set layers.{NAME}.attribution=Survey"));
    let one_half = wait_for_document(&network, 1, &peers[1], |document| document.look.fog == 0.5);
    assert_eq!(one_half.look.detail, 1.0);

    // Both peers of the other half crash, and one comes back. It has only its own disk to go by.
    wait_for_document(&network, 2, &peers[2], |document| document.look.detail == 0.25);
    peers.truncate(2);
    peers.push(start_peer(&network, 2, &invitations[1]));
    edit(2, "--set look.relight=0.5");
    network.set_faults(LOSS_PERCENT, |_, _| false);
    peers.push(start_peer(&network, 3, &invitations[2]));

    let has_all = |document: &Document| {
        let look = &document.look;
        [look.fog, look.detail, look.relight] == [0.5, 0.25, 0.5] && document.layers[0].attribution.is_some()
    };
    let documents: Vec<_> = (0..4).map(|host| wait_for_document(&network, host, &peers[host], has_all)).collect();
    assert!(documents.iter().all(|document| document.has_same_content(&documents[0])), "{documents:#?}");
    assert!([10.0, 20.0].contains(&documents[0].sun.azimuth));
    assert_traffic_is_private(&network);
}

#[test]
#[ignore = "needs root, for network namespaces"]
fn hosts_that_can_reach_only_a_relay_share_a_scene_and_outlive_its_founder() {
    const RELAY: usize = 3;
    let network = TestNetwork::new("relay", 4, DELAY_MS);
    network.set_faults(2, |a, b| a != RELAY && b != RELAY);
    let _relay = PeerProcess::start(network.escarp_command(RELAY, "relay --json"));
    network.hosts[0].write_dem(&format!("{NAME}.tif"), SquareGrid::new(200, 10.0), tilted_plane_height);
    let founder = start_peer(&network, 0, &format!("{NAME}.tif --relay http://{}:8471", TestNetwork::address(RELAY)));
    let [first, second] = [1, 2].map(|host| start_peer(&network, host, founder.invitation()));
    let report =
        network.run_ok(1, &format!("probe {} --at {},{} --json", founder.view_invitation(), CENTER.x, CENTER.y));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["height_m"], 300.0);
    wait_for_document(&network, 2, &second, |_| true);

    drop(founder);
    network.run_ok(1, &format!("edit {} --set look.fog=2", first.invitation()));
    wait_for_document(&network, 2, &second, |document| document.look.fog == 2.0);
    assert_traffic_is_private(&network);
}
