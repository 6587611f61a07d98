//! One peer of the benchmark, with its session and its folder.

use std::time::{Duration, Instant};

use escarp_core::Progress;
use escarp_data::pyramid::Cache;
use escarp_engine::{Fleet, FleetShape, MovingObject, OpenedProject, Session};
use escarp_peer::{Access, Invitation, Peer, PeerOptions};
use glam::{DVec2, UVec2};
use tempfile::TempDir;

use crate::Outcome;

pub const SIZE: UVec2 = UVec2::new(1920, 1080);
pub const OBJECT_COUNT: u32 = 5000;

pub struct BenchPeer {
    pub peer: Peer,
    pub session: Session,
    folder: TempDir,
}

/// Listens on the loopback, or with `relay` sends everything through that.
pub fn options(relay: Option<&str>) -> Outcome<PeerOptions> {
    let mut options = PeerOptions::default();
    options.listen = relay.is_none().then(|| ([127, 0, 0, 1], 0).into());
    options.relay = relay.map(str::parse).transpose()?;
    options.is_relay_only = relay.is_some();
    Ok(options)
}

impl BenchPeer {
    /// Shares an empty scene.
    pub fn share(mut options: PeerOptions) -> Outcome<Self> {
        let folder = tempfile::tempdir()?;
        options.store_folder = Some(folder.path().join("shared"));
        let mut session = Session::new(OpenedProject::default(), Cache::at(folder.path().join("cache")));
        let peer = Peer::share(&mut session, "Benchmark", options)?;
        wait_for(|| peer.is_relay_connected() != Some(false))?;
        Ok(Self { peer, session, folder })
    }

    pub fn join(inviter: &Self, options: PeerOptions) -> Outcome<Self> {
        Self::join_from(tempfile::tempdir()?, inviter.invitation()?, options)
    }

    /// Leaves the scene, and returns the folder that the peer can start again from.
    pub fn stop(self) -> TempDir {
        self.folder
    }

    pub fn join_from(folder: TempDir, invitation: Invitation, mut options: PeerOptions) -> Outcome<Self> {
        options.store_folder = Some(folder.path().join("shared"));
        let mut peer = Peer::join(&[invitation], options, &Progress::default())?;
        let mut session = Session::new(peer.project(), Cache::at(folder.path().join("cache")));
        peer.poll(&mut session);
        Ok(Self { peer, session, folder })
    }

    pub fn invitation(&self) -> Outcome<Invitation> {
        Ok(self.peer.invitation(Access::Edit).ok_or("every peer is an editor")?)
    }

    /// Adds the demo's DEM as a private layer, so that the links carry no tiles.
    pub fn with_terrain(mut self) -> Outcome<Self> {
        let mut files = escarp_data::demo::unpack(self.session.cache())?;
        files.retain(|path| path.extension().is_some_and(|extension| extension == "tif"));
        let mut layer = escarp_scene::LayerEntry::from(escarp_scene::Layer::from_path(&files[0]));
        layer.is_private = true;
        self.session.edit(|draft| _ = draft.add_layers([layer]))?;
        self.session.wait_for_layers(SIZE);
        self.session.site().ok_or("the demo's DEM did not open")?.build_pyramids(&Progress::default())?;
        self.poll();
        Ok(self)
    }

    pub fn poll(&mut self) {
        self.peer.poll(&mut self.session);
    }

    /// Cars that are spread evenly over the site, each driving round a circle at 15 m/s. `version` counts thirtieths of
    /// a second, and is also written in their scale, so that a receiver can tell how old they are.
    pub fn cars(&self, version: u32) -> Fleet {
        let extent = self.session.site().map(|site| site.extent());
        let (corner, size) = extent.map_or((DVec2::ZERO, DVec2::splat(1e4)), |extent| (extent.min, extent.size()));
        let mut random = fastrand::Rng::with_seed(1);
        let car = |id| {
            let center = corner + 50.0 + DVec2::new(random.f64(), random.f64()) * (size - 100.0);
            let angle = f64::from(id) + f64::from(version) / 100.0;
            let mut car = MovingObject::new(id, center + DVec2::from_angle(angle) * 50.0);
            car.heading = -angle.to_degrees() as f32;
            car.scale = 1.0 + version as f32 / 65_536.0;
            car
        };
        Fleet::new(FleetShape::Car, (0..OBJECT_COUNT).map(car).collect())
    }

    pub fn drive(&mut self, version: u32) -> Outcome {
        Ok(self.session.set_fleet("cars", self.cars(version))?)
    }

    /// The version of the cars that this peer shows.
    pub fn shown_version(&self) -> Option<u32> {
        Some(((self.session.peer_fleets().first()?.objects.first()?.scale - 1.0) * 65_536.0).round() as u32)
    }
}

pub fn wait_for(mut is_done: impl FnMut() -> bool) -> Outcome<Duration> {
    let start = Instant::now();
    while !is_done() {
        if start.elapsed() > Duration::from_secs(120) {
            return Err("the peers did not get there in two minutes".into());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(start.elapsed())
}

pub fn sleep_until(time: Instant) {
    std::thread::sleep(time.saturating_duration_since(Instant::now()));
}
