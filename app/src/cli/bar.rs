//! A progress bar, which shows only if standard error is a terminal.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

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
