//! Records one frame's passes into a queue of submissions.
//!
//! Each resource is registered once, under its name in WGSL, and each pipeline is bound to the resources that it uses.
//! Registering a name again replaces the earlier resource.

use std::ops::Range;

use escarp_plan::{FrameOptions, SubmitMode};
use glam::UVec2;
use wgpu::{BindingResource, TextureView};

use super::pipeline::{CompiledPipeline, Overrides, PipelineCache, PipelineDesc};
use super::shaders::Shader;
use super::submissions::{Submission, SubmissionQueue};
use crate::{Gpu, RenderTarget};

/// The number of slices into which a software driver's slow pass is split, so that a window can handle input.
const SOFTWARE_SLICE_COUNT: u32 = 24;
/// The largest slice of a still frame, in pixels. Windows resets a driver that spends 2 s on one submission.
const MAX_SLICE_PIXELS: u32 = 1 << 19;

pub struct FrameRecorder<'a> {
    pub gpu: &'a Gpu,
    pub encoder: wgpu::CommandEncoder,
    /// Whether rays are traced against objects. The larger shaders that do so are compiled only once this is set.
    pub has_objects: bool,
    pipelines: &'a mut PipelineCache,
    resources: Vec<(&'static str, BindingResource<'a>)>,
    submissions: &'a mut SubmissionQueue,
    slice_count: u32,
    is_timed: bool,
    /// The first row of workgroups, if the encoder holds a slice of a compute pass.
    first_workgroup_row: Option<u32>,
    /// Whether the encoder holds anything to submit.
    has_work: bool,
    has_missing_pipelines: bool,
}

/// A render pipeline and the bind group of its resources.
pub struct BoundPipeline(wgpu::RenderPipeline, wgpu::BindGroup);

impl BoundPipeline {
    pub fn bind(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &self.1, &[]);
    }
}

impl<'a> FrameRecorder<'a> {
    /// Empties the queue of `submissions`. In a timed frame, no submission holds more than one timed pass.
    ///
    /// `still_size` is the frame's size in pixels. It is `None` for a moving frame, which is kept short by other means.
    pub fn new(
        gpu: &'a Gpu,
        pipelines: &'a mut PipelineCache,
        submissions: &'a mut SubmissionQueue,
        FrameOptions { submit_mode, is_timed, .. }: FrameOptions,
        still_size: Option<UVec2>,
    ) -> Self {
        submissions.clear();
        let min_slices =
            if submit_mode == SubmitMode::InSlices && gpu.is_software() { SOFTWARE_SLICE_COUNT } else { 1 };
        Self {
            gpu,
            encoder: gpu.device.create_command_encoder(&Default::default()),
            has_objects: false,
            pipelines,
            resources: Vec::with_capacity(32),
            submissions,
            slice_count: still_size.map_or(1, |size| size.element_product().div_ceil(MAX_SLICE_PIXELS)).max(min_slices),
            is_timed,
            first_workgroup_row: None,
            has_work: false,
            has_missing_pipelines: false,
        }
    }

    pub fn register_buffers(&mut self, buffers: impl IntoIterator<Item = (&'static str, &'a wgpu::Buffer)>) {
        buffers.into_iter().for_each(|(name, buffer)| self.register(name, buffer.as_entire_binding()));
    }

    pub fn register_textures(&mut self, views: impl IntoIterator<Item = (&'static str, &'a TextureView)>) {
        views.into_iter().for_each(|(name, view)| self.register(name, BindingResource::TextureView(view)));
    }

    pub fn register_sampler(&mut self, name: &'static str, sampler: &'a wgpu::Sampler) {
        self.register(name, BindingResource::Sampler(sampler));
    }

    fn register(&mut self, name: &'static str, resource: BindingResource<'a>) {
        self.resources.retain(|(registered_name, _)| *registered_name != name);
        self.resources.push((name, resource));
    }

    /// Returns `None` if the pipeline is still being compiled. The whole frame is then discarded.
    pub fn bound_pipeline(&mut self, desc: &PipelineDesc, overrides: Overrides) -> Option<BoundPipeline> {
        let compiled = self.pipelines.render(*desc, overrides);
        self.has_missing_pipelines |= compiled.is_none();
        let CompiledPipeline { pipeline, bindings } = compiled?;
        let bind_group = create_bind_group(self.gpu, &pipeline.get_bind_group_layout(0), bindings, &self.resources);
        Some(BoundPipeline(pipeline.clone(), bind_group))
    }

