//! Measures one `escarp serve` under 100 tile clients: `tile_load ESCARP FILE...`. It needs Linux, for `/proc`.
//!
//! The files' pyramids should be prepared, and the cache should hold no served tiles. Each client keeps a connection
//! open and asks for one tile after another. The first round asks for each tile once, so the server makes it. Later
//! rounds find the tiles in its cache. The time is the server's CPU time, so the clients' own does not count.

use std::error::Error;
use std::f64::consts::TAU;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::Value;

const CLIENTS: usize = 100;
/// Each workload has this many tiles along a side at its finest level, and the coarser tiles above them.
const TILES_PER_SIDE: u64 = 24;
const LEVELS: u64 = 4;
/// The number of requests in each round of cached tiles.
const CACHED_REQUESTS: usize = 20_000;
const CACHED_ROUNDS: usize = 3;
/// A client asks for this much of each piece of content, which is about what a view needs of it.
const PREFIX_BYTES: u64 = 16 << 10;
const GIGABIT_BYTES_PER_SEC: f64 = 125e6;
/// The unit of the times in `/proc`.
const TICKS_PER_SEC: f64 = 100.0;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Outcome<()> {
    let mut args = std::env::args_os().skip(1);
    let mut command = Command::new(args.next().ok_or("usage: tile_load ESCARP FILE...")?);
    // All the clients have one address, so the limit on an address's rate would apply to them together.
    command.arg("serve").args(args).args(["--listen", "127.0.0.1:0", "--max-rate", "1000000", "--json"]);
    command.args(["--max-browsers", "0"]);
    let server = LoadedServer::start(&mut command)?;
    let manifest = server.get_json("scene.json")?;
    let imagery =
        manifest["layers"].as_object().and_then(|layers| layers.values().find(|layer| layer["type"] == "imagery"));
    let workloads = [
        ("heights for Escarp", content_paths(&manifest["terrain"]), Some(PREFIX_BYTES)),
        ("imagery for Escarp", imagery.and_then(|layer| content_paths(&layer["tiles"])), Some(PREFIX_BYTES)),
        ("Terrarium tiles", web_tile_paths(&server.get_json("v1/tiles/terrain.json")?), None),
        ("imagery tiles", web_tile_paths(&server.get_json("v1/tiles/imagery.json")?), None),
    ];
    println!("idle: {} MiB", server.resident_mib()?);
    for (name, paths, prefix_bytes) in workloads {
        let paths = paths.ok_or(format!("the scene has no {name}"))?;
        let headers = prefix_bytes.map(|bytes| format!("Range: bytes=0-{}\r\n", bytes - 1)).unwrap_or_default();
        println!("{name}, uncached: {}", server.measure(&paths, &headers, paths.len())?);
        for _ in 0..CACHED_ROUNDS {
            println!("{name}, cached: {}", server.measure(&paths, &headers, CACHED_REQUESTS)?);
        }
    }
    Ok(())
}

/// A square of tiles around a position that is given in the finest tiles, and the coarser tiles that cover it. Each
/// comes as its number of levels above the finest, its column and its row.
fn tiles_around(center: [f64; 2]) -> impl Iterator<Item = [u64; 3]> {
    (0..LEVELS).rev().flat_map(move |up| {
        let [columns, rows] = center.map(|middle| {
            let first = (middle as u64).saturating_sub(TILES_PER_SIDE / 2);
            (first >> up)..=((first + TILES_PER_SIDE - 1) >> up)
        });
        rows.flat_map(move |y| columns.clone().map(move |x| [up, x, y]))
    })
}

fn content_paths(tiles: &Value) -> Option<Vec<String>> {
    let set = tiles["set"].as_str()?;
    let finest = tiles["footprints"][0][1].as_i64()?;
    let tile_cells = 256.0 * (finest as f64).exp2();
    let center =
        [tiles["grid"]["size"][0].as_f64()?, tiles["grid"]["size"][1].as_f64()?].map(|size| size / 2.0 / tile_cells);
    Some(tiles_around(center).map(|[up, x, y]| format!("v1/content/{set}/{}/{x}/{y}", finest + up as i64)).collect())
}

fn web_tile_paths(tile_json: &Value) -> Option<Vec<String>> {
    let template = tile_json["tiles"][0].as_str()?.splitn(5, '/').nth(4)?;
    let zoom = tile_json["maxzoom"].as_u64()?;
    let [longitude, latitude] = [tile_json["center"][0].as_f64()?, tile_json["center"][1].as_f64()?];
    let center = [0.5 + longitude / 360.0, 0.5 - latitude.to_radians().tan().asinh() / TAU];
    let path = |[up, x, y]: [u64; 3]| template.replace("{z}/{x}/{y}", &format!("{}/{x}/{y}", zoom - up));
    Some(tiles_around(center.map(|fraction| fraction * (zoom as f64).exp2())).map(path).collect())
}

