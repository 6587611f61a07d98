//! Draws objects into the G-buffer. Draws are sorted by material and instanced by mesh and level of detail, with the
//! nearest instances first.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use escarp_data::objects::{Material, Species, TextureImage};
use glam::UVec3;
use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureView};

use super::pipeline::{G_BUFFER_TARGETS, PipelineDesc, Topology};
use super::{FrameRecorder, shaders};
use crate::device::{GeometryBuffer, GrowingBuffer, affine_rows, view_of_first_layers};
use crate::materials::trees;
use crate::terrain::Horizon;
use crate::vectors::{DrawInstance, ObjectSelection};
use crate::{FrameRequest, Gpu, RenderTarget};

/// A software driver is given about this many triangles in each submission.
const SOFTWARE_BATCH_TRIANGLES: usize = 10_000;

/// Mirrors `ObjectInstance` in `shaders/instance.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ObjectInstance {
    rows: [[f32; 4]; 3],
    tint: [u8; 3],
    /// 255 for a conifer or a stretched facade, and otherwise 0.
    variant: u8,
}

const MESH_PIPELINE: PipelineDesc = PipelineDesc {
    shader: shaders::OBJECTS,
    instance_attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Unorm8x4],
    // No shader reads the last attribute. It is listed because the stride is taken from the attributes.
    vertex_attributes: &wgpu::vertex_attr_array![4 => Float32x3, 5 => Snorm8x4, 6 => Float32x2, 7 => Unorm8x4, 8 => Uint32],
    topology: Topology::TwoSidedList,
    targets: G_BUFFER_TARGETS,
    depth_format: Some(RenderTarget::DEPTH_FORMAT),
};
const TREE_PIPELINE: PipelineDesc = PipelineDesc { shader: shaders::TREES, ..MESH_PIPELINE };

/// Draws with equal shading share a pipeline and its textures. A texture is identified by its serial number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ObjectShading {
    Facade,
    Plain,
    Textured { is_alpha_tested: bool, texture_serial: u64 },
    Foliage,
}

struct ObjectDraw {
    shading: ObjectShading,
    indices: Range<u32>,
    first_vertex: i32,
    instances: Range<u32>,
}

pub struct ObjectPass {
    pub geometry: GeometryBuffer,
    /// The tree impostors. The texture is a 1x1 placeholder until the first tree is loaded.
    tree_impostors: TextureView,
    white_texture: TextureView,
    /// The models' uploaded textures, by serial number.
    textures: FxHashMap<u64, (Arc<TextureImage>, TextureView)>,
    instances: GrowingBuffer,
    draws: Vec<ObjectDraw>,
}

impl ObjectPass {
    pub fn new(gpu: &Gpu) -> Self {
        let white = gpu.create_mipmapped_array("white", UVec3::ONE, [vec![vec![[255; 4]]]]);
        let trees = view_of_first_layers(&white, 1);
        let instances = GrowingBuffer::new(gpu, BufferUsages::VERTEX);
        Self {
            geometry: GeometryBuffer::new(gpu),
            tree_impostors: trees,
            white_texture: white,
            textures: FxHashMap::default(),
            instances,
            draws: Vec::new(),
        }
    }

    pub fn triangle_count(&self) -> usize {
        self.draws.iter().map(ObjectDraw::triangle_count).sum()
    }

    /// Uploads the objects and lists their draws. Returns false if they do not fit in the device's largest buffer.
    pub fn prepare(&mut self, gpu: &Gpu, objects: &ObjectSelection, request: &FrameRequest, horizon: &Horizon) -> bool {
        let groups: Vec<_> = objects
            .groups
            .iter()
            .map(|placed| {
                let offset_from_group = placed.offset_from_group(&request.viewpoint);
                (&*placed.group, offset_from_group.as_affine3(), offset_from_group.inverse().as_affine3())
            })
            .collect();
        let fits = self.geometry.update(gpu, &groups);
        if self.tree_impostors.texture().width() == 1 && self.geometry.has_trees() {
            self.tree_impostors = gpu.create_mipmapped_array("trees", trees::IMPOSTOR_SIZE, trees::impostor_layers());
        }
        // If this pass holds the only reference to an image, its model has been removed.
        self.textures.retain(|_, (image, _)| Arc::strong_count(image) > 1);

        let mut visible: Vec<_> = objects
            .visible_instances(request, horizon)
            .into_iter()
            .map(|object| ((self.prepare_shading(gpu, &object), object.mesh.serial, object.level), object))
            .collect();
        visible.sort_unstable_by(|(key, object), (other_key, other)| {
            key.cmp(other_key).then(object.distance.total_cmp(&other.distance))
        });
        self.instances.fill(gpu, &visible.iter().map(|(_, object)| pack_instance(object)).collect::<Vec<_>>());
        self.draws.clear();
        let mut first_instance = 0;
        for same_mesh in visible.chunk_by(|(key, _), (next_key, _)| key == next_key) {
            let ((shading, _, level), DrawInstance { mesh, .. }) = &same_mesh[0];
            let index_count = mesh.levels[*level].indices.len();
            for batch in same_mesh.chunks((3 * SOFTWARE_BATCH_TRIANGLES).div_ceil(index_count)) {
                let instances = first_instance..first_instance + batch.len() as u32;
                first_instance = instances.end;
                self.draws.extend(self.geometry.mesh(mesh).map(|allocation| {
                    let first_index = allocation.first_indices[*level];
                    let indices = first_index..first_index + index_count as u32;
                    ObjectDraw { shading: *shading, indices, first_vertex: allocation.first_vertex, instances }
                }));
            }
        }
        fits
    }

