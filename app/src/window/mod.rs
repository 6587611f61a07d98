//! The window. [`Window`] owns the state; each panel is a file, and changes the scene by edits.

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

/// How often the window looks in on work that other threads are doing.
const CHECK_EVERY: Duration = Duration::from_millis(40);
const RETRY_EVERY: Duration = Duration::from_secs(1);

struct Window {
    session: Session,
    studies: Studies,
    live: LiveView,
    /// With none, as in tests, the picture is drawn and not shown.
    presenter: Option<present::Presenter>,
    controls: controls::Controls,
    files: files::Files,
    screenshots: screenshot::Screenshots,
    notices: notices::Notices,
    /// The layer whose settings are shown.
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
    /// A save that waits until this pass, when the field that was being typed in has been taken.
    after_typing: Option<(commands::Command, u64)>,
    rescue: rescue::Rescue,
}

impl Window {
    fn new(mut session: Session, context: &egui::Context, gpu: Gpu, home: Home) -> Self {
        theme::apply(context);
        std::thread::spawn(escarp_data::vector::load_fonts);
        let context = context.clone();
        // On a software driver, a repaint for every tile would leave no time to load them.
        let delay = if gpu.is_software() { CHECK_EVERY } else { Duration::ZERO };
        let wake = Arc::new(move || context.request_repaint_after(delay));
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

    /// The scene as it is shown, with the results that are up to date.
    fn subject(&self) -> Subject {
        let Self { session, studies, timeline, .. } = self;
        let current = session.scene.items.iter().filter(|item| studies.is_current(item, session));
        let outcomes = current.filter_map(|item| Some((item.id, studies.outcome(item.id)?.clone()))).collect();
        let scene = timeline.posed(&session.scene).into_owned();
        Subject { scene, opened: session.opened.clone(), cache: session.cache.clone(), outcomes }
    }

    /// The view has room for one.
    fn close_cards(&mut self) {
        self.tools.select(None);
        (self.identify.click, self.placing.selected, self.way.camera.is_open) = (None, None, false);
    }

    /// Whether other threads will have more to show.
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
    /// The panels have no fill of their own, since a software driver clears much faster than it fills.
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
        let view = CentralPanel::default().frame(Frame::new()).show(ui, |ui| viewport::show(ui, self));

        // A drag, or a name as it is typed, is one step.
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
        self.notices.show(ui, view.response.rect);
        if self.live.shows_overlay {
            overlay::show(ui, view.response.rect, &self.live);
        }
        let has_site = self.session.site().is_some();
        if has_site && !self.live.is_of(&self.timeline.posed(&self.session.scene)) {
            // A card or a handle has changed the scene since it was drawn.
            ui.request_repaint();
        }
        let checks = [self.is_working().then_some(CHECK_EVERY), self.live.is_offline().then_some(RETRY_EVERY)];
        let due = self.live.next_due().filter(|_| has_site);
        checks.into_iter().chain([due]).flatten().for_each(|delay| ui.request_repaint_after(delay));
    }
}
