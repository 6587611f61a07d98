//! Writes the terrain and its objects as binary glTF. Coordinates are in metres with y up, and the origin is the centre
//! of the area at its lowest height.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Cursor, Write};
use std::path::Path;

use bytemuck::Pod;
use escarp_core::{Error, Rect, Result};
use escarp_tiles::TextureWrap;
use glam::{DVec2, DVec3, Vec3};
use gltf::binary::{Glb, Header};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::buffer::Target;
use gltf::json::material::{AlphaMode, StrengthFactor};
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::texture::{Sampler, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use gltf::json::{self, Accessor, Index};
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use serde::Serialize;

use super::MergedObjects;
use super::image_writer::WriteResult;
use super::merged_objects::MergedMesh;
use crate::analysis::Tin;
use crate::space::LocalFrame;

type Attributes = BTreeMap<Checked<Semantic>, Index<Accessor>>;

/// The terrain's texture: an orthographic image from above, with north up.
pub struct TerrainTexture {
    pub jpeg: Vec<u8>,
    /// The area that the image shows, in scene coordinates.
    pub area: Rect,
    /// Attribution for the data, which becomes the file's copyright text.
    pub credits: String,
}

/// The asset's `extras`, which say where the model is on the map and how accurate it is.
#[derive(Serialize)]
struct AssetExtras<'a> {
    /// As WKT.
    crs: &'a str,
    origin_m: DVec3,
    dem: &'a str,
    error_m: f64,
}

/// Writes a `.glb` file. The vertical `exaggeration` is stored as the nodes' scale, so the vertices keep true heights.
pub fn write_glb(
    tin: &Tin,
    texture: &TerrainTexture,
    objects: &MergedObjects,
    frame: &LocalFrame,
    exaggeration: f64,
    path: &Path,
) -> Result<()> {
    let origin = tin.area().center().extend(tin.lowest_m());
    let write = || -> WriteResult {
        let mut builder = GlbBuilder { origin, ..GlbBuilder::default() };
        let terrain = builder.add_terrain(tin, texture);
        builder.add_node("Ground", vec![terrain], exaggeration);
        let batches = objects.batches.values().map(|batch| builder.add_objects(batch));
        let batches = batches.collect::<Result<Vec<_>, _>>()?;
        if !batches.is_empty() {
            builder.add_node("Objects", batches, exaggeration);
        }
        let extras = AssetExtras { crs: frame.crs.wkt(), origin_m: origin, dem: &tin.dem, error_m: tin.error_m };
        builder.root.asset = json::Asset {
            copyright: Some(texture.credits.clone()).filter(|credits| !credits.is_empty()),
            generator: Some(concat!("Escarp ", env!("CARGO_PKG_VERSION")).into()),
            extras: Some(serde_json::value::to_raw_value(&extras)?),
            ..json::Asset::default()
        };
        builder.write(path)
    };
    write().map_err(|cause| Error::write_failed(path, cause))
}

/// Collects the binary buffer, and the glTF objects that describe it.
#[derive(Default)]
struct GlbBuilder {
    origin: DVec3,
    bytes: Vec<u8>,
    root: json::Root,
}

/// Converts from the scene's z-up axes to glTF's y-up axes.
fn to_y_up(vector: DVec3) -> Vec3 {
    DVec3::new(vector.x, vector.z, -vector.y).as_vec3()
}

impl GlbBuilder {
    fn write(self, path: &Path) -> WriteResult {
        let Self { bytes, mut root, .. } = self;
        let nodes = (0..root.nodes.len() as u32).map(Index::new).collect();
        root.scene = Some(root.push(json::Scene { nodes, name: None, extensions: None, extras: None }));
        let byte_length = bytes.len().into();
        root.push(json::Buffer { byte_length, uri: None, name: None, extensions: None, extras: None });
        // `Glb::to_writer` computes the length.
        let header = Header { magic: *b"glTF", version: 2, length: 0 };
        let mut writer = BufWriter::new(File::create(path)?);
        Glb { header, json: root.to_vec()?.into(), bin: Some(bytes.into()) }.to_writer(&mut writer)?;
        Ok(writer.flush()?)
    }

