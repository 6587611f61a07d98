//! What a file's name may be asked for, and what is then done with it.

use std::path::{Path, PathBuf};

use anyhow::Context;
use escarp_data::Error;
use escarp_data::analysis::{Study, export};
use escarp_data::scene::{Edit, ItemId, Layer, LayerId, project};
use escarp_data::source::is_url;

use crate::export::{Bundle, bookmark_paths, slug};
use crate::session::Session;
use crate::window::Window;
use crate::window::exports::{self, Output};

#[derive(Clone, Copy, PartialEq)]
pub enum Asked {
    Project,
    Item(ItemId),
    Drawings,
    /// Where a layer's file now is.
    Source(LayerId),
    /// A picture to take the view from.
    View,
    Export(Output),
}

impl Asked {
    /// The dialog's title, and its button.
    pub(super) fn words(self, session: &Session) -> [&'static str; 2] {
        match (self, self.extension(session)) {
            (Self::Project, _) => ["Save the project as", "Save"],
            (Self::Drawings, _) => ["Export the drawings as a shapefile of each kind", "Export"],
            (Self::Source(_), _) => ["Where is the file now?", "Relink"],
            (Self::View, _) => ["Take the view from a picture", "Go there"],
            (Self::Export(output), _) => [output.title(), "Export"],
            (_, Some("tif")) => ["Export as a GeoTIFF", "Export"],
            (_, Some("csv")) => ["Export as a CSV table", "Export"],
            _ => ["Export as a shapefile", "Export"],
        }
    }

    /// `None` for a file that is to be read.
    pub(super) fn extension(self, session: &Session) -> Option<&'static str> {
        match self {
            Self::Project => Some(project::EXTENSION),
            Self::Item(id) => session.scene.item(id).map(|item| export::extension(&item.tool)),
            Self::Drawings => Some("shp"),
            Self::Source(_) | Self::View => None,
            Self::Export(output) => Some(output.extension()),
        }
    }

    pub(super) fn exists(self, path: &Path, session: &Session) -> bool {
        match self {
            Self::Drawings => export::drawing_files(path).iter().any(|file| file.exists()),
            Self::Export(Output::Bookmarks(_)) => {
                bookmark_paths(&session.scene.bookmarks, path).iter().any(|it| it.exists())
            }
            Self::Export(Output::Frames) => false,
            _ => path.exists() || is_url(path),
        }
    }

    /// Beside the project, or else in the working folder if that is not the root.
    pub(super) fn suggestion(self, session: &Session) -> PathBuf {
        let (scene, own) = (&session.scene, session.ledger.path.as_deref().and_then(|it| std::path::absolute(it).ok()));
        let name = match (self, &own) {
            (Self::Source(id), _) => return scene.layer(id).map(|layer| layer.path.clone()).unwrap_or_default(),
            (Self::Project, Some(own)) => return own.clone(),
            (Self::Project, None) => "project",
            (Self::Drawings, _) => "drawings",
            (Self::View, _) => "picture",
            (Self::Export(output), _) => output.stem(),
            (Self::Item(id), _) => scene.item(id).map_or("", |item| &item.name),
        };
        let stem = Some(slug(name)).filter(|it| !it.is_empty()).unwrap_or("item".into());
        let working = || std::env::current_dir().ok().filter(|it| it.parent().is_some()).or_else(std::env::home_dir);
        let folder = own.and_then(|own| Some(own.parent()?.to_owned())).or_else(working).unwrap_or_default();
        folder.join(stem).with_extension(self.extension(session).unwrap_or("png"))
    }

    pub(super) fn carry_out(self, path: PathBuf, window: &mut Window) {
        let Window { session, project, studies, chores, .. } = window;
        let id = match self {
            Self::Project => return project.save_as(path, session),
            Self::Source(id) => return relink(id, &path, session),
            Self::View => return window.way.revisit.ask(path),
            Self::Export(output) => return exports::start(output, path, window),
            Self::Item(id) => Some(id),
            Self::Drawings => None,
        };
        let (scene, opened) = (session.scene.clone(), session.opened.clone());
        let item = id.and_then(|id| scene.item(id));
        let known =
            item.filter(|item| studies.is_current(item, session)).and_then(|item| studies.outcome(item.id)).cloned();
        chores.start(format!("Exporting {}", path.file_name().unwrap_or_default().display()), move |progress| {
            let (bundle, coords) =
                (Bundle::new(&scene, &path)?, &opened.site.as_ref().context(Error::NoElevation)?.coords);
            let written = match id.and_then(|id| scene.item(id)) {
                Some(item) => {
                    let study = Study { item, scene: &scene, opened: &opened, progress };
                    let outcome = known.map_or_else(|| study.run().map(Into::into), Ok)?;
                    export::write(study, &outcome, coords, &bundle.draft()).map(|()| path.display().to_string())?
                }
                None => {
                    export::drawings(&scene.items, coords, &bundle.draft())?;
                    format!("{}-*.shp", path.with_extension("").display())
                }
            };
            bundle.publish().map(|()| format!("Exported {written}"))
        });
    }
}

/// Other layers that cannot be opened are looked for where the same move would have put them.
fn relink(id: LayerId, path: &Path, session: &mut Session) {
    let Some(old) = session.scene.layer(id).map(|layer| layer.path.clone()) else { return };
    let is_lost = |layer: &&Layer| session.opened.layer(layer.id).is_some_and(|open| open.source.is_err());
    let moved = |layer: &Layer| {
        let mut folders = old.ancestors().zip(path.ancestors()).skip(1);
        let alike =
            |(from, to): (&Path, &Path)| Some(to.join(layer.path.strip_prefix(from).ok()?)).filter(|it| it.exists());
        let path = if layer.path == old { path.to_owned() } else { folders.find_map(alike)? };
        Some(Edit::SetLayer(Layer { path, ..layer.clone() }))
    };
    let edits: Vec<_> = session.scene.layers.iter().filter(is_lost).filter_map(moved).collect();
    edits.into_iter().for_each(|edit| session.apply(edit));
}
