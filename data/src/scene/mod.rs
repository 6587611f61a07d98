//! The scene: one plain, serialisable value that says what is shown and how.

mod camera;
mod edit;
mod layer;
mod look;
mod palette;
pub mod project;
mod settings;
mod style;
mod sun;

pub use camera::Camera;
pub use edit::Edit;
pub use layer::{Color, Layer, LayerId, Role, Unit};
pub use look::{DebugView, Look, Preset, Sky, View};
pub use palette::Palette;
use serde::{Deserialize, Serialize};
pub use settings::Setting;
pub use style::{Altitude, Placement, Style, Symbol};
pub use sun::{ClockTime, Sun, Zone};

use crate::space::Frame;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    /// It lasts as long as the DEM that it was chosen for.
    pub frame: Option<Frame>,
    /// Later layers lie on top of earlier ones.
    pub layers: Vec<Layer>,
    /// With none, the view frames the data.
    pub camera: Option<Camera>,
    pub view: View,
    pub look: Look,
    pub sun: Sun,
}

impl Scene {
    pub fn layer(&self, id: LayerId) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.id == id)
    }
}
