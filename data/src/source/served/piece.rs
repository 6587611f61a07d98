//! A piece of content as it is stored and sent: a head, and then its quality layers.
//!
//! The head gives each layer's length, errors and hash, and ends with a hash of itself and of the piece's name. So any
//! prefix of a piece can be checked, whichever server or cache each part of it came from.

use std::io::Read;

use escarp_tiles::coding::{CodingError, QualityLayer};

use super::{ContentId, Hash};

/// A longer piece is refused.
const MAX_PIECE_BYTES: usize = 512 << 20;
/// A layer's length and its two errors, then its hash.
const ENTRY_BYTES: usize = 12 + Hash::BYTES;

pub const SIGNATURE_BYTES: usize = 64;

/// What a head says about one layer.
#[derive(Clone, Copy, Debug)]
pub struct LayerRange {
    /// The length of the prefix that ends with this layer.
    pub end: usize,
    pub error: CodingError,
    hash: Hash,
}

/// A prefix of a piece. Its head and its complete layers have been checked.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    bytes: Vec<u8>,
    /// Empty until the head is complete.
    table: Vec<LayerRange>,
    /// In a shared scene, an editor's signature of the head.
    pub signature: Option<[u8; SIGNATURE_BYTES]>,
}

/// Bytes that do not match their hash, or a head that makes no sense.
#[derive(Debug, PartialEq)]
pub struct DamagedPiece;

impl Piece {
    /// A whole piece. `None` if it has no layer or over 255, or is too long.
    pub fn new(id: ContentId, layers: &[QualityLayer]) -> Option<Self> {
        let mut bytes = vec![u8::try_from(layers.len()).ok()?];
        for QualityLayer { bytes: layer, error } in layers {
            bytes.extend(u32::try_from(layer.len()).ok()?.to_le_bytes());
            bytes.extend([error.max, error.texel_rms].map(|error| error.min(f32::MAX).to_le_bytes()).as_flattened());
            bytes.extend(Hash::of(layer).0);
        }
        bytes.extend(head_hash(id, &bytes).0);
        let table = parse_head(id, &bytes).ok()?;
        layers.iter().for_each(|layer| bytes.extend(&layer.bytes));
        Some(Self { bytes, table, signature: None })
    }

    /// Checks a prefix of a piece.
    pub fn from_bytes(id: ContentId, bytes: &[u8]) -> Result<Self, DamagedPiece> {
        Self::default().extended(id, bytes)
    }

    /// Reads a whole piece, and nothing after it. `None` if the bytes are not that piece.
    pub fn read(id: ContentId, mut reader: impl Read) -> Option<Self> {
        let mut bytes = Vec::new();
        let mut read_up_to = |length: usize, bytes: &mut Vec<u8>| {
            reader.by_ref().take((length - bytes.len()) as u64).read_to_end(bytes).ok()
        };
        read_up_to(1, &mut bytes)?;
        read_up_to(head_length((*bytes.first()?).into()), &mut bytes)?;
        read_up_to(parse_head(id, &bytes).ok()?.last()?.end, &mut bytes)?;
        Self::from_bytes(id, &bytes).ok().filter(Self::is_complete)
    }

    /// This prefix, followed by `more`.
    pub fn extended(&self, id: ContentId, more: &[u8]) -> Result<Self, DamagedPiece> {
        let bytes = [&self.bytes, more].concat();
        let piece = Self { table: parse_head(id, &bytes)?, bytes, signature: self.signature };
        let mut new_layers = piece.layers().zip(&piece.table).skip(self.layer_count());
        let is_whole = new_layers.all(|(bytes, layer)| Hash::of(bytes) == layer.hash);
        drop(new_layers);
        let is_too_long = piece.total_length().is_some_and(|length| piece.bytes.len() > length);
        if is_whole && !is_too_long { Ok(piece) } else { Err(DamagedPiece) }
    }

    /// This prefix without the bytes that no hash has confirmed yet.
    pub fn checked_part(&self) -> Self {
        Self {
            bytes: self.bytes[..self.checked_length()].to_vec(),
            table: self.table.clone(),
            signature: self.signature,
        }
    }

