//! Writes the terrain and its objects as binary glTF. Coordinates are in metres with y up, and the origin is the centre
//! of the area at its lowest height.

use std::fs::File;
use std::io::{BufWriter, Cursor, Write};
use std::path::Path;

use bytemuck::Pod;
use glam::{DVec2, DVec3, Vec3};
use gltf::binary::{Glb, Header};
use serde_json::{Value, json};

use super::MergedObjects;
use super::image_writer::WriteResult;
use super::merged_objects::MergedMesh;
use crate::analysis::Tin;
use crate::space::{LocalFrame, Rect};
use crate::{Error, Result};

// OpenGL constants, which glTF reuses.
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const CLAMP_TO_EDGE: u32 = 33071;

/// The terrain's texture: an orthographic image from above, with north up.
pub struct TerrainTexture {
    pub jpeg: Vec<u8>,
    /// The area that the image shows, in scene coordinates.
    pub area: Rect,
    /// Attribution for the data, which becomes the file's copyright text.
    pub credits: String,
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
        let mut file = GlbBuilder { origin, ..GlbBuilder::default() };
        let mut meshes = vec![json!({ "name": "Ground", "primitives": [file.add_terrain(tin, texture)] })];
        let primitives =
            objects.batches.values().map(|batch| file.add_objects(batch)).collect::<Result<Vec<_>, _>>()?;
        meshes.extend((!primitives.is_empty()).then(|| json!({ "name": "Objects", "primitives": primitives })));
        let node = |(index, mesh): (usize, &Value)| {
            let scale = json!([1, exaggeration, 1]);
            json!({ "name": mesh["name"], "mesh": index, "scale": scale })
        };
        // The first image is the terrain's, and is clamped. The others are the objects', and repeat.
        let samplers = [json!({ "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE }), json!({})];
        let textures: Vec<_> =
            (0..file.images.len()).map(|image| json!({ "source": image, "sampler": image.min(1) })).collect();
        let mut asset = json!({
            "version": "2.0",
            "generator": concat!("Escarp ", env!("CARGO_PKG_VERSION")),
            "extras": { "crs": frame.crs.wkt(), "origin_m": origin, "dem": tin.dem, "error_m": tin.error_m },
        });
        if !texture.credits.is_empty() {
            asset["copyright"] = texture.credits.clone().into();
        }
        let json = json!({
            "asset": asset,
            "scene": 0,
            "scenes": [{ "nodes": (0..meshes.len()).collect::<Vec<_>>() }],
            "nodes": meshes.iter().enumerate().map(node).collect::<Vec<_>>(),
            "meshes": meshes,
            "materials": file.materials,
            "textures": textures,
            "samplers": &samplers[..file.images.len().min(2)],
            "images": file.images,
            "accessors": file.accessors,
            "bufferViews": file.buffer_views,
            "buffers": [{ "byteLength": file.bytes.len() }],
        });
        // `Glb::to_writer` computes the length.
        let header = Header { magic: *b"glTF", version: 2, length: 0 };
        let mut writer = BufWriter::new(File::create(path)?);
        Glb { header, json: serde_json::to_vec(&json)?.into(), bin: Some(file.bytes.into()) }.to_writer(&mut writer)?;
        Ok(writer.flush()?)
    };
    write().map_err(|cause| Error::write_failed(path, cause))
}

/// Collects the binary buffer, and the JSON arrays that describe it.
#[derive(Default)]
struct GlbBuilder {
    origin: DVec3,
    bytes: Vec<u8>,
    buffer_views: Vec<Value>,
    accessors: Vec<Value>,
    images: Vec<Value>,
    materials: Vec<Value>,
}

/// Appends a value and returns its index.
fn push_indexed(list: &mut Vec<Value>, value: Value) -> usize {
    list.push(value);
    list.len() - 1
}

/// Converts from the scene's z-up axes to glTF's y-up axes.
fn to_y_up(vector: DVec3) -> Vec3 {
    DVec3::new(vector.x, vector.z, -vector.y).as_vec3()
}

impl GlbBuilder {
    fn add_terrain(&mut self, tin: &Tin, texture: &TerrainTexture) -> Value {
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
        let attributes = json!({
            "POSITION": self.add_positions(&positions),
            "NORMAL": self.add_vectors(&normals.iter().map(|normal| to_y_up(normal.normalize())).collect::<Vec<_>>()),
            "TEXCOORD_0": self.add_vectors(&positions.iter().map(uv).collect::<Vec<_>>()),
        });
        let image = self.add_image(&texture.jpeg, "image/jpeg");
        self.add_primitive(attributes, &indices, Some(image), json!({ "name": "Ground" }))
    }

    /// Adds one batch of objects. No normals are written, so viewers shade each face flat.
    fn add_objects(&mut self, batch: &MergedMesh) -> Result<Value, image::ImageError> {
        let to_linear =
            |srgb: f32| if srgb > 0.040_45 { ((srgb + 0.055) / 1.055).powf(2.4).min(1.0) } else { srgb / 12.92 };
        let colors: Vec<_> = batch.colors.iter().map(|color| color.map(to_linear)).collect();
        let mut attributes =
            json!({ "POSITION": self.add_positions(&batch.positions), "COLOR_0": self.add_vectors(&colors) });
        let mut material = json!({ "doubleSided": true });
        let mut image = None;
        if let Some((texture, is_alpha_masked)) = &batch.texture {
            let mut png = Cursor::new(Vec::new());
            image::write_buffer_with_format(
                &mut png,
                texture.mips[0].as_flattened(),
                texture.size.x,
                texture.size.y,
                image::ColorType::Rgba8,
                image::ImageFormat::Png,
            )?;
            attributes["TEXCOORD_0"] = self.add_vectors(&batch.uvs).into();
            material["alphaMode"] = if *is_alpha_masked { "MASK" } else { "OPAQUE" }.into();
            image = Some(self.add_image(png.get_ref(), "image/png"));
        }
        Ok(self.add_primitive(attributes, &batch.indices, image, material))
    }

    fn add_primitive(
        &mut self,
        attributes: Value,
        indices: &[u32],
        image: Option<usize>,
        mut material: Value,
    ) -> Value {
        material["pbrMetallicRoughness"] = json!({ "metallicFactor": 0 });
        if let Some(index) = image {
            material["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": index });
        }
        let indices = self.add_accessor(indices, UNSIGNED_INT, "SCALAR".into(), ELEMENT_ARRAY_BUFFER);
        json!({ "attributes": attributes, "indices": indices, "material": push_indexed(&mut self.materials, material) })
    }

    fn add_positions(&mut self, in_scene: &[DVec3]) -> usize {
        let positions: Vec<_> = in_scene.iter().map(|&position| to_y_up(position - self.origin)).collect();
        let index = self.add_vectors(&positions);
        self.accessors[index]["min"] = json!(positions.iter().copied().reduce(Vec3::min));
        self.accessors[index]["max"] = json!(positions.iter().copied().reduce(Vec3::max));
        index
    }

    /// Adds a vertex attribute of two or three floats for each vertex, and returns its accessor's index.
    fn add_vectors<T: Pod>(&mut self, values: &[T]) -> usize {
        self.add_accessor(values, FLOAT, format!("VEC{}", size_of::<T>() / size_of::<f32>()), ARRAY_BUFFER)
    }

    fn add_accessor<T: Pod>(&mut self, values: &[T], component: u32, kind: String, target: u32) -> usize {
        let view = self.add_buffer_view(bytemuck::cast_slice(values));
        self.buffer_views[view]["target"] = target.into();
        let accessor = json!({ "bufferView": view, "componentType": component, "type": kind, "count": values.len() });
        push_indexed(&mut self.accessors, accessor)
    }

    fn add_image(&mut self, bytes: &[u8], mime_type: &str) -> usize {
        let view = self.add_buffer_view(bytes);
        push_indexed(&mut self.images, json!({ "bufferView": view, "mimeType": mime_type }))
    }

    fn add_buffer_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        push_indexed(&mut self.buffer_views, view)
    }
}
