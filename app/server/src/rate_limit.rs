//! Limits the rate of requests from each address, with the generic cell rate algorithm.
//!
//! Each request moves its address's *due time* one interval later. A request is refused if that time is then too far
//! ahead. An address whose due time has passed is the same as a new one, so it can be forgotten.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// The requests of this much time may come at once.
const BURST: Duration = Duration::from_secs(10);

pub(crate) struct RateLimit {
    interval: Duration,
    due_times: Mutex<HashMap<IpAddr, Instant>>,
}

impl RateLimit {
    pub fn new(requests_per_sec: u32) -> Self {
        Self { interval: Duration::from_secs(1) / requests_per_sec.max(1), due_times: Mutex::default() }
    }

    /// Counts a request, unless it is over the limit.
    pub fn allows(&self, address: IpAddr, now: Instant) -> bool {
        let mut due_times = self.due_times.lock();
        if due_times.len() == due_times.capacity() {
            due_times.retain(|_, due| *due > now);
        }
        let due = due_times.entry(address).or_insert(now);
        let next_due = now.max(*due) + self.interval;
        let is_allowed = next_due <= now + BURST;
        if is_allowed {
            *due = next_due;
        }
        is_allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gets_a_burst_and_then_the_mean_rate() {
        let limit = RateLimit::new(5);
        let start = Instant::now();
        let allowed = |host, secs| {
            let now = start + Duration::from_secs(secs);
            (0..1000).filter(|_| limit.allows([10, 0, 0, host].into(), now)).count()
        };
        assert_eq!([allowed(1, 0), allowed(1, 0), allowed(2, 0), allowed(1, 2), allowed(1, 3600)], [50, 0, 50, 10, 50]);
    }

    #[test]
    fn addresses_that_have_gone_quiet_are_forgotten() {
        let limit = RateLimit::new(5);
        let start = Instant::now();
        for index in 0..10_000_u32 {
            assert!(limit.allows(index.to_be_bytes().into(), start + Duration::from_secs(index.into())));
        }
        assert!(limit.due_times.lock().len() < 10);
    }
}
