//! The flags that pictures and films share, and the studio that they are made in.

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
    pub fn picture(&self, size: Option<UVec2>) -> Picture {
        let Self { layout, stereo_strength, samples, scale, legend, north, credits, .. } = *self;
        let usual = match layout {
            Layout::Panorama => Picture::USUAL_PANORAMA,
            _ => Picture::default().size * UVec2::new(layout.columns(), 1),
        };
        let furniture =
            Furniture { title: self.title.clone().unwrap_or_default(), legend, north, credits, scale_bar: false };
        let (size, tile_px, is_transparent) = (size.unwrap_or(usual), self.tile, self.transparent);
        Picture { size, dpi: None, samples, scale, tile_px, is_transparent, layout, stereo_strength, furniture }
    }
}

pub fn subject(scene: &Scene, opened: &Arc<Opened>) -> Subject {
    Subject { scene: scene.clone(), opened: opened.clone(), cache: Cache::of_user(), outcomes: Default::default() }
}

pub fn in_studio<T>(doing: &'static str, subject: Subject, work: impl FnOnce(&mut Studio) -> Result<T>) -> Result<T> {
    prepare::with_progress(subject.site()?)?;
    let renderer = &mut Studio::renderer(&subject.scene.view)?;
    bar::stoppable(doing, |progress| work(&mut Studio { subject, renderer, progress }))
}
