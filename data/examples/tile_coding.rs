//! Measures the progressive coding of tiles: `tile_coding DEM [IMAGE]`.
//!
//! For the leaves and for some merged levels, it prints the size of the shortest prefix that is within each tolerance,
//! and how fast one core decodes that prefix. Sizes include the head that a server sends with the layers.

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use escarp_core::{Progress, TileKey};
use escarp_data::kinds::discover_layers;
use escarp_data::pyramid::{BORDER, Cache, Coverage, ImageTile, TEXELS, Texels};
use escarp_data::site::{LoadRequest, LoadedLayers, Site};
use escarp_scene::{Author, Document};
use escarp_tiles::coding::{CodingError, QualityLayer, decode_heights, decode_image, encode_image};

type ExampleResult<T> = Result<T, Box<dyn Error>>;

/// The levels that are measured, counted from the leaves.
const LEVELS: [i32; 2] = [0, 2];
/// A level with more tiles is measured on this many, spread evenly.
const MAX_TILES: usize = 16;
/// A head has its count of layers and its hash, and then this much for each layer.
const HEAD_BYTES: usize = 17;
const HEAD_BYTES_PER_LAYER: usize = 28;
/// A view stops at about this error of its texels.
const VIEW_RMS: f32 = 3.0;

fn main() -> ExampleResult<()> {
    let files: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    if files.is_empty() {
        return Err("usage: tile_coding DEM [IMAGE]".into());
    }
    let progress = Progress::default();
    let cache = Cache::of_user();
    let mut document = Document::default();
    document.draft(Author::LOCAL).add_layers(discover_layers(&files, &cache, &progress)?);
    let loaded = LoadedLayers::load(LoadRequest::new(&document, &cache), &progress)?;
    let site = loaded.site.ok_or("the files did not open")?;
    for level in LEVELS {
        measure_heights(&site, level)?;
        measure_imagery(&site, level)?;
    }
    Ok(())
}

fn measure_heights(site: &Site, level: i32) -> ExampleResult<()> {
    site.heights.prepare()?;
    let mut tiles = Vec::new();
    let mut cell_m = 0.0;
    for key in chosen_tiles(site.heights.coverage(), level) {
        let (tile, reading_secs) = fastest(|| site.heights.tile(key));
        let (layers, secs) = fastest(|| site.heights.encode(key));
        tiles.push(CodedTile {
            layers: layers?,
            cells: cells_with_data(&tile?.relief, 2),
            encoding_secs: secs - reading_secs,
        });
        cell_m = (site.grid.cell_m * key.cell()) as f32;
    }
    let within = |max| CodingError { max, ..CodingError::ANY };
    let tolerances = [
        ("first layer", CodingError::ANY),
        ("50 cm", within(0.5)),
        ("5 cm", within(0.05)),
        ("5 mm", within(0.005)),
        ("a view", CodingError { max: cell_m / 4.0, texel_rms: VIEW_RMS }),
        ("exact", CodingError::EXACT),
    ];
    report(&format!("heights, {level} levels above the leaves"), &tiles, &tolerances, decode_heights)
}

fn measure_imagery(site: &Site, level: i32) -> ExampleResult<()> {
    let Some(imagery) = &site.imagery else { return Ok(()) };
    imagery.prepare()?;
    let mut tiles = Vec::new();
    // The bytes of each whole, opaque tile as a JPEG file, and those of the layers with the same error.
    let mut comparisons = Vec::new();
    for key in chosen_tiles(imagery.coverage(), level) {
        let tile = imagery.tile(key)?;
        let (layers, encoding_secs) = fastest(|| encode_image(&tile));
        if tile.0.values.iter().all(|texel| texel[3] == u8::MAX) {
            let (jpeg_bytes, jpeg_rms) = as_jpeg(&tile)?;
            comparisons.push((jpeg_bytes as f64, bytes_at_rms(&layers, jpeg_rms)));
        }
        tiles.push(CodedTile { layers, cells: cells_with_data(&tile.0, 3), encoding_secs });
    }
    let for_a_view = CodingError { texel_rms: VIEW_RMS, ..CodingError::ANY };
    let tolerances = [("first layer", CodingError::ANY), ("a view", for_a_view), ("exact", CodingError::EXACT)];
    report(&format!("imagery, {level} levels above the leaves"), &tiles, &tolerances, decode_image)?;
    if !comparisons.is_empty() {
        let (jpeg_bytes, bytes): (Vec<_>, Vec<_>) = comparisons.into_iter().unzip();
        let ratio = bytes.iter().sum::<f64>() / jpeg_bytes.iter().sum::<f64>();
        println!("  {ratio:.2} times the size of JPEG at quality 75, for the same RMS error");
    }
    Ok(())
}

