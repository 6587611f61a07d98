//! The passes that turn the G-buffer into the final image: shadows, ambient light, and the shading of each pixel.

use escarp_plan::FramePlan;
use escarp_scene::{DebugView, Preset};
use wgpu::BlendFactor;

use super::pipeline::{PipelineDesc, Topology, opaque_target};
use super::{FrameRecorder, shaders};
use crate::RenderTarget;

/// The shading pass is sliced at multiples of this height, which is the height of a software driver's raster tiles.
const SLICE_ALIGNMENT_PX: u32 = 64;

/// Blends a sample into the running mean. The blend constant is the sample's weight.
const RUNNING_MEAN: wgpu::BlendComponent = wgpu::BlendComponent {
    src_factor: BlendFactor::Constant,
    dst_factor: BlendFactor::OneMinusConstant,
    operation: wgpu::BlendOperation::Add,
};

const fn averaging_target(format: wgpu::TextureFormat) -> Option<wgpu::ColorTargetState> {
    Some(wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState { color: RUNNING_MEAN, alpha: RUNNING_MEAN }),
        ..opaque_target(format)
    })
}

const AVERAGING_PIPELINE: PipelineDesc = PipelineDesc {
    shader: shaders::MAP_SHADING,
    instance_attributes: &[],
    vertex_attributes: &[],
    topology: Topology::Strip,
    targets: &[averaging_target(RenderTarget::IMAGE_FORMAT)],
    depth_format: None,
};
const TRANSPARENT_PIPELINE: PipelineDesc =
    PipelineDesc { targets: &[averaging_target(RenderTarget::TRANSPARENT_IMAGE_FORMAT)], ..AVERAGING_PIPELINE };
/// An image of one sample needs no blending, which is slow on a software driver.
const SINGLE_SAMPLE_PIPELINE: PipelineDesc =
    PipelineDesc { targets: &[Some(opaque_target(RenderTarget::IMAGE_FORMAT))], ..AVERAGING_PIPELINE };
const DOWNSCALED_PIPELINE: PipelineDesc =
    PipelineDesc { targets: &[Some(opaque_target(RenderTarget::DOWNSCALED_IMAGE_FORMAT))], ..AVERAGING_PIPELINE };

/// Computes the shadows and the ambient light, which all samples of an image share.
pub fn compute_shadows_and_ambient(recorder: &mut FrameRecorder, plan: &FramePlan, target: &RenderTarget) {
    let workgroups = |stride: u32| target.size.map(|side| side.div_ceil(8 * stride));
    let has_objects = ("HAS_OBJECTS", recorder.has_objects);
    recorder.dispatch(shaders::SHADOWS, "cast_shadows", &[has_objects], workgroups(plan.quality.light_stride));
    recorder.end_timed_pass("shadows");
    if plan.quality.spared.surfels {
        return;
    }
    let overrides = [has_objects, ("SHOWS_SURFELS", plan.debug_view == DebugView::Surfels)];
    recorder.dispatch(shaders::AMBIENT, "gather_ambient", &overrides, workgroups(2 * plan.quality.light_stride));
    recorder.end_timed_pass("surfel_gather");
}

/// Shades one sample and blends it in, so that the image becomes the mean of samples 0 to `sample`.
pub fn draw(recorder: &mut FrameRecorder, plan: &FramePlan, target: &RenderTarget, sample: u32) {
    let desc = match target.picture.texture().format() {
        RenderTarget::TRANSPARENT_IMAGE_FORMAT => TRANSPARENT_PIPELINE,
        RenderTarget::DOWNSCALED_IMAGE_FORMAT => DOWNSCALED_PIPELINE,
        _ if sample == 0 && plan.quality.samples == 1 => SINGLE_SAMPLE_PIPELINE,
        _ => AVERAGING_PIPELINE,
    };
    let has_transparent_sky = ("HAS_TRANSPARENT_SKY", target.has_transparent_sky());
    let overrides = [
        has_transparent_sky,
        ("HAS_MATERIALS", plan.light.has_materials),
        ("HAS_DETAIL_TEXTURES", !plan.quality.spared.detail_textures),
        ("HAS_SURFELS", !plan.quality.spared.surfels),
        ("HAS_FOG", plan.light.has_fog),
        ("HAS_WATER", plan.light.has_water),
        ("HAS_OBJECTS", recorder.has_objects),
        ("SHOWS_BOUNCE", matches!(plan.debug_view, DebugView::Bounce | DebugView::Surfels)),
        ("SHOWS_IRRADIANCE", plan.debug_view == DebugView::Irradiance),
    ];
    let pipeline = match plan.preset {
        Preset::Natural => recorder.bound_pipeline(&PipelineDesc { shader: shaders::LIGHTING, ..desc }, &overrides),
        Preset::Hillshade | Preset::Unlit => recorder.bound_pipeline(&desc, &[has_transparent_sky]),
    };
    let Some(pipeline) = pipeline else { return };
    let weight = 1.0 / f64::from(sample + 1);
    recorder.record_in_slices(target.size.y.div_ceil(SLICE_ALIGNMENT_PX), |recorder, tile_rows| {
        let mut pass = recorder.begin_render_pass(&[&target.picture], None, false);
        pipeline.bind(&mut pass);
        let top = target.size.y.min(tile_rows.start * SLICE_ALIGNMENT_PX);
        let bottom = target.size.y.min(tile_rows.end * SLICE_ALIGNMENT_PX);
        pass.set_scissor_rect(0, top, target.size.x, bottom - top);
        pass.set_blend_constant(wgpu::Color { r: weight, g: weight, b: weight, a: weight });
        pass.draw(0..3, 0..1);
    });
}
