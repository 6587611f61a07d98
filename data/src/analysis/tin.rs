//! The ground as few triangles as keep every sample within a stated height of them.
//!
//! Each block is a Delaunay triangulation, refined by adding the worst sample of every triangle that strays
//! (Garland and Heckbert, 1995). A block's sides are simplified from their own samples alone, so neighbours
//! agree on them, and the whole has no crack.

use glam::{DVec3, I64Vec2, IVec2};
use rustc_hash::{FxHashMap, FxHashSet};
use spade::{DelaunayTriangulation, Point2, Triangulation};

use super::net::{Net, SIDE, block_of};
use super::refusal;
use super::terrain::Terrain;
use crate::pyramid::Progress;
use crate::site::{Heights, Opened};
use crate::space::Rect;
use crate::{Error, Result, in_parallel};

/// A void is taken as a pit this deep, which makes the triangles follow its rim.
const PIT_M: f32 = -1e9;

#[derive(Default)]
pub struct Tin {
    /// In scene coordinates. One in a void has a height of NaN.
    pub vertices: Vec<DVec3>,
    /// Anticlockwise from above. Together they cover a rectangle.
    pub triangles: Vec<[u32; 3]>,
    /// The farthest that any sample lies above or below them.
    pub error_m: f64,
    /// The DEMs that were read.
    pub dem: String,
}

impl Tin {
    /// Of a model: its ground and its objects together.
    pub const MOST_TRIANGLES: usize = 4_000_000;

    pub fn of(opened: &Opened, area: Rect, error_m: f64, progress: &Progress) -> Result<Self> {
        let site = opened.site.as_ref().filter(|site| site.heights_are != Heights::Absent).ok_or(Error::NoElevation)?;
        let terrain = Terrain::bare(opened, site, area).bounded()?;
        let net = terrain.net;
        if net.size().min_element() < 2 || !area.overlaps(site.extent()) {
            return Err(refusal(format!(
                "the area holds no cell of the ground, which is about {}",
                site.address(site.extent().center())
            )));
        }
        let (mut tin, mut indices, mut strip) = (Self::default(), FxHashMap::default(), Strip::default());
        let blocks = Net { last: net.last - 1, ..net }.blocks();
        progress.begin(blocks.len());
        for row in blocks.chunk_by(|a, b| a.y == b.y) {
            strip = Strip::read(&terrain, row, &strip)?;
            indices.retain(|at: &IVec2, _| at.y >= strip.first.y);
            for patch in in_parallel(row, |&block| progress.step().map(|()| strip.simplify(block, error_m))) {
                let (triangles, error_m) = patch?;
                let mut index_of = |at: IVec2| {
                    *indices.entry(at).or_insert_with(|| {
                        let height = Some(strip.height(at)).filter(|&it| it > f64::from(PIT_M)).unwrap_or(f64::NAN);
                        tin.vertices.push(net.to_scene(at.as_dvec2()).extend(height));
                        tin.vertices.len() as u32 - 1
                    })
                };
                // Rows run south, which mirrors a triangle.
                let triangles: Vec<_> = triangles.into_iter().map(|[a, b, c]| [a, c, b].map(&mut index_of)).collect();
                tin.triangles.extend(triangles);
                tin.error_m = tin.error_m.max(error_m);
            }
            if tin.triangles.len() > Self::MOST_TRIANGLES {
                return Err(refusal(
                    "the ground needs over 4 million triangles; allow more error, or choose less of it",
                ));
            }
        }
        if tin.solid().next().is_none() {
            return Err(refusal(format!("the area is all a void of {}", terrain.name)));
        }
        Ok(Self { dem: terrain.name, ..tin })
    }

    /// The triangles that touch no void.
    pub fn solid(&self) -> impl Iterator<Item = [u32; 3]> {
        self.triangles.iter().copied().filter(|it| it.iter().all(|&index| self.vertices[index as usize].is_finite()))
    }

    /// Of all that it covers.
    pub fn area(&self) -> Rect {
        Rect::around(self.vertices.iter().map(|at| at.truncate()))
    }

    pub fn lowest_m(&self) -> f64 {
        self.vertices.iter().map(|at| at.z).fold(f64::INFINITY, f64::min)
    }
}

/// The samples of one row of blocks, with those along their far sides.
#[derive(Default)]
struct Strip {
    first: IVec2,
    last: IVec2,
    heights: Vec<f32>,
}

