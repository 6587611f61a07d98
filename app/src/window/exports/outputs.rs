//! Starting an export as it was set, as a chore.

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
    pub fn title(self) -> &'static str {
        match self {
            Self::Picture(_) => "Export the picture as",
            Self::Bookmarks(_) => "Export each bookmark, with its name added to",
            Self::Mp4 => "Export the film as",
            Self::Frames => "Export the frames into the folder",
            Self::Model { .. } => "Export the model as",
        }
    }

    pub fn stem(self) -> &'static str {
        match self {
            Self::Picture(_) => "picture",
            Self::Bookmarks(_) => "view",
            Self::Mp4 => "film",
            Self::Frames => "frames",
            Self::Model { .. } => "model",
        }
    }

    /// Empty for a folder.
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

pub fn start(output: Output, path: PathBuf, window: &mut Window) {
    let Settings { picture, reel, model, .. } = window.exports.settings.clone();
    window.exports.dialog = None;
    in_studio(format!("Exporting {}", path.file_name().unwrap_or_default().display()), window, move |studio| {
        let name = path.display();
        Ok(match output {
            Output::Picture(_) => studio.save(&picture, &path, None).map(|()| format!("Exported {name}"))?,
            Output::Bookmarks(_) => {
                let count = studio.save_bookmarks(&picture, &path)?.len();
                format!("Exported {count} pictures to {}", path.parent().unwrap_or(&path).display())
            }
            Output::Mp4 => studio.save_mp4(&reel, Share::All, &path, None).map(|_| format!("Exported {name}"))?,
            Output::Frames => {
                studio.save_frames(&reel, Share::All, &path).map(|_| format!("Exported the frames to {name}"))?
            }
            Output::Model { area, .. } => {
                format!(
                    "Exported {name}: {}",
                    studio.save_model(&model, area, &path)?.words(studio.subject.scene.view.units)
                )
            }
        })
    });
}

/// At the size that it has in the window.
pub fn copy_view(ui: &egui::Ui, window: &mut Window) {
    let (Some(drawn), layout) = (window.live.drawn_viewpoint(), window.live.layout) else { return };
    let (size, scale) = (drawn.size.with_x(drawn.size.x * layout.columns()), Some(ui.pixels_per_point().into()));
    copy(ui, Picture { size, scale, layout, ..Picture::default() }, window);
}

pub fn copy(ui: &egui::Ui, picture: Picture, window: &mut Window) {
    let context = ui.ctx().clone();
    in_studio("Copying the picture".into(), window, move |studio| {
        context.copy_image(image(picture.size, &studio.paint(&picture)?));
        Ok("Copied the picture".into())
    });
}

pub fn image(size: glam::UVec2, colors: &[[u8; 4]]) -> ColorImage {
    ColorImage::from_rgba_premultiplied(size.as_usizevec2().into(), colors.as_flattened())
}

fn in_studio(doing: String, window: &mut Window, work: impl FnOnce(&mut Studio) -> Result<String> + Send + 'static) {
    let subject = window.subject();
    window.chores.start(doing, move |progress| {
        let renderer = &mut Studio::renderer(&subject.scene.view)?;
        work(&mut Studio { subject, renderer, progress })
    });
}
