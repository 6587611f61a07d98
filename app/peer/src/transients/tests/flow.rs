//! How fast transients are sent, and by which links.

use std::time::Duration;

use super::simulation::SimulatedNetwork;
use super::{cars, need};

#[test]
fn a_peer_that_draws_five_frames_a_second_gets_a_sixth_of_the_bytes_and_then_the_last_value() {
    let mut network = SimulatedNetwork::new(3, &[(0, 1), (0, 2)]);
    network.tables[1].set_own_need(need(30, None));
    network.tables[2].set_own_need(need(5, None));
    network.run(6.0, |network, frame| {
        network.publish_fleet(0, &cars(300, frame.into()));
        network.publish_cursor(0, frame);
    });
    let [(fast_bytes, fast_count), (slow_bytes, slow_count)] = [1, 2].map(|peer| network.fleet_traffic(0, peer));
    assert!(fast_count >= 175 && slow_count <= 31 && 5 * slow_bytes < fast_bytes, "{fast_count} and {slow_count}");
    assert!(network.wire(0, 2).sent[0].1 <= 33);
    network.wait(0.3);
    assert!(network.shows(2, 0, &cars(300, 179.0), |_| true) && network.cursor(2, 0) == Some(179));
}

#[test]
fn a_long_delay_does_not_lower_the_rate() {
    let mut network = SimulatedNetwork::new(2, &[(0, 1)]);
    [(0, 1), (1, 0)].into_iter().for_each(|(from, to)| network.wire(from, to).delay = Duration::from_millis(150));
    network.tables[1].set_own_need(need(60, None));
    let drive = |network: &mut SimulatedNetwork, frame: u32| network.publish_fleet(0, &cars(500, frame.into()));
    network.run(3.0, drive);
    let before = network.fleet_traffic(0, 1).1;
    network.run(2.0, drive);
    assert!(network.fleet_traffic(0, 1).1 - before >= 59, "{}", network.fleet_traffic(0, 1).1 - before);
}

#[test]
fn on_a_thin_link_avatars_take_turns_and_none_grows_old_in_a_queue() {
    let links: Vec<_> = (1..22).map(|peer| (0, peer)).collect();
    let mut network = SimulatedNetwork::new(22, &links);
    // A tenth of what twenty people send.
    network.wire(0, 1).bytes_per_sec = 8000.0;
    network.tables[1].set_own_need(need(60, None));
    let mut oldest_frames = 0;
    network.run(4.0, |network, frame| {
        for origin in 2..22 {
            network.publish_cursor(origin, frame);
            oldest_frames =
                oldest_frames.max(frame - network.cursor(1, origin).filter(|_| frame > 60).unwrap_or(frame));
        }
        assert!(network.wire(0, 1).queued_bytes() < 4000);
    });
    assert!((5..30).contains(&oldest_frames), "the oldest is {oldest_frames} frames old");
    network.wait(1.0);
    assert!((2..22).all(|origin| network.cursor(1, origin) == Some(119)));
}

#[test]
fn fleets_fill_a_thin_link_unless_tiles_need_it_and_do_not_delay_a_pose() {
    for (is_sending_tiles, expected_share) in [(false, 0.8..1.05), (true, 0.45..0.7)] {
        let mut network = SimulatedNetwork::new(2, &[(0, 1)]);
        network.wire(0, 1).bytes_per_sec = 50_000.0;
        network.wire(0, 1).is_sending_tiles = is_sending_tiles;
        network.tables[1].set_own_need(need(60, None));
        network.run(8.0, |network, frame| {
            network.publish_fleet(0, &cars(1000, frame.into()));
            network.publish_cursor(0, frame);
            assert!(frame < 10 || frame - network.cursor(1, 0).unwrap() <= 4);
            assert!(network.wire(0, 1).queued_bytes() < 25_000, "more than two versions wait");
        });
        let share = network.fleet_traffic(0, 1).0 as f64 / (8.0 * 50_000.0);
        assert!(expected_share.contains(&share), "{share}");
    }
}

#[test]
fn a_stalled_peer_gets_no_queue_holds_nobody_back_and_then_gets_the_newest() {
    let mut network = SimulatedNetwork::new(3, &[(0, 1), (0, 2)]);
    [1, 2].into_iter().for_each(|peer| network.tables[peer].set_own_need(need(60, None)));
    network.run(5.0, |network, frame| {
        network.wire(0, 2).is_stalled = frame > 30;
        assert!(frame < 10 || network.shows(1, 0, &cars(300, f64::from(frame - 1)), |_| true));
        network.publish_fleet(0, &cars(300, frame.into()));
        network.publish_cursor(0, frame);
    });
    assert!(network.wire(0, 2).queued_bytes() < 12_000);
    network.wire(0, 2).is_stalled = false;
    network.wait(1.2);
    assert!(network.shows(2, 0, &cars(300, 149.0), |_| true) && network.cursor(2, 0) == Some(149));
}

#[test]
fn among_cycles_each_peer_receives_each_version_once_and_one_that_draws_nothing_takes_nothing() {
    let links = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4), (4, 1), (3, 5)];
    let mut network = SimulatedNetwork::new(6, &links);
    (0..5).for_each(|peer| network.tables[peer].set_own_need(need(60, None)));
    network.wait(0.5);
    network.publish_fleet(0, &cars(1, 0.0));
    network.wait(0.5);
    let received = |network: &mut SimulatedNetwork| {
        let mut counts = [0; 6];
        let wires = links.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        wires.for_each(|(from, to)| counts[to] += network.fleet_traffic(from, to).1);
        counts
    };
    let before = received(&mut network);
    network.run(1.0, |network, frame| network.publish_fleet(0, &cars(50, frame.into())));
    network.wait(0.5);
    let after = received(&mut network);
    assert_eq!(std::array::from_fn(|peer| after[peer] - before[peer]), [0, 30, 30, 30, 30, 0]);
    assert!(network.tables[5].others.is_empty());
}

#[test]
fn the_last_values_reach_everyone_who_draws_after_any_change_of_links_and_needs() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut network = SimulatedNetwork::new(5, &[]);
        let mut last = [0; 5];
        network.run(3.0, |network, frame| {
            let [a, b] = [random.usize(..5), random.usize(..5)];
            match random.u8(..6) {
                0 if a != b => network.link(a, b),
                1 => network.unlink(a, b),
                2 => network.tables[a].set_own_need(None),
                3 => network.tables[a].set_own_need(need(random.u8(2..60), Some(super::quarter(b as u32 % 4)))),
                _ => {
                    last[a] = frame;
                    network.publish_cursor(a, frame);
                    network.publish_fleet(a, &cars(3 * frame, f64::from(frame / 20)));
                }
            }
        });
        for peer in 0..5 {
            network.link(peer, (peer + 1) % 5);
            network.tables[peer].set_own_need(need(10, Some(super::quarter(0))));
        }
        network.wait(3.0);
        for (peer, origin) in (0..25).map(|pair| (pair / 5, pair % 5)).filter(|(peer, origin)| peer != origin) {
            assert_eq!(network.cursor(peer, origin).unwrap_or(0), last[origin], "seed {seed}");
            let fleet = cars(3 * last[origin], f64::from(last[origin] / 20));
            assert!(network.shows(peer, origin, &fleet, |_| true), "seed {seed}");
        }
    }
}
