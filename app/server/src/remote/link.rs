//! Measures a visitor's link from the page's acknowledgements, and allows a picture only when it would not wait in a
//! queue for long.
//!
//! The round trip is the shortest time to an acknowledgement. A message could have been acknowledged one round trip
//! after it was sent, or with the message before it. The time that it takes beyond that is spent on its bytes.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The rate that a link is taken to have until it is measured: 2 Mbit/s.
const INITIAL_BYTES_PER_SEC: f64 = 250e3;
/// A moving picture is as large as the link carries in this time.
const MOVING_PICTURE_SECS: f64 = 0.1;
/// The weight of the older measurements halves with each this much time that the link is busy.
const HALF_LIFE_SECS: f64 = 0.4;
/// A smaller message says nothing of the rate. Each larger one also lowers the weight of those before it.
const MIN_MEASURED_BYTES: usize = 2000;
const WEIGHT_PER_MESSAGE: f64 = 0.85;
const MAX_UNACKNOWLEDGED: usize = 12;
/// Above this rate, moving pictures are worth a better JPEG quality: 8 Mbit/s.
const FAST_BYTES_PER_SEC: f64 = 1e6;

/// What the next picture may cost.
#[derive(Clone, Copy, Debug)]
pub struct LinkBudget {
    pub bytes_per_sec: f64,
    /// The greatest number of pixels in a moving picture.
    pub moving_px: f64,
}

impl LinkBudget {
    pub fn is_fast(self) -> bool {
        self.bytes_per_sec > FAST_BYTES_PER_SEC
    }
}

pub struct LinkMeter {
    /// When each message was sent, and its size, oldest first.
    unacknowledged: VecDeque<(Instant, usize)>,
    last_acknowledged_at: Option<Instant>,
    round_trip: Option<Duration>,
    /// Weighted sums over the measured messages.
    measured_bytes: f64,
    measured_secs: f64,
    /// A moving average over the moving pictures.
    bytes_per_px: f64,
}

impl Default for LinkMeter {
    fn default() -> Self {
        Self {
            unacknowledged: VecDeque::new(),
            last_acknowledged_at: None,
            round_trip: None,
            measured_bytes: INITIAL_BYTES_PER_SEC * 0.02,
            measured_secs: 0.02,
            bytes_per_px: 0.15,
        }
    }
}

impl LinkMeter {
    pub fn record_sent(&mut self, bytes: usize, now: Instant) {
        self.unacknowledged.push_back((now, bytes));
    }

    pub fn record_moving_picture(&mut self, bytes: usize, pixels: usize) {
        self.bytes_per_px = self.bytes_per_px.midpoint(bytes as f64 / pixels as f64);
    }

    /// Returns false if there was nothing to acknowledge.
    pub fn record_acknowledged(&mut self, now: Instant) -> bool {
        let Some((sent_at, bytes)) = self.unacknowledged.pop_front() else { return false };
        let round_trip = *self.round_trip.insert(self.round_trip.unwrap_or(Duration::MAX).min(now - sent_at));
        let previous_at = self.last_acknowledged_at.replace(now).unwrap_or(sent_at);
        let secs = (now - previous_at.max(sent_at + round_trip)).as_secs_f64().max(1e-3);
        // The time of a small message on an idle link is mostly jitter, so it can only show that the link is faster.
        let expected_secs = bytes as f64 / self.budget().bytes_per_sec;
        let has_filled_link = previous_at > sent_at + round_trip || expected_secs > MOVING_PICTURE_SECS / 2.0;
        if bytes >= MIN_MEASURED_BYTES && (has_filled_link || secs < expected_secs) {
            let weight = WEIGHT_PER_MESSAGE * (-secs / HALF_LIFE_SECS).exp2();
            self.measured_bytes = self.measured_bytes * weight + bytes as f64;
            self.measured_secs = self.measured_secs * weight + secs;
        }
        true
    }

