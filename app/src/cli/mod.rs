//! The command line: one file for each command.

mod bench;
mod info;
mod inputs;
mod prepare;
mod probe;
mod render;
mod save;
mod values;

use clap::{Parser, Subcommand};
use escarp_data::pyramid::Cache;
use inputs::Inputs;

use crate::session::Session;

/// Fly and walk over terrain, imagery and vectors of any size. With no command, opens the window.
#[derive(Parser)]
#[command(name = "escarp", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    camera: inputs::CameraFlags,
    /// The window's size [default: 1280x800]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<glam::UVec2>,
}

#[derive(Subcommand)]
enum Command {
    /// Save a picture, with no window or display
    Render(render::Render),
    /// Print the height of the ground at a place
    Probe(probe::Probe),
    /// Print what each file was taken to be, and why
    Info(info::Info),
    /// Build the tile cache ahead of time
    Prepare(prepare::Prepare),
    /// Write the files, settings and camera as a project
    Save(save::Save),
    /// Fly a fixed route, and report times and memory
    Bench(bench::Bench),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<()> {
        match self.command {
            Some(Command::Render(command)) => command.run(),
            Some(Command::Probe(command)) => command.run(),
            Some(Command::Info(command)) => command.run(),
            Some(Command::Prepare(command)) => command.run(),
            Some(Command::Save(command)) => command.run(),
            Some(Command::Bench(command)) => command.run(),
            None => {
                let mut scene = self.inputs.scene()?;
                self.camera.set_fov(&mut scene)?;
                if self.camera.is_aimed() {
                    let (inputs, camera) = (&self.inputs, &self.camera);
                    scene.camera =
                        inputs.with_site(&mut scene, |site, scene| camera.aim(site, scene, &inputs.coords(site)?))?;
                }
                crate::window::run(Session::new(scene, self.inputs.is_demo(), Cache::of_user()), self.size)
            }
        }
    }
}

/// Writes a line to standard output. A closed pipe is an error, where `println!` would panic.
fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    use std::io::Write;
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
