//! The flags that `render` and `film` share, and the setup of the [`Exporter`] that the export commands use.

use std::sync::Arc;

use anyhow::Result;
use escarp_data::export::Furniture;
use escarp_data::pyramid::Cache;
use escarp_data::scene::Scene;
use escarp_data::site::Opened;
use glam::UVec2;

use super::values::within;
use super::{bar, prepare};
use crate::export::{Layout, Picture, Studio, Subject};

#[derive(clap::Args)]
#[command(next_help_heading = "Finish")]
pub struct FinishFlags {
    /// One view, stereo, or for a picture its depth or a panorama
    #[arg(long, value_enum, default_value_t)]
    layout: Layout,
    /// How far apart the eyes are, against what is comfortable
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = within(Picture::STEREO_STRENGTH))]
    stereo_strength: f64,
    /// Samples for each pixel
    #[arg(long, value_name = "N", default_value_t = Picture::default().samples, value_parser = within(Picture::SAMPLES))]
    samples: u32,
    /// Enlarge lines and labels [default: to suit the DPI, or else the size]
    #[arg(long, value_name = "FACTOR", value_parser = within(Picture::SCALE))]
    scale: Option<f64>,
    /// The longest side that is drawn at once; less needs less memory
    #[arg(long, value_name = "PIXELS", default_value_t = Picture::default().tile_px, value_parser = within(64..=4096_u32))]
    tile: u32,
    /// Leave the sky transparent
    #[arg(long)]
    transparent: bool,
    /// Add a title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// Add a legend
    #[arg(long)]
    legend: bool,
    /// Add a north arrow
    #[arg(long)]
    north: bool,
    /// Add the layers' credits
    #[arg(long)]
    credits: bool,
}

impl FinishFlags {
    /// The image options that these flags give. With no `size`, the default size for the layout is used.
    pub fn picture(&self, size: Option<UVec2>) -> Picture {
        let Self { layout, stereo_strength, samples, scale, legend, north, credits, .. } = *self;
        let default_size = match layout {
            Layout::Panorama => Picture::USUAL_PANORAMA,
            _ => Picture::default().size * UVec2::new(layout.columns(), 1),
        };
        let decorations =
            Furniture { title: self.title.clone().unwrap_or_default(), legend, north, credits, scale_bar: false };
        Picture {
            size: size.unwrap_or(default_size),
            dpi: None,
            samples,
            scale,
            tile_px: self.tile,
            is_transparent: self.transparent,
            layout,
            stereo_strength,
            furniture: decorations,
        }
    }
}

pub fn subject(scene: &Scene, loaded: &Arc<Opened>) -> Subject {
    Subject { scene: scene.clone(), opened: loaded.clone(), cache: Cache::of_user(), outcomes: Default::default() }
}

/// Builds the pyramids, and then runs `work` on an exporter, with a progress bar. Signals cancel `work`.
pub fn in_studio<T>(label: &'static str, input: Subject, work: impl FnOnce(&mut Studio) -> Result<T>) -> Result<T> {
    prepare::with_progress(input.site()?)?;
    let renderer = &mut Studio::renderer(&input.scene.view)?;
    bar::stoppable(label, |progress| work(&mut Studio { subject: input, renderer, progress }))
}
