//! The commands that measure the terrain: `profile`, `viewshed`, `contours`, and `measure` for a project's own items.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use escarp_data::analysis::{Outcome, Study, export};
use escarp_data::scene::{Edit, Item, Scene, Sighting, Tool, within_limits};
use escarp_data::source::has_extension;
use escarp_data::space::MapCoords;
use serde_json::Value;

use super::inputs::{Inputs, in_scene, usage};
use super::{bar, print, values};
use crate::export::Bundle;

#[derive(clap::Args)]
struct StudyFlags {
    #[command(flatten)]
    inputs: Inputs,
    /// The file to write: .csv for a profile, .tif for a map, .shp for shapes
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Profile {
    #[command(flatten)]
    flags: StudyFlags,
    /// A point of the line; give two or more, in order
    #[arg(long, value_name = "X,Y", value_parser = values::numbers::<2>, allow_hyphen_values = true, required = true)]
    at: Vec<[f64; 2]>,
    /// The distance between stations [default: one cell]
    #[arg(long, value_name = "METRES", value_parser = values::length)]
    step: Option<f64>,
}

#[derive(clap::Args)]
pub struct Viewshed {
    #[command(flatten)]
    flags: StudyFlags,
    /// An observer; with several, each cell counts those that see it
    #[arg(long, value_name = "X,Y", value_parser = values::numbers::<2>, allow_hyphen_values = true, required = true)]
    at: Vec<[f64; 2]>,
    /// How far to look [default: to the edge of the DEM]
    #[arg(long, value_name = "METRES", value_parser = values::length)]
    radius: Option<f64>,
    /// The observer's height above the surface
    #[arg(long, value_name = "METRES", default_value_t = Sighting::default().observer_m)]
    observer_height: f64,
    /// The target's height above the surface
    #[arg(long, value_name = "METRES", default_value_t = Sighting::default().target_m)]
    target_height: f64,
    /// The share of the Earth's curvature that a ray follows
    #[arg(long, value_name = "SHARE", default_value_t = Sighting::default().refraction, allow_hyphen_values = true)]
    refraction: f64,
    /// Take the Earth to be flat
    #[arg(long)]
    no_curvature: bool,
    /// Let buildings and models block the view
    #[arg(long)]
    buildings: bool,
}

#[derive(clap::Args)]
pub struct Contours {
    #[command(flatten)]
    flags: StudyFlags,
    /// The height between lines
    #[arg(long, value_name = "METRES", value_parser = values::length, requires = "output")]
    interval: f64,
    /// Every nth line is an index line
    #[arg(long, value_name = "N", default_value_t = 5)]
    index_every: u32,
}

#[derive(clap::Args)]
pub struct Measure {
    #[command(flatten)]
    flags: StudyFlags,
    /// The name of an item in the project
    #[arg(long, value_name = "NAME")]
    item: String,
}

impl Profile {
    pub fn run(self) -> Result<()> {
        self.flags.run(self.step, |_, coords| Ok(Item::new(Tool::Profile, places(&self.at, coords)?)))
    }
}

impl Viewshed {
    pub fn run(self) -> Result<()> {
        let Self { observer_height: observer_m, target_height: target_m, refraction, buildings, .. } = self;
        let sighting = Sighting { observer_m, target_m, curvature: !self.no_curvature, refraction, buildings };
        let tool = Tool::Viewshed { radius_m: self.radius.unwrap_or(*Item::RADIUS_M.end()), sighting };
        self.flags.run(None, |_, coords| Ok(Item::new(tool, places(&self.at, coords)?)))
    }
}

impl Contours {
    pub fn run(self) -> Result<()> {
        let tool = Tool::Contours { interval_m: self.interval, index_every: self.index_every };
        self.flags.run(None, |_, _| Ok(Item::new(tool, Vec::new())))
    }
}

impl Measure {
    pub fn run(self) -> Result<()> {
        self.flags.run(None, |scene, _| {
            let names: Vec<_> = scene.items.iter().map(|item| item.name.as_str()).collect();
            let count = names.iter().filter(|name| **name == self.item).count();
            ensure!(count < 2, "{count} items are called {}; rename all but one", self.item);
            let item = scene.items.iter().find(|item| item.name == self.item).cloned();
            item.with_context(|| format!("there is no item {}; the items are: {}", self.item, names.join(", ")))
        })
    }
}

fn places(at: &[[f64; 2]], coords: &MapCoords) -> Result<Vec<glam::DVec2>> {
    at.iter().map(|&at| in_scene(coords, at)).collect()
}

impl StudyFlags {
    fn run(&self, step_m: Option<f64>, item: impl FnOnce(&Scene, &MapCoords) -> Result<Item>) -> Result<()> {
        self.inputs.with_opened(&mut self.inputs.scene()?, |opened, site, scene| {
            let coords = self.inputs.coords(site)?;
            let item = item(scene, &coords)?;
            within_limits(Edit::SetItem(item.clone())).map_err(|cause| usage(&item.name.to_lowercase(), cause))?;
            let extension = export::extension(&item.tool);
            let bundle = |path: &PathBuf| {
                let is_named_well =
                    has_extension(path, &[extension]) || (extension == "tif" && has_extension(path, &["tiff"]));
                ensure!(is_named_well, usage("--output", format!("end the name in .{extension}")));
                Bundle::new(scene, path)
            };
            let outcome = bar::stoppable(item.tool.title(), |progress| {
                let bundle = self.output.as_ref().map(bundle).transpose()?;
                let study = Study { item: &item, scene, opened, progress };
                let outcome = step_m.map_or_else(|| study.run(), |step_m| study.profile(step_m))?;
                if let Some(bundle) = bundle {
                    export::write(study, &outcome, &coords, &bundle.draft())?;
                    bundle.publish()?;
                }
                Ok(outcome)
            })?;
            if self.json { print(json(&outcome)) } else { print(text(&outcome, scene)) }
        })
    }
}

/// What is unknown is null.
fn json(outcome: &Outcome) -> Value {
    let figures = outcome.figures.iter().map(|figure| (figure.key, Value::from(figure.value)));
    let verdict = outcome.sightline.iter().map(|sightline| ("target", sightline.verdict.word().into()));
    let about = [("dem", outcome.dem.as_str().into()), ("remarks", outcome.remarks.clone().into())];
    figures.chain(verdict).chain(about).collect()
}

fn text(outcome: &Outcome, scene: &Scene) -> String {
    let figures = outcome.figures.iter().map(|it| (it.label, scene.view.units.show(it.quantity, it.value)));
    let verdict = outcome.sightline.iter().map(|sightline| ("Target", sightline.verdict.word().into()));
    let remarks = outcome.remarks.iter().map(|remark| ("Note", remark.clone()));
    let rows = [("DEM", outcome.dem.clone())].into_iter().chain(verdict).chain(figures).chain(remarks);
    rows.map(|(label, value)| format!("{label:<21}{value}")).collect::<Vec<_>>().join("\n")
}
