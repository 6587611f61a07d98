//! The style of lines and dots. A stroke has a width and an opacity that decrease where lines are dense.

use bytemuck::{Pod, Zeroable};
use escarp_core::RelativePos;
use escarp_scene::Style;
use escarp_tiles::{OverlayLine, Pen, Segment, VectorContent};
use glam::DVec3;

use crate::FrameRequest;
use crate::terrain::{ResidentTerrain, TerrainBlock};
use crate::viewpoint::Viewpoint;

/// Dense lines become thinner and then fade, so that they cover at most this fraction of the image around them.
const MAX_COVERAGE: f64 = 0.14;
/// The lower limit of the sine of the angle at which terrain is assumed to be seen. Distant terrain is rarely seen at
/// a smaller angle, because its visible slopes face the viewer.
const MIN_VIEW_ANGLE_SINE: f64 = 0.08;
/// The default line width of a CAD drawing. It is thin because a drawing has many lines close together.
const CAD_WIDTH_PX: f64 = 1.4;
/// Replaces `MAX_COVERAGE` for a CAD drawing.
const CAD_MAX_COVERAGE: f64 = 0.5;

/// The resolved style of a layer's or an item's lines and dots. Sizes are in pixels of the rendered image.
#[derive(Clone, Copy)]
pub(super) struct LineStyle {
    color: [u8; 3],
    /// Whether `color` overrides a feature's own colour.
    overrides_color: bool,
    opacity: f64,
    width_px: f64,
    /// The width below which dense lines fade instead of becoming thinner.
    min_width_px: f64,
    /// The maximum fraction of the image that dense lines may cover.
    max_coverage: f64,
    /// If set, lines have this width in the scene, and `width_px` is ignored.
    width_m: Option<f64>,
    /// The length of a dash, or zero for a solid line.
    dash_px: f64,
    /// The diameter of a dot.
    point_px: f64,
    /// A factor on the simplification tolerances. It is above 1 in single-sample frames that have a coarse mesh.
    pub tolerance_scale: f64,
    /// If lines have room for only a fraction f of their width, f^(`thinning` / 2) of the features are drawn.
    thinning: i32,
}

/// A line segment or a dot in screen space. The layout matches `Stroke` in `shaders/lines.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stroke {
    /// For each end: x and y in pixels of the drawn region, the depth, and the distance along the line in metres.
    /// In an orthographic view, the view z in metres replaces the depth.
    pub ends: [[f32; 4]; 2],
    pub width_px: f32,
    /// The length of a dash. Zero means a solid line, and a negative value means a dot.
    pub dash_px: f32,
    /// sRGB, with the opacity as alpha.
    pub color: [u8; 4],
    padding: u32,
}

/// An upper bound on the width of every line and dot in a frame.
pub fn max_stroke_width_px(request: &FrameRequest) -> f64 {
    let layer_styles = request.content.vectors.iter().map(|layer| {
        let style = LineStyle::for_layer(layer, request);
        let widest_pen_px = layer.pens.as_ref().map_or(0.0, |pens| pens.max_width_px());
        LineStyle { width_px: style.width_px.max(f64::from(widest_pen_px) * request.px_per_style_px()), ..style }
    });
    let item_styles = request.content.overlay.traces.iter().map(|line| LineStyle::for_overlay_line(line, request));
    let max_width =
        |style: LineStyle| style.point_px.max(style.width_m.map_or(style.width_px, |_| *Style::WIDTH_PX.end()));
    layer_styles.chain(item_styles).map(max_width).fold(0.0, f64::max)
}

impl LineStyle {
    pub fn for_layer(layer: &VectorContent, request: &FrameRequest) -> Self {
        let style = &layer.style;
        let is_drawing = request.content.model(layer.id).is_some();
        let px = |setting: Option<f64>, default: f64| setting.unwrap_or(default) * request.px_per_style_px();
        let default_width_px = if is_drawing { CAD_WIDTH_PX } else { Style::DEFAULT_WIDTH_PX };
        Self {
            color: layer.color.0,
            overrides_color: style.color.is_some() && !layer.is_colored_by_field,
            opacity: style.opacity.unwrap_or(1.0),
            width_px: px(style.width_px, default_width_px),
            min_width_px: px(style.width_px, 1.0),
            max_coverage: if is_drawing { CAD_MAX_COVERAGE } else { MAX_COVERAGE },
            width_m: style.width_m,
            dash_px: px(style.dash_px, 0.0),
            point_px: px(style.point_px, if is_drawing { 4.0 } else { Style::DEFAULT_POINT_PX }),
            tolerance_scale: if request.quality.samples == 1 {
                (request.quality.error_px / 3.0).clamp(1.0, 2.0)
            } else {
                1.0
            },
            thinning: request.quality.spared.crowded_lines.into(),
        }
    }

