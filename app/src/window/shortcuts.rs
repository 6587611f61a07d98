//! The dialog that lists keyboard shortcuts and mouse gestures.

use eframe::egui::{self, KeyboardShortcut, Modal};

use super::commands::COMMAND_TABLE;
use super::theme;

/// Each group's title, and its gestures with their descriptions.
const GESTURES: [(&str, &[(&str, &str)]); 5] = [
    (
        "Orbiting",
        &[("Drag", "Move the ground"), ("Right-drag, Shift+drag", "Turn and tilt"), ("Wheel, double click", "Zoom")],
    ),
    ("Trackpad", &[("Pinch, or scroll up", "Zoom"), ("Twist, or scroll sideways", "Turn"), ("Alt+scroll", "Tilt")]),
    (
        "Flying and walking",
        &[("WASD, arrows", "Move; Shift is faster"), ("E, Q", "Rise and sink"), ("Drag", "Look about")],
    ),
    (
        "Tools",
        &[
            ("Click", "Add a point, or choose an item"),
            ("Enter, double click", "Finish the line"),
            ("Drag a point", "Move it"),
            ("Right-click a point", "Remove it"),
            ("Delete", "Remove the item"),
            ("Esc", "Put the tool down, or close the card"),
        ],
    ),
    ("The film's timeline", &[("K", "Add a keyframe"), ("R", "Record"), ("P", "Play")]),
];

/// Shows the dialog. Returns false when the user closes it.
pub fn show(ui: &egui::Ui) -> bool {
    let row = |ui: &mut egui::Ui, keys: &str, description: &str| {
        ui.strong(keys);
        ui.label(description);
        ui.end_row();
    };
    let lists = |ui: &mut egui::Ui| {
        egui::Grid::new("keys").min_row_height(14.0).show(ui, |ui| {
            for &(_, _, help, modifiers, key) in COMMAND_TABLE {
                row(ui, &ui.format_shortcut(&KeyboardShortcut::new(modifiers, key)), help);
            }
        });
        ui.add_space(16.0);
        egui::Grid::new("gestures").min_row_height(14.0).show(ui, |ui| {
            for (title, gestures) in GESTURES {
                theme::heading(ui, title);
                ui.end_row();
                gestures.iter().for_each(|(gesture, description)| row(ui, gesture, description));
            }
        });
    };
    let max_size = ui.content_rect().size() - egui::vec2(60.0, 130.0);
    let dialog = Modal::new(ui.make_persistent_id("shortcuts")).frame(theme::dialog_frame(ui)).show(ui, |ui| {
        ui.heading("Keys and gestures");
        let area = egui::ScrollArea::both().max_width(max_size.x).max_height(max_size.y);
        let area = area.min_scrolled_width(max_size.x).min_scrolled_height(max_size.y);
        area.show(ui, |ui| ui.horizontal_top(lists));
        ui.button("Close").clicked()
    });
    !dialog.inner && !dialog.should_close()
}
