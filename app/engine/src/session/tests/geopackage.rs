//! Tests of layers that share one file. A fault in one of them must not make the others fail.

use escarp_tiles::TileSource;
use gdal::raster::{Buffer, RasterCreationOptions};
use gdal::vector::{Geometry, LayerAccess, LayerOptions, sql::Dialect};
use gdal::{Dataset, DatasetOptions, DriverManager, GdalOpenFlags};

use super::*;

/// Opens a GeoPackage with the DEMs `east` and `west` and the tables `roads` and `wells`, after `damage` in SQL.
fn open_damaged(folder: &TestFolder, damage: &str) -> Session {
    let path = folder.path("site.gpkg");
    let crs = gdal::spatial_ref::SpatialRef::from_epsg(32610).unwrap();
    let driver = DriverManager::get_driver_by_name("GPKG").unwrap();
    for (name, left) in [("east", 500_400.0), ("west", 500_000.0)] {
        let options =
            RasterCreationOptions::from_iter([format!("RASTER_TABLE={name}"), "APPEND_SUBDATASET=YES".into()]);
        let mut dem = driver.create_with_band_type_with_options::<f32, _>(&path, 40, 40, 1, &options).unwrap();
        dem.set_geo_transform(&[left, 10.0, 0.0, 5_000_400.0, 0.0, -10.0]).unwrap();
        dem.set_spatial_ref(&crs).unwrap();
        let heights = (0..1600).map(|index| 50.0 + index as f32 / 99.0).collect();
        dem.rasterband(1).unwrap().write((0, 0), (40, 40), &mut Buffer::new((40, 40), heights)).unwrap();
    }
    let open_flags = GdalOpenFlags::GDAL_OF_UPDATE | GdalOpenFlags::GDAL_OF_VECTOR;
    let mut file = Dataset::open_ex(&path, DatasetOptions { open_flags, ..Default::default() }).unwrap();
    for name in ["roads", "wells"] {
        let mut table = file.create_layer(LayerOptions { name, srs: Some(&crs), ..Default::default() }).unwrap();
        table.create_feature(Geometry::from_wkt("LINESTRING(500100 5000100,500700 5000300)").unwrap()).unwrap();
    }
    file.execute_sql(damage, None, Dialect::DEFAULT).unwrap();
    drop(file);
    folder.open(&[path])
}

fn failed_names(session: &mut Session) -> Vec<String> {
    session.wait_for_layers(SIZE);
    let failed = session.loaded().layers.iter().filter(|open_layer| open_layer.failure().is_some());
    failed.map(|open_layer| open_layer.layer.name.clone()).collect()
}

#[test]
fn an_unreadable_dem_fails_alone() {
    // GDAL reads a tile that it cannot decode as zeros.
    let damages = [
        ("east", "ALTER TABLE east RENAME COLUMN tile_data TO lost"),
        ("west", "ALTER TABLE west RENAME COLUMN tile_data TO lost"),
        ("west", "UPDATE west SET tile_data = substr(tile_data, 1, 200)"),
    ];
    for (name, damage) in damages {
        let folder = TestFolder::new();
        let mut session = open_damaged(&folder, damage);
        assert_eq!(failed_names(&mut session), [format!("site/{name}")], "{damage}");
        let site = session.site().unwrap();
        assert!(site.vectors.len() == 2 && site.heights.load(site.grid.root()).is_ok());
    }
}

#[test]
fn a_table_whose_features_cannot_be_read_fails_alone() {
    let folder = TestFolder::new();
    let mut session = open_damaged(&folder, "INSERT INTO wells (geom) SELECT geom FROM wells");
    // This filter overflows at the second feature, which only the index pass reads.
    let filter = "abs(-9223372036854775806 - fid) > 0";
    let wells = session.document().layers.iter().find(|entry| entry.name == "site/wells").unwrap().id;
    session.edit(|draft| draft.layer_mut(wells).unwrap().style.filter = Some(filter.into())).unwrap();
    session.wait_for_layers(SIZE);
    let vector_layer = session.site().unwrap().vector_layer(wells).expect("the table opens").clone();
    session.handle_load_error(vector_layer.vectors.primitive_index().err().expect("reading fails"));
    assert_eq!(failed_names(&mut session), ["site/wells"]);
}
