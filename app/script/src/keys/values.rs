//! A field's value as a script writes it. That is its value in a project file, except that positions are in the
//! script's coordinates, and that a layer or a mast is referred to by its name.

use escarp_scene::fields::FieldType;
use escarp_scene::{CameraPose, Document, FieldSpec, ItemId, LayerId, MachineSettings, Placement, ViewState};
use glam::{DVec2, DVec3};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use toml::Table;

use super::{EntryList, KeyOwner};
use crate::arrays::NumberArray;
use crate::coordinates::Coordinates;
use crate::error::{RpcCode, RpcResult};

pub fn view_table(view: &ViewState, machine: MachineSettings) -> Table {
    let mut table = Table::try_from(view).unwrap_or_default();
    table.extend(Table::try_from(machine).unwrap_or_default());
    table
}

/// The fields of a section or an entry that have a value or a default. An entry also gets its `key`.
pub fn record_to_json(owner: KeyOwner, fields: &Table, document: &Document, coordinates: &Coordinates) -> Value {
    let member = |spec: &FieldSpec| (spec.key.into(), field_to_json(spec, fields.get(spec.key), document, coordinates));
    let members = owner.field_specs(document).into_iter().map(member);
    let mut record: Map<_, _> = members.filter(|(_, value)| !value.is_null()).collect();
    if record.contains_key("id") {
        record.insert("key".into(), owner.key(document).into());
    }
    record.into()
}

/// A field that is not set gives its default, or null.
pub fn field_to_json(
    spec: &FieldSpec,
    value: Option<&toml::Value>,
    document: &Document,
    coordinates: &Coordinates,
) -> Value {
    let Some(value) = value.cloned().or(spec.default.map(Into::into)) else { return Value::Null };
    let id = || u32::try_from(value.as_integer()?).ok();
    let converted = match (spec.key, &spec.field_type) {
        (_, FieldType::Layer) => id().and_then(|id| Some(json!(document.layer(LayerId(id))?.name))),
        (_, FieldType::Mast) => id().and_then(|id| Some(json!(document.item(ItemId(id))?.name))),
        ("points", _) => value.clone().try_into().ok().map(|points| json!(coordinates.all_to_script(points))),
        ("place", _) => value.clone().try_into().ok().map(|place| json!(coordinates.to_script(place))),
        ("camera", _) => value.clone().try_into().ok().map(|pose| json!(coordinates.pose_to_script(pose))),
        ("placements", _) => coordinates.to_other_base().and_then(|base| {
            let mut placements: Vec<Placement> = value.clone().try_into().ok()?;
            let in_scene = placements.iter().map(|placement| base.to_scene(placement.at.into())).collect();
            let places = coordinates.all_to_script(in_scene);
            placements.iter_mut().zip(places).for_each(|(placement, at)| placement.at = at.into());
            Some(json!(placements))
        }),
        // JSON has no NaN and no infinity, and a raster's nodata value may be either.
        _ => {
            value.as_float().filter(|number| !number.is_finite()).map(|number| number.to_string().to_lowercase().into())
        }
    };
    converted.unwrap_or_else(|| json!(value))
}

/// Null unsets the field. The value's type and range are checked when it is applied.
pub fn field_from_json(
    spec: &FieldSpec,
    json: Value,
    document: &Document,
    coordinates: &Coordinates,
) -> RpcResult<Option<toml::Value>> {
    let key = spec.key;
    let id_of = |list: EntryList, name| to_toml(key, list.find_by_name(document, name)?.id());
    let value = match (key, &spec.field_type, &json) {
        (_, _, Value::Null) => return Ok(None),
        (_, FieldType::Layer, Value::String(name)) => id_of(EntryList::Layers, name),
        (_, FieldType::Mast, Value::String(name)) => id_of(EntryList::Items, name),
        ("nodata", _, Value::String(text)) => {
            text.parse::<f64>().map_or_else(|_| to_toml(key, text), |number| Ok(number.into()))
        }
        ("points", ..) => {
            let points = from_json::<NumberArray>(key, json)?.to_points(key)?;
            to_toml(key, if points.is_empty() { points } else { coordinates.all_to_scene(&points)? })
        }
        ("place", _, Value::Array(numbers)) if numbers.len() == 2 => {
            let place = coordinates.to_scene(from_json::<DVec2>(key, json)?.extend(0.0))?;
            to_toml(key, place.with_z(coordinates.ground_height_m(place)?))
        }
        ("place", ..) => to_toml(key, coordinates.to_scene(from_json::<DVec3>(key, json)?)?),
        ("camera", ..) => to_toml(key, coordinates.pose_to_scene(from_json::<CameraPose>(key, json)?)?),
        ("placements", ..) => {
            let mut placements: Vec<Placement> = from_json(key, json)?;
            if let Some(base) = coordinates.to_other_base() {
                let places: Vec<_> = placements.iter().map(|placement| placement.at.into()).collect();
                let in_scene = coordinates.all_to_scene(&places)?;
                placements.iter_mut().zip(in_scene).for_each(|(placement, at)| placement.at = base.to_map(at).into());
            }
            to_toml(key, placements)
        }
        _ => from_json(key, json),
    };
    value.map(Some)
}

fn from_json<T: DeserializeOwned>(key: &str, json: Value) -> RpcResult<T> {
    serde_json::from_value(json).map_err(|error| RpcCode::InvalidValue.error(format!("cannot set {key}: {error}")))
}

fn to_toml(key: &str, value: impl Serialize) -> RpcResult<toml::Value> {
    toml::Value::try_from(value).map_err(|error| RpcCode::InvalidValue.error(format!("cannot set {key}: {error}")))
}
