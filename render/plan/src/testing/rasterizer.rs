//! Rasterises a plan's terrain on the CPU, with the triangles that a backend must draw.

use escarp_core::BLOCK_CELLS;
use glam::{DVec2, DVec3, UVec2};

use crate::{BlockHeights, NEAR_M, PlannedBlock, TerrainPlan, Viewpoint};

/// The nearest terrain at a pixel's centre.
#[derive(Clone, Copy)]
pub struct TerrainHit {
    pub view_z: f64,
    /// Whether the terrain is seen from below. A backend culls such triangles, and shows what is behind them.
    pub is_underside: bool,
}

/// The hit of each pixel of a perspective view, in rows from the top.
pub fn rasterize_terrain(terrain: &TerrainPlan, viewpoint: &Viewpoint) -> Vec<Option<TerrainHit>> {
    let mut hits = vec![None; viewpoint.size.element_product() as usize];
    for (block, heights) in terrain.blocks.iter().zip(terrain.block_heights()) {
        for triangle in stitched_triangles(block, heights) {
            let to_scene = |vertex: DVec3| terrain.grid.to_scene(vertex.truncate()).extend(vertex.z);
            let clipped =
                clip_to_near_plane(triangle.map(|vertex| viewpoint.to_view(viewpoint.to_relative(to_scene(vertex)))));
            for last in 2..clipped.len() {
                draw_triangle([clipped[0], clipped[last - 1], clipped[last]], viewpoint, &mut hits);
            }
        }
    }
    hits
}

/// A block's triangles in grid coordinates, with the vertices of each edge collapsed onto those of its neighbour.
fn stitched_triangles(block: &PlannedBlock, heights: &BlockHeights) -> impl Iterator<Item = [DVec3; 3]> {
    let [north, east, south, west] = block.edge_spacing_log2;
    let vertex = move |x: usize, y: usize| {
        let collapse = |along: usize, across: usize, [first_side, last_side]: [u8; 2]| {
            let spacing = 1
                << [(0, first_side), (BLOCK_CELLS, last_side)]
                    .map(|(at, log2)| log2 * u8::from(across == at))
                    .iter()
                    .sum::<u8>();
            (along + spacing / 2) / spacing * spacing
        };
        let [x, y] = [collapse(x, y, [north, south]), collapse(y, x, [west, east])];
        let offset = DVec2::new(x as f64, y as f64) * block.key.span() / BLOCK_CELLS as f64;
        (block.key.corner() + offset).extend(heights[y][x].into())
    };
    let step = 1 << u8::from(block.is_half_resolution);
    let cells = (0..BLOCK_CELLS).step_by(step).flat_map(move |y| (0..BLOCK_CELLS).step_by(step).map(move |x| (x, y)));
    let corners = [[(0, 1), (1, 1), (0, 0)], [(0, 0), (1, 1), (1, 0)]];
    cells.flat_map(move |(x, y)| corners.map(|triangle| triangle.map(|(dx, dy)| vertex(x + dx * step, y + dy * step))))
}

fn clip_to_near_plane(triangle: [DVec3; 3]) -> Vec<DVec3> {
    let clip_side = |index: usize| {
        let [from, to] = [triangle[index], triangle[(index + 1) % 3]];
        let crossing = from.lerp(to, (NEAR_M - from.z) / (to.z - from.z));
        [(from.z >= NEAR_M).then_some(from), ((from.z < NEAR_M) != (to.z < NEAR_M)).then_some(crossing)]
    };
    (0..3).flat_map(clip_side).flatten().collect()
}

/// Draws a triangle in view coordinates.
fn draw_triangle(triangle: [DVec3; 3], viewpoint: &Viewpoint, hits: &mut [Option<TerrainHit>]) {
    let [a, b, c] = triangle.map(|vertex| viewpoint.project(vertex));
    let inverse_z = DVec3::from(triangle.map(|vertex| vertex.z.recip()));
    let doubled_area = (b - a).perp_dot(c - a);
    let first = (a.min(b).min(c) - 0.5).ceil().as_uvec2();
    let end = (a.max(b).max(c) + 0.5).as_uvec2().min(viewpoint.size);
    for pixel in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| UVec2::new(x, y))) {
        let [a, b, c] = [a, b, c].map(|corner| corner - (pixel.as_dvec2() + 0.5));
        let weights = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / doubled_area;
        let view_z = weights.dot(inverse_z).recip();
        let hit = &mut hits[(pixel.y * viewpoint.size.x + pixel.x) as usize];
        if weights.is_finite() && weights.min_element() >= 0.0 && hit.is_none_or(|hit| view_z < hit.view_z) {
            *hit = Some(TerrainHit { view_z, is_underside: doubled_area > 0.0 });
        }
    }
}
