//! A sequence of columns. Each is one value in postcard's format, compressed by itself with zstd, so that each has its
//! own entropy code.

use serde::Serialize;
use serde::de::DeserializeOwned;

const ZSTD_LEVEL: i32 = 9;

#[derive(Default)]
pub struct ColumnWriter {
    bytes: Vec<u8>,
}

impl ColumnWriter {
    pub fn put<T: Serialize + ?Sized>(&mut self, column: &T) {
        let plain = postcard::to_allocvec(column).expect("every sequence has a known length");
        self.bytes.extend(zstd::bulk::compress(&plain, ZSTD_LEVEL).expect("the level is valid"));
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    /// The bytes of a sequence that has one column.
    pub fn single(column: &impl Serialize) -> Vec<u8> {
        let mut writer = Self::default();
        writer.put(column);
        writer.finish()
    }
}

pub struct ColumnReader<'a> {
    rest: &'a [u8],
    /// How many more bytes may be decompressed.
    allowed_bytes: usize,
}

impl<'a> ColumnReader<'a> {
    /// `max_bytes` limits the size of all the columns together, once they are decompressed.
    pub fn new(bytes: &'a [u8], max_bytes: usize) -> Self {
        Self { rest: bytes, allowed_bytes: max_bytes }
    }

    pub fn take<T: DeserializeOwned>(&mut self) -> Option<T> {
        self.take_up_to(usize::MAX)
    }

    /// Like [`Self::take`], with a lower limit for this column. That suits one whose values take far more memory than
    /// their bytes do.
    pub fn take_up_to<T: DeserializeOwned>(&mut self, max_bytes: usize) -> Option<T> {
        let (frame, rest) = self.rest.split_at_checked(zstd::zstd_safe::find_frame_compressed_size(self.rest).ok()?)?;
        let size = usize::try_from(zstd::zstd_safe::get_frame_content_size(frame).ok()??).ok()?;
        self.allowed_bytes = self.allowed_bytes.checked_sub(size).filter(|_| size <= max_bytes)?;
        self.rest = rest;
        postcard::from_bytes(&zstd::bulk::decompress(frame, size).ok()?).ok()
    }
}
