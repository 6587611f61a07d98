// The per-frame uniforms that every pass reads, and conversions between coordinate spaces.
//
// - A "relative" position is in metres from the eye, with x east, y north and z up, after vertical exaggeration and
//   the Earth's curvature are applied.
// - An "offset" position has the same origin and axes, before exaggeration and curvature. Objects are stored this way.
// - A "true height" is an elevation in metres, without exaggeration or curvature.
// - The "vertex grid" is the integer grid on which all terrain vertices lie. Its x runs east and its y runs south.

struct Globals {
    clip_from_relative: mat4x4<f32>,
    // The result of `point_on_ray` at the region's top left corner.
    ray_point_at_corner: vec3<f32>,
    focal_px: f32,
    // The change in that point from one column of pixels to the next.
    ray_point_per_column: vec3<f32>,
    exaggeration: f32,
    // The change in that point from one row of pixels to the next.
    ray_point_per_row: vec3<f32>,
    // The Earth's curvature lowers a point by this factor times the square of its horizontal distance from the eye.
    curvature_per_m: f32,
    toward_sun: vec3<f32>,
    preset: u32,
    // The unit vector along which the camera looks.
    view_axis: vec3<f32>,
    // In an orthographic view, the distance at which `focal_px` gives the image's scale. Zero in a perspective view.
    ortho_distance_m: f32,
    // The unit vector in pixel coordinates that points up when the camera's roll is undone.
    up_in_image: vec2<f32>,
    // In an orthographic view, depth is the distance in front of the far plane, divided by the span.
    ortho_far_m: f32,
    ortho_depth_span_m: f32,
    // The point of the vertex grid nearest the eye, and its horizontal position relative to the eye.
    anchor: vec2<i32>,
    anchor_from_eye: vec2<f32>,
    // x: the eye's true height, rounded to f32. y: the remainder that the rounding lost.
    eye_height: vec2<f32>,
    // The true heights of the lowest and the highest terrain.
    height_range: vec2<f32>,
    // The region of the whole image that is being drawn, in pixels.
    region_origin: vec2<f32>,
    region_size: vec2<f32>,
    // The west, south, east and north bounds of the site, relative to the eye.
    site_bounds: vec4<f32>,
    // The offset of this sample from each pixel's centre, in pixels.
    jitter: vec2<f32>,
    // The finest and the coarsest level of the height pyramid. A cell at level n is 2ⁿ steps of the vertex grid wide.
    level_range: vec2<u32>,
    // The length of one step of the vertex grid.
    vertex_unit_m: f32,
    // How many times longer than wide a pixel's footprint may be before a coarser mip is read.
    anisotropy: f32,
    mip_bias: f32,
    // The screen-space error that is allowed in the terrain mesh.
    error_px: f32,
    // The maximum number of imagery samples to take along a pixel's footprint.
    max_imagery_taps: f32,
    // With a stride of n, shadows are computed at every nth pixel, and ambient light at every (2n)th.
    light_stride: i32,
    // The step to which the DEM's heights are rounded.
    height_step_m: f32,
    // The address of the top-level BVH in `geometry`, or zero if there are no objects.
    top_bvh_address: u32,
    // The row of workgroups at which this slice of a compute pass starts.
    first_workgroup_row: u32,
}

override HAS_OBJECTS = false;

@group(0) @binding(0) var<uniform> globals: Globals;
// A trilinear sampler that wraps at the texture's edges.
@group(0) @binding(42) var repeating: sampler;

// Converts an invocation's id in the current slice to its id in the whole pass. Workgroups must be 8x8.
fn id_in_pass(id_in_slice: vec3<u32>) -> vec2<u32> {
    return id_in_slice.xy + vec2(0u, 8u * globals.first_workgroup_row);
}

fn is_orthographic() -> bool {
    return globals.ortho_distance_m > 0.0;
}

// The relative position of a point on a pixel's view ray. Its distance along the view axis is one metre in a
// perspective view, and zero in an orthographic view.
fn point_on_ray(pixel: vec2<f32>) -> vec3<f32> {
    return globals.ray_point_at_corner + pixel.x * globals.ray_point_per_column + pixel.y * globals.ray_point_per_row;
}

// The vector from the viewer to a point. An orthographic view sees every point from the same direction and distance.
fn line_of_sight(relative: vec3<f32>) -> vec3<f32> {
    return select(relative, globals.view_axis * globals.ortho_distance_m, is_orthographic());
}

// The distance from the viewer to a point. Divided by `focal_px`, it is the width of a pixel there.
fn view_distance(relative: vec3<f32>) -> f32 {
    return select(length(relative), globals.ortho_distance_m, is_orthographic());
}

// The distance along the view axis of a depth in an orthographic view.
fn ortho_view_z(depth: f32) -> f32 {
    return globals.ortho_far_m - depth * globals.ortho_depth_span_m;
}

// The relative position that has this pixel and depth. In a perspective view, the depth must not be zero.
fn unproject(pixel: vec2<f32>, depth: f32) -> vec3<f32> {
    let on_ray = point_on_ray(pixel);
    return select(on_ray * NEAR_M / depth, on_ray + globals.view_axis * ortho_view_z(depth), is_orthographic());
}

fn project_to_clip(relative: vec3<f32>) -> vec4<f32> {
    return globals.clip_from_relative * vec4(relative, 1.0);
}

fn true_height(relative: vec3<f32>) -> f32 {
    let above_eye = relative.z + globals.curvature_per_m * dot(relative.xy, relative.xy);
    return globals.eye_height.x + above_eye / globals.exaggeration;
}

// The relative position of the point at a true height over `xy`.
fn relative_at_height(xy: vec2<f32>, height: f32) -> vec3<f32> {
    let above_eye = (height - globals.eye_height.x - globals.eye_height.y) * globals.exaggeration;
    return vec3(xy, above_eye - globals.curvature_per_m * dot(xy, xy));
}

fn relative_from_offset(offset: vec3<f32>) -> vec3<f32> {
    return vec3(offset.xy, offset.z * globals.exaggeration - globals.curvature_per_m * dot(offset.xy, offset.xy));
}

fn offset_from_relative(relative: vec3<f32>) -> vec3<f32> {
    let above_eye = relative.z + globals.curvature_per_m * dot(relative.xy, relative.xy);
    return vec3(relative.xy, above_eye / globals.exaggeration);
}

// Applies the vertical exaggeration to a normal in offset coordinates.
fn exaggerated_normal(normal: vec3<f32>) -> vec3<f32> {
    return normalize(vec3(normal.xy, normal.z / globals.exaggeration));
}

// The width of the finest cells of the height pyramid.
fn dem_cell_m() -> f32 {
    return globals.vertex_unit_m * f32(1u << globals.level_range.x);
}

// Converts a relative position to steps of the vertex grid, east and south of the anchor.
fn grid_steps_from_anchor(xy: vec2<f32>) -> vec2<f32> {
    return (xy - globals.anchor_from_eye) * vec2(1.0, -1.0) / globals.vertex_unit_m;
}

fn relative_from_vertex_grid(point: vec2<i32>) -> vec2<f32> {
    return vec2<f32>(point - globals.anchor) * vec2(1.0, -1.0) * globals.vertex_unit_m + globals.anchor_from_eye;
}