    /// This style with the width and opacity that a file gives one feature.
    pub fn with_pen(mut self, pen: Pen, request: &FrameRequest) -> Self {
        if let Some(width_px) = pen.width_px {
            self.width_px = f64::from(width_px) * request.px_per_style_px();
            self.min_width_px = self.min_width_px.min(self.width_px);
        }
        self.opacity *= pen.opacity.map_or(1.0, f64::from);
        self
    }

    /// The style of a line that belongs to a scene item.
    pub fn for_overlay_line(line: &OverlayLine, request: &FrameRequest) -> Self {
        let width_px = line.width_px * request.px_per_style_px();
        let dash_px = line.dash_px * request.px_per_style_px();
        let point_px = Style::DEFAULT_POINT_PX * request.px_per_style_px();
        Self {
            color: [255; 3],
            overrides_color: false,
            opacity: 1.0,
            width_px,
            min_width_px: width_px,
            max_coverage: MAX_COVERAGE,
            width_m: None,
            dash_px,
            point_px,
            tolerance_scale: 1.0,
            thinning: 0,
        }
    }

    /// The line width at which the lines around a point, in relative coordinates, reach the maximum coverage.
    fn available_width_px(&self, relative: DVec3, lines_per_m: f64, viewpoint: &Viewpoint) -> f64 {
        let sight = viewpoint.line_of_sight(relative);
        let distance = sight.length();
        let foreshortened = sight.z.abs().max(MIN_VIEW_ANGLE_SINE * distance);
        self.max_coverage * viewpoint.focal_px * foreshortened / (lines_per_m * sight.length_squared())
    }

    /// The fraction of the features around a segment that are drawn. `block` is the block that contains the segment.
    pub fn kept_fraction(
        &self,
        segment: &Segment,
        lines_per_m: f64,
        block: &TerrainBlock,
        terrain: &ResidentTerrain,
        viewpoint: &Viewpoint,
    ) -> f64 {
        if self.thinning == 0 || segment.is_dot || self.width_m.is_some() {
            return 1.0;
        }
        let height = block.bounds.low.midpoint(block.bounds.high);
        let scene_pos = terrain.grid.to_scene(segment.ends[0]).extend(height.into());
        let available_px = self.available_width_px(viewpoint.to_relative(scene_pos), lines_per_m, viewpoint);
        (available_px / self.width_px).min(1.0).sqrt().powi(self.thinning)
    }

    /// A stroke of a segment, whose middle is at a point in relative coordinates. Its ends are left at zero. `None` if it
    /// is too faint to see.
    #[inline]
    pub fn stroke_at(
        &self,
        middle: DVec3,
        segment: &Segment,
        lines_per_m: f64,
        viewpoint: &Viewpoint,
    ) -> Option<Stroke> {
        let (width_px, fade) = match self.width_m {
            _ if segment.is_dot => (self.point_px, 1.0),
            Some(width_m) => ((width_m / viewpoint.m_per_px(RelativePos(middle))).min(*Style::WIDTH_PX.end()), 1.0),
            None => {
                let available_px = self.available_width_px(middle, lines_per_m, viewpoint);
                let width_px = available_px.clamp(self.min_width_px, self.width_px);
                // Overlapping strokes do not add up, so lines that cover every pixel must fade no further.
                (width_px, (available_px / width_px).max(self.max_coverage).min(1.0))
            }
        };
        let [red, green, blue] = segment.color.filter(|_| !self.overrides_color).unwrap_or(self.color);
        let alpha = (fade * self.opacity * 255.0) as u8;
        (alpha > 2 && width_px > 0.0).then_some(Stroke {
            ends: [[0.0; 4]; 2],
            width_px: width_px as f32,
            dash_px: if segment.is_dot { -1.0 } else { self.dash_px as f32 },
            color: [red, green, blue, alpha],
            padding: 0,
        })
    }
}
