//! Builds a tile of solids (3D objects), placed on the terrain of the same pyramid level.
//!
//! Objects that are too small to see at that level are omitted, and a footprint a few pixels wide becomes a box.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use escarp_core::{Rect, Result};
use escarp_scene::{Altitude, Color, Symbol};
use escarp_tiles::{
    Building, CullMargin, Instance, InstanceGroup, Material, Mesh, PolygonMeshBuilder, Solids, Species, UNIT_BUILDING,
};
use geo::{LineString, MinimumRotatedRect};
use glam::{DAffine3, DMat3, DVec2, DVec3};

use super::TileQuery;
use super::primitives::{Primitive, Solid, SolidShape, random_from_position};
use crate::source::Model;

/// The size of a building placed at a point: its width across the heading, and its length along the heading.
pub const POINT_BUILDING_SIZE_M: DVec2 = DVec2::new(10.0, 14.0);
/// Objects smaller than this, in the tile's cells, are omitted.
const MIN_OBJECT_CELLS: f64 = 0.15;
/// Footprints smaller than this, in the tile's cells, are drawn as boxes.
const MIN_FOOTPRINT_CELLS: f64 = 1.5;
/// The approximate limit on the instances in a tile that is not a leaf. The largest objects are kept.
const MAX_OBJECTS: usize = 20_000;
/// A tile is divided into this many squares along a side. The footprints in a square are merged into one mesh, which
/// is culled as a unit.
const SQUARES_ACROSS: f64 = 8.0;

const WALL_COLORS: [[u8; 3]; 6] =
    [[190, 181, 166], [176, 161, 138], [152, 114, 94], [182, 179, 174], [166, 146, 122], [146, 141, 135]];
const ROOF_COLORS: [[u8; 3]; 4] = [[112, 110, 112], [128, 96, 84], [94, 96, 103], [136, 131, 124]];

/// A 3D model that is used as the symbol of a point layer.
#[derive(Clone)]
pub struct ModelSymbol {
    pub(crate) model: Arc<Model>,
    /// Moves the centre of the model's base to the origin, and scales the model to a height of one.
    unit_from_model: DAffine3,
    /// The model's unscaled height, used for features that state no height.
    natural_height_m: f64,
    /// The horizontal diagonal of the model's bounds, divided by the model's height.
    width_per_height: f32,
}

impl fmt::Debug for ModelSymbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ModelSymbol").field(&self.model.path).finish()
    }
}

impl ModelSymbol {
    /// `None` if the model has no faces, or no height.
    pub(crate) fn new(model: Arc<Model>) -> Option<Self> {
        let bounds = Some(model.face_bounds()).filter(|bounds| bounds.size().z > 0.0)?;
        let size = bounds.size();
        let base = bounds.center().with_z(bounds.min.z);
        Some(Self {
            unit_from_model: DAffine3::from_scale(DVec3::splat(1.0 / size.z)) * DAffine3::from_translation(-base),
            natural_height_m: size.z * model.unit_m.unwrap_or(1.0),
            width_per_height: (size.truncate().length() / size.z) as f32,
            model,
        })
    }
}

/// The greatest horizontal distance that any of a layer's objects may extend from its anchor point.
pub(super) fn overhang_m(margin: CullMargin, symbol: Option<&ModelSymbol>) -> f32 {
    margin.overhang_m.max(margin.lift_m * symbol.map_or(1.0, |symbol| symbol.width_per_height))
}

/// Builds the objects of a tile. The flag is true if no object is small enough to be omitted or replaced by a box.
pub(super) fn build(
    query: &mut TileQuery,
    color: Option<Color>,
    symbol: Option<&ModelSymbol>,
) -> Result<(Solids, bool)> {
    let spool = &query.index.solids;
    let mut sizes: Vec<f64> = spool.sizes(query.area).collect();
    let max_count = MAX_OBJECTS / symbol.map_or(1, |symbol| symbol.model.pieces.len());
    // The smallest size that keeps the number of objects within the limit.
    let cutoff_m = if sizes.len() > max_count {
        sizes.select_nth_unstable_by(max_count, |a, b| b.total_cmp(a)).1.next_up()
    } else {
        0.0
    };
    let min_size_m = if query.is_leaf { 0.0 } else { cutoff_m.max(MIN_OBJECT_CELLS * query.cell_m) };
    let has_all_shapes = sizes.iter().all(|&size_m| size_m >= min_size_m.max(MIN_FOOTPRINT_CELLS * query.cell_m));

    let solids = spool.query(query.area, min_size_m);
    let origin = query.area.center();
    let mut builder = SolidsBuilder { origin, query, color, symbol, instances: Vec::new(), meshes: BTreeMap::new() };
    for solid in solids {
        builder.add(&solid?);
    }
    let SolidsBuilder { mut instances, meshes, .. } = builder;
    for ((_, is_facade), mesh_builder) in meshes {
        let material = if is_facade { Material::Facade { is_stretched: false } } else { Material::Plain };
        let mesh = mesh_builder.build(material);
        instances.extend(mesh.and_then(|mesh| Instance::new(Arc::new(mesh), DAffine3::IDENTITY, [255; 3], 0)));
    }
    Ok((Solids { origin, group: Arc::new(InstanceGroup::new(instances)) }, has_all_shapes))
}

