//! Draws objects into the G-buffer: sorted by material, instanced by mesh and level, nearest first.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use escarp_data::objects::{Material, Picture, Species};
use glam::UVec3;
use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureView};

use super::pipeline::{Faces, G_BUFFER, Recipe};
use super::{Recorder, shaders};
use crate::device::{Arena, GrowingBuffer, first_layers, rows};
use crate::materials::trees;
use crate::terrain::Horizon;
use crate::vectors::{Drawn, Objects};
use crate::{Canvas, Gpu, Shot};

/// About how many triangles a software driver is given at a time.
const SOFTWARE_BATCH: usize = 10_000;

/// See `Instance` in `shaders/instance.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    rows: [[f32; 4]; 3],
    tint: [u8; 3],
    variant: u8,
}

const MESHES: Recipe = Recipe {
    shader: shaders::OBJECTS,
    instance: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Unorm8x4],
    // No shader reads the last attribute. It is listed because the stride is taken from the attributes.
    vertex: &wgpu::vertex_attr_array![4 => Float32x3, 5 => Snorm8x4, 6 => Float32x2, 7 => Unorm8x4, 8 => Uint32],
    faces: Faces::TwoSidedList,
    targets: G_BUFFER,
    depth: Some(Canvas::DEPTH),
};
const TREES: Recipe = Recipe { shader: shaders::TREES, ..MESHES };

/// What draws share a pipeline and its textures. A picture is by its serial number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shading {
    Facade,
    Plain,
    Textured { is_cut_out: bool, picture: u64 },
    Foliage,
}

struct Draw {
    shading: Shading,
    indices: Range<u32>,
    first_vertex: i32,
    instances: Range<u32>,
}

pub struct ObjectPass {
    pub arena: Arena,
    /// Blank until a tree is first about.
    trees: TextureView,
    white: TextureView,
    pictures: FxHashMap<u64, (Arc<Picture>, TextureView)>,
    instances: GrowingBuffer,
    draws: Vec<Draw>,
}

impl ObjectPass {
    pub fn new(gpu: &Gpu) -> Self {
        let white = gpu.mipped_layers("white", UVec3::ONE, [vec![vec![[255; 4]]]]);
        let (trees, instances) = (first_layers(&white, 1), GrowingBuffer::new(gpu, BufferUsages::VERTEX));
        Self { arena: Arena::new(gpu), trees, white, pictures: FxHashMap::default(), instances, draws: Vec::new() }
    }

    pub fn triangles(&self) -> usize {
        self.draws.iter().map(Draw::triangles).sum()
    }

    /// False if the objects do not fit the device.
    pub fn prepare(&mut self, gpu: &Gpu, objects: &Objects, shot: &Shot, horizon: &Horizon) -> bool {
        let placed = objects.stood.iter().map(|stood| (&*stood.group, stood.offset_from_group(&shot.viewpoint)));
        let groups: Vec<_> = placed.map(|(group, to)| (group, to.as_affine3(), to.inverse().as_affine3())).collect();
        let fits = self.arena.update(gpu, &groups);
        if self.trees.texture().width() == 1 && self.arena.has_trees() {
            self.trees = gpu.mipped_layers("trees", trees::SIZE, trees::layers());
        }
        // A picture that only this still holds belongs to a model that has gone.
        self.pictures.retain(|_, (picture, _)| Arc::strong_count(picture) > 1);

        let mut drawn: Vec<_> = objects
            .drawn(shot, horizon)
            .into_iter()
            .map(|it| ((self.shading(gpu, &it), it.mesh.serial, it.level), it))
            .collect();
        drawn.sort_unstable_by(|(a, near), (b, far)| a.cmp(b).then(near.distance.total_cmp(&far.distance)));
        self.instances.fill(gpu, &drawn.iter().map(|(_, drawn)| instance(drawn)).collect::<Vec<_>>());
        self.draws.clear();
        let mut first = 0;
        for same in drawn.chunk_by(|a, b| a.0 == b.0) {
            let ((shading, _, level), Drawn { mesh, .. }) = &same[0];
            let count = mesh.levels[*level].indices.len();
            for batch in same.chunks((3 * SOFTWARE_BATCH).div_ceil(count)) {
                let instances = first..first + batch.len() as u32;
                first = instances.end;
                self.draws.extend(self.arena.mesh(mesh).map(|place| {
                    let indices = place.first_indices[*level]..place.first_indices[*level] + count as u32;
                    Draw { shading: *shading, indices, first_vertex: place.first_vertex, instances }
                }));
            }
        }
        fits
    }

