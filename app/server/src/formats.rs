//! The forms in which clients fetch a scene, and the task that keeps them up to date as the scene is replaced.

use std::ops::Range;
use std::sync::Arc;

use escarp_core::{Error, Progress, Result, Task, no_wake};
use escarp_data::export::WebTiles;
use escarp_data::share::{ContentId, ContentRange, SharedContent};
use escarp_scene::Document;
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use crate::ServedScene;
use crate::state::ServerState;

/// The content of this many earlier snapshots stays readable.
const MAX_EARLIER_CONTENTS: usize = 4;

/// One snapshot of the scene, ready to be fetched. A form that the scene cannot have holds the reason.
pub(crate) struct SceneFormats {
    pub scene: ServedScene,
    pub content: Result<Arc<SharedContent>>,
    pub web_tiles: Result<WebTiles>,
    /// For the clients that opened the scene before it was edited. The newest is first.
    earlier_contents: Vec<Arc<SharedContent>>,
}

impl SceneFormats {
    pub fn new(scene: ServedScene) -> Self {
        let input = &scene.input;
        let content = SharedContent::new(&input.document, &input.view, &input.loaded, &input.cache).map(Arc::new);
        let web_tiles = input.site().and_then(|site| WebTiles::new(site, &input.cache));
        Self { scene, content, web_tiles, earlier_contents: Vec::new() }
    }

    /// The formats of the next snapshot. If that no longer shows some data, no earlier content can be read any more.
    fn followed_by(&self, scene: ServedScene) -> Self {
        let mut next = Self::new(scene);
        let [before, after] = [&self.scene.input, &next.scene.input];
        if shows_all_of(&after.document, &before.document) {
            let replaced = self.content.iter().filter(|_| !Arc::ptr_eq(&before.loaded, &after.loaded));
            next.earlier_contents =
                replaced.chain(&self.earlier_contents).take(MAX_EARLIER_CONTENTS).cloned().collect();
        }
        next
    }

    /// Reads part of a piece of content. `None` if no snapshot that is kept has that piece.
    pub fn read(&self, id: ContentId, range: Range<u64>, progress: &Progress) -> Result<Option<ContentRange>> {
        let mut contents = [self.content.as_ref().map_err(Error::clone)?].into_iter().chain(&self.earlier_contents);
        contents.find_map(|content| content.read(id, range.clone(), progress).transpose()).transpose()
    }
}

/// Whether `after` shows every layer that `before` does, with the same features. A hidden DEM is shared if a layer or an
/// item refers to it, so those references must be the same too.
fn shows_all_of(after: &Document, before: &Document) -> bool {
    let mut items = before.items.iter().filter(|old| old.visible);
    let has_same_items = items.all(|old| after.item(old.id).is_some_and(|new| new.visible && new.tool == old.tool));
    let has_same_layers = before.layers.iter().filter(|old| old.visible).all(|old| {
        after.layer(old.id).is_some_and(|new| {
            let has_same_features = new.style.filter == old.style.filter && new.hidden_layers == old.hidden_layers;
            new.visible && new.has_same_source(old) && has_same_features && new.fill_from == old.fill_from
        })
    });
    has_same_items && has_same_layers
}

/// Builds the pyramids of each scene in turn, and replaces the server's formats whenever its scene is replaced.
pub(crate) async fn follow_scene(state: Arc<ServerState>, mut scenes: watch::Receiver<Arc<ServedScene>>) {
    loop {
        match &state.current_formats().content {
            Ok(content) => content.warnings().iter().for_each(|warning| state.report(warning.clone())),
            Err(error) => state.report(error.clone()),
        }
        let build_pass = start_build_pass(state.clone());
        if scenes.changed().await.is_err() {
            return;
        }
        let state = state.clone();
        let replace_formats = move || {
            let formats = state.current_formats().followed_by(ServedScene::clone(&state.current_scene()));
            *state.formats.lock() = formats.into();
            // If the new scene has the same rasters, its pass continues from where this one stops.
            drop(build_pass);
        };
        spawn_blocking(replace_formats).await.ok();
    }
}

fn start_build_pass(state: Arc<ServerState>) -> Task<()> {
    Task::spawn("building pyramids", no_wake(), move |progress| {
        let site = state.current_scene().input.site()?.clone();
        site.build_pyramids(progress).inspect_err(|error| state.report(error.clone()))
    })
}
