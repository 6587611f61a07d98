//! Copies all of a scene's content in the background, so that the scene outlives the peers that have its files.
//!
//! The coarsest piece of any set is always next, so a copy that is cut short still covers the whole site. It waits while
//! any view needs the link. It has one short range in flight at a time, so an edit never waits long behind it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use escarp_core::{Progress, Result};
use escarp_data::share::ContentId;
use escarp_data::share::peers::{FetchError, ListedSet, PieceStore, SetId};

use super::fetching::Fetcher;
use super::messages::MAX_RANGE_BYTES;
use crate::network::Node;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The views must have needed nothing for this long.
const IDLE_TIME: Duration = Duration::from_millis(300);
/// A set that no peer could give is tried again after this long, or as soon as the members change.
const RETRY_INTERVAL: Duration = Duration::from_secs(20);
/// The owner of the peer is woken no more often than this, to show the progress.
const WAKE_INTERVAL: Duration = Duration::from_millis(500);
/// The most pieces that are listed: of all the sets together, and of one.
const MAX_PIECES: [usize; 2] = [1_000_000, 100_000];
const MIN_RANGE_BYTES: usize = 4 << 10;
/// Ranges are sized to take the link about this long.
const RANGE_TIME: Duration = Duration::from_millis(15);

/// How much of the others' layers this machine has copied.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CopyStatus {
    /// What the copy is doing.
    pub state: CopyState,
    /// The size of the pieces that have been copied.
    pub copied_bytes: u64,
    /// How many of all the pieces that is, from 0 to 1.
    pub fraction: f32,
}

/// What the background copy is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CopyState {
    /// The user keeps no copy, or declines content.
    #[default]
    Off,
    /// It fetches whenever the views need nothing.
    Copying,
    /// No peer that is here has the rest.
    Waiting,
    /// It has stopped at [`CopyStatus::LIMIT_BYTES`], with the finest detail left out.
    AtLimit,
    /// This machine has everything but the web maps.
    Complete,
}

impl CopyStatus {
    /// The most that is copied of one scene. That is a fifth of the tile cache.
    pub const LIMIT_BYTES: u64 = 2 << 30;
}

struct SetCopy {
    set: Arc<ListedSet>,
    /// Coarse first, each with its depth.
    pieces: Vec<(ContentId, i32)>,
    max_pieces: usize,
    copied_count: usize,
    copied_bytes: u64,
    /// When a piece was last not to be had, and the roster's revision then.
    refusal: Option<(Instant, u64)>,
}

pub(super) struct Copier {
    node: Arc<Node>,
    fetcher: Arc<Fetcher>,
    store: Arc<PieceStore>,
    limit_bytes: u64,
    sets: BTreeMap<SetId, SetCopy>,
    range_bytes: usize,
    /// The shortest time that a range has taken, which is about the link's delay.
    least_duration: Duration,
    woken_at: Instant,
}

impl Copier {
    pub fn new(node: Arc<Node>, fetcher: Arc<Fetcher>, store: Arc<PieceStore>, limit_bytes: u64) -> Self {
        let (range_bytes, least_duration, woken_at) = (MIN_RANGE_BYTES, Duration::MAX, Instant::now());
        Self { node, fetcher, store, limit_bytes, sets: BTreeMap::new(), range_bytes, least_duration, woken_at }
    }

    /// Runs until it is cancelled.
    pub fn run(mut self, progress: &Progress) -> Result<()> {
        loop {
            progress.check()?;
            self.update_sets();
            let next = self.next_set();
            let state = self.state(next.is_some());
            self.publish(state);
            match next.filter(|_| state == CopyState::Copying) {
                Some(id) if self.may_fetch() => self.copy_next_piece(id, progress),
                _ => progress.sleep(POLL_INTERVAL)?,
            }
        }
    }

    fn is_on(&self) -> bool {
        self.node.content.keeps_copy.load(Relaxed) && self.node.content.takes_content()
    }

    fn may_fetch(&self) -> bool {
        self.is_on() && self.node.content.view_requests.has_been_idle_for(IDLE_TIME)
    }

    fn update_sets(&mut self) {
        let (listed, offers) = (self.node.listed_sets(), self.node.content.offers());
        let mut wanted = (*listed).clone();
        offers.sets().for_each(|own| _ = wanted.remove(&own));
        wanted.retain(|_, set| !set.is_web_map);
        self.sets.retain(|id, _| wanted.contains_key(id));
        let max_pieces = (MAX_PIECES[0] / wanted.len().max(1)).clamp(1, MAX_PIECES[1]);
        let is_on = self.is_on();
        for (id, set) in wanted.into_iter().filter(|_| is_on) {
            self.sets.entry(id).or_insert_with(|| {
                let pieces = set.pieces(&self.store, max_pieces);
                SetCopy { set, pieces, max_pieces, copied_count: 0, copied_bytes: 0, refusal: None }
            });
        }
    }

