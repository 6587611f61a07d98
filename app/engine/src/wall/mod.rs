//! One screen of a display wall. Every screen draws its own region of one picture, from the same [`WallFrame`].
//!
//! | What must agree at a join | Why it does |
//! |---|---|
//! | Exposure, sky, fog, shadows, detail and lines | They depend on the whole wall's viewpoint, and not on the region |
//! | The quality of a moving frame | The frame states it |
//! | Labels | One screen places them for all, with a [`WallLabelPlacer`] |
//! | Colour bleeding | At rest, each screen converges the surfels on the same small picture of the whole wall |
//!
//! This module has no network code. `escarp-peer` decides which frame is drawn, and when it is shown.

mod drawing;
mod frame;
mod labels;
mod screen;
mod view;

pub use frame::{WallCamera, WallFrame, WallScene, WallStage, coarsest_quality, is_moving_quality};
pub use labels::{WallLabel, WallLabelPlacer};
pub use screen::WallScreen;
pub use view::{ScreenPicture, WallView};
