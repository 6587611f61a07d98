//! An output file that takes its name only when it is whole, so a failure harms no earlier one.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        // Created like any other file, because a temporary one could be read by its owner alone.
        let file = tempfile::Builder::new().prefix(".escarp").make_in(folder_for(path)?, |path| File::create_new(path));
        Ok(Self { file: file.with_context(|| failure(path))?, path: path.to_owned() })
    }

    pub fn write(&mut self, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
        let mut writer = BufWriter::new(self.file.as_file());
        fill(&mut writer).and_then(|()| Ok(writer.flush()?)).with_context(|| failure(&self.path))
    }

    pub fn publish(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).with_context(|| failure(&self.path))
    }
}

/// Fails if no file could have this name.
pub fn folder_for(path: &Path) -> Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "{}: there is no folder {}", path.display(), folder.display());
    ensure!(!path.is_dir(), "{}: it is a folder; give a file's name", path.display());
    Ok(folder)
}

pub fn failure(path: &Path) -> String {
    format!("{}: it cannot be written", path.display())
}
