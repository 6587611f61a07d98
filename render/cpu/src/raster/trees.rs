//! Rasterises trees as impostors, as `shaders/trees.wgsl` does.

use std::ops::RangeInclusive;

use escarp_plan::ObjectShading;
use escarp_plan::materials::{IMPOSTOR_HALF_WIDTH, IMPOSTOR_SIZE};
use glam::Vec4;
use rayon::prelude::*;

use super::triangles::{Corners, Fragments, ScreenTriangles};
use super::{BandArea, BandLists, Faces, GBufferBand, SurfaceId, rasterize};
use crate::frame::CpuFrame;
use crate::shaders::TreeQuad;
use crate::simd::*;
use crate::textures::{RepeatingTextures, tree_impostors};

pub struct BinnedTrees(BandLists<TreeInstance>);

#[derive(Clone, Copy)]
struct TreeInstance {
    /// The index of the plan's instance.
    index: u32,
    /// The crown's radius, in tree heights.
    radius: f32,
}

/// Up to 16 trees, one in each lane.
struct PlacedTrees<S: Simd> {
    /// In offset coordinates.
    center: Vector<S, 3>,
    height_m: Floats<S>,
    tint: Vector<S, 4>,
    quad: TreeQuad<S>,
    /// The two triangles of each quad.
    halves: [Corners<S>; 2],
}

impl BinnedTrees {
    pub fn new<S: Simd>(frame: &CpuFrame<S>, whole: BandArea) -> Self {
        let batches = frame.plan.objects.batches.iter().filter(|batch| batch.shading == ObjectShading::Foliage);
        let trees = batches.flat_map(|batch| {
            let radius = batch.mesh.vertices[0].position.x.abs();
            batch.instances.clone().map(move |index| TreeInstance { index, radius })
        });
        let trees: Vec<_> = trees.collect();
        let visible = trees.par_chunks(LANES).with_min_len(16).fold(Vec::new, |mut visible, trees| {
            add_visible_trees(frame, trees, whole, &mut visible);
            visible
        });
        Self(BandLists::new(whole, visible.collect::<Vec<_>>().into_iter().flatten()))
    }

    #[simd]
    pub fn draw<S: Simd>(&self, frame: &CpuFrame<S>, band: &mut GBufferBand<S>) {
        for trees in self.0.of(band.area).chunks(LANES) {
            let Some(impostors) = tree_impostors(!frame.is_quick()) else { return };
            let placed = PlacedTrees::new(frame, trees);
            for corners in &placed.halves {
                rasterize(
                    corners,
                    first_lanes(frame.simd, trees.len()),
                    band.area,
                    Faces::Both,
                    #[inline(always)]
                    |fragments| {
                        let reach_m = frame.splat(IMPOSTOR_HALF_WIDTH * placed.height_m[fragments.triangle]);
                        if band
                            .depth_test(&fragments, frame.shaders.depth_before_quad(fragments.depth, reach_m))
                            .any_true()
                        {
                            placed.shade(frame, impostors, fragments, band);
                        }
                    },
                );
            }
        }
    }
}

#[simd]
fn add_visible_trees<S: Simd>(
    frame: &CpuFrame<S>,
    trees: &[TreeInstance],
    whole: BandArea,
    visible: &mut Vec<(TreeInstance, RangeInclusive<u32>)>,
) {
    let [first, second] = &PlacedTrees::new(frame, trees).halves;
    let is_tree = first_lanes(frame.simd, trees.len());
    let halves = [
        ScreenTriangles::new(first, is_tree, whole, Faces::Both),
        ScreenTriangles::new(second, is_tree, whole, Faces::Both),
    ];
    let [mut top, mut bottom] = [frame.splat(f32::MAX), frame.splat(0.0)];
    for half in &halves {
        let [first_row, last_row] = half.row_limits();
        top = half.may_show().select(top.min(first_row), top);
        bottom = half.may_show().select(bottom.max(last_row), bottom);
    }
    visible.extend(set_lanes(top.simd_le(bottom)).map(|lane| (trees[lane], top[lane] as u32..=bottom[lane] as u32)));
}

