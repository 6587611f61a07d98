//! Records one frame's passes. Resources are offered once, by the names that the shaders give them,
//! and each pipeline is bound to those that it uses. A later offer of a name replaces an earlier.

use std::ops::Range;

use glam::UVec2;
use wgpu::{BindingResource, TextureView};

use super::pipeline::{Compiled, Pipelines, Recipe, Switches};
use super::shaders::Shader;
use super::steps::{Step, Steps};
use crate::{Canvas, Gpu};

/// Into how many parts a slow pass is cut.
const SLICES: u32 = 24;

/// How a frame is to be handed to the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    AtOnce,
    /// On a software driver, in steps so short that a window can answer between them.
    InSlices,
}

pub struct Recorder<'a> {
    pub gpu: &'a Gpu,
    pub encoder: wgpu::CommandEncoder,
    /// Whether rays have objects to meet. Until they do, the larger shaders are not compiled.
    pub has_objects: bool,
    pipelines: &'a mut Pipelines,
    resources: Vec<(&'static str, BindingResource<'a>)>,
    steps: &'a mut Steps,
    slices: u32,
    is_timed: bool,
    /// What the encoder's step will need.
    first_group: Option<u32>,
    has_work: bool,
    lacks_pipelines: bool,
}

/// A render pipeline with its resources.
pub struct Program(wgpu::RenderPipeline, wgpu::BindGroup);

impl Program {
    pub fn set(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &self.1, &[]);
    }
}

impl<'a> Recorder<'a> {
    /// Replaces the `steps`. If it `is_timed`, no step holds two passes.
    pub fn new(gpu: &'a Gpu, pipelines: &'a mut Pipelines, steps: &'a mut Steps, pace: Pace, is_timed: bool) -> Self {
        steps.clear();
        Self {
            gpu,
            encoder: gpu.device.create_command_encoder(&Default::default()),
            has_objects: false,
            pipelines,
            resources: Vec::with_capacity(32),
            steps,
            slices: if pace == Pace::InSlices && gpu.is_software() { SLICES } else { 1 },
            is_timed,
            first_group: None,
            has_work: false,
            lacks_pipelines: false,
        }
    }

    pub fn offer_buffers(&mut self, buffers: impl IntoIterator<Item = (&'static str, &'a wgpu::Buffer)>) {
        self.resources.extend(buffers.into_iter().map(|(name, buffer)| (name, buffer.as_entire_binding())));
    }

    pub fn offer_textures(&mut self, views: impl IntoIterator<Item = (&'static str, &'a TextureView)>) {
        self.resources.extend(views.into_iter().map(|(name, view)| (name, BindingResource::TextureView(view))));
    }

    pub fn offer_sampler(&mut self, name: &'static str, sampler: &'a wgpu::Sampler) {
        self.resources.push((name, BindingResource::Sampler(sampler)));
    }

    /// `None` if it is still being compiled. The frame is then void.
    pub fn program(&mut self, recipe: &Recipe, switches: Switches) -> Option<Program> {
        let compiled = self.pipelines.render(*recipe, switches);
        self.lacks_pipelines |= compiled.is_none();
        let Compiled { pipeline, bindings } = compiled?;
        Some(Program(pipeline.clone(), bind(self.gpu, &pipeline.get_bind_group_layout(0), bindings, &self.resources)))
    }

    /// The shader must count its rows of workgroups from `globals.first_group`.
    pub fn dispatch(&mut self, shader: Shader, entry: &'static str, switches: Switches, groups: UVec2) {
        let Some(Compiled { pipeline, bindings }) = self.pipelines.compute(shader, entry, switches) else {
            self.lacks_pipelines = true;
            return;
        };
        let (group, pipeline) =
            (bind(self.gpu, &pipeline.get_bind_group_layout(0), bindings, &self.resources), pipeline.clone());
        self.in_slices(groups.y, |recorder, rows| {
            (recorder.first_group, recorder.has_work) = ((recorder.slices > 1).then_some(rows.start), true);
            let mut pass = recorder.encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(groups.x, rows.end - rows.start, 1);
        });
    }

    /// Has `record` do some rows at a time, each in a step of its own, or else all at once.
    pub fn in_slices(&mut self, rows: u32, mut record: impl FnMut(&mut Self, Range<u32>)) {
        let height = rows.div_ceil(self.slices);
        for top in (0..rows).step_by(height as usize) {
            if self.slices > 1 {
                self.cut(None);
            }
            record(self, top..rows.min(top + height));
        }
    }

    /// Starts a pass whose attachments are cleared to zero, or else kept.
    pub fn begin(
        &mut self,
        colors: &[&TextureView],
        depth: Option<&TextureView>,
        clears: bool,
    ) -> wgpu::RenderPass<'_> {
        fn operations<V: Default>(clears: bool) -> wgpu::Operations<V> {
            let load = if clears { wgpu::LoadOp::Clear(V::default()) } else { wgpu::LoadOp::Load };
            wgpu::Operations { load, store: wgpu::StoreOp::Store }
        }
        let color = |&view| {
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
            color_attachments: &[0, 1].map(|index| colors.get(index).and_then(color))[..colors.len()],
            depth_stencil_attachment: depth,
            ..Default::default()
        })
    }

    pub fn begin_g_buffer(&mut self, canvas: &Canvas, clears: bool) -> wgpu::RenderPass<'_> {
        self.begin(&[&canvas.color, &canvas.surface], Some(&canvas.depth), clears)
    }

    /// A software driver holds the triangles of all the passes in one submission at once.
    pub fn end_batch(&mut self) {
        if self.gpu.is_software() {
            self.cut(None);
        }
    }

    fn cut(&mut self, ends: Option<&'static str>) {
        if std::mem::take(&mut self.has_work) {
            let fresh = self.gpu.device.create_command_encoder(&Default::default());
            let commands = std::mem::replace(&mut self.encoder, fresh).finish();
            self.steps.push(Step { commands, first_group: self.first_group.take(), ends });
        }
    }

    /// Ends the pass of this name.
    pub fn lap(&mut self, name: &'static str) {
        // An empty step takes the time of the uploads that go with it.
        self.has_work |= self.is_timed;
        if self.is_timed {
            self.cut(Some(name));
        }
    }

    /// False, with no steps, if some pipeline is still being compiled.
    pub fn finish(mut self) -> bool {
        self.cut(None);
        if self.lacks_pipelines {
            self.steps.clear();
        }
        !self.lacks_pipelines
    }
}

fn bind(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    used: &[(u32, String)],
    offered: &[(&str, BindingResource)],
) -> wgpu::BindGroup {
    let entry = |(binding, name): &(u32, String)| {
        let (_, resource) =
            offered.iter().rfind(|(it, _)| it == name).unwrap_or_else(|| panic!("{name} was not offered"));
        wgpu::BindGroupEntry { binding: *binding, resource: resource.clone() }
    };
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &used.iter().map(entry).collect::<Vec<_>>(),
    })
}
