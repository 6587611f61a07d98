//! The window. [`Window`] owns the state; each panel is a file, and changes the scene by edits.

mod address;
mod attributes;
mod controls;
mod files;
mod identify;
mod job;
mod layers;
mod look;
mod notices;
mod overlay;
mod placing;
mod rescue;
mod screen;
mod screenshot;
mod status;
mod theme;
mod toolbar;
mod viewport;

use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{self, CentralPanel, Frame, Panel};
use eframe::egui_wgpu::{RenderState, WgpuSetup};
use escarp_render::Gpu;
use glam::UVec2;

use crate::live::LiveView;
use crate::session::Session;

const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 800);
/// How often the window looks in on work that other threads are doing.
const CHECK_EVERY: Duration = Duration::from_millis(40);

pub fn run(mut session: Session, size: Option<UVec2>) -> anyhow::Result<()> {
    let size = size.unwrap_or(DEFAULT_SIZE);
    // The files open while the window does.
    session.poll(size);
    let viewport = egui::ViewportBuilder::default().with_app_id("escarp").with_min_inner_size([640.0, 400.0]);
    let mut options =
        eframe::NativeOptions { viewport: viewport.with_inner_size(size.as_vec2().to_array()), ..Default::default() };
    options.wgpu_options.surface.desired_maximum_frame_latency = Some(1);
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        setup.instance_descriptor.backends = Gpu::instance_descriptor().backends;
        setup.device_descriptor = Arc::new(Gpu::requirements);
    }
    let rescue = rescue::Rescue::default();
    let create = |context: &eframe::CreationContext| {
        let state = context.wgpu_render_state.clone().ok_or("the window has no graphics device")?;
        Ok(Box::new(Window::new(session, &context.egui_ctx, state, rescue.clone())) as Box<dyn eframe::App>)
    };
    rescue.around(|| {
        eframe::run_native("Escarp", options, Box::new(create)).map_err(|error| match error {
            eframe::Error::Wgpu(cause) => escarp_render::Error::NoAdapter(cause.to_string()).into(),
            _ => {
                anyhow::anyhow!("the window cannot open ({error}); with no display, use: escarp render -o picture.png")
            }
        })
    })
}

struct Window {
    session: Session,
    live: LiveView,
    viewport: viewport::Viewport,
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
    rescue: rescue::Rescue,
}

impl Window {
    fn new(mut session: Session, context: &egui::Context, state: RenderState, rescue: rescue::Rescue) -> Self {
        theme::apply(context);
        let gpu = Gpu::new(state.device.clone(), state.queue.clone(), state.adapter.get_info());
        let context = context.clone();
        let wake = Arc::new(move || context.request_repaint());
        session.watch_files(wake.clone());
        Self {
            live: LiveView::new(gpu, &session.scene.view, wake),
            session,
            viewport: viewport::Viewport::new(state),
            controls: Default::default(),
            files: Default::default(),
            screenshots: Default::default(),
            notices: Default::default(),
            unfolded: None,
            attributes: Default::default(),
            identify: Default::default(),
            placing: Default::default(),
            address: Default::default(),
            rescue,
        }
    }
}

impl eframe::App for Window {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        if self.rescue.follow(&self.session.scene, &self.live.renderer.gpu) {
            return ui.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        self.files.receive(ui, &mut self.session);
        self.address.show(ui, &mut self.session);
        Panel::top("toolbar").frame(theme::bar(ui)).show(ui, |ui| toolbar::show(ui, self, frame));
        Panel::bottom("status").frame(theme::bar(ui)).show(ui, |ui| status::show(ui, self));
        Panel::left("layers").frame(theme::side(ui)).default_size(262.0).min_size(240.0).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                layers::show(ui, self, frame);
                look::show(ui, self, frame);
            });
        });
        if self.attributes.layer.is_some() {
            let panel =
                Panel::bottom("attributes").frame(theme::side(ui)).resizable(true).default_size(230.0).min_size(120.0);
            panel.show(ui, |ui| self.attributes.show(ui, &mut self.session, self.identify.feature));
        }
        let view =
            CentralPanel::default().frame(Frame::new().fill(theme::VOID)).show(ui, |ui| viewport::show(ui, self));

        self.screenshots.advance(&self.live, &mut self.notices);
        self.notices.follow(&mut self.session);
        self.notices.show(ui, view.response.rect);
        if self.live.shows_overlay {
            overlay::show(ui, view.response.rect, &self.live);
        }
        let is_drawing = self.session.site().is_some() && !self.live.is_finished();
        if is_drawing || self.session.is_opening() || self.screenshots.is_busy() {
            ui.request_repaint_after(CHECK_EVERY);
        } else if self.live.is_offline() {
            ui.request_repaint_after_secs(1.0);
        }
    }
}
