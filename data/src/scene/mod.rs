//! The scene: one plain, serialisable value that says what is shown and how.

mod camera;
mod edit;
mod layer;
mod look;
mod settings;
mod style;
mod sun;

pub use camera::Camera;
pub use edit::Edit;
pub use layer::{Color, Layer, LayerId, Role, Unit};
pub use look::{DebugView, Look, Preset, Sky, View};
use serde::{Deserialize, Serialize};
pub use settings::Setting;
pub use style::{Altitude, Palette, Placement, Style, Symbol};
pub use sun::{ClockTime, Sun, Zone};

use crate::space::Frame;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    /// Chosen once, when the first elevation opens.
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
