//! The benchmark's routes. Each covers the whole site, whatever its size and the number of frames.

use std::f64::consts::TAU;

use escarp_data::pyramid::Bounds;
use escarp_data::scene::{Camera, View};
use escarp_data::site::Site;
use escarp_render::Viewpoint;
use glam::{DVec3, UVec2};

use crate::navigation::{EYE_HEIGHT_M, overview, overview_from};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Route {
    /// Once round the whole site
    Orbit,
    /// From corner to corner, above the highest ground by a hundredth of the site's width
    Fly,
    /// From corner to corner at eye height, turning round twice
    Walk,
}

impl Route {
    /// The camera when `share` of the route is done.
    pub fn camera(
        self,
        site: &Site,
        bounds: Bounds,
        view: &View,
        size: UVec2,
        share: f64,
    ) -> escarp_data::Result<Camera> {
        let extent = site.extent();
        let place = extent.min.lerp(extent.max, 0.02 + 0.96 * share);
        let onward = extent.size().x.atan2(extent.size().y).to_degrees();
        let high = f64::from(bounds.high);
        Ok(match self {
            Self::Orbit => {
                overview_from(overview(extent, bounds, view, size).heading + 360.0 * share, extent, bounds, view, size)
            }
            Self::Fly => {
                let eye = place.extend(high + extent.size().max_element() / 100.0);
                Camera { eye, heading: onward + 30.0 * (TAU * share).sin(), pitch: -20.0 }
            }
            Self::Walk => {
                let eye = place.extend(site.probe(place)?.unwrap_or(high) + EYE_HEIGHT_M / view.exaggeration);
                Camera { eye, heading: onward + 720.0 * share, pitch: -3.0 }
            }
        })
    }
}

pub fn circling(eye: DVec3, target: DVec3, view: &View, share: f64) -> Camera {
    let eye = target + (eye - target).rotate_z(TAU * share);
    Viewpoint::new(Camera { eye, heading: 0.0, pitch: 0.0 }, view, UVec2::ONE).looking_at(target).camera
}

/// Looks north at the middle of the site from 3 km off, 20° above the level.
pub fn close_up(site: &Site, bounds: Bounds, view: &View) -> escarp_data::Result<Camera> {
    let middle = site.extent().center();
    let target = middle.extend(site.probe(middle)?.unwrap_or(bounds.high.into()));
    Ok(circling(target + DVec3::NEG_Y.rotate_x(-20_f64.to_radians()) * 3000.0, target, view, 0.0))
}
