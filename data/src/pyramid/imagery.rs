//! Reads a tile of imagery: all the input rasters that cover the tile, composited in order.

use escarp_core::{Result, TileKey};
use escarp_tiles::coding::{decode_image, pack_image, unpack_image};
use escarp_tiles::{ImageTile, TEXELS, Texels, Tile, blend_over};
use glam::DVec2;

use super::point_grid::PointGrid;
use super::raster::RasterTile;
use super::sources::Sources;
use super::warp::Warp;

impl RasterTile for ImageTile {
    fn read(sources: &Sources, key: TileKey) -> Result<Self> {
        read_image(sources, key, sources.texel_shift)
    }

    fn blank() -> Self {
        Self(Texels::filled([0; 4]))
    }

    fn absorb(&mut self, quadrant: usize, child: &Self) {
        self.0.merge_child(quadrant, &child.0);
    }

    fn finished(self) -> Self {
        self
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.values.as_flattened().to_vec()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let texels = bytes.as_chunks().0;
        (texels.len() == TEXELS * TEXELS).then(|| Self(Texels::new(texels.to_vec())))
    }

    fn pack(&self, _cell_m: f64) -> Vec<u8> {
        pack_image(self)
    }

    fn unpack(bytes: &[u8]) -> Option<Self> {
        unpack_image(bytes)
    }

    fn from_quality_layers(layers: &[&[u8]]) -> Option<Self> {
        decode_image(layers)
    }

    fn into_tile(self) -> Tile {
        Tile::Image { tile: self, is_even: false }
    }
}

/// Reads a tile directly from the sources, with its texels offset by `texel_shift` base cells.
pub(super) fn read_image(sources: &Sources, key: TileKey, texel_shift: DVec2) -> Result<ImageTile> {
    let mut points = PointGrid::texel_centers(key);
    points.origin += texel_shift;
    let mut composite: Option<Vec<[u8; 4]>> = None;
    for (input, is_sparse) in sources.inputs_for_tile(key, points) {
        let projected = &input.placed;
        let warp = Warp::new(projected, &sources.grid, points);
        let sampling = sources.sampling(&warp, is_sparse);
        let Some(patch) = projected.raster.read_colors(warp.source_rect(sampling.step), sampling)? else {
            continue;
        };
        let mut colors = warp.resample(&patch);
        let extent = projected.raster.pixel_rect().union(projected.terrain_rect);
        let edge_distances = warp.edge_distances(extent, 1.0).unwrap_or_default();
        for (index, (color, edge_distance)) in colors.iter_mut().zip(edge_distances).enumerate() {
            // Imagery that reaches the terrain's edge is extended past that edge, which would otherwise fade.
            let is_off_grid = !sources.grid.rect().contains(points.point(index % TEXELS, index / TEXELS));
            let coverage = (edge_distance + if is_off_grid { 2.0 } else { 0.5 }).clamp(0.0, 1.0);
            *color = with_opacity(*color, coverage);
        }
        if input.opacity < 1.0 {
            colors.iter_mut().for_each(|color| *color = with_opacity(*color, input.opacity as f32));
        }
        for (color, below) in colors.iter_mut().zip(composite.iter().flatten()) {
            *color = blend_over(*color, *below);
        }
        composite = Some(colors);
    }
    Ok(composite.map_or_else(ImageTile::blank, |colors| ImageTile(Texels::new(colors))))
}

/// Multiplies a premultiplied colour by an opacity from 0 to 1.
pub(super) fn with_opacity(color: [u8; 4], opacity: f32) -> [u8; 4] {
    color.map(|channel| (f32::from(channel) * opacity + 0.5) as u8)
}
