use std::f32::consts::{PI, TAU};

use escarp_tiles::{Aabb, Vertex};
use glam::{DVec3, Vec2, Vec3};
use image::{Rgba, RgbaImage};

use super::*;
use crate::source::packing::tests::mutated;

/// A sphere of radius one. Its upper half is red and its lower half blue, with noise.
fn globe(rows: u32, texture_side: u32) -> Arc<Mesh> {
    let mut random = fastrand::Rng::with_seed(1);
    let texel = |_, y| {
        let [red, blue] = if y < texture_side / 2 { [200, 20] } else { [20, 200] };
        Rgba([red + random.u8(..30), 60 + random.u8(..30), blue + random.u8(..30), 255])
    };
    let picture = Arc::new(TextureImage::new(RgbaImage::from_fn(texture_side, texture_side, texel).into()).unwrap());
    let side = rows + 1;
    let vertex = |index: u32| {
        let uv = Vec2::new((index % side) as f32, (index / side) as f32) / rows as f32;
        let position = (Vec2::from_angle(uv.x * TAU) * (uv.y * PI).sin()).extend((uv.y * PI).cos());
        Vertex { uv, ..Vertex::new(position, [255; 3]) }.with_normal(position)
    };
    let cell = |first: u32| [first, first + 1, first + side, first + 1, first + side + 1, first + side];
    let indices: Vec<_> = (0..side * rows).filter(|index| index % side < rows).flat_map(cell).collect();
    let material = Material::Textured { picture, is_cut_out: false };
    Arc::new(Mesh::new((0..side * side).map(vertex).collect(), &indices, material).unwrap())
}

const CENTER: DVec3 = DVec3::new(500_000.0, 4_000_000.0, 10.0);
const RADIUS: f64 = 10.0;

fn placed(mesh: Arc<Mesh>) -> ModelPart {
    ModelPart::new(mesh, DAffine3::from_translation(CENTER) * DAffine3::from_scale(DVec3::splat(RADIUS)))
}

fn decode_prefix(layers: &[QualityLayer], count: usize) -> Vec<ModelPart> {
    decode_model(&layers[..count].iter().map(|layer| &layer.bytes[..]).collect::<Vec<_>>()).unwrap()
}

fn texture_of(part: &ModelPart) -> &TextureImage {
    let Material::Textured { picture, .. } = &part.mesh.material else { panic!("it has no texture") };
    picture
}

#[test]
fn each_layer_is_larger_and_closer_to_the_model_and_the_last_makes_it_exact() {
    let original = placed(globe(120, 256));
    let layers = encode_model(&[&original]);
    assert!(layers.len() >= 5 && layers[0].bytes.len() < 5000, "{}", layers[0].bytes.len());
    assert!(layers.is_sorted_by(|a, b| a.error.max >= b.error.max) && layers[layers.len() - 2].error.max == 0.0);
    for count in 2..layers.len() - 1 {
        let part = &decode_prefix(&layers, count)[0];
        let distance = |[a, b, c]: [Vec3; 3]| f64::from((1.0 - ((a + b + c) / 3.0).length()).abs()) * RADIUS;
        let error = part.mesh.faces().map(distance).fold(0.0, f64::max);
        // The exact mesh is itself 4 mm from the sphere.
        assert!(error < 1.5 * f64::from(layers[count - 1].error.max) + 0.004, "{error} in layer {count}");
        assert!(layers[count].bytes.len() > layers[count - 1].bytes.len());
    }
    let exact = &decode_prefix(&layers, layers.len())[0];
    let bytes = |part: &ModelPart| bytemuck::cast_slice::<_, u8>(&part.mesh.vertices).len();
    assert_eq!((bytes(exact), exact.model_from_mesh), (bytes(&original), original.model_from_mesh));
    assert!(texture_of(exact).mips == texture_of(&original).mips);
    let sorted_faces = |part: &ModelPart| {
        let sorted_corners =
            |face: [Vec3; 3]| itertools::sorted(face.map(|corner| corner.to_array().map(f32::to_bits)));
        itertools::sorted(part.mesh.faces().map(|face| sorted_corners(face).collect::<Vec<_>>())).collect::<Vec<_>>()
    };
    assert!(sorted_faces(exact) == sorted_faces(&original));
}

