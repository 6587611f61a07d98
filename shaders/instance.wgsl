// What the passes that draw objects are given.

struct Instance {
    // The rows of the transform from the mesh to offset coordinates.
    @location(0) x: vec4<f32>,
    @location(1) y: vec4<f32>,
    @location(2) z: vec4<f32>,
    // sRGB; and 1 for a conifer or a stretched facade.
    @location(3) tint: vec4<f32>,
}

struct Vertex {
    @location(4) position: vec3<f32>,
    // Zero where each triangle is flat.
    @location(5) normal: vec4<f32>,
    @location(6) uv: vec2<f32>,
    @location(7) color: vec4<f32>,
}

fn offset_in(instance: Instance, position: vec3<f32>) -> vec3<f32> {
    return vec4(position, 1.0) * mat3x4(instance.x, instance.y, instance.z);
}

fn axes_of(instance: Instance) -> mat3x3<f32> {
    return transpose(mat3x3(instance.x.xyz, instance.y.xyz, instance.z.xyz));
}
