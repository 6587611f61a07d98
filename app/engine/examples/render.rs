//! Opens files and renders a picture of them: `cargo run --example render -- dem.tif photo.tif`.
//! With no files, it renders the demo.

use std::error::Error;
use std::path::PathBuf;

use escarp_core::Progress;
use escarp_data::pyramid::Cache;
use escarp_engine::Session;
use escarp_engine::export::{Exporter, ImageOptions};
use escarp_render::GpuRenderer;
use glam::UVec2;

fn main() -> Result<(), Box<dyn Error>> {
    let files: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let options = ImageOptions { size: UVec2::new(960, 540), ..ImageOptions::default() };

    // This blocks until the layers are open, and frames the view on them.
    let mut session = Session::open(&files, Cache::of_user(), options.size)?;
    session.edit(|draft| draft.sun.elevation = 15.0)?;

    // The engine draws through a backend, which the program chooses.
    let renderer = GpuRenderer::headless(&session.machine())?;
    let mut exporter = Exporter::new(session.export_input(), renderer);
    exporter.save_image(&options, "picture.png".as_ref(), &Progress::default())?;
    println!("Wrote picture.png");
    Ok(())
}
