//! Many numbers in a message: as a JSON list, or packed as `{"float64": BASE64}`, which is much quicker to write and
//! to read. Packed numbers are little-endian.

use data_encoding::BASE64;
use glam::DVec2;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{RpcCode, RpcResult};
use crate::rpc::object;

const FORMS: &str = r#"give a number, a list of numbers, a list of [x, y], or {"float64": BASE64}"#;

#[derive(Default, Deserialize)]
#[serde(try_from = "Value")]
pub struct NumberArray {
    pub values: Vec<f64>,
    pub is_packed: bool,
}

impl TryFrom<Value> for NumberArray {
    type Error = &'static str;

    fn try_from(json: Value) -> Result<Self, Self::Error> {
        let values = match &json {
            Value::Array(pairs) if pairs.first().is_some_and(Value::is_array) => {
                let pair = |pair: &Value| match pair.as_array()?.as_slice() {
                    [x, y] => Some([x.as_f64()?, y.as_f64()?]),
                    _ => None,
                };
                pairs.iter().map(pair).collect::<Option<Vec<_>>>().map(Vec::into_flattened)
            }
            Value::Array(numbers) => numbers.iter().map(Value::as_f64).collect(),
            Value::Object(members) if members.len() == 1 => {
                members.iter().find_map(|(kind, text)| unpack(kind, &BASE64.decode(text.as_str()?.as_bytes()).ok()?))
            }
            number => number.as_f64().map(|number| vec![number]),
        };
        Ok(Self { values: values.ok_or(FORMS)?, is_packed: json.is_object() })
    }
}

impl NumberArray {
    /// The numbers as X and Y in turn. `name` is that of the parameter.
    pub fn to_points(&self, name: &str) -> RpcResult<Vec<DVec2>> {
        match self.values.as_chunks() {
            (pairs, []) => Ok(pairs.iter().copied().map(DVec2::from).collect()),
            _ => Err(RpcCode::InvalidParams.error(format!("{name}: each point needs an X and a Y"))),
        }
    }
}

fn unpack(kind: &str, bytes: &[u8]) -> Option<Vec<f64>> {
    fn each<const N: usize>(bytes: &[u8], read: fn([u8; N]) -> f64) -> Option<Vec<f64>> {
        let (numbers, rest) = bytes.as_chunks();
        rest.is_empty().then(|| numbers.iter().copied().map(read).collect())
    }
    match kind {
        "float64" => each(bytes, f64::from_le_bytes),
        "float32" => each(bytes, |bytes| f32::from_le_bytes(bytes).into()),
        _ => None,
    }
}

pub fn pack_f64(values: impl IntoIterator<Item = f64>) -> Value {
    object([("float64", to_base64(&values.into_iter().flat_map(f64::to_le_bytes).collect::<Vec<_>>()))])
}

pub fn pack_f32(values: impl IntoIterator<Item = f32>) -> Value {
    object([("float32", to_base64(&values.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>()))])
}

pub fn to_base64(bytes: &[u8]) -> Value {
    BASE64.encode(bytes).into()
}
