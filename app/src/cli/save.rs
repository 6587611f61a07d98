//! `escarp save`: writes the given files, settings and camera as a project, which any command can open.

use std::path::{Path, PathBuf};

use anyhow::Result;
use escarp_data::scene::{Scene, project};

use super::inputs::{CameraFlags, Inputs};
use crate::export::write_project;

#[derive(clap::Args)]
pub struct Save {
    #[command(flatten)]
    inputs: Inputs,
    /// The project to write
    #[arg(short, long, value_name = "FILE.escarp", value_parser = project_path)]
    output: PathBuf,
    #[command(flatten)]
    camera: CameraFlags,
}

fn project_path(text: &str) -> Result<PathBuf, &'static str> {
    project::is_project(Path::new(text)).then(|| text.into()).ok_or("end the name in .escarp")
}

impl Save {
    pub fn run(self) -> Result<()> {
        let mut scene = self.inputs.scene()?;
        self.camera.set_fov(&mut scene)?;
        self.inputs.with_site(&mut scene, |site, scene| {
            let camera = self.camera.aim(site, scene, &self.inputs.coords(site)?)?.or(scene.camera);
            write_project(&Scene { camera, ..scene.clone() }, &self.output)
        })
    }
}
