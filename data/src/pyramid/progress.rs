//! Progress reporting and cancellation for long jobs.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::{Error, Result};

/// A step counter and a cancellation flag, shared between a job and the threads that watch the job.
#[derive(Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// The completed fraction of the current stage, from 0 to 1.
    pub fn fraction_done(&self) -> f32 {
        (self.done.load(Relaxed) as f32 / self.total.load(Relaxed).max(1) as f32).min(1.0)
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// Starts a new stage with the given number of steps.
    pub fn begin(&self, steps: usize) {
        self.done.store(0, Relaxed);
        self.total.store(steps, Relaxed);
    }

    pub fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    /// Returns [`Error::Cancelled`] if the job has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Counts one step, or fails if the job has been cancelled.
    pub(crate) fn step(&self) -> Result<()> {
        self.check().map(|()| self.advance(1))
    }
}
