//! Converts a field's value between its form in a project file and its form in loro.

use escarp_scene::Value;
use loro::LoroValue;

/// No field is nested deeper.
const MAX_DEPTH: usize = 6;

/// A field that has been unset is null, so that it stays apart from one that has its default.
pub(super) fn to_loro(value: Option<&Value>) -> LoroValue {
    match value {
        None => LoroValue::Null,
        Some(&Value::Boolean(value)) => value.into(),
        Some(&Value::Integer(value)) => value.into(),
        Some(&Value::Float(value)) => value.into(),
        Some(Value::String(text)) => text.as_str().into(),
        Some(Value::Datetime(time)) => time.to_string().into(),
        Some(Value::Array(values)) => {
            LoroValue::List(values.iter().map(|value| to_loro(Some(value))).collect::<Vec<_>>().into())
        }
        Some(Value::Table(table)) => {
            LoroValue::Map(table.iter().map(|(key, value)| (key.clone(), to_loro(Some(value)))).collect())
        }
    }
}

/// `None` for null, and for anything that no field can hold.
pub(super) fn from_loro(value: &LoroValue) -> Option<Value> {
    convert(value, MAX_DEPTH)
}

fn convert(value: &LoroValue, depth_left: usize) -> Option<Value> {
    let inner = |value| convert(value, depth_left.checked_sub(1)?);
    Some(match value {
        &LoroValue::Bool(value) => value.into(),
        &LoroValue::I64(value) => value.into(),
        &LoroValue::Double(value) => value.into(),
        LoroValue::String(text) => text.as_str().into(),
        LoroValue::List(values) => Value::Array(values.iter().map(inner).collect::<Option<_>>()?),
        LoroValue::Map(map) => {
            Value::Table(map.iter().map(|(key, value)| Some((key.clone(), inner(value)?))).collect::<Option<_>>()?)
        }
        LoroValue::Null | LoroValue::Binary(_) | LoroValue::Container(_) => return None,
    })
}
