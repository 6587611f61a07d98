//! The models and drawings of a published scene: where they stand, and how much of them a view or an analysis fetches.

use std::f64::consts::{PI, TAU};
use std::fmt::Write;

use glam::{DVec2, DVec3};

use crate::dxf::{FACE, block, dxf_text, write_dxf};
use crate::server::TestServer;
use crate::test_dir::{CENTER, SquareGrid, TestDir, TestImage};
use crate::test_image::is_red;

const VIEW: &str = "--samples 1 --set look.preset=unlit";

/// Writes `globe.obj`: a bumpy ball about 20 m wide of 20,000 triangles, with a red texture that has fine noise.
fn write_globe(dir: &TestDir) -> String {
    const STEPS: usize = 100;
    let mut obj = "mtllib globe.mtl\nusemtl skin\n".to_owned();
    for index in 0..(STEPS + 1) * (STEPS + 1) {
        let uv = DVec2::new((index % (STEPS + 1)) as f64, (index / (STEPS + 1)) as f64) / STEPS as f64;
        let around = DVec2::from_angle(uv.x * TAU) * (uv.y * PI).sin();
        let bumps = (uv.x * TAU * 9.0).sin() * (uv.y * PI * 9.0).sin();
        let DVec3 { x, y, z } = DVec3::new(around.x, (uv.y * PI).cos(), around.y) * (10.0 + 0.6 * bumps);
        writeln!(obj, "v {x} {y} {z}\nvt {} {}", uv.x, uv.y).unwrap();
    }
    for first in (0..STEPS * (STEPS + 1)).filter(|index| index % (STEPS + 1) < STEPS) {
        let corners = [1, 2, STEPS + 3, STEPS + 2].map(|offset| format!("{0}/{0}", first + offset));
        writeln!(obj, "f {}", corners.join(" ")).unwrap();
    }
    dir.write("globe.obj", obj);
    dir.write("globe.mtl", "newmtl skin\nmap_Kd skin.png\n");
    let mut random = fastrand::Rng::with_seed(1);
    dir.write_png("skin.png", &(0..512).map(|_| [random.u8(200..), random.u8(..40), 20, 255]).collect::<Vec<_>>());
    format!("globe.obj --set layers.globe.placements=[{{at=[{},{}],heading=30}}]", CENTER.x, CENTER.y)
}

fn render_from(dir: &TestDir, args: &str, distance_m: f64) -> TestImage {
    dir.render(&format!("{args} {VIEW}"), [0.0, -0.8 * distance_m, 110.0 + 0.6 * distance_m], [0.0, 0.0, 110.0])
}

#[test]
fn a_view_fetches_as_much_of_a_model_as_its_size_on_screen_needs() {
    let dir = TestDir::with_flat_terrain(100);
    let local = format!("dem.tif {}", write_globe(&dir));
    let published_bytes = |args: &str| dir.run_json(&format!("publish {args}"))["bytes"].as_u64().unwrap();
    let model_bytes = published_bytes(&format!("{local} -o site")) - published_bytes("dem.tif -o bare");
    let server = TestServer::start(&dir);
    let fetch = |folder: &str, distance_m: f64| {
        std::fs::remove_dir_all(dir.path("cache")).unwrap();
        let before = server.bytes_sent();
        let image = render_from(&dir, &server.url(folder), distance_m);
        (server.bytes_sent() - before, image)
    };
    let fetch_model = |distance_m: f64| {
        let (bytes, image) = fetch("site/", distance_m);
        (bytes.saturating_sub(fetch("bare/", distance_m).0), image)
    };

    let (far_bytes, far) = fetch_model(2000.0);
    assert!(far_bytes < 8000, "only the billboard: {far_bytes}");
    assert!(far.pixels_where(is_red).iter().any(|pixel| pixel.distance(DVec2::new(160.0, 100.0)) < 3.0));

    let (middle_bytes, middle) = fetch_model(150.0);
    assert!((far_bytes + 2000..model_bytes / 3).contains(&middle_bytes), "{middle_bytes} of {model_bytes}");
    let centers = [&middle, &render_from(&dir, &local, 150.0)].map(|image| image.centroid_where(is_red));
    assert!(centers[0].distance(centers[1]) < 0.5, "{centers:?}");

    let (near_bytes, near) = fetch_model(14.0);
    assert!(near_bytes > model_bytes * 9 / 10, "{near_bytes} of {model_bytes}");
    assert!(near.mean_difference(&render_from(&dir, &local, 14.0)) < 0.5);
}