    pub fn checked_length(&self) -> usize {
        let head_length = self.head().map_or(0, <[u8]>::len);
        self.table[..self.layer_count()].last().map_or(head_length, |layer| layer.end)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// All the layers that the head lists, whether or not they have arrived. Empty until the head has.
    pub fn table(&self) -> &[LayerRange] {
        &self.table
    }

    /// `None` until the head has arrived.
    pub fn head(&self) -> Option<&[u8]> {
        self.table.first().map(|_| &self.bytes[..head_length(self.table.len())])
    }

    /// The hash that ends the head. It covers the whole piece.
    pub fn hash(&self) -> Option<Hash> {
        self.head()?.last_chunk().copied().map(Hash)
    }

    pub fn total_length(&self) -> Option<usize> {
        Some(self.table.last()?.end)
    }

    pub fn is_complete(&self) -> bool {
        self.total_length() == Some(self.bytes.len())
    }

    /// The number of layers that have arrived whole.
    pub fn layer_count(&self) -> usize {
        self.table.partition_point(|layer| layer.end <= self.bytes.len())
    }

    /// The layers that have arrived whole.
    pub fn layers(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [head_length(self.table.len())].into_iter().chain(self.table.iter().map(|layer| layer.end));
        starts.zip(&self.table[..self.layer_count()]).map(|(start, layer)| &self.bytes[start..layer.end])
    }

    pub fn to_quality_layers(&self) -> Vec<QualityLayer> {
        let layers = self.layers().zip(&self.table);
        layers.map(|(bytes, layer)| QualityLayer { bytes: bytes.to_vec(), error: layer.error }).collect()
    }

    /// The error of the layers that have arrived. `None` until the first has.
    pub fn error(&self) -> Option<CodingError> {
        Some(self.table[..self.layer_count()].last()?.error)
    }

    /// The length of the shortest prefix that is within `tolerance`, or else of the whole piece. Only a whole piece is
    /// exact. `None` until the head has arrived.
    pub fn length_for(&self, tolerance: CodingError) -> Option<usize> {
        let is_enough = |layer: &&LayerRange| tolerance != CodingError::EXACT && layer.error.is_within(tolerance);
        Some(self.table.iter().find(is_enough).or(self.table.last())?.end)
    }

    pub fn meets(&self, tolerance: CodingError) -> bool {
        self.length_for(tolerance).is_some_and(|length| length <= self.bytes.len())
    }
}

fn head_length(layer_count: usize) -> usize {
    1 + layer_count * ENTRY_BYTES + Hash::BYTES
}

fn head_hash(id: ContentId, head: &[u8]) -> Hash {
    Hash::of(&[id.to_string().as_bytes(), head].concat())
}

/// The layers that the head at the start of `bytes` lists. Empty if the head is not complete yet.
fn parse_head(id: ContentId, bytes: &[u8]) -> Result<Vec<LayerRange>, DamagedPiece> {
    let head = bytes.first().and_then(|&count| bytes.get(..head_length(count.into())));
    let Some((head, &hash)) = head.and_then(<[u8]>::split_last_chunk) else { return Ok(Vec::new()) };
    let mut end = head.len() + Hash::BYTES;
    let parse_entry = |entry: &[u8; ENTRY_BYTES]| {
        let words = entry.as_chunks::<4>().0;
        end = end.saturating_add(u32::from_le_bytes(words[0]) as usize);
        let error = CodingError { max: f32::from_le_bytes(words[1]), texel_rms: f32::from_le_bytes(words[2]) };
        let is_valid =
            end <= MAX_PIECE_BYTES && [error.max, error.texel_rms].iter().all(|error| (0.0..=f32::MAX).contains(error));
        Some(LayerRange { end, error, hash: Hash(*entry.last_chunk()?) }).filter(|_| is_valid)
    };
    let table: Option<Vec<_>> = head[1..].as_chunks().0.iter().map(parse_entry).collect();
    table.filter(|table| !table.is_empty() && head_hash(id, head) == Hash(hash)).ok_or(DamagedPiece)
}

#[cfg(test)]
pub(super) mod tests {
    use escarp_core::TileKey;

    use super::super::SetId;
    use super::*;

    pub const ID: ContentId = ContentId { set: SetId(7), key: TileKey { level: 1, x: 0, y: 0 } };

    /// A whole piece with these lengths and greatest errors.
    pub fn piece(id: ContentId, layers: &[(usize, f32)]) -> Piece {
        let layer = |&(length, max): &(usize, f32)| QualityLayer {
            bytes: (0..length).map(|index| index as u8).collect(),
            error: CodingError { max, texel_rms: 0.0 },
        };
        Piece::new(id, &layers.iter().map(layer).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn a_piece_can_arrive_in_parts_of_any_length() {
        let whole = piece(ID, &[(10, 4.0), (30, 1.0), (90, 0.0)]);
        for step in 1..60 {
            let mut received = Piece::default();
            for part in whole.bytes().chunks(step) {
                received = received.extended(ID, part).unwrap();
                assert!(received.layers().eq(whole.layers().take(received.layer_count())));
                let is_within_2 = received.error().is_some_and(|error| error.max <= 2.0);
                assert_eq!(received.meets(CodingError { max: 2.0, texel_rms: 0.0 }), is_within_2);
            }
            assert!(received.is_complete() && received.hash() == whole.hash());
        }
    }

    #[test]
    fn a_change_to_any_byte_gives_no_wrong_layer() {
        let whole = piece(ID, &[(10, 4.0), (30, 0.0)]);
        for index in 0..whole.bytes().len() {
            let mut bytes = whole.bytes().to_vec();
            bytes[index] ^= 0x41;
            assert_eq!(Piece::from_bytes(ID, &bytes).map_or(0, |piece| piece.layer_count()), 0, "{index}");
        }
    }

    #[test]
    fn a_piece_is_refused_under_another_name() {
        let other = ContentId { key: ID.key.parent(), ..ID };
        assert_eq!(Piece::from_bytes(other, piece(ID, &[(10, 0.0)]).bytes()).err(), Some(DamagedPiece));
    }
}
