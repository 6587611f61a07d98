//! Reads zip files through GDAL's `/vsizip/` file system.
//!
//! A zip file is treated as a folder, so `roads.zip/2024/roads.shp` is a valid path.

use std::ffi::{CStr, CString};
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use escarp_core::location::has_extension;

use super::remote;
use crate::driver;

/// The limit on the total uncompressed size of a zip file's members.
const MAX_UNCOMPRESSED_BYTES: u64 = 256 << 30;

pub fn is_archive(path: &Path) -> bool {
    has_extension(path, &["zip"]) && !path.is_dir()
}

/// The zip file on disk that holds a member, or else the path itself.
pub fn file_on_disk(path: &Path) -> &Path {
    path.ancestors().find(|ancestor| is_archive(ancestor) && ancestor.exists()).unwrap_or(path)
}

/// The path that GDAL needs to open a local file, a member of a zip file (`/vsizip/`) or a URL (`/vsicurl/`).
pub fn to_gdal_path(path: &Path) -> PathBuf {
    match path.ancestors().skip(1).find(|ancestor| is_archive(ancestor)) {
        Some(archive) => {
            // A member's name has forward slashes on every system, so `Path::join` cannot be used.
            let member = path.strip_prefix(archive).unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/");
            format!("{}/{member}", vsizip_root(archive).display()).into()
        }
        None => remote::url_to_gdal_path(path).unwrap_or_else(|| path.to_owned()),
    }
}

/// Converts a GDAL path back to an ordinary path. This is the inverse of [`to_gdal_path`] for local files.
pub fn from_gdal_path(gdal_path: &Path) -> PathBuf {
    let Some(text) = gdal_path.to_str().filter(|text| text.starts_with("/vsizip/{")) else {
        return gdal_path.to_owned();
    };
    // Only the brace after a zip file's name is removed, because a folder's own name may end in a brace.
    let remove_brace = |segment: &str| match segment.strip_suffix("}/") {
        Some(archive) if has_extension(Path::new(archive), &["zip"]) => format!("{archive}/"),
        _ => segment.to_owned(),
    };
    text.replace("/vsizip/{", "").split_inclusive("}/").map(remove_brace).collect::<String>().into()
}

/// The GDAL path of the top folder in a zip file.
fn vsizip_root(archive: &Path) -> PathBuf {
    format!("/vsizip/{{{}}}", to_gdal_path(archive).display()).into()
}

/// Converts a path for a call to GDAL's C API, and makes sure that GDAL is initialised.
fn to_c_path(gdal_path: &Path) -> io::Result<CString> {
    driver::initialise();
    Ok(CString::new(gdal_path.as_os_str().as_encoded_bytes())?)
}

/// The files in a zip file, at any depth.
pub fn list_members(archive: &Path) -> Result<Vec<PathBuf>, String> {
    const DIRECTORY_MODE_BIT: i32 = 0o040_000;
    let root = to_c_path(&vsizip_root(archive)).map_err(|error| error.to_string())?;
    let mut files = Vec::new();
    let mut total_bytes = 0_u64;
    // SAFETY: `root` is a C string. The listing is checked for null and closed once, and each entry
    // is copied before the next entry is requested.
    unsafe {
        let listing = gdal_sys::VSIOpenDir(root.as_ptr(), -1, std::ptr::null());
        if listing.is_null() {
            return Err("it is not a whole zip file; fetch it again".into());
        }
        while let Some(entry) = gdal_sys::VSIGetNextDirEntry(listing).as_ref() {
            total_bytes = total_bytes.saturating_add(entry.nSize);
            let name = CStr::from_ptr(entry.pszName).to_string_lossy();
            files.extend((entry.nMode & DIRECTORY_MODE_BIT == 0).then(|| archive.join(name.trim_start_matches('/'))));
        }
        gdal_sys::VSICloseDir(listing);
    }
    if total_bytes > MAX_UNCOMPRESSED_BYTES {
        return Err(format!(
            "it expands to more than {} GiB, which is the limit; unzip what you need",
            MAX_UNCOMPRESSED_BYTES >> 30
        ));
    }
    Ok(files)
}

/// Reads a local file, a member of a zip file or a URL through GDAL's virtual file system (VSI).
pub struct VsiReader(*mut gdal_sys::VSILFILE);

impl VsiReader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let gdal_path = to_c_path(&to_gdal_path(path))?;
        // SAFETY: both arguments are C strings.
        let file = unsafe { gdal_sys::VSIFOpenL(gdal_path.as_ptr(), c"rb".as_ptr()) };
        if file.is_null() { Err(io::Error::other("it cannot be read")) } else { Ok(Self(file)) }
    }

    /// Opens the sidecar file of `path` that has this extension, in lower or upper case.
    pub fn open_sidecar(path: &Path, extension: &str) -> Option<Self> {
        let spellings = [extension, &extension.to_uppercase()];
        spellings.iter().find_map(|spelling| Self::open(&path.with_extension(spelling)).ok())
    }

    /// The size of the file in bytes.
    pub fn size_bytes(self) -> u64 {
        const SEEK_END: i32 = 2;
        // SAFETY: the file is open.
        unsafe {
            gdal_sys::VSIFSeekL(self.0, 0, SEEK_END);
            gdal_sys::VSIFTellL(self.0)
        }
    }
}

impl Read for VsiReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        driver::call_checked(|| {
            // SAFETY: the file is open, and at most `buffer.len()` bytes are requested.
            count = unsafe { gdal_sys::VSIFReadL(buffer.as_mut_ptr().cast(), 1, buffer.len(), self.0) };
            true
        })
        .map_err(io::Error::other)?;
        Ok(count)
    }
}

impl Drop for VsiReader {
    fn drop(&mut self) {
        // SAFETY: the file is open, and is not used again.
        unsafe { gdal_sys::VSIFCloseL(self.0) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gdal_path_of_a_zip_member_has_forward_slashes() {
        let member: PathBuf = ["all.zip", "2024", "tiles.zip", "north", "dem.tif"].iter().collect();
        assert_eq!(to_gdal_path(&member).as_os_str(), "/vsizip/{/vsizip/{all.zip}/2024/tiles.zip}/north/dem.tif");
    }

    #[test]
    fn gdal_path_converts_back_to_the_original_path() {
        for path in ["dem.tif", "all.zip/2024/tiles.ZIP/dem.tif", "{draft}/all.zip/{old}/dem.tif"].map(Path::new) {
            assert_eq!(from_gdal_path(&to_gdal_path(path)), path);
        }
    }
}
