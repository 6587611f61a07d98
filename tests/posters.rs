//! Pictures for print: tiles, formats, furniture, georeferencing, and the view that they keep.

use gdal::{Dataset, Metadata};
use glam::DVec2;

use crate::picture::is_red;
use crate::place::{CENTER, Picture, Place, Square, UNLIT, aim, hill};

/// A hill with a lake, a town, a wood, a named road and a photo over half of it.
fn valley() -> Place {
    let place = Place::new();
    place.dem("dem.tif", Square::new(400, 5.0), |at| hill(at) + 6.0 * (at.x / 23.0).sin() * (at.y / 31.0).cos());
    place.raster("photo.tif", Square::new(200, 5.0).at(300.0, 0.0), |at| [160, 70 + (at.x / 9.0) as u8 % 60, 50]);
    let spot = |index: i32| format!("POINT({} {})", -330 + 47 * (index % 15), -520 + 61 * (index / 15));
    let spots: Vec<_> = (0..45).map(spot).collect();
    let kinds = spots.iter().zip(["building,22", "tree,18", "conifer,25"].into_iter().cycle());
    place.table("town.csv", "kind,height", &kinds.map(|(spot, kind)| (&**spot, kind)).collect::<Vec<_>>());
    let roads = [("LINESTRING(-600 -560,0 -300,600 -500)", "Low Road"), ("LINESTRING(-200 -400,0 0)", "Summit Path")];
    place.table("roads.csv", "name", &roads);
    place
}

/// Writes `plan.escarp`, which looks down on the middle with a heading at the top of its picture.
fn save_plan(place: &Place, files: &str, ground_m: f64, high_m: f64, heading: f64) {
    let view = aim([0.0, 0.0, ground_m + high_m / 2.0 / 22.5_f64.to_radians().tan()], [0.0, 0.0, ground_m]);
    place.succeed(&format!(
        "save {files} {UNLIT} --coords EPSG:32610 --set view.orthographic=true {view} -o plan.escarp"
    ));
    let text = std::fs::read_to_string(place.path("plan.escarp")).unwrap();
    place.write("plan.escarp", text.replace("heading = 0.0", &format!("heading = {heading:.1}")));
}

#[test]
fn a_picture_in_tiles_matches_the_same_picture_whole_with_all_effects_on() {
    let words = format!(
        "dem.tif photo.tif town.csv roads.csv --size 560x340 --samples 3 --scale 1.5 --title Valley --legend --north \
         --scale-bar --set look.water_level_m=470 --set look.visibility_km=9 --set look.valley_fog_top_m=490 \
         --set layers.roads.label=name --set layers.roads.width_px=7 --set layers.roads.dash_px=12 --set sun.elevation=14 {}",
        aim([-100.0, -1150.0, 760.0], [0.0, -100.0, 560.0])
    );
    let place = valley();
    let [whole, tiled] = ["", "--tile 100"].map(|tile| place.picture(&format!("{words} {tile}"), "view.png"));
    assert!(whole.share_unlike(&tiled, 2) <= 0.001, "{}", whole.share_unlike(&tiled, 2));
    let without = place.picture(&format!("{words} --set look.color_bleeding=false"), "view.png");
    assert!(whole.share_unlike(&without, 2) > 0.001, "the bounced light is in the picture");
}

#[test]
fn each_format_holds_the_picture_its_resolution_and_its_view() {
    let place = valley();
    let (files, view) =
        ("dem.tif photo.tif --set look.preset=hillshade", aim([-900.0, -700.0, 900.0], [0.0, 0.0, 600.0]));
    let words = format!("{files} --paper 3x2in --dpi 101");
    let first = format!("{words} {view} --fov 33 --set view.exaggeration=1.4 --set sun.azimuth=100");
    let [png, tiff, jpeg] = ["a.png", "a.tif", "a.JPG"].map(|name| place.picture(&first, name));
    assert_eq!((png.width, png.colors.len(), &png.colors), (303, 303 * 202, &tiff.colors));
    assert!(png.distance(&jpeg) < 2.0);
    assert_eq!(Dataset::open(place.path("a.tif")).unwrap().metadata_item("TIFFTAG_XRESOLUTION", "").unwrap(), "101");
    for name in ["a.png", "a.tif", "a.JPG"] {
        assert_eq!(place.picture(&format!("{words} --view-from {name}"), "again.png").colors, png.colors, "{name}");
    }
    assert!(place.fail("render dem.tif --view-from photo.tif -o b.png").1.contains("holds no view"));
}

