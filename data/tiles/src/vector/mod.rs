//! The tiles of vector layers. A tile holds lines, labels or 3D objects, ready to draw at the tile's level of detail.

mod item_overlay;
mod pens;
mod text;

use std::sync::Arc;

use glam::{DVec2, DVec3};
pub use item_overlay::{ItemOverlay, OverlayLine};
pub use pens::{FeaturePens, Pen};
pub use text::{Sprite, TextLayout, font_for, has_glyphs_for, load_fonts, rasterize_text};

use crate::InstanceGroup;

/// A tile represents its whole area. The tile is drawn until all its children are loaded and replace it.
pub struct VectorTile {
    pub content: VectorPayload,
    /// Which children have content. All are false if the children would add no detail to this tile.
    pub children: [bool; 4],
    /// How far the contents may extend beyond the tile's terrain.
    pub fringe: CullMargin,
}

/// What selection needs to know about a [`VectorTile`]. It is small, and is kept after the tile has been evicted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VectorTileSummary {
    /// See [`VectorTile::children`].
    pub children: [bool; 4],
    pub margin: CullMargin,
    /// How many times coarser the contents are than the tile's cells. It is above 1 where the data is very dense.
    pub coarsening: f64,
    /// See [`Lines::crowding`]. Zero for other contents.
    pub crowding: f64,
    /// What the tile counts against the memory budget.
    pub(crate) bytes: usize,
}

impl VectorTileSummary {
    pub(crate) fn new(tile: &VectorTile, coarsening: f64, bytes: usize) -> Self {
        let crowding = if let VectorPayload::Lines(lines) = &tile.content { lines.crowding } else { 0.0 };
        Self { children: tile.children, margin: tile.fringe, coarsening, crowding, bytes }
    }
}

/// The contents of a [`VectorTile`]. All the tiles of one pyramid have the same variant.
pub enum VectorPayload {
    Lines(Lines),
    Labels(Vec<Label>),
    Solids(Solids),
}

/// How far a layer's primitives may extend beyond the terrain of their tile. Culling adds this to a tile's bounds.
#[derive(Clone, Copy, Debug)]
pub struct CullMargin {
    /// The minimum and maximum heights of primitives with absolute heights. An empty range if there are none.
    pub heights: [f32; 2],
    /// The greatest distance of a primitive above or below the terrain.
    pub lift_m: f32,
    /// The greatest horizontal distance of a primitive past its tile's edge.
    pub overhang_m: f32,
}

/// The lines and dots of one tile.
#[derive(Default)]
pub struct Lines {
    pub segments: Vec<Segment>,
    /// The line density: about how many lines per metre a transect of the segments' extent would cross, not counting
    /// the first few lines. The renderer thins and fades dense lines.
    pub crowding: f64,
}

/// A straight piece of a line, or a dot.
#[derive(Clone, Copy)]
pub struct Segment {
    /// The end points in grid coordinates, clipped to the tile.
    pub ends: [DVec2; 2],
    /// The absolute heights of the ends, in metres. NaN if the segment is draped.
    pub heights: [f32; 2],
    /// The distance of each end from the start of the whole line.
    pub along_m: [f32; 2],
    /// The row of the source feature.
    pub row: u32,
    pub color: Option<[u8; 3]>,
    pub is_dot: bool,
}

/// A rasterised label and its anchor.
#[derive(Clone)]
pub struct Label {
    /// The anchor's position in scene coordinates.
    pub at: DVec3,
    /// Whether the anchor's height is relative to the terrain.
    pub is_seated: bool,
    /// Whether the text is drawn above the anchor rather than centred on it.
    pub is_raised: bool,
    /// The label's priority. When two labels collide, the label with the higher rank is shown.
    pub rank: f32,
    /// The row of the source feature.
    pub row: u32,
    pub sprite: Arc<Sprite>,
}

/// The 3D objects of one tile.
pub struct Solids {
    /// The origin of `group` in scene coordinates. The origin's height is zero.
    pub origin: DVec2,
    pub group: Arc<InstanceGroup>,
}
