//! Edits in any order, through undo, a project file and a change of frame.

use std::path::Path;

use glam::{DVec2, DVec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::scene::{Day, Palette, TerrainAttribute, Units};
use crate::space::Crs;

fn frame(code: u32) -> LocalFrame {
    let crs = Crs::parse(&format!("EPSG:{code}")).unwrap();
    LocalFrame {
        map_crs: crs.clone(),
        crs,
        sample: [0.5; 2],
        cell_m: 1.0,
        true_north: 0.0,
        place: None,
        is_true_to_scale: true,
    }
}

fn items() -> impl Strategy<Value = Item> {
    let tools = (1.0..900.0, any::<bool>(), "\\PC{0,12}").prop_flat_map(|(size, buildings, name): (f64, _, String)| {
        let sighting = SightOptions { observer_m: size, buildings, ..SightOptions::default() };
        prop::sample::select(vec![
            Tool::Point,
            Tool::Line,
            Tool::Polygon,
            Tool::Mast { height_m: size },
            Tool::Distance,
            Tool::Area,
            Tool::Profile,
            Tool::Sight(sighting),
            Tool::Viewshed { radius_m: size, sighting },
            Tool::Coloring { measure: TerrainAttribute::Slope, breaks: vec![0.5, size], palette: Palette::Magma },
            Tool::Contours { interval_m: size, index_every: 4 },
            Tool::Flood { level_m: -size },
            Tool::CutFill { level_m: size, against: buildings.then_some(name) },
            Tool::SunHours { date: Day(jiff::civil::date(2026, 6, 21)), radius_m: size, buildings },
        ])
    });
    let points = prop::collection::vec((4e5..7e5, 5e6..5.3e6).prop_map(DVec2::from), 3);
    (tools, points, 0..4_u32, "(?s).{0,20}").prop_map(|(tool, mut points, id, name)| {
        points.truncate(*tool.points().end());
        Item { id: ItemId(id), name, ..Item::new(tool, points) }
    })
}

/// An edit, or how to make one from the scene as it then is.
#[derive(Clone, Debug)]
enum SceneStep {
    Edit(Box<Edit>),
    File(String),
    Restyle(u32, f64),
    Bookmark(String),
    Undo,
    Redo,
}

fn steps() -> impl Strategy<Value = Vec<SceneStep>> {
    let layer = || (0..4_u32).prop_map(LayerId);
    let camera = |(x, heading)| Camera { eye: DVec3::new(x, 5.2e6, 900.0), heading, pitch: -20.0 };
    let edits = prop_oneof![
        3 => items().prop_map(Edit::AddItem),
        1 => items().prop_map(Edit::SetItem),
        1 => (0..4_u32).prop_map(|id| Edit::RemoveItem(ItemId(id))),
        1 => layer().prop_map(Edit::RemoveLayer),
        1 => (layer(), layer()).prop_map(|(layer, onto)| Edit::MoveLayer { layer, onto }),
        1 => prop::sample::select(vec![32610, 32611, 2286]).prop_map(|code| Edit::SetFrame(Some(frame(code)))),
        1 => (4e5..7e5, 0.0..360.0).prop_map(camera).prop_map(|camera| Edit::SetCamera(Some(camera))),
        1 => (1.0..9.0, any::<bool>()).prop_map(|(exaggeration, orthographic)| {
            Edit::SetView(View { exaggeration, orthographic, units: Units::Imperial, ..View::default() })
        }),
        1 => (0.0..9.0).prop_map(|fog| Edit::SetLook(Look { fog, ..Look::default() })),
        1 => (0.0..360.0).prop_map(|azimuth| Edit::SetSun(Sun { azimuth, ..Sun::default() })),
        1 => ((4e5..7e5, 0.0..360.0).prop_map(camera), Film::SECS, any::<bool>()).prop_map(|(camera, secs, eases)| {
            let keyframe = Keyframe { secs, fov: 50.0, camera, sun: eases.then(Sun::default) };
            Edit::SetFilm(Film { keyframes: vec![keyframe], eases, ..Film::default() })
        }),
    ];
    let step = prop_oneof![
        10 => edits.prop_map(|edit| SceneStep::Edit(Box::new(edit))),
        2 => "(data/|projects/)?[a-zé \"=]{1,6}\\.tif".prop_map(SceneStep::File),
        1 => (0..4_u32, 0.0..1.0).prop_map(|(id, opacity)| SceneStep::Restyle(id, opacity)),
        1 => "\\PC{0,12}".prop_map(SceneStep::Bookmark),
        1 => Just(SceneStep::Undo),
        1 => Just(SceneStep::Redo),
    ];
    prop::collection::vec(step, 0..24)
}

fn perform(step: SceneStep, folder: &Path, scene: &mut Scene, history: &mut History) {
    match step {
        SceneStep::Edit(edit) => scene.apply(*edit),
        SceneStep::File(name) => scene.apply(Edit::AddLayers(vec![Layer::from_path(&folder.join(name))])),
        SceneStep::Restyle(id, opacity) => {
            let style = Style { opacity: Some(opacity), ..Style::default() };
            let layer = scene.layer(LayerId(id)).map(|layer| Layer { style, visible: false, ..layer.clone() });
            layer.into_iter().for_each(|layer| scene.apply(Edit::SetLayer(layer)));
        }
        SceneStep::Bookmark(name) => {
            scene.apply(Edit::SetBookmarks(scene.bookmarks.iter().cloned().chain(Bookmark::of(scene, name)).collect()));
        }
        SceneStep::Undo => history.undo(scene),
        SceneStep::Redo => history.redo(scene),
    }
    history.record(scene);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 96, ..Default::default() })]

    #[test]
    fn any_edits_are_undone_redone_saved_and_opened_without_loss(before in steps(), steps in steps()) {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path().canonicalize().unwrap();
let mut scene = Scene::default();
        before.into_iter().for_each(|step| perform(step, &folder, &mut scene, &mut History::default()));
        let first = scene.clone();
let mut history = History::new(&scene);
        steps.into_iter().for_each(|step| perform(step, &folder, &mut scene, &mut history));

        let path = folder.join("projects/site.escarp");
        std::fs::create_dir(folder.join("projects")).unwrap();
        std::fs::write(&path, project::text(&scene, &path).unwrap()).unwrap();
        prop_assert_eq!(&project::read(&path).unwrap(), &scene);

        let last = scene.clone();
let mut count = 0;
        while history.can_undo() {
            history.undo(&mut scene);
            count += 1;
        }
        prop_assert_eq!(&Scene { camera: first.camera, ..scene.clone() }, &first);
        (0..count).for_each(|_| history.redo(&mut scene));
        prop_assert_eq!(Scene { camera: last.camera, ..scene }, last);
    }
}

