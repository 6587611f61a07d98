//! Tests of the strokes of a layer of many short segments.

use escarp_core::{LayerId, TileKey};
use escarp_scene::{Color, Style};
use escarp_tiles::{CullMargin, Lines, Segment, Tile, VectorContent, VectorPayload, VectorTile};
use glam::{DVec2, DVec3, Vec2};

use super::{SIZE, TILE_CENTER};
use crate::testing::{FakeBackend, FakeSite};
use crate::{FrameRequest, PickTarget, Stroke};

const LAYER: LayerId = LayerId(3);
const LINE_COUNT: u32 = 12;
const SEGMENT_COUNT: u32 = 250;

/// A vertex of one of the winding lines that cross the site from west to east, in grid coordinates.
fn vertex(row: u32, index: u32) -> DVec2 {
    let x = 10.0 + 4.0 * f64::from(index);
    DVec2::new(x, 400.0 + 40.0 * f64::from(row) + 8.0 * (x / 15.0).sin())
}

fn line_tile(key: TileKey) -> Tile {
    let segment = |row: u32, index: u32| {
        let ends = key.rect().clip([vertex(row, index), vertex(row, index + 1)])?;
        let along_m = ends.map(|end| end.x as f32);
        Some(Segment { ends, heights: [f32::NAN; 2], along_m, row, color: None, is_dot: false })
    };
    let rows = (0..LINE_COUNT).flat_map(|row| (0..SEGMENT_COUNT).filter_map(move |index| segment(row, index)));
    Tile::Vector(VectorTile {
        content: VectorPayload::Lines(Lines { segments: rows.collect(), crowding: 0.0 }),
        children: [key.level > 0; 4],
        fringe: CullMargin { heights: [f32::INFINITY, f32::NEG_INFINITY], lift_m: 0.0, overhang_m: 0.0 },
    })
}

fn site_with_lines() -> FakeSite {
    let mut site = FakeSite::new();
    let (tiles, _) = FakeSite::tile_set(3, line_tile);
    site.content.vectors.push(VectorContent::new(LAYER, Style::default(), Color([255; 3]), tiles));
    site
}

fn moving(mut request: FrameRequest) -> FrameRequest {
    request.quality.samples = 1;
    request.velocity = Some(DVec3::X);
    request
}

/// The greatest distance from the middle or an end of one of `strokes` to the nearest of `others`.
fn max_distance_px(strokes: &[Stroke], others: &[Stroke]) -> f32 {
    let ends = |stroke: &Stroke| stroke.ends.map(|[x, y, ..]| Vec2::new(x, y));
    let distance_to = |point: Vec2, [from, to]: [Vec2; 2]| {
        let fraction = (point - from).dot(to - from) / from.distance_squared(to).max(1e-9);
        point.distance(from.lerp(to, fraction.clamp(0.0, 1.0)))
    };
    let points = strokes.iter().map(ends).flat_map(|[from, to]| [from, from.midpoint(to), to]);
    let in_image = points.filter(|point| point.min_element() >= 0.0 && point.cmple(SIZE.as_vec2()).all());
    let nearest = |point| others.iter().map(|other| distance_to(point, ends(other))).fold(f32::INFINITY, f32::min);
    in_image.map(nearest).fold(0.0, f32::max)
}

#[test]
fn a_moving_frame_draws_the_same_lines_as_a_still_one_with_fewer_strokes() {
    let site = site_with_lines();
    let perspective = site.viewpoint(TILE_CENTER, 4000.0, SIZE);
    for viewpoint in [perspective, perspective.with_orthographic_height(3000.0)] {
        let [exact, approximate] = [site.request(viewpoint), moving(site.request(viewpoint))].map(|request| {
            let mut renderer = FakeBackend::large_budget_renderer();
            renderer.load(&site.request(viewpoint));
            renderer.select(&request);
            renderer.planner.plan(&request).strokes.clone()
        });
        assert!(exact.len() > 500 && approximate.len() < exact.len() * 2 / 3, "{}", approximate.len());
        let error_px = max_distance_px(&exact, &approximate).max(max_distance_px(&approximate, &exact));
        assert!(error_px < 0.5, "{error_px}");
    }
}

#[test]
fn each_line_is_picked_in_every_tile_that_it_crosses() {
    let site = site_with_lines();
    let viewpoint = site.viewpoint(DVec2::new(512.0, 620.0), 1500.0, SIZE);
    let mut renderer = FakeBackend::large_budget_renderer();
    renderer.load(&site.request(viewpoint));
    renderer.planner.plan(&moving(site.request(viewpoint)));
    for (row, index) in [(5, 115), (5, 135), (6, 115), (6, 135)] {
        let pixel = viewpoint.pixel_of(FakeSite::terrain_point(vertex(row, index))).unwrap();
        let picked = renderer.planner.pick_target(&site.content, &viewpoint, pixel);
        assert_eq!(picked, Some(PickTarget::Feature { layer: LAYER, row }));
    }
}
