//! The uniforms of one sample of one frame. `shaders/globals.wgsl` documents each field.

use encase::ShaderType;
use glam::{DVec2, DVec4, IVec2, Mat4, UVec2, Vec2, Vec3, Vec4};

use crate::{DepthRange, FramePlan};

/// Mirrors `Globals` in `shaders/globals.wgsl`.
#[derive(Default, ShaderType)]
#[non_exhaustive]
pub struct Globals {
    pub clip_from_relative: Mat4,
    pub ray_point_at_corner: Vec3,
    pub focal_px: f32,
    pub ray_point_per_column: Vec3,
    pub exaggeration: f32,
    pub ray_point_per_row: Vec3,
    pub curvature_per_m: f32,
    pub toward_sun: Vec3,
    pub preset: u32,
    pub view_axis: Vec3,
    pub ortho_distance_m: f32,
    pub up_in_image: Vec2,
    pub ortho_far_m: f32,
    pub ortho_depth_span_m: f32,
    pub anchor: IVec2,
    pub anchor_from_eye: Vec2,
    pub eye_height: Vec2,
    pub height_range: Vec2,
    pub region_origin: Vec2,
    pub region_size: Vec2,
    pub site_bounds: Vec4,
    pub jitter: Vec2,
    pub level_range: UVec2,
    pub vertex_unit_m: f32,
    pub anisotropy: f32,
    pub mip_bias: f32,
    pub error_px: f32,
    pub max_imagery_taps: f32,
    pub light_stride: u32,
    pub height_step_m: f32,
    pub top_bvh_address: u32,
    pub first_workgroup_row: u32,
}

impl Globals {
    /// `jitter` is the sample's offset from each pixel's centre, in pixels.
    pub fn new(plan: &FramePlan, jitter: DVec2) -> Self {
        let FramePlan { terrain, viewpoint, quality, .. } = plan;
        let grid = &terrain.grid;
        let eye = viewpoint.camera.eye;
        let unit = terrain.vertex_unit();
        let anchor = (grid.rect().nearest(grid.to_grid(eye.truncate())) / unit).round();
        let corner = viewpoint.piece.rect().min;
        let view_z = if viewpoint.is_orthographic() { 0.0 } else { 1.0 };
        let ray_point = |pixel: DVec2| viewpoint.pixel_ray(corner + jitter + pixel).at(view_z);
        let depth_range = plan.depth_range;
        let extent = terrain.extent;
        Self {
            clip_from_relative: viewpoint.view_projection(jitter, depth_range).as_mat4(),
            ray_point_at_corner: ray_point(DVec2::ZERO).as_vec3(),
            focal_px: viewpoint.focal_px as f32,
            ray_point_per_column: (ray_point(DVec2::X) - ray_point(DVec2::ZERO)).as_vec3(),
            exaggeration: viewpoint.exaggeration as f32,
            ray_point_per_row: (ray_point(DVec2::Y) - ray_point(DVec2::ZERO)).as_vec3(),
            curvature_per_m: viewpoint.bend as f32,
            toward_sun: plan.light.toward_sun.as_vec3(),
            anchor: anchor.as_ivec2(),
            anchor_from_eye: (grid.to_scene(anchor * unit) - eye.truncate()).as_vec2(),
            eye_height: Vec2::new(eye.z as f32, (eye.z - f64::from(eye.z as f32)) as f32),
            height_range: terrain.bounds.map_or(Vec2::ZERO, |bounds| Vec2::new(bounds.low, bounds.high)),
            region_origin: corner.as_vec2(),
            region_size: viewpoint.piece.size.as_vec2(),
            vertex_unit_m: (unit * grid.cell_m) as f32,
            preset: plan.preset as u32,
            anisotropy: quality.anisotropy(),
            mip_bias: quality.mip_bias(),
            error_px: quality.error_px as f32,
            max_imagery_taps: quality.taps as f32,
            light_stride: quality.light_stride,
            height_step_m: terrain.height_step_m as f32,
            site_bounds: DVec4::from((extent.min - eye.truncate(), extent.max - eye.truncate())).as_vec4(),
            jitter: jitter.as_vec2(),
            level_range: [terrain.finest_level, grid.root().level]
                .map(|level| terrain.vertex_grid_level(level).unwrap_or(0))
                .into(),
            top_bvh_address: 0,
            view_axis: viewpoint.forward().as_vec3(),
            up_in_image: viewpoint.up_in_image().as_vec2(),
            ortho_far_m: depth_range.map_or(0.0, |range| range.far_m as f32),
            ortho_depth_span_m: DepthRange::SPAN_M as f32,
            ortho_distance_m: viewpoint.plan_m.unwrap_or(0.0) as f32,
            first_workgroup_row: 0,
        }
    }
}
