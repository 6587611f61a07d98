//! Lets one caller at a time run a build pass or an index pass, while waiting callers can still be cancelled.

use std::time::Duration;

use escarp_core::Result;
use parking_lot::{Mutex, MutexGuard};

/// A caller that waits for another's pass checks for cancellation at this interval.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Returns `Error::Cancelled` once a pass should stop.
pub type CancelCheck<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// Waits for a lock that may be held for a whole pass. Gives up as soon as `check` fails.
pub fn lock_unless_cancelled<'a, T>(lock: &'a Mutex<T>, check: CancelCheck) -> Result<MutexGuard<'a, T>> {
    loop {
        check()?;
        if let Some(guard) = lock.try_lock_for(POLL_INTERVAL) {
            return Ok(guard);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use escarp_core::Error;

    use super::*;

    #[test]
    fn a_caller_can_be_cancelled_while_another_holds_the_lock() {
        let lock = Mutex::new(());
        let _running_pass = lock.lock();
        let has_waited = AtomicBool::new(false);
        let check = || if has_waited.swap(true, Relaxed) { Err(Error::Cancelled) } else { Ok(()) };
        assert_eq!(lock_unless_cancelled(&lock, &check).map(drop), Err(Error::Cancelled));
    }
}
