//! `escarp render`: renders one image at full quality, or one image for each bookmark.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use escarp_data::export::{Format, StoredView};
use escarp_data::scene::Edit;
use glam::UVec2;

use super::finish::{self, FinishFlags};
use super::inputs::{CameraFlags, Inputs, usage};
use super::{print, values};
use crate::export::{Bundle, Layout, Paper, Picture, Subject};

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    inputs: Inputs,
    /// The picture to write: .png, .jpg or .tif, which of a top-down view is a GeoTIFF
    #[arg(short, long, value_name = "IMAGE", value_parser = picture_path)]
    output: PathBuf,
    #[command(flatten)]
    camera: CameraFlags,
    /// Take the view from a bookmark of the project
    #[arg(long, value_name = "NAME", conflicts_with_all = ["eye", "view_from"])]
    bookmark: Option<String>,
    /// Write a picture of each bookmark, with its number and name added to the file's
    #[arg(long, conflicts_with_all = ["eye", "fov", "bookmark", "view_from", "positions"])]
    bookmarks: bool,
    /// Take the view and the sun from a picture that Escarp exported
    #[arg(long, value_name = "IMAGE", conflicts_with = "eye")]
    view_from: Option<PathBuf>,
    /// The picture's size in pixels [default: 1920x1080 for each view; 4096x2048 for a panorama]
    #[arg(long, value_name = "WxH", value_parser = values::poster_size)]
    size: Option<UVec2>,
    /// Its size on paper: A0 to A5, letter, legal, tabloid, or like 600x400mm or 36x24in
    #[arg(long, value_name = "PAPER", conflicts_with = "size")]
    paper: Option<Paper>,
    /// Stand the paper on its short side
    #[arg(long, requires = "paper")]
    portrait: bool,
    /// Pixels to the inch [default: 300 with --paper]
    #[arg(long, value_name = "N", value_parser = values::within(Picture::DPI))]
    dpi: Option<u16>,
    /// Also write X, Y and Z of the ground or object at each pixel, as a three-band Float64 TIFF
    #[arg(long, value_name = "FILE.tif")]
    positions: Option<PathBuf>,
    #[command(flatten)]
    finish: FinishFlags,
    /// Add a scale bar
    #[arg(long)]
    scale_bar: bool,
}

fn picture_path(text: &str) -> Result<PathBuf, &'static str> {
    Format::of(Path::new(text)).map(|_| text.into()).ok_or("end the name in .png, .jpg or .tif")
}

impl Render {
    pub fn run(self) -> Result<()> {
        let options = self.picture()?;
        let mut scene = self.inputs.scene()?;
        self.camera.set_fov(&mut scene)?;
        self.inputs.with_opened(&mut scene, |loaded, site, scene| {
            let mut input = finish::subject(scene, loaded);
            let transform = self.inputs.coords(site)?;
            input.scene.camera = self.camera.aim(site, scene, &transform)?.or(scene.camera);
            self.take_view(&mut input)?;
            // Check that the output can be written before the slow work starts.
            Bundle::new(scene, &self.output)?;
            if self.bookmarks {
                ensure!(!scene.bookmarks.is_empty(), "there are no bookmarks; open a project that has some");
                let paths =
                    finish::in_studio("Rendering", input, |exporter| exporter.save_bookmarks(&options, &self.output))?;
                return paths.iter().try_for_each(|path| print(path.display()));
            }
            let format = Format::of(&self.output).unwrap_or_default();
            options.check(&input.scene.view, format).map_err(|cause| usage("the picture", cause))?;
            let positions = self.positions.as_deref().map(|path| (path, &transform));
            finish::in_studio("Rendering", input, |exporter| exporter.save(&options, &self.output, positions))
        })
    }

    fn picture(&self) -> Result<Picture> {
        let dpi = self.dpi.or(self.paper.map(|_| Paper::USUAL_DPI));
        let paper_px = self.paper.zip(dpi).map(|(paper, dpi)| paper.pixels(dpi, self.portrait));
        let mut options = Picture { dpi, ..self.finish.picture(self.size.or(paper_px)) };
        // A width that comes from a paper size is rounded down, so that side-by-side views are equally wide.
        options.size.x -= paper_px.map_or(0, |size| size.x % options.layout.columns());
        options.furniture.scale_bar = self.scale_bar;
        let supports_positions = options.layout == Layout::Flat && options.size.max_element() <= Picture::LARGEST_HELD;
        if self.positions.is_some() && !supports_positions {
            let cause = "they are for one flat view, of at most 8,192 pixels a side";
            return Err(usage("--positions", cause.into()).into());
        }
        Ok(options)
    }

    /// Applies `--bookmark` or `--view-from`, and then `--fov`, which overrides their field of view.
    fn take_view(&self, input: &mut Subject) -> Result<()> {
        if let Some(name) = &self.bookmark {
            let bookmarks = input.scene.bookmarks.clone();
            let names: Vec<_> = bookmarks.iter().map(|bookmark| bookmark.name.as_str()).collect();
            let not_found = || format!("no bookmark is called {name}; there are: {}", names.join(", "));
            input.visit(bookmarks.iter().find(|bookmark| bookmark.name == *name).with_context(not_found)?)?;
        } else if let Some(path) = &self.view_from {
            let stored = StoredView::read(path)?;
            input.visit(&stored.bookmark_in(&input.site()?.frame))?;
            input.scene.apply(Edit::SetSun(stored.sun));
        }
        self.camera.set_fov(&mut input.scene)
    }
}
