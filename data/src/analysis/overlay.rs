//! Adds a document's items to a site for drawing. Rasters, contours and polygon fills are painted into tiles, and lines
//! and labels go into the site's `ItemOverlay`.

use std::sync::Arc;

use escarp_core::Grid;
use escarp_scene::{Item, Quantity, Style, Tool, Units};
use escarp_tiles::{ItemOverlay, Label, OverlayLine, Segment, Sprite};
use glam::{DVec2, DVec3};

use super::contours::ContourPainter;
use super::polygon::{GridPolygon, PolygonFill};
use super::result_raster::ClassifiedRaster;
use super::viewshed_reach::circle_arcs;
use super::{AnalysisResult, Classification, Sightline, Station, Visibility};
use crate::site::Site;
use crate::vector::{OverlayPainter, PaintPyramid};

const WIDTH_PX: f64 = 3.0;
const DASH_PX: f64 = 7.0;
/// A line of sight is drawn in this many segments, so that it can curve.
const RAY_SEGMENTS: u32 = 32;

/// Returns a copy of `site` with the visible items added. An item that has no result yet shows only its geometry.
/// `pixel_scale` is the number of image pixels for each pixel of a style.
pub fn overlay_items(site: &Site, items: &[(&Item, Option<&AnalysisResult>)], units: Units, pixel_scale: f64) -> Site {
    let mut with_items = site.clone();
    let mut painters = Vec::new();
    // Drawings come last, so that a mast is drawn over an observer at the same point.
    let (drawings, analyses): (Vec<_>, Vec<_>) =
        items.iter().filter(|(item, _)| item.visible).partition(|(item, _)| item.tool.is_drawing());
    for &(item, result) in analyses.into_iter().chain(drawings) {
        painters.extend(painter_for(site, item, result, units, pixel_scale).map(|painter| (item, painter)));
        ItemOverlayBuilder { overlay: &mut with_items.sketch, grid: site.grid, item }.add_item(result, units);
    }
    // A raster of the whole site would hide anything under it. So the order from the bottom is: whole-site rasters,
    // rasters around points, polygons, contours.
    painters.sort_by_key(|(item, _)| {
        (matches!(item.tool, Tool::Contours { .. }), item.tool.is_closed(), !item.points.is_empty())
    });
    let painters = painters.into_iter().map(|(_, painter)| painter).collect();
    with_items.paint = PaintPyramid::new(&site.vectors, painters, false, site.grid).map(Arc::new);
    with_items.pixel_scale = pixel_scale;
    with_items
}

/// The painter of an item's fill, contours or raster, if it has any.
fn painter_for(
    site: &Site,
    item: &Item,
    result: Option<&AnalysisResult>,
    units: Units,
    pixel_scale: f64,
) -> Option<Box<dyn OverlayPainter>> {
    let color = item.color.0;
    let opacity = item.opacity;
    Some(match item.tool {
        Tool::Polygon | Tool::Area if item.points.len() > 2 => {
            Box::new(PolygonFill { polygon: GridPolygon::new(site.grid, &item.points), color, opacity })
        }
        Tool::Contours { interval_m, index_every } if result.is_some() => {
            let intervals_m = [interval_m, interval_m * f64::from(index_every)];
            Box::new(ContourPainter { heights: site.heights.clone(), intervals_m, color, opacity, scale: pixel_scale })
        }
        _ => Box::new(ClassifiedRaster {
            raster: result?.map.clone()?,
            classification: Classification::for_item(item, result?, units)?,
            opacity,
        }),
    })
}

/// Adds one item's lines and labels to an overlay.
struct ItemOverlayBuilder<'a> {
    overlay: &'a mut ItemOverlay,
    grid: Grid,
    item: &'a Item,
}

