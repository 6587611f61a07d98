//! Reads one kind of light map for several packets, and blends between its levels.

use escarp_plan::light::LEVEL_BLEND_FRACTION;

use crate::light_maps::grid::{MapGrid, MapKey, MapPositions};
use crate::simd::*;

/// The points of some packets, and the values that are found for them.
pub struct MapLookup<S: Simd, const N: usize>(Vec<PacketLookup<S, N>>);

struct PacketLookup<S: Simd, const N: usize> {
    from_eye: Vector<S, 2>,
    level: Floats<S>,
    /// The lanes that need more maps, and the weight that those still have.
    is_wanted: Mask<S>,
    remaining: Floats<S>,
    sum: Vector<S, N>,
    /// The current level's weight and positions.
    weight: Floats<S>,
    positions: MapPositions<S>,
}

impl<S: Simd, const N: usize> MapLookup<S, N> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds a packet, whose points are to be read at a fractional `level`.
    #[inline(always)]
    pub fn push(&mut self, from_eye: Vector<S, 2>, level: Floats<S>, is_wanted: Mask<S>) {
        let (simd, one) = (level.simd, splat(level.simd, 1.0));
        let positions = MapPositions::origin(simd);
        self.0.push(PacketLookup {
            from_eye,
            level,
            is_wanted,
            remaining: one,
            sum: Vector::zero(simd),
            weight: one,
            positions,
        });
    }

    /// Reads every packet. Near the end of a level, its values fade into those of the next. `sample` is given a packet's
    /// index, and where it has no map, a coarser one takes its place.
    #[inline(always)]
    pub fn read(
        &mut self,
        simd: S,
        grid: &MapGrid,
        mut sample: impl FnMut(usize, MapKey, &GridPosition<S>) -> Option<Vector<S, N>>,
    ) {
        let mut finest = splat(simd, f32::MAX);
        for packet in &mut self.0 {
            packet.level = packet.level.max(grid.first_level as f32);
            finest = packet.is_wanted.select(finest.min(packet.level), finest);
        }
        for level in (finest.floor().reduce_min() as i32).max(grid.first_level)..=grid.last_level() {
            for packet in &mut self.0 {
                let share = (((level + 1) as f32 - packet.level) * LEVEL_BLEND_FRACTION.recip()).saturate();
                packet.weight = (packet.remaining * share).masked(packet.is_wanted);
                if packet.weight.simd_gt(0.0).any_true() {
                    packet.positions = grid.locate(level, packet.from_eye);
                }
            }
            let mut is_wanted = Mask::splat(simd, false);
            for (index, packet) in self.0.iter_mut().enumerate() {
                let mut pending = packet.weight.simd_gt(0.0);
                while let Some((key, lanes)) = packet.positions.take_map(&mut pending) {
                    if let Some(value) = sample(index, key, &packet.positions.in_map) {
                        packet.sum.set(lanes, value.mul_add(packet.weight, packet.sum));
                        packet.remaining -= packet.weight.masked(lanes);
                    }
                }
                is_wanted |= packet.is_wanted & packet.remaining.simd_gt(0.0);
            }
            if !is_wanted.any_true() {
                break;
            }
        }
    }

    /// A packet's values. `default` takes the weight for which no map was read.
    #[inline(always)]
    pub fn value(&self, index: usize, default: Vector<S, N>) -> Vector<S, N> {
        default.mul_add(self.0[index].remaining, self.0[index].sum)
    }
}
