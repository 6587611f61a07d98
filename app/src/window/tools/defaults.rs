//! The list of tools in the toolbar, and the default settings of each.

use escarp_data::scene::{Day, Palette, SightOptions, TerrainAttribute, Tool};

use crate::session::Session;

/// The default class breaks of a slope map, in degrees.
const SLOPE_BREAKS: [f64; 7] = [2.0, 5.0, 10.0, 15.0, 22.0, 30.0, 45.0];
/// The default radius of a viewshed, in DEM cells, before it is limited to the site's size and rounded.
const VIEWSHED_RADIUS_CELLS: f64 = 1500.0;
/// The default radius of a sun-hours map, in DEM cells, before it is limited to the site's size and rounded.
const SUN_HOURS_RADIUS_CELLS: f64 = 400.0;

/// The toolbar's groups of tools, each tool with its tooltip. Settings that depend on the site are zero until
/// [`with_site_defaults`] fills them in.
pub fn groups() -> [Vec<(Tool, &'static str)>; 5] {
    let coloring = |measure, breaks| {
        let palette = if measure == TerrainAttribute::Slope { Palette::Reds } else { Palette::Spectral };
        Tool::Coloring { measure, breaks, palette }
    };
    let sighting = SightOptions::default();
    let date = Day(jiff::civil::Date::ZERO);
    [
        vec![
            (Tool::Point, "Draw a point with a label"),
            (Tool::Line, "Draw a line with a label"),
            (Tool::Polygon, "Draw a polygon with a label"),
            (Tool::Mast { height_m: 30.0 }, "Stand a mast on the ground"),
        ],
        vec![
            (Tool::Distance, "Measure distance, bearing and grade"),
            (Tool::Area, "Measure plan and surface area"),
            (Tool::Profile, "Chart the ground along a line"),
        ],
        vec![
            (
                Tool::Sight(SightOptions { target_m: sighting.observer_m, ..sighting }),
                "Find whether one place can see another",
            ),
            (Tool::Viewshed { radius_m: 0.0, sighting }, "Map all that can be seen from a place"),
        ],
        vec![
            (coloring(TerrainAttribute::Slope, SLOPE_BREAKS.into()), "Colour the ground by its steepness"),
            (
                coloring(TerrainAttribute::Aspect, (0..8).map(|octant| 22.5 + 45.0 * f64::from(octant)).collect()),
                "Colour the ground by the way it faces",
            ),
            (coloring(TerrainAttribute::Elevation, Vec::new()), "Colour the ground by its height"),
            (Tool::Contours { interval_m: 0.0, index_every: 5 }, "Draw contour lines"),
        ],
        vec![
            (Tool::Flood { level_m: 0.0 }, "Flood to a level, from a point"),
            (Tool::CutFill { level_m: 0.0, against: None }, "Find the earth to move inside a polygon"),
            (Tool::SunHours { date, radius_m: 0.0, buildings: false }, "Map the hours of sun in a day"),
        ],
    ]
}

/// Fills in the settings that depend on the site. `heights` are the terrain heights at the item's points, in metres.
pub fn with_site_defaults(mut tool: Tool, heights: &[f64], session: &Session) -> Tool {
    let Some((site, bounds)) = session.site().zip(session.bounds) else { return tool };
    let units = session.scene.view.units;
    let low = f64::from(bounds.low);
    let high = f64::from(bounds.high);
    let relief_m = (high - low).max(1.0);
    let width_m = site.extent().size().max_element();
    let round_to_unit = |height_m: f64| (height_m / units.height_unit().0).round() * units.height_unit().0;
    let mean_m = heights.iter().sum::<f64>() / heights.len().max(1) as f64;
    match &mut tool {
        Tool::Viewshed { radius_m, .. } => {
            *radius_m = units.round((VIEWSHED_RADIUS_CELLS * site.grid.cell_m).min(width_m * 1.5)).max(1.0)
        }
        Tool::SunHours { date, radius_m, .. } => {
            *radius_m = units.round((SUN_HOURS_RADIUS_CELLS * site.grid.cell_m).min(width_m / 3.0)).max(1.0);
            *date = Day(session.scene.sun.time.map_or_else(|| jiff::ZonedDateTime::now().date(), |time| time.0.date()));
        }
        Tool::Coloring { measure: TerrainAttribute::Elevation, breaks, .. } => {
            let step_m = units.round(relief_m / 8.0);
            let steps = (low / step_m).floor() as i32 + 1..(high / step_m).ceil() as i32;
            *breaks = steps.map(|step| f64::from(step) * step_m).collect();
        }
        Tool::Contours { interval_m, .. } => *interval_m = units.round(relief_m / 35.0),
        Tool::Flood { level_m } => *level_m = round_to_unit(mean_m + units.round(relief_m / 40.0).max(1.0)),
        Tool::CutFill { level_m, .. } => *level_m = round_to_unit(mean_m),
        _ => {}
    }
    tool
}
