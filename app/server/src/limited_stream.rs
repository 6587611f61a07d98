//! A TCP stream that counts towards the limit on connections, and that fails if its peer stops reading.
//!
//! Both belong to the stream, and not to the HTTP connection, so that they still hold after an upgrade to a WebSocket.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep};

pub(crate) struct LimitedStream {
    stream: TcpStream,
    write_timeout: Duration,
    /// Runs while a write is blocked.
    write_deadline: Option<Pin<Box<Sleep>>>,
    /// Connections are counted by the references to these.
    _counters: [Arc<()>; 2],
}

impl LimitedStream {
    pub fn new(stream: TcpStream, write_timeout: Duration, counters: [Arc<()>; 2]) -> Self {
        Self { stream, write_timeout, write_deadline: None, _counters: counters }
    }
}

impl AsyncRead for LimitedStream {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for LimitedStream {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, write_timeout, write_deadline, .. } = &mut *self;
        let written = Pin::new(stream).poll_write_vectored(context, slices);
        if written.is_ready() {
            *write_deadline = None;
            return written;
        }
        let deadline = write_deadline.get_or_insert_with(|| Box::pin(sleep(*write_timeout)));
        deadline.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
