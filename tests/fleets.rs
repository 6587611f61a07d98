//! Moving objects in exported pictures.

use escarp_core::Progress;
use escarp_data::pyramid::Cache;
use escarp_engine::export::{Exporter, ImageOptions};
use escarp_engine::{Fleet, FleetShape, MovingObject, Session};
use escarp_render::GpuRenderer;
use escarp_scene::{CameraPose, Color};
use glam::{DVec2, UVec2};

use crate::test_dir::{CENTER, SquareGrid, TestDir};

const SIZE: UVec2 = UVec2::splat(100);

#[test]
fn a_model_and_a_built_in_shape_are_drawn_where_they_were_last_moved_and_cast_shadows() {
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(101, 2.0), |_| 100.0);
    dir.write_raster("paint.tif", SquareGrid::new(102, 2.0), |_| [160_u8; 3]);
    // A roof that is 2 m wide, 10 m long from south to north, and 1 m high.
    dir.write("roof.obj", "v -1 0 -5\nv -1 0 5\nv 0 1 5\nv 0 1 -5\nv 1 0 -5\nv 1 0 5\nf 1 2 3 4\nf 4 3 6 5\n");
    let files = ["dem.tif", "paint.tif", "roof.obj"].map(|name| dir.path(name));
    let mut session = Session::open(&files, Cache::at(dir.path("cache")), SIZE).unwrap();
    let settings = ["layers.roof.placements=[]", "sun.azimuth=270", "sun.elevation=30", "look.detail=0"];
    session.assign(&settings.map(|text| text.parse().unwrap())).unwrap();
    session.wait_for_layers(SIZE);
    let mut view = session.view().clone();
    view.pose = Some(CameraPose { eye: CENTER.extend(100.0), pitch: -90.0, ..CameraPose::default() });
    (view.lens.orthographic, view.lens.orthographic_height_m) = (true, Some(100.0));
    session.set_view(view).unwrap();

    let object = |x: f64, y: f64, scale: f32, color: [u8; 3]| {
        let mut object = MovingObject::new(0, CENTER + DVec2::new(x, y));
        (object.heading, object.scale, object.color) = (90.0, scale, Some(Color(color)));
        object
    };
    let roof = FleetShape::Model(session.document().layers.iter().find(|entry| entry.name == "roof").unwrap().id);
    session.set_fleet("roofs", Fleet::new(roof, vec![object(0.0, -30.0, 4.0, [0, 0, 255])])).unwrap();
    session.set_fleet("boxes", Fleet::new(FleetShape::Box, vec![object(30.0, 0.0, 10.0, [255, 0, 0])])).unwrap();
    session.move_objects("boxes", &[object(-20.0, 20.0, 10.0, [255, 0, 0])]).unwrap();
    let mut exporter = Exporter::new(session.export_input(), GpuRenderer::headless(&session.machine()).unwrap());
    let options = ImageOptions { size: SIZE, ..ImageOptions::default() };
    let pixels = exporter.render_to_memory(&options, &Progress::default()).unwrap();

    let at = |x: i32, y: i32| pixels[((50 - y) * 100 + 50 + x) as usize].map(u32::from);
    let is_mostly = |channel: usize, color: [u32; 4]| color[channel] > 2 * color[1];
    assert!(is_mostly(0, at(-20, 20)) && !is_mostly(0, at(30, 0)), "{:?}", at(-20, 20));
    assert!(is_mostly(2, at(17, -30)) && !is_mostly(2, at(0, -20)), "the roof faces east: {:?}", at(17, -30));
    // The box's shadow reaches 17 m past its east side.
    assert!(at(-5, 20)[0] < at(10, 20)[0] * 3 / 4, "{:?} and {:?}", at(-5, 20), at(10, 20));
}
