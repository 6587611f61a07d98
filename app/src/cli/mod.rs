//! The command line, with one file for each command.
//!
//! clap turns the doc comments on its structs, fields and variants into the text of `--help`.

mod bench;
mod cache;
mod camera;
mod doctor;
mod edit;
mod film;
mod image_args;
mod info;
mod inputs;
mod loaded_scene;
mod measure;
mod model;
mod peer_args;
mod prepare;
mod probe;
mod progress_bar;
mod publish;
mod reference;
mod relay;
mod render;
mod save;
mod screen_args;
mod script;
mod serve;
mod share;
mod usage;
mod values;
mod wall;
mod window;
mod windowless;

use clap::{Parser, Subcommand};
pub use usage::is_usage_error;

const HELP_EPILOGUE: &str = "\
Examples:
  escarp dem.tif photo.tif roads.shp
  escarp render dem.tif photo.tif -o view.png --set view.exaggeration=1.5

The exit status is 0 when done, 1 for bad input or a failed job, and 2 for wrong usage. ESCARP_CACHE_DIR moves the \
tile cache, ESCARP_RENDERER=cpu or gpu chooses what draws, and ESCARP_LOG=info logs to standard error. The manual \
comes with each package, in doc/escarp; docs/command-line.md there lists the keys of --set.";

/// Fly and walk over terrain, imagery and vectors of any size
///
/// With no command, opens the window. Each file's role is worked out from its contents.
#[derive(Parser)]
#[command(name = "escarp", version, args_conflicts_with_subcommands = true, after_long_help = HELP_EPILOGUE)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<CliCommand>,
    #[command(flatten)]
    window: window::WindowArgs,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Save a picture, with no window or display
    Render(render::RenderArgs),
    /// Render a fly-through, as an MP4 or numbered frames
    Film(film::FilmArgs),
    /// Write an area as a 3D model, in glTF or STL
    Model(model::ModelArgs),
    /// Print the height of the ground at a place
    Probe(probe::ProbeArgs),
    /// Measure the ground along a line, and write it as CSV
    Profile(measure::ProfileArgs),
    /// Find what can be seen from a place, and write it as a GeoTIFF
    Viewshed(measure::ViewshedArgs),
    /// Write contour lines as a shapefile
    Contours(measure::ContoursArgs),
    /// Work out an item of a project, and export it
    Measure(measure::MeasureArgs),
    /// Print what each file was taken to be, and why
    Info(info::InfoArgs),
    /// Build the tile cache ahead of time
    Prepare(prepare::PrepareArgs),
    /// Write the files, settings and camera as a project
    Save(save::SaveArgs),
    /// Serve the scene to browsers, other Escarps and web maps
    Serve(serve::ServeArgs),
    /// Write the scene as static files, for any web server or S3 store
    Publish(publish::PublishArgs),
    /// Share the scene with peers, or join one, with no window
    Share(share::ShareArgs),
    /// Change a shared scene
    Edit(edit::EditArgs),
    /// Be one screen of a display wall that follows someone in a shared scene
    Wall(wall::WallArgs),
    /// Forward traffic between peers that cannot reach each other
    Relay(relay::RelayArgs),
    /// Open a scene with no window, for Python and other scripts to control
    Script(script::ScriptArgs),
    /// Fly a fixed route, and report times and memory
    Bench(bench::BenchArgs),
    /// Show the tile cache's folder and size, or clear it
    Cache(cache::CacheArgs),
    /// Check the renderer, the graphics adapter, GDAL, PROJ, ffmpeg and the cache
    Doctor(doctor::DoctorArgs),
    /// Print the completions for a shell
    Completions(reference::CompletionsArgs),
    /// Write the man pages
    Man(reference::ManArgs),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<()> {
        match self.command {
            Some(CliCommand::Render(args)) => args.run(),
            Some(CliCommand::Film(args)) => args.run(),
            Some(CliCommand::Model(args)) => args.run(),
            Some(CliCommand::Probe(args)) => args.run(),
            Some(CliCommand::Info(args)) => args.run(),
            Some(CliCommand::Prepare(args)) => args.run(),
            Some(CliCommand::Save(args)) => args.run(),
            Some(CliCommand::Serve(args)) => args.run(),
            Some(CliCommand::Publish(args)) => args.run(),
            Some(CliCommand::Share(args)) => args.run(),
            Some(CliCommand::Edit(args)) => args.run(),
            Some(CliCommand::Wall(args)) => args.run(),
            Some(CliCommand::Relay(args)) => args.run(),
            Some(CliCommand::Script(args)) => args.run(),
            Some(CliCommand::Bench(args)) => args.run(),
            Some(CliCommand::Profile(args)) => args.run(),
            Some(CliCommand::Viewshed(args)) => args.run(),
            Some(CliCommand::Contours(args)) => args.run(),
            Some(CliCommand::Measure(args)) => args.run(),
            Some(CliCommand::Cache(args)) => args.run(),
            Some(CliCommand::Doctor(args)) => args.run(),
            Some(CliCommand::Completions(args)) => args.run(),
            Some(CliCommand::Man(args)) => args.run(),
            None => self.window.run(),
        }
    }
}

/// Writes a line to standard output. Returns an error if the pipe is closed, where `println!` would panic.
fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    use std::io::Write;
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
