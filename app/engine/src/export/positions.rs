//! Writes a three-band Float64 TIFF with the position of the surface at each pixel: map X, map Y, and the height in
//! metres before exaggeration. Sky pixels are NaN.

use std::io::{Seek, Write};

use anyhow::Result;
use escarp_data::space::MapTransform;
use escarp_render::Viewpoint;
use glam::UVec2;
use tiff::encoder::{TiffEncoder, colortype};

/// `depths` is the depth buffer that was rendered from `viewpoint`.
pub fn write(file: impl Write + Seek, viewpoint: &Viewpoint, depths: &[f32], transform: &MapTransform) -> Result<()> {
    let size = viewpoint.size;
    let mut encoder = TiffEncoder::new(file)?;
    let mut image = encoder.new_image::<colortype::RGB64Float>(size.x, size.y)?;
    image.rows_per_strip(1)?;
    for (y, row_depths) in (0..).zip(depths.chunks(size.x as usize)) {
        let position = |(x, &depth)| viewpoint.unproject(UVec2::new(x, y), depth).to_array();
        let mut row: Vec<_> = (0..).zip(row_depths).map(position).collect();
        let is_surface = |[.., z]: &[f64; 3]| z.is_finite();
        let mut map_points: Vec<_> =
            row.iter().filter(|point| is_surface(point)).map(|&[x, y, _]| [x, y].into()).collect();
        transform.all_to_map(&mut map_points);
        for (point, map_point) in row.iter_mut().filter(|point| is_surface(point)).zip(map_points) {
            *point = map_point.extend(point[2]).into();
        }
        image.write_strip(row.as_flattened())?;
    }
    Ok(image.finish()?)
}
