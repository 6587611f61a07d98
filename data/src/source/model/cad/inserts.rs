//! Expands block inserts into mesh instances and linework.
//!
//! Inserts can be nested, scaled, mirrored and arrayed. Entities can inherit their layer and colour from an insert.

use std::collections::HashMap;

use acadrust::CadDocument;
use acadrust::entities::Insert;
use acadrust::types::{Matrix3, Vector3};
use escarp_scene::Color;
use glam::{DAffine3, DMat3, DVec3};

use super::super::{MAX_PARTS, Model, ModelPart, ModelReadError, check_limit};
use super::block::{CadBlocks, CadColor, CadStyle, block_key};
use super::{MODEL_SPACE, to_dvec3};
use crate::source::{Feature, Geometry};

const MAX_NESTING_DEPTH: usize = 64;
const MAX_LINEWORK_VERTICES: usize = 4_000_000;
const WHITE: [u8; 3] = [255; 3];
/// The colour that replaces white on surfaces. CAD colour 7 (white) is the default, and is too bright on a surface.
const OFF_WHITE: [u8; 3] = [214, 210, 202];

/// Adds everything in model space to `model`. The size limits are checked before anything is expanded.
pub fn expand(blocks: &CadBlocks, document: &CadDocument, model: &mut Model) -> Result<(), ModelReadError> {
    let [instances, vertices] = expanded_size(blocks, MODEL_SPACE, &mut HashMap::new(), 0)?;
    check_limit(instances, MAX_PARTS, "instances of blocks")?;
    check_limit(vertices, MAX_LINEWORK_VERTICES, "vertices of lines")?;
    InsertExpander { blocks, document, model }.add_block(MODEL_SPACE, DAffine3::IDENTITY, ("0", WHITE));
    Ok(())
}

/// The number of instances and the number of linework vertices that a block expands to.
///
/// `sizes` caches the results. Its entry is `None` while a block is being measured, which detects cycles.
fn expanded_size(
    blocks: &CadBlocks,
    name: &str,
    sizes: &mut HashMap<String, Option<[usize; 2]>>,
    depth: usize,
) -> Result<[usize; 2], ModelReadError> {
    let Some(block) = blocks.get(&block_key(name)) else { return Ok([1, 0]) };
    if let Some(cached) = sizes.get(&block_key(name)) {
        return cached
            .ok_or_else(|| format!("its block {name} contains itself; mend that with AUDIT, and export it again"));
    }
    check_limit(depth, MAX_NESTING_DEPTH, "levels of blocks")?;
    sizes.insert(block_key(name), None);
    let vertex_count = block.linework.iter().flat_map(|linework| &linework.parts).flat_map(Geometry::points).count();
    let mut total = [block.meshes.len().max(1), vertex_count];
    for insert in &block.inserts {
        let per_copy = expanded_size(blocks, &insert.block_name, sizes, depth + 1)?;
        let copies = usize::from(insert.column_count.max(1)) * usize::from(insert.row_count.max(1));
        total = [0, 1].map(|index| total[index].saturating_add(per_copy[index].saturating_mul(copies)));
    }
    sizes.insert(block_key(name), Some(total));
    Ok(total)
}

struct InsertExpander<'a> {
    blocks: &'a CadBlocks,
    document: &'a CadDocument,
    model: &'a mut Model,
}

impl InsertExpander<'_> {
    /// Adds one copy of a block. `inherited` is the layer and the colour of the insert.
    fn add_block(&mut self, name: &str, model_from_insert: DAffine3, inherited: (&str, [u8; 3])) {
        let Some(block) = self.blocks.get(&block_key(name)) else {
            return self.model.count_skipped("INSERT of an external or missing block");
        };
        let base = if name == MODEL_SPACE { DVec3::ZERO } else { block.base_point };
        let model_from_block = model_from_insert * DAffine3::from_translation(-base);
        for (style, mesh, origin) in &block.meshes {
            let (layer, color) = self.resolve_style(style, inherited);
            self.model.pieces.push(ModelPart {
                mesh: mesh.clone(),
                model_from_mesh: model_from_block * DAffine3::from_translation(*origin),
                tint: if color == WHITE { OFF_WHITE } else { color },
                layer: layer.into(),
            });
        }
        for linework in &block.linework {
            let (layer, color) = self.resolve_style(&linework.style, inherited);
            let values = vec![layer, linework.kind.to_owned(), linework.text.clone()];
            let mut feature =
                Feature { parts: linework.parts.clone(), values, color: Some(Color(color)), ..Feature::default() };
            feature.points_mut().for_each(|vertex| *vertex = model_from_block.transform_point3(*vertex));
            self.model.linework.push(feature);
        }
        for insert in &block.inserts {
            let (layer, color) = self.resolve_style(&CadStyle::from_entity(&insert.common), inherited);
            for block_from_copy in array_transforms(insert) {
                self.add_block(&insert.block_name, model_from_block * block_from_copy, (&layer, color));
            }
        }
    }

    /// The final layer name and colour of an entity. Inside a block, an entity on layer 0 gets the insert's layer.
    fn resolve_style(&self, style: &CadStyle, (insert_layer, insert_color): (&str, [u8; 3])) -> (String, [u8; 3]) {
        let name = if matches!(&*style.layer, "0" | "") { insert_layer } else { &style.layer };
        let layer = self.document.layers.get(name);
        let color = match style.color {
            CadColor::Rgb(color) => color,
            CadColor::ByBlock => insert_color,
            CadColor::ByLayer => layer.and_then(|layer| layer.color.rgb()).map_or(WHITE, Into::into),
        };
        (layer.map_or(name, |layer| &layer.name).to_owned(), color)
    }
}

/// The transform of each copy in an insert's array. Rows and columns rotate with the insert, but are not scaled by it.
fn array_transforms(insert: &Insert) -> impl Iterator<Item = DAffine3> {
    let [x, y, z] = [Vector3::UNIT_X, Vector3::UNIT_Y, Vector3::UNIT_Z]
        .map(|axis| to_dvec3(Matrix3::arbitrary_axis(insert.normal) * axis));
    let placement = DAffine3::from_mat3(DMat3::from_cols(x, y, z))
        * DAffine3::from_translation(to_dvec3(insert.insert_point))
        * DAffine3::from_rotation_z(insert.rotation);
    let scale = DAffine3::from_scale(DVec3::new(insert.x_scale(), insert.y_scale(), insert.z_scale()));
    let positions =
        (0..insert.row_count.max(1)).flat_map(|row| (0..insert.column_count.max(1)).map(move |column| (column, row)));
    positions.map(move |(column, row)| {
        let offset = DVec3::new(f64::from(column) * insert.column_spacing, f64::from(row) * insert.row_spacing, 0.0);
        placement * DAffine3::from_translation(offset) * scale
    })
}
