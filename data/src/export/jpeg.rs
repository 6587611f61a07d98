//! Encodes a JPEG from a stream of rows. The encoder asks for the rows in order, and repeats the last row to fill its
//! final block.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use glam::UVec2;
use jpeg_encoder::{Encoder, ImageBuffer, JpegColorType, PixelDensity, SamplingFactor, rgb_to_ycbcr};

use super::ImageWriter;
use super::image_writer::WriteResult;

const QUALITY: u8 = 92;
const XMP_SIGNATURE: &str = "http://ns.adobe.com/xap/1.0/\0";

pub fn write(image: &ImageWriter, path: &Path, rows: impl Iterator<Item = Vec<u8>>) -> WriteResult {
    let mut file = BufWriter::new(File::create(path)?);
    let rows_ended_early = &Cell::new(false);
    let mut encoder = Encoder::new(AbortableWriter { file: &mut file, rows_ended_early }, QUALITY);
    // Chroma subsampling would blur thin coloured lines.
    encoder.set_sampling_factor(SamplingFactor::F_1_1);
    if let Some(dpi) = image.dpi {
        encoder.set_density(PixelDensity::dpi(dpi));
    }
    if let Some(xmp) = &image.xmp {
        encoder.add_app_segment(1, format!("{XMP_SIGNATURE}{xmp}").into_bytes())?;
    }
    encoder.encode_image(JpegRowSource {
        size: image.size,
        rows: RefCell::new(rows),
        next_y: Cell::new(0),
        current_row: RefCell::new(vec![0; 3 * image.size.x as usize]),
        rows_ended_early,
    })?;
    Ok(file.flush()?)
}

/// Presents a stream of RGB rows as the image that the encoder reads.
struct JpegRowSource<'a, I> {
    size: UVec2,
    rows: RefCell<I>,
    next_y: Cell<u16>,
    current_row: RefCell<Vec<u8>>,
    rows_ended_early: &'a Cell<bool>,
}

impl<I: Iterator<Item = Vec<u8>>> ImageBuffer for JpegRowSource<'_, I> {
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
        if self.next_y.replace(y + 1) == y {
            let row = self.rows.borrow_mut().next();
            self.rows_ended_early.set(row.map(|row| self.current_row.replace(row)).is_none());
        }
        for &[red, green, blue] in self.current_row.borrow().as_chunks().0 {
            let channels: [u8; 3] = rgb_to_ycbcr(red, green, blue).into();
            buffers.iter_mut().zip(channels).for_each(|(buffer, value)| buffer.push(value));
        }
    }
}

/// A writer that fails once the rows have ended early. A failed write is the only way to stop the encoder.
struct AbortableWriter<'a, W> {
    file: W,
    rows_ended_early: &'a Cell<bool>,
}

impl<W: Write> Write for AbortableWriter<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.rows_ended_early.get() { Err(io::ErrorKind::UnexpectedEof.into()) } else { self.file.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
