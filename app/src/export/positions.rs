//! The map coordinates and true height of the ground at each pixel, as a TIFF.

use std::io::{Seek, Write};

use anyhow::Result;
use escarp_data::space::MapCoords;
use escarp_render::Viewpoint;
use glam::UVec2;
use tiff::encoder::{TiffEncoder, colortype};

pub fn write(file: impl Write + Seek, viewpoint: &Viewpoint, depths: &[f32], coords: &MapCoords) -> Result<()> {
    let size = viewpoint.size;
    let mut encoder = TiffEncoder::new(file)?;
    let mut image = encoder.new_image::<colortype::RGB64Float>(size.x, size.y)?;
    image.rows_per_strip(1)?;
    for (y, depths) in (0..).zip(depths.chunks(size.x as usize)) {
        let position = |(x, &depth)| viewpoint.position(UVec2::new(x, y), depth).to_array();
        let mut row: Vec<_> = (0..).zip(depths).map(position).collect();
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
