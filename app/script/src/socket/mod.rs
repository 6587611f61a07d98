//! Where scripts connect: a Unix socket, or a named pipe on Windows. Each running instance has one file in a folder of
//! the user's, by which a script finds it.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{SocketListener as ScriptListener, default_folder};
#[cfg(windows)]
pub use windows::{PipeListener as ScriptListener, default_folder};

/// The process id is for people. The random part keeps the name unique where containers share the folder.
fn unique_name() -> String {
    format!("{}-{:08x}", std::process::id(), fastrand::u32(..))
}
