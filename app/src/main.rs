//! Escarp: a terrain viewer. With no command, it opens the window.

mod cli;
mod export;
mod live;
mod navigation;
mod session;
mod window;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match cli::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            let is_usage = matches!(error.downcast_ref(), Some(escarp_data::Error::Setting { .. }));
            ExitCode::from(if is_usage { 2 } else { 1 })
        }
    }
}
