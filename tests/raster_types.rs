//! Data types, band tags and storage layouts that versions of GDAL report differently.

use gdal::raster::{Buffer, GdalDataType, RasterCreationOptions};
use gdal::spatial_ref::SpatialRef;
use gdal::{Dataset, DriverManager};

use crate::test_dir::{CENTER, SquareGrid, TestDir, UTM_EPSG};

/// Creates a Float32 or Byte GeoTIFF with cells of 1 m, whose north-west corner is at [`CENTER`].
fn create<T: gdal::raster::GdalType>(dir: &TestDir, name: &str, size: [usize; 2], options: &str) -> Dataset {
    let driver = DriverManager::get_driver_by_name("GTiff").unwrap();
    let options = RasterCreationOptions::from_iter(options.split(' '));
    let mut dataset =
        driver.create_with_band_type_with_options::<T, _>(dir.path(name), size[0], size[1], 1, &options).unwrap();
    dataset.set_geo_transform(&[CENTER.x, 1.0, 0.0, CENTER.y, 0.0, -1.0]).unwrap();
    dataset.set_spatial_ref(&SpatialRef::from_epsg(UTM_EPSG).unwrap()).unwrap();
    dataset
}

/// Sets every value in the first rows of a raster.
fn fill_top<T: gdal::raster::GdalType + Copy>(dataset: &Dataset, row_count: usize, value: T) {
    let size = (dataset.raster_size().0, row_count);
    let mut values = Buffer::new(size, vec![value; size.0 * size.1]);
    dataset.rasterband(1).unwrap().write((0, 0), size, &mut values).unwrap();
}

#[test]
fn bands_that_are_tagged_as_infrared_panchromatic_or_radar_are_read() {
    let dir = TestDir::with_flat_terrain(0);
    dir.write_raster("bands.tif", SquareGrid::new(100, 20.0), |_| [10_u8, 40, 90, 160, 200]);
    // GDAL knows these tags from version 3.10. Earlier versions read them as undefined.
    let band = |(index, tag): (usize, &&str)| {
        format!(r#"<PAMRasterBand band="{}"><ColorInterp>{tag}</ColorInterp></PAMRasterBand>"#, index + 1)
    };
    let sidecar =
        |tags: &[&str]| format!("<PAMDataset>{}</PAMDataset>", tags.iter().enumerate().map(band).collect::<String>());
    dir.write("bands.tif.aux.xml", sidecar(&["NIR", "Blue", "Green", "Red", "SWIR"]));
    assert_eq!(dir.render_top_down("dem.tif bands.tif", 4.0).color_at(0.0, 0.0), [160, 90, 40]);
    for tag in ["Pan", "SAR_X"] {
        dir.write("dem.tif.aux.xml", sidecar(&[tag]));
        assert_eq!(dir.probe_height("dem.tif", 0.0, 0.0), Some(100.0));
    }
}

#[test]
fn half_floats_in_wide_strips_keep_their_heights_and_their_voids() {
    let dir = TestDir::new();
    // GDAL reads this as Float16 from version 3.11.
    let dataset = create::<f32>(&dir, "dem.tif", [2100, 600], "NBITS=16");
    dataset.rasterband(1).unwrap().set_no_data_value(Some(-9999.0)).unwrap();
    fill_top(&dataset, 600, 412.25_f32);
    // This is the 16-bit float that is nearest to -9999.
    fill_top(&dataset, 100, -10_000_f32);
    drop(dataset);
    dir.run_ok("prepare dem.tif");
    assert_eq!(dir.probe_height("dem.tif", 500.0, -300.0), Some(412.25));
    assert_eq!(dir.probe_height("dem.tif", 500.0, -50.0), None);
}

#[test]
fn signed_bytes_keep_their_sign() {
    let dir = TestDir::new();
    // The blocks of the second file are so large that it is read through a tiled copy.
    for (name, size, layout) in
        [("small.tif", [64, 64], "TILED=NO"), ("large.tif", [9000, 4000], "COMPRESS=LZW BLOCKYSIZE=3900")]
    {
        let dataset = create::<u8>(&dir, name, size, &format!("PIXELTYPE=SIGNEDBYTE {layout}"));
        // Before version 3.7, GDAL takes a negative value as the unsigned byte that has the same bits.
        let offset = if dataset.rasterband(1).unwrap().band_type() == GdalDataType::UInt8 { 256_i16 } else { 0 };
        fill_top(&dataset, 40, offset - 5);
        fill_top(&dataset, 20, offset - 128);
        drop(dataset);
        let nodata = r#"<PAMRasterBand band="1"><NoDataValue>-128</NoDataValue></PAMRasterBand>"#;
        dir.write(&format!("{name}.aux.xml"), format!("<PAMDataset>{nodata}</PAMDataset>"));
        assert_eq!(dir.probe_height(name, 30.0, -30.0), Some(-5.0), "{name}");
        assert_eq!(dir.probe_height(name, 30.0, -10.0), None, "{name}");
    }
}

#[test]
fn blocks_that_a_sparse_tiff_leaves_out_are_voids_or_zeros() {
    let dir = TestDir::new();
    let huge_strips = "COMPRESS=DEFLATE PREDICTOR=3 BLOCKYSIZE=2900";
    let cases = [(huge_strips, Some(-9999.0)), (huge_strips, None), ("TILED=NO", Some(-9999.0)), ("TILED=YES", None)];
    for (index, (layout, nodata)) in cases.into_iter().enumerate() {
        let name = format!("dem{index}.tif");
        let dataset = create::<f32>(&dir, &name, [3000, 3200], &format!("SPARSE_OK=YES {layout}"));
        nodata.inspect(|_| dataset.rasterband(1).unwrap().set_no_data_value(nodata).unwrap());
        fill_top(&dataset, 200, 250_f32);
        drop(dataset);
        assert_eq!(dir.probe_height(&name, 100.0, -100.0), Some(250.0), "{layout}");
        assert_eq!(dir.probe_height(&name, 100.0, -3100.0), nodata.is_none().then_some(0.0), "{layout}");
    }
    drop(create::<u8>(&dir, "one_strip.tif", [500, 2500], "SPARSE_OK=YES COMPRESS=LZW BLOCKYSIZE=2500"));
    assert_eq!(dir.probe_height("one_strip.tif", 100.0, -100.0), Some(0.0));
}
