//! Zip files, which are taken for folders: `roads.zip/2024/roads.shp` is a path like any other.

use std::ffi::{CStr, CString};
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::{driver, has_extension, remote};

/// What a zip file's members may come to.
const MOST_BYTES: u64 = 256 << 30;

pub fn is_archive(path: &Path) -> bool {
    has_extension(path, &["zip"]) && !path.is_dir()
}

/// The name by which GDAL finds a file, a member of a zip file or a URL.
pub fn address(path: &Path) -> PathBuf {
    match path.ancestors().skip(1).find(|it| is_archive(it)) {
        Some(archive) => {
            // A member's name has forward slashes on every system, so `join` will not do.
            let member = path.strip_prefix(archive).unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/");
            format!("{}/{member}", root(archive).display()).into()
        }
        None => remote::address(path).unwrap_or_else(|| path.to_owned()),
    }
}

/// The reverse of [`address`], for what is on this machine.
pub fn path_at(address: &Path) -> PathBuf {
    let Some(text) = address.to_str().filter(|text| text.starts_with("/vsizip/{")) else { return address.to_owned() };
    // A folder's own name may end in a brace.
    let unbraced = |piece: &str| match piece.strip_suffix("}/") {
        Some(archive) if has_extension(Path::new(archive), &["zip"]) => format!("{archive}/"),
        _ => piece.to_owned(),
    };
    text.replace("/vsizip/{", "").split_inclusive("}/").map(unbraced).collect::<String>().into()
}

fn root(archive: &Path) -> PathBuf {
    format!("/vsizip/{{{}}}", address(archive).display()).into()
}

fn c_string(address: &Path) -> io::Result<CString> {
    driver::initialise();
    Ok(CString::new(address.as_os_str().as_encoded_bytes())?)
}

/// The files in a zip file, at any depth.
pub fn members(archive: &Path) -> Result<Vec<PathBuf>, String> {
    const FOLDER: i32 = 0o040_000;
    let root = c_string(&root(archive)).map_err(|error| error.to_string())?;
    let (mut files, mut bytes) = (Vec::new(), 0_u64);
    // SAFETY: `root` is a C string. The listing is checked for null and closed once, and each entry
    // is copied before the next is asked for.
    unsafe {
        let listing = gdal_sys::VSIOpenDir(root.as_ptr(), -1, std::ptr::null());
        if listing.is_null() {
            return Err("it is not a whole zip file; fetch it again".into());
        }
        while let Some(entry) = gdal_sys::VSIGetNextDirEntry(listing).as_ref() {
            bytes = bytes.saturating_add(entry.nSize);
            let name = CStr::from_ptr(entry.pszName).to_string_lossy();
            files.extend((entry.nMode & FOLDER == 0).then(|| archive.join(name.trim_start_matches('/'))));
        }
        gdal_sys::VSICloseDir(listing);
    }
    if bytes > MOST_BYTES {
        return Err(format!(
            "it expands to more than {} GiB, which is the limit; unzip what you need",
            MOST_BYTES >> 30
        ));
    }
    Ok(files)
}

/// Reads any path that has an [`address`].
pub struct Reader(*mut gdal_sys::VSILFILE);

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let address = c_string(&address(path))?;
        // SAFETY: both are C strings.
        let file = unsafe { gdal_sys::VSIFOpenL(address.as_ptr(), c"rb".as_ptr()) };
        if file.is_null() { Err(io::Error::other("it cannot be read")) } else { Ok(Self(file)) }
    }

    /// The file that accompanies another, with its extension in either case.
    pub fn beside(path: &Path, extension: &str) -> Option<Self> {
        [extension, &extension.to_uppercase()].iter().find_map(|it| Self::open(&path.with_extension(it)).ok())
    }

    pub fn length(self) -> u64 {
        const FROM_THE_END: i32 = 2;
        // SAFETY: the file is open.
        unsafe {
            gdal_sys::VSIFSeekL(self.0, 0, FROM_THE_END);
            gdal_sys::VSIFTellL(self.0)
        }
    }
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        driver::checked(|| {
            // SAFETY: the file is open, and no more is asked for than `into` holds.
            count = unsafe { gdal_sys::VSIFReadL(into.as_mut_ptr().cast(), 1, into.len(), self.0) };
            true
        })
        .map_err(io::Error::other)?;
        Ok(count)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: the file is open, and is not used again.
        unsafe { gdal_sys::VSIFCloseL(self.0) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_members_address_has_forward_slashes() {
        let member: PathBuf = ["all.zip", "2024", "tiles.zip", "north", "dem.tif"].iter().collect();
        assert_eq!(address(&member).as_os_str(), "/vsizip/{/vsizip/{all.zip}/2024/tiles.zip}/north/dem.tif");
    }

    #[test]
    fn an_address_leads_back_to_its_path() {
        for path in ["dem.tif", "all.zip/2024/tiles.ZIP/dem.tif", "{draft}/all.zip/{old}/dem.tif"].map(Path::new) {
            assert_eq!(path_at(&address(path)), path);
        }
    }
}
