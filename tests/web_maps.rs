//! XYZ tiles and WMS, from servers that draw each tile as the specifications say.

use gdal::spatial_ref::{AxisMappingStrategy, CoordTransform, SpatialRef};
use glam::{DVec2, UVec2, Vec2Swizzles};

use crate::mock_server::{Answer, MockServer};
use crate::test_dir::{CENTER, SquareGrid, TestDir, TestImage, UNLIT, UTM_EPSG};

const RED: [u8; 3] = [200, 0, 0];
const GREEN: [u8; 3] = [0, 150, 0];
const BLUE: [u8; 3] = [0, 0, 200];
/// A web map's layer is named after its host.
const MAX_ZOOM: &str = r#"layers."127.0.0.1".max_zoom"#;
const WORLD_M: f64 = 40_075_016.685_578_49;

/// A PNG image of `size`. `color_at` gets each pixel's centre as fractions of the size, from the top left.
fn png(size: UVec2, color_at: impl Fn(DVec2) -> [u8; 4]) -> Answer {
    let pixels = (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y)));
    let colors: Vec<_> = pixels.map(|pixel| color_at((pixel.as_dvec2() + 0.5) / size.as_dvec2())).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.x, size.y);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    encoder.write_header().unwrap().write_image_data(colors.as_flattened()).unwrap();
    Answer::ok(bytes)
}

fn plain_tile([red, green, blue]: [u8; 3]) -> Answer {
    png(UVec2::splat(256), |_| [red, green, blue, 255])
}

/// The map that the servers draw: red to the west of a point, green to its north-east, and blue to its south-east.
fn map_color(offset: DVec2) -> [u8; 4] {
    let [red, green, blue] = [[BLUE, GREEN][usize::from(offset.y > 0.0)], RED][usize::from(offset.x < 0.0)];
    [red, green, blue, 255]
}

/// Asserts that the map's three colours meet within 10 m of an offset from [`CENTER`].
#[track_caller]
fn assert_map_at(image: &TestImage, at: DVec2, context: &str) {
    let colors = [(-10.0, 0.0), (10.0, 10.0), (10.0, -10.0)].map(|(x, y)| image.color_at(at.x + x, at.y + y));
    assert_eq!(colors, [RED, GREEN, BLUE], "{context}");
}

/// The coordinates, x first, of an offset from [`CENTER`] in another CRS.
fn in_crs(code: &str, offset: DVec2) -> DVec2 {
    let [from, to] = [&format!("EPSG:{UTM_EPSG}"), code].map(|code| {
        let mut crs = SpatialRef::from_definition(code).unwrap();
        crs.set_axis_mapping_strategy(AxisMappingStrategy::TraditionalGisOrder);
        crs
    });
    let [mut x, mut y] = (CENTER + offset).to_array().map(|value| [value]);
    CoordTransform::new(&from, &to).unwrap().transform_coords(&mut x, &mut y, &mut []).unwrap();
    DVec2::new(x[0], y[0])
}

/// The zoom level and the index of the tile that a path names.
fn parse_tile(path: &str) -> (u32, UVec2) {
    let numbers: Vec<u32> = path.split(['/', '.']).filter_map(|part| part.parse().ok()).collect();
    (numbers[0], UVec2::new(numbers[1], numbers[2]))
}

/// The zoom levels that were requested since the last call, without repeats.
fn requested_zooms(server: &MockServer) -> Vec<u32> {
    let zooms = server.take_requests().into_iter().map(|request| parse_tile(request.split(' ').nth(1).unwrap()).0);
    zooms.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// The layer's arguments, for a server of XYZ tiles that ends at `max_zoom`.
fn xyz_layer(server: &MockServer, max_zoom: u32) -> String {
    format!("{} --set {MAX_ZOOM}={max_zoom}", server.url("{z}/{x}/{y}.png"))
}

fn parameter(query: &str, name: &str) -> Option<String> {
    let mut pairs = query.split(['?', '&', ' ']).filter_map(|pair| pair.split_once('='));
    pairs.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.replace("%3A", ":"))
}

