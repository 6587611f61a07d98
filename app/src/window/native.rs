//! Creates the operating system's window, and the graphics device that egui shares with the renderer.

use std::sync::Arc;

use eframe::egui;
use eframe::egui_wgpu::WgpuSetup;
use escarp_render::Gpu;
use glam::UVec2;

use super::{Window, crash_recovery, present};
use crate::session::Session;
use crate::user_data::UserData;

const DEFAULT_SIZE: UVec2 = UVec2::new(1280, 800);
const ICON: &[u8] = include_bytes!("../../icon/escarp.png");

/// Opens the window, and returns when it has closed.
pub fn run(mut session: Session, home: UserData, size: Option<UVec2>) -> anyhow::Result<()> {
    let size = size.unwrap_or(DEFAULT_SIZE);
    // Start loading the files in parallel with the creation of the window.
    session.poll(size);
    let recovery = crash_recovery::CrashRecovery::default();
    let create_app = |context: &eframe::CreationContext| {
        let state = context.wgpu_render_state.clone().ok_or("the window has no graphics device")?;
        let gpu = Gpu::new(state.device.clone(), state.queue.clone(), state.adapter.get_info());
        let mut window = Window::new(session, &context.egui_ctx, gpu, home.clone());
        window.presenter = Some(present::Presenter::new(state));
        window.crash_recovery = recovery.clone();
        Ok(Box::new(window) as Box<dyn eframe::App>)
    };
    recovery.run_guarded(&home, || {
        eframe::run_native("Escarp", options(size), Box::new(create_app)).map_err(|error| match error {
            eframe::Error::Wgpu(cause) => escarp_render::RenderError::NoAdapter(cause.to_string()).into(),
            _ => {
                anyhow::anyhow!("the window cannot open ({error}); with no display, use: escarp render -o picture.png")
            }
        })
    })
}

fn options(size: UVec2) -> eframe::NativeOptions {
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
    // The default menu would take Cmd+Q, and quit without asking about unsaved work.
    #[cfg(target_os = "macos")]
    {
        use winit::platform::macos::EventLoopBuilderExtMacOS;
        options.event_loop_builder = Some(Box::new(|builder| _ = builder.with_default_menu(false)));
    }
    options
}
