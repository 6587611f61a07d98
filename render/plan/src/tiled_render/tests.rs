//! Tests of tiled rendering, on a fake site and a fake backend.

use std::sync::atomic::Ordering::Relaxed;

use escarp_core::Error;
use escarp_scene::Preset;
use glam::DVec2;

use super::*;
use crate::frame_request::LIGHT_FILTER_RADIUS_PX;
use crate::residency::{HEIGHT_TILE_BYTES, IMAGE_TILE_BYTES};
use crate::testing::{FakeBackend, FakeSite, pixel_color};
use crate::{BackendLimits, BeginOutcome};

const ONE_SAMPLE: TiledOptions = TiledOptions { samples: 1, tile_px: 2048, has_clear_sky: false, has_depths: false };

fn with_render<T>(
    renderer: &mut FrameRenderer,
    site: &FakeSite,
    options: TiledOptions,
    work: impl FnOnce(&mut TiledRender) -> T,
) -> T {
    let progress = Progress::default();
    work(&mut TiledRender::new(renderer, &site.content, &site.document, &site.view, 1.0, options, &progress))
}

fn draw_bands(render: &mut TiledRender, viewpoint: Viewpoint) -> Result<Vec<ImageBand>, RenderError> {
    let mut bands = Vec::new();
    render.draw::<RenderError>(viewpoint, &LabelLayout::default(), |band| {
        bands.push(band);
        Ok(())
    })?;
    Ok(bands)
}

/// A view from the middle of the site.
fn viewpoint(site: &FakeSite, altitude_m: f64, size: [u32; 2]) -> Viewpoint {
    site.viewpoint(DVec2::splat(512.0), altitude_m, size.into())
}

fn pixels(PixelRegion { corner, size }: PixelRegion) -> impl Iterator<Item = IVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| corner + UVec2::new(x, y).as_ivec2()))
}

fn assert_every_pixel_is_in_place(bands: &[ImageBand], region: PixelRegion, alpha: u8) {
    let colors = bands.iter().flat_map(|band| band.colors.iter().copied());
    assert!(colors.eq(pixels(region).map(|pixel| pixel_color(pixel, alpha))));
}

#[test]
fn overlapping_regions_are_joined_with_every_colour_and_depth_in_its_place() {
    let site = FakeSite::new();
    let mut renderer = FakeBackend::large_budget_renderer();
    let mut viewpoint = viewpoint(&site, 20_000.0, [301, 173]);
    viewpoint.piece = PixelRegion { corner: IVec2::new(7, 3), size: UVec2::new(290, 161) };
    let options = TiledOptions { samples: 2, tile_px: 64, has_clear_sky: true, has_depths: true };
    let bands = with_render(&mut renderer, &site, options, |render| {
        render.progress.begin(2 * 2 * 290 * 161);
        let bands = draw_bands(render, viewpoint).unwrap();
        assert_eq!(render.progress.fraction_done(), 0.5);
        bands
    });
    assert_eq!(bands.len(), 3);
    assert_every_pixel_is_in_place(&bands, viewpoint.piece, 0);
    let depths = bands.iter().flat_map(|band| band.depths.iter().copied());
    assert!(depths.eq(pixels(viewpoint.piece).map(|pixel| (pixel.x + 1000 * pixel.y) as f32)));
    for samples in renderer.backend.frames.chunks(2) {
        let (_, region) = samples[0];
        assert_eq!(samples, [0, 1].map(|sample| (FrameStep::Sample(sample), region)));
        assert!(region.corner % 2 == IVec2::ZERO && region.size.max_element() <= 64 + 2 * LIGHT_FILTER_RADIUS_PX + 1);
    }
    assert!(renderer.backend.targets.is_empty());
}

#[test]
fn a_region_whose_tiles_exceed_the_budget_is_split() {
    let site = FakeSite::new();
    let viewpoint = viewpoint(&site, 5000.0, [900, 600]);
    let frame_counts = [1 << 30, 10 * (HEIGHT_TILE_BYTES + IMAGE_TILE_BYTES)].map(|tile_bytes| {
        let mut renderer = FakeBackend::renderer(BackendLimits::new(tile_bytes));
        let bands = with_render(&mut renderer, &site, ONE_SAMPLE, |render| draw_bands(render, viewpoint)).unwrap();
        assert_every_pixel_is_in_place(&bands, viewpoint.piece, 255);
        renderer.backend.frames.len()
    });
    assert!(frame_counts[0] == 1 && frame_counts[1] > 1, "{frame_counts:?}");
}

