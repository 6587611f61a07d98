//! Which of several lone bands on one ground hold heights. The others are draped.

use std::sync::Arc;

use glam::DVec2;

use super::OpenLayer;
use crate::scene::Role;
use crate::source::{Claim, Mosaic, Placed, Position};
use crate::space::Frame;

/// Two DEMs of one place differ by less, whatever their datums.
const ALIKE_M: f64 = 110.0;
/// A band with a poor claim holds heights only if it is as near as this to a DEM's.
const SAME_M: f64 = 3.0;

pub enum Verdict {
    Imagery { why: String, is_sure: bool },
    Doubtful { why: String },
}

/// `None` if nothing speaks against the role that a layer has.
pub fn verdict(open: &OpenLayer, layers: &[OpenLayer]) -> Option<Verdict> {
    let placed_dem = |it: &OpenLayer| {
        it.mosaic().filter(|dem| dem.position != Position::Bare && it.role() == Some(Role::Elevation)).cloned()
    };
    let own = placed_dem(open).filter(|it| it.traits.claim < Claim::Stated)?;
    let claim = own.traits.claim;
    let others = layers.iter().filter(|it| it.layer.id != open.layer.id).filter_map(|it| Some((it, placed_dem(it)?)));
    let rivals = others.filter(|(_, other)| other.traits.claim >= claim);
    let gaps = rivals.filter_map(|(it, other)| Some((&it.layer.name, other.traits.claim, median_gap_m(&own, &other)?)));
    let (name, rival, gap_m) = gaps.max_by_key(|&(_, rival, _)| rival)?;
    let why = format!("its values are about {gap_m:.0} m from the heights of {name}");
    if claim < rival && claim < Claim::NamedHeights {
        let is_sure = claim == Claim::NamedOtherwise || (claim <= Claim::Unsigned && rival >= Claim::NamedHeights);
        (gap_m > if claim <= Claim::Bytes { SAME_M } else { ALIKE_M }).then_some(Verdict::Imagery { why, is_sure })
    } else {
        (gap_m > ALIKE_M).then_some(Verdict::Doubtful { why })
    }
}

/// `None` unless most of the smaller lies on the other.
fn median_gap_m(one: &Arc<Mosaic>, other: &Arc<Mosaic>) -> Option<f64> {
    const ACROSS: u32 = 5;
    let frame = Frame::of(other.main()).ok()?;
    let [one, other] = [one, other].map(|it| Placed::new(it.main().clone(), &frame).ok());
    let (one, other) = (one?, other?);
    let shared = one.extent().intersection(other.extent());
    if shared.area() < 0.75 * one.extent().area().min(other.extent().area()) {
        return None;
    }
    let place = |at: u32| {
        shared.min + shared.size() * (DVec2::new((at % ACROSS).into(), (at / ACROSS).into()) + 0.5) / f64::from(ACROSS)
    };
    let gap = |at: DVec2| Some((one.height(at).ok()?? - other.height(at).ok()??).abs());
    let mut gaps: Vec<_> = (0..ACROSS * ACROSS).map(place).filter_map(gap).collect();
    gaps.sort_by(f64::total_cmp);
    gaps.get(gaps.len() / 2).copied()
}
