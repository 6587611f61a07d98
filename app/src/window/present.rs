//! Putting the live view's pictures in the window.
//!
//! They are drawn by a pipeline of their own, because egui's costs a software driver more than the whole scene.

use eframe::egui::{self, Color32, PaintCallbackInfo, TextureId};
use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait, RenderState};
use glam::DVec2;
use wgpu::{ColorWrites, FilterMode, TextureView};

use crate::export::Layout;
use crate::live::{Eye, LiveView};

/// For a picture with no glasses, and for the left eye and the right of an anaglyph. With no alpha, a tint adds.
const CHANNELS: [(ColorWrites, Color32); 3] = [
    (ColorWrites::ALL, Color32::WHITE),
    (ColorWrites::RED, Color32::RED),
    (ColorWrites::GREEN.union(ColorWrites::BLUE), Color32::from_rgb_additive(0, 255, 255)),
];

pub struct Presenter {
    state: RenderState,
    pipelines: [wgpu::RenderPipeline; 3],
    /// For a picture at its own size, and for one that is enlarged.
    samplers: [wgpu::Sampler; 2],
    label_sheets: Vec<(TextureView, TextureId)>,
}

struct Slide {
    pipeline: wgpu::RenderPipeline,
    resources: wgpu::BindGroup,
    /// In the window's pixels. It may overhang.
    place: egui::Rect,
}

impl CallbackTrait for Slide {
    fn paint(&self, _: PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, _: &CallbackResources) {
        pass.set_viewport(self.place.min.x, self.place.min.y, self.place.width(), self.place.height(), 0.0, 1.0);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.resources, &[]);
        pass.draw(0..4, 0..1);
    }
}

impl Presenter {
    pub fn new(state: RenderState) -> Self {
        let module = &state.device.create_shader_module(wgpu::include_wgsl!("../../../shaders/present.wgsl"));
        let pipeline = |(write_mask, _)| {
            let targets = &[Some(wgpu::ColorTargetState { write_mask, ..state.target_format.into() })];
            let (entry_point, compilation_options) = (None, wgpu::PipelineCompilationOptions::default());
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
        let (pipelines, samplers) = (CHANNELS.map(pipeline), [FilterMode::Nearest, FilterMode::Linear].map(sampler));
        Self { state, pipelines, samplers, label_sheets: Vec::new() }
    }

    pub fn paint(&mut self, ui: &egui::Ui, rect: egui::Rect, live: &LiveView) {
        let (eyes, scale) = (live.eyes(), ui.pixels_per_point());
        self.register(eyes);
        let halves = <[_; 2]>::from(rect.split_left_right_at_fraction(0.5));
        for (index, eye) in eyes.iter().enumerate() {
            let (frame, channels) = match live.layout {
                Layout::SideBySide if eyes.len() > 1 => (halves[index], 0),
                Layout::Anaglyph if eyes.len() > 1 => (rect, 1 + index),
                _ => (rect, 0),
            };
            let (span, painter) = (f64::from(eye.pixel_size), ui.painter().with_clip_rect(frame));
            let (whole, corner) = (eye.canvas.size.as_dvec2() * span, (frame.min * scale).round().to_vec2());
            let in_window =
                |ends: [DVec2; 2]| between(ends.map(|it| it - eye.piece.rect().min * span)).translate(corner);
            painter
                .add(Callback::new_paint_callback(frame, self.slide(eye, channels, in_window([DVec2::ZERO, whole]))));
            for (ends, (_, sheet)) in
                eye.labels.iter().map(|it| [it.min, it.max]).zip(self.label_sheets.get(index).into_iter().cycle())
            {
                painter.image(
                    *sheet,
                    in_window(ends) / scale,
                    between(ends.map(|it| it / whole)),
                    CHANNELS[channels].1,
                );
            }
        }
    }

    fn register(&mut self, eyes: &[Eye]) {
        let sheets = eyes
            .iter()
            .filter_map(|eye| eye.canvas.label_sheet.as_ref().filter(|_| eyes.iter().any(|it| !it.labels.is_empty())));
        if !self.label_sheets.iter().map(|(view, _)| view).eq(sheets.clone()) {
            let mut egui = self.state.renderer.write();
            self.label_sheets.drain(..).for_each(|(_, outdated)| egui.free_texture(&outdated));
            let register = |view: &TextureView| {
                (view.clone(), egui.register_native_texture(&self.state.device, view, FilterMode::Nearest))
            };
            self.label_sheets.extend(sheets.map(register));
        }
    }

    fn slide(&self, eye: &Eye, channels: usize, place: egui::Rect) -> Slide {
        let (pipeline, sampler) = (self.pipelines[channels].clone(), &self.samplers[usize::from(eye.pixel_size > 1)]);
        let entries = &[
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&eye.canvas.picture) },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(sampler) },
        ];
        let layout = &pipeline.get_bind_group_layout(0);
        let resources =
            self.state.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        Slide { pipeline, resources, place }
    }
}

fn between(ends: [DVec2; 2]) -> egui::Rect {
    ends.map(|it| egui::Pos2::from(it.as_vec2().to_array())).into()
}
