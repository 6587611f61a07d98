//! What an owner offers, and what the others then have.

use escarp_scene::{Target, Value};

use super::*;

#[test]
fn each_editor_sees_the_files_of_the_other_and_nothing_goes_on_changing() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::new("Ben").join_through(&anna, Access::Edit);
    load(&mut [&mut anna, &mut ben]);
    assert_eq!((ben.height(20.0), ben.well_owners().len()), (Some(100.0), 3));

    ben.session.add_files(vec![ben.machine.write_dem("survey", 40, 2.0, 130)], false);
    load(&mut [&mut anna, &mut ben]);
    for peer in [&anna, &ben] {
        assert_eq!([peer.height(20.0), peer.height(2000.0)], [Some(130.0), Some(100.0)]);
        // The blend of both DEMs comes from Anna, so that Ben need not fetch her samples to make it.
        let root = peer.session.site().unwrap().grid.root();
        assert!(peer.session.site().unwrap().heights.tile(root).is_ok());
    }
    assert!(ben.description("dem").contains("\"terrain\"") && !ben.description("survey").contains("\"terrain\""));

    let edit_count = anna.peer.node.replica.lock().edits().len();
    ben.set("layers.wells.color=#ff0000");
    anna.session.reload();
    load(&mut [&mut anna, &mut ben]);
    assert_eq!(anna.peer.node.replica.lock().edits().len(), edit_count + 1);
}

#[test]
fn a_private_dem_and_an_override_of_visibility_do_not_reach_the_shared_terrain() {
    let machine = TestMachine::new("Anna");
    let files = [machine.write_dem("dem", 300, 10.0, 100), machine.write_dem("secret", 40, 2.0, 130)];
    let mut anna = machine.share_files(&files, &["layers.secret.private=true"]);
    let mut ben = TestMachine::new("Ben").join_through(&anna, Access::View);
    load(&mut [&mut anna, &mut ben]);
    let site = ben.session.site().unwrap();
    assert_eq!((anna.height(20.0), ben.height(20.0), ben.document().layers.len()), (Some(130.0), Some(100.0), 1));
    assert!(site.heights.tile(site.grid.root()).unwrap().surface.tile_bounds().high < 110.0);

    let description = ben.description("dem");
    anna.session.set_override(Target::Layer(anna.layer_id("dem")), "visible", Some(false.into())).unwrap();
    load(&mut [&mut anna, &mut ben]);
    assert_eq!(ben.description("dem"), description);
}

#[test]
fn the_others_follow_a_changed_file_and_an_override_of_its_path() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::new("Ben").join_through(&anna, Access::View);
    anna.machine.write_dem("dem", 300, 10.0, 2000);
    anna.session.reload();
    load(&mut [&mut anna, &mut ben]);
    assert_eq!(ben.height(20.0), Some(2000.0));

    let path = Value::from(anna.machine.write_dem("newer", 300, 10.0, 300).to_str().unwrap());
    anna.session.set_override(Target::Layer(anna.layer_id("dem")), "path", Some(path)).unwrap();
    load(&mut [&mut anna, &mut ben]);
    assert_eq!(ben.height(20.0), Some(300.0));
}

#[test]
fn hidden_layers_can_be_shown_after_their_owner_has_gone() {
    let machine = TestMachine::new("Anna");
    let files =
        [machine.write_dem("dem", 40, 10.0, 100), machine.write_dem("survey", 40, 2.0, 130), machine.write_wells()];
    let mut anna = machine.share_files(&files, &["layers.survey.visible=false", "layers.wells.visible=false"]);
    let mut ben = TestMachine::new("Ben").join_through(&anna, Access::Edit);
    load_until(&mut [&mut anna, &mut ben], |peers| peers[1].has_copied(CopyState::Complete));
    drop(anna);
    ben.set("layers.survey.visible=true");
    ben.set("layers.wells.visible=true");
    load(&mut [&mut ben]);
    assert_eq!((ben.height(20.0), ben.session.site().unwrap().vectors.len()), (Some(130.0), 1));
}

#[test]
fn a_filter_keeps_its_rows_and_its_text_from_the_others() {
    let machine = TestMachine::new("Anna");
    let files = [machine.write_dem("dem", 40, 10.0, 100), machine.write_wells()];
    let mut anna = machine.share_files(&files, &["layers.wells.filter=owner<>'Secretive'"]);
    let mut ben = TestMachine::new("Ben").join_through(&anna, Access::Edit);
    load(&mut [&mut anna, &mut ben]);
    assert_eq!(ben.well_owners(), ["Adler", "Tanaka"]);
    let descriptions = ben.description("dem") + &ben.description("wells");
    let folder = anna.machine.folder.path().file_name().unwrap().to_str().unwrap();
    assert!(["Secretive", "wells", ".asc", folder].iter().all(|text| !descriptions.contains(text)), "{descriptions}");
}

#[test]
fn a_style_that_fails_takes_no_content_away() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::without_copy("Ben").join_through(&anna, Access::Edit);
    ben.set("layers.wells.label=depth");
    load(&mut [&mut anna, &mut ben]);
    assert!(!anna.has_all_ready() && anna.peer.node.content.offers().sets().count() == 2);
    ben.set("layers.wells.label=owner");
    load(&mut [&mut anna, &mut ben]);
    assert!(anna.has_all_ready() && ben.has_all_ready());
}

#[test]
fn a_command_that_has_read_the_scene_goes_on_when_the_terrain_changes() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut command = TestMachine::with("Command", |options| options.is_brief = true).join_through(&anna, Access::View);
    command.session.wait_for_layers(SIZE);
    let description = anna.description("dem");
    anna.session.add_files(vec![anna.machine.write_dem("survey", 40, 2.0, 130)], false);
    load(&mut [&mut anna]);
    assert_ne!(anna.description("dem"), description);
    assert_eq!(command.height(2000.0), Some(100.0));
}

#[test]
fn a_layer_whose_new_filter_fails_is_no_longer_served() {
    let mut anna = TestMachine::new("Anna").share_site();
    let set_count = |peer: &TestPeer| peer.peer.node.content.offers().sets().count();
    load(&mut [&mut anna]);
    let before = set_count(&anna);
    anna.set("layers.wells.filter=no_such_field = 1");
    load_until(&mut [&mut anna], |peers| set_count(peers[0]) < before);
}

#[test]
fn an_owner_has_the_only_copy_until_another_has_copied_everything() {
    let mut anna = TestMachine::new("Anna").share_site();
    let mut ben = TestMachine::without_copy("Ben").join_through(&anna, Access::View);
    load(&mut [&mut anna, &mut ben]);
    assert!(anna.peer.has_only_copy() && !ben.peer.has_only_copy());
    ben.peer.set_keeps_copy(true);
    load_until(&mut [&mut anna, &mut ben], |peers| !peers[0].peer.has_only_copy());
}

#[test]
fn replacing_the_base_dem_keeps_the_frame() {
    let mut anna = TestMachine::new("Anna").share_site();
    load(&mut [&mut anna]);
    let frame = anna.document().frame.clone();
    let finer = escarp_scene::Layer::from_path(&anna.machine.write_dem("finer", 40, 2.0, 300));
    anna.edit(|draft| {
        draft.layers.clear();
        draft.add_layers([finer]);
    });
    load(&mut [&mut anna]);
    assert_eq!((anna.document().layers.len(), &anna.document().frame), (1, &frame));
}
