//! Adds the label anchors of features to the index.

use escarp_core::{Rect, Result};
use escarp_scene::Altitude;
use glam::DVec3;

use super::{PrimitiveIndexBuilder, SharedAttributes, length};
use crate::vector::primitives::LabelAnchor;

/// The approximate distance between the label anchors along a line.
const LABEL_SPACING_M: f64 = 400.0;

impl PrimitiveIndexBuilder<'_> {
    /// Adds a label anchor, if the feature has label text.
    pub(super) fn add_label(
        &mut self,
        shared: &SharedAttributes,
        position: DVec3,
        rank: f64,
        is_raised: bool,
    ) -> Result<()> {
        let Some(text) = shared.label.map(trim_float_noise) else { return Ok(()) };
        self.problems.sample_label(&text);
        let mut primitive = shared.with_shape(LabelAnchor { position, text, rank: rank as f32, is_raised });
        primitive.altitude =
            if shared.altitude == Altitude::Absolute { Altitude::Absolute } else { Altitude::AboveGround };
        self.labels.put(Rect::bounding([position.truncate()]), 0.0, &primitive)
    }

    /// Adds evenly spaced label anchors along a line. The midpoint has the highest rank, then the quarter points, then
    /// the eighths, and so on. More labels therefore appear as the camera approaches.
    pub(super) fn add_labels_along(&mut self, shared: &SharedAttributes, points: &[DVec3]) -> Result<()> {
        let length_m = if shared.label.is_some() { length(points) } else { return Ok(()) };
        let count = ((length_m / LABEL_SPACING_M) as u32).clamp(2, 256).next_power_of_two();
        let mut segments = points.windows(2).peekable();
        let mut passed_m = 0.0;
        for index in 1..count {
            let along_m = length_m * f64::from(index) / f64::from(count);
            while let Some(ends) = segments.next_if(|ends| passed_m + length(ends) < along_m) {
                passed_m += length(ends);
            }
            let Some(ends) = segments.peek() else { break };
            let rank = length_m * f64::from(1 << index.trailing_zeros()) / f64::from(count);
            self.add_label(shared, ends[0].move_towards(ends[1], along_m - passed_m), rank, false)?;
        }
        Ok(())
    }
}

/// Rounds a numeric label with many decimals to about seven digits. Such decimals are usually noise from a
/// single-precision value. Other labels are returned unchanged.
fn trim_float_noise(label: &str) -> String {
    let has_noise = label.split_once('.').is_some_and(|(integer, decimals)| integer.len() < 7 && decimals.len() > 8);
    label.parse::<f32>().ok().filter(|_| has_noise).map_or_else(|| label.to_owned(), |number| number.to_string())
}
