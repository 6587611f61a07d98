//! The commands of the toolbar, the menus and the keyboard. The shortcuts dialog is built from the same table.

use eframe::egui::{self, Button, Key, KeyboardShortcut, Modifiers};
use escarp_engine::export::ImageLayout;

use super::actions::{Action, Actions};
use super::context::PanelContext;
use super::exports::ExportKind;
use super::navigation::{NavigationMode, is_top_down};
use super::{comments, theme};

#[derive(Clone, Copy, PartialEq)]
pub enum WindowCommand {
    Open,
    AddFiles,
    AddFolder,
    AddUrl,
    MergeProject,
    Join,
    SaveAs,
    Save,
    Quit,
    Redo,
    Undo,
    SetMode(NavigationMode),
    TopDown,
    FrameAll,
    FaceNorth,
    GoTo,
    ToggleCameraCard,
    AddBookmark,
    ToggleInset,
    Screenshot,
    ToggleOverlay,
    ToggleShortcuts,
    Export(ExportKind),
    CopyImage,
    RestoreView,
    ToggleTimeline,
    ToggleServeCard,
    ToggleShareCard,
    ToggleComments,
    Stereo(ImageLayout),
}

const NO_MODIFIERS: Modifiers = Modifiers::NONE;
const COMMAND: Modifiers = Modifiers::COMMAND;
const COMMAND_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Each command with its label, tooltip and shortcut. A shortcut with Shift must come before the same shortcut without
/// Shift, because egui ignores an extra Shift when it matches keys.
pub const COMMAND_TABLE: &[(WindowCommand, &str, &str, Modifiers, Key)] = &[
    (
        WindowCommand::MergeProject,
        "Merge a project…",
        "Add what a project has and this scene lacks",
        COMMAND_SHIFT,
        Key::O,
    ),
    (WindowCommand::Open, "Open…", "Open a project, or start a new scene from files", COMMAND, Key::O),
    (WindowCommand::AddFiles, "Add files…", "Add elevation, imagery, vectors or drawings", COMMAND, Key::L),
    (WindowCommand::AddFolder, "Add a folder…", "Add a folder, with its tiles as one layer", COMMAND, Key::K),
    (WindowCommand::AddUrl, "Add a URL…", "Add a remote GeoTIFF, XYZ tiles or a WMS layer", COMMAND, Key::U),
    (WindowCommand::Join, "Join a shared scene…", "Join a scene with an invitation", COMMAND, Key::J),
    (WindowCommand::SaveAs, "Save as…", "Save the project under another name", COMMAND_SHIFT, Key::S),
    (WindowCommand::Save, "Save", "Save the project", COMMAND, Key::S),
    (
        WindowCommand::Export(ExportKind::Model),
        "Export a 3D model…",
        "Export an area as glTF, or as STL for printing",
        COMMAND_SHIFT,
        Key::E,
    ),
    (
        WindowCommand::Export(ExportKind::Image),
        "Export a picture…",
        "Export a poster, a map, stereo or a panorama",
        COMMAND,
        Key::E,
    ),
    (
        WindowCommand::Export(ExportKind::Film),
        "Export the film…",
        "Export the timeline as an MP4 or numbered frames",
        COMMAND,
        Key::M,
    ),
    (WindowCommand::CopyImage, "Copy the picture", "Copy the view to the clipboard", COMMAND, Key::P),
    (
        WindowCommand::RestoreView,
        "View from a picture…",
        "Go back to the view that a picture was exported from",
        COMMAND,
        Key::I,
    ),
    (WindowCommand::Quit, "Quit", "Close the window", COMMAND, Key::Q),
    (WindowCommand::Redo, "Redo", "Do again what was undone", COMMAND_SHIFT, Key::Z),
    (WindowCommand::Undo, "Undo", "Take back the last edit", COMMAND, Key::Z),
    (
        WindowCommand::SetMode(NavigationMode::Orbit),
        "Orbit",
        "Drag the ground, and turn about it",
        NO_MODIFIERS,
        Key::Num1,
    ),
    (
        WindowCommand::SetMode(NavigationMode::Fly),
        "Fly",
        "Fly with the keys, and look with the mouse",
        NO_MODIFIERS,
        Key::Num2,
    ),
    (
        WindowCommand::SetMode(NavigationMode::Walk),
        "Walk",
        "Stand on the ground, at eye height",
        NO_MODIFIERS,
        Key::Num3,
    ),
    (WindowCommand::TopDown, "Top-down", "Look straight down, with no perspective", NO_MODIFIERS, Key::Num4),
    (WindowCommand::FrameAll, "Frame all", "Show all of the data", NO_MODIFIERS, Key::F),
    (WindowCommand::FaceNorth, "Face north", "Face true north, and level the horizon", NO_MODIFIERS, Key::N),
    (WindowCommand::GoTo, "Go to", "Go to a typed coordinate", COMMAND, Key::G),
    (WindowCommand::ToggleCameraCard, "Camera…", "Type the camera's position, bearing and lens", NO_MODIFIERS, Key::C),
    (WindowCommand::AddBookmark, "Bookmark this view", "Keep this view, with what is shown in it", COMMAND, Key::B),
    (WindowCommand::ToggleInset, "Map inset", "Show or hide the small map", NO_MODIFIERS, Key::M),
    (WindowCommand::ToggleTimeline, "Film", "Show or hide the film's timeline", NO_MODIFIERS, Key::T),
    (WindowCommand::ToggleComments, "Comments", "Read comments, or pin one to a place or a view", COMMAND, Key::T),
    (WindowCommand::ToggleShareCard, "Share", "Work in this scene together with others", COMMAND_SHIFT, Key::R),
    (
        WindowCommand::ToggleServeCard,
        "Serve",
        "Let browsers, other Escarps and web maps see this scene",
        COMMAND,
        Key::R,
    ),
    (
        WindowCommand::Stereo(ImageLayout::SideBySide),
        "Stereo side by side",
        "Show each eye's view in half of the window",
        NO_MODIFIERS,
        Key::Num5,
    ),
    (
        WindowCommand::Stereo(ImageLayout::Anaglyph),
        "Stereo anaglyph",
        "Show both eyes' views, for red and cyan glasses",
        NO_MODIFIERS,
        Key::Num6,
    ),
    (WindowCommand::Screenshot, "Screenshot", "Save the view as a PNG", NO_MODIFIERS, Key::F12),
    (
        WindowCommand::ToggleOverlay,
        "Developer overlay",
        "Show the wireframe, tiles and frame time",
        NO_MODIFIERS,
        Key::F3,
    ),
    (WindowCommand::ToggleShortcuts, "Shortcuts", "List the keys and the gestures", NO_MODIFIERS, Key::F1),
];

