//! A band of rows, its G-buffer, and the lists of what each band draws.

use std::ops::RangeInclusive;

use super::triangles::Fragments;
use crate::simd::*;

/// A band's G-buffer fits a core's own cache, and a picture has enough bands to share between the cores.
pub const BAND_ROWS: usize = 32;

/// Whole rows of an image. Its width and its number of rows are whole numbers of packets.
#[derive(Clone, Copy)]
pub struct BandArea {
    pub top: usize,
    pub rows: usize,
    pub width: usize,
}

impl BandArea {
    pub fn new(index: usize, pixel_count: usize, width: usize) -> Self {
        Self { top: index * BAND_ROWS, rows: pixel_count / width, width }
    }

    pub fn packet_count(self) -> usize {
        self.rows * self.width / LANES
    }

    /// The top left pixel of each packet, row by row.
    #[inline(always)]
    pub fn packets(self) -> impl Iterator<Item = (usize, usize)> {
        let rows = (self.top..self.top + self.rows).step_by(PACKET_HEIGHT);
        rows.flat_map(move |y| (0..self.width).step_by(PACKET_WIDTH).map(move |x| (x, y)))
    }

    /// The index in the band of the packet whose top left pixel this is.
    #[inline(always)]
    pub fn packet_index(self, x: usize, y: usize) -> usize {
        ((y - self.top) / PACKET_HEIGHT * self.width + x) / PACKET_WIDTH
    }

    #[inline(always)]
    pub fn pixel_index(self, x: usize, y: usize) -> usize {
        (y - self.top) * self.width + x
    }
}

/// For each band of an image, the items that reach it, in their original order.
pub struct BandLists<T>(Vec<Vec<T>>);

impl<T: Copy> BandLists<T> {
    /// Each item comes with the rows that it reaches.
    pub fn new(whole: BandArea, items: impl IntoIterator<Item = (T, RangeInclusive<u32>)>) -> Self {
        let mut lists = vec![Vec::new(); whole.rows.div_ceil(BAND_ROWS)];
        for (item, rows) in items {
            let bands = lists.iter_mut().take(*rows.end() as usize / BAND_ROWS + 1);
            bands.skip(*rows.start() as usize / BAND_ROWS).for_each(|list| list.push(item));
        }
        Self(lists)
    }

    pub fn of(&self, band: BandArea) -> &[T] {
        &self.0[band.top / BAND_ROWS]
    }
}

/// The values that say what a pixel shows.
pub struct SurfaceId;

impl SurfaceId {
    pub const SKY: u32 = 0;
    pub const SKIRT: u32 = 1;
    pub const OBJECT: u32 = 2;
    pub const FOLIAGE: u32 = 3;
    /// Terrain has this value plus the index of its [`super::BlockTextures`].
    pub const TERRAIN: u32 = 4;
}

pub struct GBufferBand<S: Simd> {
    pub area: BandArea,
    pub packets: Vec<VisiblePacket<S>>,
    /// Empty until something other than terrain is drawn.
    pub objects: Vec<ObjectPacket<S>>,
}

#[derive(Clone, Copy)]
pub struct VisiblePacket<S: Simd> {
    /// Depth is reversed: greater is nearer, and the sky is zero.
    pub depth: Floats<S>,
    /// A [`SurfaceId`].
    pub surface: Words<S>,
}

/// What a skirt or an object has drawn. The terrain's colours and normals are read later, from its textures.
#[derive(Clone, Copy)]
pub struct ObjectPacket<S: Simd> {
    /// Four bytes: sRGB and the glossiness.
    pub color: Words<S>,
    /// Three bytes, from 0 for -1 to 255 for 1.
    pub normal: Words<S>,
    /// The depth before any object was drawn.
    pub terrain_depth: Floats<S>,
}

impl<S: Simd> GBufferBand<S> {
    #[simd]
    pub fn new(simd: S, area: BandArea) -> Self {
        let sky = VisiblePacket { depth: splat(simd, 0.0), surface: Words::splat(simd, SurfaceId::SKY) };
        Self { area, packets: vec![sky; area.packet_count()], objects: Vec::new() }
    }

    /// The fragments that are covered, and nearer at `depth` than what their pixels show.
    #[inline(always)]
    pub fn depth_test(&self, fragments: &Fragments<S>, depth: Floats<S>) -> Mask<S> {
        fragments.is_covered & depth.simd_gt(self.packets[self.area.packet_index(fragments.x, fragments.y)].depth)
    }

    /// Writes the depth and the surface of the fragments that are covered.
    #[inline(always)]
    pub fn write(&mut self, fragments: &Fragments<S>, surface: u32) {
        let packet = &mut self.packets[self.area.packet_index(fragments.x, fragments.y)];
        packet.depth = fragments.is_covered.select(fragments.depth, packet.depth);
        packet.surface = fragments.is_covered.select(Words::splat(packet.depth.simd, surface), packet.surface);
    }

    /// Like [`Self::write`], for a skirt or an object. `color` is sRGB and the glossiness.
    #[inline(always)]
    pub fn write_object(&mut self, fragments: &Fragments<S>, surface: u32, color: Vector<S, 4>, normal: Vector<S, 3>) {
        if self.objects.is_empty() {
            self.begin_objects(fragments.depth.simd);
        }
        self.write(fragments, surface);
        let packet = &mut self.objects[self.area.packet_index(fragments.x, fragments.y)];
        packet.color = fragments.is_covered.select(pack_color(color), packet.color);
        let normal = (normal * 0.5 + 0.5).extend(splat(color.token(), 0.0));
        packet.normal = fragments.is_covered.select(pack_color(normal), packet.normal);
    }

    #[cold]
    fn begin_objects(&mut self, simd: S) {
        let blank = Words::splat(simd, 0);
        let empty =
            |packet: &VisiblePacket<S>| ObjectPacket { color: blank, normal: blank, terrain_depth: packet.depth };
        self.objects = self.packets.iter().map(empty).collect();
    }
}