impl Strip {
    /// A warped DEM may give a sample a little differently for two blocks, so each is taken only once.
    fn read(terrain: &Terrain, blocks: &[IVec2], above: &Self) -> Result<Self> {
        let [first, last] = [blocks[0], blocks[blocks.len() - 1] + 1].map(|it| it * SIDE);
        let [first, last] = [first, last].map(|it| it.clamp(terrain.net.first, terrain.net.last));
        let read = in_parallel(blocks, |&block| terrain.aproned(block, 1)).into_iter().collect::<Result<Vec<_>>>()?;
        let height = |at: IVec2| {
            let column = ((block_of(at).x - blocks[0].x) as usize).min(blocks.len() - 1);
            let within = at - blocks[column] * SIDE + 1;
            let own = Some(read[column][(within.y * (SIDE + 2) + within.x) as usize]).filter(|it| it.is_finite());
            if at.y == first.y && !above.heights.is_empty() { above.height(at) as f32 } else { own.unwrap_or(PIT_M) }
        };
        let samples = (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
        Ok(Self { first, last, heights: samples.map(height).collect() })
    }

    fn height(&self, at: IVec2) -> f64 {
        let within = at - self.first;
        self.heights[(within.y * (self.last.x - self.first.x + 1) + within.x) as usize].into()
    }

    /// A block's triangles, and the error that is left in them.
    fn simplify(&self, block: IVec2, error_m: f64) -> (Vec<[IVec2; 3]>, f64) {
        let [min, max] = [block, block + 1].map(|it| (it * SIDE).clamp(self.first, self.last));
        let (east, south) = (min.with_x(max.x), min.with_y(max.y));
        let mut wanted = vec![min, east, south, max];
        for side in [[min, east], [south, max], [min, south], [east, max]] {
            self.split(side, error_m, &mut wanted);
        }
        let (mut mesh, mut sound, mut worst_m) =
            (DelaunayTriangulation::<Point2<f64>>::new(), FxHashSet::default(), 0.0);
        loop {
            for at in wanted.drain(..) {
                mesh.insert(Point2::new(at.x.into(), at.y.into())).expect("it is a whole number");
            }
            let corners =
                mesh.inner_faces().map(|face| face.positions().map(|at| IVec2::new(at.x as i32, at.y as i32)));
            let triangles: Vec<_> = corners.collect();
            for &triangle in &triangles {
                if !sound.contains(&triangle) {
                    match self.worst(triangle, [min, max]) {
                        (miss_m, at) if miss_m > error_m => wanted.push(at),
                        _ => _ = sound.insert(triangle),
                    }
                }
            }
            if wanted.is_empty() {
                triangles.iter().for_each(|&it| worst_m = self.worst(it, [min - 1, max + 1]).0.max(worst_m));
                return (triangles, worst_m);
            }
        }
    }

    /// Douglas and Peucker's method, along a row or a column.
    fn split(&self, [from, to]: [IVec2; 2], error_m: f64, kept: &mut Vec<IVec2>) {
        let (step, count, start_m) = ((to - from).signum(), (to - from).element_sum(), self.height(from));
        let slope = (self.height(to) - start_m) / f64::from(count);
        let miss = |index: i32| ((self.height(from + step * index) - start_m - slope * f64::from(index)).abs(), index);
        if let Some((_, index)) = (1..count).map(miss).max_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 > error_m) {
            let at = from + step * index;
            kept.push(at);
            [[from, at], [at, to]].into_iter().for_each(|half| self.split(half, error_m, kept));
        }
    }

    /// The sample that is farthest from a triangle, of those strictly between two corners.
    fn worst(&self, corners: [IVec2; 3], [min, max]: [IVec2; 2]) -> (f64, IVec2) {
        let ([a, b, c], heights) = (corners, DVec3::from(corners.map(|at| self.height(at))));
        let (first, last) = (a.min(b).min(c).max(min + 1), a.max(b).max(c).min(max - 1));
        let side = |from: IVec2, to: IVec2, at: IVec2| I64Vec2::from(to - from).perp_dot((at - from).into()) as f64;
        let (doubled_area, mut worst) = (side(a, b, c), (0.0, a));
        for at in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))) {
            let weights = DVec3::new(side(b, c, at), side(c, a, at), side(a, b, at));
            if weights.min_element() >= 0.0 && !corners.contains(&at) {
                let miss_m = (weights.dot(heights - self.height(at)) / doubled_area).abs();
                worst = if miss_m > worst.0 { (miss_m, at) } else { worst };
            }
        }
        worst
    }
}
