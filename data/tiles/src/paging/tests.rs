//! Drives a pager with a source of blank tiles.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;

use escarp_core::{Progress, PyramidId, Result, TileKey, no_wake};

use super::*;
use crate::{ImageTile, Texels};

const TILE: TileId = TileId { pyramid: PyramidId(0), key: TileKey { level: 0, x: 0, y: 0 } };
const WANTED: [WantedTile; 1] = [WantedTile { id: TILE, bytes: 5 }];
/// Only a broken pager waits this long.
const TIMEOUT: Duration = Duration::from_secs(180);

struct BlankTileSource {
    is_final: AtomicBool,
}

impl TileSource for BlankTileSource {
    fn id(&self) -> PyramidId {
        TILE.pyramid
    }

    fn is_final(&self, _: TileKey) -> bool {
        self.is_final.load(Relaxed)
    }

    fn load(&self, _: TileKey) -> Result<Tile> {
        Ok(Tile::Image { tile: ImageTile(Texels::filled([0; 4])), is_even: true })
    }
}

#[test]
fn an_oversized_tile_is_reported_and_not_requested_again() {
    let mut pager = Pager::new(10, no_wake());
    let sources = [Arc::new(BlankTileSource { is_final: true.into() }) as _];
    assert_eq!(pager.request(&WANTED, &sources).missing.len(), 1);
    let received = pager.receive(TIMEOUT, |_| 20, drop);
    assert_eq!((received.count, received.total()), (0, 1));
    let plan = pager.request(&WANTED, &sources);
    assert_eq!((plan.missing.len(), plan.refused), (0, 1));
}

#[test]
fn a_provisional_tile_is_requested_again_if_its_final_version_was_declined() {
    let mut pager = Pager::new(10, no_wake());
    let source = Arc::new(BlankTileSource { is_final: false.into() });
    let sources = [source.clone() as _];
    pager.request(&WANTED, &sources);
    assert_eq!(pager.receive(TIMEOUT, |_| 5, drop).count, 1);

    // The final version is larger, and the rest of the budget is reserved for a tile that no source supplies.
    source.is_final.store(true, Relaxed);
    let other = WantedTile { id: TileId { pyramid: PyramidId(1), ..TILE }, bytes: 5 };
    pager.request(&[WANTED[0], other], &sources);
    assert_eq!(pager.receive(TIMEOUT, |_| 8, drop).declined, 1);

    assert_eq!(pager.request(&WANTED, &sources).missing, [TILE]);
    assert_eq!(pager.receive(TIMEOUT, |_| 8, drop).count, 1);
    assert_eq!(pager.request(&WANTED, &sources).missing, []);
}

/// A source whose load waits to be cancelled. It sends `false` when the load starts, and `true` if it is cancelled.
struct SlowTileSource {
    id: PyramidId,
    sender: mpsc::Sender<bool>,
}

/// The pass that every [`SlowTileSource`] waits for.
const SHARED_PASS: PyramidId = PyramidId(99);

impl TileSource for SlowTileSource {
    fn id(&self) -> PyramidId {
        self.id
    }

    fn pass_ids(&self) -> Vec<PyramidId> {
        vec![SHARED_PASS]
    }

    fn is_final(&self, _: TileKey) -> bool {
        true
    }

    fn load(&self, _: TileKey) -> Result<Tile> {
        unreachable!("the pager calls load_with")
    }

    fn load_with(&self, _: TileKey, progress: &Progress) -> Result<Tile> {
        self.sender.send(false).unwrap();
        self.sender.send(progress.sleep(TIMEOUT).is_err()).unwrap();
        Err(Error::Cancelled)
    }
}

#[test]
fn dropping_the_pager_cancels_a_slow_load() {
    let (sender, is_cancelled) = mpsc::channel();
    let mut pager = Pager::<()>::new(10, no_wake());
    pager.request(&WANTED, &[Arc::new(SlowTileSource { id: TILE.pyramid, sender })]);
    assert_eq!(is_cancelled.recv_timeout(TIMEOUT), Ok(false));
    drop(pager);
    assert_eq!(is_cancelled.try_recv(), Ok(true));
}

#[test]
fn a_slow_load_is_cancelled_once_no_source_needs_its_pass() {
    let (sender, is_cancelled) = mpsc::channel();
    let mut pager = Pager::new(10, no_wake());
    pager.request(&WANTED, &[Arc::new(SlowTileSource { id: TILE.pyramid, sender: sender.clone() })]);
    assert_eq!(is_cancelled.recv_timeout(TIMEOUT), Ok(false));

    // A layer whose style changes gets a new source, which needs the same pass.
    pager.request(&[], &[Arc::new(SlowTileSource { id: PyramidId(1), sender })]);
    assert_eq!(pager.loader.in_flight_count(), 1);
    pager.request(&[], &[]);
    assert_eq!(is_cancelled.recv_timeout(TIMEOUT), Ok(true));

    // A cancelled tile has not failed, so it loads when it is wanted again.
    pager.request(&WANTED, &[Arc::new(BlankTileSource { is_final: true.into() })]);
    let received = pager.receive(TIMEOUT, |_| 5, drop);
    assert_eq!((received.count, received.failures), (1, Vec::new()));
}
