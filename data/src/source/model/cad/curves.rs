//! Divides arcs, bulges, ellipses and splines into straight segments that stay within a tolerance of the curve.
//!
//! acadrust divides every arc into steps of 10°, which is 1.9 m off at a radius of 500 m.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

/// However small an arc is, no step is wider than this, so that it looks round from close by.
const MAX_STEP: f64 = TAU / 36.0;
/// This keeps a whole circle within 1 cm up to a radius of 30 km, and bounds the cost of an absurd one.
const MAX_ARC_STEPS: f64 = 4096.0;
/// Each polynomial piece of a spline is cut into this many segments, which are then halved where they stray too far.
const SPLINE_STEPS: u32 = 4;
const MAX_HALVINGS: u32 = 8;

pub struct CurveDivider {
    /// The greatest distance between a curve and its segments, in the units of the curve.
    pub tolerance: f64,
    /// How many more vertices may be made. Once there are none, every curve is a single segment.
    spare_vertices: usize,
}

/// The curve `center + major * cos(t) + minor * sin(t)`, for `t` from `start` to `start + sweep`.
pub struct EllipticArc {
    pub center: DVec3,
    pub major: DVec3,
    pub minor: DVec3,
    pub start: f64,
    pub sweep: f64,
}

impl CurveDivider {
    pub fn new(tolerance: f64, max_vertices: usize) -> Self {
        Self { tolerance, spare_vertices: max_vertices }
    }

    /// Whether the curves so far needed more vertices than were allowed.
    pub fn is_exhausted(&self) -> bool {
        self.spare_vertices == 0
    }

    /// The vertices of an arc, with both ends.
    pub fn arc(&mut self, arc: &EllipticArc) -> Vec<DVec3> {
        let sweep = arc.sweep.clamp(-TAU, TAU);
        let steps = self.arc_steps(arc.major.length().max(arc.minor.length()), sweep);
        let point = |step: usize| {
            // A whole turn ends exactly where it starts.
            let (sin, cos) = (arc.start + (sweep * (step as f64 / steps as f64)) % TAU).sin_cos();
            arc.center + arc.major * cos + arc.minor * sin
        };
        (0..=steps).map(point).collect()
    }

    /// The vertices of a polyline's segment, without its end. The bulge is the tangent of a quarter of the arc's angle.
    pub fn bulge(&mut self, start: DVec3, end: DVec3, bulge: f64) -> Vec<DVec3> {
        let chord = (end - start).truncate();
        if !bulge.is_normal() || !chord.length().is_normal() {
            return vec![start];
        }
        let half_sweep = 2.0 * bulge.atan();
        let steps = self.arc_steps(chord.length() / (2.0 * half_sweep.sin().abs()), 2.0 * half_sweep);
        // Points are found from the chord, because the centre of a nearly straight arc is too far away to be precise.
        let point = |step: usize| {
            let angle = half_sweep * step as f64 / steps as f64;
            let offset = chord.rotate(DVec2::from_angle(angle - half_sweep)) * angle.sin() / half_sweep.sin();
            start + offset.extend(0.0)
        };
        (0..steps).map(point).collect()
    }

    fn arc_steps(&mut self, radius: f64, sweep: f64) -> usize {
        // A step of this angle has its middle `tolerance` from the arc.
        let step = (8.0 * self.tolerance / radius).sqrt().min(MAX_STEP);
        let steps = ((sweep.abs() / step).ceil().min(MAX_ARC_STEPS) as usize).min(self.spare_vertices);
        self.spare_vertices -= steps;
        steps.max(1)
    }

    /// Adds one polynomial piece of a spline to `line`, without its start. `point_at` takes a fraction of the piece.
    pub fn extend_with_piece(&mut self, line: &mut Vec<DVec3>, point_at: &dyn Fn(f64) -> DVec3) {
        for step in 0..SPLINE_STEPS {
            let fractions = [step, step + 1].map(|step| f64::from(step) / f64::from(SPLINE_STEPS));
            self.extend_with_part(line, point_at, fractions, MAX_HALVINGS);
        }
    }

    fn extend_with_part(
        &mut self,
        line: &mut Vec<DVec3>,
        point_at: &dyn Fn(f64) -> DVec3,
        [from, to]: [f64; 2],
        halvings: u32,
    ) {
        let [start, end] = [from, to].map(point_at);
        // Two points are tested, because an S-shaped part crosses its chord in the middle.
        let strays = |fraction: f64| {
            let offset = point_at(from + (to - from) * fraction) - start;
            offset.reject_from_normalized((end - start).normalize_or_zero()).length() > 0.8 * self.tolerance
        };
        if halvings > 0 && !self.is_exhausted() && [1.0 / 3.0, 2.0 / 3.0].into_iter().any(strays) {
            let middle = from.midpoint(to);
            self.extend_with_part(line, point_at, [from, middle], halvings - 1);
            self.extend_with_part(line, point_at, [middle, to], halvings - 1);
        } else {
            self.spare_vertices = self.spare_vertices.saturating_sub(1);
            line.push(end);
        }
    }
}
