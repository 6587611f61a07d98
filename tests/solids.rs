//! 3D models, read back by other libraries.

use glam::{DVec2, DVec3, Vec3};

use crate::place::{CENTER, Place, Square, hill};

fn rough(at: DVec2) -> f64 {
    hill(at) + 3.0 * (at.x / 17.0).sin() * (at.y / 23.0).cos()
}

fn is_void(at: DVec2) -> bool {
    at.distance(DVec2::new(400.0, 300.0)) < 90.0
}

/// 1,500 m between its outermost samples.
fn site() -> Place {
    let place = Place::new();
    place.dem("dem.tif", Square::new(301, 5.0), |at| if is_void(at) { f64::NAN } else { rough(at) });
    place
}

#[test]
fn a_gltf_keeps_every_height_within_its_error_and_has_its_texture_and_objects_in_place() {
    let place = site();
    place.raster("photo.tif", Square::new(300, 5.0), |at| {
        if at.x < 0.0 && at.y > 0.0 { [250_u8, 0, 0] } else { [0, 0, 250] }
    });
    place.table("town.csv", "kind,height", &[("POINT(-300 -400)", "building,20"), ("POINT(900 0)", "tree,9")]);
    let report =
        place.json("model dem.tif photo.tif town.csv --set look.preset=unlit --error 1 --texture 256 -o a.glb");
    let (file, buffers, images) = gltf::import(place.path("a.glb")).unwrap();
    let json: serde_json::Value =
        serde_json::from_slice(&gltf::Glb::from_slice(&std::fs::read(place.path("a.glb")).unwrap()).unwrap().json)
            .unwrap();
    let origin: DVec3 = serde_json::from_value(json["asset"]["extras"]["origin_m"].clone()).unwrap();
    let [ground, objects] = [0, 1].map(|index| file.meshes().nth(index).unwrap().primitives().next().unwrap());
    let [ground, objects] = [&ground, &objects].map(|it| it.reader(|buffer| Some(&buffers[buffer.index()])));
    let placed = |[x, y, z]: [f32; 3]| Vec3::new(x, -z, y).as_dvec3() + origin - CENTER.extend(0.0);
    let points: Vec<_> = ground.read_positions().unwrap().map(placed).collect();
    let indices: Vec<_> = ground.read_indices().unwrap().into_u32().collect();

    let (mut worst_m, mut area_m2) = (0.0_f64, 0.0);
    for [a, b, c] in indices.as_chunks().0.iter().map(|it| it.map(|index| points[index as usize])) {
        let normal = (b - a).cross(c - a);
        area_m2 += normal.z / 2.0;
        let [min, max] = [a.min(b).min(c), a.max(b).max(c)].map(|it| (it / 5.0).round().as_ivec3());
        for at in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| DVec2::new(x.into(), y.into()) * 5.0)) {
            if [(a, b), (b, c), (c, a)]
                .iter()
                .all(|(from, to)| (to - from).truncate().perp_dot(at - from.truncate()) > -1e-3)
            {
                assert!(!is_void(at));
                worst_m = worst_m.max((normal.dot(at.extend(rough(at)) - a) / normal.z).abs());
            }
        }
    }
    assert!(worst_m <= 1.001 && (worst_m - report["error_m"].as_f64().unwrap()).abs() < 0.01, "{worst_m} {report}");
    assert!(indices.len() / 3 < 2 * 300 * 300 / 8, "{report}");
    assert!((1500.0_f64.powi(2) - area_m2 - 90.0 * 90.0 * std::f64::consts::PI).abs() < 3000.0);

    for (at, [u, v]) in points.iter().zip(ground.read_tex_coords(0).unwrap().into_f32()) {
        let [column, row] = [u, v].map(|it| ((it * 256.0) as usize).min(255));
        let is_clear =
            at.truncate().abs().min_element() > 20.0 && at.truncate().distance(DVec2::new(400.0, 300.0)) > 130.0;
        assert!(!is_clear || (images[0].pixels[3 * (row * 256 + column)] > 128) == (at.x < 0.0 && at.y > 0.0), "{at}");
    }
    let roof = objects.read_positions().unwrap().map(placed).max_by(|a, b| a.z.total_cmp(&b.z)).unwrap();
    assert!(roof.distance(DVec3::new(-300.0, -400.0, rough(DVec2::new(-300.0, -400.0)) + 20.0)) < 9.0, "{roof}");
    assert_eq!(report["object_triangles"], 10, "the tree is off the ground");
}

#[test]
fn an_stl_is_watertight_and_has_the_volume_of_its_ground() {
    let place = site();
    let corner = CENTER + DVec2::new(-700.0, -300.0);
    place.dem("ramp.tif", Square::new(301, 5.0), |at| 0.1 * at.x);
    let area = format!("--area {},{},{},{}", corner.x, corner.y, corner.x + 1000.0, corner.y + 500.0);
    let wedge_mm3 = 200.0 * 100.0 * (2.0 + 40.0 / 2.0);
    let ramp = format!("ramp.tif {area} --width 200 --base 2 --set view.exaggeration=2");
    for (words, volume_mm3) in [("dem.tif --error 0.5", None), ("dem.tif --error 400", None), (&*ramp, Some(wedge_mm3))]
    {
        place.succeed(&format!("model {words} -o a.stl"));
        let mesh = stl_io::read_stl(&mut std::fs::File::open(place.path("a.stl")).unwrap()).unwrap();
        mesh.validate().unwrap();
        assert_eq!(2 * mesh.vertices.len(), mesh.faces.len() + 4, "it is one piece with no handle");
        let corners = mesh.faces.iter().map(|face| face.vertices.map(|it| Vec3::from(mesh.vertices[it].0).as_dvec3()));
        let found: f64 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!(found > 0.0 && volume_mm3.is_none_or(|truth| (found / truth - 1.0).abs() < 1e-4), "{found}");
    }
    assert!(place.fail("model dem.tif --area 0,0,10,10 -o a.stl").1.contains("holds no cell"));
}
