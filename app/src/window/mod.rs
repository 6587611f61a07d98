//! The main window. [`Window`] owns the state. Each panel has its own file, and changes the scene only through edits.

mod address;
mod attributes;
mod cache;
mod chores;
mod commands;
mod controls;
mod exports;
mod fields;
mod files;
mod identify;
mod job;
mod layers;
mod look;
mod native;
mod notices;
mod overlay;
mod placing;
mod present;
mod project;
mod rescue;
mod screen;
mod screenshot;
mod shortcuts;
mod status;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod toolbar;
mod tools;
mod viewport;
mod way;

use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{self, CentralPanel, Frame, Panel};
use escarp_render::Gpu;
pub use native::run;

use crate::export::Subject;
use crate::home::Home;
use crate::live::LiveView;
use crate::session::{Session, Studies};

/// How often the window polls work that runs on other threads.
const CHECK_EVERY: Duration = Duration::from_millis(40);
/// How often the window repaints while remote tiles cannot be fetched, so that they are requested again.
const RETRY_EVERY: Duration = Duration::from_secs(1);

struct Window {
    session: Session,
    studies: Studies,
    live: LiveView,
    /// `None` in tests, where the view is rendered but not displayed.
    presenter: Option<present::Presenter>,
    controls: controls::Controls,
    files: files::Files,
    screenshots: screenshot::Screenshots,
    notices: notices::Notices,
    /// The layer whose settings are expanded in the layer list.
    unfolded: Option<escarp_data::scene::LayerId>,
    attributes: attributes::Attributes,
    identify: identify::Identify,
    placing: placing::Placing,
    address: address::Address,
    cache: cache::CacheDialog,
    tools: tools::Tools,
    way: way::Way,
    project: project::Project,
    exports: exports::Exports,
    timeline: timeline::Timeline,
    chores: chores::Chores,
    shows_shortcuts: bool,
    /// A save that was requested during text input, and the egui pass number at which to run it. By that pass the
    /// text field has committed its value.
    after_typing: Option<(commands::Command, u64)>,
    rescue: rescue::Rescue,
}

impl Window {
    fn new(mut session: Session, context: &egui::Context, gpu: Gpu, home: Home) -> Self {
        theme::apply(context);
        std::thread::spawn(escarp_data::vector::load_fonts);
        let context = context.clone();
        // On a software driver, a repaint for every loaded tile would leave no CPU time for loading tiles.
        let repaint_delay = if gpu.is_software() { CHECK_EVERY } else { Duration::ZERO };
        let wake = Arc::new(move || context.request_repaint_after(repaint_delay));
        session.watch_files(wake.clone());
        let mut live = LiveView::new(gpu, &session.scene.view, wake.clone());
        live.pacing.counts_gaps = true;
        Self {
            studies: Studies::new(wake),
            live,
            session,
            presenter: None,
            controls: Default::default(),
            files: Default::default(),
            screenshots: Default::default(),
            notices: Default::default(),
            unfolded: None,
            attributes: Default::default(),
            identify: Default::default(),
            placing: Default::default(),
            address: Default::default(),
            cache: Default::default(),
            tools: Default::default(),
            way: Default::default(),
            exports: exports::Exports::new(home.clone()),
            timeline: Default::default(),
            project: project::Project::new(home),
            chores: Default::default(),
            shows_shortcuts: false,
            after_typing: None,
            rescue: Default::default(),
        }
    }

