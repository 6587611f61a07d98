//! Sharing work among the cores.

/// How many threads share a job that should use every core.
pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Maps on all cores, and keeps the order.
pub fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(core_count()).max(1));
        let threads: Vec<_> = shares.map(|share| scope.spawn(|| share.iter().map(&work).collect::<Vec<_>>())).collect();
        threads.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// Lets frames come before the calling thread and those that it starts, which matters where the CPU draws them too.
pub fn give_way_to_frames() {
    // Elsewhere niceness belongs to the whole process.
    #[cfg(target_os = "linux")]
    // SAFETY: it only changes how this thread is scheduled.
    unsafe {
        libc::nice(15);
    }
}
