//! Reads the blocks of a drawing. Each block is tessellated once, however many times it is inserted.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use acadrust::entities::mtext_format::{parse_mtext, parse_plain_text};
use acadrust::entities::{EntityCommon, Insert};
use acadrust::types::{Color, Handle, Matrix3};
use acadrust::{CadDocument, EntityType};
use glam::{DVec3, Vec3};

use super::super::{Cause, MOST_TRIANGLES, Model, within};
use super::shapes::Shapes;
use super::{MODEL_SPACE, point};
use crate::objects::{Bounds3, Material, Mesh, Vertex};
use crate::source::Part;

/// An entity's layer and colour. Layer 0 and the colour ByBlock are resolved later, from the insert of its block.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dress {
    pub layer: Arc<str>,
    pub shade: Shade,
}

/// The colour property of an entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shade {
    ByLayer,
    ByBlock,
    Own([u8; 3]),
}

/// The points, lines, hatches or text of one entity, in block coordinates.
pub struct Trace {
    pub dress: Dress,
    /// The DXF name of the entity's type, such as `LINE`.
    pub kind: &'static str,
    pub text: String,
    pub parts: Vec<Part>,
}

/// A tessellated block definition. The blocks that it inserts are not expanded.
#[derive(Default)]
pub struct Block {
    /// The base point, which an insert moves to its insertion point.
    pub base: DVec3,
    /// One mesh for each style, with the mesh's origin in block coordinates.
    pub meshes: Vec<(Dress, Arc<Mesh>, DVec3)>,
    pub traces: Vec<Trace>,
    pub inserts: Vec<Insert>,
}

/// The blocks of a drawing, indexed by [`block_key`].
pub type Blocks = HashMap<String, Block>;

/// The key of a block's name. Block names are not case-sensitive.
pub fn key(name: &str) -> String {
    name.to_uppercase()
}

impl Dress {
    pub fn of(common: &EntityCommon) -> Self {
        let color = match common.color {
            Color::ByBlock => Shade::ByBlock,
            color => {
                color.rgb().filter(|_| color != Color::ByLayer).map_or(Shade::ByLayer, |rgb| Shade::Own(rgb.into()))
            }
        };
        Self { layer: common.layer.as_str().into(), shade: color }
    }
}

/// Reads model space and every block that it inserts, directly or indirectly. External references are left out.
pub fn read_all(document: &mut CadDocument, model: &mut Model) -> Result<Blocks, Cause> {
    renumber_twins(document);
    // Every layer is tessellated, so that the user can switch on the layers that were saved as off.
    for layer in document.layers.iter_mut() {
        layer.flags.off = false;
        layer.flags.frozen = false;
    }
    document.header.fill_mode = true;
    document.header.sort_entities = 0;
    document.header.point_display_mode = 0;
    let mut blocks = Blocks::new();
    let mut pending = vec![MODEL_SPACE.to_owned()];
    let mut triangle_count = 0;
    while let Some(name) = pending.pop() {
        let record =
            document.block_records.get(&name).filter(|record| !record.flags.is_xref && record.xref_path.is_empty());
        let Some(record) = record.filter(|_| !blocks.contains_key(&key(&name))) else { continue };
        let handles = record.entity_handles.clone();
        let block = Block { base: point(record.base_point), ..Block::default() };
        let mut builder = Reader { block, faces: BTreeMap::new(), triangles: &mut triangle_count };
        handles.into_iter().try_for_each(|handle| builder.add(document, handle, model))?;
        let block = builder.finished();
        pending.extend(block.inserts.iter().map(|insert| insert.block_name.clone()));
        blocks.insert(key(&name), block);
    }
    Ok(blocks)
}

/// Gives a new handle to each entity whose handle is also used by a later entity.
///
/// Some programs write duplicate handles, and a lookup by handle would then find only the later entity.
fn renumber_twins(document: &mut CadDocument) {
    let is_shadowed = |entity: &&EntityType| {
        document.get_entity(entity.common().handle).is_some_and(|found| !std::ptr::eq(found, *entity))
    };
    for mut entity in document.entities().filter(is_shadowed).cloned().collect::<Vec<_>>() {
        let handle = std::mem::replace(&mut entity.common_mut().handle, Handle::NULL);
        // Blocks come before model space in the file. If both list the handle, the block owns the earlier entity.
        let owners = document.block_records.iter_mut().filter(|record| record.entity_handles.contains(&handle));
        let Some(owner) = owners.min_by_key(|record| record.name.eq_ignore_ascii_case(MODEL_SPACE)) else { continue };
        if let Some(index) = owner.entity_handles.iter().position(|listed| *listed == handle) {
            owner.entity_handles.remove(index);
        }
        entity.common_mut().owner_handle = owner.handle;
        // An error is ignored, because acadrust could not have drawn an entity that it cannot add.
        document.add_entity(entity).ok();
    }
}

