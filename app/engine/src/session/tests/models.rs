//! Tests of models in a session: changes to their files, and to the CRS of their placements.

use escarp_data::site::OpenLayer;
use escarp_data::vector::VectorKind;
use escarp_scene::Placement;
use glam::DVec2;

use super::*;

const SAIL_OBJ: &str = "mtllib sail.mtl\nusemtl cloth\nv -1 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn is_outdated(session: &Session) -> bool {
    session.loaded().layers.iter().any(OpenLayer::is_outdated)
}

fn reload(session: &mut Session) {
    session.reload();
    session.wait_for_layers(SIZE);
}

#[test]
fn a_model_is_opened_again_when_its_material_library_appears_or_changes() {
    let folder = TestFolder::new();
    std::fs::write(folder.path("sail.obj"), SAIL_OBJ).unwrap();
    let mut session = folder.open(&[folder.write_west_dem(7), folder.path("sail.obj")]);
    for (diffuse, color) in [("1 0 0", [255, 0, 0]), ("0 0 1.0", [0, 0, 255])] {
        assert!(!is_outdated(&session));
        std::fs::write(folder.path("sail.mtl"), format!("newmtl cloth\nKd {diffuse}")).unwrap();
        assert!(is_outdated(&session));
        reload(&mut session);
        assert_eq!(session.site().unwrap().models[0].model.pieces[0].mesh.mean_color, color);
    }
}

#[test]
fn the_model_of_a_symbol_is_opened_again_when_its_files_change() {
    let folder = TestFolder::new();
    std::fs::write(folder.path("boats.csv"), "x,y\n736400,4987300\n").unwrap();
    let mut session = folder.open(&[folder.write_west_dem(7), folder.path("boats.csv")]);
    session.edit(|draft| draft.layers[0].style.model = Some(folder.path("sail.obj"))).unwrap();
    let boats = session.document().layers[0].id;
    assert!(has_failed(&mut session, boats));
    let mut tile_ids = Vec::new();
    for (name, text) in
        [("sail.obj", SAIL_OBJ), ("sail.mtl", "newmtl cloth\nKd 1 0 0"), ("sail.obj", &SAIL_OBJ.repeat(2))]
    {
        assert!(!is_outdated(&session));
        std::fs::write(folder.path(name), text).unwrap();
        assert!(is_outdated(&session), "{name}");
        reload(&mut session);
        let pyramids = &session.site().unwrap().vector_layer(boats).unwrap().pyramids;
        let solids = pyramids.iter().find(|pyramid| matches!(pyramid.kind, VectorKind::Solids { .. })).unwrap();
        tile_ids.push(escarp_tiles::TileSource::id(&**solids));
    }
    tile_ids.dedup();
    assert_eq!(tile_ids.len(), 3);
}

#[test]
fn placements_are_reprojected_with_the_frame_and_restored_by_undo() {
    let folder = TestFolder::new();
    std::fs::write(folder.path("sail.obj"), format!("{SAIL_OBJ}l 1 2")).unwrap();
    let mut session = folder.open(&[folder.write_west_dem(7), folder.path("sail.obj")]);
    session.add_files(vec![folder.write_east_dem()], false);
    session.wait_for_layers(SIZE);
    let index_of = |name: &str| session.document().layers.iter().position(|entry| entry.name == name).unwrap();
    let [sail, west] = ["sail", "west"].map(index_of);
    let in_west = DVec2::new(736_446.0, 4_987_300.0);
    session.edit(|draft| draft.layers[sail].placements = Some(vec![Placement::at(in_west)])).unwrap();
    let position = |session: &mut Session| {
        session.wait_for_layers(SIZE);
        assert!(session.is_up_to_date());
        DVec2::from(session.document().layers.iter().find_map(|entry| entry.placements.as_ref()).unwrap()[0].at)
    };
    assert_eq!(position(&mut session), in_west);
    let west = session.document().layers[west].id;
    session.edit(|draft| draft.remove_layer(west)).unwrap();
    // The point is on the border between the zones, about which they mirror each other.
    assert!(position(&mut session).distance(in_west.with_x(1_000_000.0 - in_west.x)) < 5.0);
    session.undo();
    assert_eq!(position(&mut session), in_west);
}
