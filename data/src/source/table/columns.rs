//! The columns of a spreadsheet that say where its rows lie, by the names that people give them.

use csv::StringRecord;

use crate::scene::Layer;

/// Pairs of names for east and north, the surest first.
const DEGREES: [[&str; 2]; 7] = [
    ["longitude", "latitude"],
    ["lon", "lat"],
    ["long", "lat"],
    ["lng", "lat"],
    ["longitud", "latitud"],
    ["längengrad", "breitengrad"],
    ["lon", "latitude"],
];
const ON_A_MAP: [[&str; 2]; 6] = [
    ["x", "y"],
    ["easting", "northing"],
    ["eastings", "northings"],
    ["east", "north"],
    ["rechtswert", "hochwert"],
    ["e", "n"],
];
/// Words that may stand beside those names.
const FILLERS: [&str; 19] = [
    "point",
    "coord",
    "coordinate",
    "decimal",
    "dd",
    "deg",
    "degrees",
    "gps",
    "wgs",
    "utm",
    "m",
    "ft",
    "pos",
    "map",
    "site",
    "station",
    "grid",
    "koordinate",
    "dms",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Columns {
    Wkt(usize),
    Point { x: usize, y: usize, z: Option<usize>, is_in_degrees: bool },
}

impl Columns {
    /// `None` if the row is no header.
    pub fn in_header(row: &StringRecord, layer: &Layer) -> Option<Self> {
        let cores: Vec<_> = row.iter().map(core).collect();
        let named = |name: &str| cores.iter().position(|core| core == name);
        let point = |[x, y]: [usize; 2]| {
            let is_in_degrees = DEGREES.iter().any(|[east, _]| *east == cores[x]);
            Self::Point { x, y, z: row.iter().position(|it| it.eq_ignore_ascii_case("z")), is_in_degrees }
        };
        if let (Some(x), Some(y)) = (&layer.x_field, &layer.y_field) {
            let [x, y] = [x, y].map(|name| row.iter().position(|it| it.to_lowercase() == name.to_lowercase()));
            return Some(point([x?, y?]));
        }
        let pair = DEGREES.iter().chain(&ON_A_MAP).find_map(|[x, y]| Some([named(x)?, named(y)?]));
        ["wkt", "geometry", "geom", "thegeom"].into_iter().find_map(named).map(Self::Wkt).or(pair.map(point))
    }
}

/// `Longitude (deg)`, `decimalLongitude` and `GPS_LONGITUDE` are all `longitude`.
fn core(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default().to_lowercase();
    let words = name.split(|it: char| !it.is_alphabetic()).filter(|word| !FILLERS.contains(word));
    let core: String = words.collect();
    core.trim_start_matches("decimal").trim_end_matches("coord").to_owned()
}
