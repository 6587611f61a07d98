//! The images that frames are drawn into. Their sizes are rounded up to whole packets.

use std::sync::atomic::{AtomicU64, Ordering};

use escarp_plan::{DepthRange, TargetKind};
use glam::UVec2;

use crate::simd::{LANES, PACKET_HEIGHT, PACKET_WIDTH};

/// Premultiplied sRGB with alpha.
pub type Rgba = [u8; 4];

/// A target's last complete image as a window shows it: at the screen's resolution, and with its labels.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ScreenImage<'a> {
    pub size: UVec2,
    /// The number of pixels from the start of one row to the start of the next.
    pub stride: usize,
    /// Premultiplied sRGB with alpha, row by row from the top.
    pub pixels: &'a [[u8; 4]],
    /// Changes whenever the pixels do. No two images share a revision.
    pub revision: u64,
}

/// A value for each pixel, row by row.
pub struct PaddedImage<T> {
    pub size: UVec2,
    pub stride: usize,
    pub values: Vec<T>,
}

impl<T: Copy + Default> PaddedImage<T> {
    fn new(size: UVec2) -> Self {
        let stride = (size.x.max(1) as usize).next_multiple_of(PACKET_WIDTH);
        Self { size, stride, values: vec![T::default(); stride * (size.y as usize).next_multiple_of(PACKET_HEIGHT)] }
    }

    /// The rows without their padding.
    fn rows(&self) -> impl Iterator<Item = &[T]> {
        self.values.chunks_exact(self.stride).take(self.size.y as usize).map(|row| &row[..self.size.x as usize])
    }
}

/// What the pixels of a packet show, with a bit for each lane. The other pixels show the sky or a skirt.
#[derive(Clone, Copy, Default)]
pub struct PacketContents {
    pub terrain: u16,
    pub objects: u16,
}

pub struct CpuTarget {
    pub kind: TargetKind,
    /// The mean of the samples so far.
    pub image: PaddedImage<Rgba>,
    /// The last sample's depths, and what it showed in each packet.
    pub depths: PaddedImage<f32>,
    pub contents: Vec<PacketContents>,
    pub depth_range: Option<DepthRange>,
    /// The sum of the samples, for each byte of `image`. Empty until there is a second sample.
    pub sums: Vec<u16>,
    /// A downscaled target's image at the screen's resolution.
    pub enlarged: Option<PaddedImage<Rgba>>,
    revision: u64,
}

impl CpuTarget {
    pub fn new(size: UVec2, kind: TargetKind) -> Self {
        let image = PaddedImage::new(size);
        let enlarged = match kind {
            TargetKind::Downscaled { pixel_size } => Some(PaddedImage::new(size * pixel_size)),
            TargetKind::Opaque | TargetKind::TransparentSky => None,
        };
        let contents = vec![PacketContents::default(); image.values.len() / LANES];
        let depths = PaddedImage::new(size);
        Self { kind, image, depths, contents, depth_range: None, sums: Vec::new(), enlarged, revision: next_revision() }
    }

    pub fn mark_changed(&mut self) {
        self.revision = next_revision();
    }

    pub fn screen_image(&self) -> ScreenImage<'_> {
        let PaddedImage { size, stride, values } = self.enlarged.as_ref().unwrap_or(&self.image);
        ScreenImage { size: *size, stride: *stride, pixels: values, revision: self.revision }
    }

    pub fn read_pixels(&self) -> Vec<Rgba> {
        self.image.rows().collect::<Vec<_>>().concat()
    }

    /// The depths in the form that [`escarp_plan::Viewpoint::distance_m`] takes.
    pub fn read_depths(&self) -> impl Iterator<Item = f32> {
        self.depths.rows().flatten().map(|&depth| self.depth_range.map_or(depth, |range| range.to_readback(depth)))
    }

    /// The depths as [`escarp_plan::Backend::read_depths`] gives them.
    pub fn read_signed_depths(&self) -> Vec<f32> {
        let width = self.image.size.x as usize;
        let signed = |(index, depth): (usize, f32)| {
            let (x, y) = (index % width, index / width);
            let contents = self.contents[(y / PACKET_HEIGHT * self.image.stride + x) / PACKET_WIDTH];
            let lane = 1 << (y % PACKET_HEIGHT * PACKET_WIDTH + x % PACKET_WIDTH);
            match (contents.terrain & lane, contents.objects & lane) {
                (0, 0) => 0.0,
                (0, _) => -depth,
                _ => depth,
            }
        };
        self.read_depths().enumerate().map(signed).collect()
    }
}

fn next_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
