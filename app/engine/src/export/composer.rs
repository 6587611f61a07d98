//! Composes one exported image. Renders the views that its layout needs (single, stereo, depth or panorama), draws
//! the decorations over them, and streams out the rows.

use std::io::{Read, Seek, Write};

use anyhow::Result;
use escarp_data::export::{DecorationData, OverlayBox, ScaleBar};
use escarp_data::pyramid::Progress;
use escarp_data::scene::{Camera, Scene};
use escarp_render::{ImageBand, LabelLayout, Renderer, TiledRender, Viewpoint};
use glam::DVec2;

use super::input::PreparedScene;
use super::{ImageLayout, ImageOptions, RowSink, panorama};
use crate::navigation::unit_grid;

/// The left eye's image is buffered while the right eye's is rendered. Above this size, the buffer is a temporary file.
const MAX_BUFFERED_BYTES: usize = 64 << 20;
/// The grey level (of 255) of the farthest terrain in a depth map. The sky is 0.
const FAR_GREY: f64 = 16.0;
/// A depth map's range is estimated from a grid with this many points along each side of the image.
const DEPTH_SAMPLES_PER_SIDE: u32 = 48;

/// A callback that receives each row of a view: its colours, and its depths (empty if none were requested).
type DepthRowSink<'a> = &'a mut dyn FnMut(&[[u8; 4]], &[f32]) -> Result<()>;

pub struct ImageComposer<'a> {
    pub render: TiledRender<'a>,
    pub viewpoint: Viewpoint,
    /// The distance from the camera to the terrain below it. Sets the separation of the eyes in stereo.
    pub clearance_m: f64,
    /// The depth buffer, filled by [`Self::draw`] if the layout is `Flat` and the render's options ask for depths.
    pub depths: Vec<f32>,
    options: &'a ImageOptions,
    prepared: &'a PreparedScene,
}

impl<'a> ImageComposer<'a> {
    pub fn new(
        renderer: &'a mut Renderer,
        prepared: &'a PreparedScene,
        scene: &'a Scene,
        camera: Camera,
        options: &'a ImageOptions,
        progress: &'a Progress,
    ) -> Result<Self> {
        let site = &prepared.site;
        let mut viewpoint = Viewpoint::new(camera, &scene.view, options.view_size());
        let below_camera = site.extent().nearest(camera.eye.truncate());
        let bounds = site.height_range()?;
        let height_m = site.probe(below_camera)?.unwrap_or(bounds.low.midpoint(bounds.high).into());
        let to_terrain = viewpoint.to_relative(below_camera.extend(height_m));
        viewpoint.plan_m = Some(-to_terrain.z).filter(|&distance_m| scene.view.orthographic && distance_m > 0.0);
        Ok(Self {
            render: TiledRender { renderer, site, scene, finish: options.tiled_options(), progress },
            viewpoint,
            clearance_m: to_terrain.length(),
            depths: Vec::new(),
            options,
            prepared,
        })
    }

    /// The number of progress steps that drawing one image takes: one for each sample of each rendered pixel.
    pub fn progress_steps(options: &ImageOptions) -> usize {
        let pixels = match options.layout {
            ImageLayout::Panorama => panorama::drawn_pixels(options.size),
            layout => options.view_size().element_product() as usize * (1 + usize::from(layout.is_stereo())),
        };
        pixels * options.samples as usize
    }

    /// Places the labels. From this call until [`Self::draw`], the renderer can pick this view's terrain, which the
    /// depth range and the scale bar need. A panorama places its labels later, for each cube face.
    pub fn place_labels(&mut self) -> Result<LabelLayout> {
        Ok(if self.options.layout == ImageLayout::Panorama {
            LabelLayout::default()
        } else {
            self.render.place_labels(self.viewpoint)?
        })
    }

    /// The distance along the view axis to the terrain at `uv`, which runs from 0 to 1 across and down the image.
    fn distance_m(&self, uv: DVec2) -> Option<f64> {
        let Self { render, viewpoint, .. } = self;
        let hit = render.renderer.pick_terrain(render.site, viewpoint, uv * viewpoint.size.as_dvec2())?;
        Some(viewpoint.to_view(viewpoint.to_relative(hit)).z)
    }

    /// The distances to the nearest and the farthest terrain. `None` unless the layout is `Depth` and terrain is seen.
    pub fn depth_range_m(&self) -> Option<[f64; 2]> {
        let uvs = unit_grid(DEPTH_SAMPLES_PER_SIDE).filter(|_| self.options.layout == ImageLayout::Depth);
        let ranges_m = uvs.filter_map(|uv| self.distance_m(uv)).map(|distance_m| [distance_m, distance_m]);
        ranges_m.reduce(|range, next| [range[0].min(next[0]), range[1].max(next[1])])
    }

