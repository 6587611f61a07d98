//! Which moving objects a receiver gets.

use std::time::Instant;

use escarp_core::ScenePos;
use escarp_engine::{Fleet, FleetShape, MovingObject};
use escarp_plan::Viewpoint;
use escarp_scene::{CameraPose, FrustumTangents, ViewState};
use glam::{DVec2, DVec3, IVec2, UVec2};

use super::simulation::SimulatedNetwork;
use super::{SITE_M, cars, need, quarter};
use crate::transients::fleets::{CodedFleet, SignedFleets};
use crate::transients::ground::GroundHeights;
use crate::transients::region::ViewRegion;

fn is_in_quarter(index: u32) -> impl Fn(&MovingObject) -> bool {
    let min = UVec2::new(index % 2, index / 2).as_dvec2() * SITE_M / 2.0;
    move |object| object.position.cmpge(min).all() && object.position.cmple(min + SITE_M / 2.0).all()
}

#[test]
fn a_viewer_with_no_window_takes_what_the_screens_behind_it_see_and_gives_each_its_own_part() {
    let mut network = SimulatedNetwork::new(5, &[(0, 1), (1, 2), (1, 3), (0, 4)]);
    network.viewers.push(1);
    network.update_routes();
    network.tables[2].set_own_need(need(60, Some(quarter(0))));
    network.tables[3].set_own_need(need(60, Some(quarter(3))));
    network.tables[4].set_own_need(need(60, None));
    network.run(2.0, |network, frame| network.publish_fleet(0, &cars(5000, frame.into())));
    let whole_bytes = network.fleet_traffic(0, 4).0 as f64;
    let shares = [(0, 1), (1, 2), (1, 3)].map(|(from, to)| network.fleet_traffic(from, to).0 as f64 / whole_bytes);
    assert!(
        (0.45..0.62).contains(&shares[0]) && shares[1..].iter().all(|share| (0.22..0.32).contains(share)),
        "{shares:?}"
    );
    assert!(
        network.shows(2, 0, &cars(5000, 59.0), is_in_quarter(0))
            && network.shows(3, 0, &cars(5000, 59.0), is_in_quarter(3))
    );
}

#[test]
fn no_object_is_ever_shown_at_an_old_place_as_it_leaves_the_view_or_as_the_camera_turns() {
    let mut network = SimulatedNetwork::new(2, &[(0, 1)]);
    let at_frame = |frame: u32| cars(400, f64::from(frame) * 70.0);
    network.run(2.0, |network, frame| {
        network.tables[1].set_own_need(need(60, Some(quarter(frame / 15))));
        // A new view takes a round trip.
        let is_seen = |object: &MovingObject| frame % 15 > 5 && is_in_quarter(frame / 15)(object);
        assert!(frame < 5 || network.shows(1, 0, &at_frame(frame - 1), is_seen), "frame {frame}");
        network.publish_fleet(0, &at_frame(frame));
    });
    assert!(network.objects(1, 0).len() < 200);
    network.tables[1].set_own_need(need(60, Some(quarter(0))));
    network.wait(0.2);
    assert!(network.shows(1, 0, &at_frame(59), is_in_quarter(0)), "the turn needs no new version");
    network.wait(1.0);
    assert!(network.shows(1, 0, &at_frame(59), |_| true), "a fleet at rest is sent whole");
    network.publish_fleet(0, &cars(0, 0.0));
    network.wait(0.1);
    assert_eq!(network.objects(1, 0), []);
}

fn ground_m(position: DVec2) -> f64 {
    2000.0 + 600.0 * (position.x / 900.0).sin() * (position.y / 700.0).cos()
}

fn hills() -> GroundHeights {
    let cell_m = SITE_M / 16.0;
    GroundHeights::new(DVec2::Y * SITE_M, cell_m, |cell| {
        let samples = (0..121).map(|index| cell.as_dvec2() + IVec2::new(index % 11, index / 11).as_dvec2() / 10.0);
        let heights = samples.map(|at| ground_m(DVec2::new(at.x * cell_m, SITE_M - at.y * cell_m)));
        Some([heights.clone().fold(f64::MAX, f64::min) - 1.0, heights.fold(f64::MIN, f64::max) + 1.0])
    })
}

