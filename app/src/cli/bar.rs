//! A progress bar, which shows only if standard error is a terminal, and the signals that stop a job.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use escarp_data::pyramid::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const STEPS: f32 = 1000.0;

/// `share` runs from 0 to 1.
pub fn during<T>(doing: &'static str, share: impl Fn() -> f32 + Send, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("the template is sound");
    let bar = ProgressBar::new(STEPS as u64).with_style(style).with_message(doing);
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position((share() * STEPS) as u64);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work()
    })
}

/// Ctrl+C or a request to terminate cancels the work, so that it leaves no scratch file. A second ends the program.
pub fn stoppable<T>(doing: &'static str, work: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
    let (progress, is_stopped) = (Progress::default(), Arc::<AtomicBool>::default());
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, is_stopped.clone())?;
        flag::register(signal, is_stopped.clone())?;
    }
    let share = || {
        if is_stopped.load(Ordering::Relaxed) {
            progress.cancel();
        }
        progress.share()
    };
    during(doing, share, || work(&progress))
}
