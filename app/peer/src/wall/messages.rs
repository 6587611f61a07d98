//! What the screens of a wall say. Each message is signed by its screen, so that the peers between cannot change it.

use std::sync::Arc;

use escarp_engine::wall::{WallCamera, WallLabel, WallStage, is_moving_quality};
use escarp_plan::{Quality, QualityCuts};
use glam::{DVec3, UVec2};
use iroh::{EndpointId, SecretKey, Signature};
use serde::{Deserialize, Serialize};

use crate::keys::SceneKeys;
use crate::network::LinkError;
use crate::transients::{CodedView, PersonView};

pub(super) const MAX_SIGNED_BYTES: usize = 256 << 10;
/// A label has at most 121 letters, of at most four bytes each.
const MAX_LABEL_BYTES: usize = 484;
/// A label takes at most this many bytes besides its text.
const LABEL_OVERHEAD_BYTES: usize = 32;
/// No place in a scene is farther from its origin.
const MAX_COORDINATE_M: f64 = 1e12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum WallMessage {
    /// From the coordinator to every screen: the labels of the frames that follow.
    Labels(Vec<WallLabel>),
    /// From the coordinator to every screen.
    Order(WallOrder),
    /// From a screen to the coordinator that is named.
    Report(EndpointId, ScreenReport),
}

/// Shows one frame, and begins the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct WallOrder {
    /// Rises with each new coordinator.
    pub term: u64,
    /// A screen that has drawn this frame, or an earlier one, shows it now.
    pub shown: u64,
    pub frame: FrameOrder,
    pub shape: WallShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct FrameOrder {
    pub number: u64,
    pub stage: WallStage,
    pub camera: SentCamera,
    pub quality: SentQuality,
    /// How many of the scene's edits the frame shows.
    pub edit_count: u64,
}

/// What the screens of a wall must have been given alike. It is only compared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct WallShape {
    pub grid: UVec2,
    pub wall_size: UVec2,
    pub scale_bits: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ScreenReport {
    /// The last frame that the screen has begun, and the last that it has finished.
    pub begun: u64,
    pub ready: u64,
    /// How long its last moving frame took.
    pub moving_ms: u32,
    /// The quality at which it could keep up its frame rate.
    pub quality: SentQuality,
    /// Since it began that frame: its scene has changed, or tiles have arrived.
    pub has_changed: bool,
    pub has_new_tiles: bool,
    pub lacks_tiles: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SentCamera(CodedView);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SentQuality {
    pixel_size: u32,
    error_px: f64,
    taps: u32,
    light_stride: u32,
    spares_detail_textures: bool,
    spares_object_shadows: bool,
    object_halvings: u8,
    crowded_lines: u8,
}

impl SentCamera {
    /// `None` if a screen would refuse the camera.
    pub fn new(WallCamera { pose, lens, exaggeration }: WallCamera) -> Option<Self> {
        Some(Self(PersonView { pose, lens, exaggeration, aspect: 1.0 }.into())).filter(Self::is_valid)
    }

    pub fn to_camera(self) -> WallCamera {
        let PersonView { pose, lens, exaggeration, .. } = self.0.into();
        WallCamera { pose, lens, exaggeration }
    }

    fn is_valid(&self) -> bool {
        PersonView::from(self.0).is_valid()
    }
}

impl From<Quality> for SentQuality {
    fn from(Quality { pixel_size, error_px, taps, light_stride, spared, .. }: Quality) -> Self {
        Self {
            pixel_size,
            error_px,
            taps,
            light_stride,
            spares_detail_textures: spared.detail_textures,
            spares_object_shadows: spared.object_shadows,
            object_halvings: spared.object_halvings,
            crowded_lines: spared.crowded_lines,
        }
    }
}

impl From<SentQuality> for Quality {
    fn from(sent: SentQuality) -> Self {
        let SentQuality { pixel_size, error_px, taps, light_stride, object_halvings, crowded_lines, .. } = sent;
        let (detail_textures, object_shadows) = (sent.spares_detail_textures, sent.spares_object_shadows);
        let spared = QualityCuts { surfels: true, detail_textures, object_shadows, object_halvings, crowded_lines };
        Self { pixel_size, error_px, taps, light_stride, spared, samples: 1, rays_per_tile: 0 }
    }
}

fn is_in_scene(point: DVec3) -> bool {
    point.abs().cmple(DVec3::splat(MAX_COORDINATE_M)).all()
}

fn is_valid_label(label: &WallLabel) -> bool {
    is_in_scene(label.anchor) && label.text.len() <= MAX_LABEL_BYTES && (0.5..=1000.0).contains(&label.size_px)
}

/// The labels that one message can hold. They are in the order of their priority.
pub(super) fn sendable_labels(labels: &[WallLabel]) -> Arc<[WallLabel]> {
    let mut bytes = LABEL_OVERHEAD_BYTES;
    let fits = |label: &&WallLabel| {
        bytes += LABEL_OVERHEAD_BYTES + label.text.len();
        bytes <= MAX_SIGNED_BYTES
    };
    labels.iter().filter(|label| is_valid_label(label)).take_while(fits).cloned().collect()
}

impl WallMessage {
    /// A screen's newer message replaces its older one of the same kind.
    pub fn kind(&self) -> std::mem::Discriminant<Self> {
        std::mem::discriminant(self)
    }

    fn is_valid(&self) -> bool {
        match self {
            Self::Labels(labels) => labels.iter().all(is_valid_label),
            Self::Order(WallOrder { frame, .. }) => frame.camera.is_valid() && is_moving_quality(&frame.quality.into()),
            Self::Report(_, report) => is_moving_quality(&report.quality.into()),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SignedWallMessage {
    pub screen: EndpointId,
    /// Rises with each message of that screen.
    pub sequence: u64,
    bytes: Vec<u8>,
    signature: Signature,
}

impl SignedWallMessage {
    pub fn new(message: &WallMessage, sequence: u64, keys: &SceneKeys, own_key: &SecretKey) -> Self {
        let bytes = postcard::to_allocvec(message).expect("a message holds plain values");
        Self::from_bytes(bytes, sequence, keys, own_key)
    }

    pub fn from_bytes(bytes: Vec<u8>, sequence: u64, keys: &SceneKeys, own_key: &SecretKey) -> Self {
        let signature = own_key.sign(signed_hash(keys, sequence, &bytes).as_bytes());
        Self { screen: own_key.public(), sequence, bytes, signature }
    }

    pub fn check(&self, keys: &SceneKeys) -> Result<WallMessage, LinkError> {
        if self.bytes.len() > MAX_SIGNED_BYTES {
            return Err(LinkError::TooLarge);
        }
        let hash = signed_hash(keys, self.sequence, &self.bytes);
        self.screen.verify(hash.as_bytes(), &self.signature).map_err(|_| LinkError::NotAllowed)?;
        postcard::from_bytes(&self.bytes).ok().filter(WallMessage::is_valid).ok_or(LinkError::Damaged)
    }
}

/// The key differs from that of a member's record, so that neither signature can stand for the other.
fn signed_hash(keys: &SceneKeys, sequence: u64, bytes: &[u8]) -> blake3::Hash {
    let key = blake3::derive_key("Escarp 1 wall", keys.scene_id.as_bytes());
    blake3::Hasher::new_keyed(&key).update(&sequence.to_le_bytes()).update(bytes).finalize()
}
