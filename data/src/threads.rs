//! A parallel map over all CPU cores, and thread priorities.

/// The number of threads to start for a job that should use every core.
pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Applies `work` to each item, with one thread per core. The results are in the order of the items.
pub fn parallel_map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    std::thread::scope(|scope| {
        let chunks = items.chunks(items.len().div_ceil(core_count()).max(1));
        let threads: Vec<_> = chunks.map(|chunk| scope.spawn(|| chunk.iter().map(&work).collect::<Vec<_>>())).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// Lowers the priority of the calling thread and of the threads that it later starts, so that rendering is scheduled
/// first. This matters most with a software renderer, which competes for the same cores. Has an effect only on Linux.
pub fn lower_thread_priority() {
    // On other systems, `nice` applies to the whole process.
    #[cfg(target_os = "linux")]
    // SAFETY: `nice` only changes how this thread is scheduled.
    unsafe {
        libc::nice(15);
    }
}