#[test]
fn a_project_of_format_3_is_read_as_the_nearest_scene() {
    let scene =
        project::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/format-3.escarp").as_ref()).unwrap();
    assert_eq!(scene.camera.unwrap().heading, 10.0);
    assert_eq!(scene.layers[1].style.opacity, Some(0.25));
    assert_eq!(scene.items[0].tool, Tool::CutFill { level_m: 98.0, against: Some("dem".into()) });
    assert!(!scene.bookmarks[0].layers["photo"]);
    // Through a lens of 0.1°, 1,500 m fill the picture from 859,436 m away.
    assert!((scene.bookmarks[0].camera.eye.z - 100.0 - 859_436.0).abs() < 1.0);
    assert_eq!(scene.film.keyframes.iter().map(|keyframe| keyframe.secs).collect::<Vec<_>>(), [0.0, 6.5]);
}

#[test]
fn items_and_cameras_keep_their_place_on_earth_in_a_new_frame() {
    let mut scene = Scene { frame: Some(frame(32610)), ..Scene::default() };
    // On the meridian between the two zones, which is as far from the middle of each.
    let at = DVec2::new(728_069.566, 5_209_532.849);
    scene.apply(Edit::AddItem(Item::new(Tool::Point, vec![at])));
    scene.apply(Edit::SetCamera(Some(Camera { eye: at.extend(50.0), heading: 10.0, pitch: 0.0 })));
    scene.apply(Edit::SetFrame(Some(frame(32611))));
    let mirrored = at.with_x(1e6 - at.x);
    let camera = scene.camera.unwrap();
    assert!(scene.items[0].points[0].distance(mirrored) < 0.5 && camera.eye.distance(mirrored.extend(50.0)) < 0.5);
    assert!((camera.heading - 10.0 - 6.0 * 47.0_f64.to_radians().sin()).abs() < 0.01, "{}", camera.heading);
}
