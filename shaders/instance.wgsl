// The instance and vertex attributes of the passes that draw objects.

struct ObjectInstance {
    // The rows of the transform from mesh coordinates to offset coordinates.
    @location(0) row_x: vec4<f32>,
    @location(1) row_y: vec4<f32>,
    @location(2) row_z: vec4<f32>,
    // rgb: an sRGB tint. a: 1 for a conifer or a stretched facade, and otherwise 0.
    @location(3) tint: vec4<f32>,
}

struct Vertex {
    @location(4) position: vec3<f32>,
    // The normal is zero in a flat-shaded mesh.
    @location(5) normal: vec4<f32>,
    @location(6) uv: vec2<f32>,
    @location(7) color: vec4<f32>,
}

fn offset_from_mesh(instance: ObjectInstance, position: vec3<f32>) -> vec3<f32> {
    return vec4(position, 1.0) * mat3x4(instance.row_x, instance.row_y, instance.row_z);
}

// The mesh's three axes in offset coordinates, one in each column.
fn instance_axes(instance: ObjectInstance) -> mat3x3<f32> {
    return transpose(mat3x3(instance.row_x.xyz, instance.row_y.xyz, instance.row_z.xyz));
}
