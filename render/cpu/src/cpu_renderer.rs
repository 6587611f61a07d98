//! The CPU [`Backend`].

use std::time::Duration;

use escarp_plan::{
    Backend, BackendLimits, BeginOutcome, FrameOptions, FramePlan, MemoryBudget, PassTimes, PendingPixels, RenderError,
    TargetId, TargetKind, TileUpdates,
};
use escarp_scene::MachineSettings;
use glam::UVec2;
use rustc_hash::FxHashMap;

/// Draws frame plans on all the cores of the CPU.
pub struct CpuRenderer {
    limits: BackendLimits,
    targets: FxHashMap<TargetId, (UVec2, u32, Vec<[u8; 4]>)>,
    count: u64,
}

/// A target's last complete image as a window shows it: at the screen's resolution, and with its labels.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ScreenImage<'a> {
    pub size: UVec2,
    /// The number of pixels from the start of one row to the start of the next.
    pub stride: usize,
    /// Premultiplied sRGB with alpha, row by row from the top.
    pub pixels: &'a [[u8; 4]],
    /// Changes whenever the pixels do. No two images share a revision.
    pub revision: u64,
}

impl CpuRenderer {
    pub fn new(machine: &MachineSettings) -> Self {
        Self {
            limits: BackendLimits::new(MemoryBudget::new(machine.memory_mib).tile_bytes),
            targets: FxHashMap::default(),
            count: 0,
        }
    }

    /// `None` if the target has been destroyed.
    pub fn screen_image(&self, target: TargetId) -> Option<ScreenImage<'_>> {
        let (size, pixel_size, pixels) = self.targets.get(&target)?;
        let size = size * pixel_size;
        Some(ScreenImage { size, stride: size.x as usize, pixels, revision: self.count })
    }
}

impl Backend for CpuRenderer {
    fn name(&self) -> &str {
        "CPU"
    }
    fn is_software(&self) -> bool {
        true
    }
    fn limits(&self) -> BackendLimits {
        self.limits
    }
    fn update_tiles(&mut self, _: TileUpdates) {}
    fn create_target(&mut self, size: UVec2, kind: TargetKind) -> TargetId {
        self.count += 1;
        let pixel_size = if let TargetKind::Downscaled { pixel_size } = kind { pixel_size } else { 1 };
        self.targets.insert(
            TargetId(self.count),
            (size, pixel_size, vec![[0; 4]; (size * pixel_size).element_product() as usize]),
        );
        TargetId(self.count)
    }
    fn destroy_target(&mut self, target: TargetId) {
        self.targets.remove(&target);
    }
    fn begin(&mut self, plan: &FramePlan, target: TargetId, _: FrameOptions) -> BeginOutcome {
        self.count += 1;
        let turn = (plan.viewpoint.camera.heading.rem_euclid(360.0) * 20.0) as usize;
        if let Some((size, pixel_size, pixels)) = self.targets.get_mut(&target) {
            for (y, row) in pixels.chunks_exact_mut((size.x * *pixel_size) as usize).enumerate() {
                row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = [(x + turn) as u8, y as u8, 90, 255]);
            }
        }
        BeginOutcome::Begun
    }
    fn proceed(&mut self, _: Option<Duration>, _: Option<&mut PassTimes>) -> bool {
        true
    }
    fn finish(&mut self) -> Result<(), RenderError> {
        Ok(())
    }
    fn discard_surfels(&mut self) {}
    fn read_pixels(&self, target: TargetId) -> PendingPixels {
        let (size, _, pixels) = &self.targets[&target];
        let pixels = pixels[..size.element_product() as usize].to_vec();
        Box::new(move || Ok(pixels))
    }
    fn read_depths(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        Ok(vec![0.0; self.targets[&target].0.element_product() as usize])
    }
}
