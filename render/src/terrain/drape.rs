//! Laying straight segments on the drawn mesh, and finding where a ray meets it.

use escarp_data::space::BLOCK_CELLS;
use glam::{DVec2, DVec3};

use super::ground::Ground;
use super::mesh::{Mesh, height_at};
use super::selection::{Block, Selection};
use crate::Viewpoint;

/// Splits segments wherever they cross a triangle's side, so that they lie on the mesh exactly.
pub struct Drape<'a> {
    pub ground: &'a Ground<'a>,
    pub selection: &'a Selection,
    mesh: &'a Mesh,
    crossings: Vec<f64>,
    points: Vec<DVec3>,
}

impl<'a> Drape<'a> {
    pub fn new(ground: &'a Ground<'a>, selection: &'a Selection, mesh: &'a Mesh) -> Self {
        Self { ground, selection, mesh, crossings: Vec::new(), points: Vec::new() }
    }

    /// Calls `visit` for each drawn block under a segment that lies within `node`, in order along
    /// the segment. The points are grid coordinates with true heights.
    pub fn lay(&mut self, node: usize, segment: [DVec2; 2], visit: &mut impl FnMut(&Block, &[DVec3])) {
        self.lay_where(node, segment, &|_, _| true, visit);
    }

    /// The same, but passing over the blocks that `matters` turns down, given their parts of the segment.
    fn lay_where(
        &mut self,
        node: usize,
        [from, to]: [DVec2; 2],
        matters: &impl Fn(&Block, [DVec2; 2]) -> bool,
        visit: &mut impl FnMut(&Block, &[DVec3]),
    ) {
        if !matters(self.selection.block(node), [from, to]) {
            return;
        }
        if self.selection.is_drawn(node) {
            self.cross_cells(node, from, to);
            return visit(self.selection.block(node), &self.points);
        }
        let middle = self.selection.block(node).key.rect().center();
        let cut = |axis: usize| {
            let is_crossed = (from[axis] - middle[axis]) * (to[axis] - middle[axis]) < 0.0;
            if is_crossed { (middle[axis] - from[axis]) / (to[axis] - from[axis]) } else { 1.0 }
        };
        let (x, y) = (cut(0), cut(1));
        for (start, end) in [(0.0, x.min(y)), (x.min(y), x.max(y)), (x.max(y), 1.0)] {
            if start < end {
                let part = [from.lerp(to, start), from.lerp(to, end)];
                let quadrant = part[0].midpoint(part[1]).cmpge(middle).bitmask() as usize;
                if let Some(child) = self.selection.child(node, quadrant) {
                    self.lay_where(child, part, matters, visit);
                }
            }
        }
    }

    fn cross_cells(&mut self, node: usize, from: DVec2, to: DVec2) {
        let key = self.selection.block(node).key;
        let [start, end] = [from, to].map(|point| (point - key.corner()) * (BLOCK_CELLS as f64 / key.span()));
        self.crossings.clear();
        self.crossings.extend([0.0, 1.0]);
        // The sides of triangles are where x, y or their difference is a whole number.
        for (a, b) in [(start.x, end.x), (start.y, end.y), (start.x - start.y + 32.0, end.x - end.y + 32.0)] {
            let wholes = a.min(b) as i32 + 1..=a.max(b) as i32;
            self.crossings.extend(wholes.map(|whole| (f64::from(whole) - a) / (b - a)).filter(|&share| share < 1.0));
        }
        self.crossings.sort_unstable_by(f64::total_cmp);
        let heights = self.mesh.heights_of(node);
        let point = |&share: &f64| from.lerp(to, share).extend(height_at(heights, start.lerp(end, share)));
        self.points.clear();
        self.points.extend(self.crossings.iter().map(point));
    }

    /// The true height at which a place in the grid is drawn; `None` if it is out of view or no ground.
    pub fn height(&mut self, at: DVec2) -> Option<f64> {
        let (ground, mut height) = (self.ground, None);
        let root = self.selection.root().filter(|_| ground.grid.rect().contains(at))?;
        self.lay(root, [at; 2], &mut |block, points| height = is_ground(ground, block, at).then_some(points[0].z));
        height
    }

    /// Whether drawn ground lies between the eye and a relative point.
    pub fn hides(&mut self, viewpoint: &Viewpoint, relative: DVec3) -> bool {
        let (ground, eye, reach) = (self.ground, viewpoint.camera.eye.truncate(), relative.truncate().length());
        let grid = ground.grid;
        let track = grid.rect().clip([eye, eye + relative.truncate()].map(|end| grid.to_grid(end)));
        let Some((root, track)) = self.selection.root().zip(track).filter(|_| reach > 1e-3) else { return false };
        let sight = |at: DVec2| viewpoint.in_scene(relative * grid.to_scene(at).distance(eye) / reach).z;
        let may_block = |block: &Block, [from, to]: [DVec2; 2]| {
            [from, from.midpoint(to), to].into_iter().any(|at| sight(at) < f64::from(block.bounds.high))
        };
        let mut is_hidden = false;
        self.lay_where(root, track, &may_block, &mut |block, points| {
            is_hidden = is_hidden
                || points.iter().any(|at| at.z > sight(at.truncate()) && is_ground(ground, block, at.truncate()));
        });
        is_hidden
    }

    /// The first drawn ground along a ray from the eye, in scene coordinates.
    pub fn hit(&mut self, viewpoint: &Viewpoint, ray: DVec3) -> Option<DVec3> {
        let (ground, root) = (self.ground, self.selection.root()?);
        let grid = ground.grid;
        // A plumb ray has no track on the map, so it is tilted by a hair.
        let ray =
            if ray.truncate().length() < 1e-7 * ray.length() { ray + DVec3::X * 1e-7 * ray.length() } else { ray };
        let (eye, heading) = (viewpoint.camera.eye.truncate(), ray.truncate().normalize());
        let reach = eye.distance(grid.origin) + grid.size.length() * grid.cell_m;
        let track = grid.rect().clip([grid.to_grid(eye), grid.to_grid(eye + heading * reach)])?;

        let in_scene = |point: DVec3| grid.to_scene(point.truncate()).extend(point.z);
        let clearance = |point: DVec3| {
            let relative = viewpoint.relative(in_scene(point));
            relative.truncate().length() * ray.z / ray.truncate().length() - relative.z
        };
        let mut hit = None;
        self.lay(root, track, &mut |block, points| {
            for pair in points.windows(2) {
                let (before, after) = (clearance(pair[0]), clearance(pair[1]));
                if hit.is_none() && before > 0.0 && after <= 0.0 {
                    let point = pair[0].lerp(pair[1], before / (before - after));
                    hit = is_ground(ground, block, point.truncate()).then(|| in_scene(point));
                }
            }
        });
        hit
    }
}

/// Whether a block draws the ground at a place in the grid.
pub fn is_ground(ground: &Ground, block: &Block, at: DVec2) -> bool {
    let in_tile = (at - block.heights.corner()) / block.heights.cell();
    !block.bounds.has_voids() || ground.surface(block.heights).is_some_and(|surface| surface.is_ground(in_tile))
}
