//! What to draw, worked out with no graphics device. `docs/architecture.md` explains the method.

mod drape;
mod ground;
mod mesh;
mod selection;
mod strokes;
#[cfg(test)]
mod tests;
mod walls;
mod wanted;

pub(crate) use drape::Drape;
pub(crate) use ground::{Ground, Tiles};
pub(crate) use mesh::{BLOCK_SAMPLES, Mesh};
pub(crate) use selection::{Block, Detail, Selection};
pub(crate) use strokes::{Pen, Strokes};
pub(crate) use walls::{Wall, walls};
pub(crate) use wanted::Wanted;
