//! Tests of picking terrain, lines and models from a plan.

use std::sync::Arc;

use escarp_core::{LayerId, RelativePos, ScenePos};
use escarp_scene::{ItemId, Layer, LayerEntry, Placement};
use escarp_tiles::{Instance, InstanceGroup, Label, ModelContent, OverlayLine, Segment, Sprite, UNIT_CUBE};
use glam::{DAffine3, DVec2, DVec3};

use super::{SIZE, TILE_CENTER};
use crate::testing::{FakeBackend, FakeSite, GRID, height_m};
use crate::{ObjectShading, PickTarget};

#[test]
fn nothing_is_picked_before_the_first_frame() {
    let site = FakeSite::new();
    let viewpoint = site.viewpoint(TILE_CENTER, 800.0, SIZE);
    let planner = FakeBackend::large_budget_renderer().planner;
    assert_eq!(planner.pick_terrain(&site.content, &viewpoint, DVec2::ONE), None);
    assert_eq!(planner.pick_target(&site.content, &viewpoint, DVec2::ONE), None);
    assert_eq!(planner.height(&site.content, FakeSite::terrain_point(TILE_CENTER).xy()), None);
}

#[test]
fn the_picked_point_is_on_the_terrain_under_the_pixel_in_every_projection() {
    let site = FakeSite::new();
    let perspective = site.viewpoint(TILE_CENTER, 800.0, SIZE);
    let mut renderer = FakeBackend::large_budget_renderer();
    for viewpoint in [perspective, perspective.with_orthographic_height(700.0)] {
        renderer.load(&site.request(viewpoint));
        let point = FakeSite::terrain_point(TILE_CENTER + DVec2::new(21.0, -13.0));
        let picked = renderer.planner.pick_terrain(&site.content, &viewpoint, viewpoint.pixel_of(point).unwrap());
        let error_m = picked.unwrap().0.distance(point.0);
        assert!(error_m < 3.0, "{error_m}");
        let height = renderer.planner.height(&site.content, point.xy()).unwrap();
        assert!((height - point.0.z).abs() < 0.01);
    }
    assert_eq!(renderer.planner.height(&site.content, ScenePos(GRID.origin - 50.0)), None);
}

#[test]
fn an_items_line_is_picked_and_its_label_is_placed_in_a_downscaled_frame() {
    let mut site = FakeSite::new();
    let ends = [TILE_CENTER - DVec2::X * 20.0, TILE_CENTER + DVec2::X * 20.0];
    let segment =
        Segment { ends, heights: [f32::NAN; 2], along_m: [0.0, 400.0], row: 0, color: Some([255; 3]), is_dot: false };
    let line = OverlayLine { item: ItemId(7), segments: vec![segment], is_seated: true, width_px: 2.0, dash_px: 0.0 };
    site.content.overlay.traces.push(line);
    let sprite = Arc::new(Sprite::new("Summit", 14.0));
    let at = GRID.to_scene(TILE_CENTER).extend(0.0);
    site.content.overlay.labels.push(Label { at, is_seated: true, is_raised: false, rank: 0.0, row: 0, sprite });
    let viewpoint = site.viewpoint(TILE_CENTER, 800.0, SIZE);
    let mut request = site.request(viewpoint.downscaled(2));
    request.quality.pixel_size = 2;
    let mut renderer = FakeBackend::large_budget_renderer();
    renderer.load(&request);
    request.velocity = Some(DVec3::ZERO);
    assert!(!renderer.planner.plan(&request).strokes.is_empty());

    let center = SIZE.as_dvec2() / 2.0;
    let pick = |pixel| renderer.planner.pick_target(&site.content, &viewpoint, pixel);
    assert_eq!(pick(center + DVec2::Y * 3.0), Some(PickTarget::Item(ItemId(7))));
    assert_eq!(pick(center + DVec2::Y * 12.0), None);
    let label_rects: Vec<_> = renderer.planner.label_rects().collect();
    assert!(label_rects.len() == 1 && label_rects[0].center().distance(center) < 2.0, "{label_rects:?}");
}

#[test]
fn a_model_is_drawn_at_its_placement_and_hides_the_terrain() {
    let mut site = FakeSite::new();
    let layer = LayerId(4);
    let cube = Instance::new(UNIT_CUBE.clone(), DAffine3::from_scale(DVec3::splat(60.0)), [255; 3], 0).unwrap();
    site.content.models.push(ModelContent::new(layer, Arc::new(InstanceGroup::new(vec![cube]))));
    let placements = [TILE_CENTER + 300.0, TILE_CENTER].map(|grid_pos| Placement::at(GRID.to_scene(grid_pos)));
    site.document.layers.push(LayerEntry::from(Layer {
        id: layer,
        placements: Some(placements.into()),
        ..Layer::default()
    }));
    let viewpoint = site.viewpoint(TILE_CENTER, 800.0, SIZE);
    let request = site.request(viewpoint);
    let mut renderer = FakeBackend::large_budget_renderer();
    renderer.load(&request);
    let objects = &renderer.planner.plan(&request).objects;
    assert_eq!((objects.groups().len(), objects.instances.len()), (2, 1), "one copy is out of view");
    assert_eq!(objects.batches[0].shading, ObjectShading::Plain);
    assert_eq!(renderer.stats().object_triangles, UNIT_CUBE.triangles.len());

    let planner = &renderer.planner;
    let base = FakeSite::terrain_point(TILE_CENTER).0;
    assert!(planner.model_transform(layer, 1).unwrap().translation.distance(base) < 3.0);
    let (point, target) = planner.pick_object(&site.content, &viewpoint, SIZE.as_dvec2() / 2.0).unwrap();
    assert_eq!(target, PickTarget::Model { layer, copy: 1 });
    assert!((point.0.z - height_m(TILE_CENTER) - 60.0).abs() < 3.0);
    assert!(planner.is_blocked_by_object(&viewpoint, RelativePos(viewpoint.to_relative(base))));
    assert!(!planner.is_blocked_by_object(&viewpoint, RelativePos(viewpoint.to_relative(base) / 2.0)));
}
