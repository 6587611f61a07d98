//! The camera's transforms and projection, in f64.
//!
//! Geometry is drawn in *relative* coordinates: metres from the eye along the scene's axes, after vertical
//! exaggeration and the Earth's curvature are applied. Positions are converted to f32 only once they are relative.
//! *View* coordinates are relative coordinates rotated so that x is right, y is down and z is forward.
//!
//! In an orthographic view, the eye is only the origin of these coordinates. Code that needs the direction or the
//! distance from which a point is seen calls [`Viewpoint::line_of_sight`], which works for every projection.

mod depth;
mod frustum;
mod projection;
#[cfg(test)]
mod tests;

pub use depth::{DepthRange, NEAR_M};
use escarp_core::Rect;
use escarp_scene::{Camera, CameraPose, Lens, Projection, ViewState};
pub use frustum::{Frustum, RelativeAabb};
use glam::{DMat3, DVec2, DVec3, IVec2, UVec2};
pub use projection::ViewRay;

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
    /// The camera's position and direction. [`Self::pose`] also has its roll.
    pub camera: Camera,
    /// The size of the whole image, in pixels.
    pub size: UVec2,
    /// The region of the image that is drawn.
    pub piece: PixelRegion,
    /// The focal length, in pixels. If an off-axis frustum makes it differ between x and y, this is the longer one.
    pub focal_px: f64,
    /// The factor by which heights are scaled.
    pub exaggeration: f64,
    /// The body's curvature, per metre: a point is lowered by this value times its squared horizontal distance.
    pub bend: f64,
    /// If set, the projection is orthographic, with the scale that the perspective projection has at this distance.
    pub plan_m: Option<f64>,
    /// Degrees clockwise about the view direction.
    roll: f64,
    /// The view x and y of the image's centre at a view z of one metre. Zero unless the frustum is off-axis.
    center_tangents: DVec2,
    /// The focal lengths in x and y, as fractions of `focal_px`.
    focal_fractions: DVec2,
    /// The columns are the camera's right, down and forward axes, with roll applied.
    relative_from_view: DMat3,
}

impl Viewpoint {
    /// The view from `pose`, with the lens, exaggeration and curvature of `view`. The pose in `view` is not read.
    pub fn from_pose(pose: CameraPose, view: &ViewState, size: UVec2) -> Self {
        let pose = if view.lens.needs_orthographic_height() { CameraPose { pitch: -90.0, ..pose } } else { pose };
        let with_fov = |fov: f64| Self {
            camera: pose.without_roll(),
            size,
            piece: PixelRegion { corner: IVec2::ZERO, size },
            focal_px: f64::from(size.y) / 2.0 / (fov.to_radians() / 2.0).tan(),
            exaggeration: view.exaggeration,
            bend: if view.curvature && !view.lens.orthographic { 0.5 / view.body_radius_m } else { 0.0 },
            plan_m: None,
            roll: pose.roll,
            center_tangents: DVec2::ZERO,
            focal_fractions: DVec2::ONE,
            relative_from_view: view_axes(pose),
        };
        match view.lens.projection() {
            Projection::Perspective { fov } => with_fov(fov),
            Projection::FocalLength { focal_length_mm } => {
                Self { focal_px: Lens::focal_length_px(focal_length_mm, size), ..with_fov(view.lens.fov) }
            }
            // The narrowest lens puts `plan_m` far away, so the haze is that of a view from above the atmosphere.
            Projection::Orthographic { height_m } => with_fov(*Lens::FOV.start()).with_orthographic_height(height_m),
            Projection::OffAxis(sides) => {
                let focal_xy = size.as_dvec2() / DVec2::new(sides.right - sides.left, sides.top - sides.bottom);
                Self {
                    focal_px: focal_xy.max_element(),
                    focal_fractions: focal_xy / focal_xy.max_element(),
                    center_tangents: DVec2::new(sides.left.midpoint(sides.right), -sides.bottom.midpoint(sides.top)),
                    ..with_fov(view.lens.fov)
                }
            }
            _ => with_fov(view.lens.fov),
        }
    }

    /// The camera's position and orientation, with its roll.
    pub fn pose(&self) -> CameraPose {
        CameraPose { roll: self.roll, ..self.camera.into() }
    }

    pub fn with_pose(self, pose: CameraPose) -> Self {
        Self { camera: pose.without_roll(), roll: pose.roll, relative_from_view: view_axes(pose), ..self }
    }

    /// Replaces the camera's position and direction, and keeps its roll.
    pub fn with_camera(self, camera: Camera) -> Self {
        self.with_pose(CameraPose { roll: self.roll, ..camera.into() })
    }

    /// Whether the view's rays are parallel.
    pub fn is_orthographic(&self) -> bool {
        self.plan_m.is_some()
    }

    /// The distance that an orthographic image covers from top to bottom. `None` in a perspective view.
    pub fn orthographic_height_m(&self) -> Option<f64> {
        Some(self.plan_m? / self.focal_xy().y * f64::from(self.size.y))
    }

    /// An orthographic view along the same axis, whose image covers `height_m` from top to bottom.
    pub fn with_orthographic_height(self, height_m: f64) -> Self {
        Self { plan_m: Some(height_m * self.focal_xy().y / f64::from(self.size.y)), bend: 0.0, ..self }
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

    /// The same viewpoint, of which only this region is drawn.
    pub fn with_region(self, piece: PixelRegion) -> Self {
        Self { piece, ..self }
    }

    /// The left and right viewpoints of a stereo image, for terrain that is at least `clearance_m` away.
    ///
    /// The two cameras are parallel. Each draws a shifted region of a wider image, which puts zero parallax at 1.5
    /// times `clearance_m`. At a `strength` of 1, the parallax at infinity is 1/60 of the image's width.
    pub fn stereo_pair(self, clearance_m: f64, strength: f64) -> [Self; 2] {
        let parallax_px = 2.0 * (f64::from(self.size.x) * strength / 120.0).round().max(1.0);
        let half_baseline = self.relative_from_view.x_axis * parallax_px / 2.0 * 1.5 * clearance_m / self.focal_xy().x;
        [(-half_baseline, parallax_px as i32), (half_baseline, 0)].map(|(offset, left_px)| Self {
            camera: Camera { eye: self.camera.eye + offset, ..self.camera },
            size: self.size + UVec2::X * parallax_px as u32,
            piece: PixelRegion { corner: IVec2::X * left_px, size: self.size },
            ..self
        })
    }

    /// Turns the camera so that `target`, in scene coordinates, is on its axis.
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

    /// Converts relative coordinates to view coordinates: right, down and forward from the eye.
    pub fn to_view(&self, relative: DVec3) -> DVec3 {
        self.relative_from_view.transpose() * relative
    }

    /// The unit vector in pixel coordinates that points up when the camera's roll is undone.
    pub fn up_in_image(&self) -> DVec2 {
        let (sin, cos) = self.roll.to_radians().sin_cos();
        DVec2::new(-sin, -cos)
    }

    /// The unit vector along the camera's axis.
    pub fn forward(&self) -> DVec3 {
        self.relative_from_view.z_axis
    }

    /// The focal lengths in x and y, in pixels.
    fn focal_xy(&self) -> DVec2 {
        self.focal_fractions * self.focal_px
    }
}

/// A matrix whose columns are a pose's right, down and forward axes.
fn view_axes(pose: CameraPose) -> DMat3 {
    DMat3::from_cols(pose.right(), -pose.up(), pose.forward())
}
