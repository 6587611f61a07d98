//! Vector files as people really save them.

use glam::DVec2;

use crate::place::{Place, Square};

const MAGENTA: &str = "--set layers.wells.color=#ff00ff --set layers.wells.label=";

#[test]
fn a_spreadsheet_gives_the_same_points_however_it_was_saved() {
    let place = Place::level(100);
    let clean = "name,x,y,depth\nÖlquelle,560100.5,5200050.25,12.5\n\"B, old\",559800,5199900,3\n";
    let semicolons = "name;x;y;depth\r\nÖlquelle;560100,5;5200050,25;12,5\r\nB, old;559800;5199900;3\r\n";
    let forms = [
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{clean}\n,,,\n").into_bytes(),
        format!("sep=;\r\nWells, 2024;;;\r\n;;;\r\n{semicolons}").into_bytes(),
        semicolons.replace("5200050,25", "5.200.050,25").replace(";x;y", "; Easting (m) ;Northing (m)").into_bytes(),
        format!("\u{feff}{}", semicolons.replace(';', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.replace("quelle", "quelle\0\0").into_bytes(),
        clean.replace("x,y", "UTMX,UTMY").into_bytes(),
        format!("{}{clean}Total,1119900.5,10399950.25,15.5\n", "A note\n".repeat(30)).into_bytes(),
    ];
    let outcome = |bytes: &[u8]| {
        place.write("wells.csv", bytes);
        let report = &place.json("info wells.csv")["layers"][0];
        let picture = place.plan(&format!("dem.tif wells.csv {MAGENTA} --set layers.wells.filter=depth>12.2"), 2.0);
        (report["features"].clone(), report["first_values"].clone(), picture.pixels(|it| it == [255, 0, 255]))
    };
    let truth = outcome(clean.as_bytes());
    assert_eq!((&truth.0, &truth.1), (&2.into(), &serde_json::json!(["Ölquelle", "560100.5", "5200050.25", "12.5"])));
    assert!(!truth.2.is_empty() && truth.2.iter().all(|pixel| pixel.distance(DVec2::new(210.0, 75.0)) < 6.0));
    forms.iter().for_each(|bytes| assert_eq!(outcome(bytes), truth, "{}", String::from_utf8_lossy(bytes)));
}

#[test]
fn a_doubtful_spreadsheet_names_the_cause_and_the_key() {
    let place = Place::new();
    let complaint = |contents: &[u8], settings: &str| {
        place.write("wells.csv", contents);
        place.fail(&format!("render wells.csv {settings} -o a.png --size 32x32")).1
    };
    assert!(complaint(b"x,y\n\"560,100\",\"200,050\"\n", "").contains("560,100 on line 2"));
    assert!(complaint(b"lon,lat\n-121,76,46,85\n", "").contains("line 2 has more values"));
    assert!(complaint(b"lon,lat\n-121.7,46.8\nn/a,n/a\n", "").contains("line 3 is the first"));
    assert!(complaint(b"lon,lat,name\n9,50,\"Top\n9.1,50,End\n", "").contains("a quote on line 2 is not closed"));
    assert!(complaint(b"a,b\n1,2\n", "").contains("layers.wells.x_field"));
    assert!(!complaint(b"a,b\n1,2\n", "--set layers.wells.x_field=a --set layers.wells.y_field=b").contains("error"));
    assert!(complaint(b"name,lon,lat\n\xd6l,9.5,50.1\n", "").contains("layers.wells.encoding"));
    assert!(place.findings("wells.csv --set layers.wells.encoding=windows-1252").contains("\"Öl\""));
}

#[test]
fn degrees_go_by_many_names_and_may_count_south_or_west() {
    let place = Place::new();
    for (header, row) in [
        ("LATITUDE,LONG", "-33.5,-70.6"),
        ("LatDD,LonDD", "-33.5,-70.6"),
        ("Latitude (S),Longitude (°W)", "33.5,70.6"),
        ("Lat (N/S),Lon (E/W)", "-33.5,-70.6"),
        ("lat,lon,geometry", "-33.5,-70.6,round"),
    ] {
        place.write("wells.csv", format!("{header}\n{row}\n"));
        let found = &place.json("info wells.csv")["layers"][0];
        assert!(found["first_values"][0] == "-33.5" && found["first_values"][1] == "-70.6", "{found}");
        assert!(found["crs"] == "EPSG:4326" && found["warnings"] == serde_json::json!([]), "{found}");
    }
}

#[test]
fn a_dbf_that_is_cut_short_costs_only_its_own_rows() {
    let place = Place::level(100);
    let rows: String = (0..10).map(|row| format!("{},5200000,well {row}\n", 559_900 + 20 * row)).collect();
    place.write("all.csv", format!("x,y,name\n{rows}"));
    place.tool("ogr2ogr -oo X_POSSIBLE_NAMES=x -oo Y_POSSIBLE_NAMES=y -a_srs EPSG:32610 wells.shp all.csv");
    let draw = || place.plan(&format!("dem.tif wells.shp {MAGENTA}"), 1.0).pixels(|it| it == [255, 0, 255]);
    let (whole, table) = (draw(), std::fs::read(place.path("wells.dbf")).unwrap());
    for (length, warning) in [(table.len() / 2, "only 4 of its 10 shapes have attributes"), (0, "empty or damaged")] {
        place.write("wells.dbf", &table[..length]);
        assert!(place.findings("wells.shp").contains(warning), "{}", place.findings("wells.shp"));
        assert_eq!(draw(), whole);
    }
}

#[test]
fn a_shapefiles_text_follows_its_code_page_its_language_byte_or_the_key() {
    let place = Place::new();
    place.write("towns.csv", "name,lon,lat\nОмск,73.4,55.0\n");
    place.tool("ogr2ogr -oo X_POSSIBLE_NAMES=lon -oo Y_POSSIBLE_NAMES=lat -lco ENCODING=CP1251 towns.shp towns.csv");
    assert!(place.findings("towns.shp").contains("\"Омск\""));
    place.write("towns.cpg", "ANSI 1251\r\n");
    assert!(place.findings("towns.shp").contains("\"Омск\""));
    std::fs::remove_file(place.path("towns.cpg")).unwrap();
    assert!(place.findings("towns.shp").contains("set layers.towns.encoding"));
    assert!(place.findings("towns.shp --set layers.towns.encoding=cp1251").contains("\"Омск\""));
    let mut table = std::fs::read(place.path("towns.dbf")).unwrap();
    table[29] = 0xc9;
    place.write("towns.dbf", table);
    assert!(place.findings("towns.shp").contains("\"Омск\""));
}

#[test]
fn a_shapefile_that_is_cut_short_gives_what_it_has_and_counts_the_rest() {
    let place = Place::level(100);
    place.lines(
        "road.shp",
        (0..10).map(|row| [-100.0, 100.0].map(|x| DVec2::new(x, f64::from(row) * 15.0 - 70.0)).into()),
    );
    let draw =
        || place.plan("dem.tif road.shp --set layers.road.color=#ff00ff", 1.0).pixels(|it| it == [255, 0, 255]).len();
    let (whole, bytes) = (draw(), std::fs::read(place.path("road.shp")).unwrap());
    // The header takes 100 bytes, and each record 88.
    place.write("road.shp", &bytes[..100 + 6 * 88 + 30]);
    assert!(place.findings("dem.tif road.shp").contains("6 of its 10 records were read"));
    assert_eq!(draw() * 10, whole * 6);
    std::fs::remove_file(place.path("road.shx")).unwrap();
    assert!(place.findings("dem.tif road.shp").contains("cut short"));
    assert_eq!(draw() * 10, whole * 6);
}

#[test]
fn a_zip_gives_a_layer_for_each_thing_in_it() {
    let place = Place::new();
    place.dem("pack/grids/dem.tif", Square::new(20, 10.0), |_| 5.0);
    place.lines("pack/road.shp", [vec![DVec2::ZERO, DVec2::ONE]]);
    place.write("pack/._road.shp", "twin");
    std::fs::remove_file(place.path("pack/road.shx")).unwrap();
    place.zip("pack.zip", "pack");
    assert_eq!(place.roles("pack.zip"), ["pack/road vector", "pack/dem elevation"]);
}

#[test]
fn a_layer_that_misses_the_ground_says_by_how_far() {
    let place = Place::level(100);
    place.lines("road.shp", [vec![DVec2::new(5995.0, 0.0), DVec2::new(7000.0, 10.0)]]);
    assert!(place.findings("dem.tif road.shp").contains("5.0 km to the east"));
    place.write("pole.csv", "lon,lat\n-122.2,-43.05\n");
    assert!(place.findings("dem.tif pole.csv").contains("10008 km to the south"));
}
