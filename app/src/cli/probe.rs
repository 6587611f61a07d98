//! `escarp probe`: the height at one place, from the finest data.

use anyhow::Result;

use super::inputs::{Inputs, in_scene};
use super::{print, values};

#[derive(clap::Args)]
pub struct Probe {
    #[command(flatten)]
    inputs: Inputs,
    /// The place
    #[arg(long, value_name = "X,Y", value_parser = values::numbers::<2>, allow_hyphen_values = true)]
    at: [f64; 2],
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Probe {
    pub fn run(self) -> Result<()> {
        let site = self.inputs.site(&self.inputs.scene()?)?;
        let place = in_scene(&self.inputs.coords(&site)?, self.at)?;
        // Heights are f32 throughout, so further digits would be noise.
        let height_m = site.probe(place)?.map(|height| (height * 1e4).round() / 1e4);
        match height_m {
            _ if self.json => print(serde_json::json!({ "height_m": height_m })),
            Some(height_m) => print(format_args!("{height_m:.2} m")),
            None if site.extent().contains(place) => print("no height: the place is in a void"),
            None => print("no height: the place is outside the elevation"),
        }
    }
}
