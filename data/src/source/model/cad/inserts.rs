//! Expanding inserts: nested, scaled, mirrored and arrayed, with the colours and layers that they hand down.

use std::collections::HashMap;

use acadrust::CadDocument;
use acadrust::entities::Insert;
use acadrust::types::{Matrix3, Vector3};
use glam::{DAffine3, DMat3, DVec3};

use super::super::{Cause, MOST_PIECES, Model, Piece, within};
use super::block::{Blocks, Dress, Shade, key};
use super::{MODEL_SPACE, point};
use crate::scene::Color;
use crate::source::{Feature, Part};

const DEEPEST: usize = 64;
const MOST_VERTICES: usize = 4_000_000;
const WHITE: [u8; 3] = [255; 3];
/// Colour 7 stands for the ink of the page. As a surface, pure white would glare.
const PLASTER: [u8; 3] = [214, 210, 202];

pub fn expand(blocks: &Blocks, document: &CadDocument, model: &mut Model) -> Result<(), Cause> {
    let [instances, vertices] = size(blocks, MODEL_SPACE, &mut HashMap::new(), 0)?;
    within(instances, MOST_PIECES, "instances of blocks")?;
    within(vertices, MOST_VERTICES, "vertices of lines")?;
    Expansion { blocks, document, model }.add(MODEL_SPACE, DAffine3::IDENTITY, ("0", WHITE));
    Ok(())
}

/// The instances and the vertices of lines that a block expands to. In `known`, a block that is
/// still being measured is `None`.
fn size(
    blocks: &Blocks,
    name: &str,
    known: &mut HashMap<String, Option<[usize; 2]>>,
    depth: usize,
) -> Result<[usize; 2], Cause> {
    let Some(block) = blocks.get(&key(name)) else { return Ok([1, 0]) };
    if let Some(size) = known.get(&key(name)) {
        return size
            .ok_or_else(|| format!("its block {name} contains itself; mend that with AUDIT, and export it again"));
    }
    within(depth, DEEPEST, "levels of blocks")?;
    known.insert(key(name), None);
    let mut total =
        [block.meshes.len().max(1), block.traces.iter().flat_map(|it| &it.parts).flat_map(Part::points).count()];
    for insert in &block.inserts {
        let each = size(blocks, &insert.block_name, known, depth + 1)?;
        let copies = usize::from(insert.column_count.max(1)) * usize::from(insert.row_count.max(1));
        total = [0, 1].map(|index| total[index].saturating_add(each[index].saturating_mul(copies)));
    }
    known.insert(key(name), Some(total));
    Ok(total)
}

struct Expansion<'a> {
    blocks: &'a Blocks,
    document: &'a CadDocument,
    model: &'a mut Model,
}

impl Expansion<'_> {
    /// `outer` is the layer and the colour of the insert.
    fn add(&mut self, name: &str, model_from_insert: DAffine3, outer: (&str, [u8; 3])) {
        let Some(block) = self.blocks.get(&key(name)) else {
            return self.model.skip("INSERT of an external or missing block");
        };
        let base = if name == MODEL_SPACE { DVec3::ZERO } else { block.base };
        let model_from_block = model_from_insert * DAffine3::from_translation(-base);
        for (dress, mesh, origin) in &block.meshes {
            let (layer, color) = self.settled(dress, outer);
            self.model.pieces.push(Piece {
                mesh: mesh.clone(),
                model_from_mesh: model_from_block * DAffine3::from_translation(*origin),
                tint: if color == WHITE { PLASTER } else { color },
                layer: layer.into(),
            });
        }
        for trace in &block.traces {
            let (layer, color) = self.settled(&trace.dress, outer);
            let values = vec![layer, trace.kind.to_owned(), trace.text.clone()];
            let mut feature =
                Feature { parts: trace.parts.clone(), values, color: Some(Color(color)), ..Feature::default() };
            feature.points_mut().for_each(|at| *at = model_from_block.transform_point3(*at));
            self.model.linework.push(feature);
        }
        for insert in &block.inserts {
            let (layer, color) = self.settled(&Dress::of(&insert.common), outer);
            cells(insert).for_each(|cell| self.add(&insert.block_name, model_from_block * cell, (&layer, color)));
        }
    }

    /// Within a block, layer 0 stands for the insert's layer.
    fn settled(&self, dress: &Dress, (outer_layer, outer_color): (&str, [u8; 3])) -> (String, [u8; 3]) {
        let name = if matches!(&*dress.layer, "0" | "") { outer_layer } else { &dress.layer };
        let layer = self.document.layers.get(name);
        let color = match dress.shade {
            Shade::Own(color) => color,
            Shade::ByBlock => outer_color,
            Shade::ByLayer => layer.and_then(|layer| layer.color.rgb()).map_or(WHITE, Into::into),
        };
        (layer.map_or(name, |layer| &layer.name).to_owned(), color)
    }
}

/// The transform of each copy. Rows and columns turn with the insert, and are not scaled by it.
fn cells(insert: &Insert) -> impl Iterator<Item = DAffine3> {
    let [x, y, z] = [Vector3::UNIT_X, Vector3::UNIT_Y, Vector3::UNIT_Z]
        .map(|it| point(Matrix3::arbitrary_axis(insert.normal) * it));
    let turned = DAffine3::from_mat3(DMat3::from_cols(x, y, z))
        * DAffine3::from_translation(point(insert.insert_point))
        * DAffine3::from_rotation_z(insert.rotation);
    let scale = DAffine3::from_scale(DVec3::new(insert.x_scale(), insert.y_scale(), insert.z_scale()));
    let places =
        (0..insert.row_count.max(1)).flat_map(|row| (0..insert.column_count.max(1)).map(move |column| (column, row)));
    places.map(move |(column, row)| {
        let offset = DVec3::new(f64::from(column) * insert.column_spacing, f64::from(row) * insert.row_spacing, 0.0);
        turned * DAffine3::from_translation(offset) * scale
    })
}