#[test]
fn a_budget_that_holds_no_region_is_an_error() {
    let site = FakeSite::new();
    let mut renderer = FakeBackend::renderer(BackendLimits::new(HEIGHT_TILE_BYTES));
    let viewpoint = viewpoint(&site, 5000.0, [100, 60]);
    with_render(&mut renderer, &site, ONE_SAMPLE, |render| {
        assert!(matches!(render.place_labels(viewpoint), Err(RenderError::OverBudget)));
        assert!(matches!(draw_bands(render, viewpoint), Err(RenderError::OverBudget)));
    });
}

#[test]
fn a_tile_size_of_zero_draws_the_smallest_regions() {
    let site = FakeSite::new();
    let viewpoint = viewpoint(&site, 20_000.0, [64, 40]);
    let options = TiledOptions { tile_px: 0, ..ONE_SAMPLE };
    let bands =
        with_render(&mut FakeBackend::large_budget_renderer(), &site, options, |render| draw_bands(render, viewpoint));
    assert_every_pixel_is_in_place(&bands.unwrap(), viewpoint.piece, 255);
}

#[test]
fn an_image_or_a_region_with_no_pixels_is_empty() {
    let mut site = FakeSite::new();
    site.document.look.preset = Preset::Natural;
    let mut renderer = FakeBackend::large_budget_renderer();
    for size in [[0, 40], [64, 0], [0, 0]] {
        let mut cropped = viewpoint(&site, 20_000.0, [64, 40]);
        cropped.piece.size = size.into();
        with_render(&mut renderer, &site, ONE_SAMPLE, |render| {
            assert!(draw_bands(render, cropped).unwrap().is_empty());
            assert!(render.render_image(viewpoint(&site, 20_000.0, size)).unwrap().colors.is_empty());
        });
    }
}

#[test]
fn light_converges_from_nothing_unless_it_continues_from_a_nearby_view() {
    let mut site = FakeSite::new();
    site.document.look.preset = Preset::Natural;
    site.document.look.detail = 0.0;
    let viewpoint = viewpoint(&site, 20_000.0, [64, 40]);
    let mut renderer = FakeBackend::large_budget_renderer();
    for (is_incremental, update_count) in [(false, Quality::CONVERGENCE_FRAMES), (true, INCREMENTAL_FRAMES)] {
        with_render(&mut renderer, &site, ONE_SAMPLE, |render| render.converge_light(viewpoint, is_incremental))
            .unwrap();
        let steps = renderer.backend.frames.drain(..).map(|(step, _)| step);
        assert!(steps.eq([FrameStep::Spread].into_iter().chain((0..update_count).map(|_| FrameStep::Settle))));
        assert_eq!(renderer.backend.discard_count, 1);
    }
}

#[test]
fn failures_and_cancellation_end_the_render_and_leave_no_target() {
    let site = FakeSite::new();
    let viewpoint = viewpoint(&site, 20_000.0, [64, 40]);
    let mut renderer = FakeBackend::large_budget_renderer();
    renderer.backend.outcome = BeginOutcome::BegunWithoutObjects;
    with_render(&mut renderer, &site, ONE_SAMPLE, |render| {
        assert!(matches!(draw_bands(render, viewpoint), Err(RenderError::TooManyObjects)));
        render.progress.cancel();
        assert!(matches!(draw_bands(render, viewpoint), Err(RenderError::Data(Error::Cancelled))));
    });
    assert!(renderer.backend.targets.is_empty());

    site.heights.is_failing.store(true, Relaxed);
    let bands = with_render(&mut FakeBackend::large_budget_renderer(), &site, ONE_SAMPLE, |render| {
        draw_bands(render, viewpoint)
    });
    assert!(matches!(bands, Err(RenderError::Data(Error::NoElevation))));
}

#[test]
fn a_region_that_is_too_small_to_split_is_drawn_with_the_detail_that_fits() {
    let site = FakeSite::new();
    let viewpoint = viewpoint(&site, 300.0, [64, 40]);
    let has_lowered_detail = [1 << 30, 2 * (HEIGHT_TILE_BYTES + IMAGE_TILE_BYTES)].map(|tile_bytes| {
        let mut renderer = FakeBackend::renderer(BackendLimits::new(tile_bytes));
        let bands = with_render(&mut renderer, &site, ONE_SAMPLE, |render| {
            render.place_labels(viewpoint).and_then(|_| draw_bands(render, viewpoint))
        });
        assert_every_pixel_is_in_place(&bands.unwrap(), viewpoint.piece, 255);
        renderer.has_lowered_detail
    });
    assert_eq!(has_lowered_detail, [false, true]);
}
