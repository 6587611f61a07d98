//! The CPU [`Backend`]: it owns the textures, the light maps and the targets.

use std::time::Duration;

use escarp_plan::{
    Backend, BackendLimits, BeginOutcome, FrameOptions, FramePlan, MemoryBudget, PassTimes, PendingPixels, RenderError,
    TargetId, TargetKind, TileUpdates, on_frame_threads,
};
use escarp_scene::MachineSettings;
use fearless_simd::{Level, dispatch};
use glam::UVec2;
use rustc_hash::FxHashMap;

use crate::frame::{CpuFrame, FrameUniforms};
use crate::light_maps::LightMaps;
use crate::passes::{self, PassDurations};
use crate::target::{CpuTarget, ScreenImage};
use crate::textures::CpuTextures;

/// Draws frame plans on all the cores of the CPU.
pub struct CpuRenderer {
    name: String,
    instruction_set: Level,
    limits: BackendLimits,
    textures: CpuTextures,
    light_maps: LightMaps,
    targets: FxHashMap<TargetId, CpuTarget>,
    /// The number of targets that have ever been created.
    target_count: u64,
    /// The durations of the last frame's passes, until they are reported.
    durations: Option<PassDurations>,
}

impl CpuRenderer {
    pub fn new(machine: &MachineSettings) -> Self {
        let budget = MemoryBudget::new(machine.memory_mib);
        let mut limits = BackendLimits::new(budget.tile_bytes);
        limits.has_light_maps = true;
        let (instructions, instruction_set) = choose_instruction_set();
        Self {
            name: format!("CPU renderer ({instructions})"),
            instruction_set,
            limits,
            textures: CpuTextures::default(),
            // Light maps take the place of a GPU's second copy of the heights, and need less room.
            light_maps: LightMaps::new(budget.ray_tile_bytes / 2),
            targets: FxHashMap::default(),
            target_count: 0,
            durations: None,
        }
    }

    /// `None` if the target has been destroyed.
    pub fn screen_image(&self, target: TargetId) -> Option<ScreenImage<'_>> {
        self.targets.get(&target).map(CpuTarget::screen_image)
    }
}

/// The instruction set that `ESCARP_SIMD` names, if the processor has it, and otherwise its best.
fn choose_instruction_set() -> (&'static str, Level) {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let sets = [
        ("AVX-512", best.as_avx512().map(Level::Avx512)),
        ("AVX2", best.as_avx2().map(Level::Avx2)),
        ("SSE4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("SSE2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let sets = [(std::env::consts::ARCH, Some(best))];
    let wanted = std::env::var("ESCARP_SIMD").unwrap_or_default();
    let available = sets.into_iter().filter_map(|(name, level)| Some((name, level?)));
    available.min_by_key(|(name, _)| !name.eq_ignore_ascii_case(&wanted)).unwrap_or(("no SIMD", best))
}

impl Backend for CpuRenderer {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_software(&self) -> bool {
        true
    }

    fn limits(&self) -> BackendLimits {
        self.limits
    }

    fn update_tiles(&mut self, updates: TileUpdates) {
        self.light_maps.note_new_tiles(updates.added.iter().map(|tile| tile.id));
        self.textures.update(updates);
    }

    fn create_target(&mut self, size: UVec2, kind: TargetKind) -> TargetId {
        self.target_count += 1;
        self.targets.insert(TargetId(self.target_count), CpuTarget::new(size, kind));
        TargetId(self.target_count)
    }

    fn destroy_target(&mut self, target: TargetId) {
        self.targets.remove(&target);
    }

    /// Draws the whole frame, which is short enough not to need slices.
    fn begin(&mut self, plan: &FramePlan, target: TargetId, options: FrameOptions) -> BeginOutcome {
        let Some(sample) = options.step.sample() else { return BeginOutcome::Begun };
        let target = self.targets.get_mut(&target).expect("the target exists");
        let uniforms = FrameUniforms::new(plan, sample);
        self.durations = Some(on_frame_threads(|| {
            self.light_maps.prepare(plan);
            dispatch!(self.instruction_set, simd => {
                passes::draw(&CpuFrame::new(simd, plan, &uniforms, &self.textures, &self.light_maps), target)
            })
        }));
        self.light_maps.evict();
        BeginOutcome::Begun
    }

    fn proceed(&mut self, _: Option<Duration>, times: Option<&mut PassTimes>) -> bool {
        if let Some((durations, times)) = self.durations.take().zip(times) {
            durations.into_iter().for_each(|(pass, duration)| times.entry(pass).or_default().push(duration));
        }
        true
    }

    fn finish(&mut self) -> Result<(), RenderError> {
        Ok(())
    }

    /// A light map is the same whichever frame computed it, so there is nothing to discard.
    fn discard_surfels(&mut self) {}

    fn read_pixels(&self, target: TargetId) -> PendingPixels {
        let pixels = self.targets[&target].read_pixels();
        Box::new(move || Ok(pixels))
    }

    fn read_depths(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        Ok(self.targets[&target].read_signed_depths())
    }

    fn read_depth_buffer(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        Ok(self.targets[&target].read_depths().collect())
    }
}
