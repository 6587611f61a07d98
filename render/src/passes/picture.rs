//! The passes that turn the G-buffer into the final image: shadows, ambient light, and the shading of each pixel.

use escarp_data::scene::{DebugView, Preset};
use wgpu::BlendFactor;

use super::pipeline::{Faces, Recipe, opaque};
use super::{Recorder, shaders};
use crate::{Canvas, Shot};

/// The shading pass is sliced at multiples of this height, which is that of the tiles that a software driver works in.
const BAND_PX: u32 = 64;

/// Blends a sample into the running mean. The blend constant is the sample's weight.
const MIX: wgpu::BlendComponent = wgpu::BlendComponent {
    src_factor: BlendFactor::Constant,
    dst_factor: BlendFactor::OneMinusConstant,
    operation: wgpu::BlendOperation::Add,
};

const fn mixing(format: wgpu::TextureFormat) -> Option<wgpu::ColorTargetState> {
    Some(wgpu::ColorTargetState { blend: Some(wgpu::BlendState { color: MIX, alpha: MIX }), ..opaque(format) })
}

const PLAIN: Recipe = Recipe {
    shader: shaders::PLAIN,
    instance: &[],
    vertex: &[],
    faces: Faces::Strip,
    targets: &[mixing(Canvas::PICTURE)],
    depth: None,
};
const CLEAR: Recipe = Recipe { targets: &[mixing(Canvas::CLEAR_PICTURE)], ..PLAIN };
/// An image of one sample needs no blending, which is slow on a software driver.
const SINGLE: Recipe = Recipe { targets: &[Some(opaque(Canvas::PICTURE))], ..PLAIN };
const REDUCED: Recipe = Recipe { targets: &[Some(opaque(Canvas::REDUCED_PICTURE))], ..PLAIN };

/// Computes the shadows and the ambient light, which all samples of an image share.
pub fn gather_light(recorder: &mut Recorder, request: &Shot, target: &Canvas) {
    let workgroups = |stride: u32| target.size.map(|side| side.div_ceil(8 * stride));
    let has_objects = ("HAS_OBJECTS", recorder.has_objects);
    recorder.dispatch(shaders::SHADOWS, "cast_shadows", &[has_objects], workgroups(request.quality.light_stride));
    recorder.lap("shadows");
    if request.quality.spared.surfels {
        return;
    }
    let overrides = [has_objects, ("SHOWS_SURFELS", request.scene.look.debug == DebugView::Surfels)];
    recorder.dispatch(shaders::AMBIENT, "gather_ambient", &overrides, workgroups(2 * request.quality.light_stride));
    recorder.lap("surfel_gather");
}

/// Shades one sample and blends it in, so that the image becomes the mean of samples 0 to `sample`.
pub fn draw(recorder: &mut Recorder, request: &Shot, target: &Canvas, sample: u32) {
    let look = &request.scene.look;
    let desc = match target.picture.texture().format() {
        Canvas::CLEAR_PICTURE => CLEAR,
        Canvas::REDUCED_PICTURE => REDUCED,
        _ if sample == 0 && request.quality.samples == 1 => SINGLE,
        _ => PLAIN,
    };
    let has_transparent_sky = ("HAS_TRANSPARENT_SKY", target.is_clear());
    let overrides = [
        has_transparent_sky,
        ("HAS_MATERIALS", look.detail > 0.0),
        ("HAS_DETAIL_TEXTURES", !request.quality.spared.detail_textures),
        ("HAS_SURFELS", !request.quality.spared.surfels),
        ("HAS_FOG", look.visibility_km.or(look.valley_fog_top_m).is_some()),
        ("HAS_WATER", request.has_water()),
        ("HAS_OBJECTS", recorder.has_objects),
        ("SHOWS_BOUNCE", matches!(look.debug, DebugView::Bounce | DebugView::Surfels)),
        ("SHOWS_IRRADIANCE", look.debug == DebugView::Irradiance),
    ];
    let pipeline = match look.preset {
        Preset::Natural => recorder.program(&Recipe { shader: shaders::LIGHTING, ..desc }, &overrides),
        Preset::Hillshade | Preset::Unlit => recorder.program(&desc, &[has_transparent_sky]),
    };
    let Some(pipeline) = pipeline else { return };
    let weight = 1.0 / f64::from(sample + 1);
    recorder.in_slices(target.size.y.div_ceil(BAND_PX), |recorder, bands| {
        let mut pass = recorder.begin(&[&target.picture], None, false);
        pipeline.set(&mut pass);
        let top = target.size.y.min(bands.start * BAND_PX);
        let bottom = target.size.y.min(bands.end * BAND_PX);
        pass.set_scissor_rect(0, top, target.size.x, bottom - top);
        pass.set_blend_constant(wgpu::Color { r: weight, g: weight, b: weight, a: weight });
        pass.draw(0..3, 0..1);
    });
}
