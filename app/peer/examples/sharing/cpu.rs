//! The time that one move of 5,000 objects takes on the thread that draws.

use std::time::{Duration, Instant};

use escarp_core::no_wake;
use escarp_plan::{BackendLimits, FrameRequest, Planner, Quality, Viewpoint};

use crate::member::{BenchPeer, OBJECT_COUNT, SIZE, options, wait_for};
use crate::objects::view_of_site;
use crate::{Outcome, spread};

const ROUNDS: u32 = 100;

pub fn run() -> Outcome {
    println!("One move of {OBJECT_COUNT} objects, all in view and 8 px long.");
    let mut sender = BenchPeer::share(options(None)?)?.with_terrain()?;
    let mut receiver = BenchPeer::join(&sender, options(None)?)?;
    receiver.peer.set_takes_all_transients(true);
    let mut planner = Planner::new(BackendLimits::new(256 << 20), no_wake());
    let without_objects = (0..ROUNDS).map(|_| plan(&mut planner, &mut sender)).collect::<Outcome<_>>()?;
    let [mut sending, mut receiving, mut planning] = [const { Vec::new() }; 3];
    for version in 0..ROUNDS {
        let mut cars = sender.cars(version);
        cars.min_size_px = 8.0;
        let start = Instant::now();
        sender.session.set_fleet("cars", cars)?;
        sender.poll();
        sending.push(start.elapsed());
        let mut last_poll = Duration::ZERO;
        wait_for(|| {
            sender.poll();
            let start = Instant::now();
            receiver.poll();
            last_poll = start.elapsed();
            receiver.shown_version() == Some(version)
        })?;
        receiving.push(last_poll);
        planning.push(plan(&mut planner, &mut sender)?);
    }
    println!("  set, coded and signed: {}", spread(sending));
    println!("  taken into a receiver's session: {}", spread(receiving));
    println!("  a frame planned with them: {}", spread(planning));
    println!("  a frame planned without: {}", spread(without_objects));
    Ok(())
}

/// The time to select and plan a frame, once its tiles have loaded.
fn plan(planner: &mut Planner, peer: &mut BenchPeer) -> Outcome<Duration> {
    let view = view_of_site(peer, -90.0)?;
    let viewpoint = Viewpoint::from_pose(view.pose.ok_or("the view has no pose")?, &view, SIZE);
    loop {
        let start = Instant::now();
        let content = peer.session.site_content(1.0).ok_or("there is no terrain")?;
        let request = FrameRequest::new(&content, peer.session.document(), &view, viewpoint, Quality::highest(1.0));
        planner.select(&request);
        if planner.stats().missing_tiles == 0 {
            planner.plan(&request);
            return Ok(start.elapsed());
        }
        _ = planner.receive(usize::MAX, Duration::from_millis(50));
    }
}