    /// When the oldest message that the page has not acknowledged was sent.
    pub fn waiting_since(&self) -> Option<Instant> {
        self.unacknowledged.front().map(|&(sent_at, _)| sent_at)
    }

    pub fn budget(&self) -> LinkBudget {
        let bytes_per_sec = self.measured_bytes / self.measured_secs;
        LinkBudget { bytes_per_sec, moving_px: bytes_per_sec * MOVING_PICTURE_SECS / self.bytes_per_px }
    }

    /// Whether the link will have carried what it has been given by about the time that another picture is drawn.
    pub fn has_room(&self) -> bool {
        let bytes: usize = self.unacknowledged.iter().map(|(_, bytes)| bytes).sum();
        let secs = self.round_trip.unwrap_or_default().as_secs_f64() + MOVING_PICTURE_SECS / 2.0;
        self.unacknowledged.len() < MAX_UNACKNOWLEDGED && bytes as f64 <= self.budget().bytes_per_sec * secs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends moving pictures for 30 s of simulated time, at most one each 30 ms, over a link with this round trip whose
    /// rate changes after 10 s. Returns, for the last 5 s, the part of the rate that was used and the longest queue.
    fn simulate(round_trip_secs: f64, bytes_per_sec: [f64; 2]) -> (f64, f64) {
        let start = Instant::now();
        let at = |secs: f64| start + Duration::from_secs_f64(secs);
        let mut meter = LinkMeter::default();
        meter.record_sent(500, start);
        let mut acknowledgements = VecDeque::from([round_trip_secs]);
        let [mut idle_from, mut sent_bytes, mut longest_queue_secs] = [0.0_f64; 3];
        for now in (0..1000).map(|step| f64::from(step) * 0.03) {
            while let Some(secs) = acknowledgements.pop_front_if(|secs| *secs <= now) {
                assert!(meter.record_acknowledged(at(secs)));
            }
            if meter.has_room() {
                let pixels = meter.budget().moving_px;
                let bytes = pixels * 0.3;
                meter.record_sent(bytes as usize, at(now));
                meter.record_moving_picture(bytes as usize, pixels as usize);
                if now > 25.0 {
                    sent_bytes += bytes;
                    longest_queue_secs = longest_queue_secs.max(idle_from - now);
                }
                idle_from = idle_from.max(now) + bytes / bytes_per_sec[usize::from(now > 10.0)];
                acknowledgements.push_back(idle_from + round_trip_secs);
            }
        }
        (sent_bytes / 5.0 / bytes_per_sec[1], longest_queue_secs)
    }

    #[test]
    fn pictures_fill_a_link_of_any_rate_without_a_long_queue() {
        for round_trip_secs in [0.005, 0.1, 0.4] {
            for rates in [[250e3, 250e3], [1e6, 60e3], [60e3, 5e6]] {
                let (used, queue_secs) = simulate(round_trip_secs, rates);
                assert!(used > 0.7 && queue_secs < 0.35, "{round_trip_secs} s, {rates:?}: {used}, {queue_secs} s");
            }
        }
    }

    #[test]
    fn jitter_on_small_pictures_does_not_make_a_link_seem_slow() {
        let mut meter = LinkMeter::default();
        let start = Instant::now();
        for second in 0..20 {
            let sent_at = start + Duration::from_secs(second);
            meter.record_sent(if second == 0 { 20 } else { 3000 }, sent_at);
            meter.record_acknowledged(sent_at + Duration::from_millis(if second == 0 { 50 } else { 150 }));
        }
        assert!(meter.budget().bytes_per_sec > 0.99 * INITIAL_BYTES_PER_SEC);
    }

    #[test]
    fn a_page_that_stops_acknowledging_gets_no_more_pictures() {
        let mut meter = LinkMeter::default();
        assert!(!meter.record_acknowledged(Instant::now()));
        assert!(meter.has_room());
        meter.record_sent(25_000, Instant::now());
        assert!(!meter.has_room());
    }
}
