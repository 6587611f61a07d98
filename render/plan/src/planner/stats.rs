//! The counts and sizes that the live view's quality control, the status bar and the benchmarks read.

use std::time::Duration;

/// Statistics of the last selection and the last frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub blocks: usize,
    pub triangles: usize,
    pub strokes: usize,
    pub object_triangles: usize,
    /// Whether any objects are in or near the view, whether or not they are drawn.
    pub has_objects: bool,
    /// Whether some objects or lines were skipped because they did not fit on the device.
    pub lacks_objects: bool,
    pub resident_tiles: usize,
    /// Tiles that were requested and have not loaded yet.
    pub missing_tiles: usize,
    /// Tiles that were requested and do not fit in the memory budget.
    pub refused_tiles: usize,
    pub used_bytes: usize,
    pub budget_bytes: usize,
    /// The time taken to select the terrain blocks.
    pub selection_time: Duration,
}
