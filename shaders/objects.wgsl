// Meshes: two-sided, and plain, textured or with facades.

override IS_FACADE = false;
override IS_TEXTURED = false;
override IS_CUT_OUT = false;

@group(0) @binding(1) var picture: texture_2d<f32>;

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    @location(0) relative: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) uv: vec2<f32>,
    @location(3) color: vec3<f32>,
}

@vertex
fn vertex(instance: Instance, corner: Vertex) -> Fragment {
    let axes = axes_of(instance);
    let cofactors = mat3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let normal = select(drawn_normal(cofactors * corner.normal.xyz), vec3(0.0), all(corner.normal.xyz == vec3(0.0)));
    var uv = corner.uv;
    if IS_FACADE && instance.tint.a > 0.5 {
        let wall_m = vec2(length(select(axes[0], axes[1], abs(corner.normal.x) > 0.5)), length(axes[2]));
        uv *= max(round(wall_m / vec2(BAY_M, STOREY_M)), vec2(1.0));
    }
    let relative = relative_of_offset(offset_in(instance, corner.position));
    return Fragment(clip_of(relative), relative, normal, uv, corner.color.rgb * instance.tint.rgb);
}

@fragment
fn fragment(in: Fragment) -> GBuffer {
    let either_way = cross(dpdx(in.relative), dpdy(in.relative));
    let face = either_way * -sign(dot(either_way, in.relative));
    let normal = normalize(select(in.normal * sign(dot(in.normal, face)), face, dot(in.normal, face) == 0.0));
    var color = vec4(in.color, 0.0);
    if IS_FACADE {
        color = select(facade(in.color, in.uv, fwidth(in.uv) * 0.7 + 1e-4), color, abs(in.normal.z) > 0.5);
    }
    if IS_TEXTURED {
        let texel = textureSampleBias(picture, repeating, in.uv, globals.mip_bias - 0.5);
        color = vec4(in.color * texel.rgb, 0.0);
        if IS_CUT_OUT {
            if texel.a < 0.5 {
                discard;
            }
        }
    }
    return g_buffer(vec4(color.rgb, 1.0), normal, OBJECT, u32(color.a * 255.0));
}
