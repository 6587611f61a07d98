//! The budget: which bytes of a piece to fetch next, and what they are worth.
//!
//! A range is worth the error that it removes, times the area of the picture that shows that error, for each of its
//! bytes. Errors are in multiples of what the view would accept, so heights, imagery and models compete on equal terms.
//! The client always fetches the range of greatest worth, which is the greedy solution of the knapsack problem.

use std::ops::Range;

use escarp_tiles::Need;
use escarp_tiles::coding::CodingError;

use super::Piece;
use super::link::LinkEstimate;

/// The error that is assumed where a tile is missing, and its parent is drawn.
const MISSING_TILE_ERROR: f32 = 16.0;
/// A tile replaces its parent only once its texels' error is within this factor of the parent's. Otherwise the picture
/// would blur for a moment as the camera came nearer.
const PARENT_ERROR_FACTOR: f32 = 2.0;
/// No tile waits for a lower error than this before it replaces its parent, in steps of a byte.
const SHARP_TEXEL_RMS: f32 = 12.0;
/// A tile is made exact without need only if that takes the link less time than this.
const MAX_EXACT_SECS: f64 = 0.05;
/// A request is at least this long where more is needed, since its headers cost about 500 bytes.
const MIN_REQUEST_BYTES: usize = 4096;
/// The length of the first request for a tile, if its parent suggests no more.
const FIRST_REQUEST_BYTES: usize = 2048;
/// About this many requests share the link's window.
const REQUESTS_PER_WINDOW: usize = 6;

/// A piece that is needed, and what has arrived of it.
#[derive(Clone, Copy)]
pub struct NeededPiece<'a> {
    pub piece: &'a Piece,
    /// What has arrived of the piece's parent.
    pub parent: Option<&'a Piece>,
    pub need: Need,
    pub link: &'a LinkEstimate,
}

/// The next bytes of a piece.
#[derive(Clone, Debug, PartialEq)]
pub struct RangeChoice {
    pub range: Range<usize>,
    pub worth: f32,
}

