//! Samples the texture of a model, which stays where the mesh has it.

use escarp_tiles::{TextureImage, TextureWrap};

use crate::simd::*;

/// Samples a packet's pixels, all from one mip. `filter_scale` is a factor on the size of their footprints.
#[simd]
pub fn sample_model_texture<S: Simd>(
    uv: Vector<S, 2>,
    is_covered: Mask<S>,
    image: &TextureImage,
    wraps: [TextureWrap; 2],
    filter_scale: f32,
) -> Vector<S, 4> {
    let [u, v] = [uv[0] * image.size.x as f32, uv[1] * image.size.y as f32];
    let per_column = Vector([u - swap_columns(u), v - swap_columns(v)]);
    let per_row = Vector([u - swap_rows(u), v - swap_rows(v)]);
    let [least_squared, _] = per_column.dot(per_column).max(per_row.dot(per_row)).range(is_covered);
    let filter_texels = (least_squared.sqrt() * filter_scale) as u32;
    let mip = filter_texels.max(1).ilog2().min(image.mips.len() as u32 - 1);
    let size = (image.size >> mip).max(glam::UVec2::ONE).as_vec2();

    let position = uv * Vector::splat(u.simd, size) - 0.5;
    let cell = position.floor();
    let mut corners = [Vector::zero(u.simd); 4];
    for (index, corner) in corners.iter_mut().enumerate() {
        let x = wrap(cell[0] + (index % 2) as f32, size.x, wraps[0]);
        let y = wrap(cell[1] + (index / 2) as f32, size.y, wraps[1]);
        *corner = unpack_color(gather(&image.mips[mip as usize], words_from_floats(y.mul_add(size.x, x))));
    }
    bilinear(corners, position - cell)
}

/// Brings a texel's index into a texture that has `count` texels on that axis.
#[inline(always)]
fn wrap<S: Simd>(index: Floats<S>, count: f32, mode: TextureWrap) -> Floats<S> {
    let period = if mode == TextureWrap::MirrorRepeat { 2.0 * count } else { count };
    let repeated = index - ((index + 0.5) * period.recip()).floor() * period;
    match mode {
        TextureWrap::ClampToEdge => index.max(0.0).min(count - 1.0),
        TextureWrap::MirrorRepeat => repeated.min(period - 1.0 - repeated),
        _ => repeated,
    }
}