/// The west, south, east and north of a GetMap request's box, and the image's size.
fn parse_get_map(query: &str) -> ([DVec2; 2], UVec2) {
    let numbers: Vec<f64> = parameter(query, "bbox").unwrap().split(',').map(|text| text.parse().unwrap()).collect();
    let is_latitude_first = parameter(query, "crs").is_some_and(|code| code == "EPSG:4326");
    let corners = [0, 2].map(|index| DVec2::from_slice(&numbers[index..]));
    let size = ["width", "height"].map(|name| parameter(query, name).unwrap().parse().unwrap());
    (corners.map(|corner| if is_latitude_first { corner.yx() } else { corner }), size.into())
}

/// A WMS that has the layer `soil` in the style `bright`, with the map's point at an offset from [`CENTER`].
fn start_wms(at: DVec2) -> MockServer {
    MockServer::start(move |query| {
        if parameter(query, "request").unwrap() == "GetCapabilities" {
            return Answer::ok("<Capability><Layer><Layer><Name>soil</Name></Layer></Layer></Capability>");
        }
        if ["layers", "styles"].map(|name| parameter(query, name).unwrap()) != ["soil", "bright"] {
            return Answer::ok("<Report><ServiceException>No such layer or style</ServiceException></Report>");
        }
        let crs_name = if parameter(query, "version").unwrap() == "1.3.0" { "crs" } else { "srs" };
        let point = in_crs(&parameter(query, crs_name).unwrap(), at);
        let ([min, max], size) = parse_get_map(query);
        png(size, |fraction| map_color(min + (max - min) * fraction.with_y(1.0 - fraction.y) - point))
    })
}

#[test]
fn a_wms_map_lies_in_the_same_place_in_every_version_and_crs() {
    let dir = TestDir::with_flat_terrain(100);
    let server = start_wms(DVec2::ZERO);
    for query in ["VERSION=1.3.0", "VERSION=1.3.0&CRS=EPSG%3A4326", "SRS=EPSG%3A3857"] {
        let url = server.url(&format!("wms?SERVICE=WMS&LAYERS=soil&STYLES=bright&{query}"));
        let image = dir.render_top_down(&format!("dem.tif {url} --set {MAX_ZOOM}=15"), 2.0);
        assert_map_at(&image, DVec2::ZERO, query);
    }
}

#[test]
fn a_wms_in_utm_covers_the_west_of_its_zone_and_stops_at_its_finest_zoom() {
    let west = DVec2::new(-250_000.0, 0.0);
    let dir = TestDir::new();
    dir.write_dem("dem.tif", SquareGrid::new(100, 10.0).centered_at(west.x, west.y), |_| 100.0);
    let server = start_wms(west);
    let url = server.url("wms?SERVICE=WMS&LAYERS=soil&STYLES=bright&SRS=EPSG:32610");
    let args = format!("dem.tif {url} {UNLIT} --set {MAX_ZOOM}=15");
    assert_map_at(&dir.render(&args, [west.x, 0.0, 300.0], [west.x, 0.0, 0.0]), west, "");
    let pixel_m = |([min, max], size): ([DVec2; 2], UVec2)| (max.x - min.x) / f64::from(size.x);
    let finest_m =
        server.take_requests().iter().map(|request| pixel_m(parse_get_map(request))).fold(f64::MAX, f64::min);
    assert!((finest_m - WORLD_M / f64::from(256 << 15)).abs() < 0.01, "{finest_m}");
}

#[test]
fn a_wms_with_no_layer_or_a_wrong_one_says_what_the_server_has() {
    let dir = TestDir::with_flat_terrain(100);
    let server = start_wms(DVec2::ZERO);
    for (query, cause) in [("", "one of: soil"), ("&LAYERS=rock", "No such layer or style")] {
        let url = server.url(&format!("wms?SERVICE=WMS{query}"));
        let (status, message) = dir.status_and_stderr(&format!("render dem.tif {url} -o a.png --size 64x64"));
        assert!(status == 1 && message.contains(cause), "{message}");
    }
}

