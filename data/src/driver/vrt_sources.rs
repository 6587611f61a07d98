//! Refuses a raster or vector VRT whose data is on a server, while the network is blocked.
//!
//! GDAL opens a VRT's sources only when it reads them. Its error would then not name the cause, and a few of its
//! libraries would fetch the URL themselves.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::path::{Component, Path, PathBuf};
use std::ptr::null;

use escarp_core::location::has_extension;
use gdal::errors::{GdalError, Result};
use gdal_sys::{CPLXMLNode, CPLXMLNodeType};

use super::network::{BLOCKED_URL, is_network_blocked};

/// The XML elements whose text can name another dataset.
const SOURCE_ELEMENTS: [&str; 4] = ["SourceFilename", "SourceDataset", "SrcDataSource", "SrcSQL"];
/// How the connection strings of databases start, in lower case.
const DATABASE_PREFIXES: [&str; 10] =
    ["adbc:", "georaster:", "hana:", "idb:", "mongodbv3:", "mssql:", "mysql:", "oci:", "odbc:", "pg:"];
/// GDAL's network file systems that need no URL in their paths, or accept an encoded one.
const NETWORK_FILE_SYSTEMS: [&str; 7] = ["/vsiadls", "/vsiaz", "/vsicurl", "/vsigs", "/vsioss", "/vsis3", "/vsiswift"];

/// Fails if the file is a VRT that refers to a server, directly or through other VRTs. Any other file passes.
pub fn check_vrt_sources(gdal_path: &Path) -> Result<()> {
    if !is_network_blocked() {
        return Ok(());
    }
    let mut unchecked = vec![gdal_path.to_owned()];
    let mut seen = BTreeSet::new();
    while let Some(path) = unchecked.pop() {
        if !seen.insert(identity(&path)) {
            continue;
        }
        for name in source_names(&path)? {
            if is_on_a_server(&name) {
                return Err(GdalError::NullPointer {
                    method_name: "GDALOpenEx",
                    msg: BLOCKED_URL.to_string_lossy().into(),
                });
            }
            if has_extension(name.as_ref(), &["vrt", "ovf"]) {
                unchecked.extend([path.with_file_name(&name), PathBuf::from(name)]);
            }
        }
    }
    Ok(())
}

/// One path for all the ways of naming a file. A VRT that refers to itself through `..` has a longer path each time.
fn identity(gdal_path: &Path) -> PathBuf {
    // The system cannot resolve a path into an archive.
    gdal_path.canonicalize().unwrap_or_else(|_| {
        let mut path = PathBuf::new();
        for component in gdal_path.components() {
            match component {
                Component::ParentDir => _ = path.pop(),
                _ => path.push(component),
            }
        }
        path
    })
}

fn is_on_a_server(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    let ends_in_scheme = |before: &str| {
        let scheme = before.rsplit(|character: char| !character.is_ascii_alphanumeric() && character != '.').next();
        // A drive letter is no scheme, and neither is the file name in `HDF5:file.h5://band`.
        scheme.is_some_and(|scheme| scheme.len() > 1 && !scheme.contains('.') && !["vrt", "file"].contains(&scheme))
    };
    name.match_indices("://").any(|(index, _)| ends_in_scheme(&name[..index]))
        || DATABASE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NETWORK_FILE_SYSTEMS.iter().any(|prefix| name.contains(prefix))
}

/// The text of each of a VRT's [`SOURCE_ELEMENTS`]. GDAL's own XML parser is used, as it accepts more than others do.
fn source_names(gdal_path: &Path) -> Result<Vec<String>> {
    let gdal_path = CString::new(gdal_path.as_os_str().as_encoded_bytes())?;
    let vrt_drivers = [c"VRT".as_ptr(), c"OGR_VRT".as_ptr(), null()];
    let raster_or_vector = (gdal::GdalOpenFlags::GDAL_OF_RASTER | gdal::GdalOpenFlags::GDAL_OF_VECTOR).bits();
    let mut names = Vec::new();
    // SAFETY: the path is a C string, and the drivers end in null. A node's links are null or valid, and its value is
    // a C string, until the tree is freed.
    unsafe {
        if gdal_sys::GDALIdentifyDriverEx(gdal_path.as_ptr(), raster_or_vector, vrt_drivers.as_ptr(), null()).is_null()
        {
            return Ok(names);
        }
        let value = |node: &CPLXMLNode| -> Cow<str> { CStr::from_ptr(node.pszValue).to_string_lossy() };
        let root = gdal_sys::CPLParseXMLFile(gdal_path.as_ptr());
        // Each entry is a node, and whether its parent is a source element.
        let mut unvisited = vec![(root, false)];
        while let Some((node, is_in_source)) = unvisited.pop() {
            let Some(node) = node.as_ref() else { continue };
            let text = value(node);
            let is_source = SOURCE_ELEMENTS.iter().any(|element| element.eq_ignore_ascii_case(&text));
            unvisited.extend([(node.psNext, is_in_source), (node.psChild, is_source)]);
            if is_in_source && node.eType == CPLXMLNodeType::CXT_Text {
                names.push(text.into_owned());
            }
        }
        gdal_sys::CPLDestroyXMLNode(root);
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_and_connection_strings_are_distinguished_from_local_sources() {
        let remote = [
            "https://a.example/roads.json",
            r#"NETCDF:"dap4://a.example/dem.nc":z"#,
            "/vsizip//vsis3/bucket/a.zip/a.shp",
            "/vsicurl?url=https%3A%2F%2Fa.example",
            " pg:host=a.example",
            "vrt://http://a.example/a.tif",
        ];
        let local = ["tiles/a.tif", "C://data/a.tif", r#"HDF5:"a.h5"://z"#, "HDF5:a.h5://z", "vrt://a.tif?bands=1"];
        assert_eq!(remote.map(is_on_a_server), [true; 6]);
        assert_eq!(local.map(is_on_a_server), [false; 5]);
    }
}
