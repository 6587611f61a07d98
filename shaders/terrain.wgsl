// Blocks of terrain. Heights come ready from the CPU; normals and colours come per pixel from the
// atlas, so neither depends on the mesh.

override IS_MASKED = false;
override HAS_PHOTO = false;
override HAS_TAPS = false;
override HAS_WATER = false;
override HAS_PAINT = false;
override SHOWS_OVERLAY = false;

@group(0) @binding(1) var<storage> heights: array<f32>;

const BLOCK_SAMPLES = BLOCK_CELLS + 1u;

struct Block {
    // The north-west vertex on the lattice, the step to the next, and the block's place in `heights`.
    @location(0) lattice: vec4<i32>,
    // How many levels coarser the neighbour is to the north, east, south and west.
    @location(1) steps: vec4<u32>,
    // Texture coordinates at the corner, their change across a cell, and the layer or -1.
    @location(2) relief: vec4<f32>,
    @location(3) image: vec4<f32>,
    @location(4) water: vec4<f32>,
    @location(5) paint: vec4<f32>,
    // The level, and whether the block's tile is in a window.
    @location(6) overlay: vec2<i32>,
}

struct Fragment {
    @builtin(position) clip: vec4<f32>,
    // The place in the block, in cells; the true height; and the width of a cell.
    @location(0) place: vec4<f32>,
    @location(1) @interpolate(flat) relief: vec4<f32>,
    @location(2) @interpolate(flat) image: vec4<f32>,
    @location(3) @interpolate(flat) water: vec4<f32>,
    @location(4) @interpolate(flat) paint: vec4<f32>,
    @location(5) @interpolate(flat) overlay: vec2<i32>,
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
    let relative = relative_at(relative_of_lattice(block.lattice.xy + vec2<i32>(at) * block.lattice.z), height);
    let place = vec4(vec2<f32>(at), height, f32(block.lattice.z) * globals.vertex_unit_m);
    let clip = clip_of(relative);
    return Fragment(clip, place, block.relief, block.image, block.water, block.paint, block.overlay);
}

// A pixel's footprint, in cells: its long axis, and its width across that.
fn footprint(cell: vec2<f32>) -> vec3<f32> {
    let across = dpdx(cell);
    let down = dpdy(cell);
    let long = select(across, down, dot(down, down) > dot(across, across));
    return vec3(long, abs(across.x * down.y - across.y * down.x) / max(length(long), 1e-12));
}

fn texel(tile: vec4<f32>, cell: vec2<f32>, width: f32) -> vec4<f32> {
    let mip = clamp(log2(width * tile.z * TEXELS + 1e-6) + globals.mip_bias, 0.0, LAST_MIP);
    return textureSampleLevel(atlas, trilinear, tile.xy + cell * tile.z, i32(tile.w), mip);
}

// Anisotropic filtering, written out so that every adapter does the same, within the tile's border.
fn photo(tile: vec4<f32>, cell: vec2<f32>, pixel: vec3<f32>) -> vec4<f32> {
    let long = length(pixel.xy);
    let width = max(pixel.z, long / (globals.anisotropy * globals.taps));
    let taps = clamp(ceil(long / (width * globals.anisotropy) - 0.01), 1.0, globals.taps);
    let axis = pixel.xy * min(1.0, 2.0 * BORDER / (long * tile.z * TEXELS + 1e-6));
    var sum = vec4(0.0);
    for (var tap = 0.5; tap < taps; tap += 1.0) {
        sum += texel(tile, cell + axis * (tap / taps - 0.5), width);
    }
    return sum / taps;
}

@fragment
fn fragment(in: Fragment) -> GBuffer {
    let cell = in.place.xy;
    let pixel = footprint(cell);
    let width = max(pixel.z, length(pixel.xy) / globals.anisotropy);
    let relief = texel(in.relief, cell, width);
    var color = vec4(0.0);
    if HAS_PHOTO {
        if !HAS_TAPS {
            color = texel(in.image, cell, width) * f32(in.image.w >= 0.0);
        } else if in.image.w >= 0.0 {
            color = photo(in.image, cell, pixel);
        }
    }
    if HAS_PAINT {
        let paint = texel(in.paint, cell, width) * f32(in.paint.w >= 0.0);
        color = paint + (1.0 - paint.a) * color;
    }
    var water = 0.0;
    if HAS_WATER {
        // A magnified shore is sharpened back to a pixel's width.
        let sharpness = max(1.0, 1.0 / (width * in.water.z * TEXELS + 1e-3));
        water = saturate((texel(in.water, cell, width).a - 0.5) * sharpness + 0.5) * f32(in.water.w >= 0.0);
    }
    if SHOWS_OVERLAY {
        let plain = color.rgb + (1.0 - color.a) * elevation_color(in.place.z);
        color = vec4(with_overlay(plain, cell, in.relief.xy + cell * in.relief.z, in.overlay.x, in.overlay.y != 0), 1.0);
    }
    if IS_MASKED {
        if relief.z < 0.5 {
            discard;
        }
    }
    return g_buffer(color, relief_normal(relief), GROUND, ground_data(water, in.place.w / (in.image.z * TEXELS + 1e-9), relief.w));
}
