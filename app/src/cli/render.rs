//! `escarp render`: one finished picture.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use escarp_data::analysis::{Study, dress};
use escarp_data::pyramid::Progress;
use escarp_data::scene::Scene;
use escarp_data::site::{Opened, Site};
use escarp_render::{Gpu, Renderer, Still, Viewpoint};
use glam::UVec2;

use super::inputs::{CameraFlags, Inputs};
use super::{bar, prepare, values};
use crate::export::{Draft, spare_inputs, write_png, write_positions};
use crate::navigation::overview;

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    inputs: Inputs,
    /// The picture to write
    #[arg(short, long, value_name = "IMAGE.png", value_parser = png_path)]
    output: PathBuf,
    #[command(flatten)]
    camera: CameraFlags,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = values::size)]
    size: UVec2,
    /// Also write X, Y and Z of the ground or object at each pixel, as a three-band Float64 TIFF
    #[arg(long, value_name = "FILE.tif")]
    positions: Option<PathBuf>,
}

fn png_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_png = Path::new(text).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    is_png.then(|| text.into()).ok_or("pictures are written as PNG; end the name in .png")
}

impl Render {
    pub fn run(self) -> Result<()> {
        let mut scene = self.inputs.scene()?;
        self.camera.set_fov(&mut scene)?;
        self.inputs.with_opened(&mut scene, |opened, site, scene| self.draw(opened, site, scene))
    }

    fn draw(&self, opened: &Opened, site: &Site, scene: &Scene) -> Result<()> {
        let coords = self.inputs.coords(site)?;
        let aimed = self.camera.aim(site, scene, &coords)?.or(scene.camera);
        // Started first, so that a folder that cannot be written fails before the work.
        let mut picture = Self::draft(scene, &self.output)?;
        let mut positions = self.positions.as_deref().map(|path| Self::draft(scene, path)).transpose()?;

        prepare::with_progress(site)?;
        let bounds = site.survey()?;
        let camera = aimed.unwrap_or_else(|| overview(site.extent(), bounds, &scene.view, self.size));
        let site = &dressed(opened, site, scene)?;
        let mut renderer = Renderer::new(Gpu::headless()?, &scene.view, Arc::new(|| ()));
        let still = Still::render(&mut renderer, site, scene, Viewpoint::new(camera, &scene.view, self.size))?;

        site.vectors.iter().try_for_each(|layer| layer.vectors.catalog().map(drop))?;
        picture.write(|file| write_png(file, &still.colors, self.size))?;
        positions.iter_mut().try_for_each(|draft| draft.write(|file| write_positions(file, &still, &coords)))?;
        positions.into_iter().chain([picture]).try_for_each(Draft::publish)
    }

    fn draft(scene: &Scene, path: &Path) -> Result<Draft> {
        spare_inputs(scene, path).and_then(|()| Draft::new(path))
    }
}

/// Fails if any item that is shown does.
fn dressed(opened: &Opened, site: &Site, scene: &Scene) -> Result<Site> {
    let (progress, mut worked) = (Progress::default(), Vec::new());
    for item in scene.items.iter().filter(|item| item.visible) {
        let study = Study { item, scene, opened, progress: &progress };
        let outcome = bar::during(item.tool.title(), || progress.share(), || study.run_for_view());
        worked.push((item, outcome.with_context(|| item.key())?));
    }
    let items: Vec<_> = worked.iter().map(|(item, outcome)| (*item, Some(outcome))).collect();
    Ok(dress(site, &items, scene.view.units, 1.0))
}
