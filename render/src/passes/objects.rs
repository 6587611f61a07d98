//! Draws objects into the G-buffer, in the order of the plan's batches, each of which is instanced.

use std::ops::Range;

use escarp_plan::materials::{IMPOSTOR_SIZE, impostor_layers};
use escarp_plan::{FramePlan, ObjectBatch, ObjectShading};
use escarp_tiles::{Material, TextureWrap};
use glam::UVec3;
use wgpu::{AddressMode, BufferUsages, Sampler, TextureView};

use super::pipeline::{G_BUFFER_TARGETS, PipelineDesc, Topology};
use super::recorder::BoundPipeline;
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
    texture_wrap: [TextureWrap; 2],
    indices: Range<u32>,
    first_vertex: i32,
    instances: Range<u32>,
}

pub struct ObjectPass {
    pub geometry: GeometryBuffer,
    /// The tree impostors. The texture is a 1x1 placeholder until the first tree is loaded.
    tree_impostors: TextureView,
    white_texture: TextureView,
    /// A sampler for each pair of wrap modes, indexed by their numbers.
    samplers: [[Sampler; 3]; 3],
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
            samplers: TextureWrap::ALL
                .map(|u| TextureWrap::ALL.map(|v| gpu.create_trilinear_sampler_for_axes([u, v].map(address_mode)))),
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
            texture_wrap: batch.mesh.texture_wrap(),
            indices: first_index..first_index + index_count as u32,
            first_vertex: allocation.first_vertex(),
            instances: first_instance..batch.instances.end.min(first_instance + instances_per_draw as u32),
        }));
    }

    pub fn register_resources<'a>(&'a self, recorder: &mut FrameRecorder<'a>, plan: &FramePlan) {
        recorder.has_objects = self.geometry.top_bvh_address() != 0 && !plan.quality.spared.object_shadows;
        recorder.register_buffers([("geometry", &self.geometry.buffer)]);
        recorder.register_textures([("tree_impostors", &self.tree_impostors), ("color_texture", &self.white_texture)]);
        recorder.register_sampler("color_sampler", &self.samplers[0][0]);
    }

    pub fn draw<'a>(&'a self, recorder: &mut FrameRecorder<'a>, target: &RenderTarget) {
        let max_triangles = if recorder.gpu.is_software() { SOFTWARE_BATCH_TRIANGLES } else { usize::MAX };
        for draws in split_into_passes(&self.draws, max_triangles) {
            let share_bindings = |draw: &ObjectDraw, next: &ObjectDraw| {
                draw.shading == next.shading && draw.texture_wrap == next.texture_wrap
            };
            let bound: Vec<_> = draws
                .chunk_by(share_bindings)
                .filter_map(|draws| Some((self.bound_pipeline(recorder, &draws[0])?, draws)))
                .collect();
            recorder.end_batch();
            let mut pass = recorder.begin_g_buffer_pass(target, false);
            pass.set_index_buffer(self.geometry.buffer.slice(..), wgpu::IndexFormat::Uint32);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            pass.set_vertex_buffer(1, self.geometry.buffer.slice(..));
            for (pipeline, draws) in bound {
                pipeline.bind(&mut pass);
                for draw in draws {
                    pass.draw_indexed(draw.indices.clone(), draw.first_vertex, draw.instances.clone());
                }
            }
        }
    }

    /// `None` if the pipeline is still being compiled.
    fn bound_pipeline<'a>(&'a self, recorder: &mut FrameRecorder<'a>, draw: &ObjectDraw) -> Option<BoundPipeline> {
        let ObjectDraw { shading, texture_wrap: [wrap_u, wrap_v], .. } = *draw;
        if let ObjectShading::Textured { texture_serial, .. } = shading {
            let texture = self.geometry.textures.get(texture_serial).unwrap_or(&self.white_texture);
            recorder.register_textures([("color_texture", texture)]);
            recorder.register_sampler("color_sampler", &self.samplers[wrap_u as usize][wrap_v as usize]);
        }
        let overrides = [
            ("IS_FACADE", shading == ObjectShading::Facade),
            ("IS_TEXTURED", matches!(shading, ObjectShading::Textured { .. })),
            ("IS_ALPHA_TESTED", matches!(shading, ObjectShading::Textured { is_alpha_tested: true, .. })),
        ];
        if shading == ObjectShading::Foliage {
            recorder.bound_pipeline(&TREE_PIPELINE, &[])
        } else {
            recorder.bound_pipeline(&MESH_PIPELINE, &overrides)
        }
    }
}

impl ObjectDraw {
    fn triangle_count(&self) -> usize {
        self.indices.len() / 3 * self.instances.len()
    }
}

/// Splits the draws into passes of about `max_triangles`. A change of texture does not start a pass, because on Metal
/// each pass takes two command buffers, and wgpu loses the device at 4,096.
fn split_into_passes(draws: &[ObjectDraw], max_triangles: usize) -> impl Iterator<Item = &[ObjectDraw]> {
    let mut triangles_in_pass = 0;
    draws.chunk_by(move |draw, _| {
        triangles_in_pass += draw.triangle_count();
        let continues = triangles_in_pass < max_triangles;
        if !continues {
            triangles_in_pass = 0;
        }
        continues
    })
}

fn address_mode(wrap: TextureWrap) -> AddressMode {
    match wrap {
        TextureWrap::ClampToEdge => AddressMode::ClampToEdge,
        TextureWrap::MirrorRepeat => AddressMode::MirrorRepeat,
        _ => AddressMode::Repeat,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_of_passes_depends_on_the_triangles_and_not_on_the_textures() {
        let draw = |texture_serial: u64| ObjectDraw {
            shading: ObjectShading::Textured { is_alpha_tested: texture_serial.is_multiple_of(2), texture_serial },
            texture_wrap: Default::default(),
            indices: 0..30,
            first_vertex: 0,
            instances: 0..1,
        };
        let draws: Vec<_> = (0..3000).map(draw).collect();
        assert_eq!(split_into_passes(&draws, usize::MAX).count(), 1);
        assert_eq!(split_into_passes(&draws, 10_000).map(<[_]>::len).collect::<Vec<_>>(), [1000; 3]);
    }
}
