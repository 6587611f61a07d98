//! Project files: what they keep, and the ways that editors save them.

use crate::place::{Place, aim};

#[test]
fn a_project_gives_the_same_picture_after_a_move_and_any_editor() {
    let place = Place::level(100);
    place.table("wells.csv", "name", &[("POINT(10 20)", "Ölquelle")]);
    let camera = aim([0.0, -700.0, 900.0], [0.0, 0.0, 100.0]);
    let words =
        format!("dem.tif photo.tif wells.csv --set layers.photo.opacity=0.4 --set look.preset=hillshade {camera}");
    let picture = |words: &str| place.picture(&format!("{words} --size 160x100"), "view.png");
    let truth = picture(&words);
    place.succeed(&format!("save {words} -o site.escarp"));
    std::fs::create_dir(place.path("moved")).unwrap();
    for name in ["dem.tif", "photo.tif", "wells.csv", "site.escarp"] {
        std::fs::rename(place.path(name), place.path("moved").join(name)).unwrap();
    }
    let text = std::fs::read_to_string(place.path("moved/site.escarp")).unwrap();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), text.replace('\n', "\r").into_bytes(), windows.into_bytes(), wide] {
        place.write("moved/site.escarp", bytes);
        assert_eq!(picture("moved/site.escarp").share_unlike(&truth, 0), 0.0);
    }
}

#[test]
fn a_project_that_cannot_be_read_whole_says_why() {
    let place = Place::level(100);
    place.succeed("save dem.tif -o site.escarp");
    let text = std::fs::read_to_string(place.path("site.escarp")).unwrap();
    let edits = [
        ("format = 2", "format = 3", "newer Escarp"),
        ("visible = true", "visible = true\nnodta = 0", "no key nodta"),
        ("visible = true", "visible = 1", "its layer \"dem\" is not sound"),
        ("exaggeration = 1.0", "exaggeration = 0.0", "not between"),
        ("[view]", "[camera]\neye = [nan, 0, 0]\nheading = 0\npitch = 0\n[view]", "NaN is not between"),
    ];
    for (sound, edited, cause) in edits {
        place.write("site.escarp", text.replace(sound, edited));
        let (status, message) = place.fail("info site.escarp");
        assert!(status == 1 && message.contains(cause), "{message}");
    }
}

#[test]
fn a_project_of_each_format_opens_whole() {
    let place = Place::level(100);
    place.table("wells.csv", "name", &[("POINT(10 20)", "Well")]);
    for fixture in [include_str!("fixtures/format-1.escarp"), include_str!("fixtures/format-2.escarp")] {
        place.write("first.escarp", fixture);
        place.succeed("save first.escarp -o again.escarp");
        let again = std::fs::read_to_string(place.path("again.escarp")).unwrap();
        // The frame's text follows the version of PROJ.
        let is_kept = |line: &str| again.lines().any(|it| it == line) || line.starts_with("format");
        let kept = fixture.split("\n\n").filter(|section| !section.starts_with("[frame]"));
        assert_eq!(kept.flat_map(str::lines).find(|line| !is_kept(line)), None);
    }
    assert_eq!(place.json("measure first.escarp --item Flood --set items.Flood.level_m=107")["deepest_m"], 7.0);
}
