//! The main window. [`Window`] owns the state. Each panel has its own file, and changes the scene only through edits.

mod attribute_table;
mod cache;
mod commands;
mod controls;
mod crash_recovery;
mod export_queue;
mod exports;
mod fields;
mod file_dialogs;
mod identify;
mod layers;
mod look;
mod native;
mod navigation;
mod notices;
mod overlay;
mod placing;
mod present;
mod project;
mod screenshot;
mod shortcuts;
mod status;
mod task;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod toolbar;
mod tools;
mod url_dialog;
mod viewport;
mod viewport_context;

use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{self, CentralPanel, Frame, Panel};
use escarp_render::Gpu;
pub use native::run;

use crate::export::ExportInput;
use crate::live::LiveView;
use crate::session::{AnalysisRunner, Session};
use crate::user_data::UserData;

/// How often the window polls work that runs on other threads.
const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// How often the window repaints while remote tiles cannot be fetched, so that they are requested again.
const OFFLINE_RETRY_INTERVAL: Duration = Duration::from_secs(1);

struct Window {
    session: Session,
    analyses: AnalysisRunner,
    live: LiveView,
    /// `None` in tests, where the view is rendered but not displayed.
    presenter: Option<present::Presenter>,
    controls: controls::CameraControls,
    file_dialogs: file_dialogs::FileDialogs,
    screenshots: screenshot::Screenshots,
    notices: notices::Notices,
    /// The layer whose settings are expanded in the layer list.
    expanded_layer: Option<escarp_data::scene::LayerId>,
    attribute_table: attribute_table::AttributeTable,
    identify: identify::IdentifyTool,
    model_placer: placing::ModelPlacer,
    url_dialog: url_dialog::UrlDialog,
    cache_dialog: cache::CacheDialog,
    tools: tools::Tools,
    navigation: navigation::NavigationWidgets,
    project: project::ProjectState,
    exports: exports::Exports,
    timeline: timeline::Timeline,
    export_queue: export_queue::ExportQueue,
    shows_shortcuts: bool,
    /// A save that was requested during text input, and the egui pass number at which to run it. By that pass the
    /// text field has committed its value.
    deferred_save: Option<(commands::WindowCommand, u64)>,
    crash_recovery: crash_recovery::CrashRecovery,
}

impl Window {
    fn new(mut session: Session, context: &egui::Context, gpu: Gpu, home: UserData) -> Self {
        theme::apply(context);
        std::thread::spawn(escarp_data::vector::load_fonts);
        let context = context.clone();
        // On a software driver, a repaint for every loaded tile would leave no CPU time for loading tiles.
        let repaint_delay = if gpu.is_software() { POLL_INTERVAL } else { Duration::ZERO };
        let wake = Arc::new(move || context.request_repaint_after(repaint_delay));
        session.watch_files(wake.clone());
        let mut live = LiveView::new(gpu, &session.scene.view, wake.clone());
        live.timer.counts_gaps = true;
        Self {
            analyses: AnalysisRunner::new(wake),
            live,
            session,
            presenter: None,
            controls: Default::default(),
            file_dialogs: Default::default(),
            screenshots: Default::default(),
            notices: Default::default(),
            expanded_layer: None,
            attribute_table: Default::default(),
            identify: Default::default(),
            model_placer: Default::default(),
            url_dialog: Default::default(),
            cache_dialog: Default::default(),
            tools: Default::default(),
            navigation: Default::default(),
            exports: exports::Exports::new(home.clone()),
            timeline: Default::default(),
            project: project::ProjectState::new(home),
            export_queue: Default::default(),
            shows_shortcuts: false,
            deferred_save: None,
            crash_recovery: Default::default(),
        }
    }

