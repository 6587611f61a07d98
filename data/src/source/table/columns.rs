//! The columns of a table that say where its rows lie, by the names that people give them.

use csv::StringRecord;
use gdal::vector::Geometry;

use crate::scene::Layer;

/// The surest first, here and below.
const LONGITUDES: [&str; 6] = ["longitude", "lon", "long", "lng", "longitud", "längengrad"];
const LATITUDES: [&str; 4] = ["latitude", "lat", "latitud", "breitengrad"];
const ON_A_MAP: [[&str; 2]; 6] = [
    ["x", "y"],
    ["easting", "northing"],
    ["eastings", "northings"],
    ["east", "north"],
    ["rechtswert", "hochwert"],
    ["e", "n"],
];
const HEIGHTS: [&str; 12] =
    ["elevation", "elev", "ele", "contour", "contourele", "altitude", "alt", "level", "height", "hoehe", "höhe", "z"];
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
    /// `None` if the row is no header. `below` is the row after it.
    pub fn in_header(row: &StringRecord, below: Option<&StringRecord>, layer: &Layer) -> Option<Self> {
        let named = |words: &[&str]| position(row.iter(), words);
        let point = |[x, y]: [usize; 2]| {
            let is_in_degrees = position([&row[x]], &LONGITUDES).is_some();
            Self::Point { x, y, z: named(&["z"]), is_in_degrees }
        };
        if let (Some(x), Some(y)) = (&layer.x_field, &layer.y_field) {
            let [x, y] = [x, y].map(|name| row.iter().position(|it| it.to_lowercase() == name.to_lowercase()));
            return Some(point([x?, y?]));
        }
        let pair = |x: &[&str], y: &[&str]| Some([named(x)?, named(y)?]);
        let pair = pair(&LONGITUDES, &LATITUDES).or_else(|| ON_A_MAP.iter().find_map(|&[x, y]| pair(&[x], &[y])));
        let holds_wkt = |&at: &usize| below.and_then(|it| it.get(at)).is_some_and(|it| Geometry::from_wkt(it).is_ok());
        let wkt = named(&["wkt", "geometry", "geom", "thegeom"]).filter(|at| pair.is_none() || holds_wkt(at));
        wkt.map(Self::Wkt).or(pair.map(point))
    }
}

/// The one that is likeliest to hold heights.
pub fn of_heights<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<usize> {
    position(names, &HEIGHTS)
}

/// Whether a name like `Longitude (°W)` says that its numbers count backward.
pub fn counts_backward(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split_once(['(', '[']).unwrap_or_default().1.split(|it: char| !it.is_alphabetic());
    words.rfind(|word| !word.is_empty()).is_some_and(|word| ["s", "w", "south", "west"].contains(&word))
        && !name.contains('/')
}

/// `Longitude (deg)`, `decimalLongitude` and `GPS_LONGITUDE` are all `longitude`.
fn position<'a>(names: impl IntoIterator<Item = &'a str>, words: &[&str]) -> Option<usize> {
    let core = |name: &str| -> String {
        let name = name.split(['(', '[']).next().unwrap_or_default().to_lowercase();
        name.split(|it: char| !it.is_alphabetic()).filter(|word| !FILLERS.contains(word)).collect()
    };
    let cores: Vec<_> = names.into_iter().map(core).collect();
    let is_filler = |text: &str| text.is_empty() || (text.len() > 1 && FILLERS.contains(&text));
    words.iter().find_map(|word| {
        let fits = |&at: &usize| cores[at].split_once(word).is_some_and(|(a, b)| is_filler(a) && is_filler(b));
        (0..cores.len()).filter(fits).min_by_key(|&at| cores[at].len())
    })
}
