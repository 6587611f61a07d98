//! The dialog that exports an image, a film or a 3D model. It shows a preview, and keeps its settings between runs.

mod film;
mod model;
mod outputs;
mod picture;
mod preview;

use eframe::egui::{self, Modal};
use escarp_data::export::{Format, Furniture};
pub use outputs::{Output, copy_view, start};
use preview::{Preview, Sketch};
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::project::Asked;
use super::{Window, theme};
use crate::export::{Model, Paper, Picture, Reel};
use crate::home::Home;

/// The name under which the settings are stored in the user's data folder.
const REMEMBERED: &str = "exports";
const FORM_WIDTH: f32 = 300.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Picture,
    Film,
    Model,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    picture: Picture,
    format: Format,
    paper: Option<Paper>,
    is_portrait: bool,
    reel: Reel,
    is_mp4: bool,
    model: Model,
    is_stl: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let picture = Picture { furniture: Furniture { credits: true, ..Furniture::default() }, ..Picture::default() };
        let reel = Reel { picture: picture.clone(), ..Reel::default() };
        let model = Model::default();
        Self { picture, format: Format::Png, paper: None, is_portrait: false, reel, is_mp4: true, model, is_stl: false }
    }
}

pub struct Exports {
    home: Home,
    settings: Settings,
    /// Writes the settings to disk whenever they change.
    keeping: Job<Settings, ()>,
    dialog: Option<Dialog>,
}

struct Dialog {
    kind: Kind,
    preview: Preview,
    /// The time in the film that the preview shows.
    secs: f64,
    areas: model::Areas,
}

/// What a form returns: the preview to draw, the output to write and a summary, or else why the settings are invalid.
type Offer = Result<(Sketch, Output, String), String>;

impl Exports {
    pub fn new(home: Home) -> Self {
        Self { settings: home.read(REMEMBERED), home, keeping: Job::default(), dialog: None }
    }

    pub fn is_busy(&self) -> bool {
        self.dialog.as_ref().is_some_and(|dialog| dialog.preview.is_busy())
    }
}

pub fn open(kind: Kind, window: &mut Window) {
    window.timeline.pause();
    let preview = Preview::new(window.subject());
    let areas = model::Areas::of(window);
    window.exports.dialog = Some(Dialog { kind, preview, secs: window.timeline.secs, areas });
}

pub fn show(ui: &egui::Ui, window: &mut Window) {
    let Window { exports, project, session, live, .. } = window;
    let Exports { home, settings, keeping: save_task, dialog } = exports;
    let Some(Dialog { kind, preview, secs, areas }) = dialog.as_mut().filter(|_| project.dialog.is_none()) else {
        return;
    };
    let scene = preview.subject.scene.clone();
    let available_size = ui.content_rect().size() - egui::vec2(FORM_WIDTH + 110.0, 170.0);
    let view_size = live.drawn_viewpoint().map_or(glam::UVec2::ONE, |drawn| drawn.size);
    let mut requested_output = None;
    let mut copy_clicked = false;
    let modal = Modal::new(ui.make_persistent_id("export")).frame(theme::dialog(ui)).show(ui, |ui| {
        ui.heading(match kind {
            Kind::Picture => "Export a picture",
            Kind::Film => "Export the film",
            Kind::Model => "Export a 3D model",
        });
        let size = available_size.min(egui::vec2(640.0, 430.0));
        let columns = ui.horizontal_top(|ui| {
            let preview_rect = ui.allocate_exact_size(size, egui::Sense::hover()).0;
            ui.add_space(8.0);
            let form = |ui: &mut egui::Ui| match kind {
                Kind::Picture => picture::form(ui, settings, &scene, view_size),
                Kind::Film => film::form(ui, settings, &scene, secs),
                Kind::Model => model::form(ui, settings, &preview.subject, areas),
            };
            let grid =
                |ui: &mut egui::Ui| egui::Grid::new("form").num_columns(2).min_col_width(84.0).show(ui, form).inner;
            let form_column = ui.vertical(|ui| {
                ui.set_width(FORM_WIDTH);
                egui::ScrollArea::vertical().max_height(size.y).min_scrolled_height(size.y).show(ui, grid).inner
            });
            preview.show(ui, preview_rect, form_column.inner.as_ref().ok().map(|(image, ..)| image));
            form_column.inner
        });
        let form_result: Offer = columns.inner;
        match &form_result {
            Ok((.., summary)) => ui.colored_label(theme::ASIDE, summary),
            Err(cause) => ui.colored_label(ui.visuals().warn_fg_color, theme::sentence(cause.clone())),
        };
        let output = form_result.ok().map(|(_, output, _)| output);
        let buttons = ui.horizontal(|ui| {
            requested_output = output.filter(|_| ui.add(theme::main_button("Export…")).clicked());
            if let Some(Output::Picture(format)) = output {
                let export_all =
                    ui.add_enabled(!scene.bookmarks.is_empty(), egui::Button::new("Export all bookmarks…"));
                let help = "One picture of each. {bookmark} in the title stands for its name";
                if export_all.on_hover_text(help).clicked() {
                    requested_output.get_or_insert(Output::Bookmarks(format));
                }
                let fits_in_memory = settings.picture.size.max_element() <= Picture::LARGEST_HELD;
                let copy = ui.add_enabled(fits_in_memory, egui::Button::new("Copy to the clipboard"));
                copy_clicked = copy.on_disabled_hover_text("The clipboard takes at most 8,192 pixels a side").clicked();
            }
            ui.button("Close").clicked()
        });
        buttons.inner
    });
    let home = home.clone();
    let settings_to_save = settings.clone();
    // A failure to save the settings is ignored, because it must not stop an export.
    save_task.ask(ui, settings.clone(), move || _ = home.write(REMEMBERED, &settings_to_save));
    if let Some(output) = requested_output {
        project.ask_for(Asked::Export(output), session);
    }
    dialog.take_if(|_| copy_clicked || modal.inner || modal.should_close());
    if copy_clicked {
        outputs::copy(ui, settings.picture.clone(), window);
    }
}
