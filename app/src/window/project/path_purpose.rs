//! The purposes for which the path dialog is opened, and what each does with the chosen path.

use std::path::{Path, PathBuf};

use anyhow::Context;
use escarp_data::Error;
use escarp_data::analysis::{Analysis, export};
use escarp_data::scene::{Edit, ItemId, Layer, LayerId, project};
use escarp_data::source::is_url;

use crate::export::{AtomicFileSet, bookmark_paths, slug};
use crate::session::Session;
use crate::window::Window;
use crate::window::exports::{self, ExportOutput};

#[derive(Clone, Copy, PartialEq)]
pub enum PathPurpose {
    /// Save the project.
    SaveProject,
    /// Export one item or its analysis result.
    ExportItem(ItemId),
    /// Export all drawn items.
    ExportDrawings,
    /// Relink a layer to the new location of its file.
    Relink(LayerId),
    /// Restore the view that is stored in an exported image.
    RestoreView,
    Export(ExportOutput),
}

impl PathPurpose {
    /// The dialog's title and the label of its main button.
    pub(super) fn labels(self, session: &Session) -> [&'static str; 2] {
        match (self, self.extension(session)) {
            (Self::SaveProject, _) => ["Save the project as", "Save"],
            (Self::ExportDrawings, _) => ["Export the drawings as a shapefile of each kind", "Export"],
            (Self::Relink(_), _) => ["Where is the file now?", "Relink"],
            (Self::RestoreView, _) => ["Take the view from a picture", "Go there"],
            (Self::Export(output), _) => [output.dialog_title(), "Export"],
            (_, Some("tif")) => ["Export as a GeoTIFF", "Export"],
            (_, Some("csv")) => ["Export as a CSV table", "Export"],
            _ => ["Export as a shapefile", "Export"],
        }
    }

    /// The extension of the file to write. `None` if the file is to be read.
    pub(super) fn extension(self, session: &Session) -> Option<&'static str> {
        match self {
            Self::SaveProject => Some(project::EXTENSION),
            Self::ExportItem(id) => session.scene.item(id).map(|item| export::extension(&item.tool)),
            Self::ExportDrawings => Some("shp"),
            Self::Relink(_) | Self::RestoreView => None,
            Self::Export(output) => Some(output.extension()),
        }
    }

    /// Whether the file to read exists, or whether writing would replace any file.
    pub(super) fn exists(self, path: &Path, session: &Session) -> bool {
        match self {
            Self::ExportDrawings => export::drawing_files(path).iter().any(|file| file.exists()),
            Self::Export(ExportOutput::Bookmarks(_)) => {
                bookmark_paths(&session.scene.bookmarks, path).iter().any(|file| file.exists())
            }
            Self::Export(ExportOutput::Frames) => false,
            _ => path.exists() || is_url(path),
        }
    }

    /// The initial path. Its folder is the project's, or else the working folder, or the home folder if the working
    /// folder is the root.
    pub(super) fn suggested_path(self, session: &Session) -> PathBuf {
        let scene = &session.scene;
        let project_path = session.save_state.path.as_deref().and_then(|path| std::path::absolute(path).ok());
        let name = match (self, &project_path) {
            (Self::Relink(id), _) => return scene.layer(id).map(|layer| layer.path.clone()).unwrap_or_default(),
            (Self::SaveProject, Some(path)) => return path.clone(),
            (Self::SaveProject, None) => "project",
            (Self::ExportDrawings, _) => "drawings",
            (Self::RestoreView, _) => "picture",
            (Self::Export(output), _) => output.default_stem(),
            (Self::ExportItem(id), _) => scene.item(id).map_or("", |item| &item.name),
        };
        let stem = Some(slug(name)).filter(|stem| !stem.is_empty()).unwrap_or("item".into());
        let fallback_folder =
            || std::env::current_dir().ok().filter(|folder| folder.parent().is_some()).or_else(std::env::home_dir);
        let project_folder = project_path.and_then(|path| Some(path.parent()?.to_owned()));
        let folder = project_folder.or_else(fallback_folder).unwrap_or_default();
        folder.join(stem).with_extension(self.extension(session).unwrap_or("png"))
    }

    pub(super) fn perform(self, path: PathBuf, window: &mut Window) {
        let Window { session, project, analyses: studies, export_queue: chores, .. } = window;
        let id = match self {
            Self::SaveProject => return project.save_as(path, session),
            Self::Relink(id) => return relink(id, &path, session),
            Self::RestoreView => return window.navigation.restore_view.start(path),
            Self::Export(output) => return exports::start(output, path, window),
            Self::ExportItem(id) => Some(id),
            Self::ExportDrawings => None,
        };
        let scene = session.scene.clone();
        let opened = session.loaded.clone();
        let item = id.and_then(|id| scene.item(id));
        let cached_result = item
            .filter(|item| studies.is_current(item, session))
            .and_then(|item| studies.successful_result(item.id))
            .cloned();
        chores.start(format!("Exporting {}", path.file_name().unwrap_or_default().display()), move |progress| {
            let output = AtomicFileSet::new(&scene, &path)?;
            let coords = &opened.site.as_ref().context(Error::NoElevation)?.coords;
            let written = match id.and_then(|id| scene.item(id)) {
                Some(item) => {
                    let analysis = Analysis { item, scene: &scene, opened: &opened, progress };
                    let result = cached_result.map_or_else(|| analysis.run().map(Into::into), Ok)?;
                    export::write(analysis, &result, coords, &output.temp_path())
                        .map(|()| path.display().to_string())?
                }
                None => {
                    export::write_drawings(&scene.items, coords, &output.temp_path())?;
                    format!("{}-*.shp", path.with_extension("").display())
                }
            };
            output.commit().map(|()| format!("Exported {written}"))
        });
    }
}

/// Points a layer at `new_path`. Other layers that failed to open are relinked too, if their files moved the same way.
fn relink(id: LayerId, new_path: &Path, session: &mut Session) {
    let Some(old_path) = session.scene.layer(id).map(|layer| layer.path.clone()) else { return };
    let has_failed = |layer: &&Layer| session.loaded.layer(layer.id).is_some_and(|open| open.source.is_err());
    let relink_edit = |layer: &Layer| {
        let mut folder_pairs = old_path.ancestors().zip(new_path.ancestors()).skip(1);
        let find_moved = |(old_folder, new_folder): (&Path, &Path)| {
            Some(new_folder.join(layer.path.strip_prefix(old_folder).ok()?)).filter(|candidate| candidate.exists())
        };
        let path = if layer.path == old_path { new_path.to_owned() } else { folder_pairs.find_map(find_moved)? };
        Some(Edit::SetLayer(Layer { path, ..layer.clone() }))
    };
    let edits: Vec<_> = session.scene.layers.iter().filter(has_failed).filter_map(relink_edit).collect();
    edits.into_iter().for_each(|edit| session.apply(edit));
}
