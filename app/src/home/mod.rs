//! The data that Escarp keeps for a user between runs: recent projects, settings and crash recovery files.
//! All of it is stored in the platform's user data folder.

mod recovery;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use recovery::{Autosave, Orphan};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::export::Draft;

const MOST_RECENT: usize = 10;

/// The path of the user data folder.
#[derive(Clone)]
pub struct Home(pub PathBuf);

impl Home {
    pub fn of_user() -> Self {
        let folders = directories::ProjectDirs::from("", "", "Escarp");
        Self(folders.map_or_else(|| std::env::temp_dir().join("escarp"), |folders| folders.data_dir().to_owned()))
    }

    /// The projects that were most recently opened or saved, newest first.
    pub fn recent(&self) -> Vec<PathBuf> {
        self.read("recent")
    }

    /// Moves a project to the top of the recent projects, and returns the updated list.
    pub fn remember(&self, project: &Path) -> Result<Vec<PathBuf>> {
        let project = std::path::absolute(project)?;
        let others = self.recent().into_iter().filter(|other| *other != project);
        let recent: Vec<_> = [project.clone()].into_iter().chain(others).take(MOST_RECENT).collect();
        self.write("recent", &recent).map(|()| recent)
    }

    /// Reads `<name>.json`. Returns the default value if the file is missing or invalid.
    pub fn read<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        std::fs::read(self.file(name)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// Writes `<name>.json` atomically.
    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        std::fs::create_dir_all(&self.0)?;
        let mut output = Draft::new(&self.file(name))?;
        output.write(|file| Ok(serde_json::to_writer_pretty(file, value)?))?;
        output.publish()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.join(name).with_extension("json")
    }
}
