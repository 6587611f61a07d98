//! Runs a job with a progress bar, and lets signals cancel it. The bar shows only if standard error is a terminal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use escarp_data::pyramid::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const BAR_STEPS: f32 = 1000.0;

/// Runs `work` while another thread updates a progress bar. `fraction_done` returns a value from 0 to 1.
pub fn run_with_bar<T>(label: &'static str, fraction_done: impl Fn() -> f32 + Send, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("the template is sound");
    let bar = ProgressBar::new(BAR_STEPS as u64).with_style(style).with_message(label);
    let (sender, receiver) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while receiver.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position((fraction_done() * BAR_STEPS) as u64);
            }
            bar.finish_and_clear();
        });
        // Dropping the sender stops the bar's thread, whether `work` returns or panics.
        let _sender = sender;
        work()
    })
}

/// Runs `work` with a progress bar. The first SIGINT (Ctrl+C) or SIGTERM cancels the work, which can then remove its
/// temporary files. A second signal ends the process at once.
pub fn run_cancellable<T>(label: &'static str, work: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
    let progress = Progress::default();
    let is_signalled = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, is_signalled.clone())?;
        flag::register(signal, is_signalled.clone())?;
    }
    let poll_progress = || {
        if is_signalled.load(Ordering::Relaxed) {
            progress.cancel();
        }
        progress.fraction_done()
    };
    run_with_bar(label, poll_progress, || work(&progress))
}
