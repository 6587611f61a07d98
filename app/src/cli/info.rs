//! `escarp info`: prints the role and CRS that were detected for each file, and the reasons.

use std::fmt;

use anyhow::Result;
use escarp_data::scene::Role;
use escarp_data::site::{OpenLayer, Site};
use escarp_data::source::Source;
use serde::Serialize;

use super::inputs::InputArgs;
use super::print;

#[derive(clap::Args)]
pub struct InfoArgs {
    #[command(flatten)]
    inputs: InputArgs,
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
    /// For a raster: the number of columns and rows.
    size: Option<[u32; 2]>,
    attribution: Option<String>,
    /// For a vector layer: the number of features.
    features: Option<usize>,
    /// For a vector layer: the names of the attribute fields.
    fields: Option<Vec<String>>,
    /// For a vector layer: the attribute values of the first feature.
    first_values: Option<Vec<String>>,
    /// For a CAD drawing: the names of its layers.
    drawing_layers: Option<Vec<String>>,
    /// For a model: the minimum and maximum corners of its bounding box, in the model's own coordinates.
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

impl InfoArgs {
    pub fn run(self) -> Result<()> {
        let loaded = self.inputs.load_layers(&self.inputs.build_scene()?)?;
        let mut layers = Vec::new();
        for open_layer in &loaded.layers {
            // Building the index reads every feature, which can add warnings or fail.
            if let Some(layer) = loaded.site.as_ref().and_then(|site| site.vector_layer(open_layer.layer.id)) {
                layer.vectors.primitive_index()?;
            }
            layers.extend(LayerReport::new(open_layer, loaded.warnings(open_layer))?);
        }
        let frame = loaded.site.as_deref().map(FrameReport::new);
        if self.json {
            return print(serde_json::json!({ "layers": layers, "frame": frame }));
        }
        layers.iter().try_for_each(print)?;
        frame.iter().try_for_each(print)
    }
}

impl LayerReport {
    /// Returns `None` for a layer that failed to open.
    fn new(open_layer: &OpenLayer, warnings: Vec<String>) -> Result<Option<Self>> {
        let OpenLayer { layer, source: Ok(source), findings, .. } = open_layer else { return Ok(None) };
        let table = if let Source::Table(table) = source { Some(table) } else { None };
        let model = if let Source::Model(model) = source { Some(model) } else { None };
        Ok(Some(Self {
            name: layer.name.clone(),
            key: layer.key(),
            path: layer.path.display().to_string(),
            role: source.role(),
            crs: source.crs().map(|crs| crs.label()),
            is_shown: layer.visible && open_layer.aside.is_none(),
            size: open_layer.mosaic().map(|mosaic| mosaic.main().size.into()),
            attribution: open_layer.attribution().map(str::to_owned),
            features: table.map(|table| table.count("")).transpose()?,
            fields: table.map(|table| table.fields.iter().map(|field| field.name.clone()).collect()),
            first_values: table.and_then(|table| table.sample.first()).map(|feature| feature.values.clone()),
            drawing_layers: model.map(|model| model.layers.iter().map(|cad_layer| cad_layer.name.clone()).collect()),
            bounds: model
                .filter(|model| !model.is_empty())
                .map(|model| model.bounds())
                .map(|bounds| [bounds.min.into(), bounds.max.into()]),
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
            if let Some(names) = names.as_ref().filter(|names| !names.is_empty()) {
                writeln!(f, "  {title}   {}", names.join(", "))?;
            }
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "  found    {note}"))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "  warning  {warning}"))
    }
}

impl FrameReport {
    fn new(site: &Site) -> Self {
        Self {
            crs: site.frame.crs.label(),
            coords: site.coords.label.clone(),
            cell_size_m: site.grid.cell_m,
            size_m: site.extent().size().into(),
            warning: site.caveat(),
        }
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
