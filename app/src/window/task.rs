//! [`LatestTask`]: background work whose input keeps changing, such as the preview of a form's settings.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use escarp_core::{Error, Progress, Result, Task, Wake};

type Work<T> = Box<dyn FnOnce(&Progress) -> Result<T> + Send>;

/// Computes a result `T` for the most recently requested key `K`, and keeps the last result.
///
/// A new request cancels the previous one. The new thread, not the window, waits for the previous thread to end. So
/// requests run one at a time and in order, and the last one runs even if nobody asks for its result again.
pub struct LatestTask<K, T> {
    request: Option<Request<K, T>>,
    result: Option<(K, Result<T>)>,
}

struct Request<K, T> {
    /// `None` once the request has been cancelled.
    key: Option<K>,
    task: Task<T>,
    /// The work, until the task's thread starts it. A newer request replaces it, so at most two threads exist.
    waiting_work: Arc<Mutex<Option<Work<T>>>>,
    /// Set once the task's result can be taken.
    is_finished: Arc<AtomicBool>,
}

impl<K, T> Default for LatestTask<K, T> {
    fn default() -> Self {
        Self { request: None, result: None }
    }
}

impl<K: PartialEq, T: Send + 'static> LatestTask<K, T> {
    pub fn is_running(&self) -> bool {
        self.request.as_ref().is_some_and(|request| !request.is_finished.load(Ordering::Acquire))
    }

    /// Starts `work`, unless `key` has already been requested. Returns the last result with its key, which may differ
    /// from `key`. Call this on every frame.
    pub fn request(
        &mut self,
        wake: &Wake,
        key: K,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Option<&(K, Result<T>)> {
        self.take_finished();
        if self.result.as_ref().is_some_and(|(finished_key, _)| *finished_key == key) {
            self.cancel_request();
        } else if self.request.as_ref().is_none_or(|request| request.key.as_ref() != Some(&key)) {
            self.start(wake, key, Box::new(work));
        }
        self.result.as_ref()
    }

    /// Cancels the request without waiting for it, and forgets the last result.
    pub fn cancel(&mut self) {
        self.take_finished();
        self.cancel_request();
        self.result = None;
    }

    fn take_finished(&mut self) {
        if let Some(result) = self.request.as_mut().and_then(|request| request.task.poll())
            && let Some(Request { key: Some(key), .. }) = self.request.take()
        {
            self.result = Some((key, result));
        }
    }

    fn cancel_request(&mut self) {
        if let Some(request) = &mut self.request {
            request.key = None;
            request.task.cancel();
            lock(&request.waiting_work).take();
        }
    }

    fn start(&mut self, wake: &Wake, key: K, work: Work<T>) {
        if let Some(request) = &mut self.request
            && let Some(waiting) = lock(&request.waiting_work).as_mut()
        {
            *waiting = work;
            request.key = Some(key);
            return;
        }
        let previous = self.request.take().map(|request| request.task);
        previous.iter().for_each(Task::cancel);
        let waiting_work = Arc::new(Mutex::new(Some(work)));
        let shared_work = waiting_work.clone();
        let is_finished = Arc::<AtomicBool>::default();
        let shared_is_finished = is_finished.clone();
        let wake = wake.clone();
        let on_finished = Arc::new(move || {
            shared_is_finished.store(true, Ordering::Release);
            wake();
        });
        let task = Task::spawn("updating a panel", on_finished, move |progress| {
            drop(previous);
            let work = lock(&shared_work).take().ok_or(Error::Cancelled)?;
            work(progress)
        });
        self.request = Some(Request { key: Some(key), task, waiting_work, is_finished });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_new_request_cancels_the_running_one_without_waiting_and_runs_after_it() {
        let (wake_sender, wake_receiver) = mpsc::channel();
        let wake: Wake = Arc::new(move || _ = wake_sender.send(()));
        let (log, events) = mpsc::channel();
        let (release_sender, release_receiver) = mpsc::channel();
        let mut task = LatestTask::default();
        let first_log = log.clone();
        task.request(&wake, 1, move |progress| {
            first_log.send("first started").unwrap();
            release_receiver.recv().unwrap();
            first_log.send(if progress.check().is_err() { "first cancelled" } else { "first finished" }).unwrap();
            Ok(10)
        });
        assert_eq!(events.recv(), Ok("first started"));
        for (key, event) in [(2, "second ran"), (3, "third ran")] {
            let log = log.clone();
            let work = move |_: &Progress| {
                log.send(event).unwrap();
                Ok(key * 10)
            };
            assert!(task.request(&wake, key, work).is_none());
        }
        release_sender.send(()).unwrap();
        assert_eq!(wake_receiver.iter().take(2).count(), 2);
        assert_eq!(events.try_iter().collect::<Vec<_>>(), ["first cancelled", "third ran"]);
        assert!(!task.is_running());
        assert_eq!(task.request(&wake, 3, |_| Ok(0)), Some(&(3, Ok(30))));
    }
}