    /// Adds a mesh, and a node that shows it.
    fn add_node(&mut self, name: &str, primitives: Vec<json::mesh::Primitive>, exaggeration: f64) {
        let name = Some(name.to_owned());
        let mesh = json::Mesh { name: name.clone(), primitives, weights: None, extensions: None, extras: None };
        let mesh = Some(self.root.push(mesh));
        self.root.push(json::Node { name, mesh, scale: Some([1.0, exaggeration as f32, 1.0]), ..Default::default() });
    }

    fn add_terrain(&mut self, tin: &Tin, texture: &TerrainTexture) -> json::mesh::Primitive {
        let mut new_indices = vec![None; tin.vertices.len()];
        let mut positions = Vec::new();
        let mut normals = Vec::new();
        let mut indices = Vec::new();
        for corners in tin.valid_triangles() {
            let [a, b, c] = corners.map(|corner| tin.vertices[corner as usize]);
            for corner in corners {
                let index = *new_indices[corner as usize].get_or_insert_with(|| {
                    positions.push(tin.vertices[corner as usize]);
                    normals.push(DVec3::ZERO);
                    positions.len() - 1
                });
                normals[index] += (b - a).cross(c - a);
                indices.push(index as u32);
            }
        }
        let top_left = DVec2::new(texture.area.min.x, texture.area.max.y);
        let uv = |position: &DVec3| ((position.truncate() - top_left).abs() / texture.area.size()).as_vec2();
        let unit_normal = |normal: &DVec3| to_y_up(normal.normalize());
        let attributes = Attributes::from([
            (Valid(Semantic::Positions), self.add_positions(&positions)),
            (
                Valid(Semantic::Normals),
                self.add_floats(&normals.iter().map(unit_normal).collect::<Vec<_>>(), Type::Vec3),
            ),
            (Valid(Semantic::TexCoords(0)), self.add_floats(&positions.iter().map(uv).collect::<Vec<_>>(), Type::Vec2)),
        ]);
        let mut material = json::Material { name: Some("Ground".into()), ..Default::default() };
        material.pbr_metallic_roughness.base_color_texture =
            Some(self.add_texture(&texture.jpeg, "image/jpeg", [TextureWrap::ClampToEdge; 2]));
        self.add_primitive(attributes, &indices, material)
    }

    /// Adds one batch of objects. No normals are written, so viewers shade each face flat.
    fn add_objects(&mut self, batch: &MergedMesh) -> Result<json::mesh::Primitive, image::ImageError> {
        let to_linear =
            |srgb: f32| if srgb > 0.040_45 { ((srgb + 0.055) / 1.055).powf(2.4).min(1.0) } else { srgb / 12.92 };
        let colors: Vec<_> = batch.colors.iter().map(|color| color.map(to_linear)).collect();
        let mut attributes = Attributes::from([
            (Valid(Semantic::Positions), self.add_positions(&batch.positions)),
            (Valid(Semantic::Colors(0)), self.add_floats(&colors, Type::Vec3)),
        ]);
        let mut material = json::Material { double_sided: true, ..Default::default() };
        if let Some((texture, is_alpha_masked)) = &batch.texture {
            let mut png = Cursor::new(Vec::new());
            PngEncoder::new(&mut png).write_image(
                texture.mips[0].as_flattened(),
                texture.size.x,
                texture.size.y,
                image::ExtendedColorType::Rgba8,
            )?;
            attributes.insert(Valid(Semantic::TexCoords(0)), self.add_floats(&batch.uvs, Type::Vec2));
            material.alpha_mode = Valid(if *is_alpha_masked { AlphaMode::Mask } else { AlphaMode::Opaque });
            material.pbr_metallic_roughness.base_color_texture =
                Some(self.add_texture(png.get_ref(), "image/png", batch.texture_wrap));
        }
        Ok(self.add_primitive(attributes, &batch.indices, material))
    }

