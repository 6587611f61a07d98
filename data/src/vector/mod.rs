//! Features on their way to the screen.
//!
//! A layer's [`Rules`] turn each feature into marks: runs of line, areas, labels and solids. One
//! pass spools those into a [`Catalog`], from which a pyramid for each kind cuts its tiles.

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
