//! The names of a package's entries. They are UTF-8 with forward slashes, and every system can unzip them.

use std::ffi::OsStr;
use std::path::Path;

use crate::source::archive::is_archive_name;

/// A file's or a folder's name, with `_` and two hexadecimal digits for each byte that some system would refuse.
///
/// A folder that was an archive loses its dots, because it would otherwise be taken for one.
pub fn portable_name(name: &OsStr, is_folder: bool) -> String {
    let mut portable = String::new();
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character.is_ascii_control() || r#"\:*?"<>|"#.contains(character) {
                true => portable += &format!("_{:02X}", character as u8),
                false => portable.push(character),
            }
        }
        portable.extend(chunk.invalid().iter().map(|byte| format!("_{byte:02X}")));
    }
    if is_folder && is_archive_name(name.as_ref()) { portable.replace('.', "_") } else { portable }
}

/// A relative path with each of its names made portable.
pub fn portable_path(relative: &Path) -> String {
    let folders = relative.parent().into_iter().flatten().map(|folder| portable_name(folder, true));
    folders.chain(relative.file_name().map(|name| portable_name(name, false))).collect::<Vec<_>>().join("/")
}

/// The deepest folder that holds all of these entries.
pub fn common_folder(entries: &[String]) -> &str {
    let first = entries.first().map_or("", String::as_str);
    let mut folders = first.rmatch_indices('/').map(|(index, _)| &first[..=index]);
    folders
        .find(|folder| entries.iter().all(|entry| entry.starts_with(folder)))
        .unwrap_or_default()
        .trim_end_matches('/')
}

/// The path by which one entry refers to another.
pub fn relative_reference(from: &str, to: &str) -> String {
    let start = common_folder(&[from.into(), to.into()]).len() + 1;
    "../".repeat(from[start..].matches('/').count()) + &to[start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_a_system_would_refuse_or_take_for_an_archive_are_changed() {
        assert_eq!(portable_path("order.tar.gz/Zürich/a:b\\c.kmz".as_ref()), "order_tar_gz/Zürich/a_3Ab_5Cc.kmz");
    }

    #[test]
    fn a_reference_leads_from_the_folder_of_one_entry_to_another_entry() {
        assert_eq!(relative_reference("data/1/a.vrt", "data/1/b.tif"), "b.tif");
        assert_eq!(relative_reference("data/1/maps/a.vrt", "data/12/b.tif"), "../../12/b.tif");
    }
}