    fn camera_mover(&mut self) -> navigation::CameraMover<'_> {
        navigation::CameraMover { session: &mut self.session, live: &self.live, controls: &mut self.controls }
    }

    /// A snapshot of the scene as it is displayed, with the analysis results that are up to date.
    fn export_input(&self) -> ExportInput {
        let Self { session, analyses: studies, timeline, .. } = self;
        let current_items = session.scene.items.iter().filter(|item| studies.is_current(item, session));
        let outcomes =
            current_items.filter_map(|item| Some((item.id, studies.successful_result(item.id)?.clone()))).collect();
        let scene = timeline.displayed_scene(&session.scene).into_owned();
        ExportInput { scene, loaded: session.loaded.clone(), cache: session.cache.clone(), results: outcomes }
    }

    /// Closes every card (a floating panel over the 3D view), because the view has room for only one.
    fn close_cards(&mut self) {
        self.tools.select(None);
        self.identify.click = None;
        self.model_placer.selected = None;
        self.navigation.camera.is_open = false;
    }

    /// Whether any background work is running whose result the window must display.
    fn has_background_work(&self) -> bool {
        self.session.is_loading()
            || self.screenshots.is_busy()
            || self.project.is_busy()
            || self.cache_dialog.task.is_running()
            || self.exports.is_busy()
            || self.timeline.is_busy()
            || self.navigation.restore_view.0.is_running()
            || self.analyses.running().is_some()
            || self.export_queue.running().is_some()
    }

    fn side_panel(&mut self, ui: &mut egui::Ui, frame: &eframe::Frame) {
        if !self.session.scene.items.is_empty() {
            theme::heading(ui, "Drawn and measured");
            tools::show_list(ui, self);
            ui.separator();
        }
        layers::show(ui, self, frame);
        theme::section(ui, "Bookmarks", true, |ui| navigation::show_bookmarks(ui, self, frame));
        ui.separator();
        look::show(ui, self, frame);
    }
}

impl eframe::App for Window {
    /// The clear colour is the panels' background, because a software driver clears much faster than it fills shapes.
    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        theme::PANEL_BACKGROUND.to_normalized_gamma_f32()
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        if self.crash_recovery.snapshot_and_check_device(&self.session.scene, &self.live.renderer.gpu) {
            return ui.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        self.file_dialogs.poll(ui, &mut self.session, &mut self.project);
        commands::handle_shortcuts(ui, self, frame);
        self.shows_shortcuts = self.shows_shortcuts && shortcuts::show(ui);
        self.url_dialog.show(ui, &mut self.session, &mut self.project);
        self.cache_dialog.show(ui, &self.session.cache);
        Panel::top("toolbar").frame(theme::bar_frame(ui)).show(ui, |ui| toolbar::show(ui, self, frame));
        Panel::bottom("status").frame(theme::bar_frame(ui)).show(ui, |ui| status::show(ui, self));
        Panel::left("layers").frame(theme::panel_frame(ui)).default_size(262.0).min_size(240.0).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.side_panel(ui, frame));
        });
        timeline::show(ui, self, frame);
        if self.attribute_table.layer.is_some() {
            let panel = Panel::bottom("attributes")
                .frame(theme::panel_frame(ui))
                .resizable(true)
                .default_size(230.0)
                .min_size(120.0);
            panel.show(ui, |ui| self.attribute_table.show(ui, &mut self.session, self.identify.feature));
        }
        tools::show_chart(ui, self);
        let viewport = CentralPanel::default().frame(Frame::new()).show(ui, |ui| viewport::show(ui, self));

        // Record an undo step only between interactions, so that a whole drag or a whole typed name is one step.
        if !ui.input(|input| input.pointer.any_down()) && !ui.text_edit_focused() {
            self.session.save_state.history.record(&self.session.scene);
        }
        navigation::poll_restore_view(ui, self);
        exports::show(ui, self);
        project::show(ui, self, frame);
        self.analyses.update(&self.session, self.tools.selected);
        self.export_queue.report_finished(&mut self.notices);
        if self.analyses.running().is_none() {
            self.screenshots.update(&self.live, &self.timeline.displayed_scene(&self.session.scene), &mut self.notices);
        }
        self.notices.sync_errors(&mut self.session);
        self.notices.show(ui, viewport.response.rect);
        if self.live.shows_overlay {
            overlay::show(ui, viewport.response.rect, &self.live);
        }
        let has_site = self.session.site().is_some();
        if has_site && !self.live.shows_scene(&self.timeline.displayed_scene(&self.session.scene)) {
            // A card or a drag handle changed the scene after this frame was rendered.
            ui.request_repaint();
        }
        let repaint_delays = [
            self.has_background_work().then_some(POLL_INTERVAL),
            self.live.is_offline().then_some(OFFLINE_RETRY_INTERVAL),
            self.live.next_due().filter(|_| has_site),
        ];
        repaint_delays.into_iter().flatten().for_each(|delay| ui.request_repaint_after(delay));
    }
}
