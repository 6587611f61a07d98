//! The released names of `escarp_data::analysis`.

use escarp_core::{Progress, Rect, Result, renamed};
use escarp_scene::Units;

use super::scene::{Item, Scene};
use crate::analysis::{Analysis, AnalysisResult, Classification, ColorClass, ResultRaster, Statistic, Tin, Visibility};
use crate::site::{LoadedLayers, Site};

#[doc(hidden)]
pub use crate::analysis::Visibility as Seen;

renamed_structs! {
    Class = ColorClass;
    Figure = Statistic;
    Key = Classification;
    Map = ResultRaster;
    Outcome = AnalysisResult;
}

#[doc(hidden)]
impl AnalysisResult {
    renamed!(fn figure(self: &Self, key: &str) -> Option<f64> = statistic);
}

#[doc(hidden)]
impl Classification {
    renamed!(const UNKNOWN: [u8; 3] = UNKNOWN_COLOR);

    #[deprecated(note = "use `for_item`")]
    pub fn of(item: &Item, outcome: &AnalysisResult, units: Units) -> Option<Self> {
        Self::for_item(&item.to_current(), outcome, units)
    }
}

#[doc(hidden)]
impl Tin {
    renamed!(const MOST_TRIANGLES: usize = MAX_TRIANGLES);
    renamed!(fn of(opened: &LoadedLayers, area: Rect, error_m: f64, progress: &Progress) -> Result<Self> = triangulate);
    renamed!(fn solid(self: &Self) -> impl Iterator<Item = [u32; 3]> = valid_triangles);
}

#[doc(hidden)]
impl Visibility {
    renamed!(fn word(self: Self) -> &'static str = name);
}

#[doc(hidden)]
#[deprecated(note = "use `Analysis`")]
#[derive(Clone, Copy)]
pub struct Study<'a> {
    pub item: &'a Item,
    pub scene: &'a Scene,
    pub opened: &'a LoadedLayers,
    pub progress: &'a Progress,
}

impl Study<'_> {
    pub fn run(self) -> Result<AnalysisResult> {
        self.with_analysis(|analysis| analysis.run())
    }

    pub fn run_for_view(self) -> Result<AnalysisResult> {
        self.with_analysis(|analysis| analysis.run_for_view())
    }

    pub fn profile(self, step_m: f64) -> Result<AnalysisResult> {
        self.with_analysis(|analysis| analysis.profile(step_m))
    }

    /// Text that changes whenever the data that the item is computed from changes.
    pub fn sources(self) -> String {
        self.with_analysis(|analysis| analysis.input_id()).map(|id| id.0.to_string()).unwrap_or_default()
    }

    pub(super) fn with_analysis<T>(self, work: impl FnOnce(Analysis) -> T) -> T {
        let item = self.scene.current_item(self.item);
        let document = self.scene.to_document();
        work(Analysis::new(&item, &document, self.opened, self.progress).with_units(self.scene.view.units))
    }
}

#[doc(hidden)]
#[deprecated(note = "use `overlay_items`")]
pub fn dress(site: &Site, items: &[(&Item, Option<&AnalysisResult>)], units: Units, pixel_scale: f64) -> Site {
    let current: Vec<_> = items.iter().map(|(item, _)| item.to_current()).collect();
    let with_results: Vec<_> = current.iter().zip(items.iter().map(|&(_, result)| result)).collect();
    crate::analysis::overlay_items(site, &with_results, units, pixel_scale)
}
