//! Heights or colours on a lattice, which any thread can read windows of.
//!
//! A file is a [`Sheet`]. A layer's sheets are joined into as few [`Raster`]s as their lattices
//! allow, which is nearly always one, and those are its [`Mosaic`].

mod claim;
mod colors;
mod elevation;
mod fill;
mod georeference;
mod joining;
mod mosaic;
mod opening;
mod patch;
mod placed;
mod reading;
mod shapes;
mod sheet;
mod surface;
mod survey;
mod unpack;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(crate) use claim::Claim;
pub use georeference::Position;
use glam::{DAffine2, DVec2, UVec2};
pub use mosaic::Mosaic;
use parking_lot::Mutex;
pub(crate) use patch::{Patch, Sample, Window};
pub use placed::Placed;
pub(super) use sheet::{Sheet, open_dataset};
pub use survey::VoidHint;

use crate::Result;
use crate::scene::Role;
use crate::space::{Crs, Rect};

/// Samples along the longer side of a sketch.
const SKETCH_SIDE: u32 = 1024;
/// A tile at a pole spans every longitude. Past this many pixels, it skips columns.
const LARGEST_PATCH: u32 = 1 << 24;

pub struct Raster {
    /// Of its layer.
    pub path: PathBuf,
    pub size: UVec2,
    pub crs: Crs,
    /// Pixel coordinates run from the outer corner of the first pixel.
    pub map_from_pixel: DAffine2,
    /// Whether the file says nothing of where it lies, as a heightmap or its picture may.
    pub is_bare: bool,
    /// What a DEM's heights are rounded to; zero if they are not.
    pub height_step_m: f64,
    pub(crate) layout: Layout,
    /// Text that changes whenever the values that are read would.
    pub(crate) fingerprint: String,
    /// A number that was read as a height, and looks like the mark of a void.
    pub(crate) suspect: Arc<OnceLock<f32>>,
    content: Content,
    interpolated: OnceLock<Result<Arc<Self>>>,
}

/// What reading costs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    /// If the file is stored in strips so wide that it is best read in whole rows, a row's size.
    pub strip_row_bytes: Option<usize>,
    pub is_remote: bool,
    /// If there are no overviews, the side of the sketch that stands in for them.
    sketch_side: Option<u32>,
}

impl Layout {
    /// That of two sheets together. Overviews are of no use then, as a coarse tile would open every file again.
    fn beside(self, other: Self) -> Self {
        let side = |it: Self| it.sketch_side.unwrap_or(SKETCH_SIDE);
        let strip_row_bytes = self.strip_row_bytes.max(other.strip_row_bytes);
        Self { strip_row_bytes, is_remote: self.is_remote, sketch_side: Some(side(self).min(side(other))) }
    }
}

/// How closely pixels are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    /// At least one in this many.
    pub step: f64,
    /// Whether a much coarser sketch will do.
    pub is_stand_in: bool,
}

impl Sampling {
    pub const EVERY_PIXEL: Self = Self { step: 1.0, is_stand_in: false };
}

enum Content {
    Heights(Pixels<f32>),
    Colors(Pixels<[u8; 4]>),
}

/// Reads a window as so many values, skipping pixels if that is fewer.
type Read<T> = dyn Fn(Window, UVec2) -> Result<Vec<T>> + Send + Sync;

struct Pixels<T> {
    read: Box<Read<T>>,
    /// A sparse read of the whole.
    sketch: Mutex<Option<Arc<Patch<T>>>>,
}

impl<T> Pixels<T> {
    fn new(read: impl Fn(Window, UVec2) -> Result<Vec<T>> + Send + Sync + 'static) -> Self {
        Self { read: Box::new(read), sketch: Mutex::default() }
    }
}

impl Pixels<f32> {
    /// From rows of heights in memory.
    fn held(values: Vec<f32>, size: UVec2) -> Self {
        let all = Patch { values, size, window: Window { corner: UVec2::ZERO, size } };
        Self::new(move |window, size| Ok(window.centres(size).map(|pixel| all.at(pixel.as_ivec2())).collect()))
    }
}

impl Raster {
    /// `origin` is text that changes whenever `content` would.
    fn new(path: &Path, crs: Crs, map_from_pixel: DAffine2, size: UVec2, origin: &str, content: Content) -> Self {
        Self {
            path: path.to_owned(),
            fingerprint: format!("{origin} {crs:?} {map_from_pixel:?} {size}"),
            size,
            crs,
            map_from_pixel,
            is_bare: false,
            height_step_m: 0.0,
            layout: Layout::default(),
            suspect: Arc::default(),
            content,
            interpolated: OnceLock::new(),
        }
    }

