//! Background work: a closure on a named thread, with progress, cancellation and a result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use crate::{Error, Progress};

/// A callback that a background thread calls when it has something new, so that an idle window redraws.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// A [`Wake`] for callers that wait or poll, and so need no callback.
pub fn no_wake() -> Wake {
    Arc::new(|| ())
}

/// Work that runs on its own thread and returns a `Result<T, E>`. A panic in it becomes [`Error::Bug`].
///
/// Dropping a task cancels it and waits for its thread, because GDAL must not be in use when the process exits.
/// So the work should check its [`Progress`] often.
pub struct Task<T, E = Error> {
    name: &'static str,
    progress: Arc<Progress>,
    result: Receiver<Result<T, E>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static, E: From<Error> + Send + 'static> Task<T, E> {
    /// Starts `work`, and calls `wake` once its result can be taken. `name` says what the work does, as in
    /// "opening files". It names the thread and the log span, and appears in the message for a panic.
    pub fn spawn(
        name: &'static str,
        wake: Wake,
        work: impl FnOnce(&Progress) -> Result<T, E> + Send + 'static,
    ) -> Self {
        let progress = Arc::<Progress>::default();
        let (sender, result) = mpsc::channel();
        let thread_progress = progress.clone();
        let run = move || {
            let _span = tracing::info_span!("task", name).entered();
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&thread_progress)));
            sender.send(outcome.unwrap_or_else(|_| Err(Error::Bug(name).into()))).ok();
            wake();
        };
        let thread = thread::Builder::new().name(name.into()).spawn(run).expect("the system can start a thread");
        Self { name, progress, result, thread: Some(thread) }
    }

    /// Takes the result if the work has finished. The result is returned only once.
    pub fn poll(&mut self) -> Option<Result<T, E>> {
        self.result.try_recv().ok()
    }

    /// Polls the task in `slot`, and empties the slot when it returns the result.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<Result<T, E>> {
        let result = slot.as_mut()?.poll()?;
        *slot = None;
        Some(result)
    }

    /// Waits for the result. [`Self::poll`] must not have taken it.
    pub fn wait(self) -> Result<T, E> {
        self.result.recv().unwrap_or_else(|_| Err(Error::Bug(self.name).into()))
    }
}

impl<T, E> Task<T, E> {
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Asks the work to stop, and does not wait for that.
    pub fn cancel(&self) {
        self.progress.cancel();
    }
}

impl<T, E> Drop for Task<T, E> {
    fn drop(&mut self) {
        self.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_result_is_ready_when_wake_is_called() {
        let (woken, wakes) = mpsc::channel();
        let wake = Arc::new(move || woken.send(()).unwrap());
        let mut slot = Some(Task::<_>::spawn("naming", wake, |_| Ok(thread::current().name().map(str::to_owned))));
        wakes.recv().unwrap();
        assert_eq!(Task::take_finished(&mut slot), Some(Ok(Some("naming".into()))));
        assert!(slot.is_none());
    }

    #[test]
    fn a_panic_becomes_an_error_that_names_the_task() {
        let task = Task::<()>::spawn("dividing", no_wake(), |_| panic!("expected by the test"));
        assert_eq!(task.wait(), Err(Error::Bug("dividing")));
    }

    #[test]
    fn dropping_a_task_cancels_it_and_waits_for_it() {
        let (sender, outcomes) = mpsc::channel();
        drop(Task::<()>::spawn("sleeping", no_wake(), move |progress| {
            sender.send(progress.sleep(Duration::from_secs(86_400))).unwrap();
            Ok(())
        }));
        assert_eq!(outcomes.try_recv(), Ok(Err(Error::Cancelled)));
    }
}
