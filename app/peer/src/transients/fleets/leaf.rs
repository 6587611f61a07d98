//! The encoding of a few objects that are near each other. Each is written as its difference from the one before, which
//! takes about 11 bytes. Lengths are rounded to a centimetre, and headings to 0.02°.

use escarp_engine::MovingObject;
use escarp_scene::Color;
use glam::{DVec3, I64Vec3};
use serde::{Deserialize, Serialize};

use crate::network::LinkError;
use crate::transients::messages::encode;

pub(super) const MAX_LEAF_OBJECTS: usize = 16;
const MAX_LEAF_BYTES: usize = 32 * MAX_LEAF_OBJECTS;
const STEPS_PER_M: f64 = 100.0;
/// The most that fits in two bytes of a variable-length integer.
const STEPS_PER_TURN: f32 = 16_384.0;

#[derive(Serialize, Deserialize)]
struct CodedObject {
    id: u32,
    /// From the object before, or from the origin.
    offset: [i64; 3],
    heading: u16,
    look: LookChange,
}

#[derive(Serialize, Deserialize)]
enum LookChange {
    None,
    Color(Option<[u8; 3]>),
    ScaleAndColor(f32, Option<[u8; 3]>),
}

/// An object's position and height, in whole steps.
pub(super) fn rounded_place(object: &MovingObject) -> I64Vec3 {
    (object.position.extend(object.height_m.into()) * STEPS_PER_M).round().as_i64vec3()
}

pub(super) fn encode_leaf<'a>(objects: impl Iterator<Item = &'a MovingObject>) -> Vec<u8> {
    let mut previous = MovingObject::new(0, glam::DVec2::ZERO);
    let code = |object: &MovingObject| {
        let before = std::mem::replace(&mut previous, *object);
        let color = object.color.map(|color| color.0);
        CodedObject {
            id: object.id,
            offset: (rounded_place(object) - rounded_place(&before)).into(),
            heading: ((object.heading.rem_euclid(360.0) / 360.0 * STEPS_PER_TURN).round() % STEPS_PER_TURN) as u16,
            look: match (object.scale == before.scale, object.color == before.color) {
                (true, true) => LookChange::None,
                (true, false) => LookChange::Color(color),
                (false, _) => LookChange::ScaleAndColor(object.scale, color),
            },
        }
    };
    encode(&objects.map(code).collect::<Vec<_>>())
}

/// Fails unless there is at least one object, and every one is valid.
pub(super) fn decode_leaf(bytes: &[u8]) -> Result<Vec<MovingObject>, LinkError> {
    if bytes.len() > MAX_LEAF_BYTES {
        return Err(LinkError::TooLarge);
    }
    let coded = postcard::from_bytes::<Vec<CodedObject>>(bytes).ok();
    let coded = coded.filter(|coded| (1..=MAX_LEAF_OBJECTS).contains(&coded.len())).ok_or(LinkError::Damaged)?;
    let mut place = I64Vec3::ZERO;
    let mut object = MovingObject::new(0, glam::DVec2::ZERO);
    let decode = |CodedObject { id, offset, heading, look }| {
        place = place.saturating_add(offset.into());
        let place_m: DVec3 = place.as_dvec3() / STEPS_PER_M;
        object.id = id;
        object.position = place_m.truncate();
        object.height_m = place_m.z as f32;
        object.heading = f32::from(heading) * 360.0 / STEPS_PER_TURN;
        match look {
            LookChange::None => {}
            LookChange::Color(color) => object.color = color.map(Color),
            LookChange::ScaleAndColor(scale, color) => (object.scale, object.color) = (scale, color.map(Color)),
        }
        object.check().map(|()| object).map_err(|_| LinkError::Damaged)
    };
    coded.into_iter().map(decode).collect()
}
