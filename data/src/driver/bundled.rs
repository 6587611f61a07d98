//! Finds the GDAL and PROJ data files, and the CA certificates, that are bundled with the program. All packages except Debian's bundle them.

use std::path::{Path, PathBuf};

use gdal::cpl::CslStringList;

/// The bundled data folder, relative to the folder of the executable.
const DATA_FOLDER: &str = if cfg!(target_os = "macos") { "../Resources" } else { "../share/escarp" };
/// The variables with which a user gives GDAL a file of CA certificates.
const CERTIFICATE_VARIABLES: [&str; 3] = ["CURL_CA_BUNDLE", "SSL_CERT_FILE", "GDAL_CURL_CA_BUNDLE"];

/// The bundled data folder, if this installation has one.
pub fn data_folder() -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    // On macOS, `current_exe` does not resolve a symbolic link through which the program was started.
    let program = if cfg!(target_os = "macos") { program.canonicalize().ok()? } else { program };
    Some(program.parent()?.join(DATA_FOLDER)).filter(|folder| folder.join("proj/proj.db").is_file())
}

/// Makes GDAL and PROJ use the bundled data. This overrides environment variables, which may point to the data and
/// plugins of another version.
pub fn use_data_folder(folder: &Path) -> gdal::errors::Result<()> {
    gdal::config::set_config_option("GDAL_DATA", &folder.join("gdal").to_string_lossy())?;
    gdal::config::set_config_option("GDAL_DRIVER_PATH", "disable")?;
    // The macOS package's libcurl would look for certificates where it was built. Here the user's own choice is kept.
    let certificates = folder.join("cacert.pem");
    if certificates.is_file() && CERTIFICATE_VARIABLES.iter().all(|name| std::env::var_os(name).is_none()) {
        gdal::config::set_config_option(CERTIFICATE_VARIABLES[0], &certificates.to_string_lossy())?;
    }
    let mut paths = CslStringList::new();
    paths.add_string(&folder.join("proj").to_string_lossy())?;
    // SAFETY: the list ends in null, and GDAL copies it.
    unsafe { gdal_sys::OSRSetPROJSearchPaths(paths.as_ptr().cast_const().cast()) };
    Ok(())
}
