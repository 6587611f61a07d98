//! The [`Exporter`], and its methods for still images: saved to a file, or kept in memory for a preview or the
//! clipboard. Its methods for videos and 3D models are in the sibling modules.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use escarp_data::export::{Format, ImageGeoreference, ImageWriter, StoredView};
use escarp_data::pyramid::Progress;
use escarp_data::scene::{Bookmark, View};
use escarp_data::space::MapTransform;
use escarp_render::{Gpu, Renderer, Viewpoint};
use glam::{DAffine2, DVec2};

use super::composer::ImageComposer;
use super::{
    AtomicFile, AtomicFileSet, ExportInput, ImageLayout, ImageOptions, ensure_not_scene_input, positions, slug,
};
use crate::navigation::overview;

/// Renders images, videos and 3D models of one [`ExportInput`].
pub struct Exporter<'a> {
    pub input: ExportInput,
    pub renderer: &'a mut Renderer,
    pub progress: &'a Progress,
}

impl Exporter<'_> {
    /// Creates a renderer on a separate headless device, so that a long export does not block the window.
    pub fn create_renderer(view: &View) -> Result<Renderer> {
        Ok(Renderer::new(Gpu::headless()?, view, Arc::new(|| ())))
    }

    /// Renders an image into memory. Returns premultiplied sRGB pixels, in rows from the top.
    pub fn render_to_memory(&mut self, options: &ImageOptions) -> Result<Vec<[u8; 4]>> {
        self.with_composer(options, |composer| {
            let labels = composer.place_labels()?;
            let mut colors = Vec::new();
            composer.draw(&labels, false, &mut |row| {
                colors.extend(row);
                Ok(())
            })?;
            Ok(colors)
        })
    }

    /// Renders an image to `path`, in the format that the extension names. `positions` asks for a second file, with
    /// the map coordinates of each pixel; that needs the `Flat` layout.
    pub fn save_image(
        &mut self,
        options: &ImageOptions,
        path: &Path,
        positions: Option<(&Path, &MapTransform)>,
    ) -> Result<()> {
        let scene = &self.input.scene;
        let format = Format::from_path(path).context("end the name in .png, .jpg or .tif")?;
        options.validate(&scene.view, format).map_err(anyhow::Error::msg)?;
        let output = AtomicFileSet::new(scene, path)?;
        let create_positions_file = |(path, transform)| {
            ensure_not_scene_input(scene, path).and_then(|()| Ok((AtomicFile::new(path)?, transform)))
        };
        let mut positions = positions.map(create_positions_file).transpose()?;
        self.with_composer(options, |composer| {
            composer.render.finish.has_depths |= positions.is_some();
            let labels = composer.place_labels()?;
            let viewpoint = composer.viewpoint;
            let stored_view = StoredView::of(composer.render.scene)
                .map(|view| StoredView { depth_m: composer.depth_range_m(), ..view });
            let panorama_size = (options.layout == ImageLayout::Panorama).then_some(options.size);
            let crs = composer.render.site.frame.crs.clone();
            let geotransform = scene_from_pixel(&viewpoint).filter(|_| options.layout == ImageLayout::Flat);
            let writer = ImageWriter {
                format,
                size: options.size,
                has_alpha: options.is_transparent,
                dpi: options.dpi,
                xmp: stored_view.map(|view| view.xmp(panorama_size)),
                georeference: geotransform.map(|scene_from_pixel| ImageGeoreference { crs, scene_from_pixel }),
            };
            writer.write(&output.temp_path(), |write_row| composer.draw(&labels, false, write_row))?;
            let write_positions = |(file, transform): &mut (AtomicFile, &MapTransform)| {
                file.write(|stream| positions::write(stream, &viewpoint, &composer.depths, transform))
            };
            positions.iter_mut().try_for_each(write_positions)
        })?;
        positions.into_iter().try_for_each(|(file, _)| file.commit())?;
        output.commit()
    }

    /// Saves one image for each bookmark. Returns the images' paths, which [`bookmark_paths`] derives from `path`.
    pub fn save_bookmarks(&mut self, options: &ImageOptions, path: &Path) -> Result<Vec<PathBuf>> {
        let scene = self.input.scene.clone();
        let paths = bookmark_paths(&scene.bookmarks, path);
        for bookmark in &scene.bookmarks {
            let checked = options.validate(&bookmark.view(scene.view), Format::from_path(path).unwrap_or_default());
            checked.map_err(anyhow::Error::msg).with_context(|| bookmark.name.clone())?;
        }
        for (bookmark, path) in scene.bookmarks.iter().zip(&paths) {
            let mut options = options.clone();
            options.furniture.title = options.furniture.title.replace("{bookmark}", &bookmark.name);
            self.input.apply_bookmark(bookmark)?;
            self.save_image(&options, path, None)?;
        }
        Ok(paths)
    }

    /// Prepares the scene and runs `work` on a composer for it. A scene with no camera gets an overview of the site.
    fn with_composer<T>(
        &mut self,
        options: &ImageOptions,
        work: impl FnOnce(&mut ImageComposer) -> Result<T>,
    ) -> Result<T> {
        let prepared = self.input.prepare(options.style_scale(), self.progress)?;
        let scene = &mut self.input.scene;
        let bounds = prepared.site.height_range()?;
        let default_camera = overview(prepared.site.extent(), bounds, &scene.view, options.view_size());
        let camera = *scene.camera.get_or_insert(default_camera);
        self.progress.begin(ImageComposer::progress_steps(options));
        work(&mut ImageComposer::new(self.renderer, &prepared, scene, camera, options, self.progress)?)
    }
}

/// The affine transform from pixels to scene coordinates. Returns `None` unless the view is orthographic.
fn scene_from_pixel(viewpoint: &Viewpoint) -> Option<DAffine2> {
    let camera = viewpoint.camera;
    let pixel_m = viewpoint.plan_m? / viewpoint.focal_px;
    let right = camera.right().truncate() * pixel_m;
    let down = DVec2::new(right.y, -right.x);
    let scene_from_centered = DAffine2::from_cols(right, down, camera.eye.truncate());
    Some(scene_from_centered * DAffine2::from_translation(-viewpoint.size.as_dvec2() / 2.0))
}

/// One path for each bookmark: `views.png` becomes `views-01-from-the-summit.png`, and so on.
pub fn bookmark_paths(bookmarks: &[Bookmark], path: &Path) -> Vec<PathBuf> {
    let path_for = |(number, bookmark): (u32, &Bookmark)| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number:02}-{}", slug(&bookmark.name)).trim_end_matches('-'));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    (1..).zip(bookmarks).map(path_for).collect()
}
