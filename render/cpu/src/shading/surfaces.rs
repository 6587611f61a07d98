//! Reads what a packet's pixels show: the terrain's from its tiles, and the objects' from the G-buffer.

use escarp_core::BLOCK_CELLS;
use escarp_tiles::{BORDER, TEXELS};

use crate::frame::CpuFrame;
use crate::raster::{BlockTextures, GBufferBand, MappedTile, SurfaceId};
use crate::shaders::{SurfaceDetail, Water};
use crate::simd::*;

/// The width of the imagery's texels where there is no imagery, and so none that has detail of its own.
const NO_IMAGERY_TEXEL_M: f32 = 1e5;

/// A packet's pixels while they are shaded. Each step fills in some of the fields.
#[derive(Clone, Copy)]
pub struct ShadedPacket<S: Simd> {
    /// The left column.
    pub x: usize,
    pub pixel: Vector<S, 2>,
    pub is_sky: Mask<S>,
    pub is_terrain: Mask<S>,
    /// Trees count as objects.
    pub is_object: Mask<S>,
    pub is_foliage: Mask<S>,
    pub relative: Vector<S, 3>,
    pub pixel_m: Floats<S>,
    pub normal: Vector<S, 3>,
    /// Premultiplied sRGB. Where terrain is not opaque here, its materials or the elevation ramp show through.
    pub color: Vector<S, 4>,
    pub gloss: Floats<S>,
    pub convexity: Floats<S>,
    pub imagery_texel_m: Floats<S>,
    /// The fraction that a layer of water covers.
    pub water_coverage: Floats<S>,
    pub water: Water<S>,
    /// Whether a pixel shows the water level in front of its own surface.
    pub is_flooded: Mask<S>,
    pub sun_visibility: Floats<S>,
    pub ambient: Vector<S, 4>,
    pub surface: SurfaceDetail<S>,
    /// The light that leaves the surface toward the eye.
    pub radiance: Vector<S, 3>,
}

impl<S: Simd> ShadedPacket<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (no, zero, origin) = (Mask::splat(simd, false), splat(simd, 0.0), Vector::zero(simd));
        Self {
            x: 0,
            pixel: Vector::zero(simd),
            is_sky: no,
            is_terrain: no,
            is_object: no,
            is_foliage: no,
            relative: origin,
            pixel_m: zero,
            normal: origin,
            color: Vector::zero(simd),
            gloss: zero,
            convexity: zero,
            imagery_texel_m: zero,
            water_coverage: zero,
            water: Water { coverage: zero, relative: origin, depth_m: zero },
            is_flooded: no,
            sun_visibility: zero,
            ambient: Vector::zero(simd),
            surface: SurfaceDetail { albedo: origin, normal: origin },
            radiance: origin,
        }
    }

    /// Replaces the packet by the one whose top left pixel is at `x` and `y`.
    #[simd]
    pub fn read(
        &mut self,
        frame: &CpuFrame<S>,
        textures: &[BlockTextures],
        g_buffer: &GBufferBand<S>,
        x: usize,
        y: usize,
    ) {
        let index = g_buffer.area.packet_index(x, y);
        let visible = &g_buffer.packets[index];
        self.x = x;
        self.pixel = pixel_centers(frame.simd, x, y);
        self.is_sky = visible.surface.simd_eq(SurfaceId::SKY);
        self.is_terrain = visible.surface.simd_ge(SurfaceId::TERRAIN);
        self.is_object = visible.surface.simd_ge(SurfaceId::OBJECT) & !self.is_terrain;
        self.is_foliage = visible.surface.simd_eq(SurfaceId::FOLIAGE);
        self.relative = unproject(frame, self.pixel, visible.depth);
        self.pixel_m = frame.pixel_m(self.relative);
        self.normal = frame.vector([0.0, 0.0, 1.0]);
        self.color = frame.vector([0.0, 0.0, 0.0, 1.0]);
        [self.gloss, self.convexity, self.water_coverage] = [frame.splat(0.0); 3];
        self.imagery_texel_m = frame.splat(NO_IMAGERY_TEXEL_M);

        let (mut terrain_depth, mut terrain_xy) = (visible.depth, self.relative.truncate());
        let is_other = !(self.is_sky | self.is_terrain);
        if let Some(objects) = g_buffer.objects.get(index).filter(|_| is_other.any_true()) {
            let color = unpack_color(objects.color);
            self.color.set(is_other, color.truncate().extend(frame.splat(1.0)));
            self.gloss = color[3].masked(is_other);
            self.normal.set(is_other, unpack_color(objects.normal).truncate() * 2.0 - 1.0);
            terrain_depth = objects.terrain_depth;
            terrain_xy = unproject(frame, self.pixel, terrain_depth).truncate();
        }
        let footprint = terrain_footprint(frame, terrain_xy, terrain_depth);
        let mut unread = self.is_terrain;
        while let Some(lane) = set_lanes(unread).next() {
            let has_textures = visible.surface.simd_eq(visible.surface[lane]);
            self.read_terrain(
                frame,
                &textures[(visible.surface[lane] - SurfaceId::TERRAIN) as usize],
                has_textures,
                footprint,
            );
            unread &= !has_textures;
        }
    }

    #[inline(always)]
    fn read_terrain(&mut self, frame: &CpuFrame<S>, textures: &BlockTextures, lanes: Mask<S>, footprint: Vector<S, 3>) {
        let shaders = &frame.shaders;
        let xy = self.relative.truncate();
        let filter_width_m = shaders.single_tap_filter_width(footprint);
        let slope_texel = textures.slope_map.sample(frame, xy, filter_width_m);
        let mut color = Vector::zero(frame.simd);
        if let Some(imagery) = &textures.imagery {
            color = match frame.plan.quality.taps {
                1 => imagery.sample(frame, xy, filter_width_m),
                _ => sample_anisotropic(frame, imagery, xy, footprint, lanes),
            };
            self.imagery_texel_m = lanes.select(frame.splat(imagery.cells_per_m.recip()), self.imagery_texel_m);
        }
        if let Some(paint) = &textures.paint {
            let paint = paint.sample(frame, xy, filter_width_m);
            color = color.mul_add(1.0 - paint[3], paint);
        }
        if let Some(water) = &textures.water {
            let coverage = shaders
                .sharpen_shoreline(water.sample(frame, xy, filter_width_m)[3], filter_width_m * water.cells_per_m);
            self.water_coverage = lanes.select(coverage, self.water_coverage);
        }
        if frame.plan.shows_overlay {
            color = apply_debug_overlay(frame, textures, self.relative, color);
        }
        self.color.set(lanes, color);
        self.normal.set(lanes, shaders.normal_from_slope_map(slope_texel));
        self.convexity = lanes.select(shaders.signed_texel(slope_texel)[3], self.convexity);
    }
}

