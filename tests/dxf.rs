//! DXF drawings: blocks, colours, units and expansion limits.
//!
//! The tests write DXF as group codes and values separated by spaces. Common codes: 0 entity type, 2 name, 5 handle,
//! 8 layer, 10/20/30 position, 39 thickness, 41/42/43 scale (42 is the bulge of a vertex), 50 rotation, 62 colour.

use glam::DVec3;

use crate::test_dir::{CENTER, TestDir};

/// A red 3DFACE, two units by one, centred on the origin.
const FACE: &str = "0 3DFACE 8 0 62 1 10 -1 20 -0.5 30 0 11 1 21 -0.5 31 0 12 1 22 0.5 32 0 13 -1 23 0.5 33 0";

/// Writes `plan.dxf`, with a blue layer `roofs` and a green layer `old` that is switched off.
///
/// `units` is the `$INSUNITS` code: 1 for inches, 4 for millimetres and 6 for metres.
fn write_dxf(dir: &TestDir, units: u32, blocks: &str, entities: &str) {
    let layers = "0 TABLE 2 LAYER 0 LAYER 2 roofs 70 0 62 5 0 LAYER 2 old 70 0 62 -3 0 ENDTAB";
    let sections = [
        ("HEADER", &*format!("9 $ACADVER 1 AC1009 9 $INSUNITS 70 {units}")),
        ("TABLES", layers),
        ("BLOCKS", blocks),
        ("ENTITIES", entities),
    ];
    let text = sections.map(|(name, contents)| format!("0 SECTION 2 {name} {contents} 0 ENDSEC ")).concat() + "0 EOF";
    dir.write("plan.dxf", text.split_whitespace().map(|word| format!("{word}\n")).collect::<String>());
}

fn block(name: &str, contents: &str) -> String {
    format!("0 BLOCK 8 0 2 {name} 70 0 10 0 20 0 30 0 {contents} 0 ENDBLK ")
}

/// The group codes of a position, given as an offset from [`CENTER`].
fn position_codes(x: f64, y: f64, z: f64) -> String {
    format!("10 {} 20 {} 30 {z}", CENTER.x + x, CENTER.y + y)
}

#[test]
fn nested_mirrored_and_arrayed_blocks_are_placed_correctly() {
    let dir = TestDir::with_flat_terrain(0);
    let blocks = block("TILE", FACE) + &block("ROW", "0 INSERT 8 0 2 TILE 10 3 20 0 30 0 70 3 44 4");
    // The row spans x = 2 to 12. The insert mirrors it, scales it by five and rotates it by 90°, so it runs south.
    write_dxf(
        &dir,
        6,
        &blocks,
        &format!("0 INSERT 8 0 2 ROW {} 41 -5 42 5 43 5 50 90", position_codes(20.0, 30.0, 150.0)),
    );
    let image = dir.render_top_down("dem.tif plan.dxf", 0.5);
    let [min, max] = image.bounds_above(101.0);
    assert!(
        min.abs_diff_eq(DVec3::new(17.5, -30.0, 150.0), 0.5) && max.abs_diff_eq(DVec3::new(22.5, 20.0, 150.0), 0.5),
        "{min} {max}"
    );
    assert!(
        image.surface_pixels().all(|(pos, _)| pos.z < 101.0 || (pos.y - 5.0).abs() > 4.9),
        "the copies have gaps between them"
    );
}

#[test]
fn by_layer_and_by_block_colours_apply_and_cad_layers_can_be_hidden() {
    let dir = TestDir::with_flat_terrain(0);
    let blocks = block("BYLAYER", &FACE.replace("62 1", "62 256")) + &block("BYBLOCK", &FACE.replace("62 1", "62 0"));
    let inserts = [("BYLAYER", "roofs", -60.0), ("BYBLOCK", "roofs", 0.0), ("BYLAYER", "old", 60.0)];
    let inserts = inserts.map(|(name, layer, x)| {
        format!("0 INSERT 8 {layer} 62 2 2 {name} {} 41 20 42 20 ", position_codes(x, 0.0, 110.0))
    });
    write_dxf(&dir, 6, &blocks, &inserts.concat());
    let colors = |args: &str| {
        let image = dir.render_top_down(&format!("dem.tif photo.tif plan.dxf {args}"), 1.0);
        [-60.0, 0.0, 60.0].map(|x| image.color_at(x, 0.0))
    };
    assert_eq!(colors(""), [[0, 0, 255], [255, 255, 0], [0; 3]], "a layer that was saved off stays off");
    assert_eq!(colors("--set layers.plan.hidden_layers=['roofs']"), [[0; 3], [0; 3], [0, 255, 0]]);
}

