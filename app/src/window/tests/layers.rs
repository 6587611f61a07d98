//! The layer list, the layers' settings and the attribute table.

use escarp_data::site::LayerStatus;
use escarp_scene::{Draft, LayerEntry, LayerId};

use super::*;

impl TestApp {
    fn layer(&self, name: &str) -> &LayerEntry {
        self.document().layers.iter().find(|entry| entry.name == name).unwrap()
    }

    fn has_failed(&self, name: &str) -> bool {
        matches!(self.window().session.layer_status(self.layer(name).id), LayerStatus::Failed(_))
    }

    /// Changes the document as a script or another user would.
    fn edit_document(&mut self, edit: impl FnOnce(&mut Draft)) {
        self.session_mut().edit(edit).unwrap();
        self.run_until_idle();
    }

    fn expand_layer(&mut self, name: &str) {
        let pos = self.harness.get_all_by_label(name).next().unwrap().rect().center();
        self.click_at(pos);
    }

    /// Opens the combo box that shows `current`, and chooses the last option that has the label `option`.
    fn choose_option(&mut self, current: &str, option: &str) {
        let mut boxes = self.harness.get_all_by_role(Role::ComboBox);
        boxes.find(|node| node.value().as_deref() == Some(current)).expect(current).click_accesskit();
        drop(boxes);
        self.run_until_idle();
        // Only a click with the pointer closes the list.
        let is_option = |node: &egui_kittest::Node| node.accesskit_node().role() != Role::Label;
        let pos = self.harness.get_all_by_label(option).rfind(is_option).expect(option).rect().center();
        self.click_at(pos);
    }
}

#[test]
fn an_invalid_filter_fails_its_layer_and_can_be_corrected_in_the_attribute_table() {
    let folder = create_site_folder();
    let mut app = TestApp::open(folder.path(), &["dem.tif", "road.csv"]);
    app.expand_layer("road");
    app.press("Attribute table");
    assert!(app.shows("1 feature") && !app.shows("1 features"));
    app.fill_field("Filter the features", "lanes > 2");
    assert!(app.has_failed("road") && app.layer("road").visible && app.shows("Try again"));
    assert_eq!(app.layer("road").style.filter.as_deref(), Some("lanes > 2"));
    app.fill_field("Filter the features", "name = 'Mill Lane'");
    assert!(!app.has_failed("road") && app.shows("0 features") && !app.shows("Try again"));
}

#[test]
fn a_failed_layer_keeps_its_row_and_offers_the_setting_that_broke_it() {
    let folder = create_site_folder();
    let mut app = TestApp::open(folder.path(), &["dem.tif", "road.csv"]);
    let id = app.layer("road").id;
    app.edit_document(|draft| draft.layer_mut(id).unwrap().style.color_by = Some("lanes".into()));
    assert!(app.has_failed("road") && app.shows("not open"));
    let row_y = |name: &str| app.harness.get_by_label(&format!("Show {name}")).rect().min.y;
    assert!(row_y("road") < row_y("dem"));
    app.expand_layer("road");
    app.fill_field("Color by", "name");
    assert!(!app.has_failed("road") && app.shows("Zoom to layer"));
    assert_eq!(app.layer("road").style.color_by.as_deref(), Some("name"));
}

#[test]
fn a_layer_whose_file_was_missing_opens_when_it_is_tried_again() {
    let folder = create_site_folder();
    let mut app = TestApp::open(folder.path(), &["dem.tif"]);
    let path = folder.path().join("later/track.csv");
    app.edit_document(|draft| _ = draft.add_layers([escarp_scene::Layer::from_path(&path)]));
    assert!(app.has_failed("track") && app.shows("Relink…"));
    app.press("Try again");
    assert!(app.has_failed("track"));
    std::fs::create_dir(folder.path().join("later")).unwrap();
    std::fs::copy(folder.path().join("road.csv"), path).unwrap();
    // The file watcher may open the layer before the click does.
    app.harness.get_by_label("Try again").click_accesskit();
    app.run_until_idle();
    assert!(!app.has_failed("track") && app.shows("vector"));
}

#[test]
fn a_dem_is_chosen_by_id_even_if_its_name_is_shared_or_it_is_removed() {
    let folder = create_site_folder();
    std::fs::copy(folder.path().join("dem.tif"), folder.path().join("other.tif")).unwrap();
    let mut app = TestApp::open(folder.path(), &["dem.tif", "other.tif"]);
    let [dem, other]: [LayerId; 2] = ["dem", "other"].map(|name| app.layer(name).id);
    app.expand_layer("dem");
    app.edit_document(|draft| draft.layer_mut(other).unwrap().name = "dem".into());
    app.choose_option("Left as holes", "From dem");
    assert_eq!(app.document().layer(dem).unwrap().fill_from, Some(other));
    app.choose_option("From dem", "Left as holes");

    app.select_tool("Cut and fill");
    app.click_terrain(&[[0.0, 0.0], [-200.0, 0.0], [-200.0, 200.0]]);
    app.press_key(NONE, Key::Enter);
    app.choose_option("A level", "dem");
    assert_eq!(app.selected_item().tool.design_dem(), Some(other));

    app.edit_document(|draft| draft.remove_layer(other));
    app.choose_option("a removed layer", "A level");
    assert_eq!(app.selected_item().tool.design_dem(), None);
}

#[test]
fn showing_settings_changes_no_value_even_outside_a_sliders_range() {
    let folder = create_site_folder();
    let mut app = TestApp::open(folder.path(), &["dem.tif"]);
    app.edit_document(|draft| {
        draft.look.preset = Preset::Hillshade;
        draft.sun.azimuth = -20.123_456;
        draft.sun.elevation = -45.0;
        draft.layers[0].fill_voids = Some(true);
        draft.layers[0].mark_fill = Some(true);
    });
    let before = app.document().clone();
    app.expand_layer("dem");
    assert!(app.shows("Tint what is filled"));
    for index in 0..app.harness.get_all_by_role(Role::SpinButton).count() {
        app.harness.get_all_by_role(Role::SpinButton).nth(index).unwrap().focus();
        app.harness.run_steps(2);
        app.harness.key_press(Key::Enter);
        app.harness.run_steps(2);
    }
    assert_eq!(*app.document(), before);
    assert_eq!(before.sun.azimuth, -20.123_456);
}