impl ItemOverlayBuilder<'_> {
    fn add_item(&mut self, result: Option<&AnalysisResult>, units: Units) {
        let item = self.item;
        let color = item.color.0;
        let Some(&first) = item.points.first() else { return };
        let statistic_text = |key, quantity| Some(units.format(quantity, result?.statistic(key)?));
        let center = item.points.iter().sum::<DVec2>() / item.points.len() as f64;
        match &item.tool {
            Tool::Mast { height_m } => {
                self.add_pole(first, *height_m, color);
                self.add_label(first.extend(*height_m), &item.name, true);
            }
            Tool::Viewshed { sighting, radius_m } => {
                item.points.iter().for_each(|&point| self.add_pole(point, sighting.observer_m, [255; 3]));
                // A count drops at each observer's radius, which would otherwise look like the edge of a hidden area.
                if item.points.len() > 1 {
                    item.points.iter().for_each(|&point| self.add_dashed_circle(point, *radius_m));
                }
            }
            Tool::Point | Tool::Flood { .. } | Tool::SunHours { .. } => {
                self.add_pole(first, 0.0, color);
                self.add_label(first.extend(0.0), if item.tool == Tool::Point { &item.name } else { "" }, true);
            }
            Tool::Sight(options) => {
                match result.and_then(|result| Some((&result.section, result.sightline.as_ref()?))) {
                    Some((profile, sightline)) => self.add_sightline(profile, sightline),
                    None => self.add_draped_line(&item.points, Visibility::Unknown.color()),
                }
                let heights = [options.observer_m, options.target_m];
                item.points.iter().zip(heights).for_each(|(&point, height_m)| self.add_pole(point, height_m, [255; 3]));
            }
            tool => {
                self.add_draped_line(&item.path(), color);
                let (anchor, text) = match tool {
                    Tool::Distance => (polyline_midpoint(&item.points), statistic_text("map_m", Quantity::Distance)),
                    Tool::Area => (center, statistic_text("plan_m2", Quantity::Area)),
                    _ => (
                        if tool.is_closed() { center } else { polyline_midpoint(&item.points) },
                        Some(item.name.clone()),
                    ),
                };
                self.add_label(anchor.extend(0.0), &text.unwrap_or_default(), !tool.is_closed());
            }
        }
    }

    /// Adds a polyline. Points with a height of NaN are draped on the terrain. A `dash_px` of zero draws a solid line.
    fn add_line(&mut self, points: &[DVec3], color: [u8; 3], is_relative_to_terrain: bool, dash_px: f64) {
        let mut along_m = 0.0;
        let segment = |ends: &[DVec3]| {
            let start_m = along_m;
            along_m += ends[0].truncate().distance(ends[1].truncate());
            Segment {
                ends: [ends[0], ends[1]].map(|end| self.grid.to_grid(end.truncate())),
                heights: [ends[0].z as f32, ends[1].z as f32],
                along_m: [start_m as f32, along_m as f32],
                row: 0,
                color: Some(color),
                is_dot: points.len() == 2 && ends[0] == ends[1],
            }
        };
        let segments = points.windows(2).map(segment).collect();
        let line = OverlayLine {
            item: self.item.id,
            segments,
            is_seated: is_relative_to_terrain,
            width_px: WIDTH_PX,
            dash_px,
        };
        self.overlay.traces.push(line);
    }

    fn add_draped_line(&mut self, points: &[DVec2], color: [u8; 3]) {
        self.add_line(&points.iter().map(|point| point.extend(f64::NAN)).collect::<Vec<_>>(), color, false, 0.0);
    }

    fn add_dashed_circle(&mut self, center: DVec2, radius_m: f64) {
        for arc in circle_arcs(self.grid.rect_to_scene(self.grid.rect()), center, radius_m) {
            let draped: Vec<_> = arc.iter().map(|point| point.extend(f64::NAN)).collect();
            self.add_line(&draped, [255; 3], false, DASH_PX);
        }
    }

    /// Adds a vertical line from the terrain, with a dot at its top.
    fn add_pole(&mut self, base: DVec2, height_m: f64, color: [u8; 3]) {
        self.add_line(&[base.extend(0.0), base.extend(height_m)], color, true, 0.0);
        self.add_line(&[base.extend(height_m); 2], color, true, 0.0);
    }

    /// Adds the terrain profile coloured by visibility, and the ray: solid up to the first obstacle, then dashed.
    fn add_sightline(&mut self, profile: &[Station], sightline: &Sightline) {
        let mut first = 0;
        for run in sightline.ground.chunk_by(|a, b| a == b) {
            let last = (first + run.len()).min(profile.len() - 1);
            self.add_draped_line(&[profile[first].at, profile[last].at], run[0].color());
            first = last;
        }
        let [eye, target] = sightline.ends;
        let ray = |from: f64, to: f64| {
            let fractions =
                (0..=RAY_SEGMENTS).map(|index| from + (to - from) * f64::from(index) / f64::from(RAY_SEGMENTS));
            fractions
                .map(|fraction| eye.lerp(target, fraction).with_z(sightline.height_m(fraction)))
                .collect::<Vec<_>>()
        };
        if !target.z.is_nan() {
            self.add_line(&ray(0.0, sightline.clear_share), [255; 3], false, 0.0);
            self.add_line(&ray(sightline.clear_share, 1.0), [255; 3], false, DASH_PX);
        }
    }

    /// Adds a label, unless the text is blank. The height of `at` is relative to the terrain. A raised label is drawn
    /// above that point instead of centred on it.
    fn add_label(&mut self, at: DVec3, text: &str, is_raised: bool) {
        if !text.trim().is_empty() {
            let sprite = Arc::new(Sprite::new(text, Style::DEFAULT_LABEL_PX as f32));
            self.overlay.labels.push(Label { at, is_seated: true, is_raised, rank: 0.0, row: self.item.id.0, sprite });
        }
    }
}

/// The point halfway along a polyline.
fn polyline_midpoint(points: &[DVec2]) -> DVec2 {
    let mut remaining_m = points.windows(2).map(|ends| ends[0].distance(ends[1])).sum::<f64>() / 2.0;
    let midpoint_in_segment = |ends: &[DVec2]| {
        remaining_m -= ends[0].distance(ends[1]);
        (remaining_m <= 0.0).then(|| ends[1].move_towards(ends[0], -remaining_m))
    };
    points.windows(2).find_map(midpoint_in_segment).unwrap_or(points[0])
}
