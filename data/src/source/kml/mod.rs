//! Reads what OGR leaves out of a KML or KMZ file: the styles of its placemarks, and its ground overlays.

mod elements;
mod overlays;
mod styles;

use std::io::Read;
use std::path::{Path, PathBuf};

use elements::{Element, visit_elements};
use escarp_core::location::has_format;
use escarp_core::{Error, Result};
pub use overlays::{GroundOverlay, linked_files};
pub use styles::PlacemarkStyles;

use super::archive::{self, VsiReader};

/// Past this size, OGR's own KML driver refuses a document too.
const MAX_DOCUMENT_BYTES: u64 = 1 << 30;

pub fn is_kml(path: &Path) -> bool {
    has_format(path, &["kml", "kmz"])
}

/// Calls `visit` with each element that has one of `names`, and with the path of the document that it is in.
fn visit_file(path: &Path, names: &[&str], mut visit: impl FnMut(&Element, &Path)) -> Result<()> {
    for document in documents(path)? {
        let mut bytes = Vec::new();
        let read = VsiReader::open(&document).and_then(|file| file.take(MAX_DOCUMENT_BYTES).read_to_end(&mut bytes));
        read.map_err(|error| Error::file(path, error))?;
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        visit_elements(&text, names, |element| visit(element, &document))
            .map_err(|cause| Error::damaged(path, cause))?;
    }
    Ok(())
}

/// A KML file itself, or the KML files in a KMZ file.
fn documents(path: &Path) -> Result<Vec<PathBuf>> {
    if !has_format(path, &["kmz"]) {
        return Ok(vec![path.to_owned()]);
    }
    let is_hidden = |member: &PathBuf| member.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let members = archive::list_zip_members(path)?.into_iter();
    Ok(members.filter(|member| has_format(member, &["kml"]) && !is_hidden(member)).collect())
}

/// Parses a KML colour, which is `aabbggrr` in hexadecimal, to red, green, blue and alpha.
fn parse_color(text: &str) -> Option<[u8; 4]> {
    u32::from_str_radix(text.trim_start_matches('#'), 16).ok().map(u32::to_le_bytes)
}

fn is_false(text: &str) -> bool {
    ["0", "false"].contains(&text)
}
