//! Tests of content between real peers on the loopback, each with files and a cache of its own.

mod holders;
mod hostile_requests;
mod hostile_text;
mod offers;

use std::path::PathBuf;

use escarp_core::{DiagnosticCode, LayerId, Progress};
use escarp_engine::{LayerStatus, OpenedProject};
use escarp_scene::LayerEntry;
use glam::{DVec2, UVec2};

use crate::peer::tests::{TestMachine, TestPeer, wait_until};
use crate::{Access, CopyState, PeerOptions};

const SIZE: UVec2 = UVec2::new(160, 100);
const CORNER: DVec2 = DVec2::new(500_000.0, 5_000_000.0);
const UTM: &str = r#"PROJCS["UTM 10N",GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["latitude_of_origin",0],PARAMETER["central_meridian",-123],PARAMETER["scale_factor",0.9996],PARAMETER["false_easting",500000],PARAMETER["false_northing",0],UNIT["metre",1]]"#;

impl TestMachine {
    fn with(name: &str, change: impl FnOnce(&mut PeerOptions)) -> Self {
        let mut machine = Self::new(name);
        change(&mut machine.options);
        machine
    }

    /// A machine that fetches only what it is asked for.
    fn without_copy(name: &str) -> Self {
        Self::with(name, |options| options.keeps_copy = false)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        std::fs::write(path.with_extension("prj"), UTM).unwrap();
        path
    }

    /// A square DEM from [`CORNER`]. Its first 8 columns are flat at `height_m`, and the others are up to 9 m higher.
    fn write_dem(&self, name: &str, side: usize, cell_m: f64, height_m: u32) -> PathBuf {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            format!("ncols {side}\nnrows {side}\nxllcorner {}\nyllcorner {}\ncellsize {cell_m}\n", CORNER.x, CORNER.y);
        for index in 0..side * side {
            text += &format!("{} ", height_m + if index % side < 8 { 0 } else { random.u32(..10) });
        }
        self.write(&format!("{name}.asc"), &text)
    }

    fn write_wells(&self) -> PathBuf {
        self.write("wells.csv", "x,y,owner\n500100,5000100,Adler\n500200,5000150,Secretive\n500300,5000100,Tanaka\n")
    }

    /// Shares `dem`, which has five tiles, and `wells`.
    fn share_site(self) -> TestPeer {
        let files = [self.write_dem("dem", 300, 10.0, 100), self.write_wells()];
        self.share_files(&files, &[])
    }

    fn share_files(self, files: &[PathBuf], settings: &[&str]) -> TestPeer {
        let mut opened = OpenedProject::read(files, &self.cache(), &Progress::default()).unwrap();
        opened.assign(&settings.iter().map(|text| text.parse().unwrap()).collect::<Vec<_>>()).unwrap();
        let mut owner = self.share(opened);
        load(&mut [&mut owner]);
        owner
    }

    fn join_through(self, inviter: &TestPeer, access: Access) -> TestPeer {
        self.join(&[inviter.invitation(access)])
    }
}

impl TestPeer {
    fn layer(&self, name: &str) -> &LayerEntry {
        self.document().layers.iter().find(|entry| entry.name == name).unwrap()
    }

    fn layer_id(&self, name: &str) -> LayerId {
        self.layer(name).id
    }

    fn set(&mut self, setting: &str) {
        self.session.assign(&[setting.parse().unwrap()]).unwrap();
        self.poll();
    }

    /// The height in the flat strip of the DEMs, `north_m` from the corner. `None` if it cannot be fetched.
    fn height(&self, north_m: f64) -> Option<f64> {
        self.session.site()?.probe(CORNER + DVec2::new(12.0, north_m)).ok()?
    }

    fn well_owners(&self) -> Vec<String> {
        let table = self.session.loaded().layer(self.layer_id("wells")).unwrap().table().unwrap();
        table.rows("", 0..9).unwrap().iter().map(|row| row.text(table.field("owner")).unwrap().to_owned()).collect()
    }

    fn is_offline(&self, name: &str) -> bool {
        let status = self.session.layer_status(self.layer_id(name));
        matches!(status, LayerStatus::Failed(failure) if failure.code == DiagnosticCode::Offline)
    }

    fn has_all_ready(&self) -> bool {
        self.document().layers.iter().all(|entry| self.session.layer_status(entry.id) == LayerStatus::Ready)
    }

    fn description(&self, name: &str) -> String {
        self.peer.node.replica.lock().layer_description(self.layer_id(name)).unwrap()
    }

    fn has_copied(&self, state: CopyState) -> bool {
        self.peer.copy_status().state == state && self.peer.copy_status().copied_bytes > 0
    }
}

/// Polls the sessions too, until the condition holds.
#[track_caller]
fn load_until(peers: &mut [&mut TestPeer], is_done: impl Fn(&[&mut TestPeer]) -> bool) {
    let started_at = std::time::Instant::now();
    loop {
        peers.iter_mut().for_each(|peer| _ = peer.session.poll_without_analyses(SIZE));
        wait_until(peers, |_| true);
        if is_done(peers) {
            return;
        }
        assert!(started_at.elapsed().as_secs() < 90, "the peers did not get there");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

/// Waits until all the peers have the same edits, and have nothing left to load or to describe.
#[track_caller]
fn load(peers: &mut [&mut TestPeer]) {
    let counts = |peer: &TestPeer| peer.peer.node.replica.lock().counts().clone();
    let is_idle = |peer: &TestPeer| !peer.session.is_loading() && !peer.peer.is_describing();
    // An edit can arrive between a peer's poll and the check, so the state must be seen twice.
    let seen = std::cell::RefCell::new(None);
    load_until(peers, |peers| {
        let first = counts(peers[0]);
        let now = peers.iter().all(|peer| is_idle(peer) && counts(peer) == first).then_some(first);
        seen.replace(now.clone()) == now && now.is_some()
    });
}
