//! Keeping glibc's allocator from holding memory that is no longer in use. Elsewhere this does nothing.

/// Left to itself, it keeps each thread's freed tiles from the system, and from the other threads.
pub fn tune() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets parameters of the allocator.
    unsafe {
        // Above the size of a tile, since mapping each afresh would cost the pyramid pass a third of its time.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_ARENA_MAX, 2);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 20 << 20);
    }
}

/// Hands the gaps in the heap back to the system, which takes some milliseconds.
pub fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
