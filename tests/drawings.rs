//! DXF: blocks, colours, units and limits.

use glam::DVec3;

use crate::place::{CENTER, Place};

/// A red face two units by one, about its own origin.
const FACE: &str = "0 3DFACE 8 0 62 1 10 -1 20 -0.5 30 0 11 1 21 -0.5 31 0 12 1 22 0.5 32 0 13 -1 23 0.5 33 0";

/// Each part is group codes and values, with spaces between.
fn drawing(place: &Place, units: u32, blocks: &str, entities: &str) {
    let layers = "0 TABLE 2 LAYER 0 LAYER 2 roofs 70 0 62 5 0 LAYER 2 old 70 0 62 -3 0 ENDTAB";
    let sections = [
        ("HEADER", &*format!("9 $ACADVER 1 AC1009 9 $INSUNITS 70 {units}")),
        ("TABLES", layers),
        ("BLOCKS", blocks),
        ("ENTITIES", entities),
    ];
    let text = sections.map(|(name, contents)| format!("0 SECTION 2 {name} {contents} 0 ENDSEC ")).concat() + "0 EOF";
    place.write("plan.dxf", text.split_whitespace().map(|word| format!("{word}\n")).collect::<String>());
}

fn block(name: &str, contents: &str) -> String {
    format!("0 BLOCK 8 0 2 {name} 70 0 10 0 20 0 30 0 {contents} 0 ENDBLK ")
}

fn at(x: f64, y: f64, z: f64) -> String {
    format!("10 {} 20 {} 30 {z}", CENTER.x + x, CENTER.y + y)
}

#[test]
fn nested_mirrored_and_arrayed_blocks_land_where_they_should() {
    let place = Place::level(0);
    let blocks = block("TILE", FACE) + &block("ROW", "0 INSERT 8 0 2 TILE 10 3 20 0 30 0 70 3 44 4");
    // The row spans 2 to 12 along x; mirrored, scaled by five and turned a quarter, it runs south.
    drawing(&place, 6, &blocks, &format!("0 INSERT 8 0 2 ROW {} 41 -5 42 5 43 5 50 90", at(20.0, 30.0, 150.0)));
    let picture = place.plan("dem.tif plan.dxf", 0.5);
    let [min, max] = picture.bounds_above(101.0);
    assert!(
        min.abs_diff_eq(DVec3::new(17.5, -30.0, 150.0), 0.5) && max.abs_diff_eq(DVec3::new(22.5, 20.0, 150.0), 0.5),
        "{min} {max}"
    );
    assert!(
        picture.ground().all(|(at, _)| at.z < 101.0 || (at.y - 5.0).abs() > 4.9),
        "the copies have gaps between them"
    );
}

#[test]
fn colours_come_by_layer_and_by_block_and_layers_switch() {
    let place = Place::level(0);
    let blocks = block("BYLAYER", &FACE.replace("62 1", "62 256")) + &block("BYBLOCK", &FACE.replace("62 1", "62 0"));
    let inserts = [("BYLAYER", "roofs", -60.0), ("BYBLOCK", "roofs", 0.0), ("BYLAYER", "old", 60.0)];
    let inserts =
        inserts.map(|(name, layer, x)| format!("0 INSERT 8 {layer} 62 2 2 {name} {} 41 20 42 20 ", at(x, 0.0, 110.0)));
    drawing(&place, 6, &blocks, &inserts.concat());
    let colors = |words: &str| {
        let picture = place.plan(&format!("dem.tif photo.tif plan.dxf {words}"), 1.0);
        [-60.0, 0.0, 60.0].map(|x| picture.color_at(x, 0.0))
    };
    assert_eq!(colors(""), [[0, 0, 255], [255, 255, 0], [0; 3]], "a layer that was saved off stays off");
    assert_eq!(colors("--set layers.plan.hidden_layers=['roofs']"), [[0; 3], [0; 3], [0, 255, 0]]);
}

#[test]
fn flat_linework_drapes_with_its_bulges_and_thickness_makes_walls() {
    let place = Place::level(0);
    let arch = format!(
        "0 POLYLINE 8 0 62 1 66 1 0 VERTEX 8 0 {} 42 1 0 VERTEX 8 0 {} 0 SEQEND",
        at(-60.0, 0.0, 0.0),
        at(60.0, 0.0, 0.0)
    );
    drawing(&place, 6, "", &format!("{arch} 0 CIRCLE 8 0 39 30 {} 40 10", at(0.0, 50.0, 100.0)));
    let picture = place.plan("dem.tif photo.tif plan.dxf", 1.0);
    let line: Vec<_> =
        picture.ground().filter(|(_, [red, green, _])| *red > 128 && *green == 0).map(|it| it.0).collect();
    assert!(line.len() > 150 && line.iter().all(|at| (at.truncate().length() - 60.0).abs() < 1.2 && at.y < 1.0));
    assert!((picture.bounds_above(101.0)[1] - DVec3::new(10.0, 60.0, 130.0)).length() < 1.5);
}

#[test]
fn the_stated_unit_gives_way_only_if_it_puts_the_drawing_off_the_ground_and_says_so() {
    let place = Place::level(0);
    let with_units = |units, per_metre: f64| {
        let [x, y] = (CENTER * per_metre).to_array();
        drawing(
            &place,
            units,
            &block("TILE", FACE),
            &format!("0 INSERT 8 0 2 TILE 10 {x} 20 {y} 30 0 0 RAY 8 0 10 0 20 0 11 1 21 0"),
        );
        place.findings("plan.dxf dem.tif")
    };
    assert!(with_units(4, 1000.0).contains("one unit is 0.001 m, as the file states"));
    assert!(with_units(1, 1.0).contains("one unit is 1 m, like the map's"));
    assert!(with_units(6, 0.0).contains("place it with a click") && with_units(6, 1.0).contains("skipped: 1 RAY"));
}

#[test]
fn blocks_that_contain_themselves_or_expand_too_far_are_refused() {
    let place = Place::level(0);
    let insert = |name: &str| format!("0 INSERT 8 0 2 {name} 10 0 20 0 30 0 ");
    let doubling: String =
        (0..50).map(|level| block(&format!("B{level}"), &insert(&format!("B{}", level + 1)).repeat(2))).collect();
    let cases = [
        (block("B0", &insert("B1")) + &block("B1", &insert("b0")), "contains itself"),
        (doubling + &block("B50", FACE), "more than 200000 instances"),
        (block("B0", &(insert("B1") + "70 30000 71 30000")) + &block("B1", FACE), "more than 200000 instances"),
    ];
    for (blocks, cause) in cases {
        drawing(&place, 6, &blocks, &insert("B0"));
        let (status, message) = place.fail("info plan.dxf");
        assert!(status == 1 && message.contains("plan.dxf") && message.contains(cause), "{message}");
    }
}

#[test]
fn two_entities_with_one_handle_are_both_drawn() {
    let place = Place::level(0);
    drawing(&place, 6, &block("TILE", &FACE.replace("8 0", "5 2A 8 0")), "0 INSERT 5 2A 8 0 2 TILE 10 7 20 0 30 0");
    assert_eq!(
        place.json("info plan.dxf")["layers"][0]["bounds"],
        serde_json::json!([[6.0, -0.5, 0.0], [8.0, 0.5, 0.0]])
    );
}