/// The state of the window's own modes and toggles, which the commands' buttons show.
#[derive(Clone, Copy)]
pub struct CommandStates {
    pub mode: NavigationMode,
    pub shows_inset: bool,
    pub shows_timeline: bool,
    /// Whether the developer overlay is on.
    pub shows_overlay: bool,
    pub shows_serve_card: bool,
    pub allows_scripts: bool,
    pub is_serving: bool,
    pub shows_share_card: bool,
    pub shows_comments: bool,
}

impl WindowCommand {
    /// Shows the command's button, and pushes the command if the button is clicked.
    pub fn button(self, ui: &mut egui::Ui, context: &PanelContext, actions: &mut Actions) {
        let &(_, label, help, modifiers, key) = COMMAND_TABLE.iter().find(|row| row.0 == self).expect("each has a row");
        let shortcut = ui.format_shortcut(&KeyboardShortcut::new(modifiers, key));
        let is_in_menu = egui::containers::menu::is_in_menu(ui);
        let button = match (self, self.toggle_state(context)) {
            (Self::ToggleShareCard, _) if !is_in_menu => theme::primary_button(label),
            (Self::ToggleComments, Some(is_on)) => Button::new(comments::button_label(context)).selected(is_on),
            (_, Some(is_on)) => Button::selectable(is_on, label),
            (_, None) => Button::new(label),
        };
        let button = if is_in_menu { button.shortcut_text(&shortcut) } else { button };
        let response = ui.add_enabled(self.is_enabled(context), button);
        if response.on_hover_text(format!("{help} ({shortcut})")).clicked() {
            actions.push(Action::Command(self));
        }
    }

