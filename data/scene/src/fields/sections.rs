//! The fields of every part of a scene except layers and items.

use std::ops::RangeInclusive;

use super::FieldType::{Bool, Choice, Integer, Numbers, Parsed, Table, Text};
use super::{DefaultValue, FieldSpec, FieldType};
use crate::{CameraPath, FrustumTangents, Lens, Look, MachineSettings, Sun, ViewState};

/// Wide enough for any CRS in any unit.
pub(super) const COORDINATE: RangeInclusive<f64> = -1e9..=1e9;
pub(super) const ID: FieldSpec = FieldSpec::hidden("id", Parsed);
pub(super) const NAME: FieldSpec = FieldSpec::hidden("name", Text);
pub(super) const PRIVATE: FieldSpec = FieldSpec::new("private", Bool).with_default(DefaultValue::Bool(false));
pub(super) const PALETTE: FieldType = Choice(&["categories", "viridis", "magma", "blues", "reds", "spectral"]);

const CAMERA: FieldSpec = FieldSpec::hidden("camera", Table(POSE));
const FOV: FieldSpec = FieldSpec::number("fov", Lens::FOV);
const FOCAL_LENGTH: FieldSpec = FieldSpec::number("focal_length_mm", Lens::FOCAL_LENGTH_MM);
const EXAGGERATION: FieldSpec = FieldSpec::number("exaggeration", ViewState::EXAGGERATION);

pub(super) const DOCUMENT: &[FieldSpec] = &[FieldSpec::new("frame", Table(FRAME))];

const FRAME: &[FieldSpec] = &[
    FieldSpec::new("crs", Text),
    FieldSpec::new("map_crs", Text),
    FieldSpec::new("sample", Numbers(-1e15..=1e15)),
    FieldSpec::number("cell_m", 1e-15..=1e15),
    FieldSpec::number("true_north", -360.0..=360.0),
    FieldSpec::new("place", Numbers(-400.0..=400.0)),
    FieldSpec::new("is_true_to_scale", Bool),
];

pub(super) const LOOK: &[FieldSpec] = &[
    FieldSpec::new("preset", Choice(&["natural", "hillshade", "unlit"])),
    FieldSpec::new("sky", Choice(&["clear", "overcast"])),
    FieldSpec::number("relight", Look::RELIGHT),
    FieldSpec::new("color_bleeding", Bool),
    FieldSpec::number("fog", Look::FOG),
    FieldSpec::number("visibility_km", Look::VISIBILITY_KM),
    FieldSpec::number("valley_fog_top_m", Look::HEIGHT_M),
    FieldSpec::number("valley_fog_visibility_km", Look::VISIBILITY_KM),
    FieldSpec::number("detail", Look::DETAIL),
    FieldSpec::new("materials", Text),
    FieldSpec::number("snow_line_m", Look::HEIGHT_M),
    FieldSpec::number("water_level_m", Look::HEIGHT_M),
];

pub(super) const SUN: &[FieldSpec] = &[
    FieldSpec::number("azimuth", Sun::AZIMUTH),
    FieldSpec::number("elevation", Sun::ELEVATION),
    FieldSpec::new("time", Parsed),
    FieldSpec::new("zone", Parsed),
];

pub(super) const CAMERA_PATH: &[FieldSpec] = &[
    FieldSpec::number("clearance_m", CameraPath::CLEARANCE_M),
    FieldSpec::new("eases", Bool),
    FieldSpec::new("moves_sun", Bool),
];

pub(super) const KEYFRAME: &[FieldSpec] =
    &[ID, FieldSpec::number("secs", CameraPath::SECS), FOV, FOCAL_LENGTH, CAMERA, FieldSpec::new("sun", Table(SUN))];

/// A saved view also has the [`LENS`] fields.
pub(super) const SAVED_VIEW: &[FieldSpec] =
    &[ID, NAME, EXAGGERATION, CAMERA, FieldSpec::new("layers", Parsed), FieldSpec::new("items", Parsed)];

/// A comment also has the [`LENS`] fields.
pub(super) const COMMENT: &[FieldSpec] = &[
    ID,
    FieldSpec::new("author", Text),
    FieldSpec::new("written_at", Integer(0.0..=1e11)),
    FieldSpec::new("text", Text),
    FieldSpec::new("reply_to", Parsed),
    FieldSpec::new("place", Numbers(COORDINATE)),
    CAMERA,
    FieldSpec::new("resolved", Bool),
];

/// A view also has the [`LENS`] fields.
pub(super) const VIEW: &[FieldSpec] = &[
    CAMERA,
    EXAGGERATION,
    FieldSpec::new("curvature", Bool),
    FieldSpec::new("units", Choice(&["metric", "imperial"])),
    FieldSpec::new("debug", Choice(&["off", "surfels", "bounce", "irradiance"])),
    FieldSpec::hidden("overrides", Parsed),
];

pub(super) const LENS: &[FieldSpec] = &[
    FOV,
    FOCAL_LENGTH,
    FieldSpec::new("off_axis", Numbers(FrustumTangents::RANGE)),
    FieldSpec::new("orthographic", Bool),
    FieldSpec::number("orthographic_height_m", Lens::ORTHOGRAPHIC_HEIGHT_M),
];

const POSE: &[FieldSpec] = &[
    FieldSpec::new("eye", Numbers(-1e12..=1e12)),
    FieldSpec::number("heading", COORDINATE),
    FieldSpec::number("pitch", -90.0..=90.0),
    FieldSpec::number("roll", -360.0..=360.0).with_default(DefaultValue::Number(0.0)),
];

pub(super) const MACHINE: &[FieldSpec] = &[
    FieldSpec::number("error_px", MachineSettings::ERROR_PX),
    FieldSpec::new("memory_mib", Integer(MachineSettings::MEMORY_MIB)),
    FieldSpec::number("frame_ms", MachineSettings::FRAME_MS),
    FieldSpec::new("renderer", Choice(&["auto", "cpu", "gpu"])),
];

/// The fields of a view and of the machine's settings, which are those that `--set view.KEY` can name.
pub fn view_fields() -> impl Iterator<Item = &'static FieldSpec> {
    [VIEW, LENS, MACHINE].into_iter().flatten().filter(|spec| !spec.is_hidden_from_settings)
}
