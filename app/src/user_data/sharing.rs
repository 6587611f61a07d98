//! What the user last chose in the Share card.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::UserData;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharingPreferences {
    /// The name that others see. If empty, it is that of the user's account.
    pub name: String,
    pub reach: SharingReach,
    /// The relay's URL as it was typed. It may be empty.
    pub relay: String,
}

/// From where others can connect to a scene that the user shares.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SharingReach {
    ThisComputer,
    #[default]
    Network,
    RelayOnly,
}

impl UserData {
    pub fn sharing_preferences(&self) -> SharingPreferences {
        self.read("sharing")
    }

    pub fn store_sharing_preferences(&self, preferences: &SharingPreferences) -> Result<()> {
        self.write("sharing", preferences)
    }
}