struct CodedTile {
    layers: Vec<QualityLayer>,
    /// The number of the tile's own cells that have data.
    cells: usize,
    encoding_secs: f64,
}

fn chosen_tiles(coverage: &Coverage, level: i32) -> Vec<TileKey> {
    let ancestors = coverage.leaves().into_iter().map(|leaf| leaf.ancestor(leaf.level + level));
    let mut keys: Vec<_> = ancestors.filter(|key| key.level <= coverage.root.level).collect();
    keys.sort();
    keys.dedup();
    // An even stride could fall on one column of tiles.
    let stride = keys.len().div_ceil(MAX_TILES) | 1;
    keys.into_iter().step_by(stride).collect()
}

fn cells_with_data(texels: &Texels, channel: usize) -> usize {
    let own = BORDER..TEXELS - BORDER;
    own.clone().flat_map(|y| &texels.values[y * TEXELS..][own.clone()]).filter(|texel| texel[channel] > 0).count()
}

/// The result of `work`, and the least time in seconds that it takes in a few runs.
fn fastest<T>(work: impl Fn() -> T) -> (T, f64) {
    let timed = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (work(), (0..5).map(timed).fold(f64::INFINITY, f64::min))
}

/// The size of the head and of the first `count` layers.
fn prefix_bytes(layers: &[QualityLayer], count: usize) -> f64 {
    let bytes: usize = layers[..count].iter().map(|layer| layer.bytes.len()).sum();
    (HEAD_BYTES + HEAD_BYTES_PER_LAYER * layers.len() + bytes) as f64
}

fn count_within(layers: &[QualityLayer], tolerance: CodingError) -> usize {
    1 + layers.iter().take_while(|layer| !layer.error.is_within(tolerance)).count()
}

fn report<T>(
    title: &str,
    tiles: &[CodedTile],
    tolerances: &[(&str, CodingError)],
    decode: fn(&[&[u8]]) -> Option<T>,
) -> ExampleResult<()> {
    if tiles.is_empty() {
        return Ok(());
    }
    let ms_per_tile = |secs: f64| 1000.0 * secs / tiles.len() as f64;
    let encoding_ms = ms_per_tile(tiles.iter().map(|tile| tile.encoding_secs).sum());
    println!("{title}: {} tiles, each encoded in {encoding_ms:.1} ms", tiles.len());
    for &(name, tolerance) in tolerances {
        let mut bits = 0.0;
        let mut secs = 0.0;
        for CodedTile { layers, .. } in tiles {
            let prefix: Vec<_> =
                layers[..count_within(layers, tolerance)].iter().map(|layer| &layer.bytes[..]).collect();
            let (decoded, tile_secs) = fastest(|| decode(&prefix));
            decoded.ok_or("a tile did not decode")?;
            bits += 8.0 * prefix_bytes(layers, prefix.len());
            secs += tile_secs;
        }
        let bits_per_cell = bits / tiles.iter().map(|tile| tile.cells).sum::<usize>() as f64;
        let speed = format!("{:5.2} ms a tile, {:3.0} Mbit/s", ms_per_tile(secs), bits / secs / 1e6);
        println!("  {name:12} {bits_per_cell:6.2} bits a sample, decoded in {speed}");
    }
    Ok(())
}

/// The size and the RMS error of a tile as a JPEG file.
fn as_jpeg(tile: &ImageTile) -> ExampleResult<(usize, f32)> {
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 75);
    encoder.set_optimized_huffman_tables(true);
    encoder.encode(tile.0.values.as_flattened(), TEXELS as u16, TEXELS as u16, jpeg_encoder::ColorType::Rgba)?;
    let decoded = image::load_from_memory(&file)?.into_rgb8();
    let colors = tile.0.values.iter().flat_map(|texel| &texel[..3]);
    let squares: f64 = decoded.iter().zip(colors).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
    Ok((file.len(), (squares / decoded.len() as f64).sqrt() as f32))
}

/// The size at which the layers would have the error `rms`, interpolated between the two prefixes around it.
fn bytes_at_rms(layers: &[QualityLayer], rms: f32) -> f64 {
    let count = count_within(layers, CodingError { texel_rms: rms, ..CodingError::ANY });
    let [.., before, after] = &layers[..count] else { return prefix_bytes(layers, count) };
    let surplus = (rms - after.error.texel_rms) / (before.error.texel_rms - after.error.texel_rms);
    prefix_bytes(layers, count) - f64::from(surplus) * after.bytes.len() as f64
}
