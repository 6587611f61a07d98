//! nginx on loopback, serving a place's files well and badly.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use crate::place::Place;

const PLACES: &str = r"
    location / { }
    location /slow/ { limit_rate 100k; alias ./; }
    location /whole/ { max_ranges 0; alias ./; }
    location /down/ { return 503; }
    location /tiles/ { if (-f $document_root/outage) { return 503; } }
    location /flaky/ { if ($connection_requests = 2) { return 503; } alias ./; }
    location /wms { try_files /map.png =404; }";

pub struct Server {
    nginx: Child,
    log: std::path::PathBuf,
    pub port: u16,
    pub secure_port: u16,
}

impl Server {
    pub fn start(place: &Place) -> Self {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, secure_port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        place.tool(
            "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=127.0.0.1 \
             -addext subjectAltName=IP:127.0.0.1",
        );
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path scratch;"));
        place.write(
            "nginx.conf",
            format!(
                "daemon off; master_process off; pid nginx.pid; error_log errors.log; events {{ }}
                 http {{
                     {} root .; log_format sizes '$body_bytes_sent $status $request_uri'; access_log access.log sizes;
                     ssl_certificate certificate.pem; ssl_certificate_key key.pem;
                     server {{ listen 127.0.0.1:{port}; listen 127.0.0.1:{secure_port} ssl; {PLACES} }}
                 }}",
                scratch.concat()
            ),
        );
        // Debian keeps it off an ordinary user's path.
        let program = if std::path::Path::new("/usr/sbin/nginx").exists() { "/usr/sbin/nginx" } else { "nginx" };
        let mut nginx = place.program(program);
        nginx.arg("-p").arg(place.path("")).args(["-c", "nginx.conf", "-e", "errors.log"]).stdout(Stdio::null());
        let mut nginx = nginx.spawn().unwrap();
        while TcpStream::connect(("127.0.0.1", secure_port)).is_err() {
            assert!(nginx.try_wait().unwrap().is_none(), "nginx did not start");
            std::thread::yield_now();
        }
        Self { nginx, log: place.path("access.log"), port, secure_port }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }

    /// A line for each request: the bytes sent, the status and the path.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn bytes_sent(&self) -> u64 {
        self.log().lines().map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.nginx.kill().and_then(|()| self.nginx.wait()).unwrap();
    }
}
