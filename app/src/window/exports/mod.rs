//! The dialog that exports an image, a film or a 3D model. It shows a preview, and keeps its settings between runs.

mod film;
mod image;
mod model;
mod outputs;
mod preview;

use eframe::egui::{self, Modal};
use escarp_data::export::{Decorations, Format};
pub use outputs::{ExportOutput, copy_view, start};
use preview::{ExportPreview, PreviewImage};
use serde::{Deserialize, Serialize};

use super::project::PathPurpose;
use super::task::LatestTask;
use super::{Window, theme};
use crate::export::{ImageOptions, ModelOptions, PaperSize, VideoOptions};
use crate::user_data::UserData;

/// The name under which the settings are stored in the user's data folder.
const SETTINGS_NAME: &str = "exports";
const FORM_WIDTH: f32 = 300.0;

#[derive(Clone, Copy, PartialEq)]
pub enum ExportKind {
    Image,
    Film,
    Model,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ExportSettings {
    picture: ImageOptions,
    format: Format,
    paper: Option<PaperSize>,
    is_portrait: bool,
    reel: VideoOptions,
    is_mp4: bool,
    model: ModelOptions,
    is_stl: bool,
}

impl Default for ExportSettings {
    fn default() -> Self {
        let picture = ImageOptions {
            furniture: Decorations { credits: true, ..Decorations::default() },
            ..ImageOptions::default()
        };
        let reel = VideoOptions { picture: picture.clone(), ..VideoOptions::default() };
        let model = ModelOptions::default();
        Self { picture, format: Format::Png, paper: None, is_portrait: false, reel, is_mp4: true, model, is_stl: false }
    }
}

pub struct Exports {
    home: UserData,
    settings: ExportSettings,
    /// Writes the settings to disk whenever they change.
    save_task: LatestTask<ExportSettings, ()>,
    dialog: Option<ExportDialog>,
}

struct ExportDialog {
    kind: ExportKind,
    preview: ExportPreview,
    /// The time in the film that the preview shows.
    preview_secs: f64,
    areas: model::ExportAreas,
}

/// What a form returns: the preview to draw, the output to write and a summary, or else why the settings are invalid.
type FormResult = Result<(PreviewImage, ExportOutput, String), String>;

impl Exports {
    pub fn new(home: UserData) -> Self {
        Self { settings: home.read(SETTINGS_NAME), home, save_task: LatestTask::default(), dialog: None }
    }

    pub fn is_busy(&self) -> bool {
        self.dialog.as_ref().is_some_and(|dialog| dialog.preview.is_busy())
    }
}

pub fn open(kind: ExportKind, window: &mut Window) {
    window.timeline.pause();
    let preview = ExportPreview::new(window.export_input());
    let areas = model::ExportAreas::new(window);
    window.exports.dialog = Some(ExportDialog { kind, preview, preview_secs: window.timeline.playhead_secs, areas });
}

pub fn show(ui: &egui::Ui, window: &mut Window) {
    let Window { exports, project, session, live, .. } = window;
    let Exports { home, settings, save_task, dialog } = exports;
    let Some(ExportDialog { kind, preview, preview_secs: secs, areas }) =
        dialog.as_mut().filter(|_| project.dialog.is_none())
    else {
        return;
    };
    let scene = preview.input.scene.clone();
    let available_size = ui.content_rect().size() - egui::vec2(FORM_WIDTH + 110.0, 170.0);
    let view_size = live.drawn_viewpoint().map_or(glam::UVec2::ONE, |drawn| drawn.size);
    let mut requested_output = None;
    let mut copy_clicked = false;
    let modal = Modal::new(ui.make_persistent_id("export")).frame(theme::dialog_frame(ui)).show(ui, |ui| {
        ui.heading(match kind {
            ExportKind::Image => "Export a picture",
            ExportKind::Film => "Export the film",
            ExportKind::Model => "Export a 3D model",
        });
        let size = available_size.min(egui::vec2(640.0, 430.0));
        let columns = ui.horizontal_top(|ui| {
            let preview_rect = ui.allocate_exact_size(size, egui::Sense::hover()).0;
            ui.add_space(8.0);
            let form = |ui: &mut egui::Ui| match kind {
                ExportKind::Image => image::form(ui, settings, &scene, view_size),
                ExportKind::Film => film::form(ui, settings, &scene, secs),
                ExportKind::Model => model::form(ui, settings, &preview.input, areas),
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
        let form_result: FormResult = columns.inner;
        match &form_result {
            Ok((.., summary)) => ui.colored_label(theme::SECONDARY_TEXT, summary),
            Err(cause) => ui.colored_label(ui.visuals().warn_fg_color, theme::capitalize(cause.clone())),
        };
        let output = form_result.ok().map(|(_, output, _)| output);
        let buttons = ui.horizontal(|ui| {
            requested_output = output.filter(|_| ui.add(theme::primary_button("Export…")).clicked());
            if let Some(ExportOutput::Image(format)) = output {
                let export_all =
                    ui.add_enabled(!scene.bookmarks.is_empty(), egui::Button::new("Export all bookmarks…"));
                let help = "One picture of each. {bookmark} in the title stands for its name";
                if export_all.on_hover_text(help).clicked() {
                    requested_output.get_or_insert(ExportOutput::Bookmarks(format));
                }
                let fits_in_memory = settings.picture.size.max_element() <= ImageOptions::MAX_IN_MEMORY_SIDE;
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
    save_task.request(ui, settings.clone(), move || _ = home.write(SETTINGS_NAME, &settings_to_save));
    if let Some(output) = requested_output {
        project.open_path_dialog(PathPurpose::Export(output), session);
    }
    dialog.take_if(|_| copy_clicked || modal.inner || modal.should_close());
    if copy_clicked {
        outputs::copy_to_clipboard(ui, settings.picture.clone(), window);
    }
}