#[test]
fn flat_polylines_are_draped_with_their_arcs_and_thickness_extrudes_walls() {
    let dir = TestDir::with_flat_terrain(0);
    let arch = format!(
        "0 POLYLINE 8 0 62 1 66 1 0 VERTEX 8 0 {} 42 1 0 VERTEX 8 0 {} 0 SEQEND",
        position_codes(-60.0, 0.0, 0.0),
        position_codes(60.0, 0.0, 0.0)
    );
    write_dxf(&dir, 6, "", &format!("{arch} 0 CIRCLE 8 0 39 30 {} 40 10", position_codes(0.0, 50.0, 100.0)));
    let image = dir.render_top_down("dem.tif photo.tif plan.dxf", 1.0);
    let line: Vec<_> =
        image.surface_pixels().filter(|(_, [red, green, _])| *red > 128 && *green == 0).map(|(pos, _)| pos).collect();
    assert!(line.len() > 150 && line.iter().all(|pos| (pos.truncate().length() - 60.0).abs() < 1.2 && pos.y < 1.0));
    assert!((image.bounds_above(101.0)[1] - DVec3::new(10.0, 60.0, 130.0)).length() < 1.5);
}

#[test]
fn the_stated_unit_is_overridden_and_reported_only_if_the_drawing_would_miss_the_dem() {
    let dir = TestDir::with_flat_terrain(0);
    let with_units = |units, units_per_metre: f64| {
        let [x, y] = (CENTER * units_per_metre).to_array();
        write_dxf(
            &dir,
            units,
            &block("TILE", FACE),
            &format!("0 INSERT 8 0 2 TILE 10 {x} 20 {y} 30 0 0 RAY 8 0 10 0 20 0 11 1 21 0"),
        );
        dir.layer_report("plan.dxf dem.tif")
    };
    assert!(with_units(4, 1000.0).contains("one unit is 0.001 m, as the file states"));
    assert!(with_units(1, 1.0).contains("one unit is 1 m, like the map's"));
    assert!(with_units(6, 0.0).contains("place it with a click") && with_units(6, 1.0).contains("skipped: 1 RAY"));
}

#[test]
fn recursive_blocks_and_blocks_with_too_many_instances_are_rejected() {
    let dir = TestDir::with_flat_terrain(0);
    let insert = |name: &str| format!("0 INSERT 8 0 2 {name} 10 0 20 0 30 0 ");
    let doubling_blocks: String =
        (0..50).map(|level| block(&format!("B{level}"), &insert(&format!("B{}", level + 1)).repeat(2))).collect();
    let cases = [
        (block("B0", &insert("B1")) + &block("B1", &insert("b0")), "contains itself"),
        (doubling_blocks + &block("B50", FACE), "more than 200000 instances"),
        (block("B0", &(insert("B1") + "70 30000 71 30000")) + &block("B1", FACE), "more than 200000 instances"),
    ];
    for (blocks, cause) in cases {
        write_dxf(&dir, 6, &blocks, &insert("B0"));
        let (status, message) = dir.status_and_stderr("info plan.dxf");
        assert!(status == 1 && message.contains("plan.dxf") && message.contains(cause), "{message}");
    }
}

#[test]
fn two_entities_with_the_same_handle_are_both_loaded() {
    let dir = TestDir::with_flat_terrain(0);
    write_dxf(&dir, 6, &block("TILE", &FACE.replace("8 0", "5 2A 8 0")), "0 INSERT 5 2A 8 0 2 TILE 10 7 20 0 30 0");
    assert_eq!(
        dir.run_json("info plan.dxf")["layers"][0]["bounds"],
        serde_json::json!([[6.0, -0.5, 0.0], [8.0, 0.5, 0.0]])
    );
}
