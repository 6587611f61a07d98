//! Writes PNG, JPEG and TIFF images. Rows stream to a background encoder as they are drawn, so the whole image is
//! never in memory.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};

use escarp_core::location::has_extension;
use escarp_core::{Error, Result, Task, no_wake};
use gdal::Metadata;
use gdal::raster::{GdalDataType, RasterCreationOptions};
use glam::{DAffine2, UVec2};

use super::jpeg;
use crate::driver::{self, DriverError};
use crate::space::Crs;

/// Drawing pauses while this many rows wait for the encoder.
const MAX_QUEUED_ROWS: usize = 64;
const METRES_PER_INCH: f64 = 0.0254;

pub(super) type WriteResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// The file format of an exported image.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Png,
    Jpeg,
    Tiff,
}

impl Format {
    /// The format that a path's extension names.
    pub fn from_path(path: &Path) -> Option<Self> {
        [Self::Png, Self::Jpeg, Self::Tiff].into_iter().find(|format| has_extension(path, format.extensions()))
    }

    /// The format's file extensions, with the default first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Png => &["png"],
            Self::Jpeg => &["jpg", "jpeg"],
            Self::Tiff => &["tif", "tiff"],
        }
    }
}

/// Where an exported image is on the map.
#[derive(Clone)]
pub struct ImageGeoreference {
    pub crs: Crs,
    /// Pixel coordinates count from the image's top left corner.
    pub scene_from_pixel: DAffine2,
}

/// The format, size and metadata of an image to write.
#[derive(Clone, Default)]
pub struct ImageWriter {
    pub format: Format,
    pub size: UVec2,
    /// Must be false for a JPEG.
    pub has_alpha: bool,
    pub dpi: Option<u16>,
    pub xmp: Option<String>,
    /// Written only to a TIFF.
    pub georeference: Option<ImageGeoreference>,
}

impl ImageWriter {
    /// Writes the image. `draw` must call its argument with each row of premultiplied sRGB, from the top.
    pub fn write<E: From<Error>>(
        &self,
        path: &Path,
        draw: impl FnOnce(&mut dyn FnMut(&[[u8; 4]]) -> Result<(), E>) -> Result<(), E>,
    ) -> Result<(), E> {
        // If `draw` panics, `sender` is dropped first. That ends the encoder, which dropping the task waits for.
        let (encoder, sender) = self.clone().spawn_encoder(path.to_owned());
        let mut has_encoder_failed = false;
        let drawn = draw(&mut |row| {
            has_encoder_failed = sender.send(self.encode_row(row)).is_err();
            if has_encoder_failed { Err(Error::Cancelled.into()) } else { Ok(()) }
        });
        drop(sender);
        let encoded = encoder.wait().map_err(E::from);
        if has_encoder_failed { encoded } else { drawn.and(encoded) }
    }

    /// Starts encoding the rows that are sent. The task ends when it fails, or when the sender is dropped.
    fn spawn_encoder(self, path: PathBuf) -> (Task<()>, SyncSender<Vec<u8>>) {
        let (sender, rows) = mpsc::sync_channel(MAX_QUEUED_ROWS);
        let encoder = Task::spawn("encoding an image", no_wake(), move |progress| {
            let rows = rows.into_iter().take_while(|_| progress.check().is_ok());
            let encoded = match self.format {
                Format::Png => self.write_png(&path, rows),
                Format::Jpeg => jpeg::write(&self, &path, rows),
                Format::Tiff => self.write_tiff(&path, rows),
            };
            encoded.map_err(|cause| Error::write_failed(&path, cause))
        });
        (encoder, sender)
    }

    fn channels(&self) -> usize {
        if self.has_alpha { 4 } else { 3 }
    }

    /// Converts a premultiplied row to the file's bytes: RGB, or RGBA with straight alpha.
    fn encode_row(&self, row: &[[u8; 4]]) -> Vec<u8> {
        let straight = |&[red, green, blue, alpha]: &[u8; 4]| {
            let unpremultiply = |channel: u8| {
                ((u32::from(channel) * 255 + u32::from(alpha) / 2) / u32::from(alpha.max(1))).min(255) as u8
            };
            [unpremultiply(red), unpremultiply(green), unpremultiply(blue), alpha]
        };
        match self.has_alpha {
            true => row.iter().flat_map(straight).collect(),
            false => row.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect(),
        }
    }

