//! The tools that find what can be seen from a place.

use eframe::egui::{self, DragValue};
use escarp_scene::{Item, SightOptions, Tool, Units};

use super::{SiteScale, ToolSpec, surface_row};
use crate::window::context::PanelContext;
use crate::window::fields::{drag_value, length_row};

/// The default radius of a viewshed, in DEM cells, before it is limited to the site's size and rounded.
const VIEWSHED_RADIUS_CELLS: f64 = 1500.0;

pub const TOOLS: &[ToolSpec] = &[LINE_OF_SIGHT, VIEWSHED];

pub const LINE_OF_SIGHT: ToolSpec = ToolSpec {
    prompts: &["Click where the observer stands.", "Click the target."],
    settings_rows: line_of_sight_rows,
    has_color: false,
    has_chart: true,
    ..ToolSpec::new("Find whether one place can see another", || {
        let defaults = SightOptions::default();
        Tool::Sight(SightOptions { target_m: defaults.observer_m, ..defaults })
    })
};

pub const VIEWSHED: ToolSpec = ToolSpec {
    fit_to_site: fit_viewshed,
    prompts: &["Click where the observer stands."],
    has_separate_points: true,
    add_points_texts: ["Add an observer", "Click where the next observer stands."],
    settings_rows: viewshed_rows,
    has_opacity: true,
    zoom_margin_m: |tool| if let Tool::Viewshed { radius_m, .. } = tool { *radius_m } else { 0.0 },
    ..ToolSpec::new("Map all that can be seen from a place", || Tool::Viewshed {
        radius_m: 0.0,
        sighting: SightOptions::default(),
    })
};

fn fit_viewshed(tool: &mut Tool, scale: &SiteScale) {
    let Tool::Viewshed { radius_m, .. } = tool else { return };
    *radius_m = scale.radius_m(VIEWSHED_RADIUS_CELLS, scale.width_m * 1.5);
}

fn line_of_sight_rows(ui: &mut egui::Ui, item: &mut Item, context: &PanelContext) {
    let Tool::Sight(options) = &mut item.tool else { return };
    sight_option_rows(ui, options, context.view.units);
}

fn viewshed_rows(ui: &mut egui::Ui, item: &mut Item, context: &PanelContext) {
    let Tool::Viewshed { radius_m, sighting } = &mut item.tool else { return };
    length_row(ui, "Radius", radius_m, Item::RADIUS_M, context.view.units);
    sight_option_rows(ui, sighting, context.view.units);
}

fn sight_option_rows(ui: &mut egui::Ui, options: &mut SightOptions, units: Units) {
    length_row(ui, "Observer height", &mut options.observer_m, Item::HEIGHT_M, units);
    length_row(ui, "Target height", &mut options.target_m, Item::HEIGHT_M, units);
    surface_row(ui, &mut options.buildings);
    ui.checkbox(&mut options.curvature, "Curvature");
    let refraction = DragValue::new(&mut options.refraction).range(Item::REFRACTION).speed(0.005).prefix("refraction ");
    ui.add_enabled(options.curvature, |ui: &mut egui::Ui| drag_value(ui, refraction))
        .on_hover_text("The share of the Earth's curvature that a ray follows");
    ui.end_row();
}
