//! Light maps: small squares of light that depend on the scene and the sun, and not on the camera.
//!
//! A map is computed when a pixel first reads it, at a level whose samples are a few pixels apart on screen, and is kept
//! for later frames. Most maps need coarser ones, which are computed in the same way. All heights here are exaggerated.
//!
//! | Module | Each sample holds |
//! |---|---|
//! | `heights` | The terrain's height |
//! | `shadows` | How far the sun's ray clears the terrain |
//! | `radiance` | The light that leaves the terrain |
//! | `ambient` | The light that the terrain around bounces to it, and the fraction of the sky that it sees |
//! | `object_shadows` | The position along the sun's ray of the first object |
//! | `occlusion` | The light that the objects around bounce to the ground, and the fraction that they let through |

mod ambient;
mod cache;
mod casters;
mod grid;
mod heights;
mod inputs;
mod object_columns;
mod object_shadows;
mod occlusion;
mod radiance;
mod reader;
mod rings;
mod shadows;
mod tile_windows;

use std::sync::atomic::{AtomicIsize, Ordering};

use cache::{AnyMapCache, MapCache};
use casters::Casters;
use escarp_plan::FramePlan;
use escarp_tiles::TileId;
use grid::MAP_LENGTH;
pub use heights::has_height;
use inputs::{InputChange, MapInputs};
pub use reader::LightReader;
use rustc_hash::FxHashSet;

use crate::frame::is_quick;

/// A quick frame computes about this many maps of bounced light on each thread, and reads older or coarser ones in
/// place of the rest. Shadows are so cheap that they are always computed.
const QUICK_MAPS_PER_THREAD: usize = 8;

pub struct LightMaps {
    heights: MapCache<[f32; MAP_LENGTH]>,
    shadows: MapCache<shadows::ShadowMap>,
    distant_shadows: MapCache<shadows::DistantShadowMap>,
    radiance: MapCache<[u32; MAP_LENGTH]>,
    ambient: MapCache<[u32; MAP_LENGTH]>,
    object_shadows: MapCache<Option<object_shadows::ObjectShadowMap>>,
    occlusion: MapCache<Option<Box<[u32; MAP_LENGTH]>>>,
    pub casters: Casters,
    /// What the maps were computed from. `None` before the first lit frame.
    inputs: Option<MapInputs>,
    /// The tiles that have been loaded or replaced since the last lit frame.
    new_tiles: FxHashSet<TileId>,
    /// The number of maps of bounced light that this frame may still compute.
    allowance: AtomicIsize,
    frame_number: u64,
    budget_bytes: usize,
}

impl LightMaps {
    pub fn new(budget_bytes: usize) -> Self {
        Self {
            heights: MapCache::default(),
            shadows: MapCache::default(),
            distant_shadows: MapCache::default(),
            radiance: MapCache::default(),
            ambient: MapCache::default(),
            object_shadows: MapCache::default(),
            occlusion: MapCache::default(),
            casters: Casters::default(),
            inputs: None,
            new_tiles: FxHashSet::default(),
            allowance: AtomicIsize::new(0),
            frame_number: 0,
            budget_bytes,
        }
    }

    pub fn note_new_tiles(&mut self, tiles: impl Iterator<Item = TileId>) {
        if self.inputs.is_some() {
            self.new_tiles.extend(tiles);
        }
    }

    /// Each cache, with the least change that affects it.
    fn caches_and_changes(&mut self) -> [(&mut dyn AnyMapCache, InputChange); 7] {
        [
            (&mut self.heights, InputChange::Heights),
            (&mut self.shadows, InputChange::Shadows),
            (&mut self.distant_shadows, InputChange::Shadows),
            (&mut self.object_shadows, InputChange::Shadows),
            (&mut self.radiance, InputChange::Colors),
            (&mut self.ambient, InputChange::Colors),
            (&mut self.occlusion, InputChange::Colors),
        ]
    }

    fn caches(&mut self) -> [&mut dyn AnyMapCache; 7] {
        self.caches_and_changes().map(|(cache, _)| cache)
    }

    /// Marks the maps that are not right for this plan as outdated.
    pub fn prepare(&mut self, plan: &FramePlan) {
        self.frame_number += 1;
        *self.allowance.get_mut() =
            if is_quick(plan) { (QUICK_MAPS_PER_THREAD * rayon::current_num_threads()) as isize } else { isize::MAX };
        let previous = std::mem::replace(&mut self.inputs, MapInputs::new(plan));
        let both = self.inputs.as_ref().zip(previous.as_ref());
        let change = both.map_or(InputChange::Heights, |(inputs, previous)| inputs.change_from(previous));
        let new_tiles = std::mem::take(&mut self.new_tiles);
        for (cache, least_change) in self.caches_and_changes() {
            if change == InputChange::Heights {
                // The old maps may be of another place, so they cannot even stand in for the new.
                cache.clear();
            } else if change <= least_change {
                cache.outdate(&|_, _| true);
            } else if !new_tiles.is_empty() {
                cache.outdate(&|_, tiles| tiles.iter().any(|tile| new_tiles.contains(tile)));
            }
        }
        if let Some(changes) = self.casters.update(plan) {
            self.object_shadows.outdate(&|key, _| changes.are_in(&object_shadows::view(plan, key)));
            self.occlusion.outdate(&|key, _| changes.are_in(&occlusion::view(plan, key)));
        }
    }

    /// Once the maps exceed their budget, frees the least recently read until they fill three quarters of it. The maps
    /// of the last frame are kept in any case.
    pub fn evict(&mut self) {
        let Self { budget_bytes, frame_number, .. } = *self;
        if self.caches().iter_mut().map(|cache| cache.bytes()).sum::<usize>() <= budget_bytes {
            return;
        }
        let mut uses = Vec::new();
        self.caches().into_iter().for_each(|cache| cache.list_uses(&mut uses));
        uses.sort_unstable();
        let mut kept_bytes = 0;
        let newest_evicted = uses.iter().rev().find(|(_, bytes)| {
            kept_bytes += bytes;
            kept_bytes > budget_bytes / 4 * 3
        });
        let oldest_kept = newest_evicted.map_or(0, |(last_read, _)| frame_number.min(last_read + 1));
        self.caches().into_iter().for_each(|cache| cache.evict_before(oldest_kept));
    }

    /// Whether the frame has time for another map of bounced light.
    fn has_allowance(&self) -> bool {
        self.allowance.load(Ordering::Relaxed) > 0
    }

    fn spend_allowance(&self) {
        self.allowance.fetch_sub(1, Ordering::Relaxed);
    }
}