    fn write_png(&self, path: &Path, mut rows: impl Iterator<Item = Vec<u8>>) -> WriteResult {
        let mut file = BufWriter::new(File::create(path)?);
        let mut encoder = png::Encoder::new(&mut file, self.size.x, self.size.y);
        encoder.set_color(if self.has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        encoder.set_pixel_dims(self.dpi.map(|dpi| {
            let pixels_per_m = (f64::from(dpi) / METRES_PER_INCH).round() as u32;
            png::PixelDimensions { xppu: pixels_per_m, yppu: pixels_per_m, unit: png::Unit::Meter }
        }));
        self.xmp.iter().try_for_each(|xmp| encoder.add_itxt_chunk("XML:com.adobe.xmp".into(), xmp.clone()))?;
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer_with_size(1 << 18)?;
        rows.try_for_each(|row| stream.write_all(&row))?;
        stream.finish()?;
        writer.finish()?;
        Ok(file.flush()?)
    }

    fn write_tiff(&self, path: &Path, mut rows: impl Iterator<Item = Vec<u8>>) -> WriteResult {
        const STRIP_ROWS: usize = 16;
        let size = self.size.as_usizevec2();
        let channels = self.channels();
        let strip_option = format!("BLOCKYSIZE={STRIP_ROWS}");
        let options = ["PHOTOMETRIC=RGB", "COMPRESS=DEFLATE", "PREDICTOR=2", "BIGTIFF=IF_SAFER", &strip_option];
        let options =
            RasterCreationOptions::from_iter(options.into_iter().chain(self.has_alpha.then_some("ALPHA=YES")));
        let created = driver::create_tiff(path, [size.x, size.y, channels], GdalDataType::UInt8, &options);
        let mut file = created.map_err(DriverError::from)?;
        if let Some(ImageGeoreference { crs, scene_from_pixel }) = &self.georeference {
            let unit_m = crs.metres_per_unit().unwrap_or(1.0);
            let [x_axis, y_axis, corner] =
                scene_from_pixel.to_cols_array_2d().map(|column| column.map(|metres| metres / unit_m));
            file.set_geo_transform(&[corner[0], x_axis[0], y_axis[0], corner[1], x_axis[1], y_axis[1]])?;
            file.set_spatial_ref(&crs.to_spatial_ref()?)?;
        }
        if let Some(dpi) = self.dpi.map(|dpi| dpi.to_string()) {
            // Resolution unit 2 is the inch.
            let tags = [("XRESOLUTION", &*dpi), ("YRESOLUTION", &dpi), ("RESOLUTIONUNIT", "2")];
            tags.iter().try_for_each(|(tag, value)| file.set_metadata_item(&format!("TIFFTAG_{tag}"), value, ""))?;
        }
        self.xmp.iter().try_for_each(|xmp| driver::set_xmp(&file, xmp))?;
        for top in (0..size.y).step_by(STRIP_ROWS) {
            let strip: Vec<_> = rows.by_ref().take(STRIP_ROWS).collect();
            let end = size.y.min(top + STRIP_ROWS);
            if strip.len() < end - top {
                return Err(Error::Cancelled.into());
            }
            driver::write_rows(&file, 1..channels + 1, top..end, &strip.concat(), size.x * channels)?;
            driver::call_checked(|| file.flush_cache().is_ok())?;
        }
        Ok(driver::call_checked(|| file.close().is_ok())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes an image of 200 rows, of which `draw` supplies `row_count` before it returns `outcome`.
    fn write(format: Format, path: &Path, row_count: usize, outcome: Result<()>) -> Result<()> {
        let writer = ImageWriter { format, size: UVec2::new(4, 200), ..ImageWriter::default() };
        writer.write(path, |write_row| (0..row_count).try_for_each(|_| write_row(&[[9; 4]; 4])).and(outcome))
    }

    #[test]
    fn the_first_error_from_drawing_or_encoding_is_returned() {
        let folder = tempfile::tempdir().unwrap();
        for format in [Format::Png, Format::Jpeg, Format::Tiff] {
            let path = folder.path().join("image");
            assert_eq!(write(format, &path, 200, Ok(())), Ok(()));
            assert_eq!(write(format, &path, 30, Err(Error::NoElevation)), Err(Error::NoElevation));
            let unwritable = write(format, &folder.path().join("missing/image"), 200, Ok(()));
            assert!(matches!(unwritable, Err(Error::File { .. })), "{format:?}");
        }
    }
}