    /// Returns an object's shading, and uploads its texture if that is not yet on the device.
    fn prepare_shading(&mut self, gpu: &Gpu, object: &DrawInstance) -> ObjectShading {
        match &object.mesh.material {
            Material::Plain => ObjectShading::Plain,
            Material::Facade { .. } => ObjectShading::Facade,
            Material::Foliage(_) => ObjectShading::Foliage,
            Material::Textured { picture: image, is_cut_out } => {
                self.textures.entry(image.serial).or_insert_with(|| {
                    let size = image.size.extend(1);
                    let mip_count = image.mips.len() as u32;
                    let view = gpu.create_texture(
                        "model",
                        TextureFormat::Rgba8Unorm,
                        size,
                        mip_count,
                        TextureUsages::COPY_DST,
                    );
                    (0..).zip(&image.mips).for_each(|(mip, texels)| gpu.write_texels(&view, 0, mip, texels));
                    (image.clone(), view)
                });
                ObjectShading::Textured {
                    is_alpha_tested: *is_cut_out && image.has_holes,
                    texture_serial: image.serial,
                }
            }
        }
    }

    pub fn register_resources<'a>(&'a self, recorder: &mut FrameRecorder<'a>, request: &FrameRequest) {
        recorder.has_objects = self.geometry.top_bvh_address != 0 && !request.quality.spared.object_shadows;
        recorder.register_buffers([("geometry", &self.geometry.buffer)]);
        recorder.register_textures([("tree_impostors", &self.tree_impostors), ("color_texture", &self.white_texture)]);
    }

    pub fn draw<'a>(&'a self, recorder: &mut FrameRecorder<'a>, target: &RenderTarget) {
        let max_triangles = if recorder.gpu.is_software() { SOFTWARE_BATCH_TRIANGLES } else { usize::MAX };
        let mut triangles_in_pass = 0;
        let share_a_pass = |draw: &ObjectDraw, next: &ObjectDraw| {
            triangles_in_pass += draw.triangle_count();
            let continues = draw.shading == next.shading && triangles_in_pass < max_triangles;
            if !continues {
                triangles_in_pass = 0;
            }
            continues
        };
        for draws in self.draws.chunk_by(share_a_pass) {
            let shading = draws[0].shading;
            if let ObjectShading::Textured { texture_serial: serial, .. } = shading {
                recorder.register_textures([("color_texture", &self.textures[&serial].1)]);
            }
            let overrides = [
                ("IS_FACADE", shading == ObjectShading::Facade),
                ("IS_TEXTURED", matches!(shading, ObjectShading::Textured { .. })),
                ("IS_ALPHA_TESTED", matches!(shading, ObjectShading::Textured { is_alpha_tested: true, .. })),
            ];
            let pipeline = if shading == ObjectShading::Foliage {
                recorder.bound_pipeline(&TREE_PIPELINE, &[])
            } else {
                recorder.bound_pipeline(&MESH_PIPELINE, &overrides)
            };
            let Some(pipeline) = pipeline else { continue };
            recorder.end_batch();
            let mut pass = recorder.begin_g_buffer_pass(target, false);
            pipeline.bind(&mut pass);
            pass.set_index_buffer(self.geometry.buffer.slice(..), wgpu::IndexFormat::Uint32);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            pass.set_vertex_buffer(1, self.geometry.buffer.slice(..));
            for draw in draws {
                pass.draw_indexed(draw.indices.clone(), draw.first_vertex, draw.instances.clone());
            }
        }
    }
}

impl ObjectDraw {
    fn triangle_count(&self) -> usize {
        self.indices.len() / 3 * self.instances.len()
    }
}

fn pack_instance(object: &DrawInstance) -> ObjectInstance {
    let is_second_variant =
        matches!(object.mesh.material, Material::Facade { is_stretched: true } | Material::Foliage(Species::Conifer));
    ObjectInstance {
        rows: affine_rows(object.offset_from_mesh).map(Into::into),
        tint: object.tint,
        variant: 255 * u8::from(is_second_variant),
    }
}
