//! Paints egui's output on the CPU, for a window that has no graphics driver.
//!
//! The rules are those of egui's wgpu painter: premultiplied colours are interpolated, filtered and blended in gamma
//! space, and a triangle covers the pixels whose centres are inside it. Nothing is dithered.
//!
//! egui gives all of its triangles again for each frame. [`CpuPainter`] hashes them into a grid of cells, and repaints
//! only the cells whose hash has changed. The 3D view is a [`Picture`], which is copied without being resampled.

mod canvas;
mod damage;
mod gradient;
mod painter;
mod picture;
mod pixel_rect;
#[cfg(test)]
mod tests;
mod texture;
mod triangle;

pub use canvas::WindowCanvas;
pub use painter::{CpuPainter, PaintJob};
pub use picture::{Picture, PictureChannels};
pub use pixel_rect::PixelRect;
