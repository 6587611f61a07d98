//! The line widths and opacities that a file gives single features. Their colours are in the tiles.

/// How one feature's lines are drawn. Where a setting is `None`, the layer's applies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pen {
    pub width_px: Option<f32>,
    pub opacity: Option<f32>,
}

impl Pen {
    pub fn new(width_px: Option<f32>, opacity: Option<f32>) -> Self {
        Self { width_px, opacity }
    }
}

/// The pens of one layer's features.
pub trait FeaturePens: Send + Sync {
    /// The pen of the feature at `row`. It is known once any of the layer's tiles has loaded.
    fn pen(&self, row: u32) -> Pen;

    /// An upper bound on the pens' widths, which is known from the start.
    fn max_width_px(&self) -> f32;
}
