//! OBJ files as programs really write them: concave faces, polylines, odd text, and options on textures.

use escarp_data::source::{Geometry, Model};
use escarp_tiles::{Material, TextureWrap};
use glam::{DVec3, Vec2};

use crate::test_dir::TestDir;

const TRIANGLE: &str = "v 0 0 0\nv 2 0 0\nv 0 2 0\n";

pub fn face_area(model: &Model) -> f64 {
    let faces = model.pieces.iter().flat_map(|part| {
        part.mesh.faces().map(|face| face.map(|corner| part.model_from_mesh.transform_point3(corner.into())))
    });
    faces.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

fn open(dir: &TestDir, obj: impl AsRef<[u8]>) -> Model {
    dir.write("model.obj", obj);
    dir.open_model("model.obj")
}

#[test]
fn a_concave_obj_face_stays_within_its_outline_in_any_plane_and_from_any_corner() {
    let dir = TestDir::new();
    let l_shape = [[3, 0], [3, 1], [1, 1], [1, 3], [0, 3], [0, 0]];
    let arrow = [[0, 0], [2, 1], [4, 0], [2, 3]];
    for (outline, area) in [(&l_shape[..], 5.0), (&arrow, 4.0)] {
        for (first, plane) in (0..outline.len()).zip(["A B 0", "A 0 B", "7 B A"].iter().cycle()) {
            let vertex =
                |[a, b]: &[i32; 2]| format!("v {}\n", plane.replace('A', &a.to_string()).replace('B', &b.to_string()));
            let vertices: String = outline.iter().map(vertex).collect();
            let face: String =
                (0..outline.len()).map(|step| format!(" {}", (first + step) % outline.len() + 1)).collect();
            assert_eq!(face_area(&open(&dir, format!("{vertices}f{face}"))), area, "{plane}:{face}");
        }
    }
}

#[test]
fn an_obj_polyline_is_a_line_and_no_face() {
    let model = open(&TestDir::new(), format!("{TRIANGLE}v 5 5 0\nl 1 2 4\nf 1 2 3"));
    assert_eq!(face_area(&model), 2.0);
    let points = [DVec3::ZERO, DVec3::X * 2.0, DVec3::new(5.0, 0.0, 5.0)];
    assert_eq!(model.linework[0].parts, [Geometry::Line(points.into())]);
}

#[test]
fn obj_text_may_have_any_bytes_in_comments_and_continued_lines() {
    let dir = TestDir::new();
    dir.write("a b.mtl", b"# Mat\xe9riau\r\nnewmtl b\xe9ton\r\nNs\r\nKa spectral x.rfl\r\nKd 0.2\r\n");
    let clean = format!("mtllib a b.mtl\nusemtl b?ton\n{TRIANGLE}f 1 2 3\n");
    for text in [
        format!("# Cr?? dans C:\\models\\\n{clean}"),
        clean.replace("f 1 2 3", "f 1 \\\r\n 2 \\\n3 # the roof"),
        format!("\u{feff}{}", clean.replace('\n', "\r")),
        clean.replace(" 0\n", " 0 0.2 0.2 0.2 1\n").replace("f 1 2 3", "vt 0.5\nf -3/1 -2/1 -1/1"),
    ] {
        let model = open(&dir, text.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect::<Vec<_>>());
        assert_eq!((face_area(&model), model.pieces[0].mesh.mean_color), (2.0, [51; 3]), "{text}");
        assert!(model.findings.warnings.is_empty(), "{:?}", model.findings.warnings);
    }
}

#[test]
fn the_options_of_an_obj_texture_are_applied() {
    let dir = TestDir::new();
    dir.write_png("red brick.PNG", &[[255, 0, 0, 255]]);
    for (options, uv, wrap) in [
        ("red brick.PNG", [0.5, 0.75], TextureWrap::Repeat),
        ("-s 4 2 1 -o 0.25 -bm 0.5 -blendu off red brick.PNG", [2.25, 0.5], TextureWrap::Repeat),
        ("-mm 0 1 -clamp on C:\\Users\\Ann\\red brick.PNG", [0.5, 0.75], TextureWrap::ClampToEdge),
    ] {
        dir.write("model.mtl", format!("newmtl wall\nmap_Kd {options}"));
        // The first face has no texture coordinates, which must not shift those of the second.
        let faces = "v 9 9 9\nvt 0.5 0.25\nf 1 2 4\nf 1/1 2/1 3/1";
        let model = open(&dir, format!("mtllib model.mtl\nusemtl wall\n{TRIANGLE}{faces}"));
        let mesh = &model.pieces[1].mesh;
        assert!(matches!(mesh.material, Material::Textured { .. }), "{options}");
        assert!(mesh.vertices.iter().all(|vertex| vertex.uv == Vec2::from(uv)) && mesh.texture_wrap() == [wrap; 2]);
        assert_eq!(model.stamps.first_changed(), None);
        dir.write_png("red brick.PNG", &vec![[255, 0, 0, 255]; options.len()]);
        assert!(model.stamps.first_changed().unwrap().ends_with("red brick.PNG"));
    }
}
