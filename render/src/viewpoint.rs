//! The camera's transforms and projection, in f64.
//!
//! Geometry is drawn in *relative* coordinates: metres from the eye along the scene's axes, after vertical
//! exaggeration and the Earth's curvature are applied. Positions are converted to f32 only once they are relative.
//! *View* coordinates are relative coordinates rotated so that x is right, y is down and z is forward.

use escarp_data::scene::{Camera, View};
use escarp_data::space::{EARTH_RADIUS_M, Rect};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, IVec2, UVec2};

/// The distance to the near plane. Depth is this value divided by view z: 1 at the near plane, and 0 at infinity.
pub const NEAR_M: f64 = 0.05;

/// A rectangle of an image, in pixels from the image's top left corner. It may extend beyond the image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PixelRegion {
    pub corner: IVec2,
    pub size: UVec2,
}

impl PixelRegion {
    pub fn rect(self) -> Rect {
        Rect { min: self.corner.as_dvec2(), max: self.corner.as_dvec2() + self.size.as_dvec2() }
    }
}

/// A camera together with its projection and the size of its image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    pub camera: Camera,
    /// The size of the whole image, in pixels.
    pub size: UVec2,
    /// The region of the image that is drawn.
    pub piece: PixelRegion,
    /// The focal length, in pixels.
    pub focal_px: f64,
    /// The factor by which heights are scaled.
    pub exaggeration: f64,
    /// The Earth's curvature, per metre: a point is lowered by this value times its squared horizontal distance.
    pub bend: f64,
    /// If set, the projection is orthographic, with the scale that the perspective projection has at this distance.
    /// The camera must look straight down.
    pub plan_m: Option<f64>,
    /// The columns are the camera's right, down and forward axes.
    relative_from_view: DMat3,
}

