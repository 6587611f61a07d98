//! How long 32 peers take to converge when all edit at once, and how many bytes that takes.

use escarp_peer::DrawnFrame;
use escarp_plan::Viewpoint;
use escarp_scene::{CameraPose, Item, Tool};
use glam::{DVec2, DVec3};

use crate::Outcome;
use crate::member::{BenchPeer, SIZE, options, wait_for};

const PEER_COUNT: usize = 32;
const EDITS_PER_PEER: usize = 5;

pub fn run() -> Outcome {
    println!(
        "{PEER_COUNT} peers each add {EDITS_PER_PEER} items and set one field, all at once. Then each moves its camera."
    );
    measure("star", |_| vec![0])?;
    measure("chain", |index| vec![index - 1])?;
    measure("cycles", |index| if index < 3 { vec![index - 1] } else { vec![index - 1, index / 2] })
}

/// `inviters` gives the earlier peers to which a peer links.
fn measure(name: &str, inviters: fn(usize) -> Vec<usize>) -> Outcome {
    let mut peers = vec![BenchPeer::share(options(None)?)?];
    for index in 1..PEER_COUNT {
        let inviters = inviters(index);
        let peer = BenchPeer::join(&peers[inviters[0]], options(None)?)?;
        inviters[1..].iter().try_for_each(|&other| Outcome::Ok(peer.peer.connect(&peers[other].invitation()?)?))?;
        peers.push(peer);
    }
    move_cameras(&mut peers, 1.0)?;

    let edits = timed(&mut peers, |peers| {
        for (index, peer) in peers.iter_mut().enumerate() {
            for _ in 0..EDITS_PER_PEER {
                peer.session
                    .edit(|draft| _ = draft.add_item(Item::new(Tool::Point, vec![DVec2::splat(index as f64)])))?;
                peer.poll();
            }
            peer.session.edit(|draft| draft.look.water_level_m = Some(index as f64))?;
            peer.poll();
        }
        wait_for(|| {
            peers.iter_mut().for_each(BenchPeer::poll);
            let first = peers[0].session.document();
            first.items.len() == PEER_COUNT * EDITS_PER_PEER
                && peers.iter().all(|peer| peer.session.document().has_same_content(first))
        })
        .map(drop)
    })?;
    println!(
        "  {name}: equal documents after {edits}; all avatars after {}",
        timed(&mut peers, |peers| move_cameras(peers, 2.0))?
    );
    // Leaving waits for the neighbours, so the peers leave together.
    std::thread::scope(|scope| peers.into_iter().for_each(|peer| _ = scope.spawn(|| drop(peer))));
    Ok(())
}

/// Waits until everyone sees everyone's camera at `x`.
fn move_cameras(peers: &mut [BenchPeer], x: f64) -> Outcome {
    for BenchPeer { peer, session, .. } in peers.iter_mut() {
        let pose = CameraPose { eye: DVec3::X * x, ..CameraPose::default() };
        peer.set_drawn_frame(session, Some(DrawnFrame::new(Viewpoint::from_pose(pose, session.view(), SIZE), 60.0)));
    }
    let sees_all = |peer: &BenchPeer| {
        let views = peer.peer.presences().into_iter().filter_map(|presence| presence.view);
        views.filter(|view| view.pose.eye.x == x).count() == PEER_COUNT - 1
    };
    wait_for(|| {
        peers.iter_mut().for_each(BenchPeer::poll);
        peers.iter().all(sees_all)
    })
    .map(drop)
}

/// The time that `work` takes, and the bytes that a peer receives in it on average.
fn timed(peers: &mut [BenchPeer], work: impl FnOnce(&mut [BenchPeer]) -> Outcome) -> Outcome<String> {
    let total_bytes = |peers: &[BenchPeer]| peers.iter().map(|peer| peer.peer.traffic().received_bytes).sum::<u64>();
    let (start, bytes_before) = (std::time::Instant::now(), total_bytes(peers));
    work(peers)?;
    let kb_per_peer = total_bytes(peers).saturating_sub(bytes_before) as f64 / 1e3 / PEER_COUNT as f64;
    Ok(format!("{:.2} s and {kb_per_peer:.0} kB a peer", start.elapsed().as_secs_f64()))
}