    /// Uploads its picture, if that is new.
    fn shading(&mut self, gpu: &Gpu, drawn: &Drawn) -> Shading {
        match &drawn.mesh.material {
            Material::Plain => Shading::Plain,
            Material::Facade { .. } => Shading::Facade,
            Material::Foliage(_) => Shading::Foliage,
            Material::Textured { picture, is_cut_out } => {
                self.pictures.entry(picture.serial).or_insert_with(|| {
                    let (size, mips) = (picture.size.extend(1), picture.mips.len() as u32);
                    let view = gpu.texture("picture", TextureFormat::Rgba8Unorm, size, mips, TextureUsages::COPY_DST);
                    (0..).zip(&picture.mips).for_each(|(mip, texels)| gpu.write_texels(&view, 0, mip, texels));
                    (picture.clone(), view)
                });
                Shading::Textured { is_cut_out: *is_cut_out && picture.has_holes, picture: picture.serial }
            }
        }
    }

    pub fn offer<'a>(&'a self, recorder: &mut Recorder<'a>, shot: &Shot) {
        recorder.has_objects = self.arena.top != 0 && !shot.quality.spared.object_shadows;
        recorder.offer_buffers([("arena", &self.arena.buffer)]);
        recorder.offer_textures([("tree_views", &self.trees), ("picture", &self.white)]);
    }

    pub fn draw<'a>(&'a self, recorder: &mut Recorder<'a>, canvas: &Canvas) {
        let (most, mut triangles) = (if recorder.gpu.is_software() { SOFTWARE_BATCH } else { usize::MAX }, 0);
        let same_pass = |a: &Draw, b: &Draw| {
            triangles += a.triangles();
            let goes_on = a.shading == b.shading && triangles < most;
            triangles *= usize::from(goes_on);
            goes_on
        };
        for draws in self.draws.chunk_by(same_pass) {
            let shading = draws[0].shading;
            if let Shading::Textured { picture, .. } = shading {
                recorder.offer_textures([("picture", &self.pictures[&picture].1)]);
            }
            let switches = [
                ("IS_FACADE", shading == Shading::Facade),
                ("IS_TEXTURED", matches!(shading, Shading::Textured { .. })),
                ("IS_CUT_OUT", matches!(shading, Shading::Textured { is_cut_out: true, .. })),
            ];
            let program = if shading == Shading::Foliage {
                recorder.program(&TREES, &[])
            } else {
                recorder.program(&MESHES, &switches)
            };
            let Some(program) = program else { continue };
            recorder.end_batch();
            let mut pass = recorder.begin_g_buffer(canvas, false);
            program.set(&mut pass);
            pass.set_index_buffer(self.arena.buffer.slice(..), wgpu::IndexFormat::Uint32);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            pass.set_vertex_buffer(1, self.arena.buffer.slice(..));
            draws
                .iter()
                .for_each(|draw| pass.draw_indexed(draw.indices.clone(), draw.first_vertex, draw.instances.clone()));
        }
    }
}

impl Draw {
    fn triangles(&self) -> usize {
        self.indices.len() / 3 * self.instances.len()
    }
}

fn instance(drawn: &Drawn) -> Instance {
    let is_second =
        matches!(drawn.mesh.material, Material::Facade { is_stretched: true } | Material::Foliage(Species::Conifer));
    Instance {
        rows: rows(drawn.offset_from_mesh).map(Into::into),
        tint: drawn.tint,
        variant: 255 * u8::from(is_second),
    }
}
