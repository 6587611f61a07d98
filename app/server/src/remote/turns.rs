//! Chooses whose step the render thread runs next.
//!
//! Visitors share the device's time equally, by start-time fair queueing: the next step is that of the visitor who has
//! had the least time, and a visitor cannot save time up while idle. Moving pictures go before refinement, which
//! still gets a quarter of the time, so that one visitor's long flight does not keep the others' pictures blurred.

use std::collections::HashMap;
use std::time::Duration;

/// After a step of refinement, moving pictures may take this many times as long before the next such step.
const MOVING_SHARE: u32 = 3;
/// A longer step, such as one that compiles a shader, counts as this long.
const MAX_CHARGE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClientId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Urgency {
    Moving,
    Refining,
}

#[derive(Default)]
pub struct Turns {
    /// For each urgency, the virtual time at which its last step started.
    clocks: [Duration; 2],
    /// The virtual time at which each visitor's last step of each urgency ended.
    ends: HashMap<(ClientId, Urgency), Duration>,
    owed_to_moving: Duration,
}

impl Turns {
    /// Chooses among the visitors who have a step ready.
    pub fn next(&self, ready: &[(ClientId, Urgency)]) -> Option<(ClientId, Urgency)> {
        let first = if self.owed_to_moving.is_zero() { Urgency::Refining } else { Urgency::Moving };
        ready.iter().copied().min_by_key(|&turn| (turn.1 != first, self.start_of(turn), self.ends.get(&turn), turn.0))
    }

    /// Records how long a step took.
    pub fn charge(&mut self, turn: (ClientId, Urgency), duration: Duration) {
        let duration = duration.min(MAX_CHARGE);
        let start = self.start_of(turn);
        self.clocks[turn.1 as usize] = start;
        self.ends.insert(turn, start + duration);
        self.owed_to_moving = match turn.1 {
            Urgency::Moving => self.owed_to_moving.saturating_sub(duration),
            Urgency::Refining => duration * MOVING_SHARE,
        };
    }

    /// Whether moving pictures have had less than their share since the last step of refinement.
    pub fn owes_time_to_moving(&self) -> bool {
        !self.owed_to_moving.is_zero()
    }

    pub fn remove(&mut self, client: ClientId) {
        self.ends.retain(|(id, _), _| *id != client);
    }

    fn start_of(&self, turn: (ClientId, Urgency)) -> Duration {
        self.ends.get(&turn).copied().unwrap_or_default().max(self.clocks[turn.1 as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::Urgency::{Moving, Refining};
    use super::*;

    /// Runs for a minute of simulated time, in which each visitor always has a step of this urgency and this many
    /// milliseconds. Returns the visitor of each step.
    fn simulate(turns: &mut Turns, visitors: &[(Urgency, u64)]) -> Vec<usize> {
        let ready: Vec<_> = (0..).map(ClientId).zip(visitors.iter().map(|&(urgency, _)| urgency)).collect();
        let mut order = Vec::new();
        let mut elapsed_ms = 0;
        while elapsed_ms < 60_000 {
            let turn = turns.next(&ready).unwrap();
            let index = turn.0.0 as usize;
            turns.charge(turn, Duration::from_millis(visitors[index].1));
            elapsed_ms += visitors[index].1;
            order.push(index);
        }
        order
    }

    fn share_of(index: usize, order: &[usize], visitors: &[(Urgency, u64)]) -> f64 {
        (order.iter().filter(|&&served| served == index).count() as u64 * visitors[index].1) as f64 / 60_000.0
    }

    #[test]
    fn eight_visitors_get_equal_time_whatever_their_pictures_cost() {
        for urgency in [Moving, Refining] {
            let visitors = [5, 10, 20, 20, 40, 80, 160, 320].map(|cost_ms| (urgency, cost_ms));
            let order = simulate(&mut Turns::default(), &visitors);
            assert!((0..8).all(|index| (share_of(index, &order, &visitors) - 0.125).abs() < 0.01));
        }
    }

    #[test]
    fn a_drag_waits_for_at_most_one_step_of_refinement_which_still_advances() {
        let visitors = [(Moving, 30), (Refining, 200), (Refining, 100), (Refining, 100)];
        let order = simulate(&mut Turns::default(), &visitors);
        assert!(order.windows(2).all(|pair| pair.contains(&0)));
        assert!((1..4).all(|index| (share_of(index, &order, &visitors) - 0.25 / 3.0).abs() < 0.01));
    }

    #[test]
    fn a_late_visitor_goes_next_but_gets_no_time_for_having_been_away() {
        let mut turns = Turns::default();
        simulate(&mut turns, &[(Moving, 50)]);
        let order = simulate(&mut turns, &[(Moving, 50), (Moving, 50)]);
        assert_eq!(order[0], 1);
        assert!(order.windows(3).all(|steps| steps.contains(&0) && steps.contains(&1)));
    }
}
