//! The tools that are offered, and the settings that each starts with.

use escarp_data::scene::{Day, Measure, Palette, Sighting, Tool};

use crate::session::Session;

const SLOPE_BREAKS: [f64; 7] = [2.0, 5.0, 10.0, 15.0, 22.0, 30.0, 45.0];
/// The radii that new items start near, at most, in cells.
const VIEWSHED_CELLS: f64 = 1500.0;
const SUN_CELLS: f64 = 400.0;

/// Each with its help. What depends on the site is zero until it is [`fitted`].
pub fn groups() -> [Vec<(Tool, &'static str)>; 5] {
    let coloring = |measure, breaks| {
        let palette = if measure == Measure::Slope { Palette::Reds } else { Palette::Spectral };
        Tool::Coloring { measure, breaks, palette }
    };
    let (sighting, date) = (Sighting::default(), Day(jiff::civil::Date::ZERO));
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
                Tool::Sight(Sighting { target_m: sighting.observer_m, ..sighting }),
                "Find whether one place can see another",
            ),
            (Tool::Viewshed { radius_m: 0.0, sighting }, "Map all that can be seen from a place"),
        ],
        vec![
            (coloring(Measure::Slope, SLOPE_BREAKS.into()), "Colour the ground by its steepness"),
            (
                coloring(Measure::Aspect, (0..8).map(|it| 22.5 + 45.0 * f64::from(it)).collect()),
                "Colour the ground by the way it faces",
            ),
            (coloring(Measure::Elevation, Vec::new()), "Colour the ground by its height"),
            (Tool::Contours { interval_m: 0.0, index_every: 5 }, "Draw contour lines"),
        ],
        vec![
            (Tool::Flood { level_m: 0.0 }, "Flood to a level, from a point"),
            (Tool::CutFill { level_m: 0.0, against: None }, "Find the earth to move inside a polygon"),
            (Tool::SunHours { date, radius_m: 0.0, buildings: false }, "Map the hours of sun in a day"),
        ],
    ]
}

/// `heights` are those of the ground where its points were put.
pub fn fitted(mut tool: Tool, heights: &[f64], session: &Session) -> Tool {
    let Some((site, bounds)) = session.site().zip(session.bounds) else { return tool };
    let (units, low, high) = (session.scene.view.units, f64::from(bounds.low), f64::from(bounds.high));
    let (relief_m, width_m) = ((high - low).max(1.0), site.extent().size().max_element());
    let whole = |height_m: f64| (height_m / units.height().0).round() * units.height().0;
    let mean_m = heights.iter().sum::<f64>() / heights.len().max(1) as f64;
    match &mut tool {
        Tool::Viewshed { radius_m, .. } => {
            *radius_m = units.round((VIEWSHED_CELLS * site.grid.cell_m).min(width_m * 1.5)).max(1.0)
        }
        Tool::SunHours { date, radius_m, .. } => {
            *radius_m = units.round((SUN_CELLS * site.grid.cell_m).min(width_m / 3.0)).max(1.0);
            *date = Day(session.scene.sun.time.map_or_else(|| jiff::ZonedDateTime::now().date(), |time| time.0.date()));
        }
        Tool::Coloring { measure: Measure::Elevation, breaks, .. } => {
            let step_m = units.round(relief_m / 8.0);
            *breaks = ((low / step_m).floor() as i32 + 1..(high / step_m).ceil() as i32)
                .map(|it| f64::from(it) * step_m)
                .collect();
        }
        Tool::Contours { interval_m, .. } => *interval_m = units.round(relief_m / 35.0),
        Tool::Flood { level_m } => *level_m = whole(mean_m + units.round(relief_m / 40.0).max(1.0)),
        Tool::CutFill { level_m, .. } => *level_m = whole(mean_m),
        _ => {}
    }
    tool
}
