//! What all of a server's routes share.

use std::sync::Arc;

use escarp_core::Progress;
use tokio::sync::watch;

use crate::visitors::VisitorList;
use crate::{RendererFactory, ServedScene};

pub(crate) struct ServerState {
    /// The current scene. `subscribe` gives a receiver that is told when it is replaced.
    pub scene: watch::Sender<Arc<ServedScene>>,
    pub visitors: VisitorList,
    #[allow(dead_code)]
    pub create_renderer: RendererFactory,
    /// Is cancelled when the server stops. Stopping waits for all blocking work, so that work must check this.
    pub running: Progress,
}

impl ServerState {
    pub fn current_scene(&self) -> Arc<ServedScene> {
        self.scene.borrow().clone()
    }
}
