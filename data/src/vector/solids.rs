//! A tile of objects, seated on the ground of its own level.
//!
//! What is too small to see at that level is left out, and a footprint a few pixels wide becomes a box.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use geo::{LineString, MinimumRotatedRect};
use glam::{DAffine3, DMat3, DVec2, DVec3};

use super::marks::{Form, Mark, Solid, luck};
use super::{Cut, Fringe};
use crate::Result;
use crate::objects::{BLOCK, Building, Faces, Group, Instance, Material, Mesh, Species};
use crate::scene::{Altitude, Color, Symbol};
use crate::source::Model;
use crate::space::Rect;

/// Across the heading, and along it.
pub const BOX_SIZE_M: DVec2 = DVec2::new(10.0, 14.0);
/// In the tile's cells: the smallest object that it holds, and the smallest that has its own shape.
const SMALLEST: f64 = 0.15;
const SMALLEST_SHAPE: f64 = 1.5;
/// A tile that is no leaf holds about this many of its largest objects at most.
const MOST_OBJECTS: usize = 20_000;
/// Footprints are merged into a mesh for each of these squares, which is then culled as one.
const SQUARES_ACROSS: f64 = 8.0;

const WALLS: [[u8; 3]; 6] =
    [[190, 181, 166], [176, 161, 138], [152, 114, 94], [182, 179, 174], [166, 146, 122], [146, 141, 135]];
const ROOFS: [[u8; 3]; 4] = [[112, 110, 112], [128, 96, 84], [94, 96, 103], [136, 131, 124]];

pub struct Solids {
    /// In scene coordinates, at height zero.
    pub origin: DVec2,
    pub group: Arc<Group>,
}

/// A model as the symbol of a point layer.
#[derive(Clone)]
pub struct ModelSymbol {
    pub(crate) model: Arc<Model>,
    /// Puts the middle of its base at the origin, and its top at one.
    unit_from_model: DAffine3,
    own_height_m: f64,
    /// Its width over its height.
    spread: f32,
}

impl fmt::Debug for ModelSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.model.fingerprint)
    }
}

impl ModelSymbol {
    /// `None` if the model has no faces, or no height.
    pub(crate) fn new(model: Arc<Model>) -> Option<Self> {
        let bounds = Some(model.face_bounds()).filter(|bounds| bounds.size().z > 0.0)?;
        let (size, base) = (bounds.size(), bounds.center().with_z(bounds.min.z));
        Some(Self {
            unit_from_model: DAffine3::from_scale(DVec3::splat(1.0 / size.z)) * DAffine3::from_translation(-base),
            own_height_m: size.z * model.unit_m.unwrap_or(1.0),
            spread: (size.truncate().length() / size.z) as f32,
            model,
        })
    }
}

/// How far from its place an object of a layer may reach.
pub(super) fn overhang_m(fringe: Fringe, symbol: Option<&ModelSymbol>) -> f32 {
    fringe.overhang_m.max(fringe.lift_m * symbol.map_or(1.0, |it| it.spread))
}

impl Solids {
    /// Also says whether all of the objects are there in their own shapes.
    pub(super) fn cut(cut: &mut Cut, color: Option<Color>, symbol: Option<&ModelSymbol>) -> Result<(Self, bool)> {
        let spool = &cut.catalog.solids;
        let mut sizes: Vec<f64> = spool.sizes(cut.area).collect();
        let (count, most) = (sizes.len(), MOST_OBJECTS / symbol.map_or(1, |it| it.model.pieces.len()));
        let crowded_m =
            if count > most { sizes.select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1.next_up() } else { 0.0 };
        let least_m = if cut.is_leaf { 0.0 } else { crowded_m.max(SMALLEST * cut.cell_m) };
        let is_whole = sizes.iter().all(|&size_m| size_m >= least_m.max(SMALLEST_SHAPE * cut.cell_m));

        let marks = spool.near(cut.area, least_m);
        let mut yard =
            Yard { origin: cut.area.center(), cut, color, symbol, instances: Vec::new(), meshes: BTreeMap::new() };
        marks.into_iter().try_for_each(|mark| mark.map(|mark| _ = yard.add(&mark)))?;
        let Yard { origin, mut instances, meshes, .. } = yard;
        for ((_, is_facade), faces) in meshes {
            let mesh = faces.mesh(if is_facade { Material::Facade { is_stretched: false } } else { Material::Plain });
            instances.extend(mesh.and_then(|mesh| Instance::new(Arc::new(mesh), DAffine3::IDENTITY, [255; 3], 0)));
        }
        Ok((Self { origin, group: Arc::new(Group::new(instances)) }, is_whole))
    }
}

