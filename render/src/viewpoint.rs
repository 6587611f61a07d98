//! The camera's geometry, in f64.
//!
//! *Relative* coordinates are what is drawn: metres from the eye along the scene's axes, after
//! exaggeration and the Earth's curvature. Nothing becomes f32 before it is relative.

use escarp_data::scene::{Camera, View};
use escarp_data::space::{EARTH_RADIUS_M, Rect};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, IVec2, UVec2};

/// Depth is this over the distance along the view's axis: 1 here, and 0 at infinity.
pub const NEAR_M: f64 = 0.05;

/// A rectangle of the picture, in pixels from its top left. It may overhang.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub corner: IVec2,
    pub size: UVec2,
}

impl Piece {
    pub fn rect(self) -> Rect {
        Rect { min: self.corner.as_dvec2(), max: self.corner.as_dvec2() + self.size.as_dvec2() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    pub camera: Camera,
    pub size: UVec2,
    /// The part of the picture that is drawn.
    pub piece: Piece,
    pub focal_px: f64,
    pub exaggeration: f64,
    /// The ground drops by this times the square of its distance.
    pub bend: f64,
    /// If set, a view straight down has parallel rays, and the scale that its lens gives at this distance.
    pub plan_m: Option<f64>,
    /// Columns: right, down and forward.
    relative_from_view: DMat3,
}

impl Viewpoint {
    pub fn new(camera: Camera, view: &View, size: UVec2) -> Self {
        let camera = if view.orthographic { Camera { pitch: -90.0, ..camera } } else { camera };
        let fov = if view.orthographic { *View::FOV.start() } else { view.fov };
        Self {
            camera,
            size,
            piece: Piece { corner: IVec2::ZERO, size },
            focal_px: f64::from(size.y) / 2.0 / (fov.to_radians() / 2.0).tan(),
            exaggeration: view.exaggeration,
            bend: if view.curvature && !view.orthographic { 0.5 / EARTH_RADIUS_M } else { 0.0 },
            plan_m: None,
            relative_from_view: DMat3::from_cols(camera.right(), -camera.up(), camera.forward()),
        }
    }

    pub fn with_camera(self, camera: Camera) -> Self {
        Self { camera, relative_from_view: DMat3::from_cols(camera.right(), -camera.up(), camera.forward()), ..self }
    }

    /// All of the same picture, in pixels that are `factor` times as wide.
    pub fn reduced(self, factor: u32) -> Self {
        let size = self.size.map(|side| side.div_ceil(factor));
        Self { size, piece: Piece { corner: IVec2::ZERO, size }, focal_px: self.focal_px / f64::from(factor), ..self }
    }

    /// With all of the picture as its piece.
    pub fn whole(self) -> Self {
        Self { piece: Piece { corner: IVec2::ZERO, size: self.size }, ..self }
    }

    /// The left eye and the right, for ground that is no nearer than `clearance_m`. They look the same way, and
    /// each has a piece of a wider picture, so that they agree a little beyond that distance. At a `strength`
    /// of one, the horizon lies a sixtieth of the width apart in the two.
    pub fn eyes(self, clearance_m: f64, strength: f64) -> [Self; 2] {
        let parallax_px = 2.0 * (f64::from(self.size.x) * strength / 120.0).round().max(1.0);
        let half_base = self.camera.right() * parallax_px / 2.0 * 1.5 * clearance_m / self.focal_px;
        [(-half_base, parallax_px as i32), (half_base, 0)].map(|(offset, left)| Self {
            camera: Camera { eye: self.camera.eye + offset, ..self.camera },
            size: self.size + UVec2::X * parallax_px as u32,
            piece: Piece { corner: IVec2::X * left, size: self.size },
            ..self
        })
    }

    /// Turns the camera so that a point of the scene is in the middle of the picture.
    pub fn looking_at(self, target: DVec3) -> Self {
        self.with_camera(self.camera.facing(self.relative(target)))
    }

    /// Moves the camera, without turning it, so that a point of the scene is drawn at `relative`.
    pub fn holding(self, point: DVec3, relative: DVec3) -> Self {
        let eye = point - (self.in_scene(relative) - self.camera.eye);
        self.with_camera(Camera { eye, ..self.camera })
    }

    pub fn relative(&self, in_scene: DVec3) -> DVec3 {
        let offset = in_scene - self.camera.eye;
        offset.with_z(offset.z * self.exaggeration - self.bend * offset.truncate().length_squared())
    }

    pub fn in_scene(&self, relative: DVec3) -> DVec3 {
        let rise = (relative.z + self.bend * relative.truncate().length_squared()) / self.exaggeration;
        self.camera.eye + relative.with_z(rise)
    }

    /// The relative point behind a pixel that is one metre along the view's axis.
    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        self.relative_from_view * ((pixel - self.size.as_dvec2() / 2.0) / self.focal_px).extend(1.0)
    }

    /// Right, down and forward of the eye.
    pub fn in_view(&self, relative: DVec3) -> DVec3 {
        self.relative_from_view.transpose() * relative
    }

    /// Where a point in front of the eye is drawn.
    pub fn pixel(&self, in_view: DVec3) -> DVec2 {
        self.size.as_dvec2() / 2.0 + in_view.truncate() * (self.focal_px / self.plan_m.unwrap_or(in_view.z))
    }

    /// How far along the view's axis a depth that was read back lies. The sky is infinitely far.
    pub fn distance_m(depth: f32) -> f64 {
        NEAR_M / f64::from(depth.abs())
    }

    /// The point of the scene that has a depth at a pixel's centre; NaN for the sky.
    pub fn position(&self, pixel: UVec2, depth: f32) -> DVec3 {
        let (ray, distance_m) = (self.ray(pixel.as_dvec2() + 0.5), Self::distance_m(depth));
        let relative = (ray * self.plan_m.unwrap_or(distance_m)).with_z(ray.z * distance_m);
        if depth == 0.0 { DVec3::NAN } else { self.in_scene(relative) }
    }

    /// Projects onto the piece, with every pixel sampled `jitter` away from its centre.
    pub fn clip_from_relative(&self, jitter: DVec2) -> DMat4 {
        let to_clip = DVec2::new(2.0, -2.0) / self.piece.size.as_dvec2();
        let shift = (self.size.as_dvec2() / 2.0 - jitter - self.piece.rect().center()) * to_clip;
        let scale = to_clip * self.focal_px;
        let clip_from_view = DMat4::from_cols(
            DVec4::X * scale.x,
            DVec4::Y * scale.y,
            DVec4::new(shift.x, shift.y, 0.0, 1.0),
            DVec4::Z * NEAR_M,
        );
        clip_from_view * DMat4::from_mat3(self.relative_from_view.transpose())
    }

    /// The relative box that holds everything over `area` between two true heights.
    pub fn extent(&self, area: Rect, low: f32, high: f32) -> Extent {
        let eye = self.camera.eye;
        let (min, max) = (area.min - eye.truncate(), area.max - eye.truncate());
        let (nearest, farthest) = (DVec2::ZERO.max(min).min(max), min.abs().max(max.abs()));
        let rise =
            |height: f32, at: DVec2| (f64::from(height) - eye.z) * self.exaggeration - self.bend * at.length_squared();
        Extent { min: min.extend(rise(low, farthest)), max: max.extend(rise(high, nearest)) }
    }

    /// What the piece shows, and `margin_px` more all round.
    pub fn frustum(&self, margin_px: f64) -> Frustum {
        // Parallel rays leave the lens's by this much over ground that is 1% nearer or farther.
        let margin_px = margin_px + self.plan_m.map_or(0.0, |_| self.size.as_dvec2().length() / 200.0);
        let rays = self.piece.rect().grown(margin_px).corners().map(|corner| self.ray(corner));
        Frustum { inward: std::array::from_fn(|side| rays[side].cross(rays[(side + 1) % 4])) }
    }
}

/// An axis-aligned box in relative coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub min: DVec3,
    pub max: DVec3,
}

impl Extent {
    pub fn area(&self) -> Rect {
        Rect { min: self.min.truncate(), max: self.max.truncate() }
    }

    /// From the eye to the nearest point, but never nearer than anything is drawn.
    pub fn distance(&self) -> f64 {
        DVec3::ZERO.max(self.min).min(self.max).length().max(NEAR_M)
    }
}

pub struct Frustum {
    inward: [DVec3; 4],
}

impl Frustum {
    pub fn meets(&self, extent: &Extent) -> bool {
        self.inward
            .iter()
            .all(|&normal| DVec3::select(normal.cmpgt(DVec3::ZERO), extent.max, extent.min).dot(normal) >= 0.0)
    }
}
