//! The export dialog's preview: a small image that the real exporter renders on another thread.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use eframe::egui::{self, Align2, Color32, FontId, TextureHandle};
use escarp_data::film::Route;
use escarp_data::pyramid::Progress;
use escarp_data::space::Rect;
use escarp_render::Renderer;
use glam::UVec2;

use super::outputs::to_color_image;
use crate::export::{ExportInput, Exporter, ImageOptions, ModelOptions};
use crate::window::task::LatestTask;
use crate::window::theme;

/// The side of one square of the checkerboard, in points.
const CHECKER_SIZE: f32 = 10.0;

/// Describes the image that the preview must show.
#[derive(Clone, PartialEq)]
pub enum PreviewImage {
    /// An image with these options. For a film, also the time of the frame in seconds.
    Image(ImageOptions, Option<f64>),
    /// A top-down view of the area of a 3D model.
    TopDown { area: Rect, has_objects: bool },
}

pub struct ExportPreview {
    pub input: ExportInput,
    /// Created by the first preview task, and reused by the later ones.
    renderer: Arc<Mutex<Option<Renderer>>>,
    progress: Arc<Progress>,
    task: LatestTask<PreviewImage, Result<TextureHandle>>,
}

impl ExportPreview {
    pub fn new(input: ExportInput) -> Self {
        Self { input, renderer: Arc::default(), progress: Arc::default(), task: LatestTask::default() }
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_running()
    }

    pub fn show(&mut self, ui: &egui::Ui, rect: egui::Rect, requested: Option<&PreviewImage>) {
        let painter = ui.painter().with_clip_rect(rect);
        painter.rect_filled(rect, 4.0, theme::DARK_BACKGROUND);
        let Some(requested) = requested.cloned() else { return };
        let size_px = <[f32; 2]>::from(rect.size() * ui.pixels_per_point());
        let max_size = UVec2::from(size_px.map(|side| side.max(16.0) as u32));
        let input = self.input.clone();
        let cached_renderer = self.renderer.clone();
        let progress = self.progress.clone();
        let context = ui.ctx().clone();
        let to_render = requested.clone();
        let work = move || {
            let mut slot = cached_renderer.lock().unwrap_or_else(PoisonError::into_inner);
            let renderer = slot.take().map_or_else(|| Exporter::create_renderer(&input.scene.view), Ok)?;
            let exporter = Exporter { input, renderer: slot.insert(renderer), progress: &progress };
            let (size, colors) = render_preview(&to_render, max_size, exporter)?;
            Ok(context.load_texture("preview", to_color_image(size, &colors), egui::TextureOptions::LINEAR))
        };
        let latest = self.task.request(ui, requested.clone(), work);
        let caption = |text: String, color| {
            let galley = painter.layout(text, FontId::proportional(14.0), color, rect.width() - 40.0);
            let text_rect = Align2::CENTER_CENTER.align_size_within_rect(galley.size(), rect);
            painter.rect_filled(text_rect.expand(6.0), 4.0, Color32::from_black_alpha(170));
            painter.galley(text_rect.min, galley, color);
        };
        match latest {
            Some((_, Ok(texture))) => {
                let size = texture.resolution_vec2() * (rect.size() / texture.resolution_vec2()).min_elem();
                let image_rect = egui::Rect::from_center_size(rect.center(), size);
                paint_checkerboard(&painter.with_clip_rect(image_rect), image_rect);
                egui::Image::new(texture).paint_at(ui, image_rect);
            }
            Some((_, Err(error))) => caption(theme::capitalize(format!("{error:#}")), ui.visuals().error_fg_color),
            None => {}
        }
        if latest.is_none_or(|(rendered, _)| *rendered != requested) {
            caption("Drawing the preview…".into(), Color32::WHITE);
        }
    }
}

impl Drop for ExportPreview {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// Returns the size and the RGBA pixels of the preview.
fn render_preview(requested: &PreviewImage, max_size: UVec2, mut exporter: Exporter) -> Result<(UVec2, Vec<[u8; 4]>)> {
    match *requested {
        PreviewImage::Image(ref options, secs) => {
            if let Some(secs) = secs {
                let route = Route::new(&exporter.input.scene.film, exporter.input.site()?)?;
                route.pose(secs).apply_to(&mut exporter.input.scene);
            }
            let options = options.for_preview(max_size);
            Ok((options.size, exporter.render_to_memory(&options)?))
        }
        PreviewImage::TopDown { area, has_objects } => {
            let (size, area) = ModelOptions::top_down_extent(area, max_size.max_element());
            let mut colors = Vec::new();
            exporter.render_top_down(area, size, has_objects, &mut |row| {
                colors.extend(row);
                Ok(())
            })?;
            Ok((size, colors))
        }
    }
}

/// Paints the checkerboard that shows through a transparent sky.
fn paint_checkerboard(painter: &egui::Painter, rect: egui::Rect) {
    let [columns, rows] = [rect.width(), rect.height()].map(|side| (side / CHECKER_SIZE).ceil() as u32);
    painter.rect_filled(rect, 0.0, Color32::from_gray(200));
    for (x, y) in (0..rows).flat_map(|y| (y % 2..columns).step_by(2).map(move |x| (x, y))) {
        let corner = rect.min + egui::vec2(x as f32, y as f32) * CHECKER_SIZE;
        painter.rect_filled(
            egui::Rect::from_min_size(corner, egui::Vec2::splat(CHECKER_SIZE)),
            0.0,
            Color32::from_gray(160),
        );
    }
}
