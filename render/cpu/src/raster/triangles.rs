//! The rasteriser. It sets up 16 triangles at a time, one in each lane, and then fills each a packet at a time.
//!
//! Most triangles are a few pixels wide, so the setup is most of the cost. Edges are tested in floats, and moved out by
//! a small margin in place of a fill rule. Neighbours then overlap slightly, and never leave a crack.

use std::ops::RangeInclusive;

use escarp_plan::NEAR_M;

use super::BandArea;
use super::clipping::clip_triangle;
use crate::simd::*;

/// A few times the rounding error of an edge test.
const EDGE_MARGIN_PX: f32 = 1.0 / 2048.0;
/// A triangle that reaches this far beyond the area is clipped, so that rounding errors stay within the margin.
const GUARD_BAND_PX: f32 = 1024.0;

/// The corners of 16 triangles, in homogeneous coordinates whose x and y are pixels, and whose z is the depth.
pub type Corners<S> = [Vector<S, 4>; 3];

#[derive(Clone, Copy, PartialEq)]
pub enum Faces {
    /// Only the triangles whose corners are anticlockwise in the picture.
    Front,
    Both,
}

/// One triangle's pixels in one packet.
#[derive(Clone, Copy)]
pub struct Fragments<S: Simd> {
    /// The triangle's lane.
    pub triangle: usize,
    /// The packet's top left pixel.
    pub x: usize,
    pub y: usize,
    pub is_covered: Mask<S>,
    /// Within the range of the corners' depths.
    pub depth: Floats<S>,
    /// The depth of the triangle's plane, which continues over the pixels that it does not cover.
    pub plane_depth: Floats<S>,
}

/// Triangles after the division by w.
pub struct ScreenTriangles<S: Simd> {
    corners: [Vector<S, 3>; 3],
    /// The first and the last column and row whose centres each triangle may cover.
    first: Vector<S, 2>,
    last: Vector<S, 2>,
    /// Twice the area. It is negative for a front face.
    area: Floats<S>,
    is_ready: Mask<S>,
    needs_clipping: Mask<S>,
}

impl<S: Simd> ScreenTriangles<S> {
    #[inline(always)]
    pub fn new(homogeneous: &Corners<S>, is_active: Mask<S>, band: BandArea, faces: Faces) -> Self {
        let [a, b, c] = homogeneous;
        let corners = [a.truncate() * a[3].recip(), b.truncate() * b[3].recip(), c.truncate() * c[3].recip()];
        let near_m = NEAR_M as f32;
        let is_in_front = a[3].min(b[3]).min(c[3]).simd_ge(near_m);
        let crosses_near_plane = !is_in_front & a[3].max(b[3]).max(c[3]).simd_gt(near_m);

        let [a, b, c] = corners;
        let area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
        let mut may_show = is_in_front & if faces == Faces::Front { area.simd_lt(0.0) } else { area.simd_ne(0.0) };
        let mut is_guarded = is_in_front;
        let [mut first, mut last] = [a.truncate(); 2];
        for (axis, [start, length]) in [[0, band.width], [band.top, band.rows]].into_iter().enumerate() {
            let [start, end] = [start as f32, (start + length) as f32];
            let [low, high] = [a[axis].min(b[axis]).min(c[axis]), a[axis].max(b[axis]).max(c[axis])];
            first.0[axis] = (low - (0.5 + EDGE_MARGIN_PX)).ceil().max(start);
            last.0[axis] = (high - (0.5 - EDGE_MARGIN_PX)).floor().min(end - 1.0);
            may_show &= first[axis].simd_le(last[axis]);
            is_guarded &= low.simd_gt(start - GUARD_BAND_PX) & high.simd_lt(end + GUARD_BAND_PX);
        }
        let is_ready = is_active & may_show & is_guarded;
        let needs_clipping = is_active & (crosses_near_plane | may_show & !is_guarded);
        Self { corners, first, last, area, is_ready, needs_clipping }
    }

    /// The triangles that may cover a pixel.
    #[inline(always)]
    pub fn may_show(&self) -> Mask<S> {
        self.is_ready | self.needs_clipping
    }

    /// The first and the last row that each of those may cover.
    #[inline(always)]
    pub fn row_limits(&self) -> [Floats<S>; 2] {
        let unlimited = splat(self.area.simd, f32::MAX);
        [self.first[1].masked(self.is_ready), self.is_ready.select(self.last[1], unlimited)]
    }

    /// The rows that any of them may cover.
    #[inline(always)]
    pub fn rows(&self) -> RangeInclusive<u32> {
        let [first, last] = self.row_limits();
        first.range(self.may_show())[0] as u32..=last.range(self.may_show())[1] as u32
    }