    /// The set whose next piece is the coarsest, of those that are worth asking for.
    fn next_set(&self) -> Option<SetId> {
        let revision = self.node.roster.lock().revision;
        let is_due = |copy: &&SetCopy| {
            copy.refusal
                .is_none_or(|(at, then)| at.elapsed() > if then == revision { RETRY_INTERVAL } else { WAKE_INTERVAL })
        };
        let depths = self
            .sets
            .values()
            .filter(is_due)
            .filter_map(|copy| Some((copy.pieces.get(copy.copied_count)?.1, copy.set.id)));
        depths.min().map(|(_, id)| id)
    }

    fn copied_bytes(&self) -> u64 {
        self.sets.values().map(|copy| copy.copied_bytes).sum()
    }

    fn state(&self, has_next: bool) -> CopyState {
        let copies = || self.sets.values();
        match () {
            _ if !self.is_on() => CopyState::Off,
            _ if copies().all(SetCopy::is_whole) => CopyState::Complete,
            _ if self.copied_bytes() >= self.limit_bytes => CopyState::AtLimit,
            _ if has_next => CopyState::Copying,
            _ if copies().all(|copy| copy.copied_count == copy.pieces.len()) => CopyState::AtLimit,
            _ => CopyState::Waiting,
        }
    }

    fn publish(&mut self, state: CopyState) {
        let content = &self.node.content;
        let whole_sets: Vec<_> =
            self.sets.values().filter(|copy| copy.is_whole()).map(|copy| copy.set.id.short()).collect();
        if std::mem::replace(&mut *content.copied_sets.lock(), whole_sets.clone()) != whole_sets {
            self.node.update_content_record();
        }
        let count = |of: fn(&SetCopy) -> usize| self.sets.values().map(of).sum::<usize>() as f32;
        let fraction = count(|copy| copy.copied_count) / count(|copy| copy.pieces.len()).max(1.0);
        let fraction = if state == CopyState::Complete { 1.0 } else { fraction };
        let status = CopyStatus { state, copied_bytes: self.copied_bytes(), fraction };
        let old = std::mem::replace(&mut *content.copy_status.lock(), status);
        if old.state != state || (old != status && self.woken_at.elapsed() > WAKE_INTERVAL) {
            self.woken_at = Instant::now();
            self.node.wake_owner();
        }
    }

    /// Returns early if a view needs the link. What has arrived is kept.
    fn copy_next_piece(&mut self, set: SetId, progress: &Progress) {
        let (id, depth) = self.sets[&set].pieces[self.sets[&set].copied_count];
        let mut download = self.store.download(id, 0);
        let mut outcome = Ok(());
        while !download.is_complete() && outcome.is_ok() {
            if !self.may_fetch() || progress.check().is_err() {
                return;
            }
            let (start, started_at) = (download.length(), Instant::now());
            download.end = start + self.range_bytes;
            outcome = self.fetcher.fetch_from_any(&self.node, &mut download, true, progress);
            // The first range of a piece also waits for its encoding, and the last is short.
            if start > 0 && download.length() == download.end {
                self.adapt_range(started_at.elapsed());
            }
        }
        let revision = self.node.roster.lock().revision;
        let Some(copy) = self.sets.get_mut(&set) else { return };
        match outcome {
            Ok(()) => {
                copy.copied_count += 1;
                copy.copied_bytes += download.length() as u64;
                copy.refusal = None;
                if depth == 0 && copy.pieces.len() == 1 {
                    copy.pieces = copy.set.pieces(&self.store, copy.max_pieces);
                    copy.copied_count = copy.copied_count.min(copy.pieces.len());
                }
            }
            // No revision is this high, so the set is soon tried again.
            Err(FetchError::Busy) => copy.refusal = Some((Instant::now(), u64::MAX)),
            Err(_) => copy.refusal = Some((Instant::now(), revision)),
        }
    }

    fn adapt_range(&mut self, duration: Duration) {
        self.least_duration = self.least_duration.min(duration);
        let is_quick = duration - self.least_duration < RANGE_TIME;
        let range_bytes = if is_quick { self.range_bytes * 5 / 4 } else { self.range_bytes * 3 / 4 };
        self.range_bytes = range_bytes.clamp(MIN_RANGE_BYTES, MAX_RANGE_BYTES);
    }
}

impl SetCopy {
    fn is_whole(&self) -> bool {
        self.copied_count == self.pieces.len() && self.pieces.len() < self.max_pieces
    }
}