    fn pilot(&mut self) -> way::Pilot<'_> {
        way::Pilot { session: &mut self.session, live: &self.live, controls: &mut self.controls }
    }

    /// A snapshot of the scene as it is displayed, with the analysis results that are up to date.
    fn subject(&self) -> Subject {
        let Self { session, studies, timeline, .. } = self;
        let current_items = session.scene.items.iter().filter(|item| studies.is_current(item, session));
        let outcomes = current_items.filter_map(|item| Some((item.id, studies.outcome(item.id)?.clone()))).collect();
        let scene = timeline.posed(&session.scene).into_owned();
        Subject { scene, opened: session.opened.clone(), cache: session.cache.clone(), outcomes }
    }

    /// Closes every card (a floating panel over the 3D view), because the view has room for only one.
    fn close_cards(&mut self) {
        self.tools.select(None);
        self.identify.click = None;
        self.placing.selected = None;
        self.way.camera.is_open = false;
    }

    /// Whether any background work is running whose result the window must display.
    fn is_working(&self) -> bool {
        self.session.is_opening()
            || self.screenshots.is_busy()
            || self.project.is_busy()
            || self.cache.errand.is_running()
            || self.exports.is_busy()
            || self.timeline.is_busy()
            || self.way.revisit.0.is_running()
            || self.studies.running().is_some()
            || self.chores.running().is_some()
    }

    fn side_panel(&mut self, ui: &mut egui::Ui, frame: &eframe::Frame) {
        if !self.session.scene.items.is_empty() {
            theme::heading(ui, "Drawn and measured");
            tools::show_list(ui, self);
            ui.separator();
        }
        layers::show(ui, self, frame);
        theme::section(ui, "Bookmarks", true, |ui| way::show_bookmarks(ui, self, frame));
        ui.separator();
        look::show(ui, self, frame);
    }
}

impl eframe::App for Window {
    /// The clear colour is the panels' background, because a software driver clears much faster than it fills shapes.
    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        theme::PANEL.to_normalized_gamma_f32()
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        if self.rescue.follow(&self.session.scene, &self.live.renderer.gpu) {
            return ui.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        self.files.receive(ui, &mut self.session, &mut self.project);
        commands::hear_keys(ui, self, frame);
        self.shows_shortcuts = self.shows_shortcuts && shortcuts::show(ui);
        self.address.show(ui, &mut self.session, &mut self.project);
        self.cache.show(ui, &self.session.cache);
        Panel::top("toolbar").frame(theme::bar(ui)).show(ui, |ui| toolbar::show(ui, self, frame));
        Panel::bottom("status").frame(theme::bar(ui)).show(ui, |ui| status::show(ui, self));
        Panel::left("layers").frame(theme::side(ui)).default_size(262.0).min_size(240.0).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.side_panel(ui, frame));
        });
        timeline::show(ui, self, frame);
        if self.attributes.layer.is_some() {
            let panel =
                Panel::bottom("attributes").frame(theme::side(ui)).resizable(true).default_size(230.0).min_size(120.0);
            panel.show(ui, |ui| self.attributes.show(ui, &mut self.session, self.identify.feature));
        }
        tools::show_chart(ui, self);
        let viewport = CentralPanel::default().frame(Frame::new()).show(ui, |ui| viewport::show(ui, self));

        // Record an undo step only between interactions, so that a whole drag or a whole typed name is one step.
        if !ui.input(|input| input.pointer.any_down()) && !ui.text_edit_focused() {
            self.session.ledger.history.record(&self.session.scene);
        }
        way::revisit(ui, self);
        exports::show(ui, self);
        project::show(ui, self, frame);
        self.studies.follow(&self.session, self.tools.selected);
        self.chores.report(&mut self.notices);
        if self.studies.running().is_none() {
            self.screenshots.advance(&self.live, &self.timeline.posed(&self.session.scene), &mut self.notices);
        }
        self.notices.follow(&mut self.session);
        self.notices.show(ui, viewport.response.rect);
        if self.live.shows_overlay {
            overlay::show(ui, viewport.response.rect, &self.live);
        }
        let has_site = self.session.site().is_some();
        if has_site && !self.live.is_of(&self.timeline.posed(&self.session.scene)) {
            // A card or a drag handle changed the scene after this frame was rendered.
            ui.request_repaint();
        }
        let repaint_delays = [
            self.is_working().then_some(CHECK_EVERY),
            self.live.is_offline().then_some(RETRY_EVERY),
            self.live.next_due().filter(|_| has_site),
        ];
        repaint_delays.into_iter().flatten().for_each(|delay| ui.request_repaint_after(delay));
    }
}
