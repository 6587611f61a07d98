//! The mouse and the keys, turned into navigation.

use eframe::egui::{self, CursorIcon, Key, PointerButton, Response};
use escarp_data::scene::{Camera, Edit};
use escarp_data::site::Site;
use escarp_render::{Renderer, Viewpoint};
use glam::{DVec2, DVec3, UVec2};

use crate::live::LiveView;
use crate::navigation::{self, Flight, Grab, Stride};
use crate::session::Session;

const DEGREES_PER_POINT: f64 = 0.3;
const ZOOM_PER_POINT: f64 = 0.004;
/// The farthest that the camera backs away, in widths of the site.
const FARTHEST: f64 = 5.0;
/// Only the lens of a plan is longer than this many heights of the picture.
const PLAN_LENS: f64 = 500.0;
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
    /// With the time at which it began.
    pub flight: Option<(Flight, Option<f64>)>,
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

    /// Without `has_clicks`, as while a tool takes them, only drags, the wheel and the keys steer.
    pub fn steer(&mut self, view: &Response, session: &mut Session, live: &LiveView, size: UVec2, has_clicks: bool) {
        let Some((ground, camera)) = Ground::of(session, live).zip(session.scene.camera) else { return };
        // Side by side, either eye's picture can be grabbed.
        let grabbed = view.ctx.input(|input| input.pointer.press_origin()).or(view.hover_pos());
        let is_in_second = live.layout.columns() > 1 && grabbed.is_some_and(|at| at.x > view.rect.center().x);
        let left = if is_in_second { view.rect.center().x } else { view.rect.min.x };
        let to_pixel = |at: egui::Pos2| DVec2::new((at.x - left).into(), (at.y - view.rect.min.y).into()) * scale(view);
        let start = Viewpoint::new(camera, &session.scene.view, size);
        let cursor = view.hover_pos().or(view.interact_pointer_pos()).map(to_pixel);
        let picked = cursor.and_then(|pixel| ground.renderer.pick(ground.site, &start, pixel));
        let under_cursor = picked.map(|point| point.with_z(ground.height(point.truncate()).unwrap_or(point.z)));
        if std::mem::replace(&mut self.under_cursor, under_cursor) != under_cursor {
            // The status bar has been drawn already.
            view.ctx.request_repaint();
        }

        if let Some(camera) = self.flown(view) {
            return session.apply(Edit::SetCamera(Some(camera)));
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
            if let Some(feet) = under_cursor.filter(|_| has_clicks && view.clicked()) {
                (next, self.is_standing) = (navigation::stand(next, feet, &heights), true);
            }
        }
        if let Some(pixel) = cursor.filter(|_| !self.is_standing && self.drag.is_none()) {
            next = scrolled(view, &ground, next, pixel, has_clicks && view.double_clicked());
        }
        next = match self.mode {
            _ if self.is_standing => {
                navigation::walk(next, stride, &heights, |from, to| live.renderer.is_walled(from, to))
            }
            Mode::Fly => navigation::fly(next, stride, ground.clearance_m(&next), &heights),
            _ => navigation::above_ground(next, &heights),
        };
        session.apply(Edit::SetCamera(Some(next.camera)));
    }

    /// Where a flight has come to. Any steering ends it.
    fn flown(&mut self, view: &Response) -> Option<Camera> {
        let (now, scroll) = view.ctx.input(|input| (input.time, input.smooth_scroll_delta()));
        let is_steered =
            view.dragged() || (view.hovered() && scroll != egui::Vec2::ZERO) || stride(view).direction != DVec3::ZERO;
        let (flight, began) = self.flight.take().filter(|_| !is_steered)?;
        let began = began.unwrap_or(now);
        self.flight = (now - began < flight.duration_secs()).then_some((flight, Some(began)));
        view.ctx.request_repaint();
        Some(flight.after(now - began))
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
                turned(viewpoint, *pivot, by)
            }
            Some(Drag::Look(last)) => navigation::look(viewpoint, pixel - std::mem::replace(last, pixel)),
            _ => viewpoint,
        }
    }
}

fn scale(view: &Response) -> f64 {
    view.ctx.pixels_per_point().into()
}

/// A plan, which looks straight down, does not tilt.
fn turned(viewpoint: Viewpoint, pivot: DVec3, by: DVec2) -> Viewpoint {
    let is_plan = viewpoint.camera.pitch == -90.0 && viewpoint.focal_px > PLAN_LENS * f64::from(viewpoint.size.y);
    navigation::rotate(viewpoint, pivot, by.x, if is_plan { 0.0 } else { -by.y })
}

/// The wheel, and a trackpad's two fingers.
fn scrolled(view: &Response, ground: &Ground, viewpoint: Viewpoint, pixel: DVec2, jumps: bool) -> Viewpoint {
    let (scroll, pinch, twist, tilts) =
        view.ctx.input(|it| (it.smooth_scroll_delta(), it.zoom_delta(), it.rotation_delta(), it.modifiers.alt));
    // Fingers never move quite along one axis.
    let (across, up) = if scroll.x.abs() > scroll.y.abs() { (scroll.x, 0.0) } else { (0.0, scroll.y) };
    let (tilt, zoom) = if tilts { (up, 0.0) } else { (0.0, up) };
    let turn = DVec2::new(across.into(), tilt.into()) * DEGREES_PER_POINT - DVec2::X * f64::from(twist.to_degrees());
    let factor = if jumps { 0.4 } else { 1.0 } * (-f64::from(zoom) * ZOOM_PER_POINT).exp() / f64::from(pinch);
    if (turn, factor) == (DVec2::ZERO, 1.0) {
        return viewpoint;
    }
    let (pivot, lens) = (ground.pivot(&viewpoint, pixel), (viewpoint.focal_px / f64::from(viewpoint.size.y)).max(1.0));
    navigation::zoom(
        turned(viewpoint, pivot, turn),
        pivot,
        factor,
        FARTHEST * lens * ground.site.extent().size().length(),
    )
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

    fn clearance_m(&self, viewpoint: &Viewpoint) -> f64 {
        navigation::clearance_m(viewpoint, self.site.extent(), &|at| self.height(at).or(Some(self.middle_height)))
    }
}
