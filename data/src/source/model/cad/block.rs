//! Reads the blocks of a drawing. Each block is tessellated once, however many times it is inserted.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use acadrust::entities::mtext_format::{parse_mtext, parse_plain_text};
use acadrust::entities::{EntityCommon, Insert};
use acadrust::types::{Color, Handle, Matrix3};
use acadrust::{CadDocument, EntityType};
use escarp_tiles::{Aabb, Material, Mesh, Vertex};
use glam::{DVec3, Vec3};

use super::super::{MAX_TRIANGLES, Model, ModelReadError, check_limit};
use super::tessellation::TessellatedEntity;
use super::{MODEL_SPACE, to_dvec3};
use crate::source::Geometry;

/// An entity's layer and colour. Layer 0 and the colour ByBlock are resolved later, from the insert of its block.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct CadStyle {
    pub layer: Arc<str>,
    pub color: CadColor,
}

/// The colour property of an entity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CadColor {
    ByLayer,
    ByBlock,
    Rgb([u8; 3]),
}

/// The points, lines, hatches or text of one entity, in block coordinates.
pub struct CadLinework {
    pub style: CadStyle,
    /// The DXF name of the entity's type, such as `LINE`.
    pub kind: &'static str,
    pub text: String,
    pub parts: Vec<Geometry>,
}

/// A tessellated block definition. The blocks that it inserts are not expanded.
#[derive(Default)]
pub struct CadBlock {
    /// The base point, which an insert moves to its insertion point.
    pub base_point: DVec3,
    /// One mesh for each style, with the mesh's origin in block coordinates.
    pub meshes: Vec<(CadStyle, Arc<Mesh>, DVec3)>,
    pub linework: Vec<CadLinework>,
    pub inserts: Vec<Insert>,
}

/// The blocks of a drawing, indexed by [`block_key`].
pub type CadBlocks = HashMap<String, CadBlock>;

/// The key of a block's name. Block names are not case-sensitive.
pub fn block_key(name: &str) -> String {
    name.to_uppercase()
}

impl CadStyle {
    pub fn from_entity(common: &EntityCommon) -> Self {
        let color = match common.color {
            Color::ByBlock => CadColor::ByBlock,
            color => color
                .rgb()
                .filter(|_| color != Color::ByLayer)
                .map_or(CadColor::ByLayer, |rgb| CadColor::Rgb(rgb.into())),
        };
        Self { layer: common.layer.as_str().into(), color }
    }
}

/// Reads model space and every block that it inserts, directly or indirectly. External references are left out.
pub fn read_all(document: &mut CadDocument, model: &mut Model) -> Result<CadBlocks, ModelReadError> {
    fix_duplicate_handles(document);
    // Every layer is tessellated, so that the user can switch on the layers that were saved as off.
    for layer in document.layers.iter_mut() {
        layer.flags.off = false;
        layer.flags.frozen = false;
    }
    document.header.fill_mode = true;
    document.header.sort_entities = 0;
    document.header.point_display_mode = 0;
    let mut blocks = CadBlocks::new();
    let mut pending = vec![MODEL_SPACE.to_owned()];
    let mut triangle_count = 0;
    while let Some(name) = pending.pop() {
        let record =
            document.block_records.get(&name).filter(|record| !record.flags.is_xref && record.xref_path.is_empty());
        let Some(record) = record.filter(|_| !blocks.contains_key(&block_key(&name))) else { continue };
        let handles = record.entity_handles.clone();
        let block = CadBlock { base_point: to_dvec3(record.base_point), ..CadBlock::default() };
        let mut builder = CadBlockBuilder { block, faces: BTreeMap::new(), triangle_count: &mut triangle_count };
        handles.into_iter().try_for_each(|handle| builder.add_entity(document, handle, model))?;
        let block = builder.build();
        pending.extend(block.inserts.iter().map(|insert| insert.block_name.clone()));
        blocks.insert(block_key(&name), block);
    }
    Ok(blocks)
}

/// Gives a new handle to each entity whose handle is also used by a later entity.
///
/// Some programs write duplicate handles, and a lookup by handle would then find only the later entity.
fn fix_duplicate_handles(document: &mut CadDocument) {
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
struct CadBlockBuilder<'a> {
    block: CadBlock,
    /// A triangle list for each style. Each vertex has its normal, or zero if it has no normal.
    faces: BTreeMap<CadStyle, Vec<(DVec3, Vec3)>>,
    /// The number of triangles in the whole drawing so far.
    triangle_count: &'a mut usize,
}

