//! Keeping the tiles that a view wants in memory, inside one budget.
//!
//! Each frame makes a fresh list of [`Want`]s, most needed first. The [`Pool`] admits as many as
//! fit, and worker threads load those that it lacks.

mod loader;
mod pool;
mod windows;

use std::sync::Arc;
use std::time::Duration;

use loader::{Arrival, Loader};
pub use pool::{Plan, Pool, Want};
use rustc_hash::FxHashSet;
pub use windows::Windows;

use crate::Error;
use crate::pyramid::{Tile, TileId, TileSource};

/// Called from a worker thread when there is something new to show.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// A [`Pool`] of tiles in their resident form `T`, and the threads that fill it.
pub struct Pager<T> {
    pub pool: Pool<T>,
    loader: Loader,
    stand_ins: FxHashSet<TileId>,
}

impl<T> Pager<T> {
    pub fn new(budget_bytes: usize, wake: Wake) -> Self {
        Self { pool: Pool::new(budget_bytes), loader: Loader::new(wake), stand_ins: FxHashSet::default() }
    }

    /// From here on, tiles load in the time that frames leave.
    pub fn give_way_to_frames(&self) {
        self.loader.give_way_to_frames();
    }

    /// Replaces all earlier requests. A stand-in is loaded again once its final form exists.
    pub fn request(&mut self, wanted: &[Want], sources: &[Arc<dyn TileSource>]) -> Plan {
        let source = |id: TileId| sources.iter().find(|source| source.id() == id.pyramid);
        self.stand_ins.retain(|&id| self.pool.get(id).is_some());
        let is_outdated = |id| self.stand_ins.contains(&id) && source(id).is_some_and(|source| source.is_final(id.key));
        let plan = self.pool.plan(wanted, is_outdated);
        self.loader.request(plan.missing.iter().filter_map(|&id| Some((id, source(id)?.clone()))));
        plan
    }

    /// Takes in what has been loaded, waiting up to `patience` for the first tile. `bytes` says what
    /// a tile will cost, and `settle` makes it resident once there is room.
    pub fn receive(
        &mut self,
        patience: Duration,
        bytes: impl Fn(&Tile) -> usize,
        settle: impl FnMut(Tile) -> T,
    ) -> Received {
        self.receive_up_to(usize::MAX, patience, bytes, settle)
    }

    /// The same, but leaves any tiles past the `most`th for the next time.
    pub fn receive_up_to(
        &mut self,
        most: usize,
        patience: Duration,
        bytes: impl Fn(&Tile) -> usize,
        mut settle: impl FnMut(Tile) -> T,
    ) -> Received {
        let mut received = Received::default();
        for Arrival { id, is_final, tile } in self.loader.collect(most, patience) {
            match tile {
                Ok(tile) => {
                    let is_taken = self.pool.insert(id, bytes(&tile), || settle(tile));
                    *if is_taken { &mut received.count } else { &mut received.declined } += 1;
                    if is_final {
                        self.stand_ins.remove(&id)
                    } else {
                        self.stand_ins.insert(id)
                    };
                }
                Err(error) => {
                    self.pool.fail(id);
                    received.failures.push(error);
                }
            }
        }
        received
    }
}

#[derive(Default)]
pub struct Received {
    /// How many tiles became resident.
    pub count: usize,
    /// How many proved too large for the room that was left. The next plan allows for them.
    pub declined: usize,
    pub failures: Vec<Error>,
}

impl Received {
    /// How many tiles are no longer awaited.
    pub fn total(&self) -> usize {
        self.count + self.declined + self.failures.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pyramid::{ImageTile, PyramidId, RasterTile};
    use crate::space::TileKey;

    struct Blanks;

    impl TileSource for Blanks {
        fn id(&self) -> PyramidId {
            PyramidId(0)
        }

        fn is_final(&self, _: TileKey) -> bool {
            true
        }

        fn load(&self, _: TileKey) -> crate::Result<Tile> {
            Ok(ImageTile::blank().into_tile())
        }
    }

    #[test]
    fn a_tile_that_proves_too_large_is_news_and_is_not_awaited_again() {
        let (mut pager, sources) = (Pager::new(10, Arc::new(|| ())), [Arc::new(Blanks) as _]);
        let wanted = [Want { id: TileId { pyramid: PyramidId(0), key: TileKey { level: 0, x: 0, y: 0 } }, bytes: 5 }];
        assert_eq!(pager.request(&wanted, &sources).missing.len(), 1);
        let received = pager.receive(Duration::from_secs(180), |_| 20, drop);
        assert_eq!((received.count, received.total()), (0, 1));
        let plan = pager.request(&wanted, &sources);
        assert_eq!((plan.missing.len(), plan.refused), (0, 1));
    }
}
