//! A new .shx for a shapefile whose own is missing or damaged.
//!
//! GDAL can rebuild one, but writes it beside the user's file, and gives up if that is cut short.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use crate::source::archive::Reader;

const HEADER_BYTES: usize = 100;
const FILE_CODE: u32 = 9994;

/// Gives the copy, which is in `folder`.
pub fn copy_with_index(path: &Path, folder: &Path) -> io::Result<PathBuf> {
    let copy = folder.join("copy.shp");
    for extension in ["shp", "dbf", "prj", "cpg"] {
        if let Some(mut file) = Reader::beside(path, extension) {
            io::copy(&mut file, &mut File::create(copy.with_extension(extension))?)?;
        }
    }
    let mut shapes = BufReader::new(File::open(&copy)?);
    let mut header = [0; HEADER_BYTES];
    shapes.read_exact(&mut header)?;
    let number = |bytes: &[u8], at: usize| u32::from_be_bytes(std::array::from_fn(|byte| bytes[at + byte]));
    if number(&header, 0) != FILE_CODE {
        return Err(io::Error::other("it is not a shapefile"));
    }
    // Offsets and lengths count pairs of bytes.
    let (mut records, mut offset, mut head) = (Vec::new(), HEADER_BYTES as u32 / 2, [0; 8]);
    while offset < number(&header, 24) {
        let length =
            shapes.read_exact(&mut head).map(|()| number(&head, 4)).ok().filter(|it| (2..1 << 30).contains(it));
        let Some(length) = length else {
            // What is lost is listed too, so that it is counted when it is read.
            records.resize(
                row_count(&copy).max(records.len() + 1),
                [shapes.seek(io::SeekFrom::End(0))? as u32 / 2 + 1, 2],
            );
            break;
        };
        records.push([offset, length]);
        shapes.seek_relative(2 * i64::from(length))?;
        offset = offset.saturating_add(4 + length);
    }
    header[24..28].copy_from_slice(&(HEADER_BYTES as u32 / 2 + 4 * records.len() as u32).to_be_bytes());
    let index = header.into_iter().chain(records.iter().flatten().flat_map(|number| number.to_be_bytes()));
    std::fs::write(copy.with_extension("shx"), index.collect::<Vec<_>>())?;
    Ok(copy)
}

/// Of the .dbf file, as far as its size bears that out.
fn row_count(shapefile: &Path) -> usize {
    let mut head = [0; 8];
    let size =
        File::open(shapefile.with_extension("dbf")).and_then(|mut it| it.read_exact(&mut head).and(it.metadata()));
    size.map_or(0, |it| it.len().min(u32::from_le_bytes([head[4], head[5], head[6], head[7]]).into()) as usize)
}