    /// Records a compute pass. The pass may be split into slices, so the shader must count its rows of workgroups from
    /// `globals.first_workgroup_row`.
    pub fn dispatch(&mut self, shader: Shader, entry_point: &'static str, overrides: Overrides, workgroups: UVec2) {
        let Some(CompiledPipeline { pipeline, bindings }) = self.pipelines.compute(shader, entry_point, overrides)
        else {
            self.has_missing_pipelines = true;
            return;
        };
        let bind_group = create_bind_group(self.gpu, &pipeline.get_bind_group_layout(0), bindings, &self.resources);
        let pipeline = pipeline.clone();
        self.record_in_slices(workgroups.y, |recorder, rows| {
            recorder.first_workgroup_row = (recorder.slice_count > 1).then_some(rows.start);
            recorder.has_work = true;
            let mut pass = recorder.encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bind_group, &[]);
            pass.dispatch_workgroups(workgroups.x, rows.end - rows.start, 1);
        });
    }

    /// Calls `record` for each slice of the rows, and starts a new submission for each slice. If the frame is not
    /// sliced, there is one call for all the rows.
    pub fn record_in_slices(&mut self, row_count: u32, mut record: impl FnMut(&mut Self, Range<u32>)) {
        let rows_per_slice = row_count.div_ceil(self.slice_count);
        for first_row in (0..row_count).step_by(rows_per_slice as usize) {
            if self.slice_count > 1 {
                self.end_submission(None);
            }
            record(self, first_row..row_count.min(first_row + rows_per_slice));
        }
    }

    /// Begins a render pass with at most two colour attachments. If `clears`, all attachments are cleared to zero.
    pub fn begin_render_pass(
        &mut self,
        colors: &[&TextureView],
        depth: Option<&TextureView>,
        clears: bool,
    ) -> wgpu::RenderPass<'_> {
        fn operations<V: Default>(clears: bool) -> wgpu::Operations<V> {
            let load = if clears { wgpu::LoadOp::Clear(V::default()) } else { wgpu::LoadOp::Load };
            wgpu::Operations { load, store: wgpu::StoreOp::Store }
        }
        let color_attachment = |&view| {
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: operations(clears),
            })
        };
        let depth = depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(operations(clears)),
            stencil_ops: None,
        });
        self.has_work = true;
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[0, 1].map(|index| colors.get(index).and_then(color_attachment))[..colors.len()],
            depth_stencil_attachment: depth,
            ..Default::default()
        })
    }

    pub fn begin_g_buffer_pass(&mut self, target: &RenderTarget, clears: bool) -> wgpu::RenderPass<'_> {
        self.begin_render_pass(&[&target.color, &target.surface], Some(&target.depth), clears)
    }

    /// Ends the submission on a software driver, which holds all the triangles of a submission in memory at once.
    pub fn end_batch(&mut self) {
        if self.gpu.is_software() {
            self.end_submission(None);
        }
    }

    /// Queues the encoder's commands, if it has any, and starts a new encoder.
    fn end_submission(&mut self, ends_pass: Option<&'static str>) {
        if std::mem::take(&mut self.has_work) {
            let new_encoder = self.gpu.device.create_command_encoder(&Default::default());
            let commands = std::mem::replace(&mut self.encoder, new_encoder).finish();
            self.submissions.push(Submission {
                commands,
                first_workgroup_row: self.first_workgroup_row.take(),
                ends_pass,
            });
        }
    }

    /// In a timed frame, ends the current pass. Its time is reported under `name`.
    pub fn end_timed_pass(&mut self, name: &'static str) {
        // Even an empty submission is timed, because pending uploads go with it.
        self.has_work |= self.is_timed;
        if self.is_timed {
            self.end_submission(Some(name));
        }
    }

    /// Queues the last submission. If a pipeline is still being compiled, empties the queue and returns false.
    pub fn finish(mut self) -> bool {
        self.end_submission(None);
        if self.has_missing_pipelines {
            self.submissions.clear();
        }
        !self.has_missing_pipelines
    }
}

fn create_bind_group(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    used: &[(u32, String)],
    registered: &[(&str, BindingResource)],
) -> wgpu::BindGroup {
    let entry = |(binding, name): &(u32, String)| {
        let found = registered.iter().find(|(registered_name, _)| registered_name == name);
        let (_, resource) = found.unwrap_or_else(|| panic!("{name} was not registered"));
        wgpu::BindGroupEntry { binding: *binding, resource: resource.clone() }
    };
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &used.iter().map(entry).collect::<Vec<_>>(),
    })
}
