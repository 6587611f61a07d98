//! The released names of `escarp_data::vector`.

use escarp_core::{Rect, Result, renamed};
use escarp_tiles::{CullMargin, ItemOverlay, OverlayLine};
use glam::DVec2;

use crate::vector::{LegendSymbol, PrimitiveIndex, ResolvedStyle, StyledFeatures};

#[doc(hidden)]
pub use crate::vector::{LegendSymbol as Sign, VectorKind as Kind, VectorPayload as Content};

renamed_structs! {
    Catalog = PrimitiveIndex;
    Fringe = CullMargin;
    Rules = ResolvedStyle;
    Sketch = ItemOverlay;
    Trace = OverlayLine;
    Vectors = StyledFeatures;
}

#[doc(hidden)]
impl PrimitiveIndex {
    renamed!(fn sign_in(self: &Self, area: Rect) -> Option<LegendSymbol> = legend_symbol_in);
    renamed!(fn area_at(self: &Self, at: DVec2) -> Result<Option<u32>> = polygon_row_at);
}

#[doc(hidden)]
impl StyledFeatures {
    renamed!(fn catalog(self: &Self) -> Result<&PrimitiveIndex> = primitive_index);
    renamed!(fn catalog_if_read(self: &Self) -> Option<&PrimitiveIndex> = primitive_index_if_built);
}
