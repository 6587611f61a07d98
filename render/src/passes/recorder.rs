//! Records one frame's passes. Resources are offered once, by the names that the shaders give them,
//! and each pipeline is bound to those that it uses. A later offer of a name replaces an earlier.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use glam::UVec2;
use wgpu::{BindingResource, TextureView};

use super::pipeline::{Pipelines, Recipe, Switches};
use super::shaders::Shader;
use crate::{Canvas, Gpu};

/// How long each pass took, each time that it ran.
pub type PassTimes = BTreeMap<&'static str, Vec<Duration>>;

pub struct Recorder<'a> {
    pub gpu: &'a Gpu,
    pub encoder: wgpu::CommandEncoder,
    /// Whether rays have objects to meet. Until they do, the larger shaders are not compiled.
    pub has_objects: bool,
    pipelines: &'a mut Pipelines,
    resources: Vec<(&'static str, BindingResource<'a>)>,
    times: Option<&'a mut PassTimes>,
    /// When the first work since the last lap was submitted.
    started: Option<Instant>,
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
    /// With `times`, each pass runs alone and is waited for.
    pub fn new(gpu: &'a Gpu, pipelines: &'a mut Pipelines, times: Option<&'a mut PassTimes>) -> Self {
        let encoder = gpu.device.create_command_encoder(&Default::default());
        Self { gpu, encoder, has_objects: false, pipelines, resources: Vec::new(), times, started: None }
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

    pub fn program(&mut self, recipe: &Recipe, switches: Switches) -> Program {
        let compiled = self.pipelines.render(self.gpu, recipe, switches);
        let group = bind(self.gpu, &compiled.pipeline.get_bind_group_layout(0), &compiled.bindings, &self.resources);
        Program(compiled.pipeline.clone(), group)
    }

    pub fn dispatch(&mut self, shader: Shader, entry: &'static str, switches: Switches, groups: UVec2) {
        let compiled = self.pipelines.compute(self.gpu, shader, entry, switches);
        let group = bind(self.gpu, &compiled.pipeline.get_bind_group_layout(0), &compiled.bindings, &self.resources);
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&compiled.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(groups.x, groups.y, 1);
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
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors.iter().map(color).collect::<Vec<_>>(),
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
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.started.get_or_insert_with(Instant::now);
        let fresh = self.gpu.device.create_command_encoder(&Default::default());
        self.gpu.queue.submit([std::mem::replace(&mut self.encoder, fresh).finish()]);
    }

    /// Ends the pass of this name.
    pub fn lap(&mut self, name: &'static str) {
        if self.times.is_some() {
            self.flush();
            // A lost device is reported by whoever waits for the frame.
            self.gpu.finish().ok();
        }
        if let Some((times, started)) = self.times.as_mut().zip(self.started.take()) {
            times.entry(name).or_default().push(started.elapsed());
        }
    }

    pub fn submit(self) {
        self.gpu.queue.submit([self.encoder.finish()]);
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
