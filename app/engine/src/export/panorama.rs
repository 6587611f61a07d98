//! Renders a 360° panorama: the six faces of a cube, resampled to an equirectangular image.
//!
//! Each face computes its indirect light with its own surfels, so neighbouring faces differ slightly. To hide the
//! seams, the faces overlap and are blended. Labels are placed only outside the overlap.

use std::f64::consts::{PI, TAU};

use escarp_plan::{ImageBand, TiledRender, Viewpoint};
use escarp_scene::{CameraPose, Lens};
use glam::{DVec2, DVec3, UVec2, Vec4};

use super::{ExportError, RowSink};

/// The tangent of the angle from a face's centre to its edge. A plain cube face, with no overlap, would have 1.
const EDGE_TANGENT: f64 = 1.05;
/// The tangent of the angle from a face's centre to where the face starts to fade out.
const FADE_START_TANGENT: f64 = 0.95;
/// Each face's heading, relative to the camera's, and its pitch, in degrees.
const FACE_ANGLES: [[f64; 2]; 6] = [[0.0, 0.0], [90.0, 0.0], [180.0, 0.0], [270.0, 0.0], [0.0, -90.0], [0.0, 90.0]];

/// The side in pixels of a face that extends `tangent` from its centre. The resolution at the face's centre matches
/// that of the panorama's equator.
fn face_side(size: UVec2, tangent: f64) -> u32 {
    2 * (f64::from(size.x) / TAU * tangent).ceil() as u32
}

/// The total number of pixels in the six faces of a panorama of this size.
pub fn drawn_pixels(size: UVec2) -> usize {
    FACE_ANGLES.len() * face_side(size, EDGE_TANGENT).pow(2) as usize
}

/// Renders the panorama, centred on the horizon in the direction of the camera's heading. The camera's pitch, roll
/// and lens are not used, because panorama viewers expect a level horizon.
pub fn draw(render: &mut TiledRender, pose: CameraPose, size: UVec2, write_row: RowSink) -> Result<(), ExportError> {
    let side = face_side(size, EDGE_TANGENT);
    let mut view = render.view.clone();
    view.lens = Lens::perspective(2.0 * EDGE_TANGENT.atan().to_degrees());
    let face_pose =
        |[turn, pitch]: [f64; 2]| CameraPose { eye: pose.eye, heading: pose.heading + turn, pitch, roll: 0.0 };
    let faces = FACE_ANGLES.map(|angles| Viewpoint::from_pose(face_pose(angles), &view, UVec2::splat(side)));
    let heading = |x: u32| pose.heading.to_radians() + TAU * ((f64::from(x) + 0.5) / f64::from(size.x) - 0.5);
    let column_directions: Vec<_> = (0..size.x).map(|x| DVec2::from(heading(x).sin_cos())).collect();
    let mut panorama = vec![[0; 4]; size.element_product() as usize];
    for (index, face) in faces.iter().enumerate() {
        let mut label_viewpoint = *face;
        label_viewpoint.size = UVec2::splat(face_side(size, FADE_START_TANGENT));
        let labels = render.place_labels(label_viewpoint.uncropped())?;
        render.converge_light(*face, false)?;
        let mut colors = Vec::with_capacity(side.pow(2) as usize);
        render.draw::<ExportError>(*face, &labels, |ImageBand { colors: mut band, .. }| {
            colors.append(&mut band);
            Ok(())
        })?;
        for (y, row) in (0..).zip(panorama.chunks_mut(size.x as usize)) {
            render.progress.check()?;
            let (horizontal, vertical) = (PI * (f64::from(y) + 0.5) / f64::from(size.y)).sin_cos();
            for (pixel, column_direction) in row.iter_mut().zip(&column_directions) {
                let direction = (column_direction * horizontal).extend(vertical);
                let face_weight = blend_weight(face, direction);
                if face_weight > 0.0 {
                    // The pixel holds the weighted mean of the faces drawn so far.
                    let total_weight: f64 = faces[..=index].iter().map(|drawn| blend_weight(drawn, direction)).sum();
                    let color = bilinear(&colors, side, face.project(face.to_view(direction)));
                    let blended = to_vec4(*pixel).lerp(color, (face_weight / total_weight) as f32);
                    *pixel = (blended + 0.5).to_array().map(|channel| channel as u8);
                }
            }
        }
    }
    panorama.chunks(size.x as usize).try_for_each(write_row)
}

/// A face's blend weight for a direction: 1 in the inner part of the face, falling to 0 at its edge.
fn blend_weight(face: &Viewpoint, direction: DVec3) -> f64 {
    let in_view = face.to_view(direction);
    let axis_weights =
        (EDGE_TANGENT - in_view.truncate().abs() / in_view.z.max(1e-9)) / (EDGE_TANGENT - FADE_START_TANGENT);
    axis_weights.clamp(DVec2::ZERO, DVec2::ONE).element_product() * f64::from(in_view.z > 0.0)
}

fn to_vec4(color: [u8; 4]) -> Vec4 {
    color.map(f32::from).into()
}

/// Samples a square image of `side` pixels. Pixel centres are at half-integer coordinates.
fn bilinear(colors: &[[u8; 4]], side: u32, pixel: DVec2) -> Vec4 {
    let position = (pixel - 0.5).clamp(DVec2::ZERO, DVec2::splat(f64::from(side) - 1.001));
    let top_left = position.as_uvec2().dot(UVec2::new(1, side));
    let fraction = position.fract().as_vec2();
    let lerp_row = |left: u32| to_vec4(colors[left as usize]).lerp(to_vec4(colors[left as usize + 1]), fraction.x);
    lerp_row(top_left).lerp(lerp_row(top_left + side), fraction.y)
}