    /// Level ground whose outermost samples span a rectangle.
    pub(crate) fn level(path: &Path, crs: Crs, in_map: Rect, height_m: f32) -> Self {
        const CELLS: f64 = 256.0;
        let cells = (in_map.size() / in_map.size().max_element() * CELLS).round().max(DVec2::ONE);
        let pixel = in_map.size() / cells * DVec2::new(1.0, -1.0);
        let map_from_pixel = DAffine2::from_scale_angle_translation(pixel, 0.0, in_map.corners()[3] - pixel / 2.0);
        let heights = Pixels::new(move |_, size: UVec2| Ok(vec![height_m; size.element_product() as usize]));
        let origin = format!("level {height_m}");
        Self::new(path, crs, map_from_pixel, cells.as_uvec2() + 1, &origin, Content::Heights(heights))
    }

    /// A picture of one colour that lies on this raster.
    pub(crate) fn painted(&self, color: [u8; 4]) -> Self {
        let colors = Pixels::new(move |_, size: UVec2| Ok(vec![color; size.element_product() as usize]));
        Self::new(
            &self.path,
            self.crs.clone(),
            self.map_from_pixel,
            self.size,
            &format!("{color:?}"),
            Content::Colors(colors),
        )
    }

    pub fn role(&self) -> Role {
        match self.content {
            Content::Heights(_) => Role::Elevation,
            Content::Colors(_) => Role::Imagery,
        }
    }

    /// How many cells each pixel of a DEM is cut into along a side. The edge of the ground is drawn to
    /// within about a cell, which would show on one of only a few.
    pub(crate) fn subdivision(&self) -> f64 {
        let is_tiny = self.role() == Role::Elevation && self.size.max_element() < 32;
        if is_tiny { (128 / self.size.max_element().next_power_of_two()).into() } else { 1.0 }
    }

    /// The outer edge, in pixel coordinates.
    pub fn pixel_rect(&self) -> Rect {
        Rect { min: DVec2::ZERO, max: self.size.as_dvec2() }
    }

    /// The rectangle through the outermost samples, in pixel coordinates. A lone row or column spans its pixels.
    pub fn sample_rect(&self) -> Rect {
        let inset = (self.size.as_dvec2() - 1.0).min(DVec2::splat(0.5));
        Rect { min: inset, max: self.size.as_dvec2() - inset }
    }

    /// The heights about `pixels`. Imagery has none.
    pub(crate) fn heights(&self, pixels: Rect, sampling: Sampling) -> Result<Option<Arc<Patch<f32>>>> {
        if let Content::Heights(heights) = &self.content { self.patch(heights, pixels, sampling) } else { Ok(None) }
    }

    /// The colours about `pixels`. A DEM has none.
    pub(crate) fn colors(&self, pixels: Rect, sampling: Sampling) -> Result<Option<Arc<Patch<[u8; 4]>>>> {
        if let Content::Colors(colors) = &self.content { self.patch(colors, pixels, sampling) } else { Ok(None) }
    }

    fn patch<T>(&self, from: &Pixels<T>, pixels: Rect, sampling: Sampling) -> Result<Option<Arc<Patch<T>>>> {
        let read = |window: Window, step: f64| {
            let size = (window.size.as_dvec2() / step).ceil().as_uvec2();
            let size = size.with_x(size.x.min(LARGEST_PATCH / size.y).max(1));
            Ok(Arc::new(Patch { values: (from.read)(window, size)?, size, window }))
        };
        if !pixels.overlaps(self.pixel_rect()) {
            return Ok(None);
        }
        let sketch_step = self.layout.sketch_side.map(|side| f64::from(self.size.max_element()) / f64::from(side));
        let will_do = |&step: &f64| sampling.step > 1.0 && (sampling.is_stand_in || step <= sampling.step);
        if let Some(step) = sketch_step.filter(will_do) {
            let mut sketch = from.sketch.lock();
            if sketch.is_none() {
                *sketch = Some(read(Window { corner: UVec2::ZERO, size: self.size }, step.max(1.0))?);
            }
            return Ok(sketch.clone());
        }
        let pixels = pixels.intersection(self.pixel_rect());
        let corner = pixels.min.floor().as_uvec2();
        read(Window { corner, size: pixels.max.ceil().as_uvec2() - corner }, sampling.step).map(Some)
    }
}
