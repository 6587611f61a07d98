//! Reads Wavefront OBJ files, with the colours and textures of their MTL files.

use std::collections::HashMap;
use std::sync::Arc;

use escarp_core::{Diagnostic, DiagnosticCode};
use escarp_tiles::{Aabb, Material, Mesh, TextureImage, Vertex};
use glam::{DAffine3, DVec2, DVec3};

use super::{MAX_TRIANGLES, Model, ModelPart, ModelReadError, Z_UP_FROM_Y_UP, check_limit};

/// A model whose X and Y both exceed this is assumed to be a survey in map coordinates, which has Z up. Other models
/// are assumed to have Y up, as modelling programs do.
const MIN_MAP_COORDINATE: f64 = 10_000.0;

pub fn read(model: &mut Model, z_up: Option<bool>) -> Result<(), ModelReadError> {
    let (objects, materials) = tobj::load_obj(&model.path, &tobj::GPU_LOAD_OPTIONS)
        .map_err(|error| format!("it is not an OBJ file that can be read ({error})"))?;
    check_limit(objects.iter().map(|object| object.mesh.indices.len() / 3).sum(), MAX_TRIANGLES, "triangles")?;
    let mut warn = |message: String| model.diagnostics.push(Diagnostic::warning(DiagnosticCode::SkippedData, message));
    let materials =
        materials.inspect_err(|error| warn(format!("its .mtl file cannot be read ({error})"))).unwrap_or_default();
    let mut textures = HashMap::new();
    for name in materials.iter().filter_map(|material| material.diffuse_texture.as_ref()) {
        textures.entry(name).or_insert_with(|| {
            let bytes = std::fs::read(model.path.with_file_name("").join(name.replace('\\', "/")));
            let image = bytes.map_err(image::ImageError::IoError).and_then(|bytes| image::load_from_memory(&bytes));
            let image = image.inspect_err(|error| warn(format!("its texture {name} cannot be read ({error})")));
            TextureImage::new(image.ok()?).map(Arc::new)
        });
    }

    let to_vectors =
        |values: &[f64]| values.as_chunks().0.iter().map(|&xyz| DVec3::from_array(xyz)).collect::<Vec<_>>();
    // Vertices are stored relative to the centre, because f32 is too coarse for map coordinates.
    let centre = Aabb::around(objects.iter().flat_map(|object| to_vectors(&object.mesh.positions))).center();
    let is_z_up = z_up.unwrap_or(centre.truncate().abs().min_element() > MIN_MAP_COORDINATE);
    let message = format!("its {} axis is up; if not, set z_up", if is_z_up { "z" } else { "y" });
    model.diagnostics.push(Diagnostic::note(DiagnosticCode::Units, message).with_setting("z_up"));
    let model_from_file = if is_z_up { DAffine3::IDENTITY } else { Z_UP_FROM_Y_UP };
    for tobj::Model { mesh, .. } in &objects {
        let material = mesh.material_id.and_then(|index| materials.get(index));
        let texture = material.and_then(|material| textures.get(material.diffuse_texture.as_ref()?)?.clone());
        let diffuse = material.and_then(|material| material.diffuse).unwrap_or([0.8; 3]);
        let default_color = if texture.is_some() { [1.0; 3] } else { diffuse };
        let colors = to_vectors(&mesh.vertex_color);
        let normals = to_vectors(&mesh.normals);
        let make_vertex = |(index, position): (usize, DVec3)| {
            let color = colors.get(index).map_or(default_color, DVec3::to_array);
            let color = color.map(|channel| (channel * 255.0 + 0.5) as u8);
            let uv = mesh.texcoords.as_chunks().0.get(index).map_or(DVec2::ZERO, |&[u, v]| DVec2::new(u, 1.0 - v));
            let normal = normals.get(index).copied().unwrap_or_default();
            let vertex = Vertex::new((position - centre).as_vec3(), color).with_normal(normal.as_vec3());
            Vertex { uv: uv.as_vec2(), ..vertex }
        };
        let vertices = to_vectors(&mesh.positions).into_iter().enumerate().map(make_vertex).collect();
        let material =
            texture.map_or(Material::Plain, |picture| Material::Textured { is_cut_out: picture.has_holes, picture });
        if let Some(mesh) = Mesh::new(vertices, &mesh.indices, material) {
            let model_from_mesh = model_from_file * DAffine3::from_translation(centre);
            model.add_part(ModelPart::new(Arc::new(mesh), model_from_mesh))?;
        }
    }
    Ok(())
}