#[test]
fn the_billboard_has_the_outline_the_colours_and_the_place_of_the_model() {
    let pictures = decode_prefix(&encode_model(&[&placed(globe(60, 64))]), 1);
    assert_eq!(pictures.len(), 5);
    let corners = |part: &ModelPart| {
        let corners = part.mesh.vertices.iter().map(|vertex| vertex.position.as_dvec3());
        corners.map(|corner| part.model_from_mesh.transform_point3(corner)).collect::<Vec<_>>()
    };
    let bounds = Aabb::around(pictures.iter().flat_map(corners));
    assert!(bounds.min.abs_diff_eq(CENTER - RADIUS, 0.1) && bounds.max.abs_diff_eq(CENTER + RADIUS, 0.1));
    let side = texture_of(&pictures[0]);
    let [top, bottom, corner] = [(0.5, 0.9), (0.5, 0.1), (0.02, 0.02)].map(|uv| side.texel(uv.into()));
    assert!(top[0] > 190 && top[3] == 255 && bottom[2] > 190 && bottom[3] == 255 && corner[3] == 0);
}

#[test]
fn instances_share_their_mesh_and_keep_their_tints_and_cad_layers() {
    let mesh = globe(30, 16);
    let part = |number: u8| ModelPart {
        tint: [number; 3],
        layer: format!("row {}", number % 3).into(),
        frozen_layers: ["site".into()].into(),
        ..ModelPart::new(mesh.clone(), DAffine3::from_translation(DVec3::X * 3.0 * f64::from(number)))
    };
    let parts: Vec<_> = (0..200).map(part).collect();
    let layers = encode_model(&parts.iter().collect::<Vec<_>>());
    let size = |layers: &[QualityLayer]| layers.iter().map(|layer| layer.bytes.len()).sum::<usize>();
    assert!(size(&layers) < 2 * size(&encode_model(&[&parts[0]])));
    let decoded = decode_prefix(&layers, layers.len());
    let facts = |part: &ModelPart| (part.tint, part.layer.clone(), part.frozen_layers.clone(), part.model_from_mesh);
    assert!(decoded.iter().map(facts).eq(parts.iter().map(facts)));
    assert!(decoded.iter().all(|part| Arc::ptr_eq(&part.mesh, &decoded[0].mesh)));
}

#[test]
fn a_model_that_is_as_small_as_its_billboard_has_one_layer() {
    let layers = encode_model(&[&placed(escarp_tiles::UNIT_CUBE.clone())]);
    assert!(layers.len() == 1 && layers[0].error.max == 0.0);
    assert_eq!(decode_prefix(&layers, 1)[0].mesh.triangles.len(), escarp_tiles::UNIT_CUBE.triangles.len());
}

#[test]
fn a_damaged_layer_is_refused_or_gives_meshes_that_can_be_drawn() {
    let layers: Vec<_> = encode_model(&[&placed(globe(24, 32))]).into_iter().map(|layer| layer.bytes).collect();
    let random = &mut fastrand::Rng::with_seed(3);
    let mut refused_count = 0;
    for _ in 0..600 {
        let mut prefix = layers[..random.usize(1..=layers.len())].to_vec();
        let last = prefix.len() - 1;
        prefix[last] = mutated(&prefix[last], random);
        let parts = decode_model(&prefix.iter().map(Vec::as_slice).collect::<Vec<_>>());
        refused_count += usize::from(parts.is_none());
        assert!(parts.iter().flatten().flat_map(|part| part.mesh.faces()).flatten().all(Vec3::is_finite));
    }
    assert!((1..600).contains(&refused_count));
}
