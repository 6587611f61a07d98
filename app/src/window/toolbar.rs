//! The top bar. Each button has a key, which works wherever the pointer is.

use eframe::egui::{self, Align, Button, Key, KeyboardShortcut, Layout, Modifiers};

use super::Window;
use super::controls::Mode;
use super::files::Purpose;

pub fn show(ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let plain = |key| KeyboardShortcut::new(Modifiers::NONE, key);
    ui.horizontal(|ui| {
        let add = KeyboardShortcut::new(Modifiers::COMMAND, Key::L);
        let open = KeyboardShortcut::new(Modifiers::COMMAND, Key::O);
        if action(ui, Button::new("Open…"), "Start a new scene from files", open) {
            window.files.ask(frame, Purpose::Open);
        }
        if action(ui, Button::new("Add…"), "Add elevation, imagery, vectors or drawings to this scene", add) {
            window.files.ask(frame, Purpose::Add);
        }
        let folder = KeyboardShortcut::new(Modifiers::COMMAND, Key::K);
        if action(ui, Button::new("Folder…"), "Add all that is in a folder, with its tiles as one layer", folder) {
            window.files.ask(frame, Purpose::Folder);
        }
        let url = KeyboardShortcut::new(Modifiers::COMMAND, Key::U);
        if action(ui, Button::new("URL…"), "Add a remote GeoTIFF, XYZ tiles or a WMS layer", url) {
            window.address.ask();
        }
        ui.separator();
        ui.add_enabled_ui(window.session.site().is_some(), |ui| {
            let modes = [
                (Mode::Orbit, "Orbit", "Drag the ground, and turn about it", Key::Num1),
                (Mode::Fly, "Fly", "Fly with the keys, and look with the mouse", Key::Num2),
                (Mode::Walk, "Walk", "Stand on the ground, at eye height", Key::Num3),
            ];
            for (mode, label, help, key) in modes {
                if action(ui, Button::selectable(window.controls.mode == mode, label), help, plain(key)) {
                    window.controls.enter(mode);
                }
            }
            ui.separator();
            if action(ui, Button::new("Frame all"), "Show all of the data", plain(Key::F)) {
                window.live.drawn_viewpoint().into_iter().for_each(|drawn| window.session.frame_all(drawn.size));
                window.controls.enter(Mode::Orbit);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if action(ui, Button::new("Screenshot"), "Save the view as a PNG", plain(Key::F12)) {
                    window.screenshots.request();
                }
            });
        });
    });
    window.live.shows_overlay ^= ui.input(|input| input.key_pressed(Key::F3));
}

pub fn action(ui: &mut egui::Ui, button: Button, help: &str, shortcut: KeyboardShortcut) -> bool {
    let is_clicked = ui.add(button).on_hover_text(format!("{help} ({})", ui.format_shortcut(&shortcut))).clicked();
    is_clicked
        || (ui.is_enabled() && !ui.text_edit_focused() && ui.input_mut(|input| input.consume_shortcut(&shortcut)))
}
