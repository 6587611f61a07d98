//! The kinds of export output, and the functions that start an export or a clipboard copy in the background.

use std::path::PathBuf;

use anyhow::Result;
use eframe::egui::{self, ColorImage};
use escarp_data::export::Format;
use escarp_data::space::Rect;

use super::ExportSettings;
use crate::export::{Exporter, FrameRange, ImageOptions};
use crate::window::Window;

#[derive(Clone, Copy, PartialEq)]
pub enum ExportOutput {
    Image(Format),
    Bookmarks(Format),
    Mp4,
    Frames,
    Model { area: Rect, is_stl: bool },
}

impl ExportOutput {
    /// The title of the path dialog.
    pub fn dialog_title(self) -> &'static str {
        match self {
            Self::Image(_) => "Export the picture as",
            Self::Bookmarks(_) => "Export each bookmark, with its name added to",
            Self::Mp4 => "Export the film as",
            Self::Frames => "Export the frames into the folder",
            Self::Model { .. } => "Export the model as",
        }
    }

    /// The suggested file name, without an extension.
    pub fn default_stem(self) -> &'static str {
        match self {
            Self::Image(_) => "picture",
            Self::Bookmarks(_) => "view",
            Self::Mp4 => "film",
            Self::Frames => "frames",
            Self::Model { .. } => "model",
        }
    }

    /// The file extension, which is empty if the output is a folder.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Image(format) | Self::Bookmarks(format) => format.extensions()[0],
            Self::Mp4 => "mp4",
            Self::Frames => "",
            Self::Model { is_stl: true, .. } => "stl",
            Self::Model { .. } => "glb",
        }
    }
}

/// Closes the export dialog, and starts the export with the dialog's settings.
pub fn start(output: ExportOutput, path: PathBuf, window: &mut Window) {
    let ExportSettings { picture, reel: video, model, .. } = window.exports.settings.clone();
    window.exports.dialog = None;
    spawn_export(format!("Exporting {}", path.file_name().unwrap_or_default().display()), window, move |exporter| {
        let name = path.display();
        Ok(match output {
            ExportOutput::Image(_) => {
                exporter.save_image(&picture, &path, None).map(|()| format!("Exported {name}"))?
            }
            ExportOutput::Bookmarks(_) => {
                let count = exporter.save_bookmarks(&picture, &path)?.len();
                format!("Exported {count} pictures to {}", path.parent().unwrap_or(&path).display())
            }
            ExportOutput::Mp4 => {
                exporter.save_mp4(&video, FrameRange::All, &path, None).map(|_| format!("Exported {name}"))?
            }
            ExportOutput::Frames => exporter
                .save_frames(&video, FrameRange::All, &path)
                .map(|_| format!("Exported the frames to {name}"))?,
            ExportOutput::Model { area, .. } => {
                let report = exporter.save_model(&model, area, &path)?;
                format!("Exported {name}: {}", report.summary(exporter.input.scene.view.units))
            }
        })
    });
}

/// Copies the 3D view to the clipboard, at the size that it has in the window.
pub fn copy_view(ui: &egui::Ui, window: &mut Window) {
    let Some(drawn) = window.live.drawn_viewpoint() else { return };
    let layout = window.live.layout;
    let size = drawn.size.with_x(drawn.size.x * layout.columns());
    let scale = Some(ui.pixels_per_point().into());
    copy_to_clipboard(ui, ImageOptions { size, scale, layout, ..ImageOptions::default() }, window);
}

/// Renders an image in the background, and copies it to the clipboard.
pub fn copy_to_clipboard(ui: &egui::Ui, options: ImageOptions, window: &mut Window) {
    let context = ui.ctx().clone();
    spawn_export("Copying the picture".into(), window, move |exporter| {
        context.copy_image(to_color_image(options.size, &exporter.render_to_memory(&options)?));
        Ok("Copied the picture".into())
    });
}

pub fn to_color_image(size: glam::UVec2, colors: &[[u8; 4]]) -> ColorImage {
    ColorImage::from_rgba_premultiplied(size.as_usizevec2().into(), colors.as_flattened())
}

/// Runs `work` in the export queue, with a snapshot of the scene and a renderer of its own.
fn spawn_export(
    description: String,
    window: &mut Window,
    work: impl FnOnce(&mut Exporter) -> Result<String> + Send + 'static,
) {
    let input = window.export_input();
    window.export_queue.start(description, move |progress| {
        let renderer = &mut Exporter::create_renderer(&input.scene.view)?;
        work(&mut Exporter { input, renderer, progress })
    });
}
