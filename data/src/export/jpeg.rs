//! A JPEG from a stream of rows. Its encoder asks for them in order, and for the last again to fill a block.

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

pub fn write(sheet: &Sheet, path: &Path, rows: impl Iterator<Item = Vec<u8>>) -> Written {
    let (mut file, has_run_dry) = (BufWriter::new(File::create(path)?), &Cell::new(false));
    let mut encoder = Encoder::new(Fused { file: &mut file, has_run_dry }, QUALITY);
    // Thin coloured lines would blur with less.
    encoder.set_sampling_factor(SamplingFactor::F_1_1);
    sheet.dpi.into_iter().for_each(|dpi| encoder.set_density(PixelDensity::dpi(dpi)));
    sheet.xmp.iter().try_for_each(|xmp| encoder.add_app_segment(1, format!("{XMP_MARK}{xmp}").into_bytes()))?;
    let held = RefCell::new(vec![0; 3 * sheet.size.x as usize]);
    encoder.encode_image(Rows { size: sheet.size, rows: RefCell::new(rows), next: Cell::new(0), held, has_run_dry })?;
    Ok(file.flush()?)
}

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

/// Only a write can stop the encoder, so this fails once the rows have ended early.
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
