//! Stores any path as text, even one that is not UTF-8, as names from old archives and network disks often are not.
//!
//! A byte that is not UTF-8 is written as a NUL character and two hexadecimal digits. No path holds a NUL, so every
//! other path is written as it is. Use this module in `#[serde(with = "...")]`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

const ESCAPE: char = '\0';

pub fn encode(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("{ESCAPE}{byte:02X}")));
    }
    text
}

/// The inverse of [`encode`]. On a system whose paths are not bytes, the escapes are kept, so that saving loses none.
pub fn decode(text: &str) -> PathBuf {
    let unescaped = || {
        let mut parts = text.split(ESCAPE);
        let mut bytes = Vec::from(parts.next()?);
        for part in parts {
            let (digits, rest) = part.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(digits, 16).ok()?);
            bytes.extend(rest.bytes());
        }
        from_bytes(bytes)
    };
    unescaped().unwrap_or_else(|| text.into())
}

/// The path that has these bytes, as a C library gives them. `None` if this system has no such path.
pub fn from_bytes(bytes: Vec<u8>) -> Option<PathBuf> {
    #[cfg(unix)]
    return Some(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into());
    #[cfg(not(unix))]
    return String::from_utf8(bytes).ok().map(PathBuf::from);
}

pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    encode(path).serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    Ok(decode(&String::deserialize(deserializer)?))
}

/// For a field that is an `Option<PathBuf>`.
pub mod optional {
    use super::*;

    pub fn serialize<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_deref().map(encode).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
        Ok(Option::<String>::deserialize(deserializer)?.as_deref().map(decode))
    }
}

/// For a field that is a `Vec<PathBuf>`.
pub mod list {
    use super::*;

    pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(|path| encode(path)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?.iter().map(|text| decode(text)).collect())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn any_path_is_read_back_and_a_utf_8_path_is_written_as_it_is() {
        for bytes in [&b"caf\xe9/h\xfc\xff00.tif"[..], b"\xe2\x82", "50%E9 \\ caf\u{e9}".as_bytes()] {
            let path = from_bytes(bytes.to_vec()).unwrap();
            assert_eq!(decode(&encode(&path)), path);
            assert!(path.to_str().is_none_or(|text| text == encode(&path)));
        }
    }
}
