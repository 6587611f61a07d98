//! `escarp save`: writes the given files, settings and camera as a project, which any command can open.

use std::path::{Path, PathBuf};

use anyhow::Result;
use escarp_data::scene::{Scene, project};

use super::inputs::{CameraArgs, InputArgs};
use crate::export::write_project;

#[derive(clap::Args)]
pub struct SaveArgs {
    #[command(flatten)]
    inputs: InputArgs,
    /// The project to write
    #[arg(short, long, value_name = "FILE.escarp", value_parser = parse_project_path)]
    output: PathBuf,
    #[command(flatten)]
    camera: CameraArgs,
}

fn parse_project_path(text: &str) -> Result<PathBuf, &'static str> {
    project::is_project(Path::new(text)).then(|| text.into()).ok_or("end the name in .escarp")
}

impl SaveArgs {
    pub fn run(self) -> Result<()> {
        let mut scene = self.inputs.build_scene()?;
        self.camera.apply_fov(&mut scene)?;
        self.inputs.with_site(&mut scene, |site, scene| {
            let camera = self.camera.to_camera(site, scene, &self.inputs.map_transform(site)?)?.or(scene.camera);
            write_project(&Scene { camera, ..scene.clone() }, &self.output)
        })
    }
}
