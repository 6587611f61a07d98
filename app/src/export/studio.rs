//! Pictures of a subject: as files, or in memory for a preview or the clipboard.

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

pub struct Studio<'a> {
    pub subject: Subject,
    pub renderer: &'a mut Renderer,
    pub progress: &'a Progress,
}

impl Studio<'_> {
    /// On a device of its own, where long work holds up no window.
    pub fn renderer(view: &View) -> Result<Renderer> {
        Ok(Renderer::new(Gpu::headless()?, view, Arc::new(|| ())))
    }

    /// Rows of premultiplied sRGB.
    pub fn paint(&mut self, picture: &Picture) -> Result<Vec<[u8; 4]>> {
        self.on_easel(picture, |easel| {
            let (lettering, mut colors) = (easel.letter()?, Vec::new());
            easel.draw(&lettering, false, &mut |row| {
                colors.extend(row);
                Ok(())
            })?;
            Ok(colors)
        })
    }

    /// `positions` is a second file, for the ground at each pixel of a flat picture.
    pub fn save(&mut self, picture: &Picture, path: &Path, positions: Option<(&Path, &MapCoords)>) -> Result<()> {
        let (scene, format) = (&self.subject.scene, Format::of(path).context("end the name in .png, .jpg or .tif")?);
        picture.check(&scene.view, format).map_err(anyhow::Error::msg)?;
        let bundle = Bundle::new(scene, path)?;
        let draft = |(path, coords)| spare_inputs(scene, path).and_then(|()| Ok((Draft::new(path)?, coords)));
        let mut positions = positions.map(draft).transpose()?;
        self.on_easel(picture, |easel| {
            easel.sitting.finish.has_depths |= positions.is_some();
            let (lettering, viewpoint) = (easel.letter()?, easel.viewpoint);
            let stored =
                StoredView::of(easel.sitting.scene).map(|it| StoredView { depth_m: easel.depth_range_m(), ..it });
            let crs = easel.sitting.site.frame.crs.clone();
            let placed = scene_from_pixel(&viewpoint).filter(|_| picture.layout == Layout::Flat);
            let sheet = Sheet {
                format,
                size: picture.size,
                has_alpha: picture.is_transparent,
                dpi: picture.dpi,
                xmp: stored.map(|it| it.xmp((picture.layout == Layout::Panorama).then_some(picture.size))),
                georeference: placed.map(|scene_from_pixel| Georeference { crs, scene_from_pixel }),
            };
            sheet.write(&bundle.draft(), |rows| easel.draw(&lettering, false, rows))?;
            let write = |(draft, coords): &mut (Draft, &MapCoords)| {
                draft.write(|file| positions::write(file, &viewpoint, &easel.depths, coords))
            };
            positions.iter_mut().try_for_each(write)
        })?;
        positions.into_iter().try_for_each(|(draft, _)| draft.publish())?;
        bundle.publish()
    }

    /// Gives the files' names, which [`bookmark_paths`] makes from `path`.
    pub fn save_bookmarks(&mut self, picture: &Picture, path: &Path) -> Result<Vec<PathBuf>> {
        let scene = self.subject.scene.clone();
        let paths = bookmark_paths(&scene.bookmarks, path);
        for bookmark in &scene.bookmarks {
            let checked = picture.check(&bookmark.view(scene.view), Format::of(path).unwrap_or_default());
            checked.map_err(anyhow::Error::msg).with_context(|| bookmark.name.clone())?;
        }
        for (bookmark, path) in scene.bookmarks.iter().zip(&paths) {
            let mut picture = picture.clone();
            picture.furniture.title = picture.furniture.title.replace("{bookmark}", &bookmark.name);
            self.subject.visit(bookmark)?;
            self.save(&picture, path, None)?;
        }
        Ok(paths)
    }

    /// A scene with no camera is framed whole.
    fn on_easel<T>(&mut self, picture: &Picture, work: impl FnOnce(&mut Easel) -> Result<T>) -> Result<T> {
        let set = self.subject.dress(picture.style_scale(), self.progress)?;
        let (scene, bounds) = (&mut self.subject.scene, set.site.survey()?);
        let camera = *scene.camera.get_or_insert(overview(set.site.extent(), bounds, &scene.view, picture.view_size()));
        self.progress.begin(Easel::steps(picture));
        work(&mut Easel::new(self.renderer, &set, scene, camera, picture, self.progress)?)
    }
}

/// `None` unless the view is a plan.
fn scene_from_pixel(viewpoint: &Viewpoint) -> Option<DAffine2> {
    let (camera, pixel_m) = (viewpoint.camera, viewpoint.plan_m? / viewpoint.focal_px);
    let across = camera.right().truncate() * pixel_m;
    let from_middle = DAffine2::from_cols(across, DVec2::new(across.y, -across.x), camera.eye.truncate());
    Some(from_middle * DAffine2::from_translation(-viewpoint.size.as_dvec2() / 2.0))
}

/// `views.png` becomes `views-01-from-the-summit.png`, and so on.
pub fn bookmark_paths(bookmarks: &[Bookmark], path: &Path) -> Vec<PathBuf> {
    let named = |(number, bookmark): (u32, &Bookmark)| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number:02}-{}", slug(&bookmark.name)).trim_end_matches('-'));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    (1..).zip(bookmarks).map(named).collect()
}
