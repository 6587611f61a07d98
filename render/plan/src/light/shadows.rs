//! The constants that give every backend's shadows the same edges.

/// Half the angle of a shadow's soft edge, in radians. It covers the sun's own radius and the glare around the sun.
pub const PENUMBRA_HALF_ANGLE: f32 = 0.012;
/// A shadow's edge is also softened by this many cells, which hides the facets of the heightfield.
pub const SHADOW_SOFTNESS_CELLS: f32 = 0.14;
/// Over this last fraction of each level's range of distances, its light fades into that of the next coarser level.
pub const LEVEL_BLEND_FRACTION: f32 = 0.3;