impl NeededPiece<'_> {
    /// Whether enough has arrived to draw the piece in place of its parent.
    pub fn is_usable(self) -> bool {
        self.piece.meets(self.usable_tolerance())
    }

    /// Whether nothing more should be fetched.
    pub fn is_sufficient(self) -> bool {
        self.is_usable() && self.piece.meets(self.tolerance())
    }

    /// `None` if the piece is sufficient.
    pub fn next_range(self) -> Option<RangeChoice> {
        let start = self.piece.bytes().len();
        let request_bytes = (self.link.window_bytes() / REQUESTS_PER_WINDOW).max(MIN_REQUEST_BYTES);
        let length_of =
            |piece: &Piece| piece.length_for(self.usable_tolerance()).max(piece.length_for(self.tolerance()));
        let Some(needed_length) = length_of(self.piece) else {
            // The head says where the layers end. Until it has arrived, the parent's is the best guess.
            let unlimited = (self.need.tolerance.max == 0.0).then_some(request_bytes);
            let guess = unlimited.or(self.parent.and_then(length_of)).unwrap_or(0);
            let length = guess.clamp(FIRST_REQUEST_BYTES, request_bytes);
            let worth = self.need.area_px * MISSING_TILE_ERROR / length as f32;
            return Some(RangeChoice { range: start..start + length, worth });
        };
        let layers = self.piece.table().iter().filter(|layer| (start + 1..=needed_length).contains(&layer.end));
        let last =
            layers.clone().take_while(|layer| layer.end - start <= request_bytes).last().or(layers.clone().next())?;
        let error_now = match self.piece.error() {
            Some(error) if self.is_usable() => self.error_ratio(error),
            _ => MISSING_TILE_ERROR + self.error_ratio(last.error),
        };
        // A layer that removes little may be followed by one that removes much.
        let worths = layers.map(|layer| (error_now - self.error_ratio(layer.error)) / (layer.end - start) as f32);
        let range = start..last.end.min(start + self.link.window_bytes());
        Some(RangeChoice { range, worth: self.need.area_px * worths.fold(0.0, f32::max) })
    }

    /// An error in multiples of the need's tolerance. Any error that does not show counts as 1.
    fn error_ratio(self, error: CodingError) -> f32 {
        let tolerance = self.need.tolerance;
        if tolerance == CodingError::EXACT {
            return if error == tolerance { 1.0 } else { MISSING_TILE_ERROR };
        }
        (error.max / tolerance.max).max(error.texel_rms / tolerance.texel_rms).clamp(1.0, 1e6)
    }

    fn usable_tolerance(self) -> CodingError {
        let parent_rms = self.parent.and_then(Piece::error).map_or(f32::INFINITY, |error| error.texel_rms);
        let texel_rms = (PARENT_ERROR_FACTOR * parent_rms).max(SHARP_TEXEL_RMS);
        let is_drawn = self.need.tolerance.texel_rms.is_finite();
        let texel_rms = if is_drawn { texel_rms.max(self.need.tolerance.texel_rms) } else { texel_rms };
        CodingError { texel_rms, ..CodingError::ANY }
    }

    fn tolerance(self) -> CodingError {
        let is_quick = |length: usize| (length as f64) < self.link.bandwidth() * MAX_EXACT_SECS;
        let goes_to_exact = self.need.prefers_exact && self.piece.total_length().is_some_and(is_quick);
        if goes_to_exact { CodingError::EXACT } else { self.need.tolerance }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::super::piece::tests::{ID, piece};
    use super::*;

    const LAYERS: [(usize, f32); 4] = [(2000, 27.0), (6000, 9.0), (18_000, 3.0), (54_000, 0.0)];

    fn prefix(layer_count: usize) -> Piece {
        let whole = piece(ID, &LAYERS);
        Piece::from_bytes(ID, &whole.bytes()[..whole.table()[layer_count - 1].end]).unwrap()
    }

    fn need(max: f32, area_px: f32) -> Need {
        Need::new(CodingError { max, ..CodingError::ANY }, area_px)
    }

    fn next(piece: &Piece, need: Need, link: &LinkEstimate) -> Option<RangeChoice> {
        NeededPiece { piece, parent: None, need, link }.next_range()
    }

    #[test]
    fn bytes_go_where_they_remove_the_most_error_on_screen() {
        let link = LinkEstimate::default();
        let worth = |layer_count, need| next(&prefix(layer_count), need, &link).unwrap().worth;
        assert!(worth(1, need(1.0, 100.0)) > worth(2, need(1.0, 100.0)), "the coarser of two equal tiles");
        assert!(worth(1, need(1.0, 100.0)) > worth(1, need(4.0, 100.0)), "the nearer");
        assert!(worth(2, need(1.0, 10_000.0)) > worth(1, need(1.0, 100.0)), "the much larger");
    }

    #[test]
    fn nothing_is_fetched_beyond_the_layer_that_meets_the_need() {
        let link = LinkEstimate::default();
        assert_eq!(next(&prefix(1), need(10.0, 1.0), &link).unwrap().range.end, prefix(2).bytes().len());
        assert_eq!(next(&prefix(2), need(10.0, 1.0), &link), None);
    }

    #[test]
    fn a_resting_view_goes_on_to_the_exact_tile_only_on_a_fast_link() {
        let mut resting = need(10.0, 1.0);
        resting.prefers_exact = true;
        let mut link = LinkEstimate::default();
        assert_eq!(next(&prefix(2), resting, &link), None);
        let now = Instant::now();
        let transfer = link.start(1 << 20, now);
        link.finish(&transfer, 1 << 20, now + Duration::from_millis(50));
        assert_eq!(next(&prefix(2), resting, &link).unwrap().range.end, prefix(4).bytes().len());
    }
}
