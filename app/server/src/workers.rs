//! Runs blocking work for requests: a few jobs at a time, in order of arrival, so that memory does not grow with load.

use std::sync::Arc;
use std::time::Duration;

use escarp_core::{Error, Progress, Result};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::refusal::Refusal;
use crate::state::ServerState;

/// A queue of blocking jobs.
pub(crate) struct WorkerPool {
    state: Arc<ServerState>,
    free_workers: Arc<Semaphore>,
    patience: Duration,
}

impl WorkerPool {
    /// A request whose job has not ended after `patience` is told to try again.
    pub fn new(state: Arc<ServerState>, worker_count: usize, patience: Duration) -> Self {
        Self { state, free_workers: Semaphore::new(worker_count).into(), patience }
    }

    /// A job that has started runs to its end even if its request has gone, so that the next request finds the result
    /// in the cache. A job that has not started is dropped with its request.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let state = self.state.clone();
        let queued = async {
            let worker = self.free_workers.clone().acquire_owned().await;
            let running = spawn_blocking(move || {
                let _worker = worker;
                Error::catch_panic("answering a request", || job(&state.running))
                    .inspect_err(|error| state.report(error.clone()))
            });
            running.await.unwrap_or(Err(Error::Cancelled))
        };
        Ok(timeout(self.patience, queued).await.map_err(|_| self.busy_refusal())??)
    }

    fn busy_refusal(&self) -> Refusal {
        let fraction_done = self.state.current_scene().input.site().ok().and_then(|site| site.preparation_progress());
        Refusal::unavailable(match fraction_done {
            Some(fraction) => format!("The server is preparing the scene, and is {:.0}% done.", 100.0 * fraction),
            None => "The server is busy. Try again in a moment.".into(),
        })
    }
}
