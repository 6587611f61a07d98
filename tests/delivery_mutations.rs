//! Seeded mutations of archives, tables of points, KML and GDAL's other vector formats. Each must open or be refused.
#![cfg(target_os = "linux")]

use crate::model_mutations::{check_mutants, check_mutants_of_file};
use crate::test_dir::{SquareGrid, TestDir};

fn read(dir: &TestDir, name: &str) -> Vec<u8> {
    std::fs::read(dir.path(name)).unwrap()
}

#[test]
fn mutated_archives_open_or_are_refused() {
    let dir = TestDir::new();
    dir.write("spots.csv", "x,y\n1,2\n30,40\n");
    dir.zip("inner.zip", "spots.csv");
    dir.zip("a.zip", "inner.zip");
    dir.run_tool("tar cf a.tar --blocking-factor=1 spots.csv inner.zip");
    dir.run_tool("gzip -k -n a.tar spots.csv");
    for (name, extension) in [("a.zip", "zip"), ("a.tar", "tar"), ("a.tar.gz", "tgz"), ("spots.csv.gz", "csv.gz")] {
        check_mutants_of_file(&dir, extension, read(&dir, name));
    }
}

#[test]
fn mutated_grids_and_survey_points_open_or_are_refused() {
    let dir = TestDir::new();
    let grid: String = (0..36).map(|index| format!("{} {} 5.5\n", 100 + index % 6, 200 + index / 6)).collect();
    check_mutants_of_file(&dir, "xyz", &grid);
    dir.write_dem("dem.tif", SquareGrid::new(20, 10.0), |_| 5.0);
    let shots = "Job 7\n1,5200010.5,560020,5.5,wall, north\n2,5200030,560001.25,6,\"gate\"\n3,5199990,559980,5,\n";
    check_mutants(&dir, shots.as_bytes(), |stem, bytes| {
        dir.write(&format!("{stem}.txt"), bytes);
        format!("{stem}.txt dem.tif")
    });
}

#[test]
fn mutated_kml_opens_or_is_refused() {
    let dir = TestDir::new();
    dir.write_png("a.png", &[[9; 4]; 2]);
    let text = r#"<kml xmlns="http://www.opengis.net/kml/2.2"><Document>
        <Style id="a"><LineStyle><color>ff0000ff</color><width>4</width></LineStyle><PolyStyle><fill>0</fill></PolyStyle></Style>
        <StyleMap id="b"><Pair><key>normal</key><styleUrl>#a</styleUrl></Pair></StyleMap>
        <Placemark><styleUrl>#b</styleUrl><LineString><coordinates>9,47,0 9.01,47.01,0</coordinates></LineString></Placemark>
        <GroundOverlay><name>A&amp;B</name><Icon><href>a.png</href></Icon><LatLonBox><north>47.01</north><south>47</south>
        <east>9.01</east><west>9</west><rotation>5</rotation></LatLonBox></GroundOverlay></Document></kml>"#;
    check_mutants_of_file(&dir, "kml", text);
}

#[test]
fn mutated_files_of_other_vector_formats_open_or_are_refused() {
    let dir = TestDir::new();
    dir.write_wkt_csv("road.csv", "lanes", &[("LINESTRING (0 0, 50 50)", "2")]);
    dir.write("wells.csv", "name,x,y\nA,1,2\nB,30,40\n");
    for (name, source) in
        [("a.mif", "road.csv"), ("a.dgn", "road.csv"), ("a.xlsx", "wells.csv"), ("a.ods", "wells.csv")]
    {
        dir.run_tool(&format!("ogr2ogr {name} {source}"));
        check_mutants_of_file(&dir, &name[2..], read(&dir, name));
    }
}