#[test]
fn lines_and_labels_grow_with_the_picture() {
    let place = Place::level(120);
    place.table("road.csv", "name", &[("LINESTRING(-400 0,400 0)", "Mill Lane")]);
    let words = format!(
        "dem.tif photo.tif road.csv {UNLIT} --set layers.road.color=#ff0000 {}",
        aim([0.0, 0.0, 900.0], [0.0; 3])
    );
    let shares = ["--paper 4x2in --dpi 96", "--paper 4x2in --dpi 384"].map(|size| {
        let picture = place
            .picture(&format!("{words} {size} --set layers.road.width_px=6 --set layers.road.label=name"), "view.png");
        let letters = picture.pixels(|color| color.iter().all(|&it| it > 190));
        let span = letters.iter().fold([f64::MAX, f64::MIN], |[min, max], at| [min.min(at.x), max.max(at.x)]);
        DVec2::new(
            picture.pixels(is_red).len() as f64 / picture.colors.len() as f64,
            (span[1] - span[0]) / picture.width as f64,
        )
    });
    assert!((shares[1] / shares[0] - 1.0).abs().max_element() < 0.1, "{shares:?}");
}

#[test]
fn a_transparent_sky_leaves_the_ground_as_it_was_and_its_edge_unfringed() {
    let place = Place::level(60);
    let words =
        format!("dem.tif photo.tif {UNLIT} --size 200x120 {}", aim([-1900.0, -1500.0, 900.0], [0.0, 0.0, 100.0]));
    let (opaque, clear) = (place.picture(&words, "a.png"), place.picture(&format!("{words} --transparent"), "b.png"));
    let alphas = Dataset::open(place.path("b.png")).unwrap().rasterband(4).unwrap().read_band_as::<u8>().unwrap();
    let with = |wanted: fn(u8) -> bool| (0..alphas.len()).filter(|&at| wanted(alphas.data()[at])).collect::<Vec<_>>();
    let (solid, edge) = (with(|it| it == 255), with(|it| (30..225).contains(&it)));
    assert!(alphas.data()[0] == 0 && solid.len() > 3000 && edge.len() > 100);
    assert!(solid.iter().all(|&at| clear.colors[at][0].abs_diff(opaque.colors[at][0]) <= 1));
    assert!(edge.iter().all(|&at| clear.colors[at][0] < 140), "no sky is mixed into it");
    assert_eq!(place.fail(&format!("render {words} --transparent -o c.jpg")).0, 2);
}

#[test]
fn a_top_down_geotiff_lies_on_its_source_whatever_the_relief() {
    let (place, marks) = (Place::new(), [DVec2::new(-130.0, 70.0), DVec2::new(150.0, -60.0), DVec2::ZERO]);
    // Through the window's lens, ground this steep would be several pixels out.
    place.dem("dem.tif", Square::new(200, 2.0), |at| 3000.0 + 6.0 * at.x);
    let is_mark = |at: DVec2| marks.iter().any(|mark| mark.distance(at) < 4.0);
    place.raster("photo.tif", Square::new(800, 0.5), |at| if is_mark(at) { [255_u8, 0, 0] } else { [120; 3] });
    place.tool("gdalwarp -t_srs EPSG:2286 -r bilinear dem.tif feet.tif");
    for (dem, heading) in [("dem.tif", 0.0), ("feet.tif", 0.0), ("dem.tif", 12.0)] {
        save_plan(&place, &format!("{dem} photo.tif"), 3000.0, 273.0, heading);
        place.succeed("render plan.escarp --size 1200x760 --samples 2 -o map.tif");
        let (west, south) = (CENTER.x - 200.0, CENTER.y - 200.0);
        place.tool(&format!(
            "gdalwarp -overwrite -t_srs EPSG:32610 -te {west} {south} {} {} -tr 0.25 0.25 -r bilinear map.tif back.tif",
            west + 400.0,
            south + 400.0
        ));
        let red = Picture::open(&place.path("back.tif")).pixels(is_red);
        for mark in marks {
            let places = red.iter().map(|at| (at + 0.5 - 800.0) * DVec2::new(0.25, -0.25));
            let near: Vec<_> = places.filter(|at| at.distance(mark) < 9.0).collect();
            let miss_m = (near.iter().sum::<DVec2>() / near.len() as f64).distance(mark);
            assert!(miss_m < 0.18, "{dem} {mark}: {miss_m} m, where a pixel is 0.36 m");
        }
    }
}

