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
    is_shown: bool,
    /// A raster's columns and rows.
    size: Option<[u32; 2]>,
    attribution: Option<String>,
    /// A table's count, its fields' names, and their values in its first feature.
    features: Option<usize>,
    fields: Option<Vec<String>>,
    first_values: Option<Vec<String>>,
    /// A drawing's.
    drawing_layers: Option<Vec<String>>,
    /// A model's least and greatest corners, in its own coordinates.
    bounds: Option<[[f64; 3]; 2]>,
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
    warning: Option<String>,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let opened = self.inputs.open(&self.inputs.scene()?)?;
        let mut layers = Vec::new();
        for open in &opened.layers {
            let vectors = opened.site.as_ref().and_then(|site| site.vector_layer(open.layer.id));
            vectors.map(|layer| layer.vectors.catalog()).transpose()?;
            layers.extend(LayerReport::of(open, opened.warnings(open))?);
        }
        let frame = opened.site.as_deref().map(FrameReport::of);
        if self.json {
            return print(serde_json::json!({ "layers": layers, "frame": frame }));
        }
        layers.iter().try_for_each(print)?;
        frame.iter().try_for_each(print)
    }
}

impl LayerReport {
    fn of(open: &OpenLayer, warnings: Vec<String>) -> Result<Option<Self>> {
        let OpenLayer { layer, source: Ok(source), findings, .. } = open else { return Ok(None) };
        let table = if let Source::Table(table) = source { Some(table) } else { None };
        let model = if let Source::Model(model) = source { Some(model) } else { None };
        Ok(Some(Self {
            name: layer.name.clone(),
            key: layer.key(),
            path: layer.path.display().to_string(),
            role: source.role(),
            crs: source.crs().map(|crs| crs.label()),
            is_shown: layer.visible && open.aside.is_none(),
            size: open.mosaic().map(|mosaic| mosaic.main().size.into()),
            attribution: open.attribution().map(str::to_owned),
            features: table.map(|table| table.count("")).transpose()?,
            fields: table.map(|table| table.fields.iter().map(|it| it.name.clone()).collect()),
            first_values: table.and_then(|table| table.sample.first()).map(|feature| feature.values.clone()),
            drawing_layers: model.map(|model| model.layers.iter().map(|it| it.name.clone()).collect()),
            bounds: model.filter(|it| !it.is_empty()).map(|it| it.bounds()).map(|it| [it.min.into(), it.max.into()]),
            notes: findings.notes.clone(),
            warnings,
        }))
    }
}

impl fmt::Display for LayerReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n  file     {}\n  key      {}", self.name, self.path, self.key)?;
        writeln!(f, "  crs      {}", self.crs.as_deref().unwrap_or("none stated"))?;
        self.size.iter().try_for_each(|[columns, rows]| writeln!(f, "  size     {columns} x {rows}"))?;
        self.attribution.iter().try_for_each(|credit| writeln!(f, "  credit   {credit}"))?;
        self.features.iter().try_for_each(|count| writeln!(f, "  features {count}"))?;
        for (title, names) in
            [("fields", &self.fields), ("first ", &self.first_values), ("layers", &self.drawing_layers)]
        {
            names.iter().filter(|it| !it.is_empty()).try_for_each(|it| writeln!(f, "  {title}   {}", it.join(", ")))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "  found    {note}"))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "  warning  {warning}"))
    }
}

impl FrameReport {
    fn of(site: &Site) -> Self {
        let (crs, coords) = (site.frame.crs.label(), site.coords.label.clone());
        Self { crs, coords, cell_size_m: site.grid.cell_m, size_m: site.extent().size().into(), warning: site.caveat() }
    }
}

impl fmt::Display for FrameReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { crs, coords, cell_size_m, size_m: [width, height], warning } = self;
        write!(f, "The scene is {width:.0} x {height:.0} m in {crs}, with cells of {cell_size_m:.2} m. ")?;
        write!(f, "Coordinates are in {coords}.")?;
        warning.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}."))
    }
}
