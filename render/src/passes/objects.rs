//! Draws objects into the G-buffer, in the order of the plan's batches, each of which is instanced.

use std::ops::Range;

use escarp_plan::materials::{IMPOSTOR_SIZE, impostor_layers};
use escarp_plan::{FramePlan, ObjectBatch, ObjectShading};
use escarp_tiles::Material;
use glam::UVec3;
use wgpu::{BufferUsages, TextureView};

use super::pipeline::{G_BUFFER_TARGETS, PipelineDesc, Topology};
use super::{FrameRecorder, shaders};
use crate::device::{GeometryBuffer, GrowingBuffer, RayGroup, view_of_first_layers};
use crate::{Gpu, RenderTarget};

/// A software driver is given about this many triangles in each submission.
const SOFTWARE_BATCH_TRIANGLES: usize = 10_000;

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
    /// Whether the last plan's objects did not fit in the device's largest buffer.
    pub lacks_objects: bool,
    instances: GrowingBuffer,
    draws: Vec<ObjectDraw>,
}

impl ObjectPass {
    pub fn new(gpu: &Gpu) -> Self {
        let white_texture = gpu.create_mipmapped_array("white", UVec3::ONE, [vec![vec![[255; 4]]]]);
        let tree_impostors = view_of_first_layers(&white_texture, 1);
        let instances = GrowingBuffer::new(gpu, BufferUsages::VERTEX);
        Self {
            geometry: GeometryBuffer::new(gpu),
            tree_impostors,
            white_texture,
            lacks_objects: false,
            instances,
            draws: Vec::new(),
        }
    }

    /// Uploads the plan's objects and lists their draws.
    pub fn prepare(&mut self, gpu: &Gpu, plan: &FramePlan) {
        let ray_groups = plan.objects.groups().iter().map(|placed| {
            let offset_from_group = placed.offset_from_group(&plan.viewpoint);
            RayGroup {
                group: &placed.group,
                offset_from_group: offset_from_group.as_affine3(),
                group_from_offset: offset_from_group.inverse().as_affine3(),
            }
        });
        self.lacks_objects = !self.geometry.update(gpu, &ray_groups.collect::<Vec<_>>());
        if self.tree_impostors.texture().width() == 1 && self.geometry.has_trees() {
            self.tree_impostors = gpu.create_mipmapped_array("trees", IMPOSTOR_SIZE, impostor_layers());
        }
        self.instances.fill(gpu, &plan.objects.instances);
        self.draws.clear();
        plan.objects.batches.iter().for_each(|batch| self.add_draws(gpu, batch));
    }

    /// Uploads a batch's texture, and splits the batch into draws that are small enough for a software driver.
    fn add_draws(&mut self, gpu: &Gpu, batch: &ObjectBatch) {
        if let Material::Textured { picture, .. } = &batch.mesh.material {
            self.geometry.textures.upload(gpu, picture);
        }
        let Some(allocation) = self.geometry.mesh(&batch.mesh) else { return };
        let first_index = allocation.first_indices[batch.level];
        let index_count = batch.mesh.levels[batch.level].indices.len();
        let instances_per_draw = (3 * SOFTWARE_BATCH_TRIANGLES).div_ceil(index_count);
        self.draws.extend(batch.instances.clone().step_by(instances_per_draw).map(|first_instance| ObjectDraw {
            shading: batch.shading,
            indices: first_index..first_index + index_count as u32,
            first_vertex: allocation.first_vertex(),
            instances: first_instance..batch.instances.end.min(first_instance + instances_per_draw as u32),
        }));
    }

    pub fn register_resources<'a>(&'a self, recorder: &mut FrameRecorder<'a>, plan: &FramePlan) {
        recorder.has_objects = self.geometry.top_bvh_address() != 0 && !plan.quality.spared.object_shadows;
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
            if let ObjectShading::Textured { texture_serial, .. } = shading {
                let texture = self.geometry.textures.get(texture_serial).unwrap_or(&self.white_texture);
                recorder.register_textures([("color_texture", texture)]);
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