impl<S: Simd> PlacedTrees<S> {
    #[simd]
    fn new(frame: &CpuFrame<S>, trees: &[TreeInstance]) -> Self {
        let Vector([x, y, z, height_m, radius, red, green, blue, species]) =
            Vector::from_items(frame.simd, trees, |tree| {
                let instance = &frame.plan.objects.instances[tree.index as usize];
                let [x, y, z] = instance.offset_from_mesh.map(|row| Vec4::from(row).dot(Vec4::new(0.0, 0.0, 0.5, 1.0)));
                let [red, green, blue] = instance.tint.map(f32::from);
                [x, y, z, instance.offset_from_mesh[2][2], tree.radius, red, green, blue, instance.variant.into()]
            });
        let center = Vector([x, y, z]);
        let tint = Vector([red, green, blue, species]) * (1.0 / 255.0);
        let quad = frame.shaders.tree_quad(center, height_m, radius, tint);
        let right = quad.axes.col(0) * (quad.half_size[0] * height_m);
        let up = quad.axes.col(1) * (quad.half_size[1] * height_m);
        let mut corners = [tint; 4];
        for (corner, [across, along]) in corners.iter_mut().zip([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]) {
            *corner = frame.project(frame.shaders.relative_from_offset(center + right * across + up * along));
        }
        let [a, b, c, d] = corners;
        Self { center, height_m, tint, quad, halves: [[a, b, c], [a, c, d]] }
    }

    #[simd]
    fn shade(
        &self,
        frame: &CpuFrame<S>,
        impostors: &RepeatingTextures,
        mut fragments: Fragments<S>,
        band: &mut GBufferBand<S>,
    ) {
        let shaders = &frame.shaders;
        let lane = fragments.triangle;
        let [right, up, toward_eye] = self.quad.axes.0.each_ref().map(|axis| axis.lane(lane));
        let axes = Matrix([frame.vector(right), frame.vector(up), frame.vector(toward_eye)]);
        let height_m = self.height_m[lane];
        let relative = shaders.unproject(pixel_centers(frame.simd, fragments.x, fragments.y), fragments.plane_depth);
        let from_center = shaders.offset_from_relative(relative) - frame.vector(self.center.lane(lane));
        let position = Vector([from_center.dot(axes.col(0)), from_center.dot(axes.col(1))]) * height_m.recip();

        let mip = (self.quad.mip[lane] + frame.uniforms.mip_rounding) as u32;
        let uv = shaders.impostor_uv(position * frame.vector([self.quad.mirror[lane], 1.0]), frame.splat(mip as f32));
        let filter_width = frame.splat((1 << mip) as f32 / IMPOSTOR_SIZE.x as f32);
        let layer = frame.splat(self.quad.layer[lane]);
        let next_weight = shaders.next_view_weight(layer)[0];
        let mut impostor = Vector::zero(frame.simd);
        for (view, weight) in [(0.0, 1.0 - next_weight), (1.0, next_weight)] {
            if weight > 0.0 {
                impostor = impostor + impostors.sample(layer.floor() + view, uv, filter_width) * weight;
            }
        }
        fragments.is_covered &= shaders.is_tree_covered(impostor[3]);
        if fragments.is_covered.any_true() {
            let surface = shaders.tree_surface(impostor, position, axes, frame.vector(self.tint.lane(lane)).truncate());
            fragments.depth = shaders.depth_before_quad(fragments.depth, surface.depth * height_m);
            fragments.is_covered = band.depth_test(&fragments, fragments.depth);
            band.write_object(&fragments, SurfaceId::FOLIAGE, surface.color.extend(frame.splat(0.0)), surface.normal);
        }
    }
}
