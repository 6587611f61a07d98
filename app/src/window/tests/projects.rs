//! Saving, relinking and recovering a project.

use eframe::egui::{ViewportEvent, ViewportId};

use super::*;
use crate::home::Orphan;

impl Desk {
    fn add_mast(&mut self) {
        self.pick_up("Mast");
        self.click(&[[0.0, 0.0]]);
    }

    fn save_as(&mut self, name: &str) {
        self.key(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
        self.fill("Save the project as", self.folder.join(name).to_str().unwrap());
    }

    fn close(&mut self) {
        self.harness.input_mut().viewports.get_mut(&ViewportId::ROOT).unwrap().events.push(ViewportEvent::Close);
        self.settle();
    }
}

#[test]
fn work_is_saved_asked_about_and_opened_again_from_the_recent_list() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.key(Modifiers::NONE, Key::F);
    assert!(
        !desk.window().session.has_unsaved() && !desk.window().session.ledger.history.can_undo(),
        "looking is no work"
    );
    desk.add_mast();
    desk.close();
    desk.press("Cancel");
    desk.save_as("first");
    let saved = desk.scene().clone();
    assert_eq!(project::read(&folder.path().join("first.escarp")).unwrap().items, saved.items);

    desk.wait_until(|desk| desk.window().project.recent.len() == 1);
    desk.save_as("second");
    desk.fill("Height", "80");
    desk.press("File");
    desk.press("Open recent");
    desk.press("first");
    assert!(desk.shows("second has changes"));
    desk.press("Save");
    assert_eq!(desk.scene().items, saved.items);
    assert_ne!(project::read(&folder.path().join("second.escarp")).unwrap().items, saved.items);
    assert!(!desk.window().session.has_unsaved());
}

#[test]
fn a_name_and_its_enter_in_one_frame_save_but_replace_nothing_unwarned() {
    let folder = site();
    let (new, old) = (folder.path().join("new.escarp"), folder.path().join("old.escarp"));
    std::fs::write(&old, "kept").unwrap();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    for path in [&new, &old] {
        desk.key(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
        desk.key(Modifiers::COMMAND, Key::A);
        let enter =
            |pressed| Event::Key { key: Key::Enter, physical_key: None, pressed, repeat: false, modifiers: NONE };
        desk.harness.input_mut().events.extend([Event::Text(path.display().to_string()), enter(true), enter(false)]);
        desk.settle();
    }
    assert!(project::read(&new).is_ok());
    assert!(desk.shows("will be replaced"));
    assert_eq!(std::fs::read_to_string(&old).unwrap(), "kept");
    desk.key(NONE, Key::Enter);
    assert!(project::read(&old).is_ok());
}

#[test]
fn a_projects_extension_may_be_in_capitals() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.save_as("SITE.ESCARP");
    assert_eq!(desk.window().session.ledger.path, Some(folder.path().join("SITE.ESCARP")));
}

#[test]
fn a_save_that_fails_loses_nothing() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.add_mast();
    desk.close();
    desk.press("Save");
    desk.fill("Save the project as", folder.path().join("nowhere/site").to_str().unwrap());
    assert!(desk.shows("there is no folder") && desk.window().session.has_unsaved() && !desk.window().project.may_quit);
}

#[test]
fn missing_files_keep_their_layers_and_one_relink_finds_them_all() {
    let folder = site();
    let mut desk = Desk::open(folder.path(), &["dem.tif", "road.csv"]);
    desk.add_mast();
    desk.save_as("site");
    let saved = desk.scene().clone();
    drop(desk);
    std::fs::create_dir(folder.path().join("moved")).unwrap();
    for name in ["dem.tif", "road.csv"] {
        std::fs::rename(folder.path().join(name), folder.path().join("moved").join(name)).unwrap();
    }
    let mut desk = Desk::open(folder.path(), &["site.escarp"]);
    assert_eq!((desk.scene().layers.len(), desk.window().session.opened.errors().count()), (2, 2));
    desk.press("Relink");
    desk.fill("Where is the file", folder.path().join("moved/dem.tif").to_str().unwrap());
    assert_eq!(desk.window().session.opened.errors().count(), 0);
    assert_eq!((&desk.scene().items, desk.scene().camera), (&saved.items, saved.camera));
}

#[test]
fn work_that_a_window_left_unsaved_is_offered_to_the_next() {
    let folder = site();
    let home = Home(folder.path().join("home"));
    let mut desk = Desk::open(folder.path(), &["dem.tif"]);
    desk.save_as("site");
    desk.add_mast();
    let left = desk.scene().clone();
    desk.wait_until(|_| std::fs::read_dir(home.0.join("recovery")).is_ok_and(|files| files.count() == 2));
    assert!(Orphan::find(&home).is_none(), "a window that is open keeps its own");
    drop(desk);

    let mut desk = Desk::open(folder.path(), &["road.csv"]);
    desk.press("Recover");
    assert!(desk.scene().items == left.items && desk.window().session.has_unsaved());
    assert_eq!(desk.window().session.ledger.path, Some(folder.path().join("site.escarp")));
    desk.close();
    desk.press("Don't save");
    drop(desk);
    assert!(Orphan::find(&home).is_none());
}

#[test]
fn a_save_takes_what_is_being_typed_and_asks_before_it_replaces_a_newer_file() {
    let folder = site();
    let (mut desk, path) = (Desk::open(folder.path(), &["dem.tif"]), folder.path().join("site.escarp"));
    desk.add_mast();
    desk.save_as("site");
    desk.type_in("Height", "100 ft");
    desk.key(Modifiers::COMMAND, Key::S);
    assert_eq!(project::read(&path).unwrap().items[0].tool, escarp_data::scene::Tool::Mast { height_m: 30.48 });

    let later = std::time::SystemTime::now() + Duration::from_secs(9);
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(later).unwrap();
    desk.key(Modifiers::COMMAND, Key::S);
    assert!(desk.shows("Something else has changed this file"));
}
