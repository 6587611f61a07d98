//! Exports that run while the window goes on. Each shows in the status bar, and ends in a notice.

use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::Result;
use escarp_data::Error;
use escarp_data::pyramid::Progress;

use super::notices::Notices;

#[derive(Default)]
pub struct Chores(Vec<Chore>);

struct Chore {
    doing: String,
    progress: Arc<Progress>,
    thread: JoinHandle<Result<String>>,
}

impl Chores {
    /// `work` gives the news to tell.
    pub fn start(&mut self, doing: String, work: impl FnOnce(&Progress) -> Result<String> + Send + 'static) {
        let progress = Arc::<Progress>::default();
        self.0.push(Chore { doing, progress: progress.clone(), thread: std::thread::spawn(move || work(&progress)) });
    }

    pub fn running(&self) -> Option<(&str, &Progress)> {
        self.0.first().map(|chore| (chore.doing.as_str(), &*chore.progress))
    }

    pub fn report(&mut self, notices: &mut Notices) {
        for chore in self.0.extract_if(.., |chore| chore.thread.is_finished()) {
            match chore.thread.join().unwrap_or(Err(Error::Bug("exporting").into())) {
                Ok(news) => notices.tell(news),
                Err(_) if chore.progress.check().is_err() => notices.tell("The export was cancelled".into()),
                Err(fault) => notices.fail(fault),
            }
        }
    }
}

impl Drop for Chores {
    fn drop(&mut self) {
        self.0.iter().for_each(|chore| chore.progress.cancel());
        self.0.drain(..).for_each(|chore| drop(chore.thread.join()));
    }
}
