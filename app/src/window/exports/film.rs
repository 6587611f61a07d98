//! The export dialog's form for a film.

use eframe::egui::{self, DragValue, Slider};
use escarp_data::scene::Scene;

use super::{Offer, Output, Settings, Sketch, picture};
use crate::export::{Layout, Picture, Reel};
use crate::window::fields::{labelled, pick, row};

/// `preview_secs` is the time in the film that the preview shows.
pub fn form(ui: &mut egui::Ui, settings: &mut Settings, scene: &Scene, preview_secs: &mut f64) -> Offer {
    let Settings { reel: video, is_mp4, .. } = settings;
    let duration_secs = scene.film.duration_secs();
    let slider = Slider::new(preview_secs, 0.0..=duration_secs).fixed_decimals(1).suffix(" s");
    row(ui, "Preview at", |ui| _ = ui.add(slider));
    row(ui, "Format", |ui| pick(ui, is_mp4, &[(true, "MP4"), (false, "PNG frames")]));
    picture::layout(ui, &mut video.picture, &Layout::NAMED[..3]);
    picture::pixels(ui, &mut video.picture, Picture::LARGEST_HELD, None);
    labelled(ui, "Frame rate", DragValue::new(&mut video.fps).range(Reel::FPS).speed(0.2).suffix(" a second"));
    picture::finish(ui, &mut video.picture, !*is_mp4, false);
    video.check(*is_mp4)?;
    let count = video.frame_count(&scene.film);
    let summary =
        format!("{count} frames, {duration_secs:.1} s. If it is stopped, the same export goes on from there.");
    let output = if *is_mp4 { Output::Mp4 } else { Output::Frames };
    Ok((Sketch::Picture(video.picture.clone(), Some(*preview_secs)), output, summary))
}
