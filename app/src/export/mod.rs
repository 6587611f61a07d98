//! What leaves Escarp as a file.

mod bundle;
mod draft;

use std::io::{Seek, Write};
use std::path::Path;

use anyhow::Result;
pub use bundle::{Bundle, spare_inputs};
pub use draft::Draft;
use escarp_data::scene::{Scene, project};
use escarp_data::space::MapCoords;
use escarp_render::Still;
use glam::UVec2;
use tiff::encoder::{TiffEncoder, colortype};

pub fn write_project(scene: &Scene, path: &Path) -> Result<()> {
    let (text, mut draft) = (project::text(scene, path)?, Draft::new(path)?);
    draft.write(|file| {
        file.write_all(text.as_bytes()).and_then(|()| file.flush())?;
        // After a power cut, the new name could otherwise be on a file with nothing in it.
        Ok(file.get_ref().sync_all()?)
    })?;
    draft.publish()
}

pub fn write_png(file: impl Write, colors: &[[u8; 3]], size: UVec2) -> Result<()> {
    let mut encoder = png::Encoder::new(file, size.x, size.y);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(colors.as_flattened())?;
    Ok(writer.finish()?)
}

/// Writes the map coordinates and true height of the ground at each pixel, a row at a time.
pub fn write_positions(file: impl Write + Seek, still: &Still, coords: &MapCoords) -> Result<()> {
    let size = still.viewpoint.size;
    let mut encoder = TiffEncoder::new(file)?;
    let mut image = encoder.new_image::<colortype::RGB64Float>(size.x, size.y)?;
    image.rows_per_strip(1)?;
    for y in 0..size.y {
        let mut row: Vec<_> = (0..size.x).map(|x| still.position(UVec2::new(x, y)).to_array()).collect();
        let is_ground = |[.., z]: &[f64; 3]| z.is_finite();
        let mut places: Vec<_> = row.iter().filter(|point| is_ground(point)).map(|&[x, y, _]| [x, y].into()).collect();
        coords.all_to_map(&mut places);
        for (point, place) in row.iter_mut().filter(|point| is_ground(point)).zip(places) {
            *point = place.extend(point[2]).into();
        }
        image.write_strip(row.as_flattened())?;
    }
    Ok(image.finish()?)
}
