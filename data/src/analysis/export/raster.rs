//! A map as a GeoTIFF, a row of blocks at a time. What is unknown or was not asked is no data.

use std::path::Path;

use gdal::raster::{Buffer, GdalType, RasterCreationOptions};
use gdal::{Dataset, DriverManager, Metadata};
use glam::IVec2;

use super::fault_of;
use crate::analysis::Map;
use crate::analysis::cells::{OUTSIDE, UNKNOWN};
use crate::analysis::net::{Net, SIDE};
use crate::pyramid::Progress;
use crate::space::Frame;
use crate::{Result, in_parallel};

const NO_VALUE: f32 = -99_999.0;

/// `about` is the file's metadata.
pub fn write(map: &Map, frame: &Frame, about: &[(&str, &str)], path: &Path, progress: &Progress) -> Result<()> {
    let Some(cells) = &map.counts else {
        let known = |value: f32| if value.is_finite() { value } else { NO_VALUE };
        let values = |block| Ok(map.block(block)?.into_iter().map(known).collect());
        return write_as(map.net, NO_VALUE, values, create::<f32>(map, frame, about, path)?, path, progress);
    };
    let values =
        |block| Ok(cells.block(block).into_iter().map(|it| if it == UNKNOWN { OUTSIDE } else { it }).collect());
    write_as(map.net, OUTSIDE, values, create::<u8>(map, frame, about, path)?, path, progress)
}

fn create<T: GdalType>(map: &Map, frame: &Frame, about: &[(&str, &str)], path: &Path) -> Result<Dataset> {
    let (net, reference) = (map.net, frame.crs.reference()?);
    let (size, unit_m) = (net.size().as_usizevec2(), frame.crs.metres_per_unit().unwrap_or(1.0));
    let (corner, cell) = (net.to_scene(net.first.as_dvec2() - 0.5) / unit_m, net.cell_m() / unit_m);
    let packing: &[_] =
        if map.counts.is_some() { &["COMPRESS=PACKBITS"] } else { &["COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=3"] };
    let options = ["TILED=YES", "BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS"].iter().chain(packing).copied();
    let create = || {
        let tiff = DriverManager::get_driver_by_name("GTiff")?;
        let options = RasterCreationOptions::from_iter(options);
        let mut file = tiff.create_with_band_type_with_options::<T, _>(path, size.x, size.y, 1, &options)?;
        file.set_geo_transform(&[corner.x, cell, 0.0, corner.y, 0.0, -cell])?;
        file.set_spatial_ref(&reference)?;
        about.iter().try_for_each(|(key, value)| file.set_metadata_item(key, &value.replace('\0', ""), ""))?;
        Ok(file)
    };
    create().map_err(fault_of(path))
}

fn write_as<T: GdalType + Copy + Into<f64> + Send + Sync>(
    net: Net,
    nothing: T,
    values: impl Fn(IVec2) -> Result<Vec<T>> + Sync,
    mut file: Dataset,
    path: &Path,
    progress: &Progress,
) -> Result<()> {
    /// The height of the file's tiles. One that is written in parts would be packed and stored again for each.
    const TILE_ROWS: usize = 256;
    let blocks = net.blocks();
    let (width, mut rows, mut written) = (net.size().x as usize, Vec::new(), 0);
    progress.begin(blocks.len());
    file.rasterband(1).and_then(|mut band| band.set_no_data_value(Some(nothing.into()))).map_err(fault_of(path))?;
    for band in blocks.chunk_by(|a, b| a.y == b.y) {
        let values = in_parallel(band, |&block| progress.step().and_then(|()| values(block)))
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let last_row = net.last.y.min((band[0].y + 1) * SIDE - 1);
        for y in net.first.y.max(band[0].y * SIDE)..=last_row {
            for (block, values) in band.iter().zip(&values) {
                let [first, last] =
                    [net.first, net.last].map(|end| (end.x - block.x * SIDE).clamp(0, SIDE - 1) as usize);
                rows.extend_from_slice(&values[(y % SIDE * SIDE) as usize..][first..=last]);
            }
            if rows.len() == TILE_ROWS * width || y == net.last.y {
                let size = (width, rows.len() / width);
                let mut buffer = Buffer::new(size, rows);
                let outcome = file.rasterband(1).and_then(|mut band| band.write((0, written), size, &mut buffer));
                outcome.and_then(|()| file.flush_cache()).map_err(fault_of(path))?;
                (rows, written) = (buffer.into_shape_and_vec().1, written + size.1 as isize);
                rows.clear();
            }
        }
    }
    super::close(file, path)
}
