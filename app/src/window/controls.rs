//! The mouse and the keys, turned into navigation.

use eframe::egui::{self, CursorIcon, Key, PointerButton, Response};
use escarp_data::scene::Edit;
use escarp_data::site::Site;
use escarp_render::{Renderer, Viewpoint};
use glam::{DVec2, DVec3, UVec2};

use crate::live::LiveView;
use crate::navigation::{self, Grab, Stride};
use crate::session::Session;

const DEGREES_PER_POINT: f64 = 0.3;
const ZOOM_PER_POINT: f64 = 0.004;
/// The farthest that the camera backs away, in widths of the site.
const FARTHEST: f64 = 5.0;
/// After a slow frame, the keys move the camera no further than in one this long.
const LONGEST_STEP_SECS: f32 = 0.25;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Orbit,
    Fly,
    Walk,
}

#[derive(Default)]
pub struct Controls {
    pub mode: Mode,
    /// The ground under the cursor, at the height of the finest loaded data.
    pub under_cursor: Option<DVec3>,
    /// In walking mode, the view orbits until a place to stand has been clicked.
    is_standing: bool,
    drag: Option<Drag>,
}

#[derive(Clone, Copy)]
enum Drag {
    Slide(Grab),
    /// About a point, from the pixel where the cursor last was.
    Turn(DVec3, DVec2),
    Look(DVec2),
}

/// The loaded ground, as navigation asks about it.
struct Ground<'a> {
    site: &'a Site,
    renderer: &'a Renderer,
    middle_height: f64,
}

impl Controls {
    pub fn enter(&mut self, mode: Mode) {
        *self = Self { mode, is_standing: self.is_standing && mode == self.mode, ..Self::default() };
    }

    pub fn hint(&self) -> &'static str {
        match self.mode {
            Mode::Orbit => "Drag to move · right-drag to turn · scroll to zoom",
            Mode::Fly => "WASD to fly · E and Q up and down · drag to look · Shift for speed",
            Mode::Walk if self.is_standing => "WASD to walk · Shift to run · drag to look · click to stand there",
            Mode::Walk => "Click the ground to stand there",
        }
    }

    /// The point that the view is about: the ground underfoot, or that in the middle of the picture.
    pub fn anchor(&self, session: &Session, live: &LiveView) -> Option<DVec3> {
        let (ground, viewpoint) = (Ground::of(session, live)?, live.drawn_viewpoint()?);
        let eye = viewpoint.camera.eye.truncate();
        let underfoot = ground.height(eye).filter(|_| self.mode != Mode::Orbit).map(|height| eye.extend(height));
        Some(underfoot.unwrap_or_else(|| ground.pivot(&viewpoint, viewpoint.size.as_dvec2() / 2.0)))
    }

    pub fn steer(&mut self, view: &Response, session: &mut Session, live: &LiveView, size: UVec2) {
        let Some((ground, camera)) = Ground::of(session, live).zip(session.scene.camera) else { return };
        let to_pixel =
            |at: egui::Pos2| DVec2::new((at.x - view.rect.min.x).into(), (at.y - view.rect.min.y).into()) * scale(view);
        let start = Viewpoint::new(camera, &session.scene.view, size);
        let cursor = view.hover_pos().or(view.interact_pointer_pos()).map(to_pixel);
        let picked = cursor.and_then(|pixel| ground.renderer.pick(ground.site, &start, pixel));
        let under_cursor = picked.map(|point| point.with_z(ground.height(point.truncate()).unwrap_or(point.z)));
        if std::mem::replace(&mut self.under_cursor, under_cursor) != under_cursor {
            // The status bar has been drawn already.
            view.ctx.request_repaint();
        }

        if view.drag_started() {
            let pressed = view.ctx.input(|input| input.pointer.press_origin()).map(to_pixel);
            self.drag = pressed.map(|pixel| self.start_drag(view, &ground, start, pixel));
        }
        let mut next = cursor.map_or(start, |pixel| self.continue_drag(view, start, pixel));
        self.drag = self.drag.filter(|_| view.dragged());

        let (stride, heights) = (stride(view), |at| ground.height(at));
        if self.mode == Mode::Walk {
            view.clone().on_hover_cursor(CursorIcon::Crosshair);
            if let Some(feet) = under_cursor.filter(|_| view.clicked()) {
                (next, self.is_standing) = (navigation::stand(next, feet, &heights), true);
            }
        }
        if let Some(pixel) = cursor.filter(|_| !self.is_standing && self.drag.is_none()) {
            next = zoomed(view, &ground, next, pixel);
        }
        next = match self.mode {
            _ if self.is_standing => navigation::walk(next, stride, &heights),
            Mode::Fly => navigation::fly(next, stride, ground.clearance_m(&next), &heights),
            _ => navigation::above_ground(next, &heights),
        };
        session.apply(Edit::SetCamera(Some(next.camera)));
    }

    fn start_drag(&self, view: &Response, ground: &Ground, viewpoint: Viewpoint, pixel: DVec2) -> Drag {
        let turns = !view.drag_started_by(PointerButton::Primary) || view.ctx.input(|input| input.modifiers.any());
        match self.mode {
            _ if self.is_standing || self.mode == Mode::Fly => Drag::Look(pixel),
            _ if turns => Drag::Turn(ground.pivot(&viewpoint, pixel), pixel),
            _ => Drag::Slide(Grab::new(viewpoint, pixel, ground.pivot(&viewpoint, pixel))),
        }
    }

    fn continue_drag(&mut self, view: &Response, viewpoint: Viewpoint, pixel: DVec2) -> Viewpoint {
        match &mut self.drag {
            Some(Drag::Slide(grab)) => {
                view.ctx.set_cursor_icon(CursorIcon::Grabbing);
                grab.dragged_to(pixel)
            }
            Some(Drag::Turn(pivot, last)) if pixel != *last => {
                let by = (pixel - std::mem::replace(last, pixel)) / scale(view) * DEGREES_PER_POINT;
                navigation::rotate(viewpoint, *pivot, by.x, -by.y)
            }
            Some(Drag::Look(last)) => navigation::look(viewpoint, pixel - std::mem::replace(last, pixel)),
            _ => viewpoint,
        }
    }
}

