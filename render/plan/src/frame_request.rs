//! The input of one frame: what to draw, from which viewpoint, and at what quality.

use escarp_scene::{Camera, Document, Placement, Preset, ViewState};
use escarp_tiles::{ModelContent, SiteContent};
use glam::DVec3;

use crate::light::screen_tile_px;
use crate::vectors::max_stroke_width_px;
use crate::{Quality, Viewpoint};

/// At a light stride of 1, a pixel's lighting is blended from pixels up to this far away.
pub(crate) const LIGHT_FILTER_RADIUS_PX: u32 = 8;

/// All the inputs that determine a frame.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct FrameRequest<'a> {
    pub content: &'a SiteContent,
    /// The document with the user's overrides applied.
    pub document: &'a Document,
    /// The user's view. Its pose and lens are not read, because `viewpoint` may be one eye or one region of that view.
    pub view: &'a ViewState,
    pub viewpoint: Viewpoint,
    pub quality: Quality,
    /// The camera's velocity, in metres per second. With `None`, as in an export, no tiles are prefetched and the
    /// labels are not placed again.
    pub velocity: Option<DVec3>,
    /// Whether to show the debug overlay: the wireframe, the tile levels and the prefetch rings.
    pub shows_overlay: bool,
    /// Whether served tiles are fetched until they are exact, if that is quick. A live view at rest always does so.
    pub prefers_exact_tiles: bool,
    /// Whether the selection serves only to place labels. It then has no lines, and nothing that only light needs.
    pub is_for_labels: bool,
    /// Whether the ancestors of the drawn vector tiles stay resident, so that they can be drawn in place of a tile that
    /// is missing or refused. Without them a frame needs less memory, but is complete only once it has every tile.
    pub(crate) keeps_ancestors: bool,
}

impl<'a> FrameRequest<'a> {
    /// A request with no velocity and no debug overlay.
    pub fn new(
        content: &'a SiteContent,
        document: &'a Document,
        view: &'a ViewState,
        viewpoint: Viewpoint,
        quality: Quality,
    ) -> Self {
        Self {
            content,
            document,
            view,
            viewpoint,
            quality,
            velocity: None,
            shows_overlay: false,
            prefers_exact_tiles: false,
            is_for_labels: false,
            keeps_ancestors: true,
        }
    }

    /// Requests for a small picture of the whole image, the most detailed first. Labels are placed and surfels are
    /// converged on one of them, so that regions which are drawn apart agree. `self` is at full resolution.
    pub fn previews(&self) -> [Self; 5] {
        [(4, 0.5), (4, 1.0), (4, 2.0), (2, 2.0), (1, 2.0)].map(|(pixels_per_screen_tile, error_px)| {
            let pixel_size = screen_tile_px(self.viewpoint.size) / pixels_per_screen_tile;
            let quality = Quality { pixel_size, error_px, samples: 1, ..self.quality };
            Self { viewpoint: self.viewpoint.downscaled(pixel_size), quality, ..*self }
        })
    }

    /// How far a region must be drawn beyond its edges to have the pixels of the whole image, in rendered pixels.
    pub fn region_overlap_px(&self) -> u32 {
        // A line is depth tested at its centre, which can be outside a region that shows the line's edge.
        LIGHT_FILTER_RADIUS_PX * self.quality.light_stride + (max_stroke_width_px(self) / 2.0).ceil() as u32
    }

    /// The unit vector toward the sun, in scene coordinates. If the sun's position cannot be computed from its time,
    /// its azimuth and elevation settings are used. The error is not reported here, but where the time is set.
    pub(crate) fn toward_sun(&self) -> DVec3 {
        let sun = &self.document.sun;
        let [azimuth, elevation] = sun.angles(self.content.place).unwrap_or([sun.azimuth, sun.elevation]);
        Camera { eye: DVec3::ZERO, heading: azimuth + self.content.true_north, pitch: elevation }.forward()
    }

    /// Whether the look is the `natural` preset, which is the only one with shadows, surfels and a physical sky.
    pub fn is_natural(&self) -> bool {
        self.document.look.preset == Preset::Natural
    }

    /// The number of rendered pixels in one style pixel, which is the unit of line widths and label sizes.
    pub(crate) fn px_per_style_px(&self) -> f64 {
        self.content.pixel_scale / f64::from(self.quality.pixel_size)
    }

    pub(crate) fn has_water(&self) -> bool {
        self.content.water.is_some() || self.document.look.water_level_m.is_some()
    }

    pub(crate) fn updates_surfels(&self) -> bool {
        self.is_natural() && self.quality.rays_per_tile > 0 && !self.quality.spared.surfels
    }

    /// Whether the frame reads the detail textures. Water takes its ripples from their layer of noise.
    pub(crate) fn needs_material_textures(&self) -> bool {
        let shows_detail = self.document.look.detail > 0.0 && !self.quality.spared.detail_textures;
        self.is_natural() && (shows_detail || self.has_water())
    }

    /// The placements of a model's copies. `None` if the document sets none.
    pub(crate) fn placements(&self, model: &ModelContent) -> Option<&'a [Placement]> {
        self.document.layer(model.layer)?.placements.as_deref()
    }
}
