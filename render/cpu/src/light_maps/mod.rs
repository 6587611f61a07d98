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
mod lookup;
mod object_columns;
mod object_shadows;
mod occlusion;
mod radiance;
mod reader;
mod shadows;
mod tile_windows;

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use cache::{AnyMapCache, MapCache};
use casters::Casters;
use escarp_core::{Grid, PyramidId};
use escarp_plan::FramePlan;
use escarp_plan::light::Daylight;
use escarp_plan::materials::MaterialColors;
use escarp_tiles::TileId;
use glam::{DVec3, Vec2};
use grid::MAP_LENGTH;
pub use heights::has_height;
pub use reader::LightReader;
use rustc_hash::FxHashSet;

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

/// Everything that the maps depend on, apart from the tiles' contents and the objects.
struct MapInputs {
    terrain: HeightInputs,
    /// The direction of the sun, and the curvature of the body.
    shadows: (DVec3, f64),
    colors: ColorInputs,
    daylight: Arc<Daylight>,
}

#[derive(PartialEq)]
struct HeightInputs {
    grid: Grid,
    pyramid: PyramidId,
    exaggeration: f64,
}

#[derive(PartialEq)]
struct ColorInputs {
    imagery: Option<PyramidId>,
    materials: MaterialColors,
    has_materials: bool,
    has_color_bleeding: bool,
    snow_line: (f32, Vec2),
}

impl MapInputs {
    /// `None` if the frame is not lit.
    fn new(plan: &FramePlan) -> Option<Self> {
        let FramePlan { terrain, light, viewpoint, .. } = plan;
        Some(Self {
            terrain: HeightInputs {
                grid: terrain.grid,
                pyramid: terrain.pyramid,
                exaggeration: viewpoint.exaggeration,
            },
            shadows: (light.toward_sun, viewpoint.bend),
            colors: ColorInputs {
                imagery: light.imagery,
                materials: light.materials,
                has_materials: light.has_materials,
                has_color_bleeding: light.has_color_bleeding,
                snow_line: (light.snow_line_m, light.poleward),
            },
            daylight: light.daylight.clone()?,
        })
    }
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

    /// The caches, in an order in which a change that affects one also affects all later ones.
    fn caches(&mut self) -> [&mut dyn AnyMapCache; 7] {
        let Self { heights, distant_shadows, shadows, object_shadows, radiance, ambient, occlusion, .. } = self;
        [heights, distant_shadows, shadows, object_shadows, radiance, ambient, occlusion]
    }

    /// Marks the maps that are not right for this plan as outdated.
    pub fn prepare(&mut self, plan: &FramePlan) {
        const FIRST_SHADOW_CACHE: usize = 1;
        const FIRST_COLOR_CACHE: usize = 4;
        self.frame_number += 1;
        let is_quick = plan.quality.samples == 1;
        *self.allowance.get_mut() =
            if is_quick { (QUICK_MAPS_PER_THREAD * rayon::current_num_threads()) as isize } else { isize::MAX };
        let inputs = MapInputs::new(plan);
        let previous = self.inputs.take();
        match previous.zip(inputs.as_ref()).filter(|(previous, inputs)| previous.terrain == inputs.terrain) {
            None => self.caches().into_iter().for_each(AnyMapCache::clear),
            Some((previous, inputs)) if previous.shadows != inputs.shadows => {
                self.caches().into_iter().skip(FIRST_SHADOW_CACHE).for_each(|cache| cache.outdate(&|_, _| true));
            }
            Some((previous, inputs))
                if previous.colors != inputs.colors || !Arc::ptr_eq(&previous.daylight, &inputs.daylight) =>
            {
                self.caches().into_iter().skip(FIRST_COLOR_CACHE).for_each(|cache| cache.outdate(&|_, _| true));
            }
            Some(_) => {}
        }
        self.inputs = inputs;

        let new_tiles = std::mem::take(&mut self.new_tiles);
        for cache in self.caches().into_iter().filter(|_| !new_tiles.is_empty()) {
            cache.outdate(&|_, tiles| tiles.iter().any(|tile| new_tiles.contains(tile)));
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
