//! Conversions between pixels, rays and points, under every projection.

use escarp_core::{RelativePos, ScenePos};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, UVec2};

use super::{DepthRange, NEAR_M, Viewpoint};

/// A ray in relative coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ViewRay {
    pub origin: DVec3,
    pub direction: DVec3,
    /// Whether the ray also includes the points behind its origin, as the rays of an orthographic view do.
    pub extends_backward: bool,
}

impl ViewRay {
    /// The ray that starts at the eye.
    pub fn from_eye(direction: DVec3) -> Self {
        Self { origin: DVec3::ZERO, direction, extends_backward: false }
    }

    /// The point that is `multiple` times the direction from the origin.
    pub fn at(&self, multiple: f64) -> DVec3 {
        self.origin + self.direction * multiple
    }
}

impl Viewpoint {
    /// The direction from the eye through a pixel of a perspective view, in relative coordinates, scaled so that its
    /// view z is one metre. [`Self::pixel_ray`] also works for an orthographic view.
    pub fn ray(&self, pixel: DVec2) -> DVec3 {
        self.relative_from_view * self.tangents(pixel).extend(1.0)
    }

    /// The ray through a pixel. `ray.at(z)` is the point whose view z is `z` metres.
    pub fn pixel_ray(&self, pixel: DVec2) -> ViewRay {
        let Some(plan_m) = self.plan_m else { return ViewRay::from_eye(self.ray(pixel)) };
        let origin = self.relative_from_view * (self.tangents(pixel) * plan_m).extend(0.0);
        ViewRay { origin, direction: self.forward(), extends_backward: true }
    }

    /// The ray on which a point in relative coordinates is seen. `ray.at(1.0)` is that point.
    pub(crate) fn ray_to(&self, relative: DVec3) -> ViewRay {
        let direction = self.line_of_sight(relative);
        ViewRay { origin: relative - direction, direction, extends_backward: self.is_orthographic() }
    }

    /// The vector from the viewer to a point in relative coordinates. An orthographic view sees every point along the
    /// camera's axis, from `plan_m` away.
    pub(crate) fn line_of_sight(&self, relative: DVec3) -> DVec3 {
        self.plan_m.map_or(relative, |plan_m| self.forward() * plan_m)
    }

    /// The width of a pixel at a point.
    pub fn m_per_px(&self, point: RelativePos) -> f64 {
        self.line_of_sight(point.0).length() / self.focal_px
    }

    /// Projects a point in view coordinates to a pixel position. In a perspective view, the point must be in front of
    /// the eye.
    pub fn project(&self, view_pos: DVec3) -> DVec2 {
        let px_per_m = self.focal_px / self.plan_m.unwrap_or(view_pos.z);
        self.principal_point() + view_pos.truncate() * px_per_m * self.focal_fractions
    }

    /// The pixel position of a point, which may be outside the image. `None` if a perspective view has the point
    /// behind its near plane.
    pub fn pixel_of(&self, point: ScenePos) -> Option<DVec2> {
        let view_pos = self.to_view(self.to_relative(point.0));
        (self.is_orthographic() || view_pos.z > NEAR_M).then(|| self.project(view_pos))
    }

    /// The scene coordinates of the point at a pixel's centre that has this depth. NaN for the sky.
    pub fn unproject(&self, pixel: UVec2, depth: f32) -> DVec3 {
        let view_z = Self::distance_m(depth);
        if depth == 0.0 { DVec3::NAN } else { self.to_scene(self.pixel_ray(pixel.as_dvec2() + 0.5).at(view_z)) }
    }

    /// The perspective view-projection matrix of the drawn region, with each pixel sampled at `jitter` pixels from its
    /// centre.
    pub fn clip_from_relative(&self, jitter: DVec2) -> DMat4 {
        self.view_projection(jitter, None)
    }

    /// Like [`Self::clip_from_relative`], but an orthographic view with a `depth_range` gets an orthographic matrix.
    pub fn view_projection(&self, jitter: DVec2, depth_range: Option<DepthRange>) -> DMat4 {
        let to_clip = DVec2::new(2.0, -2.0) / self.piece.size.as_dvec2();
        let shift = (self.principal_point() - jitter - self.piece.rect().center()) * to_clip;
        let scale = to_clip * self.focal_xy();
        let clip_from_view = match self.plan_m.zip(depth_range) {
            None => DMat4::from_cols(
                DVec4::X * scale.x,
                DVec4::Y * scale.y,
                DVec4::new(shift.x, shift.y, 0.0, 1.0),
                DVec4::Z * NEAR_M,
            ),
            Some((plan_m, DepthRange { far_m })) => DMat4::from_cols(
                DVec4::X * scale.x / plan_m,
                DVec4::Y * scale.y / plan_m,
                DVec4::NEG_Z / DepthRange::SPAN_M,
                DVec4::new(shift.x, shift.y, far_m / DepthRange::SPAN_M, 1.0),
            ),
        };
        clip_from_view * DMat4::from_mat3(self.relative_from_view.transpose())
    }

    /// The projection from view coordinates onto a grid of square screen tiles that is centred on the image. A tile is
    /// `tile_angle` times `focal_px` wide. The product's z is the view z. In a perspective view, its xy is the position
    /// in tiles from the grid's corner, times z. In an orthographic view, it is the position from the grid's centre.
    pub fn tiles_from_view(&self, tile_angle: f64, tile_count: UVec2) -> DMat3 {
        let scale = self.focal_fractions / tile_angle;
        let (scale, on_axis) = match self.plan_m {
            None => (scale, tile_count.as_dvec2() / 2.0 - self.center_tangents * scale),
            Some(plan_m) => (scale / plan_m, DVec2::ZERO),
        };
        DMat3::from_cols(DVec3::X * scale.x, DVec3::Y * scale.y, on_axis.extend(1.0))
    }

    /// The pixel position through which the camera's axis passes.
    fn principal_point(&self) -> DVec2 {
        self.size.as_dvec2() / 2.0 - self.center_tangents * self.focal_xy()
    }

    /// The view x and y that a pixel has at a view z of one metre in a perspective view.
    fn tangents(&self, pixel: DVec2) -> DVec2 {
        (pixel - self.principal_point()) / self.focal_xy()
    }
}
