//! The items of `escarp_data::vector` in release 0.1.

use std::fmt::Debug;
use std::sync::Arc;

use escarp_data::Result;
use escarp_data::objects::Group;
use escarp_data::pyramid::{Coverage, TileSource};
use escarp_data::scene::{Altitude, Color, ItemId, LayerId, Palette, Style, Symbol};
use escarp_data::space::Rect;
use escarp_data::vector::{
    Catalog, Content, Fringe, Kind, Label, Legend, Lines, ModelSymbol, PaintPyramid, Rules, Segment, Sign, Sketch,
    Solids, Sprite, Trace, VectorLayer, VectorPyramid, VectorTile, Vectors, load_fonts,
};
use glam::{DVec2, DVec3, UVec2};

const _: fn(&Catalog) -> &Option<Legend> = |value| &value.legend;
const _: fn(&Catalog) -> &Vec<String> = |value| &value.warnings;
const _: fn(&Catalog, Rect) -> Option<Sign> = Catalog::sign_in;
const _: fn(&Catalog, Rect) -> bool = Catalog::has_lines_in;
const _: fn(&Catalog, DVec2) -> Result<Option<u32>> = Catalog::area_at;
implements!(Catalog: Send, Sync);

const _: fn(Lines) -> Content = Content::Lines;
const _: fn(Vec<Label>) -> Content = Content::Labels;
const _: fn(Solids) -> Content = Content::Solids;
variants!(Content: Lines(..), Labels(..), Solids(..));
implements!(Content: Send, Sync);

const _: fn([f32; 2], f32, f32) -> Fringe = |heights, lift_m, overhang_m| Fringe { heights, lift_m, overhang_m };
implements!(Fringe: Clone, Copy, Debug, Send, Sync);

const _: fn(bool, bool) -> Kind = |are_painted, has_outlines| Kind::Lines { are_painted, has_outlines };
const _: fn(f32) -> Kind = |size_px| Kind::Labels { size_px };
const _: fn(Option<Color>, Option<ModelSymbol>) -> Kind = |color, symbol| Kind::Solids { color, symbol };
variants!(Kind: Lines { .. }, Labels { .. }, Solids { .. });
implements!(Kind: Debug, Send, Sync);

const _: fn(DVec3, bool, bool, f32, u32, Arc<Sprite>) -> Label =
    |at, is_seated, is_raised, rank, row, sprite| Label { at, is_seated, is_raised, rank, row, sprite };
implements!(Label: Clone, Send, Sync);

const _: fn(Vec<String>) -> Legend = Legend::Categories;
const _: fn(Palette, f64, f64) -> Legend = |palette, low, high| Legend::Ramp { palette, low, high };
variants!(Legend: Categories(..), Ramp { .. });
const _: fn(&Legend) -> Vec<([u8; 3], String)> = Legend::rows;
const _: fn(&Legend, &str) -> [u8; 3] = Legend::color;
implements!(Legend: Send, Sync);

const _: fn(Vec<Segment>, f64) -> Lines = |segments, crowding| Lines { segments, crowding };
implements!(Lines: Default, Send, Sync);

implements!(ModelSymbol: Clone, Debug, Send, Sync);

const _: fn(&PaintPyramid) -> &Coverage = |value| &value.coverage;
implements!(PaintPyramid: Send, Sync, TileSource);

const _: fn(&Rules) -> &String = |value| &value.filter;
const _: fn(&Rules) -> &Option<(usize, Palette)> = |value| &value.color_by;
const _: fn(&Rules) -> &Option<Altitude> = |value| &value.altitude;
const _: fn(&Rules) -> &f64 = |value| &value.offset_m;
const _: fn(&Rules) -> &Option<usize> = |value| &value.label;
const _: fn(&Rules) -> &Symbol = |value| &value.symbol;
const _: fn(&Rules) -> &Option<usize> = |value| &value.symbol_field;
const _: fn(&Rules) -> &Option<usize> = |value| &value.height_field;
const _: fn(&Rules) -> &f64 = |value| &value.height_factor;
const _: fn(&Rules) -> &Option<f64> = |value| &value.height_m;
const _: fn(&Rules) -> &Option<usize> = |value| &value.heading_field;
implements!(Rules: Clone, Debug, Send, Sync);

const _: fn([DVec2; 2], [f32; 2], [f32; 2], u32, Option<[u8; 3]>, bool) -> Segment =
    |ends, heights, along_m, row, color, is_dot| Segment { ends, heights, along_m, row, color, is_dot };
implements!(Segment: Clone, Copy, Send, Sync);

variants!(Sign: Fill, Line, Dot);
implements!(Sign: Clone, Copy, PartialEq, Send, Sync);

const _: fn(Vec<Trace>, Vec<Label>) -> Sketch = |traces, labels| Sketch { traces, labels };
implements!(Sketch: Clone, Default, Send, Sync);

const _: fn(DVec2, Arc<Group>) -> Solids = |origin, group| Solids { origin, group };
implements!(Solids: Send, Sync);

const _: fn(&Sprite) -> &UVec2 = |value| &value.size;
const _: fn(&Sprite) -> &Vec<[u8; 2]> = |value| &value.texels;
const _: fn(&Sprite, f32) -> Sprite = Sprite::scaled;
const _: fn(&Sprite, &Sprite, f32) -> bool = Sprite::is_scaled;
implements!(Sprite: Send, Sync);

const _: fn(ItemId, Vec<Segment>, bool, f64, f64) -> Trace =
    |item, segments, is_seated, width_px, dash_px| Trace { item, segments, is_seated, width_px, dash_px };
implements!(Trace: Clone, Send, Sync);

const _: fn(LayerId, Arc<Vectors>, Style, Color, Vec<Arc<VectorPyramid>>) -> VectorLayer =
    |id, vectors, style, color, pyramids| VectorLayer { id, vectors, style, color, pyramids };
implements!(VectorLayer: Clone, Send, Sync);

const _: fn(&VectorPyramid) -> &Coverage = |value| &value.coverage;
const _: fn(&VectorPyramid) -> &Kind = |value| &value.kind;
implements!(VectorPyramid: Send, Sync, TileSource);

const _: fn(Content, [bool; 4], Fringe) -> VectorTile =
    |content, children, fringe| VectorTile { content, children, fringe };
implements!(VectorTile: Send, Sync);

const _: fn(&Vectors) -> &Rules = |value| &value.rules;
const _: fn(&Vectors) -> Result<&Catalog> = Vectors::catalog;
const _: fn(&Vectors, u32, DVec2) -> Result<Option<Vec<DVec2>>> = Vectors::path_near;
const _: fn(&Vectors) -> Result<Option<Vec<DVec2>>> = Vectors::longest_path;
const _: fn(&Vectors) -> Rect = Vectors::footprint;
const _: fn(&Vectors) -> Option<&Catalog> = Vectors::catalog_if_read;
implements!(Vectors: Send, Sync);

const _: fn() = load_fonts;