    /// `lane` replaces the triangles' own lanes in their fragments.
    #[inline(always)]
    fn fill(&self, lane: Option<usize>, visit: &mut impl FnMut(Fragments<S>)) {
        let simd = self.area.simd;
        let packet_size = Vector::splat(simd, [PACKET_WIDTH as f32, PACKET_HEIGHT as f32]);
        let per_pixel = Vector::splat(simd, [1.0 / PACKET_WIDTH as f32, 1.0 / PACKET_HEIGHT as f32]);
        let origin = (self.first * per_pixel).floor() * packet_size;
        // Each plane gives the change for a column, the change for a row, and the value at `origin`.
        let mut edges = [Vector::<S, 3>::zero(simd); 3];
        for (index, edge) in edges.iter_mut().enumerate() {
            let [from, to] = [self.corners[index], self.corners[(index + 1) % 3]];
            let inward = Vector([from[1] - to[1], to[0] - from[0]]) * self.area.signum();
            // The margin is no wider than the triangle, so a wall that is seen from straight above covers nothing.
            let margin = ((inward[0].abs() + inward[1].abs()) * EDGE_MARGIN_PX).min(self.area.abs());
            *edge = Vector([inward[0], inward[1], inward.dot(origin - from.truncate()) + margin]);
        }
        let [a, b, c] = self.corners;
        let gradient = (c - a).cross(b - a).truncate::<2>() * self.area.recip();
        let depth_plane = Vector([gradient[0], gradient[1], gradient.dot(origin - a.truncate()) + a[2]]);
        let [min_depth, max_depth] = [a[2].min(b[2]).min(c[2]), a[2].max(b[2]).max(c[2])];
        let [left, top] = [words_from_floats(origin[0]), words_from_floats(origin[1])];
        let [right, bottom] = [words_from_floats(self.last[0]), words_from_floats(self.last[1])];

        let Vector([first_columns, first_rows]) = pixel_centers(simd, 0, 0);
        for triangle in set_lanes(self.is_ready) {
            let planes =
                [edges[0].lane(triangle), edges[1].lane(triangle), edges[2].lane(triangle), depth_plane.lane(triangle)];
            let per_column = Vector::splat(simd, planes.map(|plane| plane[0]));
            let per_row = Vector::splat(simd, planes.map(|plane| plane[1]));
            let at_origin = Vector::splat(simd, planes.map(|plane| plane[2]));
            let [left, right, bottom] = [left[triangle] as usize, right[triangle] as usize, bottom[triangle] as usize];
            // One loop visits the packets of every row, so the processor has only one loop's end to predict.
            let (mut x, mut y) = (left, top[triangle] as usize);
            let top = y;
            while y <= bottom {
                let rows = first_rows + (y - top) as i32 as f32;
                let values =
                    per_column.mul_add(first_columns + (x - left) as i32 as f32, per_row.mul_add(rows, at_origin));
                visit(Fragments {
                    triangle: lane.unwrap_or(triangle),
                    x,
                    y,
                    is_covered: values[0].min(values[1]).min(values[2]).simd_ge(0.0),
                    depth: values[3].max(min_depth[triangle]).min(max_depth[triangle]),
                    plane_depth: values[3],
                });
                (x, y) = std::hint::select_unpredictable(
                    x + PACKET_WIDTH > right,
                    (left, y + PACKET_HEIGHT),
                    (x + PACKET_WIDTH, y),
                );
            }
        }
    }
}

/// Calls `visit` for each packet of the band that is in the bounding box of an active triangle.
#[inline(always)]
pub fn rasterize<S: Simd>(
    corners: &Corners<S>,
    is_active: Mask<S>,
    band: BandArea,
    faces: Faces,
    mut visit: impl FnMut(Fragments<S>),
) {
    let mut triangles = ScreenTriangles::new(corners, is_active, band, faces);
    let mut unclipped = set_lanes(triangles.needs_clipping);
    let mut clipped_lane = None;
    loop {
        if triangles.is_ready.any_true() {
            triangles.fill(clipped_lane, &mut visit);
        }
        let Some(lane) = unclipped.next() else { return };
        triangles = clipped_pieces(is_active.token(), [0, 1, 2].map(|corner| corners[corner].lane(lane)), band, faces);
        clipped_lane = Some(lane);
    }
}

/// The part of one triangle that is in the band, as a fan of triangles.
#[simd]
fn clipped_pieces<S: Simd>(simd: S, corners: [[f32; 4]; 3], band: BandArea, faces: Faces) -> ScreenTriangles<S> {
    let pieces = clip_triangle(corners, band);
    let corners = [0, 1, 2].map(|corner| Vector::from_items(simd, &pieces, |piece| piece[corner]));
    ScreenTriangles::new(&corners, first_lanes(simd, pieces.len()), band, faces)
}
