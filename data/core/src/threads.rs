//! Thread priorities, and rayon pools for passes over whole files.
//!
//! Short parallel loops use rayon's global pool. A rayon job must never take a lock that is held across a parallel
//! loop: a thread that waits for the loop runs other jobs meanwhile, and would then wait for its own lock.

use std::cell::Cell;

use rayon::{ThreadBuilder, ThreadPoolBuilder};

thread_local! {
    static HAS_LOW_PRIORITY: Cell<bool> = const { Cell::new(false) };
}

/// The number of threads that a job needs to use every core.
pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Lowers the priority of the calling thread and of the threads that it starts, so that they do not delay frames.
/// That matters most where the CPU also draws the frames.
pub fn lower_thread_priority() {
    HAS_LOW_PRIORITY.set(true);
    // Only Linux has a niceness for each thread. Elsewhere this would slow the whole process.
    #[cfg(target_os = "linux")]
    // SAFETY: the call only changes how this thread is scheduled.
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, 15);
    }
}

/// Runs a long job that has rayon loops in it. The job gets a pool of its own, since it would keep a shared pool busy
/// for minutes. The pool has low priority if the calling thread does, as a window's background threads do.
pub fn run_pass<T: Send>(pass: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_some() {
        return pass();
    }
    let has_low_priority = HAS_LOW_PRIORITY.get();
    let span = tracing::Span::current();
    let run_thread = |thread: ThreadBuilder| {
        if has_low_priority {
            lower_thread_priority();
        }
        thread.run();
    };
    let builder = ThreadPoolBuilder::new().thread_name(|index| format!("pass {index}"));
    builder
        .build_scoped(run_thread, |pool| pool.install(|| span.in_scope(pass)))
        .expect("the system can start a thread")
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    #[test]
    fn a_pass_has_the_priority_of_its_caller() {
        let count_low = || run_pass(|| (0..64).into_par_iter().filter(|_| HAS_LOW_PRIORITY.get()).count());
        assert_eq!(count_low(), 0);
        let background = std::thread::spawn(move || {
            lower_thread_priority();
            count_low()
        });
        assert_eq!(background.join().unwrap(), 64);
    }
}
