//! Builds the skirts: vertical faces along the terrain's outer edge, which make the terrain look like a solid block.

use bytemuck::{Pod, Zeroable};
use escarp_core::GridPos;
use glam::{DVec2, DVec3};

use super::mesh_query::{MeshQuery, has_terrain_at};
use crate::FrameRequest;

/// Skirts are inset from the edge by this many base cells, so that the terrain always covers their tops.
const INSET_CELLS: f64 = 0.04;
/// The extra inset in a downscaled frame, in pixels. It applies if the terrain has voids, because the coarse texels of
/// the void mask make the edge ragged.
const DOWNSCALED_INSET_PX: f64 = 0.3;

/// One vertical quad of a skirt, visible only from outside the terrain.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct SkirtQuad {
    /// For each end: the top vertex in relative coordinates, and then the height of the skirt below it.
    pub ends: [[f32; 4]; 2],
}

/// Replaces `skirts` with the quads that face the eye. Their tops follow the drawn mesh.
pub fn build_skirts(mesh_query: &mut MeshQuery, request: &FrameRequest, skirts: &mut Vec<SkirtQuad>) {
    let viewpoint = &request.viewpoint;
    skirts.clear();
    let Some(root) = mesh_query.selection.root() else { return };
    let terrain = mesh_query.terrain;
    let grid = terrain.grid;
    let bottom = f64::from(terrain.skirt_bottom(viewpoint.exaggeration));
    let eye = grid.to_grid(viewpoint.camera.eye.truncate());
    // The y axis is flipped because grid rows run south.
    let parallel_sight = viewpoint.line_of_sight(DVec3::ZERO).truncate() * DVec2::new(1.0, -1.0) / grid.cell_m;
    let toward_viewer = |grid_pos: DVec2| if viewpoint.is_orthographic() { -parallel_sight } else { eye - grid_pos };
    let has_ragged_edge = request.quality.pixel_size > 1 && terrain.bounds().is_some_and(|bounds| bounds.has_voids());
    let inset_per_distance = if has_ragged_edge { DOWNSCALED_INSET_PX / viewpoint.focal_px } else { 0.0 };
    let quad_end = |point: DVec3, inward: DVec2| {
        let grid_pos = point.truncate() + inward * inset_per_distance * toward_viewer(point.truncate()).length();
        let top = viewpoint.to_relative(grid.to_scene(grid_pos).extend(point.z));
        top.extend((point.z - bottom) * viewpoint.exaggeration).as_vec4().to_array()
    };
    for &[GridPos(from), GridPos(to)] in &request.content.edge {
        let inward = (to - from).normalize().perp();
        let faces_eye = toward_viewer(from).dot(inward) < 0.0;
        let inset_segment = grid.rect().clip([from + inward * INSET_CELLS, to + inward * INSET_CELLS]);
        let Some(segment) = inset_segment.filter(|_| faces_eye) else { continue };
        mesh_query.drape(root, segment, &mut |block, points| {
            // The mask texel on the edge is only partly terrain, so the test for a void is made farther inside.
            let probe_offset = inward * 1.5 * block.height_tile.cell();
            let under_terrain = points.windows(2).filter(|pair| {
                let probe = pair[0].midpoint(pair[1]).truncate() + probe_offset;
                has_terrain_at(terrain, block, probe) || terrain.height(probe).is_some()
            });
            skirts.extend(
                under_terrain.map(|pair| SkirtQuad { ends: [quad_end(pair[0], inward), quad_end(pair[1], inward)] }),
            );
        });
    }
}
