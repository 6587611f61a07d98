//! Tests of the protocol through a real server and WebSocket, with a backend that draws nothing.

use std::net::TcpStream;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use escarp_data::pyramid::Cache;
use escarp_engine::Session;
use escarp_plan::{
    Backend, BackendLimits, BeginOutcome, FrameOptions, FramePlan, FrameRenderer, FrameStep, PassTimes, PendingPixels,
    RenderError, TargetId, TargetKind, TileUpdates,
};
use glam::UVec2;
use serde_json::{Value, json};
use tungstenite::stream::MaybeTlsStream;
use tungstenite::{Message, WebSocket};

use super::*;
use crate::{ListenAddress, ServedScene, Server, ServerOptions};

/// Gives noise as colours, so that a picture is as large as a real one.
struct NoiseBackend {
    pixel_counts: Vec<usize>,
    live_targets: Arc<AtomicUsize>,
    /// The heading of the view that the surfels were spread for.
    surfel_heading: Option<f64>,
}

impl Backend for NoiseBackend {
    fn name(&self) -> &str {
        "noise"
    }

    fn is_software(&self) -> bool {
        true
    }

    fn limits(&self) -> BackendLimits {
        BackendLimits::new(64 << 20)
    }

    fn update_tiles(&mut self, _: TileUpdates) {}

    fn create_target(&mut self, size: UVec2, _: TargetKind) -> TargetId {
        self.live_targets.fetch_add(1, Relaxed);
        self.pixel_counts.push(size.element_product() as usize);
        TargetId(self.pixel_counts.len() as u64 - 1)
    }

    fn destroy_target(&mut self, _: TargetId) {
        self.live_targets.fetch_sub(1, Relaxed);
    }

    /// A failed assertion closes every page's connection.
    fn begin(&mut self, plan: &FramePlan, target: TargetId, options: FrameOptions) -> BeginOutcome {
        assert_eq!(self.pixel_counts[target.0 as usize], plan.viewpoint.piece.size.element_product() as usize);
        let heading = Some(plan.viewpoint.camera.heading);
        if options.step == FrameStep::Spread {
            self.surfel_heading = heading;
        }
        assert!(plan.quality.spared.surfels || self.surfel_heading == heading, "the surfels are another visitor's");
        BeginOutcome::Begun
    }

    fn proceed(&mut self, _: Option<Duration>, _: Option<&mut PassTimes>) -> bool {
        true
    }

    fn finish(&mut self) -> Result<(), RenderError> {
        Ok(())
    }

    fn discard_surfels(&mut self) {}

    fn read_pixels(&self, target: TargetId) -> PendingPixels {
        let mut random = fastrand::Rng::with_seed(target.0);
        let colors = (0..self.pixel_counts[target.0 as usize]).map(|_| random.u32(..).to_le_bytes()).collect();
        Box::new(|| Ok(colors))
    }

    fn read_depths(&self, target: TargetId) -> Result<Vec<f32>, RenderError> {
        Ok(vec![1e-4; self.pixel_counts[target.0 as usize]])
    }
}

struct RemoteFixture {
    server: Server,
    session: Session,
    live_targets: Arc<AtomicUsize>,
    folder: tempfile::TempDir,
}

impl RemoteFixture {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let dem = folder.path().join("dem.asc");
        let header = "ncols 4\nnrows 4\nxllcorner 0\nyllcorner 0\ncellsize 100\n";
        std::fs::write(&dem, header.to_owned() + &"5 6 7 8\n".repeat(4)).unwrap();
        let mut session = Session::open(&[dem], Cache::at(folder.path().join("cache")), UVec2::splat(100)).unwrap();
        // The detail textures are slow to make.
        session.edit(|draft| draft.look.detail = 0.0).unwrap();
        let live_targets = Arc::<AtomicUsize>::default();
        let counter = live_targets.clone();
        let create_renderer = Arc::new(move |_: &_, wake| {
            let backend =
                NoiseBackend { pixel_counts: Vec::new(), live_targets: counter.clone(), surfel_heading: None };
            Ok(Box::new(FrameRenderer::new(backend, wake)) as Box<FrameRenderer>)
        });
        let options = ServerOptions { listen: ListenAddress::loopback(0), ..ServerOptions::default() };
        let server = Server::start(ServedScene::new("Site", session.export_input()), options, create_renderer).unwrap();
        Self { server, session, live_targets, folder }
    }

    fn connect(&self) -> TestPage {
        TestPage(tungstenite::connect(format!("{}v1/view", self.server.url().replacen("http", "ws", 1))).unwrap().0)
    }
}

struct TestPage(WebSocket<MaybeTlsStream<TcpStream>>);

