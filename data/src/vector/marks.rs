//! What features become, in scene coordinates.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use crate::scene::{Altitude, Symbol};

#[derive(Serialize, Deserialize)]
pub struct Mark<T> {
    /// The feature's place among those that pass the filter.
    pub row: u32,
    /// The feature's own, or the legend's for it.
    pub color: Option<[u8; 3]>,
    pub altitude: Altitude,
    pub shape: T,
}

/// Part of a line; or a dot, if it has one point.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub points: Vec<DVec3>,
    /// The length of the line before it.
    pub along_m: f64,
    pub is_outline: bool,
}

/// Filled by the even-odd rule.
#[derive(Serialize, Deserialize)]
pub struct Area {
    pub rings: Vec<Vec<DVec2>>,
    pub is_hatch: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Tag {
    pub at: DVec3,
    pub text: String,
    /// The greater of two that collide is shown.
    pub rank: f32,
    /// Whether the text stands over its place, and not on it.
    pub is_raised: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Solid {
    /// The middle of its base.
    pub at: DVec3,
    pub form: Form,
}

#[derive(Serialize, Deserialize)]
pub enum Form {
    /// A model with no height has its own. The heading is clockwise from the frame's y axis.
    Symbol {
        symbol: Symbol,
        height_m: Option<f64>,
        heading: f64,
    },
    Footprint {
        rings: Vec<Vec<DVec2>>,
        height_m: f64,
    },
    /// Polygons, each with its holes.
    Faces(Vec<Vec<Vec<DVec3>>>),
}

/// A number from 0 to 1 that looks random, and depends only on a place. It varies what no field decides.
pub fn luck(at: DVec2, salt: u64) -> f64 {
    let decimetres = (at * 10.0).round().as_i64vec2().to_array();
    (twox_hash::XxHash3_64::oneshot_with_seed(salt, bytemuck::bytes_of(&decimetres)) >> 11) as f64
        / (1_u64 << 53) as f64
}
