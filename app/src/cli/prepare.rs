//! `escarp prepare`: builds the tile pyramids in the cache ahead of time, so that later runs need not wait for them.

use anyhow::Result;
use escarp_data::Error;
use escarp_data::pyramid::Cache;
use escarp_data::site::Site;

use super::inputs::Inputs;
use super::{bar, print};

#[derive(clap::Args)]
pub struct Prepare {
    #[command(flatten)]
    inputs: Inputs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Prepare {
    pub fn run(self) -> Result<()> {
        let cache = Cache::of_user();
        cache.check().map_err(|error| Error::Cache(format!("{}: {error}", cache.folder().display())))?;
        let was_ready = self.inputs.with_site(&mut self.inputs.scene()?, |site, _| {
            let was_ready = site.preparation().is_none();
            with_progress(site)?;
            site.survey()?;
            Ok(was_ready)
        })?;
        let folder = cache.folder().display().to_string();
        match was_ready {
            _ if self.json => print(serde_json::json!({ "cache": folder, "was_ready": was_ready })),
            true => print("Nothing needed preparing."),
            false => print(format_args!("Prepared, in {folder}")),
        }
    }
}

/// Builds the site's pyramids, with a progress bar if standard error is a terminal.
pub fn with_progress(site: &Site) -> Result<()> {
    Ok(bar::during("Preparing", || site.preparation().unwrap_or(1.0), || site.prepare())?)
}
