//! Placing a model, and its gizmo under each kind of camera.

use escarp_scene::{FrustumTangents, Placement};

use super::*;

/// A pyramid that is 200 m wide and 150 m tall, with Y up.
const PYRAMID_OBJ: &str = "v -100 0 -100\nv 100 0 -100\nv 100 0 100\nv -100 0 100\nv 0 150 0\n\
    f 1 5 2\nf 2 5 3\nf 3 5 4\nf 4 5 1\nf 1 2 3\nf 1 3 4\n";
/// Where the model is placed on the plain, as an offset from [`CENTER`].
const MODEL_OFFSET: [f64; 2] = [-250.0, -200.0];

impl TestApp {
    fn placement(&self) -> Placement {
        self.document().layers.iter().find_map(|entry| entry.placements.as_ref()).unwrap()[0]
    }

    /// Drags the gizmo's handle that has this label. `target` computes the end of the drag from the handle's position.
    fn drag_gizmo(&mut self, label: &str, target: impl FnOnce(&Self, Pos2) -> Pos2) {
        let from = self.harness.get_by_role_and_label(Role::Button, label).rect().center();
        let to = target(self, from);
        self.pointer_button(from, PointerButton::Primary, true);
        for fraction in [0.5, 1.0] {
            self.harness.hover_at(from.lerp(to, fraction));
            self.harness.step();
        }
        self.pointer_button(to, PointerButton::Primary, false);
        self.run_until_idle();
    }

    /// Asserts that each handle follows the pointer, and undoes each drag.
    #[track_caller]
    fn assert_gizmo_follows_pointer(&mut self) {
        let [x, y] = MODEL_OFFSET;
        let before = self.placement();
        self.drag_gizmo("Drag to move", |app, _| app.screen_pos([x - 150.0, y]));
        assert!(DVec2::from(self.placement().at).distance(CENTER + DVec2::new(x - 150.0, y)) < 3.0);
        self.press_key(Modifiers::COMMAND, Key::Z);
        self.drag_gizmo("Drag to turn", |app, _| app.screen_pos([x - 200.0, y]));
        assert!((self.placement().heading - 270.0).abs() < 1.0, "{:?}", self.placement());
        self.press_key(Modifiers::COMMAND, Key::Z);

        let viewpoint = self.window().live.drawn_viewpoint().unwrap();
        let base = escarp_core::RelativePos(viewpoint.to_relative((CENTER + DVec2::from(MODEL_OFFSET)).extend(100.0)));
        let (sin, cos) = self.camera().roll.to_radians().sin_cos();
        self.drag_gizmo("Drag to raise or sink", |_, from| from - 30.0 * vec2(sin as f32, cos as f32));
        assert!((self.placement().lift_m / viewpoint.m_per_px(base) - 30.0).abs() < 0.5, "{:?}", self.placement());
        self.press_key(Modifiers::COMMAND, Key::Z);
        assert_eq!(self.placement(), before);
    }

    fn change_view(&mut self, change: impl FnOnce(&mut ViewState)) {
        let mut view = self.view().clone();
        change(&mut view);
        self.session_mut().set_view(view).unwrap();
        self.run_until_idle();
    }
}

#[test]
fn the_gizmo_follows_the_pointer_under_roll_an_off_axis_lens_and_an_orthographic_view() {
    let folder = create_site_folder();
    std::fs::write(folder.path().join("pyramid.obj"), PYRAMID_OBJ).unwrap();
    let mut app = TestApp::open(folder.path(), &["dem.tif", "pyramid.obj"]);
    app.click_terrain(&[MODEL_OFFSET]);
    assert!(DVec2::from(app.placement().at).distance(CENTER + DVec2::from(MODEL_OFFSET)) < 1.0);

    // Seen from the south, the handle on top of the model would cover the one to its north.
    let eye = (CENTER + DVec2::new(-1450.0, -200.0)).extend(1300.0);
    app.change_view(|view| {
        view.pose = Some(CameraPose { eye, heading: 90.0, pitch: -45.0, roll: 70.0 });
        view.lens.off_axis = Some(FrustumTangents { left: -0.45, right: 0.65, bottom: -0.5, top: 0.3 });
    });
    app.assert_gizmo_follows_pointer();

    // The model is behind this eye, and an orthographic view still draws it.
    let eye = (CENTER + DVec2::new(-50.0, -200.0)).extend(-100.0);
    app.change_view(|view| {
        view.pose = Some(CameraPose { eye, heading: 90.0, pitch: -45.0, roll: 0.0 });
        view.lens.orthographic = true;
        view.lens.orthographic_height_m = Some(1200.0);
    });
    app.assert_gizmo_follows_pointer();

    app.change_view(|view| view.pose = Some(CameraPose { eye, pitch: -90.0, ..CameraPose::default() }));
    app.assert_gizmo_follows_pointer();
}
