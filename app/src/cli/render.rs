//! `escarp render`: renders one image at full quality, or one image for each bookmark.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use escarp_data::export::{Format, StoredView};
use escarp_data::scene::Edit;
use glam::UVec2;

use super::image_args::{self, ImageArgs};
use super::inputs::{CameraArgs, InputArgs, usage_error};
use super::{print, values};
use crate::export::{AtomicFileSet, ExportInput, ImageLayout, ImageOptions, PaperSize};

#[derive(clap::Args)]
pub struct RenderArgs {
    #[command(flatten)]
    inputs: InputArgs,
    /// The picture to write: .png, .jpg or .tif, which of a top-down view is a GeoTIFF
    #[arg(short, long, value_name = "IMAGE", value_parser = parse_image_path)]
    output: PathBuf,
    #[command(flatten)]
    camera: CameraArgs,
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
    paper: Option<PaperSize>,
    /// Stand the paper on its short side
    #[arg(long, requires = "paper")]
    portrait: bool,
    /// Pixels to the inch [default: 300 with --paper]
    #[arg(long, value_name = "N", value_parser = values::in_range(ImageOptions::DPI))]
    dpi: Option<u16>,
    /// Also write X, Y and Z of the ground or object at each pixel, as a three-band Float64 TIFF
    #[arg(long, value_name = "FILE.tif")]
    positions: Option<PathBuf>,
    #[command(flatten)]
    image: ImageArgs,
    /// Add a scale bar
    #[arg(long)]
    scale_bar: bool,
}

fn parse_image_path(text: &str) -> Result<PathBuf, &'static str> {
    Format::from_path(Path::new(text)).map(|_| text.into()).ok_or("end the name in .png, .jpg or .tif")
}

impl RenderArgs {
    pub fn run(self) -> Result<()> {
        let options = self.image_options()?;
        let mut scene = self.inputs.build_scene()?;
        self.camera.apply_fov(&mut scene)?;
        self.inputs.with_loaded_layers(&mut scene, |loaded, site, scene| {
            let mut input = image_args::export_input(scene, loaded);
            let transform = self.inputs.map_transform(site)?;
            input.scene.camera = self.camera.to_camera(site, scene, &transform)?.or(scene.camera);
            self.apply_view_flags(&mut input)?;
            // Check that the output can be written before the slow work starts.
            AtomicFileSet::new(scene, &self.output)?;
            if self.bookmarks {
                ensure!(!scene.bookmarks.is_empty(), "there are no bookmarks; open a project that has some");
                let paths = image_args::with_exporter("Rendering", input, |exporter| {
                    exporter.save_bookmarks(&options, &self.output)
                })?;
                return paths.iter().try_for_each(|path| print(path.display()));
            }
            let format = Format::from_path(&self.output).unwrap_or_default();
            options.validate(&input.scene.view, format).map_err(|cause| usage_error("the picture", cause))?;
            let positions = self.positions.as_deref().map(|path| (path, &transform));
            image_args::with_exporter("Rendering", input, |exporter| {
                exporter.save_image(&options, &self.output, positions)
            })
        })
    }

    fn image_options(&self) -> Result<ImageOptions> {
        let dpi = self.dpi.or(self.paper.map(|_| PaperSize::DEFAULT_DPI));
        let paper_px = self.paper.zip(dpi).map(|(paper, dpi)| paper.pixels(dpi, self.portrait));
        let mut options = ImageOptions { dpi, ..self.image.image_options(self.size.or(paper_px)) };
        // A width that comes from a paper size is rounded down, so that side-by-side views are equally wide.
        options.size.x -= paper_px.map_or(0, |size| size.x % options.layout.columns());
        options.furniture.scale_bar = self.scale_bar;
        let supports_positions =
            options.layout == ImageLayout::Flat && options.size.max_element() <= ImageOptions::MAX_IN_MEMORY_SIDE;
        if self.positions.is_some() && !supports_positions {
            let cause = "they are for one flat view, of at most 8,192 pixels a side";
            return Err(usage_error("--positions", cause.into()).into());
        }
        Ok(options)
    }

    /// Applies `--bookmark` or `--view-from`, and then `--fov`, which overrides their field of view.
    fn apply_view_flags(&self, input: &mut ExportInput) -> Result<()> {
        if let Some(name) = &self.bookmark {
            let bookmarks = input.scene.bookmarks.clone();
            let names: Vec<_> = bookmarks.iter().map(|bookmark| bookmark.name.as_str()).collect();
            let not_found = || format!("no bookmark is called {name}; there are: {}", names.join(", "));
            input.apply_bookmark(bookmarks.iter().find(|bookmark| bookmark.name == *name).with_context(not_found)?)?;
        } else if let Some(path) = &self.view_from {
            let stored = StoredView::read(path)?;
            input.apply_bookmark(&stored.bookmark_in(&input.site()?.frame))?;
            input.scene.apply(Edit::SetSun(stored.sun));
        }
        self.camera.apply_fov(&mut input.scene)
    }
}
