//! Rasterises the meshes of buildings and models. They are binned in runs of 16 triangles, so a large mesh is not
//! transformed whole for every band, and a run that covers no pixel's centre is dropped before any band sees it.

use std::ops::{Range, RangeInclusive};

use escarp_plan::{ObjectBatch, ObjectShading};
use glam::{Mat4, Vec3};
use rayon::prelude::*;

use super::object_surface::TriangleSurface;
use super::triangles::{Corners, ScreenTriangles};
use super::{BandArea, BandLists, Faces, GBufferBand, SurfaceId, rasterize};
use crate::frame::CpuFrame;
use crate::simd::*;

/// One task of the binning takes up to this many instances of one run.
const INSTANCES_PER_TASK: u32 = 256;

pub struct BinnedObjects(BandLists<TriangleRun>);

/// Up to 16 consecutive triangles of one instance.
#[derive(Clone, Copy)]
struct TriangleRun {
    source: RunSource,
    instance: u32,
    /// A bit for each triangle that may cover a pixel.
    visible: u16,
}

/// Where a run is in the plan's meshes.
#[derive(Clone, Copy, PartialEq)]
struct RunSource {
    batch: u32,
    first_triangle: u32,
}

impl RunSource {
    /// The batch, and the vertex indices of the run's triangles.
    fn resolve<'a, S: Simd>(self, frame: &CpuFrame<'a, S>) -> (&'a ObjectBatch, &'a [[u32; 3]]) {
        let batch = &frame.plan.objects.batches[self.batch as usize];
        let triangles = &batch.mesh.levels[batch.level].indices.as_chunks().0[self.first_triangle as usize..];
        (batch, &triangles[..triangles.len().min(LANES)])
    }

    /// The triangles' corners in the mesh's coordinates.
    #[simd]
    fn corners<S: Simd>(self, frame: &CpuFrame<S>) -> [Vector<S, 3>; 3] {
        let (batch, triangles) = self.resolve(frame);
        let position = |index: u32| batch.mesh.vertices[index as usize].position.to_array();
        [0, 1, 2].map(|corner| Vector::from_items(frame.simd, triangles, |triangle| position(triangle[corner])))
    }
}

impl BinnedObjects {
    pub fn new<S: Simd>(frame: &CpuFrame<S>, whole: BandArea) -> Self {
        let mut tasks = Vec::new();
        let batches = (0..).zip(&frame.plan.objects.batches);
        for (index, batch) in batches.filter(|(_, batch)| batch.shading != ObjectShading::Foliage) {
            let triangle_count = batch.mesh.levels[batch.level].indices.len() as u32 / 3;
            for first in batch.instances.clone().step_by(INSTANCES_PER_TASK as usize) {
                let instances = first..batch.instances.end.min(first + INSTANCES_PER_TASK);
                let sources =
                    (0..triangle_count).step_by(LANES).map(|first_triangle| RunSource { batch: index, first_triangle });
                tasks.extend(sources.map(|source| (source, instances.clone())));
            }
        }
        let runs = tasks.into_par_iter().fold(Vec::new, |mut runs, (source, instances)| {
            add_visible_runs(frame, source, instances, whole, &mut runs);
            runs
        });
        Self(BandLists::new(whole, runs.collect::<Vec<_>>().into_iter().flatten()))
    }

    #[simd]
    pub fn draw<S: Simd>(&self, frame: &CpuFrame<S>, band: &mut GBufferBand<S>) {
        for runs in self.0.of(band.area).chunk_by(|run, next| run.source == next.source) {
            let in_mesh = runs[0].source.corners(frame);
            let (batch, triangles) = runs[0].source.resolve(frame);
            for run in runs {
                let instance = &frame.plan.objects.instances[run.instance as usize];
                let (relative, projected) = place(frame, &in_mesh, run.instance);
                let mut surface: Option<(usize, TriangleSurface)> = None;
                let is_active = Mask::from_bitmask(frame.simd, run.visible.into());
                rasterize(
                    &projected,
                    is_active,
                    band.area,
                    Faces::Both,
                    #[inline(always)]
                    |mut fragments| {
                        fragments.is_covered = band.depth_test(&fragments, fragments.depth);
                        if !fragments.is_covered.any_true() {
                            return;
                        }
                        let lane = fragments.triangle;
                        surface.take_if(|(last_lane, _)| *last_lane != lane);
                        let (_, surface) = surface.get_or_insert_with(|| {
                            let corners = [0, 1, 2].map(|corner| Vec3::from(relative[corner].lane(lane)));
                            (
                                lane,
                                TriangleSurface::new(
                                    &frame.uniforms.globals,
                                    batch,
                                    instance,
                                    triangles[lane],
                                    corners,
                                ),
                            )
                        });
                        let (color, normal) = surface.shade(frame, &mut fragments);
                        band.write_object(&fragments, SurfaceId::OBJECT, color, normal);
                    },
                );
            }
        }
    }
}

#[simd]
fn add_visible_runs<S: Simd>(
    frame: &CpuFrame<S>,
    source: RunSource,
    instances: Range<u32>,
    whole: BandArea,
    runs: &mut Vec<(TriangleRun, RangeInclusive<u32>)>,
) {
    let in_mesh = source.corners(frame);
    let is_triangle = first_lanes(frame.simd, source.resolve(frame).1.len());
    for instance in instances {
        let triangles = ScreenTriangles::new(&place(frame, &in_mesh, instance).1, is_triangle, whole, Faces::Both);
        let visible = triangles.may_show().to_bitmask() as u16;
        if visible != 0 {
            runs.push((TriangleRun { source, instance, visible }, triangles.rows()));
        }
    }
}

/// The corners of an instance's triangles in relative coordinates, and after projection.
#[inline(always)]
fn place<S: Simd>(frame: &CpuFrame<S>, in_mesh: &[Vector<S, 3>; 3], instance: u32) -> ([Vector<S, 3>; 3], Corners<S>) {
    let [x, y, z] = frame.plan.objects.instances[instance as usize].offset_from_mesh;
    let offset_from_mesh = Mat4::from_cols_array_2d(&[x, y, z, [0.0; 4]]).transpose();
    let mut relative = *in_mesh;
    for corner in &mut relative {
        *corner = frame.shaders.relative_from_offset(corner.transformed(&offset_from_mesh).truncate());
    }
    (relative, [frame.project(relative[0]), frame.project(relative[1]), frame.project(relative[2])])
}