fn scale(view: &Response) -> f64 {
    view.ctx.pixels_per_point().into()
}

fn zoomed(view: &Response, ground: &Ground, viewpoint: Viewpoint, pixel: DVec2) -> Viewpoint {
    let (scroll, pinch) = view.ctx.input(|input| (input.smooth_scroll_delta().y, input.zoom_delta()));
    let jump = if view.double_clicked() { 0.4 } else { 1.0 };
    match jump * (-f64::from(scroll) * ZOOM_PER_POINT).exp() / f64::from(pinch) {
        1.0 => viewpoint,
        factor => navigation::zoom(
            viewpoint,
            ground.pivot(&viewpoint, pixel),
            factor,
            FARTHEST * ground.site.extent().size().length(),
        ),
    }
}

fn stride(view: &Response) -> Stride {
    let is_typing = view.ctx.text_edit_focused();
    let stride = view.ctx.input(|input| {
        let held = |keys: &[Key]| {
            f64::from(!is_typing && !input.modifiers.command && keys.iter().any(|&key| input.key_down(key)))
        };
        let direction = DVec3::new(
            held(&[Key::D, Key::ArrowRight]) - held(&[Key::A, Key::ArrowLeft]),
            held(&[Key::W, Key::ArrowUp]) - held(&[Key::S, Key::ArrowDown]),
            held(&[Key::E, Key::PageUp]) - held(&[Key::Q, Key::PageDown]),
        );
        Stride {
            direction,
            hurries: input.modifiers.shift,
            duration_secs: input.stable_dt.min(LONGEST_STEP_SECS).into(),
        }
    });
    if stride.direction != DVec3::ZERO {
        view.ctx.request_repaint();
    }
    stride
}

impl<'a> Ground<'a> {
    fn of(session: &'a Session, live: &'a LiveView) -> Option<Self> {
        let middle_height = session.bounds.map(|bounds| f64::from(bounds.low.midpoint(bounds.high)))?;
        Some(Self { site: session.site()?, renderer: &live.renderer, middle_height })
    }

    fn height(&self, at: DVec2) -> Option<f64> {
        self.renderer.height(self.site, at)
    }

    /// The ground at a pixel; over the sky, a point on its ray as far off as the middle of the site.
    fn pivot(&self, viewpoint: &Viewpoint, pixel: DVec2) -> DVec3 {
        self.renderer.pick(self.site, viewpoint, pixel).unwrap_or_else(|| {
            let middle = viewpoint.relative(self.site.extent().center().extend(self.middle_height));
            viewpoint
                .in_scene(viewpoint.ray(pixel).normalize() * middle.length().min(30.0 * self.clearance_m(viewpoint)))
        })
    }

    /// From the eye to the ground below it, or to the nearest edge.
    fn clearance_m(&self, viewpoint: &Viewpoint) -> f64 {
        let nearest = self.site.extent().nearest(viewpoint.camera.eye.truncate());
        viewpoint.relative(nearest.extend(self.height(nearest).unwrap_or(self.middle_height))).length()
    }
}
