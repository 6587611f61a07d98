//! glTF, text or binary: triangles with their base colours and textures.

use std::sync::Arc;

use glam::{Affine2, DAffine3, Mat4, Vec2, Vec3};
use gltf::image::Source;
use gltf::material::AlphaMode;

use super::{Cause, MOST_PIECES, MOST_TRIANGLES, Model, Piece, Z_UP_FROM_Y_UP, within};
use crate::objects::{Material, Mesh, Picture, Vertex};

pub fn read(model: &mut Model) -> Result<(), Cause> {
    let unreadable = |error: gltf::Error| format!("it is not glTF that can be read ({error})");
    let path = model.path.clone();
    let gltf::Gltf { document, blob } = gltf::Gltf::open(&path).map_err(unreadable)?;
    let primitives = document.meshes().flat_map(|mesh| mesh.primitives());
    let corners = primitives.filter_map(|it| it.indices().or(it.get(&gltf::Semantic::Positions))).map(|it| it.count());
    within(corners.sum::<usize>() / 3, MOST_TRIANGLES, "triangles")?;
    let buffers = gltf::import_buffers(&document, path.parent(), blob).map_err(unreadable)?;

    let mut picture = |image: gltf::Image| {
        let decoded = gltf::image::Data::from_source(image.source(), path.parent(), &buffers);
        let name = if let Source::Uri { uri, .. } = image.source() {
            uri.chars().take(60).collect()
        } else {
            image.index().to_string()
        };
        let warn =
            |error: &gltf::Error| model.findings.warnings.push(format!("its texture {name} cannot be read ({error})"));
        Picture::new(rgba(decoded.inspect_err(warn).ok()?)?).map(Arc::new)
    };
    let pictures: Vec<_> = document.images().map(&mut picture).collect();
    let mut meshes = Vec::new();
    for mesh in document.meshes() {
        let mut convert = |primitive| {
            let mesh = convert(&primitive, &buffers, &pictures);
            mesh.is_none().then(|| model.skip(&format!("{:?}", primitive.mode())));
            mesh.map(Arc::new)
        };
        meshes.push(mesh.primitives().filter_map(&mut convert).collect::<Vec<_>>());
    }

    let roots = document.default_scene().or(document.scenes().next()).into_iter().flat_map(|scene| scene.nodes());
    let (mut open, mut visited): (Vec<_>, _) = (roots.map(|node| (node, Z_UP_FROM_Y_UP)).collect(), 0);
    while let Some((node, model_from_parent)) = open.pop() {
        visited += 1;
        within(visited, MOST_PIECES, "nodes")?;
        let model_from_mesh =
            model_from_parent * DAffine3::from_mat4(Mat4::from_cols_array_2d(&node.transform().matrix()).as_dmat4());
        for mesh in node.mesh().iter().flat_map(|mesh| &meshes[mesh.index()]) {
            model.add(Piece { mesh: mesh.clone(), model_from_mesh, tint: [255; 3], layer: "".into() })?;
        }
        open.extend(node.children().map(|child| (child, model_from_mesh)));
    }
    model.unit_m = Some(1.0);
    Ok(())
}

fn convert(
    primitive: &gltf::Primitive,
    buffers: &[gltf::buffer::Data],
    pictures: &[Option<Arc<Picture>>],
) -> Option<Mesh> {
    let reader = primitive.reader(|buffer| Some(&buffers.get(buffer.index())?.0[..]));
    let (material, surface) = (primitive.material(), primitive.material().pbr_metallic_roughness());
    let srgb = |linear: [f32; 3]| {
        let factor = Vec3::from_slice(&surface.base_color_factor());
        (Vec3::from(linear) * factor).to_array().map(|it| (it.powf(1.0 / 2.2) * 255.0 + 0.5) as u8)
    };
    let mut vertices: Vec<_> = reader.read_positions()?.map(|at| Vertex::new(at.into(), srgb([1.0; 3]))).collect();
    for (vertex, color) in vertices.iter_mut().zip(reader.read_colors(0).into_iter().flat_map(|it| it.into_rgb_f32())) {
        *vertex = Vertex::new(vertex.position, srgb(color));
    }
    for (vertex, normal) in vertices.iter_mut().zip(reader.read_normals().into_iter().flatten()) {
        *vertex = vertex.facing(normal.into());
    }
    let texture = surface.base_color_texture();
    if let Some(texture) = &texture {
        let shift = texture.texture_transform().map_or(Affine2::IDENTITY, |it| {
            Affine2::from_scale_angle_translation(it.scale().into(), -it.rotation(), it.offset().into())
        });
        let places = reader.read_tex_coords(texture.tex_coord()).into_iter().flat_map(|it| it.into_f32());
        vertices.iter_mut().zip(places).for_each(|(vertex, uv)| vertex.uv = shift.transform_point2(Vec2::from(uv)));
    }
    let corners: Vec<u32> =
        reader.read_indices().map_or_else(|| (0..vertices.len() as u32).collect(), |it| it.into_u32().collect());
    let indices = match primitive.mode() {
        gltf::mesh::Mode::Triangles => corners,
        gltf::mesh::Mode::TriangleStrip => corners.windows(3).flatten().copied().collect(),
        gltf::mesh::Mode::TriangleFan => corners.windows(2).skip(1).flat_map(|it| [corners[0], it[0], it[1]]).collect(),
        _ => return None,
    };
    let picture = texture.and_then(|texture| pictures[texture.texture().source().index()].clone());
    let is_cut_out = material.alpha_mode() != AlphaMode::Opaque;
    Mesh::new(vertices, &indices, picture.map_or(Material::Plain, |picture| Material::Textured { picture, is_cut_out }))
}

fn rgba(gltf::image::Data { pixels, format, width, height }: gltf::image::Data) -> Option<image::DynamicImage> {
    use gltf::image::Format;
    use image::{DynamicImage as Image, ImageBuffer as Buffer};
    let wide = || bytemuck::pod_collect_to_vec(&pixels);
    match format {
        Format::R8 => Buffer::from_raw(width, height, pixels).map(Image::ImageLuma8),
        Format::R8G8 => Buffer::from_raw(width, height, pixels).map(Image::ImageLumaA8),
        Format::R8G8B8 => Buffer::from_raw(width, height, pixels).map(Image::ImageRgb8),
        Format::R8G8B8A8 => Buffer::from_raw(width, height, pixels).map(Image::ImageRgba8),
        Format::R16 => Buffer::from_raw(width, height, wide()).map(Image::ImageLuma16),
        Format::R16G16 => Buffer::from_raw(width, height, wide()).map(Image::ImageLumaA16),
        Format::R16G16B16 => Buffer::from_raw(width, height, wide()).map(Image::ImageRgb16),
        Format::R16G16B16A16 => Buffer::from_raw(width, height, wide()).map(Image::ImageRgba16),
        Format::R32G32B32FLOAT | Format::R32G32B32A32FLOAT => None,
    }
}
