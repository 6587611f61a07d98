//! A named pipe that only its owner can open, and only from this machine.
//!
//! Any account can make a pipe of any name, so a script does not list the pipes. It lists the files of a folder in the
//! user's profile, each of which is named after one pipe. Windows deletes that file when the process ends.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_DELETE_ON_CLOSE;
use windows_sys::w;

pub struct PipeListener {
    name: String,
    /// The instance of the pipe that the next script gets.
    next: NamedPipeServer,
    _listing: File,
}

pub fn default_folder() -> PathBuf {
    std::env::var_os("LOCALAPPDATA").map_or_else(std::env::temp_dir, PathBuf::from).join("Escarp").join("scripts")
}

impl PipeListener {
    /// Call this within a runtime.
    pub fn bind(folder: &Path) -> io::Result<Self> {
        let stem = super::unique_name();
        let name = format!(r"\\.\pipe\escarp-{stem}");
        let next = create_instance(&name, true)?;
        fs::create_dir_all(folder)?;
        let path = folder.join(stem).with_extension("pipe");
        let listing =
            OpenOptions::new().write(true).create_new(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(path)?;
        Ok(Self { name, next, _listing: listing })
    }

    pub fn address(&self) -> String {
        self.name.clone()
    }

    pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
        let outcome = self.next.connect().await;
        let connected = std::mem::replace(&mut self.next, create_instance(&self.name, false)?);
        outcome.map(|()| connected)
    }
}

fn create_instance(name: &str, is_first: bool) -> io::Result<NamedPipeServer> {
    // All access for the owner, and none for anyone else. By default, everyone may read.
    let access_list = w!("D:P(A;;GA;;;OW)");
    let mut descriptor = null_mut();
    // SAFETY: the text ends in a null, `descriptor` can be written, and the size may be left out.
    let is_converted = unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(access_list, SDDL_REVISION_1, &mut descriptor, null_mut())
    };
    if is_converted == 0 {
        return Err(io::Error::last_os_error());
    }
    let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
    let mut attributes = SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: descriptor, bInheritHandle: 0 };
    let mut options = ServerOptions::new();
    options.first_pipe_instance(is_first).reject_remote_clients(true);
    // SAFETY: `attributes` and its descriptor are valid during the call, which copies them.
    let pipe = unsafe { options.create_with_security_attributes_raw(name, (&raw mut attributes).cast()) };
    // SAFETY: the conversion allocated the descriptor with `LocalAlloc`, and it is not used again.
    unsafe { LocalFree(descriptor) };
    pipe
}
