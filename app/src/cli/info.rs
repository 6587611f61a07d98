//! `escarp info`: what each file was taken to be, and why.

use std::fmt;

use anyhow::Result;
use escarp_data::scene::Role;
use escarp_data::site::{OpenLayer, Site};
use escarp_data::source::Source;
use serde::Serialize;

use super::inputs::Inputs;
use super::print;

#[derive(clap::Args)]
pub struct Info {
    #[command(flatten)]
    inputs: Inputs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct LayerReport {
    name: String,
    key: String,
    path: String,
    role: Role,
    crs: Option<String>,
    /// A raster's columns and rows.
    size: Option<[u32; 2]>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct FrameReport {
    crs: String,
    /// The CRS of coordinates on the command line, unless `--coords` names another.
    coords: String,
    cell_size_m: f64,
    size_m: [f64; 2],
}

impl Info {
    pub fn run(self) -> Result<()> {
        let opened = self.inputs.open(&self.inputs.scene()?)?;
        let layers: Vec<_> = opened.layers.iter().filter_map(LayerReport::of).collect();
        let frame = opened.site.as_deref().map(FrameReport::of);
        if self.json {
            return print(serde_json::json!({ "layers": layers, "frame": frame }));
        }
        layers.iter().try_for_each(print)?;
        frame.iter().try_for_each(print)
    }
}

impl LayerReport {
    fn of(OpenLayer { layer, source, warnings }: &OpenLayer) -> Option<Self> {
        let source = source.as_ref().ok()?;
        Some(Self {
            name: layer.name.clone(),
            key: layer.key(),
            path: layer.path.display().to_string(),
            role: source.role(),
            crs: source.crs().map(|crs| crs.label()),
            size: if let Source::Raster(raster) = source { Some(raster.size.into()) } else { None },
            notes: source.findings().notes.clone(),
            warnings: warnings.clone(),
        })
    }
}

impl fmt::Display for LayerReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n  file     {}\n  key      {}", self.name, self.path, self.key)?;
        writeln!(f, "  crs      {}", self.crs.as_deref().unwrap_or("none stated"))?;
        self.size.iter().try_for_each(|[columns, rows]| writeln!(f, "  size     {columns} x {rows}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "  found    {note}"))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "  warning  {warning}"))
    }
}

impl FrameReport {
    fn of(site: &Site) -> Self {
        let (crs, coords) = (site.frame.crs.label(), site.coords.label.clone());
        Self { crs, coords, cell_size_m: site.grid.cell_m, size_m: site.extent().size().into() }
    }
}

impl fmt::Display for FrameReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { crs, coords, cell_size_m, size_m: [width, height] } = self;
        write!(f, "The scene is {width:.0} x {height:.0} m in {crs}, with cells of {cell_size_m:.2} m. ")?;
        write!(f, "Coordinates are in {coords}.")
    }
}
