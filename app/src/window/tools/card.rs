//! The card of the selected item: its name, settings, result and action buttons.

use eframe::egui::{self, ProgressBar, RichText, TextEdit};
use escarp_data::Error;
use escarp_data::analysis::AnalysisResult;
use escarp_data::scene::{Edit, Item, SightOptions, Tool, Units};
use escarp_data::space::Rect;

use super::digitizer::Digitizer;
use super::{handles, settings};
use crate::session::Session;
use crate::window::project::PathPurpose;
use crate::window::{Window, fields, theme, viewport_context};

/// Returns false when the user closes the card, or if no item is selected.
pub fn show(view: &egui::Response, window: &mut Window) -> bool {
    let Some(before) = window.tools.selected.and_then(|id| window.session.scene.item(id)).cloned() else {
        return false;
    };
    viewport_context::show_card(view, before.tool.title(), |ui| {
        ui.push_id(before.id, |ui| {
            show_settings(ui, &before, &mut window.session);
            ui.separator();
            show_result(ui, &before, window);
            show_actions(ui, &before, window);
        });
    })
}

fn show_settings(ui: &mut egui::Ui, before: &Item, session: &mut Session) {
    let mut item = before.clone();
    let Some(site) = session.site().cloned() else { return };
    ui.horizontal(|ui| {
        if !matches!(item.tool, Tool::Coloring { .. } | Tool::SunHours { .. } | Tool::CutFill { .. } | Tool::Sight(_)) {
            ui.color_edit_button_srgb(&mut item.color.0).on_hover_text("Colour");
        }
        let name = TextEdit::singleline(&mut item.name).char_limit(Item::MAX_NAME_CHARS).hint_text("Name");
        let name = ui.add(name.desired_width(f32::INFINITY));
        name.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Name"));
    });
    let new_position = if let [point] = item.points[..] {
        fields::coordinate_field(ui, "Position", &site, Some(point), 0.0)
    } else {
        None
    };
    egui::Grid::new("settings").min_row_height(0.0).show(ui, |ui| settings::show(ui, &mut item, session));
    if let (Tool::Mast { height_m: old }, Tool::Mast { height_m: new }) = (&before.tool, &item.tool) {
        update_mast_observers(&item, *old, *new, session);
    }
    session.apply(Edit::SetItem(item));
    if let Some(position) = new_position {
        handles::move_shared_vertex(before.points[0], position, session);
    }
}

/// Keeps the observer of a viewshed at the top of its mast when the mast's height changes.
fn update_mast_observers(mast: &Item, old_m: f64, new_m: f64, session: &mut Session) {
    let at_mast: Vec<_> =
        session.scene.items.iter().filter(|item| old_m != new_m && item.points == mast.points).cloned().collect();
    for mut item in at_mast {
        if let Tool::Viewshed { sighting, .. } = &mut item.tool
            && sighting.observer_m == old_m
        {
            sighting.observer_m = new_m;
            session.apply(Edit::SetItem(item));
        }
    }
}

fn show_result(ui: &mut egui::Ui, item: &Item, Window { analyses: studies, session, .. }: &mut Window) {
    let is_current = studies.is_current(item, session);
    match studies.result(item.id) {
        Some(Ok(outcome)) => {
            _ = ui.add_enabled_ui(is_current, |ui| show_statistics(ui, outcome, session.scene.view.units))
        }
        Some(Err(error)) if is_current => {
            ui.colored_label(ui.visuals().warn_fg_color, theme::capitalize(error.to_string()));
            if !matches!(error, Error::Analysis(_) | Error::NoElevation) && ui.button("Run again").clicked() {
                studies.invalidate(item.id);
            }
        }
        _ => {
            let running = studies.running().filter(|(running, _)| running.id == item.id);
            ui.add(ProgressBar::new(running.map_or(0.0, |(_, progress)| progress.fraction_done())).desired_height(8.0));
        }
    }
}

fn show_statistics(ui: &mut egui::Ui, result: &AnalysisResult, units: Units) {
    if let Some(sightline) = &result.sightline {
        let verdict = RichText::new(format!("The target is {}", sightline.verdict.name())).size(15.0);
        ui.label(verdict.color(theme::color(sightline.verdict.color())));
    }
    egui::Grid::new("figures").min_row_height(16.0).show(ui, |ui| {
        for statistic in &result.figures {
            ui.label(statistic.label);
            let value = RichText::new(units.format(statistic.quantity, statistic.value)).strong();
            ui.add(egui::Label::new(value).selectable(true));
            ui.end_row();
        }
    });
    let dem_note = Some(format!("from {}", result.dem)).filter(|_| !result.dem.is_empty());
    for remark in result.remarks.iter().cloned().chain(dem_note) {
        ui.label(RichText::new(theme::capitalize(remark)).small().color(theme::SECONDARY_TEXT));
    }
}

fn show_actions(ui: &mut egui::Ui, item: &Item, window: &mut Window) {
    let Window { tools, session, project, .. } = window;
    let is_viewshed = matches!(item.tool, Tool::Viewshed { .. });
    if tools.is_digitizing() {
        ui.label(if is_viewshed {
            "Click where the next observer stands."
        } else {
            "Click to go on. Enter or a double click ends it."
        });
        tools.digitizer.take_if(|_| ui.add(theme::primary_button("Finish")).clicked());
        return;
    }
    let mut zoom_area = None;
    ui.horizontal_wrapped(|ui| {
        match item.tool {
            Tool::Mast { height_m } if ui.button("Who can see it").clicked() => {
                let defaults = SightOptions::default();
                let sighting = SightOptions { observer_m: height_m, target_m: defaults.observer_m, ..defaults };
                tools.add(Tool::Viewshed { radius_m: 0.0, sighting }, item.points.clone(), &[], session);
            }
            Tool::Line | Tool::Distance | Tool::Polygon if ui.button("Profile along it").clicked() => {
                tools.add(Tool::Profile, item.path(), &[], session);
            }
            _ => {}
        }
        let add_label = if is_viewshed { "Add an observer" } else { "Add points" };
        if item.points.len() < handles::MAX_HANDLES.min(*item.tool.point_count_range().end())
            && ui.button(add_label).clicked()
        {
            tools.digitizer = Some(Digitizer::Extending(item.id));
        }
        if !item.points.is_empty() && ui.button("Zoom to").clicked() {
            let margin_m = match item.tool {
                Tool::Viewshed { radius_m, .. } | Tool::SunHours { radius_m, .. } => radius_m,
                Tool::Mast { height_m } => 3.0 * height_m,
                _ => 0.0,
            };
            zoom_area = session
                .site()
                .map(|site| Rect::bounding(item.points.iter().copied()).grown(margin_m).intersection(site.extent()));
        }
        if ui.button("Export…").clicked() {
            project.open_path_dialog(PathPurpose::ExportItem(item.id), session);
        }
        if fields::delete_button(ui, "Remove it from the scene") {
            session.apply(Edit::RemoveItem(item.id));
        }
    });
    if let Some(area) = zoom_area.filter(|area| !area.is_empty()) {
        window.camera_mover().frame_area(area);
    }
}
