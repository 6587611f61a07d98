//! Whole frames, against pixels that are worked out from the rules.

use epaint::textures::TextureWrapMode;

use super::*;
use crate::canvas::blend;

const EMPTY: u32 = 0x0a141e;
const RED: u32 = 0xff0000;

#[test]
fn a_rectangle_covers_the_centres_inside_it_and_on_its_top_and_left_edges() {
    let frame = TestFrame::new(4, 3, [filled_rect([0.5, 0.6, 2.5, 2.5], Color32::RED)]);
    assert_eq!(frame.paint(), [[EMPTY; 4], [RED, RED, EMPTY, EMPTY], [EMPTY; 4]].concat());
}

#[test]
fn shapes_and_clip_rectangles_are_scaled_from_points_to_pixels() {
    let mut frame = TestFrame::new(7, 1, [filled_rect([1.0, 0.0, 9.0, 9.0], Color32::RED)]);
    frame.pixels_per_point = 2.0;
    frame.primitives[0].clip_rect = rect([0.0, 0.0, 2.3, 1.0]);
    assert_eq!(frame.paint(), [EMPTY, EMPTY, RED, RED, RED, EMPTY, EMPTY]);
}

#[test]
fn blending_is_premultiplied_rounded_and_limited_to_white() {
    for (below, alpha) in (0..=255_u8).flat_map(|below| (0..=255_u8).map(move |alpha| (below, alpha))) {
        let expected = |above: u8| (f64::from(above) + f64::from(below) * f64::from(255 - alpha) / 255.0).round() as u8;
        let blended = blend(u32::from_be_bytes([0, below, below, below]), [alpha / 2, 200, 0, alpha]);
        assert_eq!(blended.to_be_bytes(), [0, expected(alpha / 2), expected(200), expected(0)]);
    }
}

#[test]
fn colours_are_interpolated_at_the_centres_of_pixels() {
    let corners = [(0.0, 0.0, [0, 0, 0]), (10.0, 0.0, [200, 0, 0]), (0.0, 10.0, [0, 0, 100])];
    let shape = triangle(corners.map(|(x, y, [r, g, b])| (pos2(x, y), Color32::from_rgb(r, g, b))));
    assert_eq!(TestFrame::new(2, 2, [shape]).paint(), [0x0a0005, 0x1e0005, 0x0a000f, 0x1e000f]);
}

#[test]
fn triangles_that_share_edges_blend_each_pixel_once() {
    let mut random = fastrand::Rng::with_seed(1);
    let (light, corners) =
        (Color32::from_rgb_additive(1, 1, 1), [(-3.0, -2.0), (44.5, -4.5), (41.0, 43.0), (-0.5, 40.5)]);
    for _ in 0..200 {
        // Quarters of a pixel put many centres exactly on an edge.
        let center = pos2(random.u8(..160).into(), random.u8(..160).into()) / 4.0;
        let side = |index: usize| [corners[index].into(), corners[(index + 1) % 4].into(), center];
        let fan = (0..4).map(|index| triangle(side(index).map(|pos| (pos, light))));
        assert!(TestFrame::new(40, 40, fan).paint().iter().all(|&pixel| pixel == EMPTY + 0x010101), "{center}");
    }
}

#[test]
fn a_huge_triangle_is_clipped_and_one_that_has_no_area_or_no_position_is_skipped() {
    let paint = |corners: [(f32, f32); 3]| {
        TestFrame::new(3, 3, [triangle(corners.map(|pos| (pos.into(), Color32::RED)))]).paint()
    };
    assert_eq!(paint([(-1e12, -1e12), (1e12, -1e12), (0.0, 1e12)]), [RED; 9]);
    for odd in [1.5, f32::NAN, f32::INFINITY] {
        assert_eq!(paint([(0.0, 0.0), (3.0, 3.0), (odd, 1.5)]), [EMPTY; 9]);
    }
}

#[test]
fn a_texture_is_filtered_wrapped_and_tinted_as_its_options_say() {
    let reds = |width: u32, right_u: f32, options, tint| {
        let shape = textured_rect([0.0, 0.0, width as f32, 1.0], [0.0, 0.0, right_u, 1.0], tint);
        let frame = TestFrame { image_options: options, ..TestFrame::new(width, 1, [shape]) };
        frame.paint().into_iter().map(|pixel| pixel >> 16).collect::<Vec<_>>()
    };
    let wrapped = |wrap_mode| TextureOptions { wrap_mode, ..TextureOptions::LINEAR };
    assert_eq!(reds(4, 1.0, TextureOptions::LINEAR, Color32::WHITE), [0, 50, 150, 200]);
    assert_eq!(reds(4, 1.0, TextureOptions::NEAREST, Color32::WHITE), [0, 0, 200, 200]);
    assert_eq!(reds(2, 1.0, TextureOptions::LINEAR, Color32::from_gray(51)), [0, 40]);
    assert_eq!(reds(4, 2.0, wrapped(TextureWrapMode::Repeat), Color32::WHITE), [0, 200, 0, 200]);
    assert_eq!(reds(4, 2.0, wrapped(TextureWrapMode::MirroredRepeat), Color32::WHITE), [0, 200, 200, 0]);
}

#[test]
fn a_picture_is_cropped_without_resampling_and_shapes_go_on_top() {
    let view = picture([1.0, 0.0, 4.0, 2.0], (2, IVec2::new(-4, 1), PictureChannels::All));
    let frame = TestFrame::new(5, 2, [view, filled_rect([3.0, 1.0, 4.0, 2.0], Color32::RED)]);
    assert_eq!(frame.paint(), [[EMPTY; 5], [EMPTY, 0x050002, 0x060002, RED, EMPTY]].concat());
}

#[test]
fn an_anaglyph_has_the_red_of_one_picture_and_the_green_and_blue_of_the_other() {
    let eyes = [(1, IVec2::new(-7, -8), PictureChannels::All), (2, IVec2::new(-3, -4), PictureChannels::GreenAndBlue)];
    assert_eq!(TestFrame::new(1, 1, eyes.map(|eye| picture([0.0, 0.0, 1.0, 1.0], eye))).paint(), [0x070402]);
}