#[test]
fn tiles_of_512_pixels_are_drawn_whether_or_not_zoom_level_0_exists() {
    let dir = TestDir::with_flat_terrain(100);
    let point = in_crs("EPSG:3857", DVec2::ZERO);
    // Only the first server shows its tile size at once, so only its tiles are drawn at their full resolution.
    for (min_zoom, max_zoom) in [(0, 14), (8, 15)] {
        let server = MockServer::start(move |path| {
            let (zoom, index) = parse_tile(path);
            let to_map =
                |fraction| ((index.as_dvec2() + fraction) / f64::from(1 << zoom) - 0.5) * DVec2::new(WORLD_M, -WORLD_M);
            if zoom < min_zoom {
                Answer::empty(404)
            } else {
                png(UVec2::splat(512), |fraction| map_color(to_map(fraction) - point))
            }
        });
        assert_map_at(&dir.render_top_down(&format!("dem.tif {}", xyz_layer(&server, max_zoom)), 2.0), DVec2::ZERO, "");
        assert_eq!(requested_zooms(&server).last(), Some(&max_zoom));
    }
}

#[test]
fn a_tile_that_is_refused_or_empty_is_replaced_by_a_coarser_one_and_its_neighbours_are_not() {
    let dir = TestDir::with_flat_terrain(100);
    let fraction = in_crs("EPSG:3857", DVec2::ZERO) / DVec2::new(WORLD_M, -WORLD_M) + 0.5;
    let missing = (16, (fraction * 65536.0).as_uvec2());
    for status in [400, 403, 200, 404] {
        // Like a bucket of files, this server answers in the same way for the zoom levels that it lacks.
        let server = MockServer::start(move |path| match parse_tile(path) {
            tile if tile == missing || tile.0 < 15 => Answer::empty(status),
            (zoom, _) => plain_tile(if zoom == 16 { GREEN } else { RED }),
        });
        let image = dir.render_top_down(&format!("dem.tif {}", xyz_layer(&server, 16)), 1.6);
        // A tile is 420 m wide here, and the view is 512 m wide.
        let edge_colors = [-250.0, 250.0].map(|x| image.color_at(x, 0.0));
        assert!(image.color_at(0.0, 0.0) == RED && edge_colors.contains(&GREEN), "{status}: {edge_colors:?}");
    }
}

#[test]
fn a_server_that_refuses_every_tile_fails_the_render() {
    let dir = TestDir::with_flat_terrain(100);
    let server = MockServer::start(|_| Answer::empty(403));
    let (status, message) = dir.status_and_stderr(&format!("render dem.tif {} -o a.png", xyz_layer(&server, 16)));
    assert!(status == 1 && message.contains("403") && message.contains("key"), "{message}");
}

#[test]
fn a_transparent_tile_is_not_replaced_by_a_coarser_one() {
    let dir = TestDir::with_flat_terrain(100);
    let server = MockServer::start(|path| match parse_tile(path).0 {
        14.. => png(UVec2::splat(256), |_| [0; 4]),
        _ => plain_tile(RED),
    });
    let [red, green, _] = dir.render_top_down(&format!("dem.tif {}", xyz_layer(&server, 16)), 1.6).color_at(0.0, 0.0);
    assert!(green > red / 2, "the coarse red tiles show: {red} {green}");
}

#[test]
fn tiles_are_fetched_again_in_the_next_run_only_if_they_have_expired() {
    for (headers, is_kept) in [("Cache-Control: max-age=3600\r\n", true), ("Cache-Control: no-store\r\n", false)] {
        let dir = TestDir::with_flat_terrain(100);
        let server = MockServer::start(move |_| Answer { headers, ..plain_tile(GREEN) });
        let request_counts = [(); 2].map(|()| {
            let image = dir.render_top_down(&format!("dem.tif {}", xyz_layer(&server, 14)), 4.0);
            assert_eq!(image.color_at(0.0, 0.0), GREEN);
            let requests = server.take_requests();
            assert!(requests.iter().all(|request| request.contains("User-Agent: Escarp/")));
            requests.len()
        });
        assert_eq!(request_counts.map(|count| count > 0), [true, !is_kept], "{headers}");
    }
}
