//! Shows the rendered images in the window, in either kind of window. Each eye's image becomes an egui paint callback.

mod cpu;
mod gpu;

pub use cpu::picture_of;
use eframe::egui::layers::ShapeIdx;
use eframe::egui::{self, Shape};
use escarp_engine::export::ImageLayout;
use escarp_engine::live::EyeTarget;
use glam::IVec2;
pub use gpu::GpuPresenter;

use crate::renderer::AnyBackend;

pub enum Presenter {
    Cpu,
    Gpu(Box<GpuPresenter>),
}

/// A place in egui's list of shapes for each eye's image. Whatever is painted after reserving them appears on top.
pub struct ImageSlots([ShapeIdx; 2]);

/// Where and how one eye's image is shown.
struct EyePlacement<'a> {
    eye: &'a EyeTarget,
    /// The part of the window that shows the image, in points.
    rect: egui::Rect,
    /// Where the target's top left corner goes, in the window's pixels. That may be outside `rect`.
    corner_px: IVec2,
    channels: EyeChannels,
}

/// The colour channels that an eye's image fills.
#[derive(Clone, Copy)]
enum EyeChannels {
    All,
    AnaglyphLeft,
    AnaglyphRight,
}

impl ImageSlots {
    pub fn reserve(ui: &egui::Ui) -> Self {
        Self([(); 2].map(|()| ui.painter().add(Shape::Noop)))
    }
}

impl Presenter {
    /// Draws each eye's image, with its labels, into `rect`.
    pub fn paint(
        &mut self,
        ui: &egui::Ui,
        slots: ImageSlots,
        rect: egui::Rect,
        backend: &AnyBackend,
        eyes: &[EyeTarget],
        layout: ImageLayout,
    ) {
        let halves = <[_; 2]>::from(rect.split_left_right_at_fraction(0.5));
        let place = |(index, eye): (usize, _)| {
            let (rect, channels) = match layout {
                ImageLayout::SideBySide if eyes.len() > 1 => (halves[index], EyeChannels::All),
                ImageLayout::Anaglyph if eyes.len() > 1 && index == 0 => (rect, EyeChannels::AnaglyphLeft),
                ImageLayout::Anaglyph if eyes.len() > 1 => (rect, EyeChannels::AnaglyphRight),
                _ => (rect, EyeChannels::All),
            };
            EyePlacement::new(eye, rect, ui.pixels_per_point(), channels)
        };
        let placements: Vec<_> = eyes.iter().enumerate().map(place).collect();
        let shapes = match (self, backend) {
            (Self::Gpu(presenter), AnyBackend::Gpu(backend)) => {
                presenter.shapes(&placements, backend, ui.pixels_per_point())
            }
            _ => placements.iter().map(cpu::shape).collect(),
        };
        for ((placement, slot), shape) in placements.iter().zip(slots.0).zip(shapes) {
            ui.painter().with_clip_rect(placement.rect).set(slot, shape);
        }
    }
}

impl<'a> EyePlacement<'a> {
    fn new(eye: &'a EyeTarget, rect: egui::Rect, pixels_per_point: f32, channels: EyeChannels) -> Self {
        let origin_px = (glam::Vec2::new(rect.min.x, rect.min.y) * pixels_per_point).round().as_ivec2();
        Self { eye, rect, corner_px: origin_px - eye.region.corner * eye.pixel_size as i32, channels }
    }
}
