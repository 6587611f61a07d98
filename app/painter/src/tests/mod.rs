//! Tests of the painter, and the shapes that they paint.

mod partial_repaints;
mod pixels;

use std::sync::Arc;

use epaint::textures::{TextureOptions, TexturesDelta};
use epaint::{
    ClippedPrimitive, Color32, ColorImage, ImageDelta, Mesh, PaintCallback, Pos2, Primitive, Rect, TextureId, pos2,
};
use glam::{IVec2, UVec2};

use crate::{CpuPainter, PaintJob, Picture, PictureChannels, PixelRect, WindowCanvas};

const BACKGROUND: Color32 = Color32::from_rgb(10, 20, 30);
const IMAGE: TextureId = TextureId::Managed(1);
const PICTURE_SIZE: UVec2 = UVec2::new(90, 70);
const PICTURE_STRIDE: usize = 96;

/// The payload of a paint callback: a picture's revision, corner and channels.
type TestPicture = (u8, IVec2, PictureChannels);

#[derive(Clone)]
struct TestFrame {
    size: UVec2,
    pixels_per_point: f32,
    primitives: Vec<ClippedPrimitive>,
    /// The content of the texture [`IMAGE`].
    image: ColorImage,
    image_options: TextureOptions,
}

impl TestFrame {
    fn new(width: u32, height: u32, primitives: impl IntoIterator<Item = Primitive>) -> Self {
        let clipped = |primitive| ClippedPrimitive { clip_rect: Rect::EVERYTHING, primitive };
        Self {
            size: UVec2::new(width, height),
            pixels_per_point: 1.0,
            primitives: primitives.into_iter().map(clipped).collect(),
            image: ColorImage::new([2, 1], vec![Color32::BLACK, Color32::from_rgb(200, 100, 40)]),
            image_options: TextureOptions::LINEAR,
        }
    }

    fn all_textures(&self) -> TexturesDelta {
        let mut textures = TexturesDelta::default();
        let white = ColorImage::new([1, 1], vec![Color32::WHITE]);
        textures.push(TextureId::default(), ImageDelta::full(white, TextureOptions::LINEAR));
        textures.push(IMAGE, ImageDelta::full(self.image.clone(), self.image_options));
        textures
    }

    fn paint_with(
        &self,
        painter: &mut CpuPainter,
        textures: TexturesDelta,
        pixels: &mut [u32],
        age: u8,
    ) -> Vec<PixelRect> {
        // A picture's red is its column, its green its row, and its blue its revision.
        let pictures = [0, 1, 2].map(|revision| {
            let pixel = |index| [(index % PICTURE_STRIDE) as u8, (index / PICTURE_STRIDE) as u8, revision, 255];
            (0..PICTURE_STRIDE * PICTURE_SIZE.y as usize).map(pixel).collect::<Vec<_>>()
        });
        let picture_of = |callback: &PaintCallback| {
            let &(revision, corner, channels) = callback.callback.downcast_ref::<TestPicture>()?;
            let pixels = &pictures[usize::from(revision)];
            Some(Picture {
                pixels,
                size: PICTURE_SIZE,
                stride: PICTURE_STRIDE,
                revision: revision.into(),
                corner,
                channels,
            })
        };
        let Self { size, pixels_per_point, ref primitives, .. } = *self;
        let job = PaintJob { background: BACKGROUND, primitives, pixels_per_point, picture_of: &picture_of };
        painter.paint(job, textures, &mut WindowCanvas { pixels, size, age })
    }

    /// The pixels that a new painter gives.
    fn paint(&self) -> Vec<u32> {
        let mut pixels = vec![u32::MAX; self.size.element_product() as usize];
        self.paint_with(&mut CpuPainter::default(), self.all_textures(), &mut pixels, 0);
        pixels
    }
}

fn rect([left, top, right, bottom]: [f32; 4]) -> Rect {
    Rect::from_min_max(pos2(left, top), pos2(right, bottom))
}

fn filled_rect(edges: [f32; 4], color: Color32) -> Primitive {
    let mut mesh = Mesh::default();
    mesh.add_colored_rect(rect(edges), color);
    Primitive::Mesh(mesh)
}

fn textured_rect(edges: [f32; 4], uv: [f32; 4], tint: Color32) -> Primitive {
    let mut mesh = Mesh::with_texture(IMAGE);
    mesh.add_rect_with_uv(rect(edges), rect(uv), tint);
    Primitive::Mesh(mesh)
}

fn triangle(corners: [(Pos2, Color32); 3]) -> Primitive {
    let mut mesh = Mesh::default();
    corners.into_iter().for_each(|(pos, color)| mesh.colored_vertex(pos, color));
    mesh.add_triangle(0, 1, 2);
    Primitive::Mesh(mesh)
}

fn picture(edges: [f32; 4], payload: TestPicture) -> Primitive {
    Primitive::Callback(PaintCallback { rect: rect(edges), callback: Arc::new(payload) })
}
