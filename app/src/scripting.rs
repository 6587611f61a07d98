//! What the commands and the window have in common when scripts control them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use escarp_core::Wake;
use escarp_peer::PeerOptions;
use escarp_script::ScriptOptions;

use crate::renderer::create_exporter;
use crate::serving::scene_name;

/// How long a subprocess may take to end by itself, once the program that started it has gone.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

/// `peer` has the defaults for a script that shares or joins a scene.
pub fn script_options(peer: PeerOptions) -> ScriptOptions {
    let mut options = ScriptOptions::new(create_exporter, scene_name);
    options.peer = peer;
    options
}

/// Sets `must_end` and calls `wake` when standard input closes, as it does however the program that holds it ends.
pub fn end_with_standard_input(must_end: Arc<AtomicBool>, wake: Wake) {
    // This is no task, because nothing can interrupt the read.
    std::thread::spawn(move || {
        std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
        must_end.store(true, Relaxed);
        wake();
        std::thread::sleep(EXIT_TIMEOUT);
        std::process::exit(1);
    });
}
