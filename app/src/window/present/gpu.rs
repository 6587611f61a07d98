//! Shows the GPU renderer's images, straight from its textures.
//!
//! A dedicated pipeline draws them, because on a software driver egui's pipeline costs more than the whole scene.

use eframe::egui::{self, Color32, PaintCallbackInfo, Shape, TextureId};
use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait, RenderState};
use escarp_engine::live::EyeTarget;
use escarp_render::{GpuRenderer, RenderTarget};
use glam::DVec2;
use wgpu::{ColorWrites, FilterMode, TextureView};

use super::EyePlacement;

/// The colour write mask and the label tint for each of the [`super::EyeChannels`], in their order.
/// The last tint has zero alpha, so egui adds it to the left eye's labels.
const CHANNELS: [(ColorWrites, Color32); 3] = [
    (ColorWrites::ALL, Color32::WHITE),
    (ColorWrites::RED, Color32::RED),
    (ColorWrites::GREEN.union(ColorWrites::BLUE), Color32::from_rgb_additive(0, 255, 255)),
];

pub struct GpuPresenter {
    state: RenderState,
    /// One for each entry of [`CHANNELS`].
    pipelines: [wgpu::RenderPipeline; 3],
    /// Nearest for an image at full resolution, and linear for an image that is scaled up.
    samplers: [wgpu::Sampler; 2],
    /// Each eye's label texture, with the id under which it is registered with egui.
    label_textures: Vec<(TextureView, TextureId)>,
}

/// An egui paint callback that draws one eye's image as a quad.
struct BlitCallback {
    pipeline: wgpu::RenderPipeline,
    bind_group: wgpu::BindGroup,
    /// In physical pixels of the window. The quad may extend beyond the clip rectangle.
    rect_px: egui::Rect,
}

impl CallbackTrait for BlitCallback {
    fn paint(&self, _: PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, _: &CallbackResources) {
        pass.set_viewport(
            self.rect_px.min.x,
            self.rect_px.min.y,
            self.rect_px.width(),
            self.rect_px.height(),
            0.0,
            1.0,
        );
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.draw(0..4, 0..1);
    }
}

impl GpuPresenter {
    pub fn new(state: RenderState) -> Self {
        let module = &state.device.create_shader_module(wgpu::include_wgsl!("../../../../shaders/present.wgsl"));
        let pipeline = |(write_mask, _)| {
            let targets = &[Some(wgpu::ColorTargetState { write_mask, ..state.target_format.into() })];
            let entry_point = None;
            let compilation_options = wgpu::PipelineCompilationOptions::default();
            state.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("present"),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point,
                    compilation_options: compilation_options.clone(),
                    buffers: &[],
                },
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth_stencil: None,
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState { module, entry_point, compilation_options, targets }),
                multiview_mask: None,
                cache: None,
            })
        };
        let sampler = |filter| {
            state.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            })
        };
        let pipelines = CHANNELS.map(pipeline);
        let samplers = [FilterMode::Nearest, FilterMode::Linear].map(sampler);
        Self { state, pipelines, samplers, label_textures: Vec::new() }
    }

    /// One shape for each placement: the eye's image, and its labels on top.
    pub(super) fn shapes(
        &mut self,
        placements: &[EyePlacement],
        backend: &GpuRenderer,
        pixels_per_point: f32,
    ) -> Vec<Shape> {
        let eyes: Vec<_> =
            placements.iter().map_while(|placed| Some((placed.eye, backend.target(placed.eye.target)?))).collect();
        self.register_label_textures(&eyes);
        let shape = |(index, (placement, &(eye, target))): (usize, (&EyePlacement, &(&EyeTarget, &RenderTarget)))| {
            let channel_index = placement.channels as usize;
            let full_size_px = target.size.as_dvec2() * f64::from(eye.pixel_size);
            let to_window_px =
                |corners: [DVec2; 2]| rect_from_corners(corners.map(|corner| corner + placement.corner_px.as_dvec2()));
            let callback = self.blit_callback(eye, target, channel_index, to_window_px([DVec2::ZERO, full_size_px]));
            let mut shapes = vec![Shape::Callback(Callback::new_paint_callback(placement.rect, callback))];
            if let Some(&(_, label_texture)) = self.label_textures.get(index) {
                shapes.extend(eye.label_rects.iter().map(|label| {
                    let corners = [label.min, label.max];
                    let uv = rect_from_corners(corners.map(|corner| corner / full_size_px));
                    Shape::image(label_texture, to_window_px(corners) / pixels_per_point, uv, CHANNELS[channel_index].1)
                }));
            }
            Shape::Vec(shapes)
        };
        placements.iter().zip(&eyes).enumerate().map(shape).collect()
    }

    /// Registers the eyes' label textures with egui when they change. None is registered while there are no labels.
    fn register_label_textures(&mut self, eyes: &[(&EyeTarget, &RenderTarget)]) {
        let has_labels = eyes.iter().any(|(eye, _)| !eye.label_rects.is_empty());
        let textures = eyes.iter().filter_map(|(_, target)| target.label_sheet.as_ref().filter(|_| has_labels));
        if !self.label_textures.iter().map(|(view, _)| view).eq(textures.clone()) {
            let mut egui_renderer = self.state.renderer.write();
            self.label_textures.drain(..).for_each(|(_, outdated)| egui_renderer.free_texture(&outdated));
            let register = |view: &TextureView| {
                (view.clone(), egui_renderer.register_native_texture(&self.state.device, view, FilterMode::Nearest))
            };
            self.label_textures.extend(textures.map(register));
        }
    }

    fn blit_callback(
        &self,
        eye: &EyeTarget,
        target: &RenderTarget,
        channel_index: usize,
        rect_px: egui::Rect,
    ) -> BlitCallback {
        let pipeline = self.pipelines[channel_index].clone();
        let sampler = &self.samplers[usize::from(eye.pixel_size > 1)];
        let entries = &[
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&target.picture) },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(sampler) },
        ];
        let layout = &pipeline.get_bind_group_layout(0);
        let bind_group =
            self.state.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        BlitCallback { pipeline, bind_group, rect_px }
    }
}

fn rect_from_corners(corners: [DVec2; 2]) -> egui::Rect {
    corners.map(|corner| egui::Pos2::from(corner.as_vec2().to_array())).into()
}
