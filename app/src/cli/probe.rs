//! `escarp probe`: the height at one place, from the finest data.

use anyhow::{Context, Result};
use escarp_data::Error;
use escarp_data::site::{Heights, Site};

use super::inputs::{Inputs, in_scene, paths};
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
        self.inputs.with_site(&mut self.inputs.scene()?, |site, scene| match site.heights_are {
            Heights::Absent => Err(Error::NoElevation).with_context(|| paths(scene)),
            _ => self.report(site),
        })
    }

    fn report(&self, site: &Site) -> Result<()> {
        let place = in_scene(&self.inputs.coords(site)?, self.at)?;
        let (sounding, is_calibrated) = (site.sounding(place)?, site.heights_are == Heights::Measured);
        // Heights are f32 throughout, so further digits would be noise.
        let (height_m, is_filled) = (sounding.map(|it| (it.0 * 1e4).round() / 1e4), sounding.is_some_and(|it| it.1));
        match height_m {
            _ if self.json => print(
                serde_json::json!({ "height_m": height_m, "is_filled": is_filled, "is_calibrated": is_calibrated }),
            ),
            Some(height) if !is_calibrated => print(format_args!("{height:.2}, uncalibrated")),
            Some(height_m) if is_filled => print(format_args!("{height_m:.2} m, made up to fill a void")),
            Some(height_m) => print(format_args!("{height_m:.2} m")),
            None if site.extent().contains(place) => print("no height: the place is in a void"),
            None => print("no height: the place is outside the elevation"),
        }
    }
}
