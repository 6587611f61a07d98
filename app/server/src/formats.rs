//! The forms in which clients fetch a scene, and the task that keeps them up to date as the scene is replaced.

use std::sync::Arc;

use escarp_core::{Result, Task, no_wake};
use escarp_data::export::WebTiles;
use escarp_data::share::SharedContent;
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use crate::ServedScene;
use crate::state::ServerState;

/// One snapshot of the scene, ready to be fetched. A form that the scene cannot have holds the reason.
pub(crate) struct SceneFormats {
    pub scene: ServedScene,
    pub content: Result<SharedContent>,
    pub web_tiles: Result<WebTiles>,
}

impl SceneFormats {
    pub fn new(scene: ServedScene) -> Self {
        let input = &scene.input;
        let content = SharedContent::new(&input.document, &input.view, &input.loaded, &input.cache);
        let web_tiles = input.site().and_then(|site| WebTiles::new(site, &input.cache));
        Self { scene, content, web_tiles }
    }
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
            let formats = SceneFormats::new(ServedScene::clone(&state.current_scene()));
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
