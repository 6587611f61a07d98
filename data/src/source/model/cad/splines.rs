//! Evaluates a drawing's splines, which are given by control points (NURBS) or by the points that they pass through.

use acadrust::entities::Spline;
use glam::{DVec3, DVec4};

use super::curves::CurveDivider;
use super::to_dvec3;

/// The highest degree that AutoCAD allows. The cost of a point grows with its square.
const MAX_DEGREE: usize = 25;
/// A closed spline is fitted as an open one that overlaps itself by this many points. A point's influence falls by a
/// factor of about four with each point that lies between.
const CLOSED_OVERLAP: usize = 16;

/// The spline as a line. It is empty if the spline has fewer than two points.
pub fn divide(spline: &Spline, divider: &mut CurveDivider) -> Vec<DVec3> {
    let mut line = match Nurbs::new(spline) {
        Some(nurbs) => nurbs.divide(divider),
        None => divide_through_fit_points(spline, divider),
    };
    if spline.flags.closed && line.first() != line.last() {
        line.push(line[0]);
    }
    line
}

struct Nurbs {
    degree: usize,
    /// In homogeneous coordinates, with the weight last.
    control_points: Vec<DVec4>,
    knots: Vec<f64>,
}

impl Nurbs {
    /// `None` if the spline has no control points. Knots that do not fit the points are replaced by even ones.
    fn new(spline: &Spline) -> Option<Self> {
        let is_periodic_form = spline.knots.len() == spline.control_points.len() + 1;
        let (points, mut knots) = (is_periodic_form.then(|| spline.periodic_to_clamped_cubic()).flatten())
            .unwrap_or_else(|| (spline.control_points.clone(), spline.knots.clone()));
        let degree = (spline.degree.max(1) as usize).min(points.len().checked_sub(2)? + 1).min(MAX_DEGREE);
        if knots.len() != points.len() + degree + 1 || !knots.is_sorted() {
            knots = Spline::generate_clamped_knots(degree, points.len());
        }
        let weight = |index: usize| {
            let stated = spline.weights.get(index).filter(|_| spline.weights.len() == points.len());
            stated.copied().filter(|&weight| weight > 0.0).unwrap_or(1.0)
        };
        let weighted = points.iter().enumerate().map(|(index, &point)| to_dvec3(point).extend(1.0) * weight(index));
        Some(Self { degree, control_points: weighted.collect(), knots })
    }

    fn divide(&self, divider: &mut CurveDivider) -> Vec<DVec3> {
        let mut line = Vec::new();
        for span in (self.degree..self.control_points.len()).filter(|&span| self.knots[span] < self.knots[span + 1]) {
            if line.is_empty() {
                line.push(self.point_at(span, 0.0));
            }
            match self.degree {
                1 => line.push(self.point_at(span, 1.0)),
                _ => divider.extend_with_piece(&mut line, &|fraction| self.point_at(span, fraction)),
            }
        }
        line
    }

    /// De Boor's algorithm, at a fraction of the way from the knot `span` to the next.
    fn point_at(&self, span: usize, fraction: f64) -> DVec3 {
        let parameter = self.knots[span] + (self.knots[span + 1] - self.knots[span]) * fraction;
        let first = span - self.degree;
        let mut points = self.control_points[first..=span].to_vec();
        for level in 1..=self.degree {
            for index in (level..=self.degree).rev() {
                let [low, high] = [self.knots[first + index], self.knots[span + 1 + index - level]];
                points[index] = points[index - 1].lerp(points[index], (parameter - low) / (high - low));
            }
        }
        points[self.degree].truncate() / points[self.degree].w
    }
}

/// The cubic spline with continuous curvature that passes through the fit points, as AutoCAD draws it.
fn divide_through_fit_points(spline: &Spline, divider: &mut CurveDivider) -> Vec<DVec3> {
    let mut points: Vec<_> = spline.fit_points.iter().copied().map(to_dvec3).collect();
    points.dedup();
    if points.len() < 2 {
        return Vec::new();
    }
    let mut pieces = 0..points.len() - 1;
    let mut end_tangents = [spline.begin_tangent, spline.end_tangent].map(|tangent| to_dvec3(tangent).try_normalize());
    if spline.flags.closed || spline.flags.periodic {
        let count = points.len() - usize::from(points.first() == points.last());
        points = points[..count].iter().copied().cycle().take(count + 2 * CLOSED_OVERLAP + 1).collect();
        pieces = CLOSED_OVERLAP..CLOSED_OVERLAP + count;
        end_tangents = [None; 2];
    }
    let interval = |ends: &[DVec3]| match spline.knot_parameterization {
        1 => ends[0].distance(ends[1]).sqrt(),
        2 => 1.0,
        _ => ends[0].distance(ends[1]),
    };
    let intervals: Vec<_> = points.windows(2).map(interval).collect();
    let derivatives = derivatives_at(&points, &intervals, end_tangents);
    let mut line = vec![points[pieces.start]];
    for piece in pieces {
        let chord = points[piece + 1] - points[piece];
        let [leaving, arriving] = [piece, piece + 1].map(|index| derivatives[index] * intervals[piece]);
        // The cubic Hermite curve.
        let point_at = |t: f64| {
            points[piece] + chord * t + ((leaving - chord) * (1.0 - t) - (arriving - chord) * t) * t * (1.0 - t)
        };
        divider.extend_with_piece(&mut line, &point_at);
    }
    line
}

/// Solves for the derivative at each point, with the Thomas algorithm. An end with no tangent gets no curvature.
fn derivatives_at(points: &[DVec3], intervals: &[f64], end_tangents: [Option<DVec3>; 2]) -> Vec<DVec3> {
    let last = intervals.len();
    let slope = |piece: usize| (points[piece + 1] - points[piece]) / intervals[piece];
    // The factors of the derivatives before, at and after a point, and the right-hand side.
    let equation = |index: usize| match end_tangents {
        [Some(tangent), _] if index == 0 => ([0.0, 1.0, 0.0], tangent * slope(0).length()),
        [_, Some(tangent)] if index == last => ([0.0, 1.0, 0.0], tangent * slope(last - 1).length()),
        _ if index == 0 => ([0.0, 2.0, 1.0], 3.0 * slope(0)),
        _ if index == last => ([1.0, 2.0, 0.0], 3.0 * slope(last - 1)),
        _ => {
            let [before, after] = [intervals[index - 1], intervals[index]];
            ([after, 2.0 * (before + after), before], 3.0 * (after * slope(index - 1) + before * slope(index)))
        }
    };
    let mut rows: Vec<(f64, DVec3)> = Vec::with_capacity(points.len());
    for ([lower, diagonal, upper], value) in (0..=last).map(equation) {
        let (previous_upper, previous_value) = rows.last().copied().unwrap_or_default();
        let pivot = diagonal - lower * previous_upper;
        rows.push((upper / pivot, (value - lower * previous_value) / pivot));
    }
    for index in (0..last).rev() {
        rows[index].1 = rows[index].1 - rows[index].0 * rows[index + 1].1;
    }
    rows.into_iter().map(|(_, derivative)| derivative).collect()
}
