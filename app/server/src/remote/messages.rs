//! The text messages of version 1 of the protocol, and the limits on those that a page sends.

use glam::{DVec2, DVec3, UVec2};
use serde::{Deserialize, Serialize};

use super::camera::PageCamera;
use super::scene_summary::SceneSummary;

pub const MAX_MESSAGE_BYTES: usize = 32 << 10;
const MAX_SIDE_PX: u32 = 16_384;
const MAX_HIDDEN: usize = 1000;
const MAX_MEASURED_POINTS: usize = 64;

/// Names and their values, as text.
pub type TextRows = Vec<(String, String)>;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum PageMessage {
    View(ViewRequest),
    /// The page has handled the oldest message that it has not acknowledged yet.
    Ack,
    /// Asks what is at a pixel of the last view.
    Identify {
        serial: u32,
        pixel: DVec2,
    },
    /// Asks for the length of a line, whose points are in scene coordinates.
    Measure {
        serial: u32,
        points: Vec<DVec2>,
    },
}

/// All that the server knows of a visitor.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ViewRequest {
    pub serial: u32,
    /// In CSS pixels, which are the unit of line widths and label sizes.
    pub size: UVec2,
    pub pixel_ratio: f64,
    /// `None` asks for the opening view.
    pub camera: Option<PageCamera>,
    /// The ids of the switches that are off.
    pub hidden: Vec<String>,
    pub is_moving: bool,
}

impl Default for ViewRequest {
    fn default() -> Self {
        let size = UVec2::new(1280, 800);
        Self { serial: 0, size, pixel_ratio: 1.0, camera: None, hidden: Vec::new(), is_moving: true }
    }
}

impl PageMessage {
    /// The error is short, and repeats nothing of the message.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if text.len() > MAX_MESSAGE_BYTES {
            return Err("the message is too long");
        }
        let message: Self = serde_json::from_str(text).map_err(|_| "the message is not one of this protocol")?;
        if message.is_valid() { Ok(message) } else { Err("a value of the message is out of range") }
    }

    fn is_valid(&self) -> bool {
        match self {
            Self::View(view) => {
                view.size.to_array().iter().all(|side| (1..=MAX_SIDE_PX).contains(side))
                    && (0.1..=10.0).contains(&view.pixel_ratio)
                    && view.camera.is_none_or(|camera| camera.is_valid())
                    && view.hidden.len() <= MAX_HIDDEN
            }
            Self::Ack => true,
            Self::Identify { pixel, .. } => pixel.abs().max_element() <= MAX_SIDE_PX.into(),
            Self::Measure { points, .. } => (2..=MAX_MEASURED_POINTS).contains(&points.len()),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerMessage {
    Scene(Box<SceneSummary>),
    Legend {
        entries: Vec<PageLegendEntry>,
        credits: String,
        caveat: Option<String>,
    },
    Place(PlaceAnswer),
    Distance {
        serial: u32,
        line: Vec<DVec3>,
        figures: TextRows,
        remarks: Vec<String>,
    },
    /// Keeps an idle connection open, and measures its round trip.
    Ping,
}

#[derive(Serialize)]
pub struct PageLegendEntry {
    pub title: Option<String>,
    pub symbol: &'static str,
    pub rows: Vec<([u8; 3], String)>,
}

#[derive(Default, Serialize)]
pub struct PlaceAnswer {
    pub serial: u32,
    /// The point of the terrain or of an object. `None` in the sky.
    pub point: Option<DVec3>,
    pub ground_m: Option<f64>,
    pub position: TextRows,
    /// The name of the layer or the item that is there.
    pub title: Option<String>,
    pub attributes: TextRows,
}

/// Why the server closes a WebSocket. The number is its close code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CloseCause {
    BadMessage = 4000,
    Full = 4001,
    NoDevice = 4002,
    TimedOut = 4003,
    NoScene = 4004,
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn view() -> Value {
        let camera = json!({
            "eye": [1, 2, 3], "heading": 10, "pitch": -20, "roll": 0, "fov": 45, "shift": [0, 0],
            "orthographic_height_m": null, "exaggeration": 1,
        });
        json!({
            "type": "view", "serial": 7, "size": [390, 844], "pixel_ratio": 3, "camera": camera,
            "hidden": ["layer2"], "is_moving": false, "from_a_later_version": true,
        })
    }

    #[test]
    fn each_kind_of_message_is_read() {
        let parse = |message: Value| PageMessage::parse(&message.to_string()).unwrap();
        let PageMessage::View(request) = parse(view()) else { panic!() };
        assert_eq!((request.serial, request.size.y, request.camera.unwrap().eye.z), (7, 844, 3.0));
        assert_eq!(parse(json!({ "type": "ack" })), PageMessage::Ack);
        let identify = json!({ "type": "identify", "serial": 1, "pixel": [4, 5] });
        assert_eq!(parse(identify), PageMessage::Identify { serial: 1, pixel: DVec2::new(4.0, 5.0) });
    }

    #[test]
    fn a_value_out_of_range_is_refused() {
        let changes = [
            ("/size", json!([0, 100])),
            ("/size", json!([100_000, 100])),
            ("/pixel_ratio", json!(0)),
            ("/hidden", json!(vec!["x"; 1001])),
            ("/camera/eye", json!([1e300, 0, 0])),
            ("/camera/eye", json!([null, 0, 0])),
            ("/camera/pitch", json!(91)),
            ("/camera/heading", json!("NaN")),
            ("/camera/fov", json!(180)),
            ("/camera/shift", json!([0, 11])),
            ("/camera/orthographic_height_m", json!(-1)),
            ("/camera/exaggeration", json!(0)),
        ];
        for (pointer, value) in changes {
            let mut message = view();
            *message.pointer_mut(pointer).unwrap() = value;
            assert!(PageMessage::parse(&message.to_string()).is_err(), "{pointer}");
        }
        for count in [1, 65] {
            let measure = json!({ "type": "measure", "serial": 1, "points": vec![[0, 0]; count] });
            assert!(PageMessage::parse(&measure.to_string()).is_err());
        }
    }

    #[test]
    fn a_mutated_view_is_refused_or_has_a_finite_projection() {
        let mut random = fastrand::Rng::with_seed(15);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let mut text = view().to_string();
            let index = random.usize(..text.len());
            let patch = random.choice(["9", "-", "e9", "e-300", "e999", ".", "0", "null", "[", "\""]).unwrap();
            text.replace_range(index..index + random.usize(..2), patch);
            if let Ok(PageMessage::View(ViewRequest { camera: Some(camera), size, .. })) = PageMessage::parse(&text) {
                let viewpoint = camera.viewpoint(&Default::default(), size);
                assert!(viewpoint.pixel_ray(DVec2::ZERO).at(1.0).is_finite(), "{text}");
                accepted += 1;
            }
        }
        assert!(accepted > 100);
    }
}
