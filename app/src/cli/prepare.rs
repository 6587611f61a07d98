//! `escarp prepare`: runs the pyramid pass now, so that nothing has to wait for it later.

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
            Ok(site.survey().map(|_| was_ready)?)
        })?;
        let cache = cache.folder().display().to_string();
        match was_ready {
            _ if self.json => print(serde_json::json!({ "cache": cache, "was_ready": was_ready })),
            true => print("Nothing needed preparing."),
            false => print(format_args!("Prepared, in {cache}")),
        }
    }
}

/// Prepares the site, with a progress bar if standard error is a terminal.
pub fn with_progress(site: &Site) -> Result<()> {
    Ok(bar::during("Preparing", || site.preparation().unwrap_or(1.0), || site.prepare())?)
}
