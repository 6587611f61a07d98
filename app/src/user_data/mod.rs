//! The data that Escarp keeps for a user between runs: recent projects, settings and crash recovery files.
//! All of it is stored in the platform's user data folder.

mod recovery;
mod sharing;

use std::path::{Path, PathBuf};

use anyhow::Result;
use escarp_core::path_text;
use escarp_engine::export::AtomicFile;
use escarp_scene::{MachineOverrides, MachineSettings};
pub use recovery::{Autosave, RecoveryFile};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use sharing::{SharingPreferences, SharingReach};

const MAX_RECENT_PROJECTS: usize = 10;

/// The path of the user data folder.
#[derive(Clone)]
pub struct UserData(pub PathBuf);

impl UserData {
    pub fn for_current_user() -> Self {
        let folders = directories::ProjectDirs::from("", "", "Escarp");
        Self(folders.map_or_else(|| std::env::temp_dir().join("escarp"), |folders| folders.data_dir().to_owned()))
    }

    /// Where shared scenes are kept between runs.
    pub fn shared_scenes_folder(&self) -> PathBuf {
        self.0.join("shared")
    }

    /// The projects that were most recently opened or saved, newest first.
    pub fn recent_projects(&self) -> Vec<PathBuf> {
        self.read::<Vec<String>>("recent").iter().map(|text| path_text::decode(text)).collect()
    }

    /// Moves a project to the top of the recent projects, and returns the updated list.
    pub fn add_recent_project(&self, project: &Path) -> Result<Vec<PathBuf>> {
        let project = std::path::absolute(project)?;
        let others = self.recent_projects().into_iter().filter(|other| *other != project);
        let recent: Vec<_> = [project.clone()].into_iter().chain(others).take(MAX_RECENT_PROJECTS).collect();
        let texts: Vec<_> = recent.iter().map(|path| path_text::encode(path)).collect();
        self.write("recent", &texts).map(|()| recent)
    }

    /// This machine's own settings. Only the window uses them, so that a command gives the same result everywhere.
    /// Returns the defaults if a stored value is out of range.
    pub fn machine_settings(&self) -> MachineSettings {
        let stored: MachineOverrides = self.read("machine");
        if stored.check().is_ok() { stored.apply_to(MachineSettings::default()) } else { MachineSettings::default() }
    }

    pub fn store_machine_settings(&self, own: MachineSettings) -> Result<()> {
        self.write("machine", &own)
    }

    /// Reads `<name>.json`. Returns the default value if the file is missing or invalid.
    pub fn read<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        std::fs::read(self.json_path(name))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    /// Writes `<name>.json` atomically.
    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        std::fs::create_dir_all(&self.0)?;
        Ok(AtomicFile::save(&self.json_path(name), &serde_json::to_vec_pretty(value)?)?)
    }

    fn json_path(&self, name: &str) -> PathBuf {
        self.0.join(name).with_extension("json")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn machine_settings_are_stored_and_an_invalid_file_gives_the_defaults() {
        let folder = tempfile::tempdir().unwrap();
        let user_data = UserData(folder.path().join("data"));
        let mut own = user_data.machine_settings();
        assert_eq!(own, MachineSettings::default());
        own.memory_mib = 512;
        user_data.store_machine_settings(own).unwrap();
        assert_eq!(user_data.machine_settings(), own);
        for invalid in [r#"{"memory_mib": 1}"#, "<html>"] {
            std::fs::write(user_data.json_path("machine"), invalid).unwrap();
            assert_eq!(user_data.machine_settings(), MachineSettings::default());
        }
    }
}
