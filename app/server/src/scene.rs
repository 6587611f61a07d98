//! The scene that a server serves.

use escarp_engine::export::ExportInput;

/// A snapshot of a scene, which later edits do not change. Only its visible layers are served.
#[derive(Clone)]
#[non_exhaustive]
pub struct ServedScene {
    /// The title that visitors see.
    pub name: String,
    /// The document, its loaded layers, and the view that visitors start from.
    pub input: ExportInput,
}

impl ServedScene {
    /// `name` is shown to visitors, so it should not be a path.
    pub fn new(name: impl Into<String>, input: ExportInput) -> Self {
        Self { name: name.into(), input }
    }
}
