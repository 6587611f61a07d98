//! OBJ and glTF models: their textures, and their placement on the terrain.

use glam::{DVec2, DVec3};

use crate::test_dir::{CENTER, SquareGrid, TestDir, UNLIT, camera_flags};
use crate::test_image::is_red;

/// A y-up OBJ of a one-legged table. The top is 4 by 2 at a height of 3, textured red in the west and blue in the east.
const TABLE_OBJ: &str =
    "mtllib table.mtl\nusemtl cloth\nv -2 3 -1\nv 2 3 -1\nv 2 3 1\nv -2 3 1\nv -0.2 0 0\nv 0.2 0 0\nv 0 2.9 0
vt 0 1\nvt 1 1\nvt 1 0\nvt 0 0\nf 1/1 2/2 3/3 4/4\nf 5/1 6/1 7/1\n";

fn with_table_model(dir: TestDir) -> TestDir {
    dir.write("table.obj", TABLE_OBJ);
    dir.write("table.mtl", "newmtl cloth\nmap_Kd cloth.png\n");
    dir.write_png("cloth.png", &[[[255, 0, 0, 255]; 4], [[0, 0, 255, 255]; 4]].concat());
    dir
}

/// The flag that places one instance of a model. Each of the `extra_keys` must begin with a comma.
fn placement_flag(name: &str, offset: DVec2, extra_keys: &str) -> String {
    format!("--set layers.{name}.placements=[{{at=[{},{}]{extra_keys}}}]", CENTER.x + offset.x, CENTER.y + offset.y)
}

#[test]
fn a_placed_model_has_its_position_heading_scale_lift_and_texture() {
    let dir = with_table_model(TestDir::with_flat_terrain(0));
    let image = dir.render_top_down(
        &format!(
            "dem.tif table.obj {}",
            placement_flag("table", DVec2::new(10.0, 5.0), ",heading=90,scale=5,lift_m=2")
        ),
        0.25,
    );
    let [min, max] = image.bounds_above(116.9);
    assert!(
        min.abs_diff_eq(DVec3::new(5.0, -5.0, 117.0), 0.4) && max.abs_diff_eq(DVec3::new(15.0, 15.0, 117.0), 0.4),
        "{min} {max}"
    );
    assert_eq!([image.color_at(10.0, 10.0), image.color_at(10.0, 0.0)], [[255, 0, 0], [0, 0, 255]]);
    std::fs::remove_file(dir.path("cloth.png")).unwrap();
    assert!(dir.layer_report("table.obj").contains("cloth.png cannot be read"));
}

#[test]
fn a_placed_model_rests_on_the_terrain_mesh_at_any_detail_and_exaggeration() {
    let dir = with_table_model(TestDir::new());
    dir.write_dem("dem.tif", SquareGrid::new(400, 5.0), |pos| {
        100.0 + 6.0 * (pos.x / 17.0).sin() * (pos.y / 23.0).cos()
    });
    let pos = DVec2::new(28.0, 3.0);
    let mut ground_heights = Vec::new();
    for args in ["--set view.error_px=0.5", "--set view.error_px=64", "--set view.exaggeration=4"] {
        // The camera is far away, because only then is the terrain mesh coarser than the DEM.
        let view = |files: &str| {
            dir.render(&format!("{files} {UNLIT} --fov 0.5 {args}"), [pos.x, pos.y, 4000.0], [pos.x, pos.y, 0.0])
        };
        let distance = |point: &DVec3| point.truncate().distance(pos);
        let without_table = view("dem.tif");
        let ground_points = without_table.surface_pixels().map(|(point, _)| point);
        let ground = ground_points.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
        let with_table = view(&format!("dem.tif table.obj {}", placement_flag("table", pos, "")));
        let top = with_table.surface_pixels().map(|(point, _)| point).find(|point| distance(point) < 0.5).unwrap();
        assert!((top.z - 3.0 - ground.z).abs() < 0.1, "{args}: {} over {}", top.z, ground.z);
        ground_heights.push(ground.z);
    }
    assert!((ground_heights[0] - ground_heights[1]).abs() > 0.2, "the coarse mesh is elsewhere: {ground_heights:?}");
}

