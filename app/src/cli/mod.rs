//! The command line, with one file for each command.
//!
//! clap turns the doc comments on its structs, fields and variants into the text of `--help`.

mod bar;
mod bench;
mod cache;
mod doctor;
mod film;
mod finish;
mod info;
mod inputs;
mod measure;
mod model;
mod opening;
mod prepare;
mod probe;
mod reference;
mod render;
mod save;
mod values;

use clap::{Parser, Subcommand};

const EPILOGUE: &str = "\
Examples:
  escarp dem.tif photo.tif roads.shp
  escarp render dem.tif photo.tif -o view.png --set view.exaggeration=1.5

The exit status is 0 when done, 1 for bad input or a failed job, and 2 for wrong usage. ESCARP_CACHE_DIR moves the \
tile cache. The manual comes with each package, in doc/escarp; docs/command-line.md there lists the keys of --set.";

/// Fly and walk over terrain, imagery and vectors of any size
///
/// With no command, opens the window. Each file's role is worked out from its contents.
#[derive(Parser)]
#[command(name = "escarp", version, args_conflicts_with_subcommands = true, after_long_help = EPILOGUE)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    opening: opening::Opening,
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
    /// Show the tile cache's folder and size, or clear it
    Cache(cache::Caching),
    /// Check the graphics adapter, GDAL, PROJ, ffmpeg and the cache
    Doctor(doctor::Doctor),
    /// Print the completions for a shell
    Completions(reference::Completions),
    /// Write the man pages
    Man(reference::Man),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<()> {
        match self.command {
            Some(Command::Render(args)) => args.run(),
            Some(Command::Film(args)) => args.run(),
            Some(Command::Model(args)) => args.run(),
            Some(Command::Probe(args)) => args.run(),
            Some(Command::Info(args)) => args.run(),
            Some(Command::Prepare(args)) => args.run(),
            Some(Command::Save(args)) => args.run(),
            Some(Command::Bench(args)) => args.run(),
            Some(Command::Profile(args)) => args.run(),
            Some(Command::Viewshed(args)) => args.run(),
            Some(Command::Contours(args)) => args.run(),
            Some(Command::Measure(args)) => args.run(),
            Some(Command::Cache(args)) => args.run(),
            Some(Command::Doctor(args)) => args.run(),
            Some(Command::Completions(args)) => args.run(),
            Some(Command::Man(args)) => args.run(),
            None => self.opening.run(),
        }
    }
}

/// Writes a line to standard output. Returns an error if the pipe is closed, where `println!` would panic.
fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    use std::io::Write;
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
