//! A small picture of what would be exported, drawn by the same studio on another thread.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use eframe::egui::{self, Align2, Color32, FontId, TextureHandle};
use escarp_data::film::Route;
use escarp_data::pyramid::Progress;
use escarp_data::space::Rect;
use escarp_render::Renderer;
use glam::UVec2;

use super::outputs::image;
use crate::export::{Model, Picture, Studio, Subject};
use crate::window::job::Job;
use crate::window::theme;

const CHEQUER: f32 = 10.0;

#[derive(Clone, PartialEq)]
pub enum Sketch {
    /// With a time, of that moment of the film.
    Picture(Picture, Option<f64>),
    Plan {
        area: Rect,
        has_objects: bool,
    },
}

pub struct Preview {
    pub subject: Subject,
    renderer: Arc<Mutex<Option<Renderer>>>,
    progress: Arc<Progress>,
    job: Job<Sketch, Result<TextureHandle>>,
}

impl Preview {
    pub fn new(subject: Subject) -> Self {
        Self { subject, renderer: Arc::default(), progress: Arc::default(), job: Job::default() }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_running()
    }

    pub fn show(&mut self, ui: &egui::Ui, place: egui::Rect, sketch: Option<&Sketch>) {
        let painter = ui.painter().with_clip_rect(place);
        painter.rect_filled(place, 4.0, theme::VOID);
        let Some(sketch) = sketch.cloned() else { return };
        let room =
            UVec2::from(<[f32; 2]>::from(place.size() * ui.pixels_per_point()).map(|side| side.max(16.0) as u32));
        let (subject, kept, progress) = (self.subject.clone(), self.renderer.clone(), self.progress.clone());
        let (context, asked) = (ui.ctx().clone(), sketch.clone());
        let work = move || {
            let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
            let renderer = kept.take().map_or_else(|| Studio::renderer(&subject.scene.view), Ok)?;
            let (size, colors) =
                draw(&asked, room, Studio { subject, renderer: kept.insert(renderer), progress: &progress })?;
            Ok(context.load_texture("preview", image(size, &colors), egui::TextureOptions::LINEAR))
        };
        let answer = self.job.ask(ui, sketch.clone(), work);
        let caption = |text: String, color| {
            let lines = painter.layout(text, FontId::proportional(14.0), color, place.width() - 40.0);
            let at = Align2::CENTER_CENTER.align_size_within_rect(lines.size(), place);
            painter.rect_filled(at.expand(6.0), 4.0, Color32::from_black_alpha(170));
            painter.galley(at.min, lines, color);
        };
        match answer {
            Some((_, Ok(texture))) => {
                let size = texture.resolution_vec2() * (place.size() / texture.resolution_vec2()).min_elem();
                let shown = egui::Rect::from_center_size(place.center(), size);
                chequer(&painter.with_clip_rect(shown), shown);
                egui::Image::new(texture).paint_at(ui, shown);
            }
            Some((_, Err(fault))) => caption(theme::sentence(format!("{fault:#}")), ui.visuals().error_fg_color),
            None => {}
        }
        if answer.is_none_or(|(answered, _)| *answered != sketch) {
            caption("Drawing the preview…".into(), Color32::WHITE);
        }
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

fn draw(sketch: &Sketch, room: UVec2, mut studio: Studio) -> Result<(UVec2, Vec<[u8; 4]>)> {
    match *sketch {
        Sketch::Picture(ref picture, secs) => {
            if let Some(secs) = secs {
                Route::new(&studio.subject.scene.film, studio.subject.site()?)?
                    .pose(secs)
                    .take(&mut studio.subject.scene);
            }
            let picture = picture.reduced(room);
            Ok((picture.size, studio.paint(&picture)?))
        }
        Sketch::Plan { area, has_objects } => {
            let ((size, area), mut colors) = (Model::plan_of(area, room.max_element()), Vec::new());
            studio.plan(area, size, has_objects, &mut |row| {
                colors.extend(row);
                Ok(())
            })?;
            Ok((size, colors))
        }
    }
}

/// It shows through a transparent sky.
fn chequer(painter: &egui::Painter, place: egui::Rect) {
    let [columns, rows] = [place.width(), place.height()].map(|side| (side / CHEQUER).ceil() as u32);
    painter.rect_filled(place, 0.0, Color32::from_gray(200));
    for (x, y) in (0..rows).flat_map(|y| (y % 2..columns).step_by(2).map(move |x| (x, y))) {
        let corner = place.min + egui::vec2(x as f32, y as f32) * CHEQUER;
        painter.rect_filled(
            egui::Rect::from_min_size(corner, egui::Vec2::splat(CHEQUER)),
            0.0,
            Color32::from_gray(160),
        );
    }
}
