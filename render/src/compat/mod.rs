//! Items of release 0.1 that have since been renamed, replaced or moved to `escarp-plan`. Nothing in Escarp calls them.

#![allow(deprecated)]

mod renderer;
mod sitting;

use escarp_core::renamed;
// Variants cannot be imported through a type alias, so the enums are re-exported.
pub use escarp_plan::{
    FrameStep as Task, PassTimes, PickTarget as Thing, Quality, RenderError as Error, Stats, SubmitMode as Pace,
    Viewpoint,
};
pub use renderer::{Renderer, Shot};
pub use sitting::{Sitting, Still};

use crate::{Gpu, RenderTarget};

#[deprecated(note = "renamed to `RenderTarget`")]
pub type Canvas = RenderTarget;
#[deprecated(note = "use `escarp_plan::ImageBand`")]
pub type Band = escarp_plan::ImageBand;
#[deprecated(note = "use `escarp_plan::TiledOptions`")]
pub type Finish = escarp_plan::TiledOptions;
#[deprecated(note = "use `escarp_plan::LabelLayout`")]
pub type Lettering = escarp_plan::LabelLayout;
#[deprecated(note = "use `escarp_plan::PixelRegion`")]
pub type Piece = escarp_plan::PixelRegion;
#[deprecated(note = "use `escarp_plan::QualityCuts`")]
pub type Spared = escarp_plan::QualityCuts;

#[doc(hidden)]
impl Gpu {
    renamed!(fn fault(self: &Self) -> Option<Error> = error);
}

#[doc(hidden)]
impl RenderTarget {
    #[deprecated(note = "renamed to `read_image`")]
    pub fn read_picture(&self, gpu: &Gpu) -> impl FnOnce() -> Result<Vec<[u8; 3]>, Error> + Send + use<> {
        self.read_image(gpu)
    }
}