    fn add_primitive(
        &mut self,
        attributes: Attributes,
        indices: &[u32],
        mut material: json::Material,
    ) -> json::mesh::Primitive {
        material.pbr_metallic_roughness.metallic_factor = StrengthFactor(0.0);
        json::mesh::Primitive {
            attributes,
            indices: Some(self.add_accessor(indices, ComponentType::U32, Type::Scalar, Target::ElementArrayBuffer)),
            material: Some(self.root.push(material)),
            mode: Valid(Mode::Triangles),
            targets: None,
            extensions: None,
            extras: None,
        }
    }

    fn add_positions(&mut self, in_scene: &[DVec3]) -> Index<Accessor> {
        let positions: Vec<_> = in_scene.iter().map(|&position| to_y_up(position - self.origin)).collect();
        let index = self.add_floats(&positions, Type::Vec3);
        let accessor = &mut self.root.accessors[index.value()];
        accessor.min = positions.iter().copied().reduce(Vec3::min).map(|min| min.to_array().into());
        accessor.max = positions.iter().copied().reduce(Vec3::max).map(|max| max.to_array().into());
        index
    }

    /// Adds a vertex attribute that has one vector of floats for each vertex.
    fn add_floats<T: Pod>(&mut self, values: &[T], shape: Type) -> Index<Accessor> {
        self.add_accessor(values, ComponentType::F32, shape, Target::ArrayBuffer)
    }

    fn add_accessor<T: Pod>(
        &mut self,
        values: &[T],
        component: ComponentType,
        shape: Type,
        target: Target,
    ) -> Index<Accessor> {
        let view = self.add_buffer_view(bytemuck::cast_slice(values), Some(target));
        self.root.push(Accessor {
            buffer_view: Some(view),
            count: values.len().into(),
            component_type: Valid(GenericComponentType(component)),
            type_: Valid(shape),
            normalized: false,
            byte_offset: None,
            min: None,
            max: None,
            sparse: None,
            name: None,
            extensions: None,
            extras: None,
        })
    }

    /// Adds an encoded image as a texture. Textures with the same wrapping share a sampler.
    fn add_texture(&mut self, bytes: &[u8], mime_type: &str, wrap: [TextureWrap; 2]) -> json::texture::Info {
        let [wrap_s, wrap_t] = wrap.map(|wrap| match wrap {
            TextureWrap::ClampToEdge => Valid(WrappingMode::ClampToEdge),
            TextureWrap::MirrorRepeat => Valid(WrappingMode::MirroredRepeat),
            _ => Valid(WrappingMode::Repeat),
        });
        let buffer_view = Some(self.add_buffer_view(bytes, None));
        let mime_type = Some(json::image::MimeType(mime_type.into()));
        let root = &mut self.root;
        let source =
            root.push(json::Image { buffer_view, mime_type, uri: None, name: None, extensions: None, extras: None });
        let sampler =
            match root.samplers.iter().position(|sampler| sampler.wrap_s == wrap_s && sampler.wrap_t == wrap_t) {
                Some(position) => Index::new(position as u32),
                None => root.push(Sampler { wrap_s, wrap_t, ..Sampler::default() }),
            };
        let texture = json::Texture { source, sampler: Some(sampler), name: None, extensions: None, extras: None };
        json::texture::Info { index: root.push(texture), tex_coord: 0, extensions: None, extras: None }
    }

    fn add_buffer_view(&mut self, bytes: &[u8], target: Option<Target>) -> Index<json::buffer::View> {
        let view = json::buffer::View {
            buffer: Index::new(0),
            byte_offset: Some(self.bytes.len().into()),
            byte_length: bytes.len().into(),
            target: target.map(Valid),
            byte_stride: None,
            name: None,
            extensions: None,
            extras: None,
        };
        self.bytes.extend(bytes);
        // glTF requires the next view to start at a multiple of its components' size.
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.root.push(view)
    }
}
