//! Draws objects into the G-buffer. Draws are sorted by material and instanced by mesh and level of detail, with the
//! nearest instances first.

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

/// A software driver is given about this many triangles in each submission.
const SOFTWARE_BATCH: usize = 10_000;

/// Mirrors `ObjectInstance` in `shaders/instance.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    rows: [[f32; 4]; 3],
    tint: [u8; 3],
    /// 255 for a conifer or a stretched facade, and otherwise 0.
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

/// Draws with equal shading share a pipeline and its textures. A texture is identified by its serial number.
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
    /// The tree impostors. The texture is a 1x1 placeholder until the first tree is loaded.
    trees: TextureView,
    white: TextureView,
    /// The models' uploaded textures, by serial number.
    pictures: FxHashMap<u64, (Arc<Picture>, TextureView)>,
    instances: GrowingBuffer,
    draws: Vec<Draw>,
}

impl ObjectPass {
    pub fn new(gpu: &Gpu) -> Self {
        let white = gpu.mipped_layers("white", UVec3::ONE, [vec![vec![[255; 4]]]]);
        let trees = first_layers(&white, 1);
        let instances = GrowingBuffer::new(gpu, BufferUsages::VERTEX);
        Self { arena: Arena::new(gpu), trees, white, pictures: FxHashMap::default(), instances, draws: Vec::new() }
    }

    pub fn triangles(&self) -> usize {
        self.draws.iter().map(Draw::triangles).sum()
    }

    /// Uploads the objects and lists their draws. Returns false if they do not fit in the device's largest buffer.
    pub fn prepare(&mut self, gpu: &Gpu, objects: &Objects, request: &Shot, horizon: &Horizon) -> bool {
        let groups: Vec<_> = objects
            .stood
            .iter()
            .map(|placed| {
                let offset_from_group = placed.offset_from_group(&request.viewpoint);
                (&*placed.group, offset_from_group.as_affine3(), offset_from_group.inverse().as_affine3())
            })
            .collect();
        let fits = self.arena.update(gpu, &groups);
        if self.trees.texture().width() == 1 && self.arena.has_trees() {
            self.trees = gpu.mipped_layers("trees", trees::SIZE, trees::layers());
        }
        // If this pass holds the only reference to an image, its model has been removed.
        self.pictures.retain(|_, (image, _)| Arc::strong_count(image) > 1);

        let mut visible: Vec<_> = objects
            .drawn(request, horizon)
            .into_iter()
            .map(|object| ((self.shading(gpu, &object), object.mesh.serial, object.level), object))
            .collect();
        visible.sort_unstable_by(|(key, object), (other_key, other)| {
            key.cmp(other_key).then(object.distance.total_cmp(&other.distance))
        });
        self.instances.fill(gpu, &visible.iter().map(|(_, object)| instance(object)).collect::<Vec<_>>());
        self.draws.clear();
        let mut first_instance = 0;
        for same_mesh in visible.chunk_by(|(key, _), (next_key, _)| key == next_key) {
            let ((shading, _, level), Drawn { mesh, .. }) = &same_mesh[0];
            let index_count = mesh.levels[*level].indices.len();
            for batch in same_mesh.chunks((3 * SOFTWARE_BATCH).div_ceil(index_count)) {
                let instances = first_instance..first_instance + batch.len() as u32;
                first_instance = instances.end;
                self.draws.extend(self.arena.mesh(mesh).map(|allocation| {
                    let first_index = allocation.first_indices[*level];
                    let indices = first_index..first_index + index_count as u32;
                    Draw { shading: *shading, indices, first_vertex: allocation.first_vertex, instances }
                }));
            }
        }
        fits
    }

    /// Returns an object's shading, and uploads its texture if that is not yet on the device.
    fn shading(&mut self, gpu: &Gpu, object: &Drawn) -> Shading {
        match &object.mesh.material {
            Material::Plain => Shading::Plain,
            Material::Facade { .. } => Shading::Facade,
            Material::Foliage(_) => Shading::Foliage,
            Material::Textured { picture: image, is_cut_out } => {
                self.pictures.entry(image.serial).or_insert_with(|| {
                    let size = image.size.extend(1);
                    let mip_count = image.mips.len() as u32;
                    let view =
                        gpu.texture("model", TextureFormat::Rgba8Unorm, size, mip_count, TextureUsages::COPY_DST);
                    (0..).zip(&image.mips).for_each(|(mip, texels)| gpu.write_texels(&view, 0, mip, texels));
                    (image.clone(), view)
                });
                Shading::Textured { is_cut_out: *is_cut_out && image.has_holes, picture: image.serial }
            }
        }
    }

    pub fn offer<'a>(&'a self, recorder: &mut Recorder<'a>, request: &Shot) {
        recorder.has_objects = self.arena.top != 0 && !request.quality.spared.object_shadows;
        recorder.offer_buffers([("geometry", &self.arena.buffer)]);
        recorder.offer_textures([("tree_impostors", &self.trees), ("color_texture", &self.white)]);
    }

    pub fn draw<'a>(&'a self, recorder: &mut Recorder<'a>, target: &Canvas) {
        let max_triangles = if recorder.gpu.is_software() { SOFTWARE_BATCH } else { usize::MAX };
        let mut triangles_in_pass = 0;
        let share_a_pass = |draw: &Draw, next: &Draw| {
            triangles_in_pass += draw.triangles();
            let continues = draw.shading == next.shading && triangles_in_pass < max_triangles;
            if !continues {
                triangles_in_pass = 0;
            }
            continues
        };
        for draws in self.draws.chunk_by(share_a_pass) {
            let shading = draws[0].shading;
            if let Shading::Textured { picture: serial, .. } = shading {
                recorder.offer_textures([("color_texture", &self.pictures[&serial].1)]);
            }
            let overrides = [
                ("IS_FACADE", shading == Shading::Facade),
                ("IS_TEXTURED", matches!(shading, Shading::Textured { .. })),
                ("IS_ALPHA_TESTED", matches!(shading, Shading::Textured { is_cut_out: true, .. })),
            ];
            let pipeline = if shading == Shading::Foliage {
                recorder.program(&TREES, &[])
            } else {
                recorder.program(&MESHES, &overrides)
            };
            let Some(pipeline) = pipeline else { continue };
            recorder.end_batch();
            let mut pass = recorder.begin_g_buffer(target, false);
            pipeline.set(&mut pass);
            pass.set_index_buffer(self.arena.buffer.slice(..), wgpu::IndexFormat::Uint32);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            pass.set_vertex_buffer(1, self.arena.buffer.slice(..));
            for draw in draws {
                pass.draw_indexed(draw.indices.clone(), draw.first_vertex, draw.instances.clone());
            }
        }
    }
}

impl Draw {
    fn triangles(&self) -> usize {
        self.indices.len() / 3 * self.instances.len()
    }
}

fn instance(object: &Drawn) -> Instance {
    let is_second_variant =
        matches!(object.mesh.material, Material::Facade { is_stretched: true } | Material::Foliage(Species::Conifer));
    Instance {
        rows: rows(object.offset_from_mesh).map(Into::into),
        tint: object.tint,
        variant: 255 * u8::from(is_second_variant),
    }
}
