//! Connects to a served scene. All of its layers share one manifest and one client.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use escarp_core::{Progress, Result};
use parking_lot::Mutex;

use super::client::ContentClient;
use super::mirrors::MirrorManifests;
use super::server::ContentServer;
use super::{Manifest, SceneLocation};
use crate::cache::Cache;

/// A manifest that was fetched this recently is used for the layers that it lists, which saves round trips.
const MANIFEST_LIFETIME: Duration = Duration::from_secs(5);

/// What last came from each list of servers.
static SCENES: Mutex<BTreeMap<Vec<SceneLocation>, KnownScene>> = Mutex::new(BTreeMap::new());

struct KnownScene {
    manifests: MirrorManifests,
    fetched_at: Instant,
    /// The client, for as long as a layer uses it.
    client: Weak<ContentClient>,
}

#[derive(Clone)]
pub struct SceneConnection {
    pub manifest: Arc<Manifest>,
    locations: Vec<SceneLocation>,
    pub client: Arc<ContentClient>,
}

impl SceneConnection {
    /// Fetches the manifest anew. If it has changed, the connections that were made with the old one are replaced.
    pub fn fetch_manifest(locations: &[SceneLocation], progress: &Progress) -> Result<Arc<Manifest>> {
        let manifests = MirrorManifests::fetch(locations, progress)?;
        let fetched_at = Instant::now();
        let mut scenes = SCENES.lock();
        let unchanged =
            scenes.remove(locations).filter(|known| known.manifests.main.to_bytes() == manifests.main.to_bytes());
        let known =
            KnownScene { fetched_at, ..unchanged.unwrap_or(KnownScene { manifests, fetched_at, client: Weak::new() }) };
        Ok(scenes.entry(locations.to_vec()).or_insert(known).manifests.main.clone())
    }

    /// Connects with the client that the scene's other layers use, if there is one.
    pub fn connect(locations: &[SceneLocation], cache: &Cache, progress: &Progress) -> Result<Self> {
        // A folder is quick to read, and may just have been published again.
        let is_remote = locations.iter().all(|location| matches!(location, SceneLocation::Url(_)));
        let is_recent = |known: &KnownScene| is_remote && known.fetched_at.elapsed() < MANIFEST_LIFETIME;
        if !SCENES.lock().get(locations).is_some_and(is_recent) {
            Self::fetch_manifest(locations, progress)?;
        }
        let mut scenes = SCENES.lock();
        let known = scenes.get_mut(locations).expect("a scene stays known once it has been fetched");
        let client = known.client.upgrade().unwrap_or_else(|| {
            let server = |(location, manifest): (&SceneLocation, &Option<Arc<Manifest>>)| {
                Box::new(ContentServer::new(location.clone(), manifest.clone(), cache)) as _
            };
            Arc::new(ContentClient::new(locations.iter().zip(&known.manifests.by_server).map(server).collect()))
        });
        known.client = Arc::downgrade(&client);
        Ok(Self { manifest: known.manifests.main.clone(), locations: locations.to_vec(), client })
    }

    /// The connection that some layer has to the scene whose first server is at `path`.
    pub fn in_use(path: &Path) -> Option<Self> {
        let location = SceneLocation::of_layer(path);
        let scenes = SCENES.lock();
        scenes.iter().filter(|(locations, _)| locations.first() == Some(&location)).find_map(|(locations, known)| {
            Some(Self {
                manifest: known.manifests.main.clone(),
                locations: locations.clone(),
                client: known.client.upgrade()?,
            })
        })
    }

    /// Whether the servers have since been found to have another version of the scene.
    pub fn is_replaced(&self) -> bool {
        SCENES.lock().get(&self.locations).is_none_or(|known| !Arc::ptr_eq(&known.manifests.main, &self.manifest))
    }

    /// The location of the first server, which errors name.
    pub fn path(&self) -> PathBuf {
        self.client.path()
    }
}