impl Viewpoint {
    /// If `view` is orthographic, the camera is turned straight down and given the narrowest field of view.
    pub fn new(camera: Camera, view: &View, size: UVec2) -> Self {
        let camera = if view.orthographic { Camera { pitch: -90.0, ..camera } } else { camera };
        let fov = if view.orthographic { *View::FOV.start() } else { view.fov };
        Self {
            camera,
            size,
            piece: PixelRegion { corner: IVec2::ZERO, size },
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

    /// The whole image at a lower resolution, in which each pixel is `factor` times as wide.
    pub fn downscaled(self, factor: u32) -> Self {
        let size = self.size.map(|side| side.div_ceil(factor));
        Self {
            size,
            piece: PixelRegion { corner: IVec2::ZERO, size },
            focal_px: self.focal_px / f64::from(factor),
            ..self
        }
    }

    /// The same viewpoint, with its region set to the whole image.
    pub fn uncropped(self) -> Self {
        Self { piece: PixelRegion { corner: IVec2::ZERO, size: self.size }, ..self }
    }

    /// The left and right viewpoints of a stereo image, for terrain that is at least `clearance_m` away.
    ///
    /// The two cameras are parallel. Each draws a shifted region of a wider image, which puts zero parallax at 1.5
    /// times `clearance_m`. At a `strength` of 1, the parallax at infinity is 1/60 of the image's width.
    pub fn stereo_pair(self, clearance_m: f64, strength: f64) -> [Self; 2] {
        let parallax_px = 2.0 * (f64::from(self.size.x) * strength / 120.0).round().max(1.0);
        let half_baseline = self.camera.right() * parallax_px / 2.0 * 1.5 * clearance_m / self.focal_px;
        [(-half_baseline, parallax_px as i32), (half_baseline, 0)].map(|(offset, left_px)| Self {
            camera: Camera { eye: self.camera.eye + offset, ..self.camera },
            size: self.size + UVec2::X * parallax_px as u32,
            piece: PixelRegion { corner: IVec2::X * left_px, size: self.size },
            ..self
        })
    }

    /// Turns the camera so that `target`, in scene coordinates, is at the centre of the image.
    pub fn looking_at(self, target: DVec3) -> Self {
        self.with_camera(self.camera.facing(self.to_relative(target)))
    }

    /// Moves the camera, without turning it, so that the scene point `point` has the coordinates `relative`.
    pub fn with_point_at(self, point: DVec3, relative: DVec3) -> Self {
        let eye = point - (self.to_scene(relative) - self.camera.eye);
        self.with_camera(Camera { eye, ..self.camera })
    }

    /// Converts scene coordinates to relative coordinates.
    pub fn to_relative(&self, scene_pos: DVec3) -> DVec3 {
        let offset = scene_pos - self.camera.eye;
        offset.with_z(offset.z * self.exaggeration - self.bend * offset.truncate().length_squared())
    }

    /// Converts relative coordinates to scene coordinates.
    pub fn to_scene(&self, relative: DVec3) -> DVec3 {
        let true_dz = (relative.z + self.bend * relative.truncate().length_squared()) / self.exaggeration;
        self.camera.eye + relative.with_z(true_dz)
    }

    /// The ray through a pixel, in relative coordinates, scaled so that its view z is one metre.
    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        self.relative_from_view * ((pixel - self.size.as_dvec2() / 2.0) / self.focal_px).extend(1.0)
    }

    /// Converts relative coordinates to view coordinates: right, down and forward from the eye.
    pub fn to_view(&self, relative: DVec3) -> DVec3 {
        self.relative_from_view.transpose() * relative
    }

    /// Projects a point in view coordinates to a pixel position. The point must be in front of the eye.
    pub fn project(&self, view_pos: DVec3) -> DVec2 {
        self.size.as_dvec2() / 2.0 + view_pos.truncate() * (self.focal_px / self.plan_m.unwrap_or(view_pos.z))
    }

    /// Converts a depth that was read back to a distance along the view axis. The sky is infinitely far.
    pub fn distance_m(depth: f32) -> f64 {
        NEAR_M / f64::from(depth.abs())
    }

    /// The scene coordinates of the point at a pixel's centre that has this depth. NaN for the sky.
    pub fn unproject(&self, pixel: UVec2, depth: f32) -> DVec3 {
        let ray = self.ray(pixel.as_dvec2() + 0.5);
        let distance_m = Self::distance_m(depth);
        let relative = (ray * self.plan_m.unwrap_or(distance_m)).with_z(ray.z * distance_m);
        if depth == 0.0 { DVec3::NAN } else { self.to_scene(relative) }
    }

    /// The view-projection matrix of the drawn region, with each pixel sampled at `jitter` pixels from its centre.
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

    /// The bounding box, in relative coordinates, of a scene `area` between two unexaggerated heights.
    pub fn relative_aabb(&self, area: Rect, low: f32, high: f32) -> RelativeAabb {
        let eye = self.camera.eye;
        let min = area.min - eye.truncate();
        let max = area.max - eye.truncate();
        let nearest = DVec2::ZERO.max(min).min(max);
        let farthest = min.abs().max(max.abs());
        let relative_z = |height: f32, offset: DVec2| {
            (f64::from(height) - eye.z) * self.exaggeration - self.bend * offset.length_squared()
        };
        RelativeAabb { min: min.extend(relative_z(low, farthest)), max: max.extend(relative_z(high, nearest)) }
    }

    /// The frustum of the drawn region, widened by `margin_px` on every side.
    pub fn frustum(&self, margin_px: f64) -> Frustum {
        // The frustum is always perspective. An orthographic ray differs from the perspective ray by up to this
        // extra margin where the terrain is 1% nearer or farther than `plan_m`.
        let margin_px = margin_px + self.plan_m.map_or(0.0, |_| self.size.as_dvec2().length() / 200.0);
        let rays = self.piece.rect().grown(margin_px).corners().map(|corner| self.ray(corner));
        Frustum { inward_normals: std::array::from_fn(|side| rays[side].cross(rays[(side + 1) % 4])) }
    }
}

/// An axis-aligned bounding box in relative coordinates.
#[derive(Clone, Copy, Debug)]
pub struct RelativeAabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl RelativeAabb {
    /// The horizontal footprint of the box.
    pub fn area(&self) -> Rect {
        Rect { min: self.min.truncate(), max: self.max.truncate() }
    }

    /// The distance from the eye to the nearest point of the box, but at least [`NEAR_M`].
    pub fn distance(&self) -> f64 {
        DVec3::ZERO.max(self.min).min(self.max).length().max(NEAR_M)
    }
}

/// The four side planes of a view frustum, in relative coordinates. Every plane passes through the eye.
pub struct Frustum {
    inward_normals: [DVec3; 4],
}

impl Frustum {
    /// A conservative test, which returns false only if the box is entirely outside one of the planes.
    pub fn intersects(&self, aabb: &RelativeAabb) -> bool {
        self.inward_normals.iter().all(|&normal| {
            let innermost_corner = DVec3::select(normal.cmpgt(DVec3::ZERO), aabb.max, aabb.min);
            innermost_corner.dot(normal) >= 0.0
        })
    }
}
