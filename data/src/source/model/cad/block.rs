//! Each block's own contents, tessellated once however often it is inserted.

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

/// What an entity says of its colour and layer. An insert settles what it leaves open.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dress {
    pub layer: Arc<str>,
    pub shade: Shade,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shade {
    ByLayer,
    ByBlock,
    Own([u8; 3]),
}

pub struct Trace {
    pub dress: Dress,
    pub kind: &'static str,
    pub text: String,
    pub parts: Vec<Part>,
}

#[derive(Default)]
pub struct Block {
    pub base: DVec3,
    /// Each mesh with its origin.
    pub meshes: Vec<(Dress, Arc<Mesh>, DVec3)>,
    pub traces: Vec<Trace>,
    pub inserts: Vec<Insert>,
}

/// By [`key`].
pub type Blocks = HashMap<String, Block>;

pub fn key(name: &str) -> String {
    name.to_uppercase()
}

impl Dress {
    pub fn of(common: &EntityCommon) -> Self {
        let shade = match common.color {
            Color::ByBlock => Shade::ByBlock,
            color => {
                color.rgb().filter(|_| color != Color::ByLayer).map_or(Shade::ByLayer, |rgb| Shade::Own(rgb.into()))
            }
        };
        Self { layer: common.layer.as_str().into(), shade }
    }
}

/// Model space, and every block that it reaches.
pub fn read_all(document: &mut CadDocument, model: &mut Model) -> Result<Blocks, Cause> {
    renumber_twins(document);
    document.layers.iter_mut().for_each(|layer| (layer.flags.off, layer.flags.frozen) = (false, false));
    (document.header.fill_mode, document.header.sort_entities, document.header.point_display_mode) = (true, 0, 0);
    let (mut blocks, mut open, mut triangles) = (Blocks::new(), vec![MODEL_SPACE.to_owned()], 0);
    while let Some(name) = open.pop() {
        let record = document.block_records.get(&name).filter(|it| !it.flags.is_xref && it.xref_path.is_empty());
        let Some(record) = record.filter(|_| !blocks.contains_key(&key(&name))) else { continue };
        let (handles, base) = (record.entity_handles.clone(), point(record.base_point));
        let mut reader =
            Reader { block: Block { base, ..Block::default() }, faces: BTreeMap::new(), triangles: &mut triangles };
        handles.into_iter().try_for_each(|handle| reader.add(document, handle, model))?;
        let block = reader.finished();
        open.extend(block.inserts.iter().map(|insert| insert.block_name.clone()));
        blocks.insert(key(&name), block);
    }
    Ok(blocks)
}

/// Some writers give two entities one handle, and the later would stand in for the earlier.
fn renumber_twins(document: &mut CadDocument) {
    let is_shadowed =
        |it: &&EntityType| document.get_entity(it.common().handle).is_some_and(|found| !std::ptr::eq(found, *it));
    for mut entity in document.entities().filter(is_shadowed).cloned().collect::<Vec<_>>() {
        let handle = std::mem::replace(&mut entity.common_mut().handle, Handle::NULL);
        // Blocks come before model space in the file, so of those that list it, a block has the earlier.
        let holders = document.block_records.iter_mut().filter(|it| it.entity_handles.contains(&handle));
        let Some(owner) = holders.min_by_key(|it| it.name.eq_ignore_ascii_case(MODEL_SPACE)) else { continue };
        owner.entity_handles.iter().position(|it| *it == handle).map(|index| owner.entity_handles.remove(index));
        entity.common_mut().owner_handle = owner.handle;
        // One that cannot be put back is one that acadrust could not have drawn.
        document.add_entity(entity).ok();
    }
}

struct Reader<'a> {
    block: Block,
    /// The corners of triangles, each with its normal or zero.
    faces: BTreeMap<Dress, Vec<(DVec3, Vec3)>>,
    /// In the whole drawing so far.
    triangles: &'a mut usize,
}

impl Reader<'_> {
    fn add(&mut self, document: &mut CadDocument, handle: Handle, model: &mut Model) -> Result<(), Cause> {
        let Some(entity) = document.get_entity(handle).filter(|it| !it.common().invisible) else { return Ok(()) };
        let (dress, kind) = (Dress::of(entity.common()), entity.as_entity().entity_type());
        let in_plane = |normal, at| point(Matrix3::arbitrary_axis(normal) * at);
        let plain = |text: &str| parse_plain_text(text).to_plain_text();
        match entity {
            EntityType::Insert(insert) => {
                for it in insert.attributes.iter().filter(|it| !it.flags.invisible) {
                    self.text(
                        Dress::of(&it.common),
                        "ATTRIB",
                        plain(&it.value),
                        in_plane(it.normal, it.insertion_point),
                    );
                }
                self.block.inserts.push(Insert::clone(insert));
            }
            EntityType::Text(it) => self.text(dress, kind, plain(&it.value), in_plane(it.normal, it.insertion_point)),
            EntityType::MText(it) => {
                self.text(dress, kind, parse_mtext(&it.value, true).to_plain_text(), point(it.insertion_point))
            }
            // Markers, and templates that an insert's attributes fill in.
            EntityType::Block(_)
            | EntityType::BlockEnd(_)
            | EntityType::Seqend(_)
            | EntityType::Viewport(_)
            | EntityType::AttributeDefinition(_) => {}
            // These would read other files.
            EntityType::RasterImage(_) | EntityType::Underlay(_) | EntityType::Ole2Frame(_) => model.skip(kind),
            EntityType::Unknown(it) => model.skip(&it.dxf_name),
            _ => {
                let shapes = Shapes::of(document, handle);
                if shapes.is_empty() {
                    model.skip(&if shapes.is_degenerate { format!("{kind} with no area") } else { kind.to_owned() });
                }
                self.take(shapes, dress, kind);
            }
        }
        within(*self.triangles, MOST_TRIANGLES, "triangles")
    }

    fn text(&mut self, dress: Dress, kind: &'static str, text: String, at: DVec3) {
        self.block.traces.extend((!text.trim().is_empty()).then(|| Trace {
            dress,
            kind,
            text,
            parts: vec![Part::Text(at)],
        }));
    }

    fn take(&mut self, Shapes { corners, parts, texts, .. }: Shapes, dress: Dress, kind: &'static str) {
        *self.triangles += corners.len() / 3;
        self.faces.entry(dress.clone()).or_default().extend(corners);
        texts.into_iter().for_each(|(text, at)| self.text(dress.clone(), kind, text, at));
        self.block.traces.extend((!parts.is_empty()).then(|| Trace { dress, kind, text: String::new(), parts }));
    }

    fn finished(mut self) -> Block {
        for (dress, corners) in self.faces {
            let origin = Bounds3::around(corners.iter().map(|&(at, _)| at)).center();
            let vertex = |&(at, normal): &(DVec3, Vec3)| Vertex::new((at - origin).as_vec3(), [255; 3]).facing(normal);
            let indices: Vec<_> = (0..corners.len() as u32).collect();
            let mesh = Mesh::new(corners.iter().map(vertex).collect(), &indices, Material::Plain);
            self.block.meshes.extend(mesh.map(|mesh| (dress, Arc::new(mesh), origin)));
        }
        self.block
    }
}
