//! Restores the view that is stored in an exported image's metadata. The file is read on another thread.

use std::path::PathBuf;

use eframe::egui;
use escarp_data::export::StoredView;
use escarp_data::scene::Edit;

use crate::window::Window;
use crate::window::job::Errand;

#[derive(Default)]
pub struct Revisit(pub Errand<escarp_data::Result<StoredView>>);

impl Revisit {
    pub fn ask(&mut self, path: PathBuf) {
        self.0.send(move || StoredView::read(&path));
    }
}

/// Applies the stored view and sun once the file has been read.
pub fn follow(ui: &egui::Ui, window: &mut Window) {
    match window.way.revisit.0.receive(ui).zip(window.session.site()) {
        Some((Ok(stored), site)) => {
            let bookmark = stored.bookmark_in(&site.frame);
            window.pilot().visit(&bookmark);
            window.session.apply(Edit::SetSun(stored.sun));
        }
        Some((Err(error), _)) => window.notices.fail(error),
        None => {}
    }
}
