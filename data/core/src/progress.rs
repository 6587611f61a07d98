//! The progress of a long job, and the flag that cancels it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::{Error, Result};

/// Shared between a job, which counts its steps and checks for cancellation, and whoever waits for the job.
#[derive(Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    is_cancelled: AtomicBool,
    /// Held while `is_cancelled` is set, so that [`Self::sleep`] cannot miss the signal.
    sleep_lock: Mutex<()>,
    cancel_signal: Condvar,
}

impl Progress {
    /// How much of the current stage is done, from 0 to 1.
    pub fn fraction_done(&self) -> f32 {
        (self.done.load(Relaxed) as f32 / self.total.load(Relaxed).max(1) as f32).min(1.0)
    }

    /// Asks the job to stop. This cannot be undone.
    pub fn cancel(&self) {
        let _guard = self.sleep_lock.lock();
        self.is_cancelled.store(true, Relaxed);
        self.cancel_signal.notify_all();
    }

    /// Starts a stage that has this many steps.
    pub fn begin(&self, steps: usize) {
        self.done.store(0, Relaxed);
        self.total.store(steps, Relaxed);
    }

    pub fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    /// Returns [`Error::Cancelled`] once the job has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Counts one step, unless the job has been cancelled.
    pub fn step(&self) -> Result<()> {
        self.check().map(|()| self.advance(1))
    }

    /// Waits for `duration`. If the job is cancelled meanwhile, returns [`Error::Cancelled`] at once.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let guard = self.sleep_lock.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.cancel_signal.wait_timeout_while(guard, duration, |()| !self.is_cancelled.load(Relaxed)));
        self.check()
    }
}
