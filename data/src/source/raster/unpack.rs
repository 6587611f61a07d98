//! TIFF files in one compressed block, or a few huge ones.
//!
//! GDAL holds a whole block in memory to read one pixel of it. Such a file is therefore
//! decompressed once, as a stream, into a tiled copy in the cache.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use gdal::{Dataset, DriverManager, Metadata};

use super::sheet::{Sheet, has_mask};
use crate::pyramid::{Cache, PyramidId};
use crate::source::{Stamps, driver};
use crate::{Error, Result};

const LARGEST_HANDY_BLOCK: usize = 32 << 20;
/// Of a kind that cannot be streamed.
const LARGEST_BLOCK: usize = 256 << 20;
const TILE_ROWS: usize = 256;

struct Blocks {
    compression: String,
    predictor: String,
    /// Values of one pixel that lie together.
    channels: usize,
    value_bytes: usize,
    width: usize,
    height: usize,
}

/// The tiled copy, if the sheet needs one.
pub fn tiled_copy(sheet: &Sheet, cache: &Cache) -> Result<Option<PathBuf>> {
    let dataset = &sheet.dataset;
    let band = dataset.rasterband(1).map_err(|error| Error::file(&sheet.path, driver::explain(&error)))?;
    let structure = |key| dataset.metadata_item(key, "IMAGE_STRUCTURE").unwrap_or_default();
    let channels = if structure("INTERLEAVE") == "PIXEL" { dataset.raster_count() } else { 1 };
    let ((width, height), value_bytes) = (band.block_size(), usize::from(sheet.bits / 8));
    let (compression, predictor) = (structure("COMPRESSION"), structure("PREDICTOR"));
    let bytes = width * height * channels * value_bytes;
    let can_stream = dataset.driver().short_name() == "GTiff"
        && ["", "DEFLATE", "LZW", "ZSTD"].contains(&compression.as_str())
        && width >= sheet.size.x as usize
        && band.metadata_item("NBITS", "IMAGE_STRUCTURE").is_none()
        && !has_mask(&band).unwrap_or(false)
        && sheet.address.is_file();
    if bytes > LARGEST_BLOCK && !can_stream {
        let way_out = "save it in tiles, as gdal_translate -co TILED=YES does";
        return Err(Error::file(&sheet.path, format!("it is stored in blocks of {} MiB; {way_out}", bytes >> 20)));
    }
    if bytes <= LARGEST_HANDY_BLOCK || !can_stream {
        return Ok(None);
    }
    let blocks = Blocks { compression, predictor, channels, value_bytes, width, height };
    let id = PyramidId::of(("tiled copy", Stamps::of([&sheet.path])));
    cache.file(id, |copy| blocks.copy(sheet, copy)).map(Some)
}

impl Blocks {
    fn copy(&self, sheet: &Sheet, into: &Path) -> Result<()> {
        let (size, band_count) = (sheet.size.as_usizevec2(), sheet.dataset.raster_count());
        let damaged = |cause: io::Error| Error::damaged(&sheet.path, cause);
        let tiff = DriverManager::get_driver_by_name("GTiff").map_err(Error::cache)?;
        let copy: Dataset = driver::create_like(&tiff, &sheet.dataset, into).map_err(Error::cache)?;
        let mut mark = [0; 2];
        File::open(&sheet.path).and_then(|mut file| file.read_exact(&mut mark)).map_err(damaged)?;
        let must_swap = (&mark == b"MM") != cfg!(target_endian = "big");
        let row_bytes = self.width * self.channels * self.value_bytes;
        let mut rows = vec![0; row_bytes * TILE_ROWS];
        for first_band in (1..=band_count).step_by(self.channels) {
            let mut block: Box<dyn Read> = Box::new(io::empty());
            for top in (0..size.y).step_by(TILE_ROWS) {
                for (y, row) in (top..size.y).zip(rows.chunks_exact_mut(row_bytes)) {
                    if y % self.height == 0 {
                        block = self.block(sheet, first_band, y / self.height).map_err(damaged)?;
                    }
                    block.read_exact(row).map_err(damaged)?;
                    self.restore(row, must_swap);
                }
                let (bands, height) = (first_band..first_band + self.channels, TILE_ROWS.min(size.y - top));
                driver::write_rows(&copy, bands, top..top + height, &rows, row_bytes).map_err(Error::cache)?;
            }
        }
        driver::checked(|| copy.close().is_ok()).map_err(Error::cache)
    }

    fn block(&self, sheet: &Sheet, band: usize, index: usize) -> io::Result<Box<dyn Read>> {
        let band = sheet.dataset.rasterband(band).map_err(io::Error::other)?;
        let offset = band.metadata_item(&format!("BLOCK_OFFSET_0_{index}"), "TIFF").and_then(|it| it.parse().ok());
        let mut file = BufReader::new(File::open(&sheet.path)?);
        file.seek(SeekFrom::Start(offset.ok_or_else(|| io::Error::other("a block is missing"))?))?;
        Ok(match self.compression.as_str() {
            "DEFLATE" => Box::new(flate2::bufread::ZlibDecoder::new(file)),
            "ZSTD" => Box::new(zstd::Decoder::with_buffer(file)?),
            "LZW" => Box::new(Lzw(weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8), file)),
            _ => Box::new(file),
        })
    }

    /// Undoes the predictor, and puts the bytes in this machine's order.
    fn restore(&self, row: &mut [u8], must_swap: bool) {
        let (size, channels) = (self.value_bytes, self.channels);
        let swap = |row: &mut [u8]| row.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        if self.predictor == "3" {
            // Floats are stored as planes of bytes, the most significant first, each a difference from the last.
            (channels..row.len()).for_each(|at| row[at] = row[at].wrapping_add(row[at - channels]));
            let (planes, count) = (row.to_vec(), row.len() / size);
            (0..row.len()).for_each(|at| row[at] = planes[at % size * count + at / size]);
            return if cfg!(target_endian = "little") {
                swap(row)
            };
        }
        if must_swap {
            swap(row);
        }
        match (self.predictor.as_str(), size) {
            ("2", 1) => accumulate(row, channels, u8::wrapping_add),
            ("2", 2) => accumulate(row, channels, u16::wrapping_add),
            ("2", 4) => accumulate(row, channels, u32::wrapping_add),
            ("2", 8) => accumulate(row, channels, u64::wrapping_add),
            _ => {}
        }
    }
}

fn accumulate<T: bytemuck::Pod>(row: &mut [u8], channels: usize, add: fn(T, T) -> T) {
    let mut values: Vec<T> = bytemuck::pod_collect_to_vec(row);
    (channels..values.len()).for_each(|at| values[at] = add(values[at], values[at - channels]));
    row.copy_from_slice(bytemuck::cast_slice(&values));
}

struct Lzw(weezl::decode::Decoder, BufReader<File>);

impl Read for Lzw {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        use io::BufRead;
        loop {
            let step = self.0.decode_bytes(self.1.fill_buf()?, into);
            self.1.consume(step.consumed_in);
            if step.consumed_out > 0 || !matches!(step.status.map_err(io::Error::other)?, weezl::LzwStatus::Ok) {
                return Ok(step.consumed_out);
            }
        }
    }
}
