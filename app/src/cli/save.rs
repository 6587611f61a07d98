//! `escarp save`: writes the given files, settings and camera as a project, which any command can open.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use escarp_engine::export::write_project;
use escarp_scene::project;

use super::camera::CameraArgs;
use super::inputs::InputArgs;
use super::loaded_scene::with_loaded_scene;
use crate::window;

#[derive(clap::Args)]
pub struct SaveArgs {
    #[command(flatten)]
    inputs: InputArgs,
    /// The project to write
    #[arg(short, long, value_name = "FILE.escarp", value_parser = PathBufValueParser::new().try_map(check_project_path))]
    output: PathBuf,
    #[command(flatten)]
    camera: CameraArgs,
}

fn check_project_path(path: PathBuf) -> Result<PathBuf, &'static str> {
    project::is_project(&path).then_some(path).ok_or("end the name in .escarp")
}

impl SaveArgs {
    pub fn run(self) -> Result<()> {
        let mut opened = self.inputs.read_project()?;
        self.camera.apply_lens(&mut opened.project.view)?;
        with_loaded_scene(opened, |mut scene| {
            self.camera.aim(&mut scene, &self.inputs, window::DEFAULT_SIZE)?;
            Ok(write_project(&scene.opened.project, &self.output)?)
        })
    }
}
