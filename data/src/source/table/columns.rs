//! Finds the coordinate and height columns of a table from their names.

use csv::StringRecord;
use escarp_scene::Layer;
use gdal::vector::Geometry;

/// In each of these lists of column names, the most reliable name comes first.
const LONGITUDE_NAMES: [&str; 6] = ["longitude", "lon", "long", "lng", "longitud", "längengrad"];
const LATITUDE_NAMES: [&str; 4] = ["latitude", "lat", "latitud", "breitengrad"];
const PROJECTED_XY_NAMES: [[&str; 2]; 6] = [
    ["x", "y"],
    ["easting", "northing"],
    ["eastings", "northings"],
    ["east", "north"],
    ["rechtswert", "hochwert"],
    ["e", "n"],
];
const HEIGHT_NAMES: [&str; 12] =
    ["elevation", "elev", "ele", "contour", "contourele", "altitude", "alt", "level", "height", "hoehe", "höhe", "z"];
/// Words that are ignored when they come before or after a column name from the lists above.
const FILLER_WORDS: [&str; 19] = [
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

/// The indices of the columns that contain each row's geometry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GeometryColumns {
    Wkt(usize),
    Point { x: usize, y: usize, z: Option<usize>, is_in_degrees: bool },
}

impl GeometryColumns {
    /// Finds the geometry columns that `row` names, or returns `None` if it is not a header.
    ///
    /// If the row names both a WKT column and X and Y columns, the WKT column is used if it is valid in `next_row`.
    pub fn from_header(row: &StringRecord, next_row: Option<&StringRecord>, layer: &Layer) -> Option<Self> {
        let find = |words: &[&str]| find_column(row.iter(), words);
        let point_columns = |[x, y]: [usize; 2]| {
            let is_in_degrees = find_column([&row[x]], &LONGITUDE_NAMES).is_some();
            Self::Point { x, y, z: find(&["z"]), is_in_degrees }
        };
        if let (Some(x), Some(y)) = (&layer.x_field, &layer.y_field) {
            let [x, y] = [x, y].map(|name| row.iter().position(|cell| cell.to_lowercase() == name.to_lowercase()));
            return Some(point_columns([x?, y?]));
        }
        let find_pair = |x_names: &[&str], y_names: &[&str]| Some([find(x_names)?, find(y_names)?]);
        let xy = find_pair(&LONGITUDE_NAMES, &LATITUDE_NAMES)
            .or_else(|| PROJECTED_XY_NAMES.iter().find_map(|&[x, y]| find_pair(&[x], &[y])));
        let contains_wkt = |&column: &usize| {
            next_row.and_then(|next_row| next_row.get(column)).is_some_and(|cell| Geometry::from_wkt(cell).is_ok())
        };
        let wkt = find(&["wkt", "geometry", "geom", "thegeom"]).filter(|column| xy.is_none() || contains_wkt(column));
        wkt.map(Self::Wkt).or(xy.map(point_columns))
    }
}

/// The index of the column whose name most suggests heights.
pub fn find_height_column<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<usize> {
    find_column(names, &HEIGHT_NAMES)
}

/// Whether a name like `Longitude (°W)` says that the column's values increase to the west or to the south.
pub fn is_west_or_south_positive(name: &str) -> bool {
    let name = name.to_lowercase();
    let (_, after_bracket) = name.split_once(['(', '[']).unwrap_or_default();
    let mut words = after_bracket.split(|character: char| !character.is_alphabetic());
    words.rfind(|word| !word.is_empty()).is_some_and(|word| ["s", "w", "south", "west"].contains(&word))
        && !name.contains('/')
}

/// The index of the name that matches the earliest of `words`.
///
/// Case, punctuation, brackets and filler words are ignored. For example, `Longitude (deg)`, `decimalLongitude` and
/// `GPS_LONGITUDE` all match `longitude`.
fn find_column<'a>(names: impl IntoIterator<Item = &'a str>, words: &[&str]) -> Option<usize> {
    let normalise = |name: &str| -> String {
        let name = name.split(['(', '[']).next().unwrap_or_default().to_lowercase();
        name.split(|character: char| !character.is_alphabetic()).filter(|word| !FILLER_WORDS.contains(word)).collect()
    };
    let names: Vec<_> = names.into_iter().map(normalise).collect();
    let is_filler = |text: &str| text.is_empty() || (text.len() > 1 && FILLER_WORDS.contains(&text));
    words.iter().find_map(|word| {
        let is_match = |&index: &usize| {
            names[index].split_once(word).is_some_and(|(prefix, suffix)| is_filler(prefix) && is_filler(suffix))
        };
        (0..names.len()).filter(is_match).min_by_key(|&index| names[index].len())
    })
}
