//! A drawn picture, and its binary message: the length of a JSON header, the header, a JPEG, and the depths.

use std::io;

use escarp_plan::{PixelRegion, Viewpoint};
use glam::{DVec2, DVec3, U64Vec3};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use serde::Serialize;

use super::camera::PageCamera;
use super::depth::{DepthGrid, encode_depths};

/// The depths have a vertex about every this many CSS pixels, but no more than one in every four pixels of the picture.
const DEPTH_CELL_CSS_PX: f64 = 6.0;
const MIN_DEPTH_CELL_PX: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PictureKind {
    /// The whole view and a margin, at a size that the device and the link can keep up with.
    Moving,
    /// A small, very wide picture, which shows when the camera turns faster than pictures arrive.
    Surroundings,
    /// A patch of the view at rest, with one sample for each pixel.
    Sharp,
    /// A patch of the view at rest, with bounced light and several samples.
    Final,
}

#[derive(Serialize)]
pub struct PageLabel {
    pub text: String,
    pub anchor: DVec3,
    pub size_px: f32,
    pub is_raised: bool,
}

/// The terrain's heights around the eye, from which the page keeps its camera above the ground.
#[derive(Serialize)]
pub struct GroundGrid {
    /// The south-west point, in scene coordinates.
    pub corner: DVec2,
    pub step_m: f64,
    pub columns: u32,
    /// Row by row from the south.
    pub heights: Vec<Option<f64>>,
}

/// The part of the header that the render thread knows.
#[derive(Serialize)]
pub struct PictureFacts {
    pub kind: PictureKind,
    /// The serial number of the view.
    pub view: u32,
    /// The number of the scene's variant.
    pub content: u32,
    /// The number of patches of the same kind that follow.
    pub remaining: usize,
    pub camera: PageCamera,
    /// These replace the labels that the page has.
    pub labels: Option<Vec<PageLabel>>,
    pub ground: Option<GroundGrid>,
}

/// What was read back from a target, for the whole of the viewpoint's region.
pub struct DrawnPixels {
    pub viewpoint: Viewpoint,
    /// The number of pixels in one CSS pixel.
    pub scale: f64,
    pub colors: Vec<[u8; 4]>,
    pub depths: Vec<f32>,
}

pub struct DrawnPicture {
    pub facts: PictureFacts,
    pub pixels: DrawnPixels,
    /// The part to send. A patch is drawn with an overlap.
    pub kept: PixelRegion,
}

#[derive(Serialize)]
struct PictureHeader<'a> {
    #[serde(flatten)]
    facts: &'a PictureFacts,
    /// The view x and y of the top left and the bottom right corner, at a view z of one metre.
    window: [f64; 4],
    /// The mean colour of the top row.
    background: U64Vec3,
    depth: DepthGrid,
    jpeg_bytes: usize,
}

impl DrawnPicture {
    pub fn encode(&self, is_link_fast: bool) -> io::Result<Vec<u8>> {
        let DrawnPixels { viewpoint, scale, depths, .. } = &self.pixels;
        let colors = self.kept_colors();
        let jpeg = self.encode_colors(&colors, is_link_fast).map_err(io::Error::other)?;
        let cell_px = ((DEPTH_CELL_CSS_PX * scale) as u32).max(MIN_DEPTH_CELL_PX);
        let (depth, depth_bytes) = encode_depths(depths, viewpoint, self.kept, cell_px)?;
        let rect = self.kept.rect();
        let [top_left, bottom_right] =
            [rect.min, rect.max].map(|pixel| viewpoint.to_view(viewpoint.pixel_ray(pixel).at(1.0)));
        let top_row = colors[..self.kept.size.x as usize].iter();
        let sum: U64Vec3 = top_row.map(|&[red, green, blue, _]| U64Vec3::from([red, green, blue].map(u64::from))).sum();
        let header = serde_json::to_vec(&PictureHeader {
            facts: &self.facts,
            window: [top_left.x, top_left.y, bottom_right.x, bottom_right.y],
            background: sum / u64::from(self.kept.size.x),
            depth,
            jpeg_bytes: jpeg.len(),
        })?;
        Ok([&(header.len() as u32).to_le_bytes()[..], &header, &jpeg, &depth_bytes].concat())
    }

    fn kept_colors(&self) -> Vec<[u8; 4]> {
        let drawn = self.pixels.viewpoint.piece;
        let [left, top] = (self.kept.corner - drawn.corner).as_usizevec2().into();
        let rows = self.pixels.colors.chunks(drawn.size.x as usize).skip(top).take(self.kept.size.y as usize);
        rows.map(|row| &row[left..][..self.kept.size.x as usize]).collect::<Vec<_>>().concat()
    }

    fn encode_colors(&self, colors: &[[u8; 4]], is_link_fast: bool) -> Result<Vec<u8>, jpeg_encoder::EncodingError> {
        let [on_slow_link, on_fast_link] = match self.facts.kind {
            PictureKind::Moving | PictureKind::Surroundings => [62, 82],
            PictureKind::Sharp => [70, 86],
            PictureKind::Final => [85, 92],
        };
        let mut jpeg = Vec::new();
        let mut encoder = Encoder::new(&mut jpeg, if is_link_fast { on_fast_link } else { on_slow_link });
        // Chroma subsampling would blur thin coloured lines, unless the screen has very small pixels.
        let has_full_chroma = is_link_fast || (self.facts.kind == PictureKind::Final && self.pixels.scale < 1.5);
        encoder.set_sampling_factor(if has_full_chroma { SamplingFactor::F_1_1 } else { SamplingFactor::F_2_2 });
        encoder.encode(colors.as_flattened(), self.kept.size.x as u16, self.kept.size.y as u16, ColorType::Rgba)?;
        Ok(jpeg)
    }
}
