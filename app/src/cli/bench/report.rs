//! The benchmark's results, and their output as text. The report's field names are the keys that users see.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use escarp_engine::live::screen_error_px;
use escarp_plan::{PassTimes, Quality, QualityCuts, Stats};
use escarp_scene::RendererChoice;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

/// The measurements of one frame of the route.
pub struct BenchFrame {
    pub time: Duration,
    pub quality: Quality,
    pub stats: Stats,
}

#[derive(Default, Serialize)]
pub struct BenchReport {
    /// `cpu` or `gpu`.
    pub renderer: RendererChoice,
    pub adapter: String,
    pub size: [u32; 2],
    /// The median screen-space error of moving frames, in pixels at the full `size`.
    pub error_px: f64,
    /// The median resolution of moving frames, as a fraction of `size`.
    pub render_scale: f64,
    /// The rendering features that were turned off or reduced in most moving frames.
    pub spared: Vec<&'static str>,
    /// How many times the quality changed from one frame to the next.
    pub quality_changes: usize,
    /// Seconds from the start to the first frame that shows terrain.
    pub first_picture_s: f64,
    /// Seconds from the start until the pyramids are built and the first view has all its tiles for full resolution.
    pub loaded_s: f64,
    /// Seconds until all tiles are loaded, after the camera jumps to 3 km from the centre of the site.
    pub jump_loaded_s: f64,
    pub frames: u32,
    pub frame_median_ms: f64,
    pub frame_p99_ms: f64,
    pub triangles_median: f64,
    pub strokes_median: f64,
    pub selection_median_ms: f64,
    /// The number of frames with missing terrain pixels. A void in the DEM also counts as a hole.
    pub frames_with_holes: u32,
    /// The median time of each pass on the device, with the pass run alone. The `prepare` entry is CPU time.
    pub passes_moving_ms: BTreeMap<&'static str, f64>,
    pub passes_at_rest_ms: BTreeMap<&'static str, f64>,
    /// Seconds from when the camera stops until the image has full resolution.
    pub sharp_s: f64,
    /// Seconds from when the camera stops until the image is fully refined.
    pub finished_s: f64,
    /// The 99th percentile of the refinement steps between `sharp_s` and `finished_s`. Each step blocks the window.
    pub rest_step_p99_ms: f64,
    /// The number of tiles that the refined image requested, but that did not fit in `view.memory_mib`.
    pub refused_tiles: usize,
    /// The peak resident memory. Available on Linux only.
    pub peak_memory_mib: Option<f64>,
    /// The resident memory after each tenth of the route.
    pub memory_along_route_mib: Vec<f64>,
}

impl BenchReport {
    /// Fills in the statistics of the moving frames. `frames` must not be empty.
    pub fn summarize_frames(&mut self, frames: &[BenchFrame]) {
        let median = |metric: &dyn Fn(&BenchFrame) -> f64| percentile(frames.iter().map(metric), 50);
        self.frame_median_ms = median(&|frame| to_ms(frame.time));
        self.frame_p99_ms = percentile(frames.iter().map(|frame| to_ms(frame.time)), 99);
        self.triangles_median = median(&|frame| (frame.stats.triangles + frame.stats.object_triangles) as f64);
        self.strokes_median = median(&|frame| frame.stats.strokes as f64);
        self.selection_median_ms = median(&|frame| to_ms(frame.stats.selection_time));
        self.error_px = median(&|frame| screen_error_px(&frame.quality));
        self.render_scale = median(&|frame| f64::from(frame.quality.pixel_size).recip());
        self.quality_changes = frames.chunk_by(|previous, next| previous.quality == next.quality).count() - 1;
        let in_most_frames =
            |is_cut: fn(QualityCuts) -> bool| median(&|frame| is_cut(frame.quality.spared).into()) > 0.0;
        let features = [
            ("surfels", in_most_frames(|cuts| cuts.surfels)),
            ("detail_textures", in_most_frames(|cuts| cuts.detail_textures)),
            ("object_shadows", in_most_frames(|cuts| cuts.object_shadows)),
            ("small_objects", in_most_frames(|cuts| cuts.object_halvings > 0)),
            ("crowded_lines", in_most_frames(|cuts| cuts.crowded_lines > 0)),
        ];
        self.spared = features.into_iter().filter_map(|(name, is_cut)| is_cut.then_some(name)).collect();
    }
}

impl fmt::Display for BenchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// One line for each value. The keys of nested objects are joined with dots.
        fn lines(name: &str, value: &Value) -> Vec<String> {
            match (value, value.as_f64()) {
                (Value::Object(fields), _) => fields
                    .iter()
                    .flat_map(|(field, value)| lines(format!("{name}.{field}").trim_start_matches('.'), value))
                    .collect(),
                (_, Some(number)) if value.is_f64() => vec![format!("{name:<32} {number:.2}")],
                _ => vec![format!("{name:<32} {value}")],
            }
        }
        f.write_str(&lines("", &serde_json::to_value(self).map_err(|_| fmt::Error)?).join("\n"))
    }
}

pub fn to_ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

/// The median time of each pass that ran at least once.
pub fn medians_ms(passes: &PassTimes) -> BTreeMap<&'static str, f64> {
    let timed_passes = passes.iter().filter(|(_, times)| !times.is_empty());
    timed_passes.map(|(&name, times)| (name, percentile(times.iter().copied().map(to_ms), 50))).collect()
}

/// The value at `percent` (0 to 99) of the sorted values, or zero if there are none.
pub fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> f64 {
    let sorted: Vec<_> = values.sorted_by(f64::total_cmp).collect();
    sorted.get(sorted.len() * percent / 100).copied().unwrap_or(0.0)
}

/// Reads a memory field of `/proc/self/status`, such as `VmHWM`. Returns `None` on systems without that file.
pub fn memory_mib(field: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().nth(1)?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}
