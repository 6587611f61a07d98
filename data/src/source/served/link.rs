//! Measures the bandwidth and the delay of the link to a scene's servers, and limits the bytes that are in flight.
//!
//! Bytes that have been asked for cannot be taken back when the camera moves. So a client asks for only enough to keep
//! the link full, and chooses again as each answer arrives. The estimates follow BBR (Cardwell and others, 2016): the
//! bandwidth is the highest recent delivery rate, and the delay is the shortest time that an answer has taken.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The bandwidth in bytes a second, and the delay, that are assumed until they have been measured.
const INITIAL_BANDWIDTH: f64 = 250_000.0;
const INITIAL_DELAY: Duration = Duration::from_millis(100);
/// A shorter delay counts as this, because a server also needs time to read or encode.
const MIN_DELAY: Duration = Duration::from_millis(50);
const RATE_SAMPLES: usize = 48;
/// Twice what the link holds may be in flight. That lets the estimate double with each round trip.
const WINDOW_GAIN: f64 = 2.0;
const WINDOW_BYTES: [f64; 2] = [32_768.0, 16_777_216.0];

#[derive(Default)]
pub struct LinkEstimate {
    /// The latest delivery rates, in bytes a second.
    rates: VecDeque<f64>,
    delay: Option<Duration>,
    delivered_bytes: u64,
    in_flight_bytes: usize,
}

/// A request that is in flight.
pub struct Transfer {
    pub started_at: Instant,
    requested_bytes: usize,
    delivered_before: u64,
}

impl LinkEstimate {
    /// In bytes a second.
    pub fn bandwidth(&self) -> f64 {
        self.rates.iter().copied().reduce(f64::max).unwrap_or(INITIAL_BANDWIDTH)
    }

    /// The most bytes that should be in flight.
    pub fn window_bytes(&self) -> usize {
        let delay = self.delay.unwrap_or(INITIAL_DELAY).max(MIN_DELAY);
        (WINDOW_GAIN * self.bandwidth() * delay.as_secs_f64()).clamp(WINDOW_BYTES[0], WINDOW_BYTES[1]) as usize
    }

    pub fn has_room(&self) -> bool {
        self.in_flight_bytes < self.window_bytes()
    }

    pub fn start(&mut self, requested_bytes: usize, now: Instant) -> Transfer {
        self.in_flight_bytes += requested_bytes;
        Transfer { started_at: now, requested_bytes, delivered_before: self.delivered_bytes }
    }

    /// `received_bytes` is zero if the request failed.
    pub fn finish(&mut self, transfer: &Transfer, received_bytes: usize, now: Instant) {
        self.in_flight_bytes -= transfer.requested_bytes;
        self.delivered_bytes += received_bytes as u64;
        let duration = (now - transfer.started_at).max(Duration::from_micros(100));
        if received_bytes > 0 {
            self.delay = Some(self.delay.map_or(duration, |delay| delay.min(duration)));
            if self.rates.len() == RATE_SAMPLES {
                self.rates.pop_front();
            }
            self.rates.push_back((self.delivered_bytes - transfer.delivered_before) as f64 / duration.as_secs_f64());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keeps a simulated link as full as the estimate allows, and returns the estimate.
    fn simulate(link: &mut LinkEstimate, bandwidth: f64, delay: Duration) -> f64 {
        let mut now = Instant::now();
        let mut free_at = now;
        let mut in_flight = VecDeque::new();
        for _ in 0..600 {
            while link.has_room() {
                let bytes = link.window_bytes() / 8;
                free_at = free_at.max(now + delay) + Duration::from_secs_f64(bytes as f64 / bandwidth);
                in_flight.push_back((link.start(bytes, now), free_at));
            }
            let (transfer, arrival) = in_flight.pop_front().unwrap();
            now = arrival;
            link.finish(&transfer, transfer.requested_bytes, now);
        }
        in_flight.iter().for_each(|(transfer, _)| link.finish(transfer, 0, now));
        link.bandwidth()
    }

    #[test]
    fn the_estimate_follows_a_link_whose_bandwidth_changes() {
        let mut link = LinkEstimate::default();
        for bandwidth in [250_000.0, 12_500_000.0, 30_000.0] {
            let estimate = simulate(&mut link, bandwidth, Duration::from_millis(100));
            assert!((estimate / bandwidth - 1.0).abs() < 0.1, "{estimate} for {bandwidth}");
        }
    }
}
