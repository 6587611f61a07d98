//! What Escarp keeps for a user between runs, in the platform's folder for data.

mod recovery;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use recovery::{Autosave, Orphan};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::export::Draft;

const MOST_RECENT: usize = 10;

#[derive(Clone)]
pub struct Home(pub PathBuf);

impl Home {
    pub fn of_user() -> Self {
        let folders = directories::ProjectDirs::from("", "", "Escarp");
        Self(folders.map_or_else(|| std::env::temp_dir().join("escarp"), |folders| folders.data_dir().to_owned()))
    }

    /// The projects that were last opened or saved, the latest first.
    pub fn recent(&self) -> Vec<PathBuf> {
        self.read("recent")
    }

    /// Gives the new list.
    pub fn remember(&self, project: &Path) -> Result<Vec<PathBuf>> {
        let project = std::path::absolute(project)?;
        let others = self.recent().into_iter().filter(|other| *other != project);
        let recent: Vec<_> = [project.clone()].into_iter().chain(others).take(MOST_RECENT).collect();
        self.write("recent", &recent).map(|()| recent)
    }

    /// What was last written under a name, or else the default.
    pub fn read<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        std::fs::read(self.file(name)).ok().and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default()
    }

    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        std::fs::create_dir_all(&self.0)?;
        let mut draft = Draft::new(&self.file(name))?;
        draft.write(|file| Ok(serde_json::to_writer_pretty(file, value)?))?;
        draft.publish()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.join(name).with_extension("json")
    }
}