/// A tile's objects as they are gathered.
struct Yard<'a, 'b> {
    cut: &'a mut Cut<'b>,
    origin: DVec2,
    color: Option<Color>,
    symbol: Option<&'a ModelSymbol>,
    instances: Vec<Instance>,
    /// By square, and by whether they have facades.
    meshes: BTreeMap<([i32; 2], bool), Faces>,
}

impl Yard<'_, '_> {
    /// `None` if it is a neighbour's, or has no ground to stand on.
    fn add(&mut self, mark: &Mark<Solid>) -> Option<()> {
        let at = Some(mark.shape.at.truncate()).filter(|&at| self.cut.owns(at))?;
        let color = mark.color.or(self.color.map(|it| it.0));
        let pick = |colors: &[[u8; 3]], salt| colors[(luck(at, salt) * colors.len() as f64) as usize];
        let (wall, roof) =
            (color.unwrap_or(pick(&WALLS, 1)), color.map_or(pick(&ROOFS, 2), |it| it.map(|it| it - it / 6)));
        match &mark.shape.form {
            &Form::Symbol { symbol: Symbol::Building, height_m, heading } => {
                let [across, along] =
                    [DVec2::X, DVec2::Y].map(|axis| DVec2::from_angle(-heading.to_radians()).rotate(axis * BOX_SIZE_M));
                self.block(mark, at, [across, along], height_m?, wall)
            }
            &Form::Symbol { symbol: Symbol::Model, height_m, heading } => {
                let symbol = self.symbol?;
                let stance =
                    self.stance(mark, height_m.unwrap_or(symbol.own_height_m), heading)? * symbol.unit_from_model;
                for piece in &symbol.model.pieces {
                    self.instances.extend(Instance::new(
                        piece.mesh.clone(),
                        stance * piece.model_from_mesh,
                        color.unwrap_or(piece.tint),
                        mark.row,
                    ));
                }
                Some(())
            }
            &Form::Symbol { symbol, height_m, .. } => {
                let species = if symbol == Symbol::Conifer { Species::Conifer } else { Species::Broadleaf };
                let stance = self.stance(mark, height_m?, 0.0)?;
                self.instances.push(Instance::new(
                    Mesh::tree(species),
                    stance,
                    color.unwrap_or(leaves(species, at)),
                    mark.row,
                )?);
                Some(())
            }
            Form::Footprint { rings, height_m }
                if Rect::around(rings[0].iter().copied()).size().max_element().max(*height_m)
                    < SMALLEST_SHAPE * self.cut.cell_m
                    && !self.cut.is_leaf =>
            {
                let outline: LineString = rings[0].iter().map(|corner| (corner - at).to_array()).collect();
                let corners: Vec<_> =
                    outline.minimum_rotated_rect()?.exterior().coords().map(|it| DVec2::new(it.x, it.y)).collect();
                self.block(
                    mark,
                    at + corners[0].midpoint(corners[2]),
                    [corners[1] - corners[0], corners[3] - corners[0]],
                    *height_m,
                    wall,
                )
            }
            Form::Footprint { rings, height_m } => {
                let levels = self.levels(mark, &rings[0], *height_m)?;
                let rings: Vec<_> =
                    rings.iter().map(|ring| ring.iter().map(|corner| corner - self.origin).collect()).collect();
                let faces = self.meshes.entry((self.square(at), true)).or_default();
                let ground = |at: DVec2| {
                    self.cut
                        .seats
                        .height(at + self.origin)
                        .filter(|_| mark.altitude == Altitude::Draped)
                        .unwrap_or(levels[1])
                };
                faces.building(&Building { rings: &rings, levels, wall, roof, row: mark.row }, ground);
                Some(())
            }
            Form::Faces(polygons) => {
                let offset = self.origin.extend(mark.shape.at.z - self.base(mark)?);
                let faces = self.meshes.entry((self.square(at), false)).or_default();
                for rings in polygons {
                    let rings: Vec<_> =
                        rings.iter().map(|ring| ring.iter().map(|corner| corner - offset).collect()).collect();
                    faces.polygon(&rings, (color.unwrap_or(WALLS[0]), mark.row));
                }
                Some(())
            }
        }
    }

