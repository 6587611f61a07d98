//! The threads that share the work of a frame.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Runs `work` so that its parallel loops use threads that are kept for frames. In rayon's global pool, a frame would
/// wait behind an analysis.
pub fn on_frame_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("frame {index}"));
        builder.build().expect("the system can start threads")
    });
    POOL.install(work)
}
