// The constants that the shaders take from Rust. The translated code reads each from `constants` in `src/shaders.rs`.

// WGSL needs the lengths of arrays at once. `src/shaders.rs` checks these two.
const MATERIAL_COUNT = 5u;
const BAND_COUNT = 7u;

var<private> BAND_PERIOD: f32;
var<private> BAND_RATIO: f32;
var<private> IMPOSTOR_HALF_WIDTH: f32;
var<private> IMPOSTOR_TEXELS: f32;
var<private> IMPOSTOR_VIEWS: f32;
var<private> MAX_DETAIL_SLOPE: f32;
var<private> MIE_HEIGHT_M: f32;
var<private> MIE_PER_M: f32;
var<private> NEAR_M: f32;
var<private> RAYLEIGH_HEIGHT_M: f32;
var<private> SLOPE_SOFTNESS: f32;
var<private> TILE_BORDER: f32;
var<private> TILE_TEXELS: f32;
var<private> RAYLEIGH_PER_M: vec3<f32>;
var<private> SKY_TABLE_SIZE: vec2<f32>;
var<private> BLOCK_CELLS: u32;
var<private> TILE_CELLS: u32;
var<private> PRESET_HILLSHADE: u32;
var<private> GRASS: u32;
var<private> SOIL: u32;
var<private> SCREE: u32;
var<private> ROCK: u32;
var<private> SNOW: u32;
