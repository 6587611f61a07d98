//! The released names of `escarp_data::analysis::export`.

use std::path::Path;

use escarp_core::Result;
use escarp_scene::Item;

use super::analysis::Study;
use crate::analysis::AnalysisResult;
use crate::analysis::export::{write_drawings, write_result};
use crate::space::MapTransform;

#[doc(hidden)]
#[deprecated(note = "use `write_result`")]
pub fn write(study: Study, outcome: &AnalysisResult, coords: &MapTransform, path: &Path) -> Result<()> {
    study.with_analysis(|analysis| write_result(analysis, outcome, coords, path))
}

#[doc(hidden)]
#[deprecated(note = "use `write_drawings`")]
pub fn drawings(items: &[Item], coords: &MapTransform, path: &Path) -> Result<()> {
    write_drawings(items, coords, path)
}
