//! Runs a job with a progress bar, and lets signals cancel it. The bar shows only if standard error is a terminal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use escarp_core::{Progress, Task, no_wake};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const BAR_STEPS: f32 = 1000.0;
const UPDATE_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `work` while a task updates a progress bar. `fraction_done` returns a value from 0 to 1.
pub fn run_with_bar<T>(
    label: &'static str,
    fraction_done: impl Fn() -> f32 + Send + 'static,
    work: impl FnOnce() -> T,
) -> T {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("the template is valid");
    let bar =
        ProgressBar::new(BAR_STEPS as u64).with_style(style).with_message(label).with_finish(ProgressFinish::AndClear);
    // Dropping the task stops it and clears the bar, whether `work` returns or panics.
    let _updater = Task::<()>::spawn("showing progress", no_wake(), move |updater| {
        loop {
            updater.sleep(UPDATE_INTERVAL)?;
            bar.set_position((fraction_done() * BAR_STEPS) as u64);
        }
    });
    work()
}

/// Runs `work` with a progress bar. The first SIGINT (Ctrl+C) or SIGTERM cancels the work, which can then remove its
/// temporary files. A second signal ends the process at once.
pub fn run_cancellable<T>(label: &'static str, work: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
    let progress = Arc::<Progress>::default();
    let is_signalled = catch_signals()?;
    let watched = progress.clone();
    let poll_progress = move || {
        if is_signalled.load(Ordering::Relaxed) {
            watched.cancel();
        }
        watched.fraction_done()
    };
    run_with_bar(label, poll_progress, || work(&progress))
}

/// Returns a flag that the first SIGINT or SIGTERM sets. A second signal ends the process at once.
pub fn catch_signals() -> Result<Arc<AtomicBool>> {
    let is_signalled = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, is_signalled.clone())?;
        flag::register(signal, is_signalled.clone())?;
    }
    Ok(is_signalled)
}
