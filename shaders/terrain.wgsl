// Blocks of terrain. Heights come ready from the CPU; normals and colours come per pixel from the
// atlas, so neither depends on the mesh.

override IS_MASKED = false;
override SHOWS_OVERLAY = false;

@group(0) @binding(1) var<storage> heights: array<f32>;
@group(0) @binding(2) var atlas: texture_2d_array<f32>;
@group(0) @binding(3) var trilinear: sampler;

const BLOCK_SAMPLES = BLOCK_CELLS + 1u;

struct Block {
    // The north-west vertex on the lattice, the step to the next, and the block's place in `heights`.
    @location(0) lattice: vec4<i32>,
    // How many levels coarser the neighbour is to the north, east, south and west.
    @location(1) steps: vec4<u32>,
    // Texture coordinates at the corner, their change across a cell, and the layer or -1.
    @location(2) relief: vec4<f32>,
    @location(3) image: vec4<f32>,
    // The level, and whether the block's tile is in a window.
    @location(4) overlay: vec2<i32>,
}

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    // The place in the block, in cells, and the true height.
    @location(0) place: vec3<f32>,
    @location(1) @interpolate(flat) relief: vec4<f32>,
    @location(2) @interpolate(flat) image: vec4<f32>,
    @location(3) @interpolate(flat) overlay: vec2<i32>,
}

// Moves a vertex on a side onto the nearest one that the coarser neighbour has too.
fn collapsed(at: vec2<u32>, steps: vec4<u32>) -> vec2<u32> {
    let first = select(vec2(0u), steps.xw, at.yx == vec2(0u));
    let step = select(first, steps.zy, at.yx == vec2(BLOCK_CELLS));
    return ((at + ((vec2(1u) << step) >> vec2(1u))) >> step) << step;
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, block: Block) -> Fragment {
    let at = collapsed(vec2(index % BLOCK_SAMPLES, index / BLOCK_SAMPLES), block.steps);
    let height = heights[(u32(block.lattice.w) * BLOCK_SAMPLES + at.y) * BLOCK_SAMPLES + at.x];
    let from_anchor = block.lattice.xy + vec2<i32>(at) * block.lattice.z - globals.anchor;
    let level = vec2<f32>(from_anchor) * vec2(1.0, -1.0) * globals.vertex_unit_m + globals.anchor_from_eye;
    let rise = (height - globals.eye_height.x - globals.eye_height.y) * globals.exaggeration;
    let relative = vec4(level, rise - globals.bend * dot(level, level), 1.0);
    let place = vec3(vec2<f32>(at), height);
    return Fragment(globals.clip_from_relative * relative, place, block.relief, block.image, block.overlay);
}

// The width, in cells, of the filter that suits this pixel's footprint.
fn filter_width(cell: vec2<f32>) -> f32 {
    let across = dpdx(cell);
    let down = dpdy(cell);
    let long = sqrt(max(dot(across, across), dot(down, down)));
    let short = abs(across.x * down.y - across.y * down.x) / max(long, 1e-12);
    return max(short, long / globals.anisotropy);
}

fn texel(tile: vec4<f32>, cell: vec2<f32>, width: f32) -> vec4<f32> {
    let mip = clamp(log2(width * tile.z * TEXELS + 1e-6) + globals.mip_bias, 0.0, LAST_MIP);
    return textureSampleLevel(atlas, trilinear, tile.xy + cell * tile.z, i32(tile.w), mip);
}

@fragment
fn fragment(in: Fragment) -> GBuffer {
    let cell = in.place.xy;
    let width = filter_width(cell);
    let relief = texel(in.relief, cell, width);
    let stored = (relief.xy * 255.0 - 128.0) / 127.0;
    let slope = SLOPE_SOFTNESS * stored / max(1.0 - abs(stored), vec2(0.004));
    let normal = normalize(vec3(-slope * globals.exaggeration, 1.0));

    var photo = vec4(0.0);
    if in.image.w >= 0.0 {
        photo = texel(in.image, cell, width);
    }
    var color = photo.rgb + (1.0 - photo.a) * elevation_color(in.place.z);
    if SHOWS_OVERLAY {
        color = with_overlay(color, cell, in.relief.xy + cell * in.relief.z, in.overlay.x, in.overlay.y != 0);
    }
    if IS_MASKED {
        if relief.z < 0.5 {
            discard;
        }
    }
    return g_buffer(color, photo.a, normal, GROUND_ID);
}
