//! Settles as much of the choice of renderer as can be settled without loading a graphics driver.

use std::path::Path;

use escarp_core::Error;
use escarp_engine::OpenedProject;
use escarp_scene::{Assignment, MachineSettings, RendererChoice};

pub const RENDERER_VARIABLE: &str = "ESCARP_RENDERER";

/// The files through which Linux drivers reach a GPU, other than the render nodes in `/dev/dri`: those of NVIDIA, of
/// its Tegra boards, of WSL, of Mali and of Adreno.
const VENDOR_DEVICE_FILES: [&str; 6] =
    ["/dev/nvidiactl", "/dev/nvgpu", "/dev/nvhost-gpu", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"];

/// The choice that holds when `view.renderer` is `key`. It is `Auto` only if the adapters must be listed to decide.
pub fn resolve_choice(key: RendererChoice) -> Result<RendererChoice, Error> {
    let choice = if key == RendererChoice::Auto { choice_from_environment()? } else { key };
    Ok(if choice == RendererChoice::Auto && !may_have_gpu() { RendererChoice::Cpu } else { choice })
}

/// The value of `view.renderer` for a window, which opens before its files are read. So only `--set` and the machine's
/// stored settings count.
pub fn key_for_window(settings: &[Assignment], stored: MachineSettings) -> Result<RendererChoice, Error> {
    let of_renderer: Vec<_> = settings.iter().filter(|setting| setting.key() == "view.renderer").cloned().collect();
    let mut empty = OpenedProject::default();
    empty.assign(&of_renderer)?;
    Ok(empty.project.machine.apply_to(stored).renderer)
}

/// The value of `ESCARP_RENDERER`, or `Auto` if that is not set.
pub fn choice_from_environment() -> Result<RendererChoice, Error> {
    match &*std::env::var_os(RENDERER_VARIABLE).unwrap_or_default().to_string_lossy() {
        "" | "auto" => Ok(RendererChoice::Auto),
        "cpu" => Ok(RendererChoice::Cpu),
        "gpu" => Ok(RendererChoice::Gpu),
        other => Err(Error::Setting {
            key: RENDERER_VARIABLE.into(),
            cause: format!("\"{other}\" is not a renderer; give auto, cpu or gpu"),
        }),
    }
}

/// False if the machine certainly has no GPU that a driver could use.
///
/// Listing the adapters loads every Vulkan driver. Mesa's load LLVM, which cannot be unloaded and keeps tens of MiB. So
/// Linux is first asked for its device files, which takes microseconds.
pub fn may_have_gpu() -> bool {
    let mut drm_nodes = std::fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    !cfg!(target_os = "linux")
        || drm_nodes.any(|node| node.file_name().to_string_lossy().starts_with("renderD"))
        || VENDOR_DEVICE_FILES.iter().any(|file| Path::new(file).exists())
}
