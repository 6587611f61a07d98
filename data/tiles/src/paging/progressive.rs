//! The interface to a source whose tiles arrive over a network, one quality layer after another.
//!
//! No loader thread waits for such a tile. The pager tells the source what its view needs, and the source decides in
//! which order to fetch it. A tile is loaded once enough of it has arrived, and again each time that more arrives.

use std::sync::Arc;

use escarp_core::{Error, Result, TileKey, Wake};

use crate::Tile;
use crate::coding::CodingError;

/// How precise a view needs one tile to be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Need {
    /// The greatest errors that would not show.
    pub tolerance: CodingError,
    /// The area of the picture that depends on the tile, in pixels. It weighs the tile's error against that of others.
    pub area_px: f32,
    /// Whether to continue to the exact tile, if the link is fast enough for that to take little time.
    pub prefers_exact: bool,
}

impl Need {
    /// The need for a tile that is not drawn. Any precision will do, and it is fetched last.
    pub const UNSEEN: Self = Self::new(CodingError::ANY, 1.0);

    pub const fn new(tolerance: CodingError, area_px: f32) -> Self {
        Self { tolerance, area_px, prefers_exact: false }
    }

    /// The need of two parts of a picture together.
    pub fn combined(self, other: Self) -> Self {
        let tolerance = CodingError {
            max: self.tolerance.max.min(other.tolerance.max),
            texel_rms: self.tolerance.texel_rms.min(other.tolerance.texel_rms),
        };
        Self {
            tolerance,
            area_px: self.area_px + other.area_px,
            prefers_exact: self.prefers_exact | other.prefers_exact,
        }
    }
}

/// How much of a tile has arrived.
#[derive(Clone, Debug, PartialEq)]
pub struct Arrival {
    /// Rises as layers arrive. Zero while there is too little to draw.
    pub revision: u32,
    /// Whether the need is met, or there is nothing more to fetch.
    pub is_sufficient: bool,
    /// Why the rest cannot be fetched at present.
    pub failure: Option<Error>,
}

impl Arrival {
    /// The arrival of a tile that is made from both.
    pub fn combined(self, other: Self) -> Self {
        Self {
            revision: if self.revision.min(other.revision) == 0 { 0 } else { self.revision + other.revision },
            is_sufficient: self.is_sufficient && other.is_sufficient,
            failure: self.failure.or(other.failure),
        }
    }
}

/// One view that needs tiles. A source holds it weakly, and forgets its needs when it is dropped.
pub struct Requester {
    /// Called from any thread when an [`Arrival`] may have changed.
    pub on_arrival: Wake,
}

/// A source whose tiles arrive in quality layers. None of these methods waits for the network.
pub trait ProgressiveSource: Send + Sync {
    /// Replaces what `requester` needs of this source.
    fn request(&self, requester: &Arc<Requester>, needs: &[(TileKey, Need)]);

    fn arrival(&self, key: TileKey, need: Need) -> Arrival;

    /// Decodes the layers that have arrived. The tile's [revision](Arrival::revision) must not be zero.
    fn load_arrived(&self, key: TileKey) -> Result<Tile>;
}
