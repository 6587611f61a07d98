//! From the G-buffer to the picture: shadows, ambient light, and the pass that lights each pixel.

use escarp_data::scene::{DebugView, Preset};
use wgpu::BlendFactor;

use super::pipeline::{Faces, Recipe, opaque};
use super::{Recorder, shaders};
use crate::{Canvas, Shot};

/// Slices are whole rows of the tiles that a software driver works in.
const BAND_PX: u32 = 64;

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
/// A picture of one sample needs no blending, which a software driver feels.
const SINGLE: Recipe = Recipe { targets: &[Some(opaque(Canvas::PICTURE))], ..PLAIN };
const REDUCED: Recipe = Recipe { targets: &[Some(opaque(Canvas::REDUCED_PICTURE))], ..PLAIN };

/// Finds the shadows and the ambient light, which all samples of a picture share.
pub fn gather_light(recorder: &mut Recorder, shot: &Shot, canvas: &Canvas) {
    let groups = |stride: u32| canvas.size.map(|side| side.div_ceil(8 * stride));
    recorder.dispatch(
        shaders::SHADOWS,
        "cast_shadows",
        &[("HAS_OBJECTS", recorder.has_objects)],
        groups(shot.quality.light_stride),
    );
    recorder.lap("shadows");
    if shot.quality.spared.surfels {
        return;
    }
    let switches =
        [("HAS_OBJECTS", recorder.has_objects), ("SHOWS_SURFELS", shot.scene.look.debug == DebugView::Surfels)];
    recorder.dispatch(shaders::AMBIENT, "gather", &switches, groups(2 * shot.quality.light_stride));
    recorder.lap("surfel_gather");
}

/// The picture becomes the mean of samples 0 to `sample`.
pub fn draw(recorder: &mut Recorder, shot: &Shot, canvas: &Canvas, sample: u32) {
    let look = &shot.scene.look;
    let recipe = match canvas.picture.texture().format() {
        Canvas::CLEAR_PICTURE => CLEAR,
        Canvas::REDUCED_PICTURE => REDUCED,
        _ if sample == 0 && shot.quality.samples == 1 => SINGLE,
        _ => PLAIN,
    };
    let clear = ("HAS_CLEAR_SKY", canvas.is_clear());
    let switches = [
        clear,
        ("HAS_DETAIL", look.detail > 0.0),
        ("HAS_GRAIN", !shot.quality.spared.detail_textures),
        ("HAS_SURFELS", !shot.quality.spared.surfels),
        ("HAS_FOG", look.visibility_km.or(look.valley_fog_top_m).is_some()),
        ("HAS_WATER", shot.has_water()),
        ("HAS_OBJECTS", recorder.has_objects),
        ("SHOWS_BOUNCE", matches!(look.debug, DebugView::Bounce | DebugView::Surfels)),
        ("SHOWS_IRRADIANCE", look.debug == DebugView::Irradiance),
    ];
    let program = match look.preset {
        Preset::Natural => recorder.program(&Recipe { shader: shaders::LIGHTING, ..recipe }, &switches),
        Preset::Hillshade | Preset::Unlit => recorder.program(&recipe, &[clear]),
    };
    let (Some(program), weight) = (program, 1.0 / f64::from(sample + 1)) else { return };
    recorder.in_slices(canvas.size.y.div_ceil(BAND_PX), |recorder, bands| {
        let mut pass = recorder.begin(&[&canvas.picture], None, false);
        program.set(&mut pass);
        let [top, bottom] = [bands.start, bands.end].map(|band| canvas.size.y.min(band * BAND_PX));
        pass.set_scissor_rect(0, top, canvas.size.x, bottom - top);
        pass.set_blend_constant(wgpu::Color { r: weight, g: weight, b: weight, a: weight });
        pass.draw(0..3, 0..1);
    });
}