#[test]
fn a_gltf_model_is_placed_at_every_point_of_a_layer() {
    let dir = TestDir::with_flat_terrain(0);
    // The mesh is a square roof one unit up and a triangle down to the ground. The glTF node doubles its width.
    let corners: [[f32; 3]; 9] = [
        [-1., 1., -1.],
        [1., 1., -1.],
        [1., 1., 1.],
        [-1., 1., -1.],
        [1., 1., 1.],
        [-1., 1., 1.],
        [0., 0., 0.],
        [1., 1., 0.],
        [-1., 1., 0.],
    ];
    dir.write("shed.bin", corners.as_flattened().iter().flat_map(|coord| coord.to_le_bytes()).collect::<Vec<_>>());
    let document = serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "scale": [2, 1, 1] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [0, 1, 0, 1] } }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 9, "type": "VEC3", "min": [-1, 0, -1], "max": [1, 1, 1] }],
        "bufferViews": [{ "buffer": 0, "byteLength": 108 }],
        "buffers": [{ "uri": "shed.bin", "byteLength": 108 }],
    });
    dir.write("shed.gltf", document.to_string());
    dir.write_wkt_csv("sites.csv", "height", &[("POINT(-50 0)", "5"), ("POINT(50 0)", "10")]);
    let image = dir.render_top_down("dem.tif sites.csv --set layers.sites.model=shed.gltf", 0.5);
    let [min, max] = image.bounds_above(104.9);
    assert!(
        min.abs_diff_eq(DVec3::new(-60.0, -10.0, 105.0), 0.8) && max.abs_diff_eq(DVec3::new(70.0, 10.0, 110.0), 0.8),
        "{min} {max}"
    );
    assert_eq!(image.color_at(50.0, 0.0), [0, 255, 0]);
}

#[test]
fn placed_faces_and_linework_keep_their_place_when_the_base_dem_has_another_crs() {
    let dir = with_table_model(TestDir::with_flat_terrain(0));
    dir.write("table.obj", format!("{TABLE_OBJ}v 0 3 -6\nv 0 3 -8\nusemtl wire\nl -2 -1"));
    dir.write("table.mtl", "newmtl cloth\nKd 0 0 1\nnewmtl wire\nKd 1 0 0");
    dir.run_ok(&format!(
        "save dem.tif table.obj {} -o site.escarp",
        placement_flag("table", DVec2::new(10.0, 5.0), ",scale=5")
    ));
    dir.write_dem("wide.tif", SquareGrid::new(100, 100.0), |_| 100.0);
    dir.run_tool("gdalwarp -t_srs EPSG:4326 -dstnodata -9999 wide.tif degrees.tif");
    let args = "site.escarp degrees.tif photo.tif --coords EPSG:32610 --set layers.table.width_px=5";
    let camera = camera_flags([10.0, 5.0, 1100.0], [10.0, 5.0, 0.0]);
    // The view is 100 m high, and the wire is from 30 to 40 m north of the table.
    let image = dir.render_to_file(&format!("{args} {UNLIT} {camera} --fov 5.725 --size 200x200"), "view.png");
    assert!(image.centroid_where(|color| color == [0, 0, 255]).distance(DVec2::splat(100.0)) < 3.0);
    assert!(image.centroid_where(is_red).distance(DVec2::new(100.0, 29.0)) < 4.0);

    dir.run_ok("save site.escarp degrees.tif --set layers.table.placements=[{at=[-122.2,46.95]}] -o moved.escarp");
    assert!(std::fs::read_to_string(dir.path("moved.escarp")).unwrap().contains("-122.2,"));
}
