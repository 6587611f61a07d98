//! Wavefront OBJ, with the colours and textures of its MTL file.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3};

use super::{Cause, MOST_TRIANGLES, Model, Piece, Z_UP_FROM_Y_UP, within};
use crate::objects::{Bounds3, Material, Mesh, Picture, Vertex};

/// Coordinates this large are a map's, and a surveyed model has z up. Modellers put y up.
const MAP_SIZED: f64 = 10_000.0;

pub fn read(model: &mut Model, z_up: Option<bool>) -> Result<(), Cause> {
    let (objects, materials) = tobj::load_obj(&model.path, &tobj::GPU_LOAD_OPTIONS)
        .map_err(|error| format!("it is not an OBJ file that can be read ({error})"))?;
    within(objects.iter().map(|it| it.mesh.indices.len() / 3).sum(), MOST_TRIANGLES, "triangles")?;
    let warnings = &mut model.findings.warnings;
    let materials = materials
        .inspect_err(|error| warnings.push(format!("its .mtl file cannot be read ({error})")))
        .unwrap_or_default();
    let mut pictures = HashMap::new();
    for name in materials.iter().filter_map(|material| material.diffuse_texture.as_ref()) {
        pictures.entry(name).or_insert_with(|| {
            let image = image::open(model.path.with_file_name("").join(name.replace('\\', "/")));
            let image =
                image.inspect_err(|error| warnings.push(format!("its texture {name} cannot be read ({error})")));
            Picture::new(image.ok()?).map(Arc::new)
        });
    }

    let triples = |values: &[f64]| values.as_chunks().0.iter().map(|&it| DVec3::from_array(it)).collect::<Vec<_>>();
    let middle = Bounds3::around(objects.iter().flat_map(|it| triples(&it.mesh.positions))).center();
    let is_z_up = z_up.unwrap_or(middle.truncate().abs().min_element() > MAP_SIZED);
    model.findings.notes.push(format!("its {} axis is up; if not, set z_up", if is_z_up { "z" } else { "y" }));
    let upright = if is_z_up { DAffine3::IDENTITY } else { Z_UP_FROM_Y_UP };
    for tobj::Model { mesh, .. } in &objects {
        let material = mesh.material_id.and_then(|index| materials.get(index));
        let picture = material.and_then(|it| pictures.get(it.diffuse_texture.as_ref()?)?.clone());
        let plain = if picture.is_some() { [1.0; 3] } else { material.and_then(|it| it.diffuse).unwrap_or([0.8; 3]) };
        let (colors, normals) = (triples(&mesh.vertex_color), triples(&mesh.normals));
        let vertex = |(index, at): (usize, DVec3)| {
            let color = colors.get(index).map_or(plain, DVec3::to_array).map(|it| (it * 255.0 + 0.5) as u8);
            let uv = mesh.texcoords.as_chunks().0.get(index).map_or(DVec2::ZERO, |&[u, v]| DVec2::new(u, 1.0 - v));
            let vertex = Vertex::new((at - middle).as_vec3(), color)
                .facing(normals.get(index).copied().unwrap_or_default().as_vec3());
            Vertex { uv: uv.as_vec2(), ..vertex }
        };
        let vertices = triples(&mesh.positions).into_iter().enumerate().map(vertex).collect();
        let material =
            picture.map_or(Material::Plain, |picture| Material::Textured { is_cut_out: picture.has_holes, picture });
        if let Some(mesh) = Mesh::new(vertices, &mesh.indices, material) {
            let model_from_mesh = upright * DAffine3::from_translation(middle);
            model.add(Piece { mesh: Arc::new(mesh), model_from_mesh, tint: [255; 3], layer: "".into() })?;
        }
    }
    Ok(())
}
