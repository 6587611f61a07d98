//! Makes glibc's allocator return unused memory to the operating system. Does nothing with other C libraries.

/// Sets the allocator's parameters. With its defaults, glibc keeps the tiles that a thread frees in that thread's
/// arena, where neither the operating system nor other threads can use the memory.
pub fn tune() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` only sets parameters of the allocator.
    unsafe {
        // The threshold is above the size of a tile: one mmap per tile would cost the pyramid pass a third of its time.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_ARENA_MAX, 2);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 20 << 20);
    }
}

/// Returns the heap's free pages to the operating system. Takes a few milliseconds.
pub fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
