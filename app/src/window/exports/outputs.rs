//! The kinds of export output, and the functions that start an export or a clipboard copy in the background.

use std::path::PathBuf;

use anyhow::Result;
use eframe::egui::{self, ColorImage};
use escarp_data::export::Format;
use escarp_data::space::Rect;

use super::Settings;
use crate::export::{Picture, Share, Studio};
use crate::window::Window;

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Picture(Format),
    Bookmarks(Format),
    Mp4,
    Frames,
    Model { area: Rect, is_stl: bool },
}

impl Output {
    /// The title of the path dialog.
    pub fn title(self) -> &'static str {
        match self {
            Self::Picture(_) => "Export the picture as",
            Self::Bookmarks(_) => "Export each bookmark, with its name added to",
            Self::Mp4 => "Export the film as",
            Self::Frames => "Export the frames into the folder",
            Self::Model { .. } => "Export the model as",
        }
    }

    /// The suggested file name, without an extension.
    pub fn stem(self) -> &'static str {
        match self {
            Self::Picture(_) => "picture",
            Self::Bookmarks(_) => "view",
            Self::Mp4 => "film",
            Self::Frames => "frames",
            Self::Model { .. } => "model",
        }
    }

    /// The file extension, which is empty if the output is a folder.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Picture(format) | Self::Bookmarks(format) => format.extensions()[0],
            Self::Mp4 => "mp4",
            Self::Frames => "",
            Self::Model { is_stl: true, .. } => "stl",
            Self::Model { .. } => "glb",
        }
    }
}

/// Closes the export dialog, and starts the export with the dialog's settings.
pub fn start(output: Output, path: PathBuf, window: &mut Window) {
    let Settings { picture, reel: video, model, .. } = window.exports.settings.clone();
    window.exports.dialog = None;
    in_studio(format!("Exporting {}", path.file_name().unwrap_or_default().display()), window, move |exporter| {
        let name = path.display();
        Ok(match output {
            Output::Picture(_) => exporter.save(&picture, &path, None).map(|()| format!("Exported {name}"))?,
            Output::Bookmarks(_) => {
                let count = exporter.save_bookmarks(&picture, &path)?.len();
                format!("Exported {count} pictures to {}", path.parent().unwrap_or(&path).display())
            }
            Output::Mp4 => exporter.save_mp4(&video, Share::All, &path, None).map(|_| format!("Exported {name}"))?,
            Output::Frames => {
                exporter.save_frames(&video, Share::All, &path).map(|_| format!("Exported the frames to {name}"))?
            }
            Output::Model { area, .. } => {
                let report = exporter.save_model(&model, area, &path)?;
                format!("Exported {name}: {}", report.words(exporter.subject.scene.view.units))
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
    copy(ui, Picture { size, scale, layout, ..Picture::default() }, window);
}

/// Renders an image in the background, and copies it to the clipboard.
pub fn copy(ui: &egui::Ui, options: Picture, window: &mut Window) {
    let context = ui.ctx().clone();
    in_studio("Copying the picture".into(), window, move |exporter| {
        context.copy_image(image(options.size, &exporter.paint(&options)?));
        Ok("Copied the picture".into())
    });
}

pub fn image(size: glam::UVec2, colors: &[[u8; 4]]) -> ColorImage {
    ColorImage::from_rgba_premultiplied(size.as_usizevec2().into(), colors.as_flattened())
}

/// Runs `work` in the export queue, with a snapshot of the scene and a renderer of its own.
fn in_studio(
    description: String,
    window: &mut Window,
    work: impl FnOnce(&mut Studio) -> Result<String> + Send + 'static,
) {
    let input = window.subject();
    window.chores.start(description, move |progress| {
        let renderer = &mut Studio::renderer(&input.scene.view)?;
        work(&mut Studio { subject: input, renderer, progress })
    });
}
