//! The unidirectional streams of a link. The first byte of each says what it carries.

use std::convert::Infallible;

use iroh::endpoint::{RecvStream, SendStream};
use tokio::io::AsyncReadExt;
use tokio::sync::{Mutex, mpsc};

use super::{Link, LinkError};

/// What a stream carries. Its number is the stream's first byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StreamKind {
    /// Subscriptions, poses, cursors and drags.
    Presence = 0,
    Fleets = 1,
    /// Says which messages of the two above have arrived.
    Receipts = 2,
    Wall = 3,
}

const KIND_COUNT: usize = 4;

/// The streams that have arrived and that nobody has taken yet: at most one of each kind.
pub(crate) struct IncomingStreams([(mpsc::Sender<RecvStream>, Mutex<mpsc::Receiver<RecvStream>>); KIND_COUNT]);

impl Default for IncomingStreams {
    fn default() -> Self {
        Self(std::array::from_fn(|_| mpsc::channel(1)).map(|(sender, receiver)| (sender, Mutex::new(receiver))))
    }
}

impl Link {
    /// Where the link is too thin for all its streams, those of a higher `priority` go first.
    pub async fn open_stream(&self, kind: StreamKind, priority: i32) -> Result<SendStream, LinkError> {
        let mut stream = self.connection.open_uni().await.map_err(|_| LinkError::Lost)?;
        stream.set_priority(priority).map_err(|_| LinkError::Lost)?;
        stream.write_all(&[kind as u8]).await.map_err(|_| LinkError::Lost)?;
        Ok(stream)
    }

    /// Waits until the other end opens a stream of this kind. A call may be dropped at any time.
    pub async fn accept_stream(&self, kind: StreamKind) -> Result<RecvStream, LinkError> {
        let (_, receiver) = &self.incoming.0[kind as usize];
        receiver.lock().await.recv().await.ok_or(LinkError::Lost)
    }
}

/// Hands each new stream to [`Link::accept_stream`].
pub(super) async fn dispatch(link: &Link) -> Result<Infallible, LinkError> {
    loop {
        let mut stream = link.connection.accept_uni().await.map_err(|_| LinkError::Lost)?;
        let kind = stream.read_u8().await.map_err(|_| LinkError::Lost)?;
        let (sender, _) = link.incoming.0.get(usize::from(kind)).ok_or(LinkError::Damaged)?;
        sender.try_send(stream).map_err(|_| LinkError::Damaged)?;
    }
}
