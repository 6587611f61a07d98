//! A display wall: peers that each draw their part of one picture, and show it at the same moment.
//!
//! One screen is the *coordinator*. It follows a person's camera, numbers the frames, and says when each is shown.
//! The others report to it. The person who is followed takes no part, so the wall cannot slow them.
//!
//! | Module | Job |
//! |---|---|
//! | `display` | [`WallDisplay`] runs one screen |
//! | `election` | Which screen is the coordinator |
//! | `barrier` | When a frame is shown, and which screens are waited for |
//! | `coordinator` | What the next frame is |
//! | `scenes` | Draws each frame with the same edits on every screen |
//! | `messages`, `mailbox`, `streams` | What screens say, and how it reaches them through any other peers |

mod barrier;
mod coordinator;
mod display;
mod election;
mod mailbox;
mod messages;
mod scenes;
mod streams;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use display::{WallDisplay, WallNotice, WallOptions};
pub(crate) use mailbox::WallMailbox;
pub(crate) use streams::run;

/// A screen repeats its last message this often.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(250);
/// A screen that has said nothing for this long has stalled or gone.
const MAX_SILENCE: Duration = Duration::from_millis(1500);
