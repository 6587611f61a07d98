//! All round the camera: the six faces of a cube, wrapped onto longitude and latitude.
//!
//! Each face has its own surfels, so neighbours overlap and are blended. Labels keep clear of the overlap.

use std::f64::consts::{PI, TAU};

use anyhow::Result;
use escarp_data::scene::{Camera, View};
use escarp_render::{Band, Sitting, Viewpoint};
use glam::{DVec2, DVec3, UVec2, Vec4};

use super::Rows;

/// The tangent of the angle from a face's middle to its edge, and to where it starts to fade.
const EDGE: f64 = 1.05;
const INNER: f64 = 0.95;
/// The heading from the camera's, and the pitch.
const FACES: [[f64; 2]; 6] = [[0.0, 0.0], [90.0, 0.0], [180.0, 0.0], [270.0, 0.0], [0.0, -90.0], [0.0, 90.0]];

/// The middle of a face is as sharp as the panorama's equator.
fn face_side(size: UVec2, reach: f64) -> u32 {
    2 * (f64::from(size.x) / TAU * reach).ceil() as u32
}

pub fn drawn_pixels(size: UVec2) -> usize {
    FACES.len() * face_side(size, EDGE).pow(2) as usize
}

/// The middle of the picture is level, on the camera's heading.
pub fn draw(sitting: &mut Sitting, camera: Camera, size: UVec2, rows: Rows) -> Result<()> {
    let side = face_side(size, EDGE);
    let view = View { fov: 2.0 * EDGE.atan().to_degrees(), ..sitting.scene.view };
    let face = |[turn, pitch]: [f64; 2]| Camera { heading: camera.heading + turn, pitch, ..camera };
    let faces = FACES.map(|it| Viewpoint::new(face(it), &view, UVec2::splat(side)));
    let heading = |x: u32| camera.heading.to_radians() + TAU * ((f64::from(x) + 0.5) / f64::from(size.x) - 0.5);
    let headings: Vec<_> = (0..size.x).map(|x| DVec2::from(heading(x).sin_cos())).collect();
    let mut whole = vec![[0; 4]; size.element_product() as usize];
    for (index, face) in faces.iter().enumerate() {
        let (mut lettered, mut colors) = (*face, Vec::with_capacity(side.pow(2) as usize));
        lettered.size = UVec2::splat(face_side(size, INNER));
        let lettering = sitting.letter(lettered.whole())?;
        sitting.light(*face, false)?;
        sitting.draw::<anyhow::Error>(*face, &lettering, |Band { colors: mut band, .. }| {
            colors.append(&mut band);
            Ok(())
        })?;
        for (y, row) in (0..).zip(whole.chunks_mut(size.x as usize)) {
            sitting.progress.check()?;
            let (level, up) = (PI * (f64::from(y) + 0.5) / f64::from(size.y)).sin_cos();
            for (pixel, heading) in row.iter_mut().zip(&headings) {
                let direction = (heading * level).extend(up);
                let own = weight(face, direction);
                if own > 0.0 {
                    let share = own / faces[..=index].iter().map(|it| weight(it, direction)).sum::<f64>();
                    let color = bilinear(&colors, side, face.pixel(face.in_view(direction)));
                    *pixel = (wide(*pixel).lerp(color, share as f32) + 0.5).to_array().map(|it| it as u8);
                }
            }
        }
    }
    whole.chunks(size.x as usize).try_for_each(rows)
}

fn weight(face: &Viewpoint, direction: DVec3) -> f64 {
    let in_view = face.in_view(direction);
    let fades = (EDGE - in_view.truncate().abs() / in_view.z.max(1e-9)) / (EDGE - INNER);
    fades.clamp(DVec2::ZERO, DVec2::ONE).element_product() * f64::from(in_view.z > 0.0)
}

fn wide(color: [u8; 4]) -> Vec4 {
    color.map(f32::from).into()
}

fn bilinear(colors: &[[u8; 4]], side: u32, pixel: DVec2) -> Vec4 {
    let at = (pixel - 0.5).clamp(DVec2::ZERO, DVec2::splat(f64::from(side) - 1.001));
    let (first, share) = (at.as_uvec2().dot(UVec2::new(1, side)), at.fract().as_vec2());
    let [above, below] =
        [first, first + side].map(|it| wide(colors[it as usize]).lerp(wide(colors[it as usize + 1]), share.x));
    above.lerp(below, share.y)
}