/// Collects the instances and merged meshes of one tile.
struct SolidsBuilder<'a, 'b> {
    query: &'a mut TileQuery<'b>,
    origin: DVec2,
    color: Option<Color>,
    symbol: Option<&'a ModelSymbol>,
    instances: Vec<Instance>,
    /// The merged meshes, keyed by their square of the tile and by whether they use the facade material.
    meshes: BTreeMap<([i32; 2], bool), PolygonMeshBuilder>,
}

impl SolidsBuilder<'_, '_> {
    /// Adds one object. Returns `None` if the object is skipped, as when it belongs to a neighbouring tile or has no
    /// terrain under it.
    fn add(&mut self, solid: &Primitive<Solid>) -> Option<()> {
        let position = Some(solid.shape.position.truncate()).filter(|&position| self.query.owns(position))?;
        let color = solid.color.or(self.color.map(|color| color.0));
        let pick =
            |colors: &[[u8; 3]], seed| colors[(random_from_position(position, seed) * colors.len() as f64) as usize];
        let darken = |color: [u8; 3]| color.map(|channel| channel - channel / 6);
        let wall_color = color.unwrap_or(pick(&WALL_COLORS, 1));
        let roof_color = color.map_or(pick(&ROOF_COLORS, 2), darken);
        match &solid.shape.geometry {
            &SolidShape::Symbol { symbol: Symbol::Building, height_m, heading } => {
                let rotation = DVec2::from_angle(-heading.to_radians());
                let sides = [DVec2::X, DVec2::Y].map(|axis| rotation.rotate(axis * POINT_BUILDING_SIZE_M));
                self.add_box(solid, position, sides, height_m?, wall_color)
            }
            &SolidShape::Symbol { symbol: Symbol::Model, height_m, heading } => {
                let symbol = self.symbol?;
                let group_from_unit =
                    self.group_from_unit(solid, height_m.unwrap_or(symbol.natural_height_m), heading)?;
                let group_from_model = group_from_unit * symbol.unit_from_model;
                for part in &symbol.model.pieces {
                    let group_from_mesh = group_from_model * part.model_from_mesh;
                    let tint = color.unwrap_or(part.tint);
                    self.instances.extend(Instance::new(part.mesh.clone(), group_from_mesh, tint, solid.row));
                }
                Some(())
            }
            &SolidShape::Symbol { symbol, height_m, .. } => {
                let species = if symbol == Symbol::Conifer { Species::Conifer } else { Species::Broadleaf };
                let group_from_mesh = self.group_from_unit(solid, height_m?, 0.0)?;
                let tint = color.unwrap_or(foliage_color(species, position));
                self.instances.push(Instance::new(Mesh::tree(species), group_from_mesh, tint, solid.row)?);
                Some(())
            }
            // A small building is replaced by a box over the minimum rotated rectangle of its footprint.
            SolidShape::Footprint { rings, height_m }
                if Rect::bounding(rings[0].iter().copied()).size().max_element().max(*height_m)
                    < MIN_FOOTPRINT_CELLS * self.query.cell_m
                    && !self.query.is_leaf =>
            {
                let outline: LineString = rings[0].iter().map(|corner| (corner - position).to_array()).collect();
                let rectangle = outline.minimum_rotated_rect()?;
                let corners: Vec<_> =
                    rectangle.exterior().coords().map(|corner| DVec2::new(corner.x, corner.y)).collect();
                let center = position + corners[0].midpoint(corners[2]);
                let sides = [corners[1] - corners[0], corners[3] - corners[0]];
                self.add_box(solid, center, sides, *height_m, wall_color)
            }
            SolidShape::Footprint { rings, height_m } => {
                let [bottom, base, top] = self.building_heights(solid, &rings[0], *height_m)?;
                let rings: Vec<_> =
                    rings.iter().map(|ring| ring.iter().map(|corner| corner - self.origin).collect()).collect();
                let building =
                    Building { rings: &rings, heights: [bottom, base, top], wall_color, roof_color, row: solid.row };
                let mesh_builder = self.meshes.entry((self.square_at(position), true)).or_default();
                let terrain_height = |in_group: DVec2| {
                    let height = self.query.terrain.height(in_group + self.origin);
                    height.filter(|_| solid.altitude == Altitude::Draped).unwrap_or(base)
                };
                mesh_builder.add_building(&building, terrain_height);
                Some(())
            }
            SolidShape::Faces(polygons) => {
                let offset = self.origin.extend(solid.shape.position.z - self.base_height(solid)?);
                let mesh_builder = self.meshes.entry((self.square_at(position), false)).or_default();
                for rings in polygons {
                    let rings: Vec<_> =
                        rings.iter().map(|ring| ring.iter().map(|corner| corner - offset).collect()).collect();
                    mesh_builder.add_polygon(&rings, (color.unwrap_or(WALL_COLORS[0]), solid.row));
                }
                Some(())
            }
        }
    }

