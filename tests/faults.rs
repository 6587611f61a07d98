//! Bad files, bad caches and missing devices: each ends in a clear message or a recovery.

use std::process::Stdio;

use glam::DVec2;

use crate::place::{Picture, Place, Square, hill};

fn view(place: &Place) -> Picture {
    place.render("dem.tif --set look.preset=hillshade", [0.0, -9e3, 9e3], [0.0; 3])
}

fn cache_files(place: &Place) -> Vec<std::path::PathBuf> {
    std::fs::read_dir(place.path("cache")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_failure_names_its_file_and_keeps_the_earlier_picture() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(600, 10.0), hill);
    place.dem("void.tif", Square::new(20, 10.0), |_| f64::NAN);
    let bytes = std::fs::read(place.path("dem.tif")).unwrap();
    place.write("cut.tif", &bytes[..bytes.len() / 2]);
    let impostors = ["page.tif", "page.shp", "page.zip", "page.csv", "page.gpkg", "page.dxf", "page.escarp"];
    impostors.iter().for_each(|name| place.write(name, "<html>Please sign in</html>"));
    place.write("empty.shp", "");
    place.write("vast.vrt", r#"<VRTDataset rasterXSize="2000000000" rasterYSize="9"><VRTRasterBand/></VRTDataset>"#);
    std::fs::create_dir(place.path("nothing")).unwrap();
    place.write("kept.png", "earlier");
    for file in ["absent.tif", "cut.tif", "void.tif", "empty.shp", "vast.vrt", "nothing"].iter().chain(&impostors) {
        let (status, message) = place.fail(&format!("render {file} -o kept.png --size 64x64"));
        assert!(status == 1 && message.contains(file) && !message.contains("panicked"), "{file}: {message}");
        assert_eq!(std::fs::read(place.path("kept.png")).unwrap(), b"earlier");
    }
    assert_eq!(place.fail("render dem.tif -o kept.png --positions dem.tif").0, 1);
}

#[test]
fn the_cache_follows_its_source_and_survives_damage() {
    let place = Place::new();
    let was_ready = || place.json("prepare dem.tif")["was_ready"] == true;
    place.dem("dem.tif", Square::new(700, 10.0), |_| 0.0);
    assert!(!was_ready() && was_ready());
    let modified = std::fs::metadata(place.path("dem.tif")).unwrap().modified().unwrap();
    place.dem("dem.tif", Square::new(700, 10.0), hill);
    std::fs::File::options().write(true).open(place.path("dem.tif")).unwrap().set_modified(modified).unwrap();
    assert!(!was_ready(), "its size and its time are as they were, but not its heights");

    let before = view(&place);
    let damages: [fn(&mut Vec<u8>); 3] = [|it| it[40..60].fill(7), |it| it.truncate(it.len() / 2), Vec::clear];
    for damage in damages {
        for file in cache_files(&place) {
            let mut bytes = std::fs::read(&file).unwrap();
            damage(&mut bytes);
            std::fs::write(file, bytes).unwrap();
        }
        assert_eq!(view(&place).share_unlike(&before, 0), 0.0);
    }
}

#[test]
fn a_kill_or_a_second_process_leaves_the_cache_sound() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(2500, 3.0), hill);
    let clean = view(&place);
    std::fs::remove_dir_all(place.path("cache")).unwrap();
    let start = || place.command("prepare dem.tif").stdout(Stdio::null()).spawn().unwrap();
    let mut doomed = start();
    while cache_files(&place).is_empty() && doomed.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    doomed.kill().and_then(|()| doomed.wait()).unwrap();
    assert!([start(), start()].iter_mut().all(|process| process.wait().unwrap().success()));
    assert_eq!(view(&place).share_unlike(&clean, 0), 0.0);
}

#[test]
fn a_cache_that_cannot_be_written_stops_only_prepare() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(700, 10.0), hill);
    place.lines("road.shp", [vec![DVec2::ZERO, DVec2::ONE]]);
    place.write("cache", "not a folder");
    place.succeed("render dem.tif road.shp -o a.png --size 64x64");
    let (status, message) = place.fail("prepare dem.tif");
    assert!(status == 1 && message.contains("ESCARP_CACHE_DIR"), "{message}");
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_named_and_leaves_nothing_half_written() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(700, 10.0), hill);
    // A limit on the size of a file fails a write as a full disk does.
    let limited = ["-c", "trap '' XFSZ; ulimit -f 8; exec \"$0\" prepare dem.tif", env!("CARGO_BIN_EXE_escarp")];
    let output = place.program("sh").args(limited).output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("free some space"));
    assert!(cache_files(&place).is_empty());
}

#[test]
fn with_no_graphics_adapter_it_says_what_to_install() {
    let place = Place::level(100);
    let output = place.command("render dem.tif -o a.png").env("WGPU_BACKEND", "noop").output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("Vulkan driver"));
}

#[test]
fn a_lost_device_fails_the_picture() {
    use escarp_data::scene::{Camera, Edit, Scene};
    use escarp_render::{Error, Gpu, Renderer, Still, Viewpoint};
    let (place, mut scene, gpu) = (Place::level(100), Scene::default(), Gpu::headless().unwrap());
    scene.apply(Edit::AddLayers(escarp_data::source::layers_in(&[place.path("dem.tif")])));
    let cache = escarp_data::pyramid::Cache::at(place.path("cache"));
    let site = escarp_data::site::Opened::new(&scene, &cache, &Default::default()).site.unwrap();
    let mut renderer = Renderer::new(gpu.clone(), &scene.view, std::sync::Arc::new(|| ()));
    gpu.device.destroy();
    let camera = Camera { eye: site.extent().center().extend(900.0), heading: 0.0, pitch: -40.0 };
    let still = Still::render(&mut renderer, &site, &scene, Viewpoint::new(camera, &scene.view, [64, 64].into()));
    assert!(matches!(still, Err(Error::Device(_))));
}
