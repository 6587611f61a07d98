//! A relay behind a TCP proxy that delays what it passes on. Peers that use only the relay open no port, so they can
//! find no faster way to each other.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use escarp_peer::RelayServer;

use crate::member::sleep_until;
use crate::{FRAME, Outcome};

pub struct SlowRelay {
    pub url: String,
    /// While this is set, the proxy passes nothing on.
    pub is_stalled: Arc<AtomicBool>,
    _server: RelayServer,
}

impl SlowRelay {
    /// `delay` is from one peer to another. A packet passes the proxy twice, and waits half of it each time.
    pub fn start(delay: Duration) -> Outcome<Self> {
        let server = RelayServer::start(([127, 0, 0, 1], 0).into())?;
        let relay_address = server.urls()[0].replace("http://", "").replace('/', "");
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}/", listener.local_addr()?);
        let is_stalled = Arc::<AtomicBool>::default();
        let stall = is_stalled.clone();
        std::thread::spawn(move || -> std::io::Result<()> {
            loop {
                let (client, relay) = (listener.accept()?.0, TcpStream::connect(&relay_address)?);
                copy_later(client.try_clone()?, relay.try_clone()?, delay / 2, stall.clone())?;
                copy_later(relay, client, delay / 2, stall.clone())?;
            }
        });
        Ok(Self { url, is_stalled, _server: server })
    }
}

fn copy_later(
    mut from: TcpStream,
    mut to: TcpStream,
    delay: Duration,
    is_stalled: Arc<AtomicBool>,
) -> std::io::Result<()> {
    to.set_nodelay(true)?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer)
            && sender.send((Instant::now() + delay, buffer[..count].to_vec())).is_ok()
        {}
    });
    std::thread::spawn(move || {
        for (due_at, bytes) in receiver {
            sleep_until(due_at);
            while is_stalled.load(Relaxed) {
                std::thread::sleep(FRAME);
            }
            to.write_all(&bytes)?;
        }
        to.shutdown(Shutdown::Both)
    });
    Ok(())
}
