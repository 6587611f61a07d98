//! The benchmark's figures.

use std::collections::BTreeMap;
use std::fmt;

use escarp_render::PassTimes;
use serde::Serialize;
use serde_json::Value;

#[derive(Default, Serialize)]
pub struct Report {
    pub adapter: String,
    pub size: [u32; 2],
    /// The screen error of frames in motion, in pixels of `size`.
    pub error_px: f64,
    /// The share of `size` at which they are drawn.
    pub render_scale: f64,
    /// From the start to the first frame that shows the ground.
    pub first_picture_s: f64,
    /// From the start until the pass has ended and the opening view lacks no tile.
    pub loaded_s: f64,
    pub frames: u32,
    pub frame_median_ms: f64,
    pub frame_p99_ms: f64,
    pub triangles_median: f64,
    /// A void in the data counts as a hole.
    pub frames_with_holes: u32,
    /// The median time of each pass on the device, when it is run alone.
    pub passes_moving_ms: BTreeMap<&'static str, f64>,
    pub passes_at_rest_ms: BTreeMap<&'static str, f64>,
    /// From coming to rest until the picture is as good as it gets.
    pub finished_s: f64,
    /// Known on Linux only.
    pub peak_memory_mib: Option<f64>,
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

pub fn medians_ms(times: Option<PassTimes>) -> BTreeMap<&'static str, f64> {
    let median = |times: Vec<std::time::Duration>| {
        percentile(&mut times.iter().map(|it| it.as_secs_f64() * 1000.0).collect::<Vec<_>>(), 50)
    };
    times.into_iter().flatten().map(|(name, times)| (name, median(times))).collect()
}

pub fn percentile(values: &mut [f64], percent: usize) -> f64 {
    *values.select_nth_unstable_by(values.len() * percent / 100, f64::total_cmp).1
}

pub fn peak_memory_mib() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}
