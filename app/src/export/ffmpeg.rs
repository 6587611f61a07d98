//! Numbered frames into an MP4, by the user's own ffmpeg.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use escarp_data::pyramid::Progress;

use super::frames::{Frames, PATTERN};

/// H.264 that any player shows in the frames' own colours.
const ENCODING: &str = "-vf scale=out_color_matrix=bt709:out_range=tv,format=yuv420p -c:v libx264 -crf 17 \
    -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -movflags +faststart -f mp4";

/// Why no MP4 can be made on this machine.
#[derive(Debug, thiserror::Error)]
pub enum Lack {
    #[error("ffmpeg is not on the PATH")]
    Program,
    #[error("this ffmpeg has no libx264")]
    Encoder,
}

fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-hide_banner", "-loglevel", "error"]).stdin(Stdio::null());
    // CREATE_NO_WINDOW, without which it would open a console.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
    command
}

/// That of an ffmpeg that can make an MP4.
pub fn version() -> Result<String, Lack> {
    let ask = |flag| ffmpeg().arg(flag).output().map(|it| String::from_utf8_lossy(&it.stdout).into_owned());
    if !ask("-encoders").or(Err(Lack::Program))?.contains(" libx264 ") {
        return Err(Lack::Encoder);
    }
    Ok(ask("-version").or(Err(Lack::Program))?.split_whitespace().nth(2).unwrap_or("?").into())
}

/// Fails if no MP4 can be made on this machine.
pub fn check() -> Result<()> {
    match version() {
        Ok(_) => Ok(()),
        Err(Lack::Program) => {
            bail!("an MP4 needs ffmpeg, which is not on the PATH; install it, or export numbered frames")
        }
        Err(lack) => bail!("{lack} to encode an MP4; install one that has, or export numbered frames"),
    }
}

pub fn encode(frames: &Frames, numbers: Range<u32>, fps: u32, path: &Path, progress: &Progress) -> Result<()> {
    // ffmpeg reads patterns and protocols into names, so it gets no folder of the user's, and an explicit protocol.
    let (mut output, mut log) = (OsString::from("file:"), tempfile::tempfile()?);
    output.push(std::path::absolute(path)?);
    let input = format!("-framerate {fps} -start_number {} -i {PATTERN} -frames:v {}", numbers.start, numbers.len());
    let mut command = ffmpeg();
    command.current_dir(&frames.folder).args(["-xerror", "-progress", "pipe:1"]);
    command.args(input.split(' ').chain(ENCODING.split_whitespace())).arg(output);
    let mut child = command.stdout(Stdio::piped()).stderr(log.try_clone()?).spawn().context("ffmpeg cannot be run")?;
    let mut done = 0;
    progress.begin(numbers.len());
    for line in child.stdout.take().into_iter().flat_map(|it| BufReader::new(it).lines().map_while(Result::ok)) {
        if progress.check().is_err() {
            _ = child.kill();
        } else if let Some(count) = line.strip_prefix("frame=").and_then(|it| it.trim().parse::<usize>().ok()) {
            progress.advance(count.saturating_sub(std::mem::replace(&mut done, count)));
        }
    }
    let (status, mut words) = (child.wait()?, Vec::new());
    progress.check()?;
    log.rewind().and_then(|()| log.read_to_end(&mut words))?;
    let (folder, words) = (frames.folder.display(), String::from_utf8_lossy(&words));
    ensure!(status.success() && done == numbers.len(), "ffmpeg failed on the frames in {folder}: {}", words.trim());
    Ok(())
}
