//! Wakes a session's owner from its tasks, and stops tasks without waiting for them.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use escarp_core::{Error, Task, Wake};

/// Forwards wake-ups to a callback that can be set later, because tasks may start before the window exists.
#[derive(Default)]
pub(super) struct WakeRelay(Arc<(Mutex<RelayState>, Condvar)>);

#[derive(Default)]
struct RelayState {
    target: Option<Wake>,
    /// Whether there has been a wake-up since [`WakeRelay::wait`] last returned.
    is_woken: bool,
}

impl WakeRelay {
    pub fn set(&self, target: Wake) {
        lock(&self.0.0).target = Some(target);
    }

    /// The callback to give to a task.
    pub fn callback(&self) -> Wake {
        let shared = self.0.clone();
        Arc::new(move || {
            let (state, signal) = &*shared;
            let target = {
                let mut state = lock(state);
                state.is_woken = true;
                state.target.clone()
            };
            signal.notify_all();
            if let Some(wake) = target {
                wake();
            }
        })
    }

    /// Blocks until there has been a wake-up since the last call.
    pub fn wait(&self) {
        let (state, signal) = &*self.0;
        let woken = signal.wait_while(lock(state), |state| !state.is_woken);
        woken.unwrap_or_else(PoisonError::into_inner).is_woken = false;
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Cancelled tasks whose threads have not ended yet. Dropping a task waits for its thread, so they are kept until then.
#[derive(Default)]
pub(super) struct StoppingTasks {
    /// Each closure owns one task, and returns whether that has ended.
    tasks: Vec<Box<dyn FnMut() -> bool + Send>>,
}

impl StoppingTasks {
    /// Cancels the tasks, whose results must not have been taken.
    pub fn stop<T, E>(&mut self, tasks: impl IntoIterator<Item = Task<T, E>>)
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        for mut task in tasks {
            task.cancel();
            self.tasks.push(Box::new(move || task.poll().is_some()));
        }
    }

    pub fn poll(&mut self) {
        self.tasks.retain_mut(|has_ended| !has_ended());
    }

    pub fn count(&self) -> usize {
        self.tasks.len()
    }
}
