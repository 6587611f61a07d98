//! The dialog that adds data by its URL.

use eframe::egui::{self, Key, Modal, TextEdit};
use escarp_core::location::is_url;
use escarp_peer::Invitation;

use super::actions::{Action, Actions};
use super::project::ProjectAction;
use super::theme;

const EXAMPLES: &str = "A scene that another Escarp serves, or that was published: http://…/\n\
                        A cloud-optimised GeoTIFF: https://… or s3://…\n\
                        XYZ tiles: https://…/{z}/{x}/{y}.png\n\
                        WMS: https://…?SERVICE=WMS&LAYERS=…\n\
                        An invitation to a shared scene: escarp:…";

/// Holds the typed URL while the dialog is open, and `None` while it is closed.
#[derive(Default)]
pub struct UrlDialog(Option<String>);

impl UrlDialog {
    pub fn open(&mut self) {
        self.0.get_or_insert_default();
    }

    pub fn show(&mut self, ui: &egui::Ui, actions: &mut Actions) {
        let Some(url) = &mut self.0 else { return };
        let dialog = Modal::new(ui.make_persistent_id("address")).frame(theme::dialog_frame(ui)).show(ui, |ui| {
            ui.heading("Add from a URL");
            ui.weak(EXAMPLES);
            ui.add(TextEdit::singleline(url).desired_width(460.0)).request_focus();
            let is_invitation = Invitation::from_path(url.as_ref()).is_some();
            let is_valid = is_invitation || is_url(url.trim().as_ref());
            ui.horizontal(|ui| {
                let is_confirmed = ui.add_enabled(is_valid, theme::primary_button("Add")).clicked()
                    || (is_valid && ui.input_mut(|input| input.consume_key(Default::default(), Key::Enter)));
                if is_confirmed && is_invitation {
                    actions.push(Action::OpenJoinDialog(url.clone()));
                } else if is_confirmed {
                    let paths = vec![url.trim().into()];
                    actions.push(Action::Project(ProjectAction::Open { paths, replaces_scene: false }));
                }
                ui.button("Cancel").clicked() || is_confirmed
            })
            .inner
        });
        self.0.take_if(|_| dialog.inner || dialog.should_close());
    }
}
