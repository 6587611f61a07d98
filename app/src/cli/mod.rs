//! The command line: one file for each command.

mod bar;
mod bench;
mod film;
mod finish;
mod info;
mod inputs;
mod measure;
mod model;
mod prepare;
mod probe;
mod render;
mod save;
mod values;

use std::sync::Arc;

use clap::{Parser, Subcommand};
use escarp_data::pyramid::Cache;
use escarp_data::scene::{Scene, project};
use escarp_data::site::Site;
use inputs::Inputs;

use crate::home::Home;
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
    /// Render a fly-through, as an MP4 or numbered frames
    Film(film::Filming),
    /// Write an area as a 3D model, in glTF or STL
    Model(model::Modelling),
    /// Print the height of the ground at a place
    Probe(probe::Probe),
    /// Measure the ground along a line, and write it as CSV
    Profile(measure::Profile),
    /// Find what can be seen from a place, and write it as a GeoTIFF
    Viewshed(measure::Viewshed),
    /// Write contour lines as a shapefile
    Contours(measure::Contours),
    /// Work out an item of a project, and export it
    Measure(measure::Measure),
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
            Some(Command::Film(command)) => command.run(),
            Some(Command::Model(command)) => command.run(),
            Some(Command::Probe(command)) => command.run(),
            Some(Command::Info(command)) => command.run(),
            Some(Command::Prepare(command)) => command.run(),
            Some(Command::Save(command)) => command.run(),
            Some(Command::Bench(command)) => command.run(),
            Some(Command::Profile(command)) => command.run(),
            Some(Command::Viewshed(command)) => command.run(),
            Some(Command::Contours(command)) => command.run(),
            Some(Command::Measure(command)) => command.run(),
            None => self.open_window(),
        }
    }

    fn open_window(self) -> anyhow::Result<()> {
        let (Self { mut inputs, camera, size, .. }, home) = (self, Home::of_user());
        let last = home.recent().into_iter().next().filter(|it| inputs.is_bare() && !camera.is_aimed() && it.exists());
        let fault = last.as_ref().and_then(|last| project::read(last).err());
        inputs.files.extend(last.filter(|_| fault.is_none()));
        let mut scene = inputs.scene()?;
        camera.set_fov(&mut scene)?;
        if camera.is_aimed() {
            let aim = |site: &Arc<Site>, scene: &Scene| camera.aim(site, scene, &inputs.coords(site)?);
            scene.camera = inputs.with_site(&mut scene, aim)?;
        }
        let mut session = Session::new(scene, inputs.is_demo(), Cache::of_user());
        session.ledger.bind(inputs.files.into_iter().find(|path| project::is_project(path)));
        session.faults.extend(fault);
        crate::window::run(session, home, size)
    }
}

/// Writes a line to standard output. A closed pipe is an error, where `println!` would panic.
fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    use std::io::Write;
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