fn random_viewpoint(random: &mut fastrand::Rng) -> Viewpoint {
    let mut view = ViewState::default();
    view.exaggeration = [0.3, 1.0, 4.0][random.usize(..3)];
    view.body_radius_m = 200_000.0;
    match random.u8(..3) {
        0 => view.lens.off_axis = Some(FrustumTangents { left: 0.1, right: 0.6, bottom: -0.4, top: -0.1 }),
        1 => (view.lens.orthographic, view.lens.orthographic_height_m) = (true, Some(1500.0)),
        _ => view.lens.fov = 20.0,
    }
    let [x, y, z, heading, pitch, roll] = std::array::from_fn(|_| random.f64());
    let eye = DVec3::new(x * SITE_M, y * SITE_M, 2700.0 + z * 2000.0);
    let pose = CameraPose { eye, heading: heading * 360.0, pitch: pitch * -90.0, roll: roll * 90.0 };
    Viewpoint::from_pose(pose, &view, UVec2::new(800, 500))
}

#[test]
fn every_object_that_shows_or_casts_a_shadow_in_any_view_of_hills_is_kept() {
    const SHADOW_PER_HEIGHT: f64 = 3.0;
    let mut signer = SimulatedNetwork::new(1, &[]).tables.remove(0).signer;
    let (mut seen_count, mut kept_count) = (0, 0);
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let viewpoint = random_viewpoint(&mut random);
        let mut fleet = Fleet::new(FleetShape::Box, Vec::new());
        fleet.has_absolute_heights = random.bool();
        fleet.min_size_px = [0.0, 40.0][random.usize(..2)];
        let region = [ViewRegion::new(&viewpoint, 0.0, SHADOW_PER_HEIGHT, hills())];
        for mut object in cars(60, 0.0).objects {
            let (ground, lift_m) = (ground_m(object.position), [0.0, 150.0][random.usize(..2)]);
            object.height_m = (lift_m + if fleet.has_absolute_heights { ground } else { 0.0 }) as f32;
            object.scale = [1.0, 80.0][random.usize(..2)];
            let base = object.position.extend(ground + lift_m);
            let m_per_px = viewpoint.m_per_px(escarp_core::RelativePos(viewpoint.to_relative(base)));
            let size_m = f64::from(object.scale).max(0.4 * f64::from(fleet.min_size_px) * m_per_px);
            let around = (0..8).map(|step| DVec2::from_angle(f64::from(step) * 0.785));
            let outline = around.clone().flat_map(|side| [0.0, size_m].map(|z| base + (side * size_m / 2.0).extend(z)));
            let shadow_tips = around.map(|side| object.position + side * SHADOW_PER_HEIGHT * (lift_m + size_m));
            let shadows = shadow_tips.filter(|_| viewpoint.exaggeration >= 1.0).map(|tip| tip.extend(ground));
            let is_in_view =
                |point| viewpoint.pixel_of(ScenePos(point)).is_some_and(|at| viewpoint.piece.rect().contains(at));
            let is_seen = outline.chain(shadows).any(is_in_view);

            fleet.objects = vec![object];
            let now = Instant::now();
            let coded = CodedFleet::new("one", &fleet, fleet.shape.radius_m(None), now).unwrap();
            let is_kept =
                SignedFleets::sign(vec![coded], &mut signer).prune(Some(&region), None, now).unwrap().1.object_count()
                    == 1;
            assert!(is_kept || !is_seen, "seed {seed}: {object:?}");
            seen_count += usize::from(is_seen);
            kept_count += usize::from(is_kept);
        }
    }
    assert!(seen_count > 300 && kept_count < 150 * 60 / 2, "{seen_count} seen and {kept_count} kept");
}
