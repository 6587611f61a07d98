//! The rows of each tool's settings on the item's card.

use eframe::egui::{self, DragValue};
use escarp_data::scene::{Item, Look, Role, SightOptions, TerrainAttribute, Tool, Units};

use crate::session::Session;
use crate::window::fields::{self, length_row, number_row, row};

pub fn show(ui: &mut egui::Ui, item: &mut Item, session: &Session) {
    let units = session.scene.view.units;
    match &mut item.tool {
        Tool::Point | Tool::Line | Tool::Distance | Tool::Area | Tool::Profile => return,
        Tool::Mast { height_m } => {
            length_row(ui, "Height", height_m, Item::HEIGHT_M, units);
            return;
        }
        Tool::Sight(sighting) => return sight_rows(ui, sighting, units),
        Tool::Polygon => {}
        Tool::Viewshed { radius_m, sighting } => {
            length_row(ui, "Radius", radius_m, Item::RADIUS_M, units);
            sight_rows(ui, sighting, units);
        }
        Tool::Coloring { measure, breaks, palette } => {
            class_breaks_row(ui, *measure, breaks, units);
            if *measure != TerrainAttribute::Aspect {
                row(ui, "Colours", |ui| fields::combo_box_value(ui, palette, &fields::PALETTES[1..]));
            }
        }
        Tool::Contours { interval_m, index_every } => {
            length_row(ui, "Interval", interval_m, Item::INTERVAL_M, units);
            number_row(ui, "Index line every", DragValue::new(index_every).range(Item::INDEX_EVERY).speed(0.1));
        }
        Tool::Flood { level_m } => _ = length_row(ui, "Level", level_m, Look::HEIGHT_M, units),
        Tool::CutFill { level_m, against } => {
            let dems = session.loaded.layers.iter().filter(|open| open.role() == Some(Role::Elevation));
            let dems = dems.map(|open| (Some(open.layer.name.clone()), open.layer.name.as_str()));
            row(ui, "Against", |ui| {
                fields::combo_box_value(ui, against, &[(None, "A level")].into_iter().chain(dems).collect::<Vec<_>>())
            });
            if against.is_none() {
                length_row(ui, "Level", level_m, Look::HEIGHT_M, units);
            }
        }
        Tool::SunHours { date, radius_m, buildings } => {
            row(ui, "Date", |ui| date.0 = fields::date_field(ui, date.0));
            length_row(ui, "Radius", radius_m, Item::RADIUS_M, units);
            surface_row(ui, buildings);
        }
    }
    let mut percent = 100.0 * item.opacity;
    if number_row(ui, "Opacity", DragValue::new(&mut percent).range(0.0..=100.0).max_decimals(0).suffix("%")) {
        item.opacity = percent / 100.0;
    }
}

fn sight_rows(ui: &mut egui::Ui, sighting: &mut SightOptions, units: Units) {
    length_row(ui, "Observer height", &mut sighting.observer_m, Item::HEIGHT_M, units);
    length_row(ui, "Target height", &mut sighting.target_m, Item::HEIGHT_M, units);
    surface_row(ui, &mut sighting.buildings);
    ui.checkbox(&mut sighting.curvature, "Curvature");
    let refraction =
        DragValue::new(&mut sighting.refraction).range(Item::REFRACTION).speed(0.005).prefix("refraction ");
    ui.add_enabled(sighting.curvature, refraction)
        .on_hover_text("The share of the Earth's curvature that a ray follows");
    ui.end_row();
}

fn surface_row(ui: &mut egui::Ui, buildings: &mut bool) {
    row(ui, "Surface", |ui| {
        fields::combo_box_value(ui, buildings, &[(false, "Bare ground"), (true, "With buildings")])
    });
}

fn class_breaks_row(ui: &mut egui::Ui, measure: TerrainAttribute, breaks: &mut Vec<f64>, units: Units) {
    let ((unit_size, suffix), range) = match measure {
        TerrainAttribute::Slope => ((1.0, " °"), 0.0..=90.0),
        TerrainAttribute::Aspect => ((1.0, " °"), 0.0..=360.0),
        TerrainAttribute::Elevation => (units.height_unit(), Look::HEIGHT_M),
    };
    let shown: Vec<_> = breaks.iter().map(|value| ((value / unit_size * 1e3).round() / 1e3).to_string()).collect();
    let parse = |text: &str| {
        let mut breaks = parse_numbers(text)?.into_iter().map(|value| value * unit_size).collect::<Vec<_>>();
        breaks.sort_by(f64::total_cmp);
        breaks.dedup();
        (breaks.len() <= Item::MAX_BREAKS && breaks.iter().all(|value| range.contains(value))).then_some(breaks)
    };
    let mut typed = None;
    ui.spacing_mut().text_edit_width = 190.0;
    let label = ui.label(format!("Breaks,{suffix}"));
    fields::parsed_field(ui, &mut typed, Some(shown.join(", ")), "5, 15, 30", parse).labelled_by(label.id);
    ui.end_row();
    if let Some(typed) = typed {
        *breaks = typed;
    }
}

/// Parses numbers separated by spaces, commas or semicolons. If the text has a semicolon, a comma is a decimal mark.
fn parse_numbers(text: &str) -> Option<Vec<f64>> {
    let text = text.replace(',', if text.contains(';') { "." } else { " " });
    text.split([' ', ';']).filter(|word| !word.is_empty()).map(|word| word.parse().ok()).collect()
}
