//! The [`Exporter`], and its methods for still images: saved to a file, or kept in memory for a preview or the
//! clipboard. Its methods for videos and 3D models are in the sibling modules.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use escarp_data::export::{Format, Georeference, Sheet, StoredView};
use escarp_data::pyramid::Progress;
use escarp_data::scene::{Bookmark, View};
use escarp_data::space::MapCoords;
use escarp_render::{Gpu, Renderer, Viewpoint};
use glam::{DAffine2, DVec2};

use super::easel::Easel;
use super::{Bundle, Draft, Layout, Picture, Subject, positions, slug, spare_inputs};
use crate::navigation::overview;

/// Renders images, videos and 3D models of one [`ExportInput`].
pub struct Studio<'a> {
    pub subject: Subject,
    pub renderer: &'a mut Renderer,
    pub progress: &'a Progress,
}

impl Studio<'_> {
    /// Creates a renderer on a separate headless device, so that a long export does not block the window.
    pub fn renderer(view: &View) -> Result<Renderer> {
        Ok(Renderer::new(Gpu::headless()?, view, Arc::new(|| ())))
    }

    /// Renders an image into memory. Returns premultiplied sRGB pixels, in rows from the top.
    pub fn paint(&mut self, options: &Picture) -> Result<Vec<[u8; 4]>> {
        self.on_easel(options, |composer| {
            let labels = composer.letter()?;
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
    pub fn save(&mut self, options: &Picture, path: &Path, positions: Option<(&Path, &MapCoords)>) -> Result<()> {
        let scene = &self.subject.scene;
        let format = Format::of(path).context("end the name in .png, .jpg or .tif")?;
        options.check(&scene.view, format).map_err(anyhow::Error::msg)?;
        let output = Bundle::new(scene, path)?;
        let create_positions_file =
            |(path, transform)| spare_inputs(scene, path).and_then(|()| Ok((Draft::new(path)?, transform)));
        let mut positions = positions.map(create_positions_file).transpose()?;
        self.on_easel(options, |composer| {
            composer.sitting.finish.has_depths |= positions.is_some();
            let labels = composer.letter()?;
            let viewpoint = composer.viewpoint;
            let stored_view = StoredView::of(composer.sitting.scene)
                .map(|view| StoredView { depth_m: composer.depth_range_m(), ..view });
            let panorama_size = (options.layout == Layout::Panorama).then_some(options.size);
            let crs = composer.sitting.site.frame.crs.clone();
            let geotransform = scene_from_pixel(&viewpoint).filter(|_| options.layout == Layout::Flat);
            let writer = Sheet {
                format,
                size: options.size,
                has_alpha: options.is_transparent,
                dpi: options.dpi,
                xmp: stored_view.map(|view| view.xmp(panorama_size)),
                georeference: geotransform.map(|scene_from_pixel| Georeference { crs, scene_from_pixel }),
            };
            writer.write(&output.draft(), |write_row| composer.draw(&labels, false, write_row))?;
            let write_positions = |(file, transform): &mut (Draft, &MapCoords)| {
                file.write(|stream| positions::write(stream, &viewpoint, &composer.depths, transform))
            };
            positions.iter_mut().try_for_each(write_positions)
        })?;
        positions.into_iter().try_for_each(|(file, _)| file.publish())?;
        output.publish()
    }

    /// Saves one image for each bookmark. Returns the images' paths, which [`bookmark_paths`] derives from `path`.
    pub fn save_bookmarks(&mut self, options: &Picture, path: &Path) -> Result<Vec<PathBuf>> {
        let scene = self.subject.scene.clone();
        let paths = bookmark_paths(&scene.bookmarks, path);
        for bookmark in &scene.bookmarks {
            let checked = options.check(&bookmark.view(scene.view), Format::of(path).unwrap_or_default());
            checked.map_err(anyhow::Error::msg).with_context(|| bookmark.name.clone())?;
        }
        for (bookmark, path) in scene.bookmarks.iter().zip(&paths) {
            let mut options = options.clone();
            options.furniture.title = options.furniture.title.replace("{bookmark}", &bookmark.name);
            self.subject.visit(bookmark)?;
            self.save(&options, path, None)?;
        }
        Ok(paths)
    }

    /// Prepares the scene and runs `work` on a composer for it. A scene with no camera gets an overview of the site.
    fn on_easel<T>(&mut self, options: &Picture, work: impl FnOnce(&mut Easel) -> Result<T>) -> Result<T> {
        let prepared = self.subject.dress(options.style_scale(), self.progress)?;
        let scene = &mut self.subject.scene;
        let bounds = prepared.site.survey()?;
        let default_camera = overview(prepared.site.extent(), bounds, &scene.view, options.view_size());
        let camera = *scene.camera.get_or_insert(default_camera);
        self.progress.begin(Easel::steps(options));
        work(&mut Easel::new(self.renderer, &prepared, scene, camera, options, self.progress)?)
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
