//! OBJ and glTF: their textures, and their copies on the ground.

use glam::{DVec2, DVec3};

use crate::place::{CENTER, Place, Square, UNLIT};

/// A table with y up: a top 4 by 2 at a height of 3, whose texture is red to the west and blue to the east, on one leg.
const TABLE: &str =
    "mtllib table.mtl\nusemtl cloth\nv -2 3 -1\nv 2 3 -1\nv 2 3 1\nv -2 3 1\nv -0.2 0 0\nv 0.2 0 0\nv 0 2.9 0
vt 0 1\nvt 1 1\nvt 1 0\nvt 0 0\nf 1/1 2/2 3/3 4/4\nf 5/1 6/1 7/1\n";

fn with_table(place: Place) -> Place {
    place.write("table.obj", TABLE);
    place.write("table.mtl", "newmtl cloth\nmap_Kd cloth.png\n");
    let mut encoder = png::Encoder::new(std::fs::File::create(place.path("cloth.png")).unwrap(), 8, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[[255, 0, 0].repeat(4), [0, 0, 255].repeat(4)].concat()).unwrap();
    place
}

fn placed(name: &str, at: DVec2, more: &str) -> String {
    format!("--set layers.{name}.placements=[{{at=[{},{}]{more}}}]", CENTER.x + at.x, CENTER.y + at.y)
}

#[test]
fn a_copy_takes_its_place_heading_scale_and_lift_and_keeps_its_texture() {
    let place = with_table(Place::level(0));
    let picture = place.plan(
        &format!("dem.tif table.obj {}", placed("table", DVec2::new(10.0, 5.0), ",heading=90,scale=5,lift_m=2")),
        0.25,
    );
    let [min, max] = picture.bounds_above(116.9);
    assert!(
        min.abs_diff_eq(DVec3::new(5.0, -5.0, 117.0), 0.4) && max.abs_diff_eq(DVec3::new(15.0, 15.0, 117.0), 0.4),
        "{min} {max}"
    );
    assert_eq!([picture.color_at(10.0, 10.0), picture.color_at(10.0, 0.0)], [[255, 0, 0], [0, 0, 255]]);
    std::fs::remove_file(place.path("cloth.png")).unwrap();
    assert!(place.findings("table.obj").contains("cloth.png cannot be read"));
}

#[test]
fn a_copy_stays_seated_on_the_mesh_at_any_detail_and_exaggeration() {
    let place = with_table(Place::new());
    place.dem("dem.tif", Square::new(400, 5.0), |at| 100.0 + 6.0 * (at.x / 17.0).sin() * (at.y / 23.0).cos());
    let at = DVec2::new(28.0, 3.0);
    let mut seats = Vec::new();
    for words in ["--set view.error_px=0.5", "--set view.error_px=64", "--set view.exaggeration=4"] {
        // The lattice of the mesh shows only from afar.
        let view = |files: &str| {
            place.render(&format!("{files} {UNLIT} --fov 0.5 {words}"), [at.x, at.y, 4000.0], [at.x, at.y, 0.0])
        };
        let ground = view("dem.tif")
            .ground()
            .map(|it| it.0)
            .min_by(|a, b| a.truncate().distance(at).total_cmp(&b.truncate().distance(at)))
            .unwrap();
        let with_table = view(&format!("dem.tif table.obj {}", placed("table", at, "")));
        let top = with_table.ground().map(|it| it.0).find(|it| it.truncate().distance(at) < 0.5).unwrap();
        assert!((top.z - 3.0 - ground.z).abs() < 0.1, "{words}: {} over {}", top.z, ground.z);
        seats.push(ground.z);
    }
    assert!((seats[0] - seats[1]).abs() > 0.2, "the coarse mesh is elsewhere: {seats:?}");
}

#[test]
fn a_gltf_model_stands_at_every_point_of_a_layer() {
    let place = Place::level(0);
    // A square roof one unit up, and a triangle down to the ground; its node doubles its width.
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
    place.write("shed.bin", corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>());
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
    place.write("shed.gltf", document.to_string());
    place.table("sites.csv", "height", &[("POINT(-50 0)", "5"), ("POINT(50 0)", "10")]);
    let picture = place.plan("dem.tif sites.csv --set layers.sites.model=shed.gltf", 0.5);
    let [min, max] = picture.bounds_above(104.9);
    assert!(
        min.abs_diff_eq(DVec3::new(-60.0, -10.0, 105.0), 0.8) && max.abs_diff_eq(DVec3::new(70.0, 10.0, 110.0), 0.8),
        "{min} {max}"
    );
    assert_eq!(picture.color_at(50.0, 0.0), [0, 255, 0]);
}
