//! Writes one file atomically: under a temporary name, which is changed to the final name once the file is complete.
//! A failed write therefore leaves an existing file intact.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// An output file that is being written. Dropping it without [`Self::commit`] deletes the temporary file.
pub struct AtomicFile {
    temp_file: NamedTempFile,
    path: PathBuf,
}

impl AtomicFile {
    pub fn new(path: &Path) -> Result<Self> {
        // `File::create_new` gives the normal permissions. tempfile's default would let only the owner read the file.
        let file =
            tempfile::Builder::new().prefix(".escarp").make_in(output_folder(path)?, |path| File::create_new(path));
        Ok(Self { temp_file: file.with_context(|| write_error_message(path))?, path: path.to_owned() })
    }

    pub fn write(&mut self, write_contents: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
        let mut writer = BufWriter::new(self.temp_file.as_file());
        write_contents(&mut writer).and_then(|()| Ok(writer.flush()?)).with_context(|| write_error_message(&self.path))
    }

    /// Renames the temporary file to its final path, replacing any file there.
    pub fn commit(self) -> Result<()> {
        self.temp_file.persist(&self.path).map(drop).with_context(|| write_error_message(&self.path))
    }
}

/// The folder of an output file. Fails if that folder does not exist, or if `path` is itself a folder.
pub fn output_folder(path: &Path) -> Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "{}: there is no folder {}", path.display(), folder.display());
    ensure!(!path.is_dir(), "{}: it is a folder; give a file's name", path.display());
    Ok(folder)
}

pub fn write_error_message(path: &Path) -> String {
    format!("{}: it cannot be written", path.display())
}
