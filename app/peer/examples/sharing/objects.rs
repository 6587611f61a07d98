//! What receivers get while 5,000 objects move at 30 Hz.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use escarp_peer::DrawnFrame;
use escarp_plan::Viewpoint;
use escarp_scene::{FrustumTangents, ViewState};

use crate::member::{BenchPeer, OBJECT_COUNT, SIZE, options, sleep_until};
use crate::slow_relay::SlowRelay;
use crate::{FRAME, Outcome, spread};

const WARM_UP_SECS: u32 = 2;
const MEASURED_SECS: u32 = 6;

/// What one receiver got.
#[derive(Default)]
struct ReceiverReport {
    bytes_per_sec: f64,
    /// For each version that it showed, the time from when the sender had it.
    ages: Vec<Duration>,
}

pub fn compare_receivers() -> Outcome {
    println!("{OBJECT_COUNT} objects move at 30 Hz. A wall's tiles are behind one peer that draws nothing.");
    let mut sender = BenchPeer::share(options(None)?)?.with_terrain()?;
    let hub = BenchPeer::join(&sender, options(None)?)?;
    let join = |inviter: &BenchPeer| BenchPeer::join(inviter, options(None)?)?.with_terrain();
    let mut receivers =
        [&sender, &sender, &hub, &hub, &hub, &hub].into_iter().map(join).collect::<Outcome<Vec<_>>>()?;
    let mut version = 0;
    for (name, view) in [("From above", view_of_site(&sender, -90.0)?), ("At 35°", view_of_site(&sender, -35.0)?)] {
        draw(&mut receivers[0], &view, 60.0)?;
        draw(&mut receivers[1], &view, 5.0)?;
        for (index, receiver) in receivers[2..].iter_mut().enumerate() {
            draw(receiver, &wall_tile(&view, index), 60.0)?;
        }
        drive(&mut sender, &mut receivers, &mut version, WARM_UP_SECS)?;
        let reports = drive(&mut sender, &mut receivers, &mut version, MEASURED_SECS)?;
        let shares: Vec<_> = reports.iter().map(|report| report.bytes_per_sec / reports[0].bytes_per_sec).collect();
        println!("  {name}, at 60 frames a second: {}", reports[0].describe());
        println!("    at 5 frames a second: {:.3} of those bytes", shares[1]);
        println!(
            "    the tiles of a 2x2 wall: {:.3?}, {:.3} on average",
            &shares[2..],
            shares[2..].iter().sum::<f64>() / 4.0
        );
    }
    Ok(())
}

pub fn stall_one_receiver() -> Outcome {
    println!("{OBJECT_COUNT} objects move at 30 Hz for two peers, and the link to one of them stalls.");
    let relay = SlowRelay::start(Duration::ZERO)?;
    let mut with_both_ways = options(None)?;
    with_both_ways.relay = Some(relay.url.parse()?);
    let mut sender = BenchPeer::share(with_both_ways)?;
    let mut receivers =
        [BenchPeer::join(&sender, options(None)?)?, BenchPeer::join(&sender, options(Some(&relay.url))?)?];
    receivers.iter_mut().for_each(|receiver| receiver.peer.set_takes_all_transients(true));
    let mut version = 0;
    drive(&mut sender, &mut receivers, &mut version, WARM_UP_SECS)?;
    // A link that is silent for 8 s is closed.
    for (name, is_stalled) in [("before", false), ("during", true), ("after", false)] {
        relay.is_stalled.store(is_stalled, Relaxed);
        let reports = drive(&mut sender, &mut receivers, &mut version, 5)?;
        println!("  {name}: the other gets {}", reports[0].describe());
        println!("    the stalled one gets {}", reports[1].describe());
    }
    Ok(())
}

impl ReceiverReport {
    fn describe(&self) -> String {
        format!(
            "{:.0} kB/s, {} versions, aged {}",
            self.bytes_per_sec / 1e3,
            self.ages.len(),
            spread(self.ages.clone())
        )
    }
}

/// Moves the objects for `secs`. The receivers are polled every few milliseconds, as their wake callbacks would have it.
fn drive(
    sender: &mut BenchPeer,
    receivers: &mut [BenchPeer],
    version: &mut u32,
    secs: u32,
) -> Outcome<Vec<ReceiverReport>> {
    const POLLS_PER_VERSION: u32 = 8;
    let bytes_before: Vec<_> = receivers.iter().map(|receiver| receiver.peer.traffic().received_bytes).collect();
    let mut reports: Vec<_> = receivers.iter().map(|_| ReceiverReport::default()).collect();
    let (start, first_version, mut sent_at) = (Instant::now(), *version, Vec::new());
    for step in 0..secs * 30 * POLLS_PER_VERSION {
        sleep_until(start + 2 * FRAME * step / POLLS_PER_VERSION);
        if step.is_multiple_of(POLLS_PER_VERSION) {
            sent_at.push(Instant::now());
            sender.drive(*version)?;
            sender.poll();
            *version += 1;
        }
        for (receiver, report) in receivers.iter_mut().zip(&mut reports) {
            let before = receiver.shown_version();
            receiver.poll();
            let new_version = receiver.shown_version().filter(|&shown| Some(shown) != before);
            let index = new_version.and_then(|shown| shown.checked_sub(first_version));
            report.ages.extend(index.map(|index| sent_at[index as usize].elapsed()));
        }
    }
    for ((receiver, report), before) in receivers.iter().zip(&mut reports).zip(bytes_before) {
        let bytes = receiver.peer.traffic().received_bytes.saturating_sub(before);
        report.bytes_per_sec = bytes as f64 / start.elapsed().as_secs_f64();
    }
    Ok(reports)
}

/// A view of the whole site, from the south.
pub fn view_of_site(peer: &BenchPeer, pitch: f64) -> Outcome<ViewState> {
    let (site, heights) = peer.session.site().zip(peer.session.height_range()).ok_or("there is no terrain")?;
    let mut view = peer.session.view().clone();
    let mut pose = escarp_scene::CameraPose { pitch, ..Default::default() };
    let center = site.extent().center().extend(heights.low.midpoint(heights.high).into());
    pose.eye = center - pose.forward() * 1.35 * site.extent().size().max_element();
    view.pose = Some(pose);
    Ok(view)
}

fn wall_tile(whole: &ViewState, index: usize) -> ViewState {
    let height = (whole.lens.fov.to_radians() / 2.0).tan();
    let width = height * f64::from(SIZE.x) / f64::from(SIZE.y);
    let [left, bottom] = [(index % 2) as f64 * width - width, (index / 2) as f64 * -height];
    let mut view = whole.clone();
    view.lens.off_axis = Some(FrustumTangents { left, right: left + width, bottom, top: bottom + height });
    view
}

fn draw(receiver: &mut BenchPeer, view: &ViewState, frame_rate: f64) -> Outcome {
    let viewpoint = Viewpoint::from_pose(view.pose.ok_or("the view has no pose")?, view, SIZE);
    receiver.peer.set_drawn_frame(&receiver.session, Some(DrawnFrame::new(viewpoint, frame_rate)));
    Ok(())
}
