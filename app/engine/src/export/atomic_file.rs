//! Writes one file atomically: under a temporary name, which is changed to the final name once the file is complete.
//! A failed write therefore leaves an existing file intact.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use escarp_core::{Error, Result};
use tempfile::NamedTempFile;

/// An output file that is being written. Dropping it without [`Self::commit`] deletes the temporary file.
pub struct AtomicFile {
    temp_file: NamedTempFile,
    path: PathBuf,
}

impl AtomicFile {
    /// Creates the temporary file, in the folder of `path`.
    pub fn new(path: &Path) -> Result<Self> {
        // `File::create_new` gives the normal permissions. tempfile's default would let only the owner read the file.
        let file =
            tempfile::Builder::new().prefix(".escarp").make_in(output_folder(path)?, |path| File::create_new(path));
        Ok(Self { temp_file: file.map_err(|cause| write_error(path, cause))?, path: path.to_owned() })
    }

    /// Writes `contents` to `path`, atomically.
    pub fn save(path: &Path, contents: &[u8]) -> Result<()> {
        let mut output = Self::new(path)?;
        output.write(|file| file.write_all(contents))?;
        output.commit()
    }

    /// Writes to the temporary file. An error of `write_contents` becomes an error about the final path.
    pub fn write<E: Display>(
        &mut self,
        write_contents: impl FnOnce(&mut BufWriter<&File>) -> Result<(), E>,
    ) -> Result<()> {
        let mut writer = BufWriter::new(self.temp_file.as_file());
        write_contents(&mut writer).map_err(|cause| write_error(&self.path, cause))?;
        writer.flush().map_err(|cause| write_error(&self.path, cause))
    }

    /// Renames the temporary file to its final path, replacing any file there.
    pub fn commit(self) -> Result<()> {
        self.temp_file.persist(&self.path).map(drop).map_err(|failure| write_error(&self.path, failure.error))
    }
}

/// The folder of an output file. Fails if that folder does not exist, or if `path` is itself a folder.
pub fn output_folder(path: &Path) -> Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        Err(Error::file(path, format!("there is no folder {}", folder.display())))
    } else if path.is_dir() {
        Err(Error::file(path, "it is a folder; give a file's name"))
    } else {
        Ok(folder)
    }
}

/// An error about writing an output. Unlike [`Error::write_failed`], it gives the whole path.
pub fn write_error(path: &Path, cause: impl Display) -> Error {
    Error::file(path, format!("it cannot be written: {cause}"))
}