#[test]
fn the_scale_bar_is_as_long_as_it_says_and_the_arrow_points_north() {
    let place = Place::level(255);
    save_plan(&place, "dem.tif photo.tif", 100.0, 900.0, 90.0);
    let (words, is_ink) = ("plan.escarp --size 1600x900 --samples 1", |color: [u8; 3]| color[0] < 60);
    let bar = place.picture(&format!("{words} --scale-bar"), "bar.png").pixels(is_ink);
    let row = bar.iter().map(|at| at.y).fold(0.0, f64::max) - 1.0;
    let ends =
        bar.iter().filter(|at| at.y == row).fold([f64::MAX, 0.0], |[min, max], at| [min.min(at.x), at.x.max(max)]);
    assert!((ends[1] - ends[0] + 1.0 - 200.0).abs() <= 2.0, "{ends:?}");
    let arrow = place.picture(&format!("{words} --north"), "north.png").pixels(is_ink);
    // Only the point and the letter lie on the needle's own line.
    let on_line = arrow.iter().filter(|at| (at.y - 24.0 - 38.0).abs() < 1.0).map(|at| at.x - (1600.0 - 24.0 - 38.0));
    let [left, right] = on_line.fold([0.0, 0.0], |[min, max], x| [x.min(min), x.max(max)]);
    assert!(left < -22.0 && right < 19.0, "{left} {right}");
}

#[test]
fn all_bookmarks_export_in_one_go_with_their_own_layers() {
    let place = Place::level(120);
    place.table("road.csv", "lanes", &[("LINESTRING(-400 0,400 0)", "2")]);
    place.succeed(&format!("save dem.tif photo.tif road.csv {UNLIT} --set layers.road.color=#ff0000 -o site.escarp"));
    let bookmark = |name: &str, has_road: bool| {
        format!(
            "\n[[bookmarks]]\nname = '{name}'\nfov = 45.0\nexaggeration = 1.0\northographic = false\nitems = []\n\
             layers = {{ road = {has_road} }}\ncamera = {{ eye = [{}, {}, 900.0], heading = 0.0, pitch = -80.0 }}\n",
            CENTER.x, CENTER.y
        )
    };
    let text = std::fs::read_to_string(place.path("site.escarp")).unwrap();
    place.write("site.escarp", text + &bookmark("../Before <&>", false) + &bookmark("Après", true));
    assert_eq!(
        place.succeed("render site.escarp --bookmarks --size 160x100 -o v.png"),
        "v-01-before.png\nv-02-après.png\n"
    );
    let [before, after] = ["v-01-before.png", "v-02-après.png"].map(|name| Picture::open(&place.path(name)));
    assert!(before.pixels(is_red).is_empty() && after.pixels(is_red).len() > 100);
    assert_eq!(place.picture("site.escarp --bookmark Après --size 160x100", "one.png").colors, after.colors);
    assert_eq!(
        place.picture("site.escarp --view-from v-01-before.png --size 160x100", "one.png").colors,
        before.colors
    );
}

#[cfg(unix)]
#[test]
fn an_export_that_is_stopped_leaves_the_old_file_and_nothing_else() {
    let place = valley();
    place.succeed("prepare dem.tif");
    std::fs::create_dir(place.path("out")).unwrap();
    for name in ["poster.png", "poster.jpg", "poster.tif"].map(|name| format!("out/{name}")) {
        place.write(&name, "old");
        let mut command = place.command(&format!("render dem.tif --size 30000x30000 --tile 256 -o {name}"));
        let child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
        let has_begun = |scratch: &String| place.path("out").join(scratch).join(&name[4..]).exists();
        while !place.listing("out").iter().any(has_begun) {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        place.tool(&format!("kill -INT {}", child.id()));
        assert!(String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap().contains("cancelled"));
        assert_eq!(std::fs::read(place.path(&name)).unwrap(), b"old");
        assert!(place.listing("out").iter().all(|name| name.starts_with("poster")));
    }
}