impl TestPage {
    fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    /// The serial number is also the heading.
    fn send_view(&mut self, serial: u32, is_moving: bool) {
        // One moving picture of this size fills the link.
        let size = if is_moving { [1600, 800] } else { [400, 200] };
        let camera = json!({
            "eye": [200, 200, 500], "heading": serial, "pitch": -60, "roll": 0, "fov": 45, "shift": [0, 0],
            "exaggeration": 1,
        });
        self.send(json!({
            "type": "view", "serial": serial, "size": size, "pixel_ratio": 1, "camera": camera, "hidden": [],
            "is_moving": is_moving,
        }));
    }

    /// The next text message, or the header of the next picture.
    fn read(&mut self) -> Value {
        match self.0.read().unwrap() {
            Message::Text(text) => serde_json::from_str(&text).unwrap(),
            Message::Binary(bytes) => {
                let (length, rest) = bytes.split_first_chunk().unwrap();
                let (header, jpeg) = rest.split_at(u32::from_le_bytes(*length) as usize);
                assert!(jpeg.starts_with(&[0xff, 0xd8]));
                serde_json::from_slice(header).unwrap()
            }
            other => panic!("{other:?}"),
        }
    }

    /// Acknowledges messages, and returns them up to the first that `is_last` accepts.
    fn read_until(&mut self, is_last: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut messages = Vec::new();
        while !messages.last().is_some_and(&is_last) {
            messages.push(self.read());
            self.send(json!({ "type": "ack" }));
        }
        messages
    }
}

fn is_finished(message: &Value) -> bool {
    message["kind"] == "final" && message["remaining"] == 0
}

#[test]
fn a_view_at_rest_is_refined_in_stages_whose_patches_cover_it() {
    let fixture = RemoteFixture::start();
    let mut page = fixture.connect();
    page.send_view(1, false);
    let messages = page.read_until(is_finished);
    let mut kinds: Vec<_> = messages.iter().filter_map(|message| message["kind"].as_str()).collect();
    kinds.dedup();
    assert_eq!(kinds, ["moving", "surroundings", "sharp", "final"]);
    for kind in ["sharp", "final"] {
        let area = |message: &Value| {
            let [left, top, right, bottom]: [f64; 4] = serde_json::from_value(message["window"].clone()).unwrap();
            (right - left) * (bottom - top)
        };
        let covered: f64 = messages.iter().filter(|message| message["kind"] == kind).map(area).sum();
        assert!((covered - 8.0 * 22.5_f64.to_radians().tan().powi(2)).abs() < 1e-9);
    }
    assert!(!json!(messages).to_string().contains(fixture.folder.path().to_str().unwrap()));
}

#[test]
fn a_page_that_does_not_acknowledge_gets_only_its_newest_view_afterwards() {
    let fixture = RemoteFixture::start();
    let [mut stalled, mut other] = [(); 2].map(|()| fixture.connect());
    stalled.send_view(1, true);
    let unacknowledged = (1..).find(|_| stalled.read()["kind"].is_string()).unwrap();
    (2..=50).for_each(|serial| stalled.send_view(serial, true));
    other.send_view(100, false);
    other.read_until(is_finished);
    (0..unacknowledged).for_each(|_| stalled.send(json!({ "type": "ack" })));
    let messages = stalled.read_until(|message| message["kind"] == "moving" && message["view"] == 50);
    assert!(messages.iter().all(|message| message["view"].is_null() || message["view"] == 50));
}

#[test]
fn eight_visitors_all_get_a_finished_picture_in_their_own_light_and_leave_no_target() {
    let fixture = RemoteFixture::start();
    std::thread::scope(|scope| {
        for (serial, mut page) in (1..=8).map(|serial| (serial, fixture.connect())) {
            scope.spawn(move || {
                page.send_view(serial, false);
                let messages = page.read_until(is_finished);
                assert!(messages.iter().all(|message| message["view"].is_null() || message["view"] == serial));
            });
        }
    });
    assert_eq!(fixture.live_targets.load(Relaxed), 0);
}

#[test]
fn visitors_see_the_analysts_edits() {
    let mut fixture = RemoteFixture::start();
    let mut page = fixture.connect();
    page.send_view(1, false);
    let content = page.read_until(is_finished).pop().unwrap()["content"].clone();
    fixture.session.edit(|draft| draft.layers[0].name = "Renamed".into()).unwrap();
    fixture.session.wait_for_layers(UVec2::splat(100));
    fixture.server.set_scene(ServedScene::new("Site", fixture.session.export_input()));
    let messages = page.read_until(is_finished);
    assert!(messages.iter().any(|message| message["switches"][0]["name"] == "Renamed"));
    assert_ne!(messages.last().unwrap()["content"], content);
}
