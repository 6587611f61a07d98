//! The names of served content, and the hash that checks it.

use std::fmt;
use std::str::FromStr;

use escarp_core::{PyramidId, TileKey};
use serde::{Deserialize, Serialize};

/// Names a set of pieces. It is a hash of all that the set is made from, so equal ids mean equal pieces on any server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct SetId(pub(crate) u64);

impl SetId {
    /// Enough of the id to tell the sets of one scene apart.
    pub fn short(self) -> u32 {
        self.0 as u32
    }
}

impl From<PyramidId> for SetId {
    fn from(id: PyramidId) -> Self {
        Self(id.0)
    }
}

impl fmt::Display for SetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<SetId> for String {
    fn from(id: SetId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for SetId {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

/// Names one piece of content, such as a tile. It is written `SET/LEVEL/X/Y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ContentId {
    pub(crate) set: SetId,
    pub(crate) key: TileKey,
}

impl ContentId {
    /// The set that the piece belongs to.
    pub fn set(self) -> SetId {
        self.set
    }
}

impl fmt::Display for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TileKey { level, x, y } = self.key;
        write!(f, "{}/{level}/{x}/{y}", self.set)
    }
}

impl FromStr for ContentId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let [set, level, x, y] = *text.splitn(4, '/').collect::<Vec<_>>() else { return None };
            let key = TileKey { level: level.parse().ok()?, x: x.parse().ok()?, y: y.parse().ok()? };
            Some(Self { set: set.to_owned().try_into().ok()?, key })
        };
        parse().ok_or("content is named SET/LEVEL/X/Y")
    }
}

/// The first 16 bytes of a BLAKE3 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hash(pub [u8; Self::BYTES]);

impl Hash {
    pub const BYTES: usize = 16;

    pub fn of(bytes: &[u8]) -> Self {
        let hash = blake3::hash(bytes);
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
    }

    /// The first half of the hash.
    pub fn to_u64(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_read_as_it_is_written() {
        let id = ContentId { set: SetId(0xab), key: TileKey { level: -2, x: 3, y: 40 } };
        assert_eq!(id.to_string(), "00000000000000ab/-2/3/40");
        assert_eq!(id.to_string().parse(), Ok(id));
        for text in ["", "ab/1/2", "ab/1/2/3/4", "../1/2/3", "ab/1/2/99999999999"] {
            assert!(text.parse::<ContentId>().is_err(), "{text}");
        }
    }
}