/// The server's process, which is killed on drop.
struct LoadedServer {
    process: Child,
    host: String,
    /// The token, with a slash after it.
    base_path: String,
}

/// What one client did in a round.
#[derive(Default)]
struct ClientTotals {
    bytes: usize,
    /// The number of times that the server asked the client to try again.
    retries: usize,
    waits: Vec<Duration>,
}

impl LoadedServer {
    fn start(command: &mut Command) -> Outcome<Self> {
        let mut process = command.stdout(Stdio::piped()).spawn()?;
        let line = process.stdout.take().and_then(|output| BufReader::new(output).lines().next());
        let report: Value = serde_json::from_str(&line.ok_or("the server did not start")??)?;
        let url = report["url"].as_str().and_then(|url| url.strip_prefix("http://")?.split_once('/'));
        let (host, base_path) = url.ok_or("the server gave no URL")?;
        Ok(Self { process, host: host.into(), base_path: base_path.into() })
    }

    fn connect(&self) -> io::Result<BufReader<TcpStream>> {
        TcpStream::connect(&self.host).map(BufReader::new)
    }

    /// Returns the status, and leaves the body in `body`.
    fn get(&self, stream: &mut BufReader<TcpStream>, path: &str, headers: &str, body: &mut Vec<u8>) -> Outcome<u16> {
        let request = format!("GET /{}{path} HTTP/1.1\r\nHost: {}\r\n{headers}\r\n", self.base_path, self.host);
        stream.get_mut().write_all(request.as_bytes())?;
        let lines = stream.lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
        let lines = lines.collect::<io::Result<Vec<_>>>()?;
        let length = lines.iter().find_map(|line| line.strip_prefix("content-length: "));
        body.resize(length.ok_or("the server closed a connection")?.parse()?, 0);
        stream.read_exact(body)?;
        Ok(lines[0].split(' ').nth(1).unwrap_or_default().parse()?)
    }

    fn get_json(&self, path: &str) -> Outcome<Value> {
        let mut body = Vec::new();
        self.get(&mut self.connect()?, path, "", &mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }

    /// Has all the clients make `count` requests between them, and describes the result. Any error ends the benchmark.
    fn measure(&self, paths: &[String], headers: &str, count: usize) -> Outcome<String> {
        let next = AtomicUsize::new(0);
        let next_path =
            || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < count).map(|index| &paths[index % paths.len()]);
        let cpu_secs_before = self.cpu_secs()?;
        let totals = std::thread::scope(|scope| {
            let start_client = |_| scope.spawn(|| self.run_client(std::iter::from_fn(next_path), headers));
            let clients: Vec<_> = (0..CLIENTS).map(start_client).collect();
            clients
                .into_iter()
                .map(|client| client.join().map_err(|_| "a client panicked")?)
                .collect::<Outcome<Vec<_>>>()
        })?;
        let per_cpu_sec = count as f64 / (self.cpu_secs()? - cpu_secs_before);
        let mean_bytes = totals.iter().map(|client| client.bytes).sum::<usize>() as f64 / count as f64;
        let retries: usize = totals.iter().map(|client| client.retries).sum();
        let mut waits: Vec<_> = totals.into_iter().flat_map(|client| client.waits).collect();
        waits.sort();
        Ok(format!(
            "{count} requests of {:.1} kB; a core serves {per_cpu_sec:.0} a second ({:.1} MB/s), and a gigabit {:.0}; \
             99% in {} ms; {retries} retries; {} MiB",
            mean_bytes / 1e3,
            per_cpu_sec * mean_bytes / 1e6,
            GIGABIT_BYTES_PER_SEC / mean_bytes,
            waits[count * 99 / 100].as_millis(),
            self.resident_mib()?,
        ))
    }

    fn run_client<'a>(&self, paths: impl Iterator<Item = &'a String>, headers: &str) -> Outcome<ClientTotals> {
        let mut stream = self.connect()?;
        let mut totals = ClientTotals::default();
        let mut body = Vec::new();
        for path in paths {
            let start = Instant::now();
            loop {
                match self.get(&mut stream, path, headers, &mut body)? {
                    200 | 206 => break,
                    503 => totals.retries += 1,
                    status => return Err(format!("{path} gave status {status}").into()),
                }
            }
            totals.waits.push(start.elapsed());
            totals.bytes += body.len();
        }
        Ok(totals)
    }

    /// The time that the server has spent in its own code and in the kernel.
    fn cpu_secs(&self) -> Outcome<f64> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.process.id()))?;
        let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
        Ok(times.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_PER_SEC)
    }

    fn resident_mib(&self) -> Outcome<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
        Ok(kib.ok_or("the server has ended")?.parse::<u64>()? / 1024)
    }
}

impl Drop for LoadedServer {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
