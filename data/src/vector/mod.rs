//! Converts vector features into tiles that the renderer can draw.
//!
//! A layer's [`ResolvedStyle`] turns each feature into primitives: polylines, filled areas, label anchors and solids
//! (3D objects). One pass over the features writes the primitives to a [`PrimitiveIndex`]. Each kind of tile has its
//! own pyramid, which builds tiles on demand by querying that index.

mod catalog;
mod features;
mod labels;
mod layer;
mod legend;
mod lettering;
mod lines;
mod marking;
mod marks;
mod paint;
mod rules;
mod seats;
mod sketch;
mod solids;
mod spool;
mod tiles;

pub use catalog::Catalog;
pub(crate) use features::Features;
pub use labels::Label;
pub use layer::{VectorLayer, Vectors};
pub use legend::{Legend, Sign};
pub(crate) use lettering::{Block, ink};
pub use lettering::{Sprite, load_fonts};
pub use lines::{Lines, Segment};
pub use paint::PaintPyramid;
pub(crate) use paint::{FILL_CELL_M, Wash};
pub use rules::Rules;
pub use sketch::{Sketch, Trace};
pub use solids::{ModelSymbol, Solids};
use tiles::Cut;
pub use tiles::{Content, Fringe, Kind, VectorPyramid, VectorTile};