impl CadBlockBuilder<'_> {
    fn add_entity(
        &mut self,
        document: &mut CadDocument,
        handle: Handle,
        model: &mut Model,
    ) -> Result<(), ModelReadError> {
        let Some(entity) = document.get_entity(handle).filter(|entity| !entity.common().invisible) else {
            return Ok(());
        };
        let style = CadStyle::from_entity(entity.common());
        let kind = entity.as_entity().entity_type();
        // Converts from the entity's object coordinate system (OCS), which its normal defines.
        let from_ocs = |normal, position| to_dvec3(Matrix3::arbitrary_axis(normal) * position);
        let plain_text = |text: &str| parse_plain_text(text).to_plain_text();
        match entity {
            EntityType::Insert(insert) => {
                for attribute in insert.attributes.iter().filter(|attribute| !attribute.flags.invisible) {
                    let position = from_ocs(attribute.normal, attribute.insertion_point);
                    self.add_text(
                        CadStyle::from_entity(&attribute.common),
                        "ATTRIB",
                        plain_text(&attribute.value),
                        position,
                    );
                }
                self.block.inserts.push(Insert::clone(insert));
            }
            EntityType::Text(text) => {
                self.add_text(style, kind, plain_text(&text.value), from_ocs(text.normal, text.insertion_point))
            }
            EntityType::MText(text) => self.add_text(
                style,
                kind,
                parse_mtext(&text.value, true).to_plain_text(),
                to_dvec3(text.insertion_point),
            ),
            // These have nothing to draw: structural markers, viewports, and templates for an insert's attributes.
            EntityType::Block(_)
            | EntityType::BlockEnd(_)
            | EntityType::Seqend(_)
            | EntityType::Viewport(_)
            | EntityType::AttributeDefinition(_) => {}
            // Drawing these entities would require reading other files.
            EntityType::RasterImage(_) | EntityType::Underlay(_) | EntityType::Ole2Frame(_) => {
                model.count_skipped(kind)
            }
            EntityType::Unknown(unknown) => model.count_skipped(&unknown.dxf_name),
            _ => {
                let shapes = TessellatedEntity::tessellate(document, handle);
                if shapes.is_empty() {
                    model.count_skipped(&if shapes.is_degenerate {
                        format!("{kind} with no area")
                    } else {
                        kind.to_owned()
                    });
                }
                self.add_tessellated(shapes, style, kind);
            }
        }
        check_limit(*self.triangle_count, MAX_TRIANGLES, "triangles")
    }

    fn add_text(&mut self, style: CadStyle, kind: &'static str, text: String, position: DVec3) {
        if !text.trim().is_empty() {
            self.block.linework.push(CadLinework { style, kind, text, parts: vec![Geometry::Text(position)] });
        }
    }

    fn add_tessellated(&mut self, shapes: TessellatedEntity, style: CadStyle, kind: &'static str) {
        *self.triangle_count += shapes.face_vertices.len() / 3;
        self.faces.entry(style.clone()).or_default().extend(shapes.face_vertices);
        for (text, position) in shapes.texts {
            self.add_text(style.clone(), kind, text, position);
        }
        if !shapes.parts.is_empty() {
            self.block.linework.push(CadLinework { style, kind, text: String::new(), parts: shapes.parts });
        }
    }

    fn build(mut self) -> CadBlock {
        for (style, vertices) in self.faces {
            // Vertices are stored relative to their centre, because f32 is too coarse for map coordinates.
            let origin = Aabb::around(vertices.iter().map(|&(position, _)| position)).center();
            let to_mesh_vertex = |&(position, normal): &(DVec3, Vec3)| {
                Vertex::new((position - origin).as_vec3(), [255; 3]).with_normal(normal)
            };
            let indices: Vec<_> = (0..vertices.len() as u32).collect();
            let mesh = Mesh::new(vertices.iter().map(to_mesh_vertex).collect(), &indices, Material::Plain);
            self.block.meshes.extend(mesh.map(|mesh| (style, Arc::new(mesh), origin)));
        }
        self.block
    }
}
