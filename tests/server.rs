//! An nginx server on the loopback interface. It serves a test's directory, and simulates faulty servers.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::{Mutex, PoisonError};

use crate::test_dir::TestDir;

/// The nginx locations. `/slow/` limits the rate, `/whole/` ignores range requests and `/down/` always fails.
/// `/tiles/` fails while a file named `outage` exists, `/flaky/` fails the second request on each connection, and
/// `/gzip/` compresses every file. `/wms` answers every request with `map.png`.
const NGINX_LOCATIONS: &str = r"
    location / { }
    location /slow/ { limit_rate 100k; alias ./; }
    location /whole/ { max_ranges 0; alias ./; }
    location /gzip/ { gzip on; gzip_types *; alias ./; }
    location /down/ { return 503; }
    location /tiles/ { if (-f $document_root/outage) { return 503; } }
    location /flaky/ { if ($connection_requests = 2) { return 503; } alias ./; }
    location /wms { try_files /map.png =404; }";

/// nginx's ports are free from when they are chosen until it has started. No other test may choose a port meanwhile.
static CHOOSING_PORTS: Mutex<()> = Mutex::new(());

/// A port that accepts connections and never answers.
pub fn silent_listener() -> TcpListener {
    let _guard = CHOOSING_PORTS.lock().unwrap_or_else(PoisonError::into_inner);
    TcpListener::bind("127.0.0.1:0").unwrap()
}

/// A running nginx process, which is stopped on drop.
pub struct TestServer {
    nginx: Child,
    log_path: std::path::PathBuf,
    pub port: u16,
    pub https_port: u16,
}

impl TestServer {
    /// Starts nginx on two free ports, for HTTP and HTTPS. The self-signed certificate is written to `certificate.pem`.
    pub fn start(dir: &TestDir) -> Self {
        Self::start_with(dir, |port, secure_port| {
            format!(
                "ssl_certificate certificate.pem; ssl_certificate_key key.pem;
                 server {{ listen 127.0.0.1:{port}; listen 127.0.0.1:{secure_port} ssl; {NGINX_LOCATIONS} }}"
            )
        })
    }

    /// Like [`Self::start`], but `configure` turns the two ports into the contents of the `http` block.
    pub fn start_with(dir: &TestDir, configure: impl FnOnce(u16, u16) -> String) -> Self {
        dir.run_tool(
            "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=127.0.0.1 \
             -addext subjectAltName=IP:127.0.0.1",
        );
        let _guard = CHOOSING_PORTS.lock().unwrap_or_else(PoisonError::into_inner);
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, secure_port] = listeners.each_ref().map(|listener| listener.local_addr().unwrap().port());
        let temp_paths =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|module| format!("{module}_temp_path scratch;"));
        dir.write(
            "nginx.conf",
            format!(
                "daemon off; master_process off; pid nginx.pid; error_log errors.log; events {{ }}
                 http {{
                     {} root .; log_format sizes '$body_bytes_sent $status $request_uri'; access_log access.log sizes;
                     {}
                 }}",
                temp_paths.concat(),
                configure(port, secure_port)
            ),
        );
        drop(listeners);
        // On Debian, nginx is not on an ordinary user's PATH.
        let program = if std::path::Path::new("/usr/sbin/nginx").exists() { "/usr/sbin/nginx" } else { "nginx" };
        let mut nginx = dir.isolated_command(program);
        nginx.arg("-p").arg(dir.path("")).args(["-c", "nginx.conf", "-e", "errors.log"]).stdout(Stdio::null());
        let mut nginx = nginx.spawn().unwrap();
        while TcpStream::connect(("127.0.0.1", secure_port)).is_err() {
            assert!(nginx.try_wait().unwrap().is_none(), "nginx did not start");
            std::thread::yield_now();
        }
        Self { nginx, log_path: dir.path("access.log"), port, https_port: secure_port }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }

    /// The access log, with one line for each request: the bytes sent, the status and the path.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log_path).unwrap()
    }

    pub fn bytes_sent(&self) -> u64 {
        self.log().lines().map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        self.nginx.kill().and_then(|()| self.nginx.wait()).unwrap();
    }
}
