//! Creates the operating system's window, and the graphics device that egui shares with the renderer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use eframe::egui;
use eframe::egui_wgpu::WgpuSetup;
use escarp_engine::session::Session;
use escarp_render::Gpu;
use glam::UVec2;

use super::present::Presenter;
use super::{Scripting, SharingStart, Window, crash_recovery};
use crate::renderer::RenderDevice;
use crate::user_data::UserData;

/// The size of the window in points, unless the command line gives one.
pub const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 800);
const ICON: &[u8] = include_bytes!("../../icon/escarp.png");

/// Lends the [`Window`] to eframe. The window's state then outlives the system's window, so that it can be saved after
/// a crash, and so that the system's window closes without waiting for any task.
struct NativeApp<'a>(&'a mut Window);

impl eframe::App for NativeApp<'_> {
    /// Clears to the panels' background colour, because a software driver clears much faster than it fills shapes.
    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        super::theme::PANEL_BACKGROUND.to_normalized_gamma_f32()
    }

    fn logic(&mut self, egui_context: &egui::Context, _: &mut eframe::Frame) {
        self.0.update(egui_context);
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.0.show(ui, frame);
    }
}

/// Opens the window, and returns when it has closed. The session may still be reading its files.
pub fn run(
    session: Session,
    user_data: UserData,
    size: Option<UVec2>,
    sharing: SharingStart,
    scripting: Scripting,
) -> anyhow::Result<()> {
    let may_restart = !scripting.is_subprocess();
    let start = Instant::now();
    let size = size.unwrap_or(DEFAULT_SIZE);
    let mut unused_session = Some(session);
    let mut window = None;
    let window_slot = &mut window;
    let create_app = |context: &eframe::CreationContext| {
        // Moving the reference in makes this closure `FnOnce`, which lets its result borrow the window.
        let slot = window_slot;
        let state = context.wgpu_render_state.clone().ok_or("the window has no graphics device")?;
        let mut session = unused_session.take().ok_or("the window was created twice")?;
        // If the project has been read by now, its layers load while the renderer is created.
        session.poll(size);
        let gpu = Gpu::new(state.device.clone(), state.queue.clone(), state.adapter.get_info());
        let window = slot.insert(Window::new(
            session,
            &context.egui_ctx,
            RenderDevice::Gpu(Box::new(gpu)),
            user_data.clone(),
            sharing,
        ));
        window.panels.scripting = scripting;
        window.presenter = Some(Presenter::new(state));
        Ok(Box::new(NativeApp(window)) as Box<dyn eframe::App>)
    };
    let options = options(size);
    let outcome = catch_unwind(AssertUnwindSafe(|| eframe::run_native("Escarp", options, Box::new(create_app))));

    let was_shared = window.as_ref().is_some_and(|window| window.peer.is_some());
    window.iter_mut().for_each(Window::leave_shared_scene);
    // A bad file or setting on the command line matters more to the user than a missing display.
    if let Some(mut session) = unused_session {
        session.wait_for_startup()?;
    }
    if let Some(error) = window.as_ref().and_then(|window| window.session.startup_error()) {
        return Err(error.clone().into());
    }
    let cause = match (window.as_ref().and_then(|window| window.device.error()), outcome) {
        (Some(device_error), _) => device_error.to_string(),
        (None, Ok(result)) => return result.map_err(to_user_error),
        (None, Err(_)) => "the window failed".into(),
    };
    if was_shared {
        drop(window);
        return crash_recovery::recover_shared(&cause, start.elapsed());
    }
    let project = window.map(|mut window| {
        window.session.commit_preview();
        window.session.project()
    });
    crash_recovery::recover(&cause, project, &user_data, if may_restart { start.elapsed() } else { Default::default() })
}

/// Converts eframe's error into a message for the user.
pub(super) fn to_user_error(error: eframe::Error) -> anyhow::Error {
    match error {
        eframe::Error::Wgpu(cause) => escarp_plan::RenderError::NoAdapter(cause.to_string()).into(),
        _ => anyhow::anyhow!("the window cannot open ({error}); with no display, use: escarp render -o picture.png"),
    }
}

pub(super) fn options(size: UVec2) -> eframe::NativeOptions {
    let viewport = egui::ViewportBuilder::default()
        // The id must match the name of the Linux desktop entry.
        .with_app_id("escarp")
        .with_icon(eframe::icon_data::from_png_bytes(ICON).expect("the icon is a PNG"))
        .with_min_inner_size([640.0, 400.0])
        .with_inner_size(size.as_vec2().to_array());
    let mut options = eframe::NativeOptions { viewport, ..Default::default() };
    options.wgpu_options.surface.desired_maximum_frame_latency = Some(1);
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        setup.instance_descriptor.backends = Gpu::instance_descriptor().backends;
        setup.device_descriptor = Arc::new(Gpu::requirements);
    }
    // The default macOS menu would handle Cmd+Q, and quit without asking about unsaved work.
    #[cfg(target_os = "macos")]
    {
        use winit::platform::macos::EventLoopBuilderExtMacOS;
        options.event_loop_builder = Some(Box::new(|builder| _ = builder.with_default_menu(false)));
    }
    // winit would choose Wayland if it could, but it reports dropped files only on X11.
    #[cfg(target_os = "linux")]
    if has_display("DISPLAY") {
        use winit::platform::x11::EventLoopBuilderExtX11;
        options.event_loop_builder = Some(Box::new(|builder| _ = builder.with_x11()));
    }
    options
}

/// Whether the window can receive dropped files. On a Wayland desktop, that needs XWayland.
pub fn accepts_drops() -> bool {
    !cfg!(target_os = "linux") || has_display("DISPLAY") || !has_display("WAYLAND_DISPLAY")
}

fn has_display(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|name| !name.is_empty())
}
