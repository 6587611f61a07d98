//! One picture in its layout, with its furniture on it, as a stream of rows.

use std::io::{Read, Seek, Write};

use anyhow::Result;
use escarp_data::export::{Card, Notes, Ruler};
use escarp_data::pyramid::Progress;
use escarp_data::scene::{Camera, Scene};
use escarp_render::{Band, Lettering, Renderer, Sitting, Viewpoint};
use glam::DVec2;

use super::subject::Set;
use super::{Layout, Picture, Rows, panorama};
use crate::navigation::probes;

/// More of the left eye's picture than this waits for the right's on disk.
const MOST_HELD_BYTES: usize = 64 << 20;
/// The farthest ground is this grey in a depth map, and the sky is black.
const FAR_GREY: f64 = 16.0;
/// A depth map's range is probed at this many places along each side.
const DEPTH_PROBES: u32 = 48;

/// Takes each row of a view, with its depths if there are any.
type DeepRows<'a> = &'a mut dyn FnMut(&[[u8; 4]], &[f32]) -> Result<()>;

pub struct Easel<'a> {
    pub sitting: Sitting<'a>,
    pub viewpoint: Viewpoint,
    /// How near the ground comes, which sets the eyes apart.
    pub clearance_m: f64,
    /// Of a flat picture once it is drawn, if the sitting's finish has any.
    pub depths: Vec<f32>,
    picture: &'a Picture,
    set: &'a Set,
}

impl<'a> Easel<'a> {
    pub fn new(
        renderer: &'a mut Renderer,
        set: &'a Set,
        scene: &'a Scene,
        camera: Camera,
        picture: &'a Picture,
        progress: &'a Progress,
    ) -> Result<Self> {
        let (site, mut viewpoint) = (&set.site, Viewpoint::new(camera, &scene.view, picture.view_size()));
        let (below, bounds) = (site.extent().nearest(camera.eye.truncate()), site.survey()?);
        let below =
            viewpoint.relative(below.extend(site.probe(below)?.unwrap_or(bounds.low.midpoint(bounds.high).into())));
        viewpoint.plan_m = Some(-below.z).filter(|&distance_m| scene.view.orthographic && distance_m > 0.0);
        let sitting = Sitting { renderer, site, scene, finish: picture.finish(), progress };
        Ok(Self { sitting, viewpoint, clearance_m: below.length(), depths: Vec::new(), picture, set })
    }

    /// How far drawing such a picture advances the progress.
    pub fn steps(picture: &Picture) -> usize {
        let pixels = match picture.layout {
            Layout::Panorama => panorama::drawn_pixels(picture.size),
            layout => picture.view_size().element_product() as usize * (1 + usize::from(layout.is_stereo())),
        };
        pixels * picture.samples as usize
    }

    /// Until it is drawn, its ground can then be measured.
    pub fn letter(&mut self) -> Result<Lettering> {
        Ok(if self.picture.layout == Layout::Panorama {
            Lettering::default()
        } else {
            self.sitting.letter(self.viewpoint)?
        })
    }

    /// Along the view's axis, to the ground at a share of the way across and down the picture.
    fn distance_m(&self, share: DVec2) -> Option<f64> {
        let Self { sitting, viewpoint, .. } = self;
        let ground = sitting.renderer.pick(sitting.site, viewpoint, share * viewpoint.size.as_dvec2())?;
        Some(viewpoint.in_view(viewpoint.relative(ground)).z)
    }

    /// Of the nearest ground and the farthest, if the picture has a depth map.
    pub fn depth_range_m(&self) -> Option<[f64; 2]> {
        let shares = probes(DEPTH_PROBES).filter(|_| self.picture.layout == Layout::Depth);
        let distances_m = shares.filter_map(|share| self.distance_m(share)).map(|it| [it, it]);
        distances_m.reduce(|range, it| [range[0].min(it[0]), range[1].max(it[1])])
    }

    fn ruler(&self) -> Option<Ruler> {
        let ruler = |distance_m: f64, place| Ruler { m_per_px: distance_m / self.viewpoint.focal_px, place };
        let at = |(down, place)| Some(ruler(self.distance_m(DVec2::new(0.5, down))?, Some(place)));
        let in_perspective = || [(0.5, "at the centre"), (0.9, "in the foreground")].into_iter().find_map(at);
        self.viewpoint.plan_m.map(|distance_m| ruler(distance_m, None)).or_else(in_perspective)
    }

    fn cards(&self) -> Vec<Card> {
        let (Set { site, legend, credits }, furniture, camera) =
            (self.set, &self.picture.furniture, self.viewpoint.camera);
        if furniture.is_bare() {
            return Vec::new();
        }
        let notes = Notes {
            legend,
            north: site.north_near(camera.eye.truncate()) - camera.heading,
            ruler: furniture.scale_bar.then(|| self.ruler()).flatten(),
            credits,
            units: self.sitting.scene.view.units,
        };
        furniture.set(&notes, self.viewpoint.size)
    }

    /// A picture that `follows` the last one closely, as in a film, takes over its light.
    pub fn draw(&mut self, lettering: &Lettering, follows: bool, rows: Rows) -> Result<()> {
        let (layout, cards, range_m) = (self.picture.layout, self.cards(), self.depth_range_m());
        let Self { sitting, viewpoint, depths: kept, .. } = self;
        let mut view = |viewpoint: Viewpoint, follows, take: DeepRows| {
            let (width, mut ys) = (viewpoint.piece.size.x as usize, 0..);
            sitting.light(viewpoint.whole(), follows)?;
            sitting.draw(viewpoint, lettering, |Band { mut colors, depths, .. }| {
                let mut depths = depths.chunks(width);
                colors.chunks_mut(width).zip(&mut ys).try_for_each(|(row, y)| {
                    cards.iter().for_each(|card| card.lay_on(row, y));
                    take(row, depths.next().unwrap_or_default())
                })
            })
        };
        match layout {
            Layout::Flat => view(*viewpoint, follows, &mut |row, depths| {
                kept.extend(depths);
                rows(row)
            }),
            Layout::Depth => view(*viewpoint, follows, &mut |row, depths| {
                rows(&layout.join(row, &depths.iter().map(|&depth| grey(depth, range_m)).collect::<Vec<_>>()))
            }),
            Layout::SideBySide | Layout::Anaglyph => {
                let [left, right] = viewpoint.eyes(self.clearance_m, self.picture.stereo_strength);
                let (mut spool, mut first) =
                    (tempfile::spooled_tempfile(MOST_HELD_BYTES), vec![[0; 4]; viewpoint.size.x as usize]);
                view(left, follows, &mut |row, _| Ok(spool.write_all(row.as_flattened())?))?;
                spool.rewind()?;
                view(right, true, &mut |row, _| {
                    spool.read_exact(first.as_flattened_mut())?;
                    rows(&layout.join(&first, row))
                })
            }
            Layout::Panorama => panorama::draw(sitting, viewpoint.camera, self.picture.size, rows),
        }
    }
}

/// It runs with the inverse of the distance, as parallax does.
fn grey(depth: f32, range_m: Option<[f64; 2]>) -> [u8; 4] {
    let ([near, far], own) = (range_m.unwrap_or([1.0, 1e6]).map(f64::recip), Viewpoint::distance_m(depth).recip());
    let nearness = ((own - far) / (near - far).max(1e-4 * far)).clamp(0.0, 1.0);
    let level = if own > 0.0 { (FAR_GREY + (255.0 - FAR_GREY) * nearness).round() as u8 } else { 0 };
    [level, level, level, 255]
}
