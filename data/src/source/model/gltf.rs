//! Reads glTF and GLB files: triangles with their base colours and base colour textures.

use std::sync::Arc;

use escarp_core::{Diagnostic, DiagnosticCode};
use escarp_tiles::{Material, Mesh, TextureImage, Vertex};
use glam::{Affine2, DAffine3, Mat4, Vec2, Vec3};
use gltf::image::Source;
use gltf::material::AlphaMode;

use super::{MAX_PARTS, MAX_TRIANGLES, Model, ModelPart, ModelReadError, Z_UP_FROM_Y_UP, check_limit};

pub fn read(model: &mut Model) -> Result<(), ModelReadError> {
    let unreadable = |error: gltf::Error| format!("it is not glTF that can be read ({error})");
    let path = model.path.clone();
    // `Gltf::open` is generic, and would compile the whole JSON parser again in this crate.
    let parsed = std::fs::read(&path).map_err(gltf::Error::Io).and_then(|bytes| gltf::Gltf::from_slice(&bytes));
    let gltf::Gltf { document, blob } = parsed.map_err(unreadable)?;
    let primitives = document.meshes().flat_map(|mesh| mesh.primitives());
    let vertex_accessors =
        primitives.filter_map(|primitive| primitive.indices().or(primitive.get(&gltf::Semantic::Positions)));
    let corner_count: usize = vertex_accessors.map(|accessor| accessor.count()).sum();
    check_limit(corner_count / 3, MAX_TRIANGLES, "triangles")?;
    let buffers = gltf::import_buffers(&document, path.parent(), blob).map_err(unreadable)?;

    let mut load_image = |image: gltf::Image| {
        let decoded = gltf::image::Data::from_source(image.source(), path.parent(), &buffers);
        let name = if let Source::Uri { uri, .. } = image.source() {
            uri.chars().take(60).collect()
        } else {
            image.index().to_string()
        };
        let warn = |error: &gltf::Error| {
            let message = format!("its texture {name} cannot be read ({error})");
            model.diagnostics.push(Diagnostic::warning(DiagnosticCode::SkippedData, message));
        };
        TextureImage::new(to_dynamic_image(decoded.inspect_err(warn).ok()?)?).map(Arc::new)
    };
    let images: Vec<_> = document.images().map(&mut load_image).collect();
    let mut meshes = Vec::new();
    for mesh in document.meshes() {
        let mut load_primitive = |primitive| {
            let mesh = convert_primitive(&primitive, &buffers, &images);
            if mesh.is_none() {
                model.count_skipped(&format!("{:?}", primitive.mode()));
            }
            mesh.map(Arc::new)
        };
        meshes.push(mesh.primitives().filter_map(&mut load_primitive).collect::<Vec<_>>());
    }

    let roots = document.default_scene().or(document.scenes().next()).into_iter().flat_map(|scene| scene.nodes());
    let mut pending: Vec<_> = roots.map(|node| (node, Z_UP_FROM_Y_UP)).collect();
    let mut node_count = 0;
    while let Some((node, model_from_parent)) = pending.pop() {
        node_count += 1;
        check_limit(node_count, MAX_PARTS, "nodes")?;
        let parent_from_mesh = DAffine3::from_mat4(Mat4::from_cols_array_2d(&node.transform().matrix()).as_dmat4());
        let model_from_mesh = model_from_parent * parent_from_mesh;
        for mesh in node.mesh().iter().flat_map(|mesh| &meshes[mesh.index()]) {
            model.add_part(ModelPart::new(mesh.clone(), model_from_mesh))?;
        }
        pending.extend(node.children().map(|child| (child, model_from_mesh)));
    }
    model.unit_m = Some(1.0);
    Ok(())
}

