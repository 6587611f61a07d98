//! Replaces the names of other files in a model or a KML file, where those would not lead to them in a package:
//! absolute paths, and names that the package has had to change.
//!
//! The files are read a line at a time, and may be in any encoding that extends ASCII.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use escarp_core::location::{has_extension, has_format};
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

use crate::source::archive;

const TEXT_FORMATS: [&str; 4] = ["obj", "mtl", "gltf", "kml"];
/// What a program escapes when it writes a path as a URI.
const ESCAPED_IN_URI: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%');

/// Whether a file is of a format that names other files.
pub fn may_refer(file: &Path) -> bool {
    has_format(file, &TEXT_FORMATS) || has_format(file, &["glb"])
}

pub fn can_edit(file: &Path) -> bool {
    has_extension(file, &TEXT_FORMATS)
}

/// Whether `referrer` has the absolute path of `target`.
pub fn names_absolutely(referrer: &Path, target: &Path) -> bool {
    !ReferenceEdits::in_use(referrer, absolute_spellings(target, "")).is_empty()
}

/// The texts to replace in one file, the longest first, each with its replacement. Each character stands for one byte.
pub struct ReferenceEdits {
    replacements: Vec<(String, String)>,
    is_obj: bool,
}

impl ReferenceEdits {
    /// `targets` are the files that `referrer` may name, each with the path by which it is to name it.
    pub fn find<'a>(referrer: &Path, targets: impl Iterator<Item = (&'a Path, String)>) -> Self {
        let mut candidates = Vec::new();
        for (target, reference) in targets.filter(|(target, _)| *target != referrer) {
            candidates.extend(absolute_spellings(target, &reference));
            let old_name = target.file_name().unwrap_or_default().as_encoded_bytes();
            let new_name = reference.rsplit('/').next().unwrap_or_default().as_bytes();
            if old_name != new_name {
                candidates.push((to_text(old_name), to_text(new_name)));
            }
        }
        Self::in_use(referrer, candidates)
    }

    /// Those of the candidates that the file has. A file that cannot be read has none, and fails when it is packed.
    fn in_use(referrer: &Path, mut candidates: Vec<(String, String)>) -> Self {
        let mut edits = Self { replacements: Vec::new(), is_obj: has_format(referrer, &["obj"]) };
        let lines = archive::decompress(referrer).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        for line in lines.map_while(io::Result::ok) {
            if edits.may_name_file(&line) {
                let line = to_text(&line);
                edits
                    .replacements
                    .extend(candidates.extract_if(.., |(old, _)| reference_starts(&line, old).next().is_some()));
            }
        }
        edits.replacements.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
        edits
    }

    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    pub fn apply(&self, line: &mut Vec<u8>) {
        if !self.may_name_file(line) {
            return;
        }
        let mut text = to_text(line);
        for (old, new) in &self.replacements {
            let starts: Vec<_> = reference_starts(&text, old).collect();
            starts.into_iter().rev().for_each(|start| text.replace_range(start..start + old.len(), new));
        }
        *line = text.chars().map(|character| character as u8).collect();
    }

    /// An OBJ file has millions of lines, and names files in a few.
    fn may_name_file(&self, line: &[u8]) -> bool {
        !self.is_obj || line.trim_ascii_start().starts_with(b"mtllib")
    }
}

/// Where `path` stands in a line. An absolute path does not count as the end of a relative one, such as `../data/a.png`.
fn reference_starts<'a>(line: &'a str, path: &'a str) -> impl Iterator<Item = usize> + 'a {
    let starts = line.match_indices(path).map(|(start, _)| start);
    starts.filter(move |&start| !line[..start].ends_with(|before: char| before == '.' || before.is_alphanumeric()))
}

/// The ways in which programs write the absolute path of `target`, each with `reference` written in the same way.
fn absolute_spellings(target: &Path, reference: &str) -> Vec<(String, String)> {
    let native = target.as_os_str().as_encoded_bytes();
    let with_slashes: Vec<_> = native.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
    let spellings: [fn(&[u8]) -> String; 3] =
        [to_text, |path| percent_encode(path, ESCAPED_IN_URI).to_string(), |path| to_text(path).replace('&', "&amp;")];
    let mut pairs = vec![(to_text(native), to_text(reference.as_bytes()))];
    for spell in spellings {
        let with_scheme = |scheme| (format!("{scheme}{}", spell(&with_slashes)), spell(reference.as_bytes()));
        pairs.extend(["", "file:", "file://"].map(with_scheme));
    }
    pairs
}

fn to_text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
