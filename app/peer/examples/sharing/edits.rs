//! How long an edit takes from its commit in one session to the effective document of another, over a link with a delay.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::member::{BenchPeer, OBJECT_COUNT, options, sleep_until};
use crate::slow_relay::SlowRelay;
use crate::{FRAME, Outcome, spread};

const DELAY: Duration = Duration::from_millis(50);
const WARM_UP_FRAMES: u32 = 180;
const EDIT_COUNT: u32 = 100;
const FRAMES_PER_EDIT: u32 = 6;

pub fn run() -> Outcome {
    println!("An edit over a link with a delay of {DELAY:?}. The target is {:.1?}.", DELAY + 2 * FRAME);
    println!("  alone: {}", measure(false)?);
    println!("  while {OBJECT_COUNT} objects move: {}", measure(true)?);
    Ok(())
}

fn measure(moves_objects: bool) -> Outcome<String> {
    let relay = SlowRelay::start(DELAY)?;
    let mut sender = BenchPeer::share(options(Some(&relay.url))?)?;
    let mut receiver = BenchPeer::join(&sender, options(Some(&relay.url))?)?;
    receiver.peer.set_takes_all_transients(true);
    let is_done = AtomicBool::new(false);
    let (committed, (seen, version_count)) = std::thread::scope(|scope| {
        let receiving = scope.spawn(|| receive(&mut receiver, &is_done));
        let committed = send(&mut sender, moves_objects);
        is_done.store(true, Relaxed);
        Outcome::Ok((committed?, receiving.join().map_err(|_| "the receiver failed")?))
    })?;
    if seen.len() != committed.len() {
        return Err("some edits did not arrive".into());
    }
    let times: Vec<_> = seen.iter().zip(&committed).map(|(seen, committed)| *seen - *committed).collect();
    let least = times.iter().min().copied().unwrap_or_default();
    let rate = f64::from(version_count) / (FRAME * FRAMES_PER_EDIT * EDIT_COUNT).as_secs_f64();
    Ok(format!("least {least:.1?}, {}; objects updated at {rate:.1} Hz", spread(times)))
}

/// Returns when each edit was committed. Its number is the water level that it sets.
fn send(sender: &mut BenchPeer, moves_objects: bool) -> Outcome<Vec<Instant>> {
    let (start, mut committed) = (Instant::now(), Vec::new());
    for frame in 0..WARM_UP_FRAMES + FRAMES_PER_EDIT * EDIT_COUNT + 60 {
        // A frame is a little long here, so that edits fall at every moment of the receiver's frame.
        sleep_until(start + FRAME.mul_f64(1.005) * frame);
        if moves_objects && frame.is_multiple_of(2) {
            sender.drive(frame / 2)?;
        }
        if frame >= WARM_UP_FRAMES && frame.is_multiple_of(FRAMES_PER_EDIT) && committed.len() < EDIT_COUNT as usize {
            committed.push(Instant::now());
            sender.session.edit(|draft| draft.look.water_level_m = Some(committed.len() as f64))?;
        }
        sender.poll();
    }
    Ok(committed)
}

/// Polls at 60 Hz. Returns when each edit showed, and how many versions of the objects did in that time.
fn receive(receiver: &mut BenchPeer, is_done: &AtomicBool) -> (Vec<Instant>, u32) {
    let (start, mut seen, mut version_count) = (Instant::now(), Vec::new(), 0);
    for frame in (0..).take_while(|_| !is_done.load(Relaxed)) {
        sleep_until(start + FRAME * frame);
        let version = receiver.shown_version();
        receiver.poll();
        seen.resize(receiver.session.document().look.water_level_m.unwrap_or(0.0) as usize, Instant::now());
        version_count +=
            u32::from((1..EDIT_COUNT as usize).contains(&seen.len()) && receiver.shown_version() != version);
    }
    (seen, version_count)
}
