//! The fields of an item, which depend on its tool.

use super::FieldType::{Bool, Choice, Color, Integer, Layer, Mast, Numbers, Parsed, Text};
use super::sections::{COORDINATE, ID, NAME, PALETTE, PRIVATE};
use super::{DefaultValue, FieldSpec};
use crate::{Item, Look, Style, Tool};

const COMMON: &[FieldSpec] = &[
    ID,
    NAME,
    FieldSpec::hidden("tool", Text),
    FieldSpec::new("visible", Bool),
    PRIVATE,
    FieldSpec::new("color", Color),
    FieldSpec::number("opacity", Style::OPACITY),
    FieldSpec::new("points", Numbers(COORDINATE)),
];

const RADIUS: FieldSpec = FieldSpec::number("radius_m", Item::RADIUS_M);
const LEVEL: FieldSpec = FieldSpec::number("level_m", Look::HEIGHT_M);
const BUILDINGS: FieldSpec = FieldSpec::new("buildings", Bool);
const HEIGHTS_FROM: FieldSpec =
    FieldSpec::new("heights_from", Choice(&["ground", "roof"])).with_default(DefaultValue::Text("ground"));

const MAST: &[FieldSpec] = &[FieldSpec::number("height_m", Item::HEIGHT_M)];
const SIGHT: &[FieldSpec] = &[
    FieldSpec::number("observer_m", Item::HEIGHT_M),
    FieldSpec::number("target_m", Item::HEIGHT_M),
    FieldSpec::new("curvature", Bool),
    FieldSpec::number("refraction", Item::REFRACTION),
    BUILDINGS,
    HEIGHTS_FROM,
];
const VIEWSHED: &[FieldSpec] = &[RADIUS, FieldSpec::new("mast", Mast)];
const COLORING: &[FieldSpec] = &[
    FieldSpec::new("measure", Choice(&["slope", "aspect", "elevation"])),
    FieldSpec::new("breaks", Numbers(Look::HEIGHT_M)),
    FieldSpec::new("palette", PALETTE),
];
const CONTOURS: &[FieldSpec] =
    &[FieldSpec::number("interval_m", Item::INTERVAL_M), FieldSpec::new("index_every", Integer(Item::INDEX_EVERY))];
const CUT_FILL: &[FieldSpec] = &[LEVEL, FieldSpec::new("against", Layer)];
const SUN_HOURS: &[FieldSpec] = &[FieldSpec::new("date", Parsed), RADIUS, BUILDINGS, HEIGHTS_FROM];

pub(super) fn item_fields(tool: &Tool) -> impl Iterator<Item = &'static FieldSpec> + use<> {
    let tool_fields: &[&[FieldSpec]] = match tool {
        Tool::Point | Tool::Line | Tool::Polygon | Tool::Distance | Tool::Area | Tool::Profile => &[],
        Tool::Mast { .. } => &[MAST],
        Tool::Sight(_) => &[SIGHT],
        Tool::Viewshed { .. } => &[SIGHT, VIEWSHED],
        Tool::Coloring { .. } => &[COLORING],
        Tool::Contours { .. } => &[CONTOURS],
        Tool::Flood { .. } => &[&[LEVEL]],
        Tool::CutFill { .. } => &[CUT_FILL],
        Tool::SunHours { .. } => &[SUN_HOURS],
    };
    COMMON.iter().chain(tool_fields.iter().copied().flatten())
}
