//! [`CpuPainter`]: lists what a frame shows, compares that with earlier frames, and repaints what differs.

use std::collections::VecDeque;

use epaint::textures::TexturesDelta;
use epaint::{ClippedPrimitive, Color32, Mesh, PaintCallback, Primitive, TextureId, Vertex};
use glam::IVec2;
use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;

use crate::damage::CellHashes;
use crate::texture::PainterTexture;
use crate::{Picture, PictureChannels, PixelRect, WindowCanvas, triangle};

/// A buffer that is older than this many frames is repainted whole.
const MAX_BUFFER_AGE: usize = 3;

/// Paints the frames of one window.
#[derive(Default)]
pub struct CpuPainter {
    textures: FxHashMap<TextureId, PainterTexture>,
    /// The number of times that any texture has been updated.
    texture_updates: u64,
    /// The last frames that were painted, newest first. All have the same size.
    history: VecDeque<CellHashes>,
}

/// What one frame shows.
#[derive(Clone, Copy)]
pub struct PaintJob<'a> {
    pub background: Color32,
    pub primitives: &'a [ClippedPrimitive],
    pub pixels_per_point: f32,
    /// The picture that a paint callback stands for.
    pub picture_of: &'a dyn Fn(&PaintCallback) -> Option<Picture<'a>>,
}

/// One thing to paint, and the pixels that it may change.
struct PaintItem<'a> {
    bounds: PixelRect,
    content: PaintContent<'a>,
}

enum PaintContent<'a> {
    Triangle { mesh: &'a Mesh, indices: &'a [u32; 3], texture: &'a PainterTexture },
    Picture(Box<Picture<'a>>),
}

impl CpuPainter {
    /// Makes the next frame repaint the whole window, for when the system has lost what the window showed.
    pub fn invalidate(&mut self) {
        self.history.clear();
    }

    /// Applies egui's changes to its textures, and brings the canvas up to date. Returns the rectangles that the
    /// caller must show. If there are none, the window already shows this frame, and the canvas must not be shown.
    pub fn paint(&mut self, job: PaintJob, mut textures: TexturesDelta, canvas: &mut WindowCanvas) -> Vec<PixelRect> {
        for (id, deltas) in textures.set.drain() {
            self.texture_updates += 1;
            deltas.iter().for_each(|delta| self.textures.entry(id).or_default().update(delta, self.texture_updates));
        }
        self.history.retain(|frame| frame.size == canvas.size);
        let (items, cells) = self.list_items(job, canvas);
        let damage = self.find_damage(&cells, canvas);
        damage.iter().for_each(|&rect| repaint(rect, &items, job, canvas));
        if !damage.is_empty() {
            self.history.push_front(cells);
            self.history.truncate(MAX_BUFFER_AGE);
        }
        textures.free.drain().for_each(|id| _ = self.textures.remove(&id));
        damage
    }

    /// The frame's triangles and pictures from bottom to top, and their hashes.
    fn list_items<'a, 'job: 'a>(
        &'a self,
        job: PaintJob<'job>,
        canvas: &WindowCanvas,
    ) -> (Vec<PaintItem<'a>>, CellHashes) {
        let window = PixelRect::new(IVec2::ZERO, canvas.size);
        let shared = [u32::from_le_bytes(job.background.to_array()), job.pixels_per_point.to_bits()];
        let mut cells = CellHashes::new(canvas.size, bytemuck::cast(shared));
        let mut items = Vec::new();
        let hash_rect =
            |seed, rect: PixelRect| XxHash3_64::oneshot_with_seed(seed, bytemuck::bytes_of(&[rect.min, rect.max]));
        for ClippedPrimitive { clip_rect, primitive } in job.primitives {
            let Some(clip) = PixelRect::from_points(*clip_rect, job.pixels_per_point).intersection(window) else {
                continue;
            };
            match primitive {
                Primitive::Mesh(mesh) => {
                    let Some(texture) = self.textures.get(&mesh.texture_id) else { continue };
                    let seed = hash_rect(texture.version, clip);
                    for indices in mesh.indices.as_chunks().0 {
                        let vertices = vertices_of(mesh, indices);
                        let Some(bounds) = triangle::bounds(&vertices, job.pixels_per_point, clip) else { continue };
                        cells.add(bounds, XxHash3_64::oneshot_with_seed(seed, bytemuck::bytes_of(&vertices)));
                        items.push(PaintItem { bounds, content: PaintContent::Triangle { mesh, indices, texture } });
                    }
                }
                Primitive::Callback(callback) => {
                    let Some(picture) = (job.picture_of)(callback) else { continue };
                    let shown = PixelRect::from_points(callback.rect, job.pixels_per_point).intersection(clip);
                    let Some(bounds) = shown.and_then(|shown| shown.intersection(picture.bounds())) else { continue };
                    cells.add(bounds, picture.hash(hash_rect(0, bounds)));
                    items.push(PaintItem { bounds, content: PaintContent::Picture(Box::new(picture)) });
                }
                // This clears a rectangle for an embedded native view. Escarp embeds none.
                Primitive::Clear(_) => {}
            }
        }
        (items, cells)
    }

    /// Where the frame differs from what the window shows, or from what the canvas holds.
    fn find_damage(&self, cells: &CellHashes, canvas: &WindowCanvas) -> Vec<PixelRect> {
        let held = usize::from(canvas.age).checked_sub(1).and_then(|index| self.history.get(index));
        match (self.history.front(), held) {
            (Some(shown), _) if cells.differences(&[shown]).is_empty() => Vec::new(),
            (Some(shown), Some(held)) => cells.differences(&[shown, held]),
            _ => vec![PixelRect::new(IVec2::ZERO, canvas.size)],
        }
    }
}

fn repaint(rect: PixelRect, items: &[PaintItem], job: PaintJob, canvas: &mut WindowCanvas) {
    let visible = || items.iter().filter_map(|item| Some((item.bounds.intersection(rect)?, &item.content)));
    // The 3D view is most of the window, and needs no background.
    let mut uncovered = vec![rect];
    for (bounds, content) in visible() {
        if matches!(content, PaintContent::Picture(picture) if picture.channels == PictureChannels::All) {
            uncovered = uncovered.into_iter().flat_map(|part| part.without(bounds)).collect();
        }
    }
    uncovered.into_iter().for_each(|part| canvas.fill(part, job.background));
    for (bounds, content) in visible() {
        match content {
            PaintContent::Triangle { mesh, indices, texture } => {
                triangle::paint(vertices_of(mesh, indices), job.pixels_per_point, texture, bounds, canvas)
            }
            PaintContent::Picture(picture) => picture.paint(bounds, canvas),
        }
    }
}

fn vertices_of(mesh: &Mesh, indices: &[u32; 3]) -> [Vertex; 3] {
    indices.map(|index| mesh.vertices[index as usize])
}