    /// The state of a toggle or a mode. `None` for a command that has no state.
    fn toggle_state(self, context: &PanelContext) -> Option<bool> {
        let states = context.commands;
        match self {
            Self::SetMode(mode) => Some(states.mode == mode && !is_top_down(context.view)),
            Self::TopDown => Some(is_top_down(context.view)),
            Self::ToggleInset => Some(states.shows_inset),
            Self::ToggleTimeline => Some(states.shows_timeline),
            Self::ToggleServeCard => Some(states.shows_serve_card),
            Self::ToggleComments => Some(states.shows_comments),
            Self::Stereo(layout) => Some(context.live.layout == layout),
            Self::ToggleOverlay => Some(states.shows_overlay),
            _ => None,
        }
    }

    fn is_enabled(self, context: &PanelContext) -> bool {
        let has_site = context.site().is_some();
        match self {
            Self::Undo => context.session.can_undo(),
            Self::Redo => context.session.can_redo(),
            Self::Export(_) | Self::CopyImage if context.session.has_unopened_layers() => false,
            Self::Export(ExportKind::Film) => has_site && context.document.camera_path.keyframes.len() > 1,
            Self::Screenshot => has_site || context.session.is_loading(),
            Self::ToggleServeCard => has_site || context.commands.is_serving,
            Self::ToggleShareCard => has_site || context.peer.is_some(),
            Self::AddBookmark => has_site && context.refusal_to_add().is_none(),
            Self::Open
            | Self::Join
            | Self::AddFiles
            | Self::AddFolder
            | Self::AddUrl
            | Self::Save
            | Self::SaveAs
            | Self::Quit
            | Self::ToggleShortcuts => true,
            _ => has_site,
        }
    }
}

/// Turns key presses into commands.
#[derive(Default)]
pub struct Keyboard {
    /// A save that was requested during text input, and the egui pass number at which to run it. By that pass the
    /// text field has committed its value.
    deferred_save: Option<(WindowCommand, u64)>,
}

impl Keyboard {
    /// Pushes the commands whose shortcuts were pressed. During text input, only saving and the function keys work.
    pub fn read(&mut self, ui: &egui::Ui, context: &PanelContext, actions: &mut Actions) {
        let is_typing = ui.text_edit_focused();
        let is_modal_open = ui.memory(|memory| memory.top_modal_layer().is_some());
        let bindings = COMMAND_TABLE.iter().map(|&(command, .., modifiers, key)| (command, modifiers, key));
        for (command, modifiers, key) in bindings.chain([(WindowCommand::Redo, COMMAND, Key::Y)]) {
            let is_active = !is_modal_open && (!is_typing || matches!(key, Key::S | Key::F1 | Key::F3 | Key::F12));
            let presses = if is_active { ui.input_mut(|input| input.count_and_consume_key(modifiers, key)) } else { 0 };
            for _ in 0..presses {
                if is_typing && key == Key::S {
                    ui.memory_mut(|memory| memory.stop_text_input());
                    self.deferred_save = Some((command, ui.cumulative_pass_nr() + 2));
                } else if command.is_enabled(context) {
                    actions.push(Action::Command(command));
                }
            }
        }
        if self.deferred_save.is_some() {
            ui.request_repaint();
        }
        if let Some((command, _)) = self.deferred_save.take_if(|(_, pass)| *pass <= ui.cumulative_pass_nr()) {
            actions.push(Action::Command(command));
        }
    }
}

/// Shows a button whose shortcut works only while the button is shown. True if it was clicked or its key was pressed.
pub fn shortcut_button(ui: &mut egui::Ui, button: Button, help: &str, shortcut: KeyboardShortcut) -> bool {
    let is_clicked = ui.add(button).on_hover_text(format!("{help} ({})", ui.format_shortcut(&shortcut))).clicked();
    is_clicked
        || (ui.is_enabled() && !ui.text_edit_focused() && ui.input_mut(|input| input.consume_shortcut(&shortcut)))
}
