//! A published scene in a real S3 store, which checks signatures. `make test-s3` installs SeaweedFS, and runs this.

use std::process::{Child, Stdio};

use serde_json::Value;

use crate::published_scene::rough_site;
use crate::server::silent_listener;
use crate::test_dir::{CENTER, TestDir, TestImage};

const IDENTITIES: &str = r#"{"identities": [
    {"name": "analyst", "credentials": [{"accessKey": "key", "secretKey": "secret"}], "actions": ["Admin", "Read", "Write", "List"]}
]}"#;

/// SeaweedFS's servers, in one process on the loopback interface. It is killed on drop.
struct S3Store {
    process: Child,
    port: u16,
}

impl S3Store {
    fn start(dir: &TestDir) -> Self {
        std::fs::create_dir(dir.path("store")).unwrap();
        dir.write("store/identities.json", IDENTITIES);
        let services = ["master", "volume", "filer", "s3"];
        let flags: Vec<_> =
            services.iter().flat_map(|name| [format!("-{name}.port"), format!("-{name}.port.grpc")]).collect();
        let listeners: Vec<_> = flags.iter().map(|_| silent_listener()).collect();
        let ports: Vec<_> = listeners.into_iter().map(|listener| listener.local_addr().unwrap().port()).collect();
        let mut command = dir.isolated_command("weed");
        command
            .args("server -dir=store -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.config=store/identities.json".split(' '));
        command.args(["-master.volumeSizeLimitMB=64", "-master.telemetry=false", "-s3.port.iceberg=0"]);
        command.args(flags.iter().zip(&ports).map(|(flag, port)| format!("{flag}={port}")));
        let mut store =
            Self { process: command.stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap(), port: ports[6] };
        while !store.put(dir, "maps", "/dev/null") {
            assert!(store.process.try_wait().unwrap().is_none(), "SeaweedFS did not start");
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        store
    }

    /// Makes a bucket or an object. Returns false if the store refuses.
    fn put(&self, dir: &TestDir, key: &str, file: &str) -> bool {
        let mut curl = dir.isolated_command("curl");
        curl.args("--silent --fail --user key:secret --aws-sigv4 aws:amz:us-east-1:s3 -X PUT".split(' '));
        curl.args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--data-binary", &format!("@{file}")]);
        curl.arg(format!("http://127.0.0.1:{}/{key}", self.port)).status().unwrap().success()
    }
}

impl Drop for S3Store {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
#[ignore = "needs SeaweedFS: run `make test-s3`"]
fn a_published_scene_opens_from_a_private_bucket() {
    let dir = rough_site(520);
    dir.run_ok("publish dem.tif photo.tif -o site");
    let store = S3Store::start(&dir);
    for name in dir.file_names("site") {
        assert!(store.put(&dir, &format!("maps/site/{name}"), &format!("site/{name}")), "{name}");
    }
    let run = |args: &str, secret: &str| {
        let mut command = dir.escarp_command(args);
        command.env("AWS_S3_ENDPOINT", format!("127.0.0.1:{}", store.port));
        command.envs([("AWS_HTTPS", "NO"), ("AWS_VIRTUAL_HOSTING", "FALSE")]);
        command.envs([("AWS_ACCESS_KEY_ID", "key"), ("AWS_SECRET_ACCESS_KEY", secret)]).output().unwrap()
    };
    let probe = format!("probe s3://maps/site/ --json --at {},{}", CENTER.x + 20.0, CENTER.y + 30.0);
    assert_eq!(run(&probe, "wrong").status.code(), Some(1));
    let report: Value = serde_json::from_slice(&run(&probe, "secret").stdout).unwrap();
    assert_eq!(report["height_m"].as_f64(), dir.probe_height("dem.tif", 20.0, 30.0));

    let picture = "--size 160x100 --samples 1 --set look.preset=hillshade";
    assert!(run(&format!("render s3://maps/site/ {picture} -o served.png"), "secret").status.success());
    let local = dir.render_to_file(&format!("dem.tif photo.tif {picture}"), "local.png");
    assert!(TestImage::open(&dir.path("served.png")).mean_difference(&local) < 2.0);
}
