//! Finds the pictures in a folder that are textures of its models, and so are not layers of their own.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use escarp_core::Progress;
use escarp_core::location::{has_format, without_gzip};
use percent_encoding::percent_decode;

use crate::cache::Cache;
use crate::source::archive::{VsiReader, unpack};

const PICTURE_EXTENSIONS: [&str; 7] = ["png", "jpg", "jpeg", "tif", "tiff", "tga", "webp"];
/// Names are looked for in this many bytes at the start of a file. The JSON of a GLB file comes first.
const SEARCH_BYTES: u64 = 8 << 20;

/// The file names that material libraries and glTF files mention, in lower case.
pub struct TextureNames(HashSet<String>);

impl TextureNames {
    /// Searches those of the files that can name a texture.
    pub fn among(files: &[PathBuf], cache: &Cache, progress: &Progress) -> Self {
        let mut names = HashSet::new();
        for path in files.iter().filter(|path| has_format(path, &["mtl", "gltf", "glb"])) {
            unpack(path, cache, progress).ok();
            let mut bytes = Vec::new();
            VsiReader::open(path).and_then(|file| file.take(SEARCH_BYTES).read_to_end(&mut bytes)).ok();
            let pieces = bytes.split(|byte| b"\"/\\\r\n\t".contains(byte)).filter(|piece| piece.len() < 512);
            let texts =
                pieces.filter(|piece| piece.contains(&b'.')).map(|piece| percent_decode(piece).decode_utf8_lossy());
            for text in texts.filter(|text| has_format(text.trim().as_ref(), &PICTURE_EXTENSIONS)) {
                // A name may have spaces, and may follow a keyword and options, so it can start at any word.
                let text = text.trim().to_lowercase();
                names.extend(text.match_indices(' ').map(|(index, _)| text[index + 1..].to_owned()));
                names.insert(text);
            }
        }
        Self(names)
    }

    pub fn contains(&self, path: &Path) -> bool {
        without_gzip(path).file_name().is_some_and(|name| self.0.contains(&name.to_string_lossy().to_lowercase()))
    }
}