    /// The square of the tile that contains a position in the scene.
    fn square_at(&self, position: DVec2) -> [i32; 2] {
        ((position - self.query.area.min) / self.query.area.size() * SQUARES_ACROSS).as_ivec2().to_array()
    }

    /// The absolute height of an object's base. `None` if the object needs a terrain height and there is none.
    fn base_height(&mut self, solid: &Primitive<Solid>) -> Option<f64> {
        let base = solid.shape.position;
        Some(
            base.z
                + if solid.altitude == Altitude::Absolute {
                    0.0
                } else {
                    self.query.terrain.height(base.truncate())?
                },
        )
    }

    /// The transform that scales a mesh one unit tall to `height_m`, turns it to `heading` and moves it to the object's
    /// base.
    fn group_from_unit(&mut self, solid: &Primitive<Solid>, height_m: f64, heading: f64) -> Option<DAffine3> {
        let translation = (solid.shape.position.truncate() - self.origin).extend(self.base_height(solid)?);
        Some(DAffine3::from_mat3_translation(DMat3::from_rotation_z(-heading.to_radians()) * height_m, translation))
    }

    /// The heights of a building's wall bottom, base and roof. `height_m` is measured from the base.
    ///
    /// For a draped building, the base is the mean terrain height at the corners. The roof is above the highest corner,
    /// and the walls extend below the lowest corner.
    fn building_heights(&mut self, solid: &Primitive<Solid>, outline: &[DVec2], height_m: f64) -> Option<[f64; 3]> {
        if solid.altitude != Altitude::Draped {
            return self.base_height(solid).map(|base| [base, base, base + height_m]);
        }
        let corner_heights: Vec<_> =
            outline[1..].iter().filter_map(|&corner| self.query.terrain.height(corner)).collect();
        let low = corner_heights.iter().copied().reduce(f64::min)?;
        let high = corner_heights.iter().copied().reduce(f64::max)?;
        let base = corner_heights.iter().sum::<f64>() / corner_heights.len() as f64;
        // The walls need a skirt, because the drawn terrain may be coarser than this level or dip between two corners.
        let skirt_m = 2.0 + self.query.cell_m + Rect::bounding(outline.iter().copied()).size().max_element() / 4.0;
        Some([low - skirt_m, base, (base + height_m).max(high + 0.1)])
    }

    /// Adds a box-shaped building, given the centre of its base and the vectors of its two horizontal sides.
    fn add_box(
        &mut self,
        solid: &Primitive<Solid>,
        center: DVec2,
        [across, along]: [DVec2; 2],
        height_m: f64,
        tint: [u8; 3],
    ) -> Option<()> {
        let outline = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (1.0, 1.0)]
            .map(|(x, y)| center + (across * x + along * y) / 2.0);
        let [_, base, top] = self.building_heights(solid, &outline, height_m)?;
        let axes = DMat3::from_cols(across.extend(0.0), along.extend(0.0), DVec3::Z * (top - base));
        let group_from_mesh = DAffine3::from_mat3_translation(axes, (center - self.origin).extend(base));
        self.instances.push(Instance::new(UNIT_BUILDING.clone(), group_from_mesh, tint, solid.row)?);
        Some(())
    }
}

/// A tree's default sRGB colour: a shade of green that varies with the tree's position.
fn foliage_color(species: Species, position: DVec2) -> [u8; 3] {
    let (dark, light) = match species {
        Species::Broadleaf => (DVec3::new(66.0, 98.0, 54.0), DVec3::new(98.0, 118.0, 60.0)),
        Species::Conifer => (DVec3::new(52.0, 82.0, 58.0), DVec3::new(82.0, 102.0, 60.0)),
    };
    dark.lerp(light, random_from_position(position, 3)).to_array().map(|channel| channel as u8)
}