#[test]
fn an_analysis_and_a_3d_export_use_the_exact_model() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(201, 1.0), |_| 100.0);
    let local = format!("dem.tif {}", write_globe(&dir));
    dir.run_ok(&format!("publish {local} -o site"));
    let [served, local] = ["site", &local].map(|files| {
        let viewshed = format!("viewshed {files} --at {},{} --buildings", CENTER.x - 30.0, CENTER.y);
        dir.run_ok(&format!("model {files} --error 0.001 --texture 64 -o scene.glb"));
        let (file, _, _) = gltf::import(dir.path("scene.glb")).unwrap();
        let primitives = file.meshes().flat_map(|mesh| mesh.primitives());
        let index_count: usize = primitives.map(|primitive| primitive.indices().unwrap().count()).sum();
        (dir.run_json(&viewshed)["visible_m2"].as_f64().unwrap(), index_count)
    });
    assert!(local.0 < 38_000.0 && local.1 > 50_000, "{local:?}");
    assert_eq!(served, local);
}

#[test]
fn a_drawing_keeps_its_place_its_dashes_and_its_layers_and_hides_those_that_are_off() {
    let dir = TestDir::with_flat_terrain(100);
    let at = |code: u32, x: f64, y: f64| format!("{code} {} {} {}", CENTER.x + x, code + 10, CENTER.y + y);
    let entities = [
        format!("0 INSERT 8 roofs 2 TILE {} 30 104 41 20 42 20", at(10, -30.0, 0.0)),
        format!("0 INSERT 8 old 2 TILE {} 30 90 41 20 42 20", at(10, 70.0, 0.0)),
        format!("0 LINE 8 fence {} {}", at(10, -60.0, -25.0), at(11, 60.0, -25.0)),
        format!("0 TEXT 8 roofs {} 40 3 1 Barn", at(10, 20.0, 20.0)),
        format!("0 TEXT 8 old {} 40 3 1 Confidential", at(10, 0.0, 0.0)),
    ];
    write_dxf(&dir, 6, &block("TILE", FACE), &entities.join(" "));
    let placed = format!("--set layers.plan.placements=[{{at=[{},{}],heading=70}}]", CENTER.x, CENTER.y);
    for settings in ["", &placed, "--set layers.plan.unit=m"] {
        dir.run_ok(&format!("publish dem.tif plan.dxf {settings} -o site"));
        let [served, local] =
            ["site", &format!("dem.tif plan.dxf {settings}")].map(|args| render_from(&dir, args, 150.0));
        assert!(local.pixels_where(is_red).len() > 500 && served.fraction_different(&local, 12) < 0.001, "{settings}");
    }
    let names = dir.layer_report("site");
    assert!(names.contains(r#""fence""#) && !names.contains(r#""old""#), "{names}");

    let hide = |names: &str| format!("--set layers.plan.hidden_layers=[{names}]");
    let served = render_from(&dir, &format!("site {}", hide("'roofs'")), 150.0);
    let local = render_from(&dir, &format!("dem.tif plan.dxf {}", hide("'roofs','old'")), 150.0);
    assert!(served.fraction_different(&local, 12) < 0.001);
}

#[test]
fn a_drawing_is_placed_by_its_geodata() {
    let dir = TestDir::with_flat_terrain(100);
    let geodata = format!(
        "0 GEODATA 5 A1 90 3 70 1 10 0 20 0 30 0 11 {} 21 {} 31 105 40 20 41 20 12 0.6 22 0.8 95 1 301 EPSG:32610",
        CENTER.x + 25.0,
        CENTER.y
    );
    dir.write("plan.dxf", dxf_text("9 $ACADVER 1 AC1024", "", FACE, &geodata));
    dir.run_ok("publish dem.tif plan.dxf -o site");
    let [served, local] = ["site", "dem.tif plan.dxf"].map(|args| render_from(&dir, args, 150.0));
    assert!(local.centroid_where(is_red).x > 180.0 && served.fraction_different(&local, 12) < 0.001);
}

#[test]
fn the_users_material_textures_are_shared_and_no_other_image() {
    let dir = TestDir::with_flat_terrain(100);
    for name in ["own/grass.tif", "own/soil.tif", "own/holiday.tif"] {
        dir.write_raster(name, SquareGrid::new(64, 1.0), |pos| [20, 40, if pos.x > 0.0 { 220_u8 } else { 120 }]);
    }
    dir.run_ok("publish dem.tif --set look.materials=own -o site");
    std::fs::remove_dir_all(dir.path("own")).unwrap();
    let manifest = std::fs::read_to_string(dir.path("site/scene.json")).unwrap();
    assert!(manifest.contains("\"grass\"") && !manifest.contains("holiday"), "{manifest}");
    let server = TestServer::start(&dir);
    let image =
        dir.render(&format!("{} --size 64x40 --samples 1", server.url("site/")), [0.0, 0.0, 102.0], [0.0, 3.0, 100.0]);
    let mean = image.mean_color_where(|_| true);
    assert!(mean.z > 5.0 * mean.y, "{mean}");
}
