//! A comment that is pinned to a place or to a view, or that replies to another.
//!
//! Each reply is an entry of its own, so that replies which two people write at once are both kept.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::{CameraPose, CommentId, Document, Lens};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Comment {
    pub id: CommentId,
    /// The name that its writer gave. Nothing proves it.
    pub author: String,
    /// When it was written, in seconds since 1970 UTC.
    pub written_at: i64,
    pub text: String,
    /// The first comment of the thread, if this is a reply.
    pub reply_to: Option<CommentId>,
    /// The point that it is pinned to, in scene coordinates.
    pub place: Option<DVec3>,
    /// The camera that it was written from.
    #[serde(rename = "camera")]
    pub pose: Option<CameraPose>,
    #[serde(flatten)]
    pub lens: Lens,
    #[serde(rename = "resolved")]
    pub is_resolved: bool,
}

impl Comment {
    pub const MAX_TEXT_CHARS: usize = 10_000;
    pub const MAX_AUTHOR_CHARS: usize = 63;

    /// A comment that is written now. It gets its id when it is added to a document.
    pub fn new(author: &str, text: &str) -> Self {
        let written_at = jiff::Timestamp::now().as_second();
        Self { author: author.into(), text: text.into(), written_at, ..Self::default() }
    }
}

impl Document {
    pub fn comment(&self, id: CommentId) -> Option<&Comment> {
        self.comments.iter().find(|comment| comment.id == id)
    }

    pub fn comment_mut(&mut self, id: CommentId) -> Option<&mut Comment> {
        self.comments.iter_mut().find(|comment| comment.id == id)
    }

    /// Each comment that starts a thread, with its replies in order. A reply whose thread someone else removed at the
    /// same time starts one of its own.
    pub fn comment_threads(&self) -> Vec<(&Comment, Vec<&Comment>)> {
        let mut threads: Vec<(&Comment, Vec<&Comment>)> = Vec::new();
        let mut indices = std::collections::HashMap::<CommentId, usize>::new();
        for comment in &self.comments {
            let existing = comment.reply_to.and_then(|id| indices.get(&id).copied());
            indices.insert(comment.id, existing.unwrap_or(threads.len()));
            match existing {
                Some(index) => threads[index].1.push(comment),
                None => threads.push((comment, Vec::new())),
            }
        }
        threads
    }
}
