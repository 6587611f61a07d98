//! `installer/nginx/escarp.conf` in a real nginx, in front of two servers.

use glam::DVec2;

use crate::server::TestServer;
use crate::serving::root_piece_path;
use crate::serving_process::{HttpReply, ServingProcess};
use crate::standard_tiles::tile_path;
use crate::test_dir::{CENTER, TestDir};

const TOKEN: &str = "shared-by-both-servers";

/// nginx and its servers. Only the ports, the host name, the folders and the prefix differ from the shipped file.
struct ProxiedServers {
    servers: Vec<ServingProcess>,
    _nginx: TestServer,
    dir: TestDir,
}

impl ProxiedServers {
    fn start(prefix: &str) -> Self {
        let dir = TestDir::with_flat_terrain(128);
        let mut servers = Vec::new();
        let nginx = TestServer::start_with(&dir, |_, port| {
            let args = format!("dem.tif photo.tif --token {TOKEN} --public-url https://127.0.0.1:{port}{prefix}");
            servers.extend([(); 2].map(|()| ServingProcess::start(&dir, &args)));
            let changes = [
                (":8471 ", format!(":{} ", servers[0].port)),
                (":8472 ", format!(":{} ", servers[1].port)),
                ("listen 443", format!("listen 127.0.0.1:{port}")),
                ("/etc/ssl/escarp/", String::new()),
                ("/var/cache/", String::new()),
                ("location / ", format!("location {prefix} ")),
            ];
            changes.iter().fold(include_str!("../installer/nginx/escarp.conf").to_owned(), |text, (from, to)| {
                assert!(text.contains(from), "{from}");
                text.replace(from, to)
            })
        });
        Self { servers, _nginx: nginx, dir }
    }

    /// Gets a URL with curl, which checks the certificate.
    fn get_url(&self, url: &str, headers: &[&str]) -> HttpReply {
        let mut curl = self.dir.isolated_command("curl");
        curl.args(["--silent", "--include", "--cacert", "certificate.pem", url]);
        let output = curl.args(headers.iter().flat_map(|header| ["--header", header])).output().unwrap();
        assert!(output.status.success(), "curl: {}", output.status);
        HttpReply::read(output.stdout.as_slice())
    }

    fn get(&self, path: &str, headers: &[&str]) -> HttpReply {
        self.get_url(&format!("{}{path}", self.servers[0].url), headers)
    }
}

#[test]
fn tiles_are_served_over_tls_under_a_prefix_and_outlive_a_server() {
    let mut proxied = ProxiedServers::start("/site/");
    let redirection = proxied.get_url(proxied.servers[0].url.trim_end_matches('/'), &[]);
    assert_eq!(redirection.header("location"), Some(&*format!("{TOKEN}/")));
    let tile_json = proxied.get("v1/tiles/terrain.json", &[]).json();
    let world_tile = ["{z}", "{x}", "{y}"]
        .iter()
        .fold(tile_json["tiles"][0].as_str().unwrap().to_owned(), |url, name| url.replace(name, "0"));
    let [first, second] = [(); 2].map(|()| proxied.get_url(&world_tile, &[]));
    assert_eq!([&first, &second].map(|reply| reply.header("x-cache-status")), [Some("MISS"), Some("HIT")]);
    assert!(second.body.starts_with(b"\x89PNG") && second.body == first.body);
    // What was cached for one caller does not open the tile to a page of another site.
    assert_eq!(proxied.get_url(&world_tile, &["Origin: https://other.example"]).status, 403);

    for zoom in 5..15 {
        if zoom == 9 {
            proxied.servers[0].kill();
        }
        let path = tile_path("terrain", DVec2::ZERO, zoom);
        assert_eq!(proxied.get(&path, &[]).body, proxied.servers[1].get(&path).body, "zoom {zoom}");
    }
}

#[test]
fn nginx_answers_ranges_from_its_cache_and_an_escarp_reads_through_it() {
    let mut proxied = ProxiedServers::start("/");
    let path = root_piece_path(&proxied.get("scene.json", &[]).json());
    let whole = proxied.servers[1].get(&path).body;
    for (start, end, cache_status) in [(0, 10, "MISS"), (10, 30, "HIT")] {
        let reply = proxied.get(&path, &[&format!("Range: bytes={start}-{}", end - 1)]);
        assert_eq!((reply.status, reply.header("x-cache-status")), (206, Some(cache_status)));
        assert_eq!(reply.body, whole[start..end]);
    }
    assert_eq!(proxied.get_url(&format!("{}{path}", proxied.servers[0].url.replace(TOKEN, "wrong")), &[]).status, 403);

    proxied.servers[1].kill();
    let client = TestDir::new();
    let mut probe = client.escarp_command(&format!("probe {} --at {},{}", proxied.servers[0].url, CENTER.x, CENTER.y));
    let output = probe.env("CURL_CA_BUNDLE", proxied.dir.path("certificate.pem")).output().unwrap();
    assert!(output.stdout.starts_with(b"100"), "{output:?}");
}
