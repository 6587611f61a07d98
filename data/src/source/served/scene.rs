//! Connects to a served scene. All of its layers share one manifest and one client.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, Instant};

use escarp_core::{Error, Progress, Result};
use parking_lot::Mutex;

use super::client::ContentClient;
use super::server::ContentServer;
use super::{ContentSet, Manifest, SceneLocation, SetDescription};
use crate::cache::Cache;
use crate::driver::DriverError;
use crate::source::remote::RemoteEndpoint;

/// A manifest that was fetched this recently is used for the layers that it lists, which saves a round trip.
const MANIFEST_LIFETIME: Duration = Duration::from_secs(10);

/// The last manifest that came from each list of servers.
static SCENES: Mutex<BTreeMap<Vec<SceneLocation>, KnownScene>> = Mutex::new(BTreeMap::new());

struct KnownScene {
    manifest: Arc<Manifest>,
    /// The index of the server that gave the manifest.
    server: usize,
    fetched_at: Instant,
    /// The client, for as long as a layer uses it.
    client: Weak<ContentClient>,
}

#[derive(Clone)]
pub struct SceneConnection {
    pub manifest: Arc<Manifest>,
    locations: Vec<SceneLocation>,
    client: Arc<ContentClient>,
}

impl SceneConnection {
    /// Fetches the manifest anew, from whichever server answers first. The others are taken to hold the same scene.
    pub fn fetch_manifest(locations: &[SceneLocation], progress: &Progress) -> Result<Arc<Manifest>> {
        let (server, manifest) = first_manifest(locations, progress)?;
        let manifest = Arc::new(manifest);
        let known = KnownScene { manifest: manifest.clone(), server, fetched_at: Instant::now(), client: Weak::new() };
        SCENES.lock().insert(locations.to_vec(), known);
        Ok(manifest)
    }

    /// The scene that other layers already use, or else a new connection to it.
    pub fn connect(locations: &[SceneLocation], cache: &Cache, progress: &Progress) -> Result<Self> {
        let is_local = locations.iter().any(|location| matches!(location, SceneLocation::Folder(_)));
        let is_usable =
            |known: &KnownScene| known.client.strong_count() > 0 || known.fetched_at.elapsed() < MANIFEST_LIFETIME;
        let previous =
            SCENES.lock().get(locations).filter(|known| is_usable(known)).map(|known| known.manifest.to_bytes());
        // A folder is quick to read, and may have been published again.
        let has_changed = |previous: Vec<u8>| {
            is_local && first_manifest(locations, progress).is_ok_and(|(_, now)| now.to_bytes() != previous)
        };
        if previous.is_none_or(has_changed) {
            Self::fetch_manifest(locations, progress)?;
        }
        let mut scenes = SCENES.lock();
        let known = scenes.get_mut(locations).ok_or(Error::Bug("connecting to a scene"))?;
        let client = known.client.upgrade().unwrap_or_else(|| {
            let server = |(index, location): (usize, &SceneLocation)| {
                ContentServer::new(location.clone(), (index == known.server).then(|| known.manifest.clone()), cache)
            };
            Arc::new(ContentClient::new(locations.iter().enumerate().map(server).collect(), cache))
        });
        known.client = Arc::downgrade(&client);
        Ok(Self { manifest: known.manifest.clone(), locations: locations.to_vec(), client })
    }

    /// Whether the scene has been opened again since this connection was made.
    pub fn is_replaced(&self) -> bool {
        SCENES.lock().get(&self.locations).is_none_or(|known| !Arc::ptr_eq(&known.manifest, &self.manifest))
    }

    pub fn set(&self, description: SetDescription) -> ContentSet {
        ContentSet { description, client: self.client.clone() }
    }

    /// The location of the first server, which errors name.
    pub fn path(&self) -> PathBuf {
        self.client.path()
    }
}

/// Asks all the servers at once, and returns the first manifest with the index of its server. If none has one, the
/// error is that of the first server.
fn first_manifest(locations: &[SceneLocation], caller: &Progress) -> Result<(usize, Manifest)> {
    let requests = Progress::default();
    let (sender, answers) = mpsc::channel();
    std::thread::scope(|scope| {
        for (index, location) in locations.iter().enumerate() {
            let (sender, requests) = (sender.clone(), &requests);
            scope.spawn(move || sender.send((index, read_manifest(location, requests))).ok());
        }
        let mut errors = BTreeMap::new();
        let result = loop {
            match answers.recv_timeout(super::client::POLL_INTERVAL) {
                Ok((index, Ok(manifest))) => break Ok((index, manifest)),
                Ok((index, Err(error))) => _ = errors.insert(index, error),
                Err(_) if caller.check().is_err() => break Err(Error::Cancelled),
                Err(_) => {}
            }
            if errors.len() == locations.len() {
                break Err(errors.remove(&0).unwrap_or(Error::Bug("opening a scene with no server")));
            }
        };
        requests.cancel();
        result
    })
}

fn read_manifest(location: &SceneLocation, progress: &Progress) -> Result<Manifest> {
    let path = location.to_path();
    let attempt = || match location.read_manifest(progress) {
        Err(DriverError::HttpStatus(status @ (401 | 403 | 404))) => Ok(Err(format!(
            "its server has no scene there, or refuses the link (HTTP status {status}); ask for the current link"
        ))),
        Err(error) if progress.check().is_err() => Ok(Err(error.to_string())),
        result => result.map(|bytes| Manifest::parse(&bytes)),
    };
    let answer = match RemoteEndpoint::for_url(&path) {
        Some(endpoint) => endpoint.with_cancellable_retries(attempt, progress)?,
        None => attempt().map_err(|error| Error::file(&path, error))?,
    };
    answer.map_err(|cause| Error::file(&path, cause))
}
