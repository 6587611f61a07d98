//! The commands of the toolbar, the menus and the keyboard. The shortcuts dialog is built from the same table.

use eframe::egui::{self, Button, Key, KeyboardShortcut, Modifiers};

use super::Window;
use super::controls::Mode;
use super::exports::{self, Kind};
use super::files::Purpose;
use super::project::Asked;
use crate::export::Layout;

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Open,
    Add,
    Folder,
    Url,
    SaveAs,
    Save,
    Quit,
    Redo,
    Undo,
    Enter(Mode),
    Plan,
    FrameAll,
    North,
    GoTo,
    Camera,
    Bookmark,
    Inset,
    Screenshot,
    Overlay,
    Shortcuts,
    Export(Kind),
    CopyPicture,
    ViewFrom,
    Timeline,
    Stereo(Layout),
}

const PLAIN: Modifiers = Modifiers::NONE;
const COMMAND: Modifiers = Modifiers::COMMAND;
const SHIFTED: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Each command with its label, tooltip and shortcut. A shortcut with Shift must come before the same shortcut without
/// Shift, because egui ignores an extra Shift when it matches keys.
pub const TABLE: [(Command, &str, &str, Modifiers, Key); 30] = [
    (Command::Open, "Open…", "Open a project, or start a new scene from files", COMMAND, Key::O),
    (Command::Add, "Add files…", "Add elevation, imagery, vectors or drawings", COMMAND, Key::L),
    (Command::Folder, "Add a folder…", "Add a folder, with its tiles as one layer", COMMAND, Key::K),
    (Command::Url, "Add a URL…", "Add a remote GeoTIFF, XYZ tiles or a WMS layer", COMMAND, Key::U),
    (Command::SaveAs, "Save as…", "Save the project under another name", SHIFTED, Key::S),
    (Command::Save, "Save", "Save the project", COMMAND, Key::S),
    (
        Command::Export(Kind::Model),
        "Export a 3D model…",
        "Export an area as glTF, or as STL for printing",
        SHIFTED,
        Key::E,
    ),
    (
        Command::Export(Kind::Picture),
        "Export a picture…",
        "Export a poster, a map, stereo or a panorama",
        COMMAND,
        Key::E,
    ),
    (
        Command::Export(Kind::Film),
        "Export the film…",
        "Export the timeline as an MP4 or numbered frames",
        COMMAND,
        Key::M,
    ),
    (Command::CopyPicture, "Copy the picture", "Copy the view to the clipboard", COMMAND, Key::P),
    (
        Command::ViewFrom,
        "View from a picture…",
        "Go back to the view that a picture was exported from",
        COMMAND,
        Key::I,
    ),
    (Command::Quit, "Quit", "Close the window", COMMAND, Key::Q),
    (Command::Redo, "Redo", "Do again what was undone", SHIFTED, Key::Z),
    (Command::Undo, "Undo", "Take back the last edit", COMMAND, Key::Z),
    (Command::Enter(Mode::Orbit), "Orbit", "Drag the ground, and turn about it", PLAIN, Key::Num1),
    (Command::Enter(Mode::Fly), "Fly", "Fly with the keys, and look with the mouse", PLAIN, Key::Num2),
    (Command::Enter(Mode::Walk), "Walk", "Stand on the ground, at eye height", PLAIN, Key::Num3),
    (Command::Plan, "Top-down", "Look straight down, with no perspective", PLAIN, Key::Num4),
    (Command::FrameAll, "Frame all", "Show all of the data", PLAIN, Key::F),
    (Command::North, "Face north", "Turn to face true north", PLAIN, Key::N),
    (Command::GoTo, "Go to", "Go to a typed coordinate", COMMAND, Key::G),
    (Command::Camera, "Camera…", "Type the camera's position, bearing and lens", PLAIN, Key::C),
    (Command::Bookmark, "Bookmark this view", "Keep this view, with what is shown in it", COMMAND, Key::B),
    (Command::Inset, "Map inset", "Show or hide the small map", PLAIN, Key::M),
    (Command::Timeline, "Film", "Show or hide the film's timeline", PLAIN, Key::T),
    (
        Command::Stereo(Layout::SideBySide),
        "Stereo side by side",
        "Show each eye's view in half of the window",
        PLAIN,
        Key::Num5,
    ),
    (
        Command::Stereo(Layout::Anaglyph),
        "Stereo anaglyph",
        "Show both eyes' views, for red and cyan glasses",
        PLAIN,
        Key::Num6,
    ),
    (Command::Screenshot, "Screenshot", "Save the view as a PNG", PLAIN, Key::F12),
    (Command::Overlay, "Developer overlay", "Show the wireframe, tiles and frame time", PLAIN, Key::F3),
    (Command::Shortcuts, "Shortcuts", "List the keys and the gestures", PLAIN, Key::F1),
];

impl Command {
    /// Shows the command's button, and runs the command if the button is clicked.
    pub fn button(self, ui: &mut egui::Ui, window: &mut Window, frame: &eframe::Frame) {
        let &(_, label, help, modifiers, key) = TABLE.iter().find(|row| row.0 == self).expect("each has a row");
        let shortcut = ui.format_shortcut(&KeyboardShortcut::new(modifiers, key));
        let button = self.is_on(window).map_or(Button::new(label), |is_on| Button::selectable(is_on, label));
        let is_in_menu = egui::containers::menu::is_in_menu(ui);
        let button = if is_in_menu { button.shortcut_text(&shortcut) } else { button };
        let response = ui.add_enabled(self.is_possible(window), button);
        if response.on_hover_text(format!("{help} ({shortcut})")).clicked() {
            self.run(ui, window, frame);
        }
    }

