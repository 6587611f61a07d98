//! The settings of a film's export.

use eframe::egui::{self, DragValue, Slider};
use escarp_data::scene::Scene;

use super::{Offer, Output, Settings, Sketch, picture};
use crate::export::{Layout, Picture, Reel};
use crate::window::fields::{labelled, pick, row};

pub fn form(ui: &mut egui::Ui, Settings { reel, is_mp4, .. }: &mut Settings, scene: &Scene, secs: &mut f64) -> Offer {
    let duration_secs = scene.film.duration_secs();
    row(ui, "Preview at", |ui| _ = ui.add(Slider::new(secs, 0.0..=duration_secs).fixed_decimals(1).suffix(" s")));
    row(ui, "Format", |ui| pick(ui, is_mp4, &[(true, "MP4"), (false, "PNG frames")]));
    picture::layout(ui, &mut reel.picture, &Layout::NAMED[..3]);
    picture::pixels(ui, &mut reel.picture, Picture::LARGEST_HELD, None);
    labelled(ui, "Frame rate", DragValue::new(&mut reel.fps).range(Reel::FPS).speed(0.2).suffix(" a second"));
    picture::finish(ui, &mut reel.picture, !*is_mp4, false);
    reel.check(*is_mp4)?;
    let count = reel.frame_count(&scene.film);
    let summary =
        format!("{count} frames, {duration_secs:.1} s. If it is stopped, the same export goes on from there.");
    Ok((
        Sketch::Picture(reel.picture.clone(), Some(*secs)),
        if *is_mp4 { Output::Mp4 } else { Output::Frames },
        summary,
    ))
}
