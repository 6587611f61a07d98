//! Answers the other peers' requests for pieces: from the user's own files, from what this machine has fetched, or by
//! asking the next peer on the request's route. What is passed on is kept, for the next peer that asks.

use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::Hash;
use std::sync::{Arc, Weak};
use std::time::Duration;

use escarp_core::{Error, lower_thread_priority};
use escarp_data::share::ContentId;
use escarp_data::share::peers::{Offers, PieceDownload, SetId};
use iroh::EndpointId;
use iroh::endpoint::{RecvStream, SendStream};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, block_in_place};
use tokio::time::timeout;

use super::fetching::MAX_OPEN_REQUESTS;
use super::messages::{HEAD_PURPOSE, MAX_REQUEST_BYTES, PieceAnswer, PieceRequest, send_only_message};
use crate::network::{Link, LinkError, MessageReader, Node, ReadRateLimit};

/// A stream is given up if its request has not been read and answered within this time.
const STREAM_TIMEOUT: Duration = Duration::from_secs(30);
/// A piece that takes longer to encode is answered with `Busy`. The encoding goes on.
const ENCODING_WAIT: Duration = Duration::from_secs(2);
/// How many pieces of one set are encoded at a time. So a set that waits for a pass over its file holds up no other.
const ENCODERS_PER_SET: usize = 4;

#[derive(Default)]
pub(super) struct AnsweringState {
    /// Each set has its own turns. All the background copies share one, under `None`.
    encoders: SemaphoreMap<Option<SetId>>,
    /// Peers that want one piece by one route wait for the first of them. Each waits only for a shorter route than the
    /// one that it was asked by, so no cycle can wait for itself.
    relayed: SemaphoreMap<(ContentId, Vec<EndpointId>)>,
}

/// A semaphore for each key that is in use.
struct SemaphoreMap<K>(Mutex<HashMap<K, Weak<Semaphore>>>);

impl<K> Default for SemaphoreMap<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash> SemaphoreMap<K> {
    fn semaphore(&self, key: K, permits: usize) -> Arc<Semaphore> {
        let mut semaphores = self.0.lock();
        semaphores.retain(|_, semaphore| semaphore.strong_count() > 0);
        let semaphore =
            semaphores.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(Semaphore::new(permits)));
        semaphores.insert(key, Arc::downgrade(&semaphore));
        semaphore
    }
}

/// Answers a link's requests until the other end breaks a rule on a content stream.
pub(crate) async fn answer_requests(node: &Arc<Node>, link: &Arc<Link>) -> Result<Infallible, LinkError> {
    tokio::select! {
        outcome = accept_streams(node, link) => outcome,
        error = link.content.failure() => Err(error),
    }
}

async fn accept_streams(node: &Arc<Node>, link: &Arc<Link>) -> Result<Infallible, LinkError> {
    let mut rate = ReadRateLimit::default();
    let mut tasks = JoinSet::new();
    loop {
        let (send, receive) = link.connection.accept_bi().await.map_err(|_| LinkError::Lost)?;
        rate.wait(0).await;
        while tasks.try_join_next().is_some() {}
        if tasks.len() >= MAX_OPEN_REQUESTS {
            tasks.join_next().await;
        }
        let (node, link) = (node.clone(), link.clone());
        tasks.spawn(async move {
            if let Ok(Err(error)) = timeout(STREAM_TIMEOUT, answer_stream(&node, &link, send, receive)).await {
                link.content.fail(error);
            }
        });
    }
}

async fn answer_stream(node: &Arc<Node>, link: &Link, send: SendStream, receive: RecvStream) -> Result<(), LinkError> {
    let request: PieceRequest = MessageReader::new(receive, MAX_REQUEST_BYTES).receive().await?;
    request.check(link.remote_id, node.id())?;
    let _active =
        (!request.is_for_copy).then(|| [node.content.view_requests.start(), link.content.view_answers.start()]);
    send_only_message(send, request.priority(), &answer(node, &request).await).await
}

async fn answer(node: &Arc<Node>, request: &PieceRequest) -> PieceAnswer {
    let set = request.id.set();
    if !block_in_place(|| node.listed_set(set).is_some_and(|listed| listed.may_have(request.id))) {
        return PieceAnswer::Missing;
    }
    let offers = node.content.offers();
    if offers.has_set(set) {
        return timeout(ENCODING_WAIT, read_own(node.clone(), offers, request.clone()))
            .await
            .unwrap_or(PieceAnswer::Busy);
    }
    let held = || block_in_place(|| Some(node.content.store.get()?.download(request.id, request.range().end)));
    let from_held =
        |download: Option<PieceDownload>| download?.range_from(request.range().start).map(PieceAnswer::Range);
    let download = held();
    let next = request.route.split_first().filter(|_| node.content.takes_content());
    let Some((&next, rest)) = next.filter(|_| download.as_ref().is_none_or(|held| held.missing().is_some())) else {
        return from_held(download).unwrap_or(PieceAnswer::Missing);
    };
    let turn = node.content.answering.relayed.semaphore((request.id, request.route.clone()), 1);
    let _permit = turn.acquire().await;
    let Some(mut download) = held().filter(|held| held.length() >= request.range().start) else {
        // Without the bytes before it, the range can be neither checked nor kept.
        return node.ask(next, &PieceRequest { route: rest.to_vec(), ..request.clone() }).await;
    };
    let failure = match download.missing() {
        Some(range) => match node.ask(next, &PieceRequest::new(request.id, range, rest, request.is_for_copy)).await {
            PieceAnswer::Range(range) => {
                block_in_place(|| node.add_range(&mut download, &range));
                PieceAnswer::Failed
            }
            answer => answer,
        },
        None => PieceAnswer::Missing,
    };
    from_held(Some(download)).unwrap_or(failure)
}

async fn read_own(node: Arc<Node>, offers: Arc<Offers>, request: PieceRequest) -> PieceAnswer {
    let encoders = &node.content.answering.encoders;
    let turns = if request.is_for_copy {
        encoders.semaphore(None, 1)
    } else {
        encoders.semaphore(Some(request.id.set()), ENCODERS_PER_SET)
    };
    let permit = turns.acquire_owned().await;
    let work = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        let sign = |head: &[u8]| Some(node.keys.sign(HEAD_PURPOSE, head)?.to_bytes());
        let read = || offers.read(request.id, request.range(), sign, &node.content.running);
        match if request.is_for_copy { at_low_priority(read) } else { read() } {
            Ok(range) => range.map_or(PieceAnswer::Missing, PieceAnswer::Range),
            Err(error) => {
                // The error may hold a path, so only this machine's user is told.
                if error != Error::Cancelled {
                    node.report(error);
                }
                PieceAnswer::Missing
            }
        }
    });
    work.await.unwrap_or(PieceAnswer::Missing)
}

/// A thread cannot raise its priority again, so this uses one of its own.
fn at_low_priority<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    let run = || {
        lower_thread_priority();
        work()
    };
    std::thread::scope(|scope| scope.spawn(run).join()).unwrap_or(Err(Error::Bug("encoding content")))
}