/// Collects the entities of one block.
struct Reader<'a> {
    block: Block,
    /// A triangle list for each style. Each vertex has its normal, or zero if it has no normal.
    faces: BTreeMap<Dress, Vec<(DVec3, Vec3)>>,
    /// The number of triangles in the whole drawing so far.
    triangles: &'a mut usize,
}

impl Reader<'_> {
    fn add(&mut self, document: &mut CadDocument, handle: Handle, model: &mut Model) -> Result<(), Cause> {
        let Some(entity) = document.get_entity(handle).filter(|entity| !entity.common().invisible) else {
            return Ok(());
        };
        let style = Dress::of(entity.common());
        let kind = entity.as_entity().entity_type();
        // Converts from the entity's object coordinate system (OCS), which its normal defines.
        let from_ocs = |normal, position| point(Matrix3::arbitrary_axis(normal) * position);
        let plain_text = |text: &str| parse_plain_text(text).to_plain_text();
        match entity {
            EntityType::Insert(insert) => {
                for attribute in insert.attributes.iter().filter(|attribute| !attribute.flags.invisible) {
                    let position = from_ocs(attribute.normal, attribute.insertion_point);
                    self.text(Dress::of(&attribute.common), "ATTRIB", plain_text(&attribute.value), position);
                }
                self.block.inserts.push(Insert::clone(insert));
            }
            EntityType::Text(text) => {
                self.text(style, kind, plain_text(&text.value), from_ocs(text.normal, text.insertion_point))
            }
            EntityType::MText(text) => {
                self.text(style, kind, parse_mtext(&text.value, true).to_plain_text(), point(text.insertion_point))
            }
            // These have nothing to draw: structural markers, viewports, and templates for an insert's attributes.
            EntityType::Block(_)
            | EntityType::BlockEnd(_)
            | EntityType::Seqend(_)
            | EntityType::Viewport(_)
            | EntityType::AttributeDefinition(_) => {}
            // Drawing these entities would require reading other files.
            EntityType::RasterImage(_) | EntityType::Underlay(_) | EntityType::Ole2Frame(_) => model.skip(kind),
            EntityType::Unknown(unknown) => model.skip(&unknown.dxf_name),
            _ => {
                let shapes = Shapes::of(document, handle);
                if shapes.is_empty() {
                    model.skip(&if shapes.is_degenerate { format!("{kind} with no area") } else { kind.to_owned() });
                }
                self.take(shapes, style, kind);
            }
        }
        within(*self.triangles, MOST_TRIANGLES, "triangles")
    }

    fn text(&mut self, style: Dress, kind: &'static str, text: String, position: DVec3) {
        if !text.trim().is_empty() {
            self.block.traces.push(Trace { dress: style, kind, text, parts: vec![Part::Text(position)] });
        }
    }

    fn take(&mut self, shapes: Shapes, style: Dress, kind: &'static str) {
        *self.triangles += shapes.corners.len() / 3;
        self.faces.entry(style.clone()).or_default().extend(shapes.corners);
        for (text, position) in shapes.texts {
            self.text(style.clone(), kind, text, position);
        }
        if !shapes.parts.is_empty() {
            self.block.traces.push(Trace { dress: style, kind, text: String::new(), parts: shapes.parts });
        }
    }

    fn finished(mut self) -> Block {
        for (style, vertices) in self.faces {
            // Vertices are stored relative to their centre, because f32 is too coarse for map coordinates.
            let origin = Bounds3::around(vertices.iter().map(|&(position, _)| position)).center();
            let to_mesh_vertex = |&(position, normal): &(DVec3, Vec3)| {
                Vertex::new((position - origin).as_vec3(), [255; 3]).facing(normal)
            };
            let indices: Vec<_> = (0..vertices.len() as u32).collect();
            let mesh = Mesh::new(vertices.iter().map(to_mesh_vertex).collect(), &indices, Material::Plain);
            self.block.meshes.extend(mesh.map(|mesh| (style, Arc::new(mesh), origin)));
        }
        self.block
    }
}
