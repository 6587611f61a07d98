//! The walls that close the ground's outer edge, so that it reads as a solid block.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3};

use super::drape::{Drape, is_ground};
use crate::Shot;

/// Walls stand this many base cells inside the edge, so that the ground always overlaps their tops.
const TUCK: f64 = 0.04;
/// In a reduced picture they stand in by this many pixels more, if the ground is cut by a mask, whose coarse texels fray it.
const REDUCED_TUCK_PX: f64 = 0.3;

/// An upright strip, seen only from outside.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Wall {
    /// Each end's top in relative coordinates, and the height of the wall there.
    ends: [[f32; 4]; 2],
}

pub fn walls(drape: &mut Drape, shot: &Shot, into: &mut Vec<Wall>) {
    let (edge, viewpoint) = (&shot.site.edge, &shot.viewpoint);
    into.clear();
    let Some(root) = drape.selection.root() else { return };
    let ground = drape.ground;
    let (grid, floor) = (ground.grid, f64::from(ground.floor(viewpoint.exaggeration)));
    let eye = grid.to_grid(viewpoint.camera.eye.truncate());
    let is_frayed = shot.quality.pixel_size > 1 && ground.bounds().is_some_and(|it| it.has_voids());
    let tuck = if is_frayed { REDUCED_TUCK_PX / viewpoint.focal_px } else { 0.0 };
    let end = |point: DVec3, inward: DVec2| {
        let at = point.truncate() + inward * tuck * eye.distance(point.truncate());
        let top = viewpoint.relative(grid.to_scene(at).extend(point.z));
        top.extend((point.z - floor) * viewpoint.exaggeration).as_vec4().to_array()
    };
    for &[from, to] in edge {
        let inward = (to - from).normalize().perp();
        let is_facing = (eye - from).dot(inward) < 0.0;
        let tucked = grid.rect().clip([from + inward * TUCK, to + inward * TUCK]);
        let Some(segment) = tucked.filter(|_| is_facing) else { continue };
        drape.lay(root, segment, &mut |block, points| {
            // The texel on the edge itself is only partly ground.
            let within = inward * 1.5 * block.heights.cell();
            let solid = points.windows(2).filter(|pair| {
                let behind = pair[0].midpoint(pair[1]).truncate() + within;
                is_ground(ground, block, behind) || ground.height(behind).is_some()
            });
            into.extend(solid.map(|pair| Wall { ends: [end(pair[0], inward), end(pair[1], inward)] }));
        });
    }
}
