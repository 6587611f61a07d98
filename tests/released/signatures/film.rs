//! The items of `escarp_data::film` in release 0.1.

use escarp_data::Result;
use escarp_data::film::{Pose, Route, follow, hold, line_named, orbit, tour};
use escarp_data::scene::{Bookmark, Camera, Film, Scene, Sun};
use escarp_data::site::Site;
use glam::DVec2;

const _: fn(Camera, f64, Option<Sun>) -> Pose = |camera, fov, sun| Pose { camera, fov, sun };
const _: fn(Pose, &mut Scene) = Pose::take;
implements!(Pose: Clone, PartialEq, Send, Sync);

const _: fn(&Route) -> &f64 = |value| &value.duration_secs;
const _: fn(&Film, &Site) -> Result<Route> = Route::new;
const _: fn(&Route, f64) -> Pose = Route::pose;
implements!(Route: Send, Sync);

const _: fn(&[DVec2], &Site, f64, Option<f64>, f64) -> Result<Film> = follow;

const _: fn(Camera, f64, f64) -> Film = hold;

const _: fn(&str, &Scene, &Site) -> Result<Vec<DVec2>> = line_named;

const _: fn(Camera, DVec2, f64, f64) -> Film = orbit;

const _: fn(&[Bookmark]) -> Film = tour;
