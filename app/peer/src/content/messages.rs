//! A request for part of a piece, and its answer. Each pair has a bidirectional stream of its own.

use std::ops::Range;

use escarp_data::share::ContentId;
use escarp_data::share::peers::SignedRange;
use iroh::EndpointId;
use iroh::endpoint::SendStream;
use serde::{Deserialize, Serialize};

use crate::network::{LinkError, send_message};

/// Sixteen of these fit in what a link buffers, and leave room for edits.
pub(super) const MAX_RANGE_BYTES: usize = 192 << 10;
pub(super) const MAX_ANSWER_BYTES: usize = MAX_RANGE_BYTES + 256;
pub(super) const MAX_ROUTE_LENGTH: usize = 64;
pub(super) const MAX_REQUEST_BYTES: usize = 32 * MAX_ROUTE_LENGTH + 256;
/// Names the kind of a signature, so that it passes for no other.
pub(super) const HEAD_PURPOSE: &str = "Escarp 1 piece head";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PieceRequest {
    pub id: ContentId,
    pub start: u32,
    pub length: u32,
    /// The peers through which the receiver may fetch what it lacks, the holder last. It only ever gets shorter.
    pub route: Vec<EndpointId>,
    /// Whether it is for a background copy, which no view waits for.
    pub is_for_copy: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum PieceAnswer {
    /// As much of the range as could be had. It is never empty.
    Range(SignedRange),
    /// Neither this peer nor one on the route has any of it.
    Missing,
    /// Its owner is still encoding it, or a link on the route is full.
    Busy,
    /// The next peer on the route cannot be reached, or sent damaged bytes.
    Failed,
}

impl PieceRequest {
    /// Asks for the start of `range`, if all of it is too long.
    pub fn new(id: ContentId, range: Range<usize>, route: &[EndpointId], is_for_copy: bool) -> Self {
        let length = range.len().min(MAX_RANGE_BYTES) as u32;
        Self { id, start: range.start as u32, length, route: route.to_vec(), is_for_copy }
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }

    /// Checks a request that has come from `sender` to `receiver`. A route may visit no peer twice.
    pub fn check(&self, sender: EndpointId, receiver: EndpointId) -> Result<(), LinkError> {
        if self.length as usize > MAX_RANGE_BYTES || self.route.len() > MAX_ROUTE_LENGTH {
            return Err(LinkError::TooLarge);
        }
        let visited: std::collections::HashSet<_> = self.route.iter().chain([&sender, &receiver]).collect();
        if visited.len() == self.route.len() + 2 { Ok(()) } else { Err(LinkError::Damaged) }
    }

    /// Both are below the priorities of edits and of transients.
    pub fn priority(&self) -> i32 {
        if self.is_for_copy { -1 } else { 0 }
    }
}

/// Sends a stream's one message. If this is dropped part way, it resets the stream: a message that was merely cut short
/// would end the link.
pub(super) async fn send_only_message(
    stream: SendStream,
    priority: i32,
    message: &impl Serialize,
) -> Result<(), LinkError> {
    struct UnfinishedStream(Option<SendStream>);

    impl Drop for UnfinishedStream {
        fn drop(&mut self) {
            self.0.as_mut().map(|stream| stream.reset(0u8.into()));
        }
    }

    let mut unfinished = UnfinishedStream(None);
    let stream = unfinished.0.insert(stream);
    stream.set_priority(priority).map_err(|_| LinkError::Lost)?;
    send_message(stream, message).await?;
    // Dropping a stream finishes it.
    unfinished.0 = None;
    Ok(())
}
