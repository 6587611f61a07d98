//! The released names of `escarp_data::analysis::export`.

use std::path::Path;

use escarp_core::Result;

use super::analysis::Study;
use super::scene::{Item, Tool};
use crate::analysis::AnalysisResult;
use crate::analysis::export::{result_extension, write_drawings, write_result};
use crate::space::MapTransform;

#[doc(hidden)]
#[deprecated(note = "use `write_result`")]
pub fn write(study: Study, outcome: &AnalysisResult, coords: &MapTransform, path: &Path) -> Result<()> {
    study.with_analysis(|analysis| write_result(analysis, outcome, coords, path))
}

#[doc(hidden)]
#[deprecated(note = "use `write_drawings`")]
pub fn drawings(items: &[Item], coords: &MapTransform, path: &Path) -> Result<()> {
    write_drawings(&items.iter().map(Item::to_current).collect::<Vec<_>>(), coords, path)
}

#[doc(hidden)]
#[deprecated(note = "use `result_extension`")]
pub fn extension(tool: &Tool) -> &'static str {
    result_extension(&tool.to_current())
}
