//! Encodes a JPEG from a stream of rows. The encoder asks for the rows in order, and repeats the last row to fill its
//! final block.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use glam::UVec2;
use jpeg_encoder::{Encoder, ImageBuffer, JpegColorType, PixelDensity, SamplingFactor, rgb_to_ycbcr};

use super::Sheet;
use super::sheet::Written;

const QUALITY: u8 = 92;
const XMP_MARK: &str = "http://ns.adobe.com/xap/1.0/\0";

pub fn write(image: &Sheet, path: &Path, rows: impl Iterator<Item = Vec<u8>>) -> Written {
    let mut file = BufWriter::new(File::create(path)?);
    let rows_ended_early = &Cell::new(false);
    let mut encoder = Encoder::new(Fused { file: &mut file, has_run_dry: rows_ended_early }, QUALITY);
    // Chroma subsampling would blur thin coloured lines.
    encoder.set_sampling_factor(SamplingFactor::F_1_1);
    if let Some(dpi) = image.dpi {
        encoder.set_density(PixelDensity::dpi(dpi));
    }
    if let Some(xmp) = &image.xmp {
        encoder.add_app_segment(1, format!("{XMP_MARK}{xmp}").into_bytes())?;
    }
    encoder.encode_image(Rows {
        size: image.size,
        rows: RefCell::new(rows),
        next: Cell::new(0),
        held: RefCell::new(vec![0; 3 * image.size.x as usize]),
        has_run_dry: rows_ended_early,
    })?;
    Ok(file.flush()?)
}

/// Presents a stream of RGB rows as the image that the encoder reads.
struct Rows<'a, I> {
    size: UVec2,
    rows: RefCell<I>,
    next: Cell<u16>,
    held: RefCell<Vec<u8>>,
    has_run_dry: &'a Cell<bool>,
}

impl<I: Iterator<Item = Vec<u8>>> ImageBuffer for Rows<'_, I> {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        JpegColorType::Ycbcr
    }

    fn width(&self) -> u16 {
        self.size.x as u16
    }

    fn height(&self) -> u16 {
        self.size.y as u16
    }

    fn fill_buffers(&self, y: u16, buffers: &mut [Vec<u8>; 4]) {
        if self.next.replace(y + 1) == y {
            let row = self.rows.borrow_mut().next();
            self.has_run_dry.set(row.map(|row| self.held.replace(row)).is_none());
        }
        for &[red, green, blue] in self.held.borrow().as_chunks().0 {
            let channels: [u8; 3] = rgb_to_ycbcr(red, green, blue).into();
            buffers.iter_mut().zip(channels).for_each(|(buffer, value)| buffer.push(value));
        }
    }
}

/// A writer that fails once the rows have ended early. A failed write is the only way to stop the encoder.
struct Fused<'a, W> {
    file: W,
    has_run_dry: &'a Cell<bool>,
}

impl<W: Write> Write for Fused<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.has_run_dry.get() { Err(io::ErrorKind::UnexpectedEof.into()) } else { self.file.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
