//! Transients: what changes many times a second and is never saved. They are each person's *presence*, their unfinished
//! drag, and their fleets of moving objects.
//!
//! A transient is signed by its *origin*, and a newer one replaces it whole. A peer *subscribes* to each origin at the
//! neighbour on a shortest way to it, and states its frame rate and its view, together with those of its own subscribers.
//! Nothing is queued: when a link has room, it takes the newest value of whatever has waited longest.
//!
//! | Module | Job |
//! |---|---|
//! | `own` | Joins a [`Peer`](crate::Peer) and its session to the rest |
//! | `presence`, `drag`, `fleets` | The three values, their encodings and their checks |
//! | `region`, `ground` | What a receiver can see |
//! | `table`, `routes` | The newest values, and from whom to ask for them |
//! | `outbox`, `inbox`, `pacing` | One link's state. They do no input or output, and read no clock |
//! | `streams` | Runs them on a connection |

mod drag;
mod fleets;
mod ground;
mod inbox;
mod messages;
mod outbox;
mod own;
mod own_need;
mod pacing;
mod presence;
mod region;
mod routes;
mod signing;
mod smoother;
mod streams;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use own::OwnTransients;
pub use own_need::DrawnFrame;
pub(crate) use presence::CodedView;
pub use presence::{PersonView, Presence};
pub use smoother::PresenceSmoother;
pub(crate) use streams::{SharedTransients, follow_roster, run};

/// No coordinate or setting is larger than this, in either direction.
const MAX_MAGNITUDE: f64 = 1e12;

/// False for a number that is huge or not finite.
fn is_moderate(number: f64) -> bool {
    number.abs() <= MAX_MAGNITUDE
}
