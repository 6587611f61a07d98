use fearless_simd::{Level, dispatch};
use glam::{Vec2, Vec3};

use super::{BandArea, Faces, rasterize};
use crate::simd::*;

const BAND: BandArea = BandArea { top: 32, rows: 32, width: 96 };

/// For each pixel of the band, the depth of each triangle that covers it.
fn covering_depths(triangles: &[[[f32; 4]; 3]], faces: Faces) -> Vec<Vec<f32>> {
    let mut depths = vec![Vec::new(); BAND.rows * BAND.width];
    dispatch!(Level::new(), simd => for triangles in triangles.chunks(LANES) {
        let corners = [0, 1, 2].map(|corner| Vector::from_items(simd, triangles, |triangle| triangle[corner]));
        rasterize(&corners, first_lanes(simd, triangles.len()), BAND, faces, |fragments| {
            for lane in set_lanes(fragments.is_covered) {
                let index = BAND.pixel_index(fragments.x + lane % PACKET_WIDTH, fragments.y + lane / PACKET_WIDTH);
                depths[index].push(fragments.depth[lane]);
            }
        });
    });
    depths
}

#[test]
fn a_mesh_covers_every_pixel_and_few_of_them_twice() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        // In half of the meshes, vertices and edges are exactly on pixel centres.
        let (cell_px, jitter) = ([1.0, 3.0, 40.0, 3000.0][seed as usize % 4], (seed / 4 % 2) as f32 * 0.45);
        let side = (100.0 / cell_px) as usize + 4;
        let vertex = |index: usize| {
            let cell = Vec2::new((index % side) as f32, (index / side) as f32)
                + Vec2::new(random.f32(), random.f32()) * jitter;
            let (pixel, w) = ((cell - 1.0) * cell_px + 0.5, 1.0 + 9.0 * random.f32());
            [pixel.x * w, pixel.y * w, 0.05, w]
        };
        let vertices: Vec<_> = (0..side * side).map(vertex).collect();
        let cells = (0..side * (side - 1)).filter(|index| index % side < side - 1);
        let triangles =
            cells.flat_map(|first| [[side, side + 1, 0], [0, side + 1, 1]].map(|at| at.map(|at| vertices[first + at])));
        let depths = covering_depths(&triangles.collect::<Vec<_>>(), Faces::Front);
        assert!(depths.iter().all(|depths| !depths.is_empty()), "seed {seed}");
        let overlaps = depths.iter().filter(|depths| depths.len() > 1).count();
        assert!(jitter == 0.0 || overlaps < depths.len() / 50, "seed {seed}: {overlaps}");
    }
}

#[test]
fn ground_that_reaches_behind_the_eye_has_its_true_depths() {
    // The eye is 2 m above the ground. The focal length is 100 px, and the horizon is on the row 40.
    let project = |point: Vec3| [48.0 * point.z + 100.0 * point.x, 40.0 * point.z + 200.0, 0.05, point.z];
    let corners =
        [Vec3::new(0.0, 0.0, -50.0), Vec3::new(900.0, 0.0, 900.0), Vec3::new(-900.0, 0.0, 900.0)].map(project);
    for (index, depths) in covering_depths(&[corners], Faces::Front).iter().enumerate() {
        let distance = 200.0 / ((BAND.top + index / BAND.width) as f32 + 0.5 - 40.0);
        assert_eq!(depths.is_empty(), distance < 0.0, "pixel {index}");
        assert!(depths.iter().all(|depth| (0.05 / depth / distance - 1.0).abs() < 1e-3), "pixel {index}");
    }
    let reversed = [corners[0], corners[2], corners[1]];
    assert!(covering_depths(&[reversed], Faces::Front).concat().is_empty());
    assert!(!covering_depths(&[reversed], Faces::Both).concat().is_empty());
}
