//! The benchmark's figures.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use escarp_render::{PassTimes, Quality, Spared, Stats};
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::live::error_px;

pub struct Frame {
    pub time: Duration,
    pub quality: Quality,
    pub stats: Stats,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub adapter: String,
    pub size: [u32; 2],
    /// The median screen error of frames in motion, in pixels of `size`.
    pub error_px: f64,
    /// The median share of `size` at which they are drawn.
    pub render_scale: f64,
    /// What else most of them went without.
    pub spared: Vec<&'static str>,
    /// How often the governor changed its mind.
    pub quality_changes: usize,
    /// From the start to the first frame that shows the ground.
    pub first_picture_s: f64,
    /// From the start until the pass has ended and the opening view lacks no tile at full size.
    pub loaded_s: f64,
    /// The same, from a jump to 3 km from the middle of the site.
    pub jump_loaded_s: f64,
    pub frames: u32,
    pub frame_median_ms: f64,
    pub frame_p99_ms: f64,
    pub triangles_median: f64,
    pub strokes_median: f64,
    pub selection_median_ms: f64,
    /// A void in the data counts as a hole.
    pub frames_with_holes: u32,
    /// The median time of each pass on the device, when it is run alone. `prepare` is the CPU's part.
    pub passes_moving_ms: BTreeMap<&'static str, f64>,
    pub passes_at_rest_ms: BTreeMap<&'static str, f64>,
    /// From coming to rest until the picture has its full size, and until it is as good as it gets.
    pub sharp_s: f64,
    pub finished_s: f64,
    /// How long the window would wait for its turn between those two.
    pub rest_step_p99_ms: f64,
    /// Those that the finished picture wanted, and that `view.memory_mib` had no room for.
    pub refused_tiles: usize,
    /// Known on Linux only.
    pub peak_memory_mib: Option<f64>,
    /// After each tenth of the route.
    pub memory_along_route_mib: Vec<f64>,
}

impl Report {
    pub fn sum_up(&mut self, frames: &[Frame]) {
        let median = |of: &dyn Fn(&Frame) -> f64| percentile(frames.iter().map(of), 50);
        self.frame_median_ms = median(&|it| ms(it.time));
        self.frame_p99_ms = percentile(frames.iter().map(|it| ms(it.time)), 99);
        self.triangles_median = median(&|it| (it.stats.triangles + it.stats.object_triangles) as f64);
        self.strokes_median = median(&|it| it.stats.strokes as f64);
        self.selection_median_ms = median(&|it| ms(it.stats.selection_time));
        self.error_px = median(&|it| error_px(&it.quality));
        self.render_scale = median(&|it| f64::from(it.quality.pixel_size).recip());
        self.quality_changes = frames.chunk_by(|a, b| a.quality == b.quality).count() - 1;
        let mostly = |lacks: fn(Spared) -> bool| median(&|it| lacks(it.quality.spared).into()) > 0.0;
        let parts = [
            ("surfels", mostly(|it| it.surfels)),
            ("detail_textures", mostly(|it| it.detail_textures)),
            ("object_shadows", mostly(|it| it.object_shadows)),
            ("small_objects", mostly(|it| it.object_halvings > 0)),
            ("crowded_lines", mostly(|it| it.crowded_lines > 0)),
        ];
        self.spared = parts.into_iter().filter_map(|(name, is_spared)| is_spared.then_some(name)).collect();
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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

pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn medians_ms(passes: &PassTimes) -> BTreeMap<&'static str, f64> {
    let run = passes.iter().filter(|(_, times)| !times.is_empty());
    run.map(|(&name, times)| (name, percentile(times.iter().copied().map(ms), 50))).collect()
}

/// Zero if there are no values.
pub fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> f64 {
    let sorted: Vec<_> = values.sorted_by(f64::total_cmp).collect();
    sorted.get(sorted.len() * percent / 100).copied().unwrap_or(0.0)
}

/// A field of the process's status, such as `VmHWM`.
pub fn memory_mib(field: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().nth(1)?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}
