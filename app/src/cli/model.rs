//! `escarp model`: exports an area of the terrain as glTF or STL.

use std::path::{Path, PathBuf};

use anyhow::Result;
use escarp_data::source::has_extension;
use escarp_data::space::Rect;

use super::inputs::{Inputs, in_scene};
use super::values::{numbers, within};
use super::{finish, print};
use crate::export::Model;

#[derive(clap::Args)]
pub struct Modelling {
    #[command(flatten)]
    inputs: Inputs,
    /// The model to write: .glb, with a texture and objects, or .stl, a solid for printing
    #[arg(short, long, value_name = "MODEL", value_parser = model_path)]
    output: PathBuf,
    /// Two opposite corners of the ground to take [default: all of it]
    #[arg(long, value_name = "X,Y,X,Y", value_parser = numbers::<4>, allow_hyphen_values = true)]
    area: Option<[f64; 4]>,
    /// How far the surface may lie from any of the DEM's heights [default: about 1/5000 of the width]
    #[arg(long, value_name = "M", value_parser = within(Model::ERROR_M))]
    error: Option<f64>,
    /// The longer side of a glTF's texture
    #[arg(long, value_name = "PIXELS", default_value_t = Model::default().texture_px, value_parser = within(Model::TEXTURE_PX))]
    texture: u32,
    /// Leave buildings, trees and models out of a glTF
    #[arg(long)]
    no_objects: bool,
    /// The longer side of an STL
    #[arg(long, value_name = "MM", default_value_t = Model::default().width_mm, value_parser = within(Model::WIDTH_MM))]
    width: f64,
    /// An STL's thickness under its lowest ground
    #[arg(long, value_name = "MM", default_value_t = Model::default().base_mm, value_parser = within(Model::BASE_MM))]
    base: f64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn model_path(text: &str) -> Result<PathBuf, &'static str> {
    has_extension(Path::new(text), &["glb", "stl"]).then(|| text.into()).ok_or("end the name in .glb or .stl")
}

impl Modelling {
    pub fn run(self) -> Result<()> {
        let options = Model {
            error_m: self.error,
            texture_px: self.texture,
            has_objects: !self.no_objects,
            width_mm: self.width,
            base_mm: self.base,
        };
        self.inputs.with_opened(&mut self.inputs.scene()?, |loaded, site, scene| {
            let transform = self.inputs.coords(site)?;
            // All four corners are projected, because the map's axes may be rotated against the scene's.
            let corners = self.area.iter().flat_map(|&[x0, y0, x1, y1]| [[x0, y0], [x1, y0], [x0, y1], [x1, y1]]);
            let corners = corners.map(|corner| in_scene(&transform, corner)).collect::<Result<Vec<_>>>()?;
            let area = if corners.is_empty() { site.extent() } else { Rect::around(corners) };
            let input = finish::subject(scene, loaded);
            let report =
                finish::in_studio("Modelling", input, |exporter| exporter.save_model(&options, area, &self.output))?;
            print(if self.json { serde_json::to_string(&report)? } else { report.words(scene.view.units) })
        })
    }
}
