//! Types of release 0.1 that have no exported name, but that a program reaches through exported fields and methods.

use std::sync::Arc;

use escarp_data::objects::Mesh;
use escarp_data::pyramid::{Coverage, ImageTile, Laid, Pyramid};
use escarp_data::source::{Findings, Model, Mosaic, Position, Raster, Stamps};
use escarp_data::space::{Grid, Rect};
use escarp_render::Viewpoint;
use glam::{DAffine3, DVec2, DVec3};

fn pyramid_sources(pyramid: &Pyramid<ImageTile>) -> (&Grid, &Coverage, &DVec2, &Vec<Laid>) {
    let sources = &pyramid.sources;
    (&sources.grid, &sources.coverage, &sources.texel_shift, &sources.laid)
}

fn model_piece(model: &Model) -> (&Arc<Mesh>, &DAffine3, &[u8; 3], &Arc<str>) {
    let piece = &model.pieces[0];
    (&piece.mesh, &piece.model_from_mesh, &piece.tint, &piece.layer)
}

fn mosaic_fields(mosaic: Mosaic) -> (Vec<Arc<Raster>>, Position, Findings, Stamps) {
    let Mosaic { rasters, position, traits, findings, stamps } = mosaic;
    let _: (usize, Vec<usize>) = (traits.band_count, traits.bands);
    let _: (Option<[f32; 2]>, Option<String>) = (traits.stretch, traits.attribution);
    (rasters, position, findings, stamps)
}

fn viewpoint_extent(viewpoint: &Viewpoint, area: Rect) -> (DVec3, DVec3, Rect, f64, bool) {
    let extent = viewpoint.extent(area, 0.0_f32, 1.0_f32);
    (extent.min, extent.max, extent.area(), extent.distance(), viewpoint.frustum(0.0_f64).meets(&extent))
}
