//! Noticing that a scene's files have changed, come or gone.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::time::Duration;

use escarp_data::paging::Wake;
use escarp_data::site::{OpenLayer, Opened};

/// Asking works on network drives too, where a system's notifications do not.
const ASK_EVERY: Duration = Duration::from_secs(2);

pub struct Watch {
    watched: Sender<Weak<Opened>>,
    has_news: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(wake: Wake) -> Self {
        let ((watched, changes), has_news) = (mpsc::channel::<Weak<Opened>>(), Arc::<AtomicBool>::default());
        let flag = has_news.clone();
        std::thread::spawn(move || {
            let mut opened = Weak::new();
            loop {
                match changes.recv_timeout(ASK_EVERY) {
                    Ok(newer) => opened = newer,
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {
                        if opened.upgrade().is_some_and(|it| it.layers.iter().any(OpenLayer::is_outdated)) {
                            flag.store(true, Ordering::Relaxed);
                            wake();
                        }
                    }
                }
            }
        });
        Self { watched, has_news }
    }

    pub fn follow(&self, opened: &Arc<Opened>) {
        self.watched.send(Arc::downgrade(opened)).ok();
    }

    pub fn take_news(&self) -> bool {
        self.has_news.swap(false, Ordering::Relaxed)
    }
}
