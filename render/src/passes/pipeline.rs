//! The descriptors that every pass would otherwise spell out.

use wgpu::{BindingResource, TextureView};

use super::shaders::Shader;
use crate::{Canvas, Gpu};

/// A pipeline that draws triangle strips, from the entry points `vertex` and `fragment`.
pub struct Recipe<'a> {
    pub shader: Shader,
    /// The shader's switches that are on.
    pub switches: &'a [&'a str],
    /// The tightly packed attributes of an instance.
    pub instance: &'a [wgpu::VertexAttribute],
    pub targets: &'a [Option<wgpu::ColorTargetState>],
    /// The greater value wins, and the later of two equal ones.
    pub depth: Option<wgpu::TextureFormat>,
}

pub const G_BUFFER: [Option<wgpu::ColorTargetState>; 2] = [Some(opaque(Canvas::COLOR)), Some(opaque(Canvas::SURFACE))];

pub const fn opaque(format: wgpu::TextureFormat) -> wgpu::ColorTargetState {
    wgpu::ColorTargetState { format, blend: None, write_mask: wgpu::ColorWrites::ALL }
}

impl Recipe<'_> {
    pub fn build(&self, gpu: &Gpu) -> wgpu::RenderPipeline {
        let label = Some(self.shader.name);
        let source = wgpu::ShaderSource::Wgsl(self.shader.source().into());
        let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let constants: Vec<_> = self.switches.iter().map(|&name| (name, 1.0)).collect();
        let options = || wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let instances = self.instance.last().map(|last| wgpu::VertexBufferLayout {
            array_stride: last.offset + last.format.size(),
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: self.instance,
        });
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("vertex"),
                compilation_options: options(),
                buffers: &[instances],
            },
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                strip_index_format: Some(wgpu::IndexFormat::Uint16),
                cull_mode: Some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: self.depth.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("fragment"),
                compilation_options: options(),
                targets: self.targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

/// Makes a pipeline current, with `resources` at bindings 0, 1, 2 and so on.
pub fn activate(
    gpu: &Gpu,
    pass: &mut wgpu::RenderPass,
    pipeline: &wgpu::RenderPipeline,
    resources: &[BindingResource],
) {
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource: resource.clone() })
        .collect();
    let layout = &pipeline.get_bind_group_layout(0);
    pass.set_pipeline(pipeline);
    pass.set_bind_group(
        0,
        &gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries }),
        &[],
    );
}

/// Starts a pass whose attachments are cleared to zero, or else kept.
pub fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colors: &[&TextureView],
    depth: Option<&TextureView>,
    clears: bool,
) -> wgpu::RenderPass<'a> {
    fn operations<V: Default>(clears: bool) -> wgpu::Operations<V> {
        let load = if clears { wgpu::LoadOp::Clear(V::default()) } else { wgpu::LoadOp::Load };
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
    let color = |&view| {
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: operations(clears) })
    };
    let depth = depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(operations(clears)),
        stencil_ops: None,
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colors.iter().map(color).collect::<Vec<_>>(),
        depth_stencil_attachment: depth,
        ..Default::default()
    })
}

pub fn begin_g_buffer<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    canvas: &Canvas,
    clears: bool,
) -> wgpu::RenderPass<'a> {
    begin(encoder, &[&canvas.color, &canvas.surface], Some(&canvas.depth), clears)
}
