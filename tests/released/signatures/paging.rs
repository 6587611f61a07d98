//! The items of `escarp_data::paging` in release 0.1.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use escarp_data::Error;
use escarp_data::paging::{Pager, Plan, Pool, Received, Wake, Want, Windows};
use escarp_data::pyramid::{Coverage, HeightTile, Tile, TileId, TileSource};
use escarp_data::space::{Grid, TileKey};
use glam::DVec2;

const _: for<'s> fn(&'s Pager<HeightTile>) -> &'s Pool<HeightTile> = |value| &value.pool;
fn pager_new<T>(budget_bytes: usize, wake: Wake) -> Pager<T> {
    <Pager<T>>::new(budget_bytes, wake)
}
fn pager_give_way_to_frames<T>(this: &Pager<T>) {
    <Pager<T>>::give_way_to_frames(this)
}
fn pager_request<T>(this: &mut Pager<T>, wanted: &[Want], sources: &[Arc<dyn TileSource>]) -> Plan {
    <Pager<T>>::request(this, wanted, sources)
}
fn pager_receive<T>(
    this: &mut Pager<T>,
    patience: Duration,
    bytes: impl Fn(&Tile) -> usize,
    settle: impl FnMut(Tile) -> T,
) -> Received {
    <Pager<T>>::receive(this, patience, bytes, settle)
}
fn pager_receive_up_to<T>(
    this: &mut Pager<T>,
    most: usize,
    patience: Duration,
    bytes: impl Fn(&Tile) -> usize,
    settle: impl FnMut(Tile) -> T,
) -> Received {
    <Pager<T>>::receive_up_to(this, most, patience, bytes, settle)
}
implements!(Pager<HeightTile>: Send, Sync);

const _: fn(Vec<TileId>, usize) -> Plan = |missing, refused| Plan { missing, refused };
implements!(Plan: Clone, Debug, Default, Send, Sync);

fn pool_new<T>(budget_bytes: usize) -> Pool<T> {
    <Pool<T>>::new(budget_bytes)
}
fn pool_get<T>(this: &Pool<T>, id: TileId) -> Option<&T> {
    <Pool<T>>::get(this, id)
}
fn pool_used_bytes<T>(this: &Pool<T>) -> usize {
    <Pool<T>>::used_bytes(this)
}
fn pool_budget_bytes<T>(this: &Pool<T>) -> usize {
    <Pool<T>>::budget_bytes(this)
}
fn pool_tile_count<T>(this: &Pool<T>) -> usize {
    <Pool<T>>::tile_count(this)
}
fn pool_plan<T>(this: &mut Pool<T>, wanted: &[Want], is_outdated: impl Fn(TileId) -> bool) -> Plan {
    <Pool<T>>::plan(this, wanted, is_outdated)
}
fn pool_insert<T>(this: &mut Pool<T>, id: TileId, bytes: usize, make: impl FnOnce() -> T) -> bool {
    <Pool<T>>::insert(this, id, bytes, make)
}
fn pool_fail<T>(this: &mut Pool<T>, id: TileId) {
    <Pool<T>>::fail(this, id)
}
fn pool_forgive<T>(this: &mut Pool<T>) -> bool {
    <Pool<T>>::forgive(this)
}
implements!(Pool<HeightTile>: Send, Sync);

const _: fn(usize, usize, Vec<Error>) -> Received = |count, declined, failures| Received { count, declined, failures };
const _: fn(&Received) -> usize = Received::total;
implements!(Received: Default, Send, Sync);

const _: fn(Wake) -> Arc<dyn Fn() + Send + Sync> = |value| value;

const _: fn(TileId, usize) -> Want = |id, bytes| Want { id, bytes };
implements!(Want: Clone, Copy, Debug, Send, Sync);

const _: fn(&Grid, DVec2, DVec2, f64) -> Windows = Windows::new;
const _: fn(&Windows, TileKey) -> bool = Windows::contains;
fn windows_tiles(this: &Windows, coverage: &Coverage) -> impl Iterator<Item = TileKey> {
    Windows::tiles(this, coverage)
}
implements!(Windows: Clone, Copy, Debug, Default, Send, Sync);