/// Converts a primitive to a mesh. Returns `None` if the primitive has no triangles.
fn convert_primitive(
    primitive: &gltf::Primitive,
    buffers: &[gltf::buffer::Data],
    images: &[Option<Arc<TextureImage>>],
) -> Option<Mesh> {
    let reader = primitive.reader(|buffer| Some(&buffers.get(buffer.index())?.0[..]));
    let material = primitive.material();
    let pbr = material.pbr_metallic_roughness();
    let to_srgb = |linear: [f32; 3]| {
        let factor = Vec3::from_slice(&pbr.base_color_factor());
        (Vec3::from(linear) * factor).to_array().map(|channel| (channel.powf(1.0 / 2.2) * 255.0 + 0.5) as u8)
    };
    let mut vertices: Vec<_> =
        reader.read_positions()?.map(|position| Vertex::new(position.into(), to_srgb([1.0; 3]))).collect();
    let colors = reader.read_colors(0).into_iter().flat_map(|colors| colors.into_rgb_f32());
    for (vertex, color) in vertices.iter_mut().zip(colors) {
        *vertex = Vertex::new(vertex.position, to_srgb(color));
    }
    for (vertex, normal) in vertices.iter_mut().zip(reader.read_normals().into_iter().flatten()) {
        *vertex = vertex.with_normal(normal.into());
    }
    let texture = pbr.base_color_texture();
    if let Some(texture) = &texture {
        let uv_transform = texture.texture_transform().map_or(Affine2::IDENTITY, |transform| {
            Affine2::from_scale_angle_translation(
                transform.scale().into(),
                -transform.rotation(),
                transform.offset().into(),
            )
        });
        let uvs = reader.read_tex_coords(texture.tex_coord()).into_iter().flat_map(|uvs| uvs.into_f32());
        for (vertex, uv) in vertices.iter_mut().zip(uvs) {
            vertex.uv = uv_transform.transform_point2(Vec2::from(uv));
        }
    }
    let corners: Vec<u32> = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    let indices = match primitive.mode() {
        gltf::mesh::Mode::Triangles => corners,
        gltf::mesh::Mode::TriangleStrip => corners.windows(3).flatten().copied().collect(),
        gltf::mesh::Mode::TriangleFan => {
            corners.windows(2).skip(1).flat_map(|edge| [corners[0], edge[0], edge[1]]).collect()
        }
        _ => return None,
    };
    let image = texture.and_then(|texture| images[texture.texture().source().index()].clone());
    let is_cut_out = material.alpha_mode() != AlphaMode::Opaque;
    let material = image.map_or(Material::Plain, |picture| Material::Textured { picture, is_cut_out });
    Mesh::new(vertices, &indices, material)
}

/// Converts a decoded image to the `image` crate's type. Floating-point images are not supported.
fn to_dynamic_image(
    gltf::image::Data { pixels, format, width, height }: gltf::image::Data,
) -> Option<image::DynamicImage> {
    use gltf::image::Format;
    use image::{DynamicImage as Image, ImageBuffer as Buffer};
    let pixels_u16 = || bytemuck::pod_collect_to_vec(&pixels);
    match format {
        Format::R8 => Buffer::from_raw(width, height, pixels).map(Image::ImageLuma8),
        Format::R8G8 => Buffer::from_raw(width, height, pixels).map(Image::ImageLumaA8),
        Format::R8G8B8 => Buffer::from_raw(width, height, pixels).map(Image::ImageRgb8),
        Format::R8G8B8A8 => Buffer::from_raw(width, height, pixels).map(Image::ImageRgba8),
        Format::R16 => Buffer::from_raw(width, height, pixels_u16()).map(Image::ImageLuma16),
        Format::R16G16 => Buffer::from_raw(width, height, pixels_u16()).map(Image::ImageLumaA16),
        Format::R16G16B16 => Buffer::from_raw(width, height, pixels_u16()).map(Image::ImageRgb16),
        Format::R16G16B16A16 => Buffer::from_raw(width, height, pixels_u16()).map(Image::ImageRgba16),
        Format::R32G32B32FLOAT | Format::R32G32B32A32FLOAT => None,
    }
}