/// The sky is given a finite position, so that its lanes hold no infinity.
#[inline(always)]
fn unproject<S: Simd>(frame: &CpuFrame<S>, pixel: Vector<S, 2>, depth: Floats<S>) -> Vector<S, 3> {
    let sky_depth = if frame.plan.viewpoint.is_orthographic() { 0.0 } else { 1.0 };
    frame.shaders.unproject(pixel, depth.simd_eq(0.0).select(frame.splat(sky_depth), depth))
}

/// Each pixel's footprint on the map, from the positions of its neighbours. A neighbour that shows the sky adds nothing.
#[inline(always)]
fn terrain_footprint<S: Simd>(frame: &CpuFrame<S>, Vector([x, y]): Vector<S, 2>, depth: Floats<S>) -> Vector<S, 3> {
    let [has_column, has_row] = [swap_columns(depth).simd_gt(0.0), swap_rows(depth).simd_gt(0.0)];
    let per_column = Vector([(swap_columns(x) - x).masked(has_column), (swap_columns(y) - y).masked(has_column)]);
    let per_row = Vector([(swap_rows(x) - x).masked(has_row), (swap_rows(y) - y).masked(has_row)]);
    frame.shaders.pixel_footprint(per_column, per_row)
}

#[simd]
fn sample_anisotropic<S: Simd>(
    frame: &CpuFrame<S>,
    tile: &MappedTile,
    xy: Vector<S, 2>,
    footprint: Vector<S, 3>,
    lanes: Mask<S>,
) -> Vector<S, 4> {
    let Vector([filter_width_m, taps]) = frame.shaders.anisotropic_filtering(footprint);
    let axis = frame.shaders.anisotropic_axis(footprint, frame.splat(tile.cells_per_m));
    let mut sum = Vector::zero(frame.simd);
    for tap in 0..taps.range(lanes)[1] as u32 {
        let tap = tap as f32 + 0.5;
        let texel = tile.sample(frame, axis.mul_add(tap / taps - 0.5, xy), filter_width_m);
        sum = texel.mul_add(taps.recip().masked(taps.simd_gt(tap)), sum);
    }
    sum
}

#[simd]
fn apply_debug_overlay<S: Simd>(
    frame: &CpuFrame<S>,
    textures: &BlockTextures,
    relative: Vector<S, 3>,
    color: Vector<S, 4>,
) -> Vector<S, 4> {
    let [block, tile] = [textures.block.key, textures.block.slope_map.key];
    let in_tile = textures.slope_map.position(relative.truncate());
    let block_corner = ((block.corner() - tile.corner()) / tile.cell()).as_vec2();
    let cell = (in_tile - frame.vector(block_corner)) * (tile.cell() * BLOCK_CELLS as f64 / block.span()) as f32;
    let uv = (in_tile + BORDER as f32) * (TEXELS as f32).recip();
    let is_prefetched = Mask::splat(frame.simd, textures.block.is_prefetched);
    let height = frame.shaders.true_height(relative);
    frame.shaders.apply_debug_overlay(color, height, cell, uv, frame.splat(block.level as f32), is_prefetched)
}