    /// In a perspective view the scale varies, so the scale bar is measured at one point, and says which.
    fn scale_bar(&self) -> Option<ScaleBar> {
        let bar_at_distance =
            |distance_m: f64, place| ScaleBar { m_per_px: distance_m / self.viewpoint.focal_px, place };
        let bar_at_row = |(v, place)| Some(bar_at_distance(self.distance_m(DVec2::new(0.5, v))?, Some(place)));
        let in_perspective = || [(0.5, "at the centre"), (0.9, "in the foreground")].into_iter().find_map(bar_at_row);
        self.viewpoint.plan_m.map(|distance_m| bar_at_distance(distance_m, None)).or_else(in_perspective)
    }

    /// Lays out the title, legend, north arrow, scale bar and credits.
    fn overlay_boxes(&self) -> Vec<OverlayBox> {
        let PreparedScene { site, legend, credits } = self.prepared;
        let decorations = &self.options.furniture;
        let camera = self.viewpoint.camera;
        if decorations.is_empty() {
            return Vec::new();
        }
        let data = DecorationData {
            legend,
            north: site.north_near(camera.eye.truncate()) - camera.heading,
            ruler: decorations.scale_bar.then(|| self.scale_bar()).flatten(),
            credits,
            units: self.render.scene.view.units,
        };
        decorations.render(&data, self.viewpoint.size)
    }

    /// Renders the image, and passes each row to `write_row`. Set `reuse_light` if the view is close to the previous
    /// one, as in a film: the indirect light then continues from that view's, and is not computed from scratch.
    pub fn draw(&mut self, labels: &LabelLayout, reuse_light: bool, write_row: RowSink) -> Result<()> {
        let layout = self.options.layout;
        let overlays = self.overlay_boxes();
        let range_m = self.depth_range_m();
        let Self { render, viewpoint, depths: depth_buffer, .. } = self;
        let mut draw_view = |viewpoint: Viewpoint, reuse_light, on_row: DepthRowSink| {
            let width = viewpoint.piece.size.x as usize;
            let mut row_numbers = 0..;
            render.converge_light(viewpoint.uncropped(), reuse_light)?;
            render.draw(viewpoint, labels, |ImageBand { mut colors, depths, .. }| {
                let mut depth_rows = depths.chunks(width);
                colors.chunks_mut(width).zip(&mut row_numbers).try_for_each(|(row, y)| {
                    overlays.iter().for_each(|overlay| overlay.composite_row(row, y));
                    on_row(row, depth_rows.next().unwrap_or_default())
                })
            })
        };
        match layout {
            ImageLayout::Flat => draw_view(*viewpoint, reuse_light, &mut |row, depths| {
                depth_buffer.extend(depths);
                write_row(row)
            }),
            ImageLayout::Depth => draw_view(*viewpoint, reuse_light, &mut |row, depths| {
                let depth_row: Vec<_> = depths.iter().map(|&depth| depth_to_grey(depth, range_m)).collect();
                write_row(&layout.join_rows(row, &depth_row))
            }),
            ImageLayout::SideBySide | ImageLayout::Anaglyph => {
                let [left, right] = viewpoint.stereo_pair(self.clearance_m, self.options.stereo_strength);
                let mut left_image = tempfile::spooled_tempfile(MAX_BUFFERED_BYTES);
                let mut left_row = vec![[0; 4]; viewpoint.size.x as usize];
                draw_view(left, reuse_light, &mut |row, _| Ok(left_image.write_all(row.as_flattened())?))?;
                left_image.rewind()?;
                draw_view(right, true, &mut |right_row, _| {
                    left_image.read_exact(left_row.as_flattened_mut())?;
                    write_row(&layout.join_rows(&left_row, right_row))
                })
            }
            ImageLayout::Panorama => panorama::draw(render, viewpoint.camera, self.options.size, write_row),
        }
    }
}

/// A depth map's colour for one depth. The grey level is linear in inverse distance, as parallax is.
fn depth_to_grey(depth: f32, range_m: Option<[f64; 2]>) -> [u8; 4] {
    let [inverse_near, inverse_far] = range_m.unwrap_or([1.0, 1e6]).map(f64::recip);
    let inverse_distance = Viewpoint::distance_m(depth).recip();
    let inverse_span = (inverse_near - inverse_far).max(1e-4 * inverse_far);
    let nearness = ((inverse_distance - inverse_far) / inverse_span).clamp(0.0, 1.0);
    let level = if inverse_distance > 0.0 { (FAR_GREY + (255.0 - FAR_GREY) * nearness).round() as u8 } else { 0 };
    [level, level, level, 255]
}
