//! Tests of transients: on a simulated network with a clock of its own, and between real peers on the loopback.

mod culling;
mod flow;
mod loopback;
mod simulation;
mod trust;

use escarp_engine::{Fleet, FleetShape, MovingObject};
use escarp_plan::Viewpoint;
use escarp_scene::{CameraPose, ViewState};
use glam::{DVec2, DVec3, UVec2};

use super::ground::GroundHeights;
use super::messages::TransientNeed;
use super::region::ViewRegion;

/// The side of the tests' site, whose south-west corner is the origin.
const SITE_M: f64 = 8000.0;

/// Cars all over the site. Each has driven `metres` in a direction of its own.
pub(super) fn cars(count: u32, metres: f64) -> Fleet {
    let mut random = fastrand::Rng::with_seed(1);
    let car = |id| {
        let start = DVec2::new(random.f64(), random.f64()) * SITE_M;
        MovingObject::new(id, start + DVec2::from_angle(id.into()) * metres)
    };
    Fleet::new(FleetShape::Car, (0..count).map(car).collect())
}

/// The view from above of one quarter of a level site, counted from the south-west.
fn quarter(index: u32) -> ViewRegion {
    let center = (UVec2::new(index % 2, index / 2).as_dvec2() + 0.5) * SITE_M / 2.0;
    let pose = CameraPose { eye: center.extend(0.0) + DVec3::Z * 100.0, pitch: -90.0, ..CameraPose::default() };
    let viewpoint = Viewpoint::from_pose(pose, &ViewState::default(), UVec2::splat(1000));
    let ground = GroundHeights::new(DVec2::Y * SITE_M, SITE_M / 16.0, |_| Some([0.0; 2]));
    ViewRegion::new(&viewpoint.with_orthographic_height(SITE_M / 2.0), 0.0, 0.0, ground)
}

fn need(frame_rate: u8, region: Option<ViewRegion>) -> Option<TransientNeed> {
    Some(TransientNeed { frame_rate, regions: region.map(|region| vec![region]) })
}
