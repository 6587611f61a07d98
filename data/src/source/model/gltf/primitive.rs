//! Converts a glTF primitive to a mesh.

use escarp_tiles::{Mesh, Vertex};
use glam::{Vec3, Vec4, Vec4Swizzles};
use gltf::json::Root;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::super::ModelReadError;
use super::accessor::{Accessor, ElementFormat};
use super::draco::DracoMesh;
use super::material::BaseColor;
use super::{BufferViews, get};

/// One attribute of every vertex.
enum Attribute<'a> {
    Stored(Accessor<'a>),
    Decoded(Vec<Vec4>),
}

/// The number of triangles according to the primitive's accessors, which is known before anything is decoded.
pub fn stated_triangle_count(root: &Root, primitive: &Primitive) -> usize {
    let accessor = primitive.indices.or(primitive.attributes.get(&Valid(Semantic::Positions)).copied());
    let corner_count = accessor.and_then(|index| root.get(index)).map_or(0, |accessor| accessor.count.0 as usize);
    match primitive.mode {
        Valid(Mode::Triangles) => corner_count / 3,
        Valid(Mode::TriangleStrip | Mode::TriangleFan) => corner_count.saturating_sub(2),
        _ => 0,
    }
}

/// What the primitive is made of, such as "Points".
pub fn mode_name(primitive: &Primitive) -> String {
    if let Valid(mode) = primitive.mode { format!("{mode:?}") } else { "unknown primitives".into() }
}

/// `None` if the primitive has no triangles.
pub fn to_mesh(
    root: &Root,
    views: &BufferViews,
    primitive: &Primitive,
    base_color: &BaseColor,
) -> Result<Option<Mesh>, ModelReadError> {
    let triangle_count = stated_triangle_count(root, primitive);
    if triangle_count == 0 {
        return Ok(None);
    }
    let draco = DracoMesh::decode(primitive, views)?;
    let attribute = |semantic: Semantic| -> Result<Option<Attribute>, ModelReadError> {
        let name = semantic.to_string();
        let Some(&index) = primitive.attributes.get(&Valid(semantic)) else { return Ok(None) };
        let format = ElementFormat::of(get(root, index)?)?;
        Ok(Some(match draco.as_ref().and_then(|draco| draco.attribute(&name, format)) {
            Some(values) => Attribute::Decoded(values),
            None => Attribute::Stored(Accessor::new(root, views, index)?),
        }))
    };
    let positions = attribute(Semantic::Positions)?;
    let normals = attribute(Semantic::Normals)?;
    let colors = attribute(Semantic::Colors(0))?;
    let uvs = attribute(Semantic::TexCoords(base_color.tex_coord))?;
    let plain_color = base_color.srgb(Vec3::ONE);
    let vertex = |index: usize| {
        let value = |attribute: &Option<Attribute>| match attribute.as_ref()? {
            Attribute::Stored(accessor) => accessor.vector(index),
            Attribute::Decoded(values) => values.get(index).copied(),
        };
        // The mesh drops a triangle that has a position of NaN.
        let position = value(&positions).map_or(Vec3::NAN, Vec4::truncate);
        let color = value(&colors).map_or(plain_color, |color| base_color.srgb(color.truncate()));
        let vertex = Vertex::new(position, color).with_normal(value(&normals).unwrap_or_default().truncate());
        base_color.mapping.apply(vertex, value(&uvs).unwrap_or_default().xy())
    };
    // Each corner gets a vertex, since many primitives may share one long accessor. The mesh welds equal vertices.
    let corners = match &draco {
        Some(draco) => draco.corners(),
        None => stored_corners(root, views, primitive, triangle_count)?,
    };
    let indices: Vec<_> = (0..corners.len() as u32).collect();
    Ok(Mesh::new(corners.into_iter().map(vertex).collect(), &indices, base_color.material.clone()))
}

/// Three vertex indices for each triangle.
fn stored_corners(
    root: &Root,
    views: &BufferViews,
    primitive: &Primitive,
    triangle_count: usize,
) -> Result<Vec<usize>, ModelReadError> {
    let triangle = |index: usize| match primitive.mode {
        // Every other triangle of a strip is reversed, so that all face the same way.
        Valid(Mode::TriangleStrip) => [index, index + 1 + index % 2, index + 2 - index % 2],
        Valid(Mode::TriangleFan) => [index + 1, index + 2, 0],
        _ => [3 * index, 3 * index + 1, 3 * index + 2],
    };
    let corners = (0..triangle_count).flat_map(triangle);
    Ok(match primitive.indices.map(|index| Accessor::new(root, views, index)).transpose()? {
        Some(indices) => corners.filter_map(|corner| indices.integer(corner)).collect(),
        None => corners.collect(),
    })
}