    fn square(&self, at: DVec2) -> [i32; 2] {
        ((at - self.cut.area.min) / self.cut.area.size() * SQUARES_ACROSS).as_ivec2().to_array()
    }

    fn base(&mut self, mark: &Mark<Solid>) -> Option<f64> {
        let at = mark.shape.at;
        Some(at.z + if mark.altitude == Altitude::Absolute { 0.0 } else { self.cut.seats.height(at.truncate())? })
    }

    /// Of something one unit tall.
    fn stance(&mut self, mark: &Mark<Solid>, height_m: f64, heading: f64) -> Option<DAffine3> {
        let place = (mark.shape.at.truncate() - self.origin).extend(self.base(mark)?);
        Some(DAffine3::from_mat3_translation(DMat3::from_rotation_z(-heading.to_radians()) * height_m, place))
    }

    /// Where the walls end, where the height counts from, and the roof. On the ground, the height counts
    /// from the mean of the corners, the roof clears the highest, and the walls run on below the lowest.
    fn levels(&mut self, mark: &Mark<Solid>, outline: &[DVec2], height_m: f64) -> Option<[f64; 3]> {
        if mark.altitude != Altitude::Draped {
            return self.base(mark).map(|base| [base, base, base + height_m]);
        }
        let corners: Vec<_> = outline[1..].iter().filter_map(|&at| self.cut.seats.height(at)).collect();
        let (low, high) = (corners.iter().copied().reduce(f64::min)?, corners.iter().copied().reduce(f64::max)?);
        let base = corners.iter().sum::<f64>() / corners.len() as f64;
        // The drawn ground may be coarser than this, and may dip between two corners.
        let skirt_m = 2.0 + self.cut.cell_m + Rect::around(outline.iter().copied()).size().max_element() / 4.0;
        Some([low - skirt_m, base, (base + height_m).max(high + 0.1)])
    }

    fn block(
        &mut self,
        mark: &Mark<Solid>,
        at: DVec2,
        [across, along]: [DVec2; 2],
        height_m: f64,
        tint: [u8; 3],
    ) -> Option<()> {
        let outline = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (1.0, 1.0)]
            .map(|(x, y)| at + (across * x + along * y) / 2.0);
        let [_, base, top] = self.levels(mark, &outline, height_m)?;
        let axes = DMat3::from_cols(across.extend(0.0), along.extend(0.0), DVec3::Z * (top - base));
        let stance = DAffine3::from_mat3_translation(axes, (at - self.origin).extend(base));
        self.instances.push(Instance::new(BLOCK.clone(), stance, tint, mark.row)?);
        Some(())
    }
}

fn leaves(species: Species, at: DVec2) -> [u8; 3] {
    let (dark, light) = match species {
        Species::Broadleaf => (DVec3::new(66.0, 98.0, 54.0), DVec3::new(98.0, 118.0, 60.0)),
        Species::Conifer => (DVec3::new(52.0, 82.0, 58.0), DVec3::new(82.0, 102.0, 60.0)),
    };
    dark.lerp(light, luck(at, 3)).to_array().map(|it| it as u8)
}
