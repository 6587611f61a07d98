//! The data of a GDAL and a PROJ that travel with the program, as they do in all packages but Debian's.

use std::path::{Path, PathBuf};

use gdal::cpl::CslStringList;

/// From the program's own folder.
const FOLDER: &str = if cfg!(target_os = "macos") { "../Resources" } else { "../share/escarp" };

pub fn folder() -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    // Only macOS gives the link that a program was started through.
    let program = if cfg!(target_os = "macos") { program.canonicalize().ok()? } else { program };
    Some(program.parent()?.join(FOLDER)).filter(|folder| folder.join("proj/proj.db").is_file())
}

/// It overrides the environment, which may name the files and plugins of another version.
pub fn adopt(folder: &Path) -> gdal::errors::Result<()> {
    gdal::config::set_config_option("GDAL_DATA", &folder.join("gdal").to_string_lossy())?;
    gdal::config::set_config_option("GDAL_DRIVER_PATH", "disable")?;
    let mut paths = CslStringList::new();
    paths.add_string(&folder.join("proj").to_string_lossy())?;
    // SAFETY: the list ends in null, and GDAL copies it.
    unsafe { gdal_sys::OSRSetPROJSearchPaths(paths.as_ptr().cast_const().cast()) };
    Ok(())
}
