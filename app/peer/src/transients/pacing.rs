//! When a stream may send. QUIC would buffer megabytes, and transients would grow old in that buffer, so the receiver
//! reports each message and the sender keeps little more in flight than the link carries in a round trip.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::network::LinkError;

/// About four poses.
const MIN_WINDOW_BYTES: usize = 600;
const MAX_WINDOW_BYTES: usize = 1 << 20;
/// A shorter round trip counts as this long, because the receiver's threads can be as late.
const MIN_ROUND_TRIP: Duration = Duration::from_millis(10);
pub(super) const MAX_ROUND_TRIP: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(1);

/// The messages of one stream that are on their way.
#[derive(Default)]
pub(super) struct SendWindow {
    /// When each was sent, and its size.
    in_flight: VecDeque<(Instant, usize)>,
    in_flight_bytes: usize,
    /// When each of the latest to arrive was reported, and its size.
    arrived: VecDeque<(Instant, usize)>,
    arrived_count: u64,
    last_sent_at: Option<Instant>,
    /// How much longer than a round trip the last message took: the time for which it occupied the link, or waited.
    transfer_time: Duration,
}

impl SendWindow {
    /// How many more bytes may be sent. One message may exceed that, unless it is zero.
    pub fn room(&mut self, round_trip: Duration, now: Instant) -> usize {
        self.forget_old_arrivals(round_trip, now);
        let window = MIN_WINDOW_BYTES + self.arrived.iter().map(|&(_, bytes)| bytes).sum::<usize>();
        window.min(MAX_WINDOW_BYTES).saturating_sub(self.in_flight_bytes)
    }

    /// The earliest time for another large message. While the link `is_sending_tiles`, a third of it is left to them.
    pub fn pause_end(&self, round_trip: Duration, is_sending_tiles: bool) -> Option<Instant> {
        let pause = if is_sending_tiles {
            self.transfer_time + (self.transfer_time / 2).min(MAX_PAUSE)
        } else {
            // Even on an idle link, QUIC spreads a message over up to a round trip. It goes faster only if it is kept busy.
            self.transfer_time.saturating_sub(round_trip.max(MIN_ROUND_TRIP))
        };
        Some(self.last_sent_at? + pause)
    }

    pub fn add_sent(&mut self, bytes: usize, now: Instant) {
        self.in_flight.push_back((now, bytes));
        self.in_flight_bytes += bytes;
        self.last_sent_at = Some(now);
    }

    /// Takes the number of messages that have arrived in all. Lowers `round_trip` if one took less.
    pub fn take_receipt(&mut self, count: u64, round_trip: &mut Duration, now: Instant) -> Result<(), LinkError> {
        while self.arrived_count < count {
            let (sent_at, bytes) = self.in_flight.pop_front().ok_or(LinkError::Damaged)?;
            self.in_flight_bytes -= bytes;
            self.arrived.push_back((now, bytes));
            self.arrived_count += 1;
            *round_trip = (now - sent_at).min(*round_trip);
            self.transfer_time = now - sent_at - *round_trip;
        }
        self.forget_old_arrivals(*round_trip, now);
        Ok(())
    }

    /// The window is what has arrived in two round trips, so that it doubles until the link is full.
    fn forget_old_arrivals(&mut self, round_trip: Duration, now: Instant) {
        while self.arrived.front().is_some_and(|&(at, _)| now - at > 2 * round_trip.max(MIN_ROUND_TRIP)) {
            self.arrived.pop_front();
        }
    }
}

/// When one value was last sent on a link, and when it may be sent again.
#[derive(Clone, Copy, Default)]
pub(super) struct SendTimes {
    /// Of the values that wait for a link, the one that was sent longest ago goes first.
    pub last_sent_at: Option<Instant>,
    pub due_at: Option<Instant>,
}

impl SendTimes {
    /// Half an interval of lateness is made up for, so that a source with the same rate loses nothing to jitter.
    pub fn mark_sent(&mut self, interval: Duration, now: Instant) {
        let lateness = self.due_at.map_or(Duration::ZERO, |due_at| now.saturating_duration_since(due_at));
        *self = Self { last_sent_at: Some(now), due_at: Some(now + interval - lateness.min(interval / 2)) };
    }
}

/// The earliest time at which something that must wait can be sent.
#[derive(Default)]
pub(super) struct NextSend(pub Option<Instant>);

impl NextSend {
    /// Whether `time` has come. If it has not, it is noted.
    pub fn has_come(&mut self, time: Option<Instant>, now: Instant) -> bool {
        let Some(time) = time.filter(|&time| time > now) else { return true };
        self.0 = Some(self.0.map_or(time, |earlier| earlier.min(time)));
        false
    }
}