    /// The state of a toggle or a mode. `None` for a command that has no state.
    fn is_on(self, window: &Window) -> Option<bool> {
        let is_top_down = window.session.scene.view.orthographic;
        match self {
            Self::Enter(mode) => Some(window.controls.mode == mode && !is_top_down),
            Self::Plan => Some(is_top_down),
            Self::Inset => Some(!window.way.inset.is_hidden),
            Self::Timeline => Some(window.timeline.is_open),
            Self::Stereo(layout) => Some(window.live.layout == layout),
            Self::Overlay => Some(window.live.shows_overlay),
            _ => None,
        }
    }

    fn is_possible(self, window: &Window) -> bool {
        match self {
            Self::Undo => window.session.ledger.history.can_undo(),
            Self::Redo => window.session.ledger.history.can_redo(),
            Self::Export(Kind::Film) => {
                window.session.site().is_some() && window.session.scene.film.keyframes.len() > 1
            }
            Self::Open
            | Self::Add
            | Self::Folder
            | Self::Url
            | Self::Save
            | Self::SaveAs
            | Self::Quit
            | Self::Shortcuts => true,
            _ => window.session.site().is_some(),
        }
    }

    pub fn run(self, ui: &egui::Ui, window: &mut Window, frame: &eframe::Frame) {
        let Window { session, files, project, way, live, .. } = window;
        match self {
            Self::Open => files.ask(frame, Purpose::Open),
            Self::Add => files.ask(frame, Purpose::Add),
            Self::Folder => files.ask(frame, Purpose::Folder),
            Self::Url => window.address.ask(),
            Self::Save => project.save(session),
            Self::SaveAs => project.ask_for(Asked::Project, session),
            Self::Quit => ui.send_viewport_cmd(egui::ViewportCommand::Close),
            Self::Undo => session.ledger.history.undo(&mut session.scene),
            Self::Redo => session.ledger.history.redo(&mut session.scene),
            Self::Enter(mode) => window.pilot().enter(mode),
            Self::Plan => window.pilot().look_down(),
            Self::FrameAll => window.pilot().frame_all(),
            Self::North => window.pilot().face_north(),
            Self::GoTo => way.go_to.wants_focus = true,
            Self::Camera => {
                let was_open = way.camera.is_open;
                window.close_cards();
                window.way.camera.is_open = !was_open;
                if window.session.scene.view.orthographic {
                    window.pilot().enter(Mode::Orbit);
                }
            }
            Self::Bookmark => super::way::add_bookmark(session),
            Self::Inset => way.inset.is_hidden ^= true,
            Self::Screenshot => window.screenshots.request(),
            Self::Overlay => live.shows_overlay ^= true,
            Self::Shortcuts => window.shows_shortcuts ^= true,
            Self::Export(kind) => exports::open(kind, window),
            Self::CopyPicture => exports::copy_view(ui, window),
            Self::ViewFrom => project.ask_for(Asked::View, session),
            Self::Timeline => window.timeline.is_open ^= true,
            Self::Stereo(layout) => {
                live.layout = if live.layout == layout { Layout::Flat } else { layout };
                let mode = window.controls.mode;
                window.pilot().enter(mode);
            }
        }
    }
}

/// Runs the commands whose shortcuts were pressed. During text input, only saving and the function keys work.
pub fn hear_keys(ui: &egui::Ui, window: &mut Window, frame: &eframe::Frame) {
    let is_typing = ui.text_edit_focused();
    let is_modal_open = ui.memory(|memory| memory.top_modal_layer().is_some());
    let bindings = TABLE.iter().map(|&(command, .., modifiers, key)| (command, modifiers, key));
    for (command, modifiers, key) in bindings.chain([(Command::Redo, COMMAND, Key::Y)]) {
        let is_active = !is_modal_open && (!is_typing || matches!(key, Key::S | Key::F1 | Key::F3 | Key::F12));
        let presses = if is_active { ui.input_mut(|input| input.count_and_consume_key(modifiers, key)) } else { 0 };
        for _ in 0..presses {
            if is_typing && key == Key::S {
                ui.memory_mut(|memory| memory.stop_text_input());
                window.after_typing = Some((command, ui.cumulative_pass_nr() + 2));
            } else if command.is_possible(window) {
                command.run(ui, window, frame);
            }
        }
    }
    window.after_typing.iter().for_each(|_| ui.request_repaint());
    if let Some((command, _)) = window.after_typing.take_if(|(_, pass)| *pass <= ui.cumulative_pass_nr()) {
        command.run(ui, window, frame);
    }
}

/// Shows a button whose shortcut works only while the button is shown. True if it was clicked or its key was pressed.
pub fn action(ui: &mut egui::Ui, button: Button, help: &str, shortcut: KeyboardShortcut) -> bool {
    let is_clicked = ui.add(button).on_hover_text(format!("{help} ({})", ui.format_shortcut(&shortcut))).clicked();
    is_clicked
        || (ui.is_enabled() && !ui.text_edit_focused() && ui.input_mut(|input| input.consume_shortcut(&shortcut)))
}
