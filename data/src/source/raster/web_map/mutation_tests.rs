//! Passes seeded mutations of valid input through each parser of web maps. None may panic or give an unusable result.

use glam::UVec2;

use super::wms::WmsUrl;
use super::{expiry, tile_store, xml_answers};
use crate::driver;

/// Text that is likely to reach an edge case.
const FRAGMENTS: [&str; 14] =
    ["&", "=", "%", "%00", ",", "-", "0", "e308", "e-320", "nan", "99999999999999999999", "<", "</", "é"];

/// `count` copies of `original`, each with up to three bytes changed, runs deleted or fragments inserted.
fn mutations(original: &[u8], count: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..count).map(move |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = original.to_vec();
        for _ in 0..random.usize(1..=3) {
            let index = random.usize(..bytes.len());
            match random.u8(..3) {
                0 => bytes[index] = random.u8(..),
                1 => _ = bytes.drain(index..bytes.len().min(index + random.usize(..8))),
                _ => _ = bytes.splice(index..index, FRAGMENTS[random.usize(..FRAGMENTS.len())].bytes()),
            }
        }
        bytes
    })
}

#[test]
fn a_mutated_wms_url_is_refused_or_gives_valid_requests() {
    let queries = [
        "VERSION=1.3.0&CRS=EPSG%3A4326&BBOX=46.5,-123,47.5,-122&TILESIZE=300&MINRESOLUTION=0.001",
        "SRS=EPSG:3857&STYLES=a,b&BBOX=-1,-1,1,1&BBOXORDER=yxYX",
    ];
    let mut accepted_count = 0;
    for query in queries.into_iter().flat_map(|query| mutations(query.as_bytes(), 500)) {
        let url = format!("https://a.example/?SERVICE=WMS&LAYERS=a&{}", String::from_utf8_lossy(&query));
        let Ok((_, grid, request)) = WmsUrl::parse(&url).and_then(|url| url.describe(22)) else { continue };
        accepted_count += 1;
        for (pixel, level) in [(grid.size - 1, 0), (UVec2::ZERO, grid.coarsest_level())] {
            let tile_url = request.tile_url(&grid, grid.tile_at(pixel, level));
            let (_, bbox) = tile_url.rsplit_once("&BBOX=").unwrap();
            assert!(bbox.split(',').all(|number| number.parse().is_ok_and(f64::is_finite)), "{url}");
            assert!(!tile_url.contains(['\0', '\n', ' ', '#']), "{url}");
        }
    }
    assert!((100..1000).contains(&accepted_count), "{accepted_count}");
}

#[test]
fn mutated_xml_gives_a_short_exception_and_no_more_layers_than_it_had() {
    for xml in mutations(xml_answers::tests::CAPABILITIES.as_bytes(), 3000) {
        assert!(xml_answers::layer_names(&xml).len() <= 4);
    }
    for xml in mutations(b"<ServiceException code='a'>No &lt;such&gt;\nlayer</ServiceException>", 3000) {
        assert!(xml_answers::exception(&xml).is_none_or(|text| !text.contains('\n')));
    }
}

#[test]
fn mutated_headers_give_a_lifetime_of_at_most_thirty_days() {
    let headers =
        "Cache-Control: max-age=600\nAge: 5\nExpires: Thu, 01 Jan 1970 02:00:00 GMT\nDate: 1 Jan 1970 00:00 GMT";
    for headers in mutations(headers.as_bytes(), 3000) {
        assert!(expiry::tests::lifetime_s(&String::from_utf8_lossy(&headers)) <= Some(30 * 24 * 3600));
    }
}

#[test]
fn a_mutated_tile_is_refused_or_gives_four_bands() {
    driver::initialise();
    for file in mutations(&tile_store::tests::png(png::ColorType::Indexed, &[1], &[255, 40]), 1000) {
        assert!(driver::decode_rgba(&file).ok().is_none_or(|rgba| rgba.raster_count() == 4));
    }
}
