//! Films: their frames, ranges of them, resuming, and the MP4.

use glam::DVec2;

use crate::picture::is_red;
use crate::place::{CENTER, Picture, Place, Square, UNLIT, aim, hill};

fn frame(place: &Place, folder: &str, number: usize) -> Picture {
    Picture::open(&place.path(&format!("{folder}/frame-{number:06}.png")))
}

#[test]
fn two_half_ranges_join_with_no_step_and_no_frame_pops() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(600, 4.0), |at| hill(at) + 5.0 * (at.x / 19.0).sin() * (at.y / 27.0).cos());
    place.table("way.csv", "name", &[("LINESTRING(0 -700,0 -660)", "Way"), ("POINT(0 0)", "Summit")]);
    let words = "film dem.tif way.csv --follow way --height 200 --seconds 1 --fps 16 --size 240x136 --samples 4";
    place.succeed(&format!("{words} -o whole"));
    place.succeed(&format!("{words} -o halves --part 2/2"));
    assert_eq!(place.listing("halves").len(), 1 + 8);
    place.succeed(&format!("{words} -o halves --frames 0-7"));
    let steps: Vec<_> =
        (1..16).map(|it| frame(&place, "halves", it).distance(&frame(&place, "halves", it - 1))).collect();
    assert!(steps.windows(2).all(|it| (0.75..1.33).contains(&(it[1] / it[0]))), "{steps:?}");
    assert!(frame(&place, "halves", 8).share_unlike(&frame(&place, "whole", 8), 3) < 0.01);
}

#[test]
fn an_mp4_has_the_films_frames_rate_and_colours_and_a_job_resumes() {
    let place = Place::level(0);
    place.raster("photo.tif", Square::new(100, 20.0), |_| [200_u8, 40, 60]);
    let film = format!(
        "film dem.tif photo.tif {UNLIT} --orbit --seconds 2.5 {}",
        aim([0.0, -100.0, 600.0], [0.0, 0.0, 100.0])
    );
    place.succeed(&format!("{film} -o site.escarp"));
    let words = "film site.escarp --fps 12 --size 128x72 --samples 1";
    // ffmpeg would read a pattern and a protocol into this name. Windows allows no colon in one.
    let odd = if cfg!(windows) { "50%d" } else { "50%d:x" };
    std::fs::create_dir(place.path(odd)).unwrap();
    assert!(
        place.succeed(&format!("{words} --frames 0-9 -o {odd}/a.mp4.frames/")).contains("Rendered 10 of the film's 30")
    );
    assert!(place.succeed(&format!("{words} -o {odd}/a.mp4")).contains("Rendered 20 of"));
    assert_eq!(place.listing(odd), ["a.mp4"]);
    let entries = "stream=codec_name,width,height,r_frame_rate,nb_read_frames";
    let probed =
        place.tool(&format!("ffprobe -v error -count_frames -show_entries {entries} -of csv=p=0 file:{odd}/a.mp4"));
    assert_eq!(probed.trim(), "h264,128,72,12/1,30");
    place.tool(&format!("ffmpeg -v error -i file:{odd}/a.mp4 -frames:v 1 first.png"));
    let color = Picture::open(&place.path("first.png")).colors[5000];
    assert!(color.iter().zip([200, 40, 60]).all(|(found, truth)| found.abs_diff(truth) <= 4), "{color:?}");

    place.succeed(&format!("{words} --frames 3-3 -o kept"));
    assert!(place.fail(&format!("{words} --set look.preset=hillshade -o kept")).1.contains("of another film"));
    assert!(place.fail(&format!("{words} --frames 30-40 -o kept")).1.contains("from 0 to 29"));
    let absent = place.command(&format!("{words} -o b.mp4")).env("PATH", "").output().unwrap();
    assert!(String::from_utf8(absent.stderr).unwrap().contains("needs ffmpeg") && !place.path("b.mp4.frames").exists());
}

#[test]
fn a_gpx_track_is_followed_at_its_height() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(200, 10.0), hill);
    place.lines("walk.shp", [vec![DVec2::new(-800.0, -500.0), DVec2::new(0.0, -500.0), DVec2::new(0.0, 300.0)]]);
    place.tool("ogr2ogr -t_srs EPSG:4326 -nlt MULTILINESTRING -dsco GPX_USE_EXTENSIONS=YES -f GPX hike.gpx walk.shp");
    place.succeed("film dem.tif hike.gpx --follow hike --height 2 --seconds 100 -o site.escarp");
    let film = escarp_data::scene::project::read(&place.path("site.escarp")).unwrap().film;
    for (index, at, heading) in [(100, DVec2::new(-400.0, -500.0), 90.0), (300, DVec2::new(0.0, -100.0), 0.0)] {
        let camera = film.keyframes[index].camera;
        assert!(camera.eye.distance((CENTER + at).extend(hill(at) + 2.0)) < 0.3, "{camera:?}");
        assert!((camera.heading - heading).abs() < 0.1 && film.keyframes[index].secs == index as f64 / 4.0);
    }
    assert!(place.fail("film dem.tif hike.gpx --follow hik -o a.mp4").1.contains("there are: hike"));
}

#[test]
fn an_orbit_keeps_its_point_in_the_middle_and_the_sun_moves_the_shade() {
    let place = Place::new();
    place.dem("dem.tif", Square::new(200, 10.0), hill);
    place.raster("photo.tif", Square::new(400, 5.0), |at| if at.length() < 30.0 { [255_u8, 0, 0] } else { [120; 3] });
    let words = format!(
        "film dem.tif photo.tif --size 160x100 --seconds 1 --fps 5 {}",
        aim([0.0, -700.0, 1500.0], [0.0, 0.0, 700.0])
    );
    place.succeed(&format!("{words} {UNLIT} --set view.error_px=0.25 --orbit -o round"));
    assert!((0..5).all(|it| frame(&place, "round", it).middle_of(is_red).distance(DVec2::new(80.0, 50.0)) < 0.7));
    place.succeed(&format!("{words} --set look.preset=hillshade --set sun.azimuth=100 --sun-to 260,26 -o day"));
    let eastern_lead = |number| {
        let [west, east] = frame(&place, "day", number).halves().map(|half| half.pixels(|it| it[1] > 125).len());
        east as i32 - west as i32
    };
    assert!(eastern_lead(0) > 0 && eastern_lead(4) < 0);
}
