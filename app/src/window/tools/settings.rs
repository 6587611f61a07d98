//! The rows of each tool's settings on the item's card.

use eframe::egui::{self, DragValue};
use escarp_data::scene::{Item, Look, Measure, Role, Sighting, Tool, Units};

use crate::session::Session;
use crate::window::fields::{self, labelled, length, row};

pub fn show(ui: &mut egui::Ui, item: &mut Item, session: &Session) {
    let units = session.scene.view.units;
    match &mut item.tool {
        Tool::Point | Tool::Line | Tool::Distance | Tool::Area | Tool::Profile => return,
        Tool::Mast { height_m } => {
            length(ui, "Height", height_m, Item::HEIGHT_M, units);
            return;
        }
        Tool::Sight(sighting) => return sight(ui, sighting, units),
        Tool::Polygon => {}
        Tool::Viewshed { radius_m, sighting } => {
            length(ui, "Radius", radius_m, Item::RADIUS_M, units);
            sight(ui, sighting, units);
        }
        Tool::Coloring { measure, breaks, palette } => {
            class_breaks(ui, *measure, breaks, units);
            if *measure != Measure::Aspect {
                row(ui, "Colours", |ui| fields::pick(ui, palette, &fields::PALETTES[1..]));
            }
        }
        Tool::Contours { interval_m, index_every } => {
            length(ui, "Interval", interval_m, Item::INTERVAL_M, units);
            labelled(ui, "Index line every", DragValue::new(index_every).range(Item::INDEX_EVERY).speed(0.1));
        }
        Tool::Flood { level_m } => _ = length(ui, "Level", level_m, Look::HEIGHT_M, units),
        Tool::CutFill { level_m, against } => {
            let dems = session.opened.layers.iter().filter(|open| open.role() == Some(Role::Elevation));
            let dems = dems.map(|open| (Some(open.layer.name.clone()), open.layer.name.as_str()));
            row(ui, "Against", |ui| {
                fields::pick(ui, against, &[(None, "A level")].into_iter().chain(dems).collect::<Vec<_>>())
            });
            if against.is_none() {
                length(ui, "Level", level_m, Look::HEIGHT_M, units);
            }
        }
        Tool::SunHours { date, radius_m, buildings } => {
            row(ui, "Date", |ui| date.0 = fields::calendar(ui, date.0));
            length(ui, "Radius", radius_m, Item::RADIUS_M, units);
            surface(ui, buildings);
        }
    }
    let mut percent = 100.0 * item.opacity;
    if labelled(ui, "Opacity", DragValue::new(&mut percent).range(0.0..=100.0).max_decimals(0).suffix("%")) {
        item.opacity = percent / 100.0;
    }
}

fn sight(ui: &mut egui::Ui, sighting: &mut Sighting, units: Units) {
    length(ui, "Observer height", &mut sighting.observer_m, Item::HEIGHT_M, units);
    length(ui, "Target height", &mut sighting.target_m, Item::HEIGHT_M, units);
    surface(ui, &mut sighting.buildings);
    ui.checkbox(&mut sighting.curvature, "Curvature");
    let refraction =
        DragValue::new(&mut sighting.refraction).range(Item::REFRACTION).speed(0.005).prefix("refraction ");
    ui.add_enabled(sighting.curvature, refraction)
        .on_hover_text("The share of the Earth's curvature that a ray follows");
    ui.end_row();
}

fn surface(ui: &mut egui::Ui, buildings: &mut bool) {
    row(ui, "Surface", |ui| fields::pick(ui, buildings, &[(false, "Bare ground"), (true, "With buildings")]));
}

fn class_breaks(ui: &mut egui::Ui, measure: Measure, breaks: &mut Vec<f64>, units: Units) {
    let ((unit_size, suffix), range) = match measure {
        Measure::Slope => ((1.0, " °"), 0.0..=90.0),
        Measure::Aspect => ((1.0, " °"), 0.0..=360.0),
        Measure::Elevation => (units.height(), Look::HEIGHT_M),
    };
    let shown: Vec<_> = breaks.iter().map(|value| ((value / unit_size * 1e3).round() / 1e3).to_string()).collect();
    let parse = |text: &str| {
        let mut breaks = numbers(text)?.into_iter().map(|value| value * unit_size).collect::<Vec<_>>();
        breaks.sort_by(f64::total_cmp);
        breaks.dedup();
        (breaks.len() <= Item::MOST_BREAKS && breaks.iter().all(|value| range.contains(value))).then_some(breaks)
    };
    let mut typed = None;
    ui.spacing_mut().text_edit_width = 190.0;
    let label = ui.label(format!("Breaks,{suffix}"));
    fields::typed(ui, &mut typed, Some(shown.join(", ")), "5, 15, 30", parse).labelled_by(label.id);
    ui.end_row();
    if let Some(typed) = typed {
        *breaks = typed;
    }
}

/// Parses numbers separated by spaces, commas or semicolons. If the text has a semicolon, a comma is a decimal mark.
fn numbers(text: &str) -> Option<Vec<f64>> {
    let text = text.replace(',', if text.contains(';') { "." } else { " " });
    text.split([' ', ';']).filter(|word| !word.is_empty()).map(|word| word.parse().ok()).collect()
}
