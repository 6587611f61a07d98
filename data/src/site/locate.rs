//! Between the scene and the Earth: true north, and places as people type them.

use glam::DVec2;

use super::Site;
use crate::source::coordinate;
use crate::space::{Crs, MapCoords};

/// Longer than any pair of coordinates.
const LONGEST_TEXT: usize = 120;

impl Site {
    /// Longitude and latitude in WGS 84, or on another world in its own system. `None` if the ground has no place.
    pub fn degrees(&self) -> Option<&MapCoords> {
        let find = || {
            let own = self.frame.crs.geographic()?;
            Crs::parse("EPSG:4326").into_iter().chain([own]).find_map(|crs| MapCoords::new(&self.frame, &crs).ok())
        };
        self.degrees.get_or_init(find).as_ref()
    }

    /// Where true north lies at a place, in degrees clockwise from the frame's y axis.
    pub fn north_at(&self, at: DVec2) -> f64 {
        let uphill_of_latitude = |degrees: &MapCoords| {
            let mut about = [DVec2::X, -DVec2::X, DVec2::Y, -DVec2::Y].map(|step| at + step);
            degrees.all_to_map(&mut about);
            (about[0].y - about[1].y).atan2(about[2].y - about[3].y).to_degrees()
        };
        self.degrees().map(uphill_of_latitude).filter(|it| it.is_finite()).unwrap_or(self.frame.true_north)
    }

    /// The same for a point that may be off the site, where the projection need not hold.
    pub fn north_near(&self, at: DVec2) -> f64 {
        self.north_at(self.extent().nearest(at))
    }

    /// Degrees clockwise from true north, from 0 to 360.
    pub fn bearing(&self, from: DVec2, to: DVec2) -> f64 {
        ((to.x - from.x).atan2(to.y - from.y).to_degrees() - self.north_at(from)).rem_euclid(360.0)
    }

    /// A place as text that [`Self::locate`] reads.
    pub fn address(&self, at: DVec2) -> String {
        let [x, y] = self.coords.to_map(at).to_array();
        let side = |value: f64, [more, less]: [char; 2]| if value < 0.0 { less } else { more };
        match self.coords.is_geographic {
            true => format!("{:.6}° {}, {:.6}° {}", y.abs(), side(y, ['N', 'S']), x.abs(), side(x, ['E', 'W'])),
            false => format!("{x:.1} E, {y:.1} N"),
        }
    }

    /// Reads two coordinates: the base DEM's, or degrees in any spelling. Of the ways to read them, one that is on the
    /// ground is taken, or else one within `margin_m` of it. Where either order would be, it is easting first, and
    /// latitude first.
    pub fn locate(&self, text: &str, margin_m: f64) -> Result<DVec2, String> {
        let text = text.trim_matches(|it: char| it.is_whitespace() || "()[]".contains(it)).to_uppercase();
        // With a semicolon between the two, a comma is a decimal one.
        let text = if text.contains(';') { text.replace(',', ".") } else { text };
        let is_break = |&(at, letter): &(usize, char)| {
            at > 0
                && (",;/NSEW".contains(letter) || letter.is_whitespace() || text[..at].ends_with(['N', 'S', 'E', 'W']))
        };
        let halves = |(at, _)| [&text[..at], &text[at..]].map(|half| half.trim_matches([',', ';', '/', ' ', '\t']));
        let pairs = text.char_indices().take(LONGEST_TEXT).filter(is_break).map(halves);
        let places: Vec<_> = pairs.filter_map(|halves| self.readings(halves)).flatten().collect();
        let within = |margin_m: f64| places.iter().copied().find(|&at| self.extent().grown(margin_m).contains(at));
        within(self.grid.cell_m).or_else(|| within(margin_m)).ok_or_else(|| {
            let middle = self.address(self.extent().center());
            match places.is_empty() {
                true => format!("type two coordinates, such as {middle}, or degrees like 46°51'10\"N 121°45'37\"W"),
                false => format!("that place is off the ground, whose middle is {middle} in {}", self.coords.label),
            }
        })
    }

    /// The places that two numbers may be, the likeliest first.
    fn readings(&self, [first, second]: [&str; 2]) -> Option<Vec<DVec2>> {
        let (a, b) = (coordinate(first, '.')?, coordinate(second, '.')?);
        let is_x = |half: &str| half.starts_with(['E', 'W']) || half.ends_with(['E', 'W']);
        let is_y = |half: &str| half.contains(['N', 'S']);
        let x_first = (!is_y(first) && !is_x(second)).then_some(DVec2::new(a, b));
        let y_first = (!is_x(first) && !is_y(second)).then_some(DVec2::new(b, a));
        let in_degrees = if self.coords.is_geographic { Some(&self.coords) } else { self.degrees() };
        let as_degrees = [y_first, x_first].map(|at| Some(in_degrees?.to_scene(at.filter(|at| at.y.abs() <= 90.0)?)));
        let is_projected = !self.coords.is_geographic;
        let as_map = [x_first, y_first].map(|at| at.filter(|_| is_projected).map(|at| self.coords.to_scene(at)));
        Some(as_map.into_iter().chain(as_degrees).flatten().collect())
    }
}
