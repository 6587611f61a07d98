//! The card of the selected item: its name, settings, result and action buttons.

use eframe::egui::{self, DragValue, ProgressBar, RichText, TextEdit};
use escarp_core::{DiagnosticCode, Rect};
use escarp_data::analysis::AnalysisResult;
use escarp_data::site::Site;
use escarp_scene::{Item, ItemId, Target, Units};

use super::catalog::ToolSpec;
use super::digitizer::Digitizer;
use super::{add_and_select_item, handles};
use crate::window::actions::{Action, Actions};
use crate::window::context::PanelContext;
use crate::window::navigation::CameraMove;
use crate::window::project::PathPurpose;
use crate::window::viewport_context::ViewportContext;
use crate::window::{fields, overrides, sharing, theme};

/// Shows the item's card. Returns false when the user closes it.
pub fn show(
    viewport: &ViewportContext,
    item: &Item,
    digitizer: &mut Option<Digitizer>,
    context: &PanelContext,
    actions: &mut Actions,
) -> bool {
    viewport.show_card(item.tool.title(), |ui| {
        ui.push_id(item.id, |ui| {
            sharing::show_lock_holder(ui, Target::Item(item.id), context);
            overrides::show_settings(ui, Target::Item(item.id), context, actions, |ui, actions| {
                show_settings(ui, item, viewport.site, context, actions)
            });
            ui.separator();
            show_result(ui, item.id, context, actions);
            show_buttons(ui, item, viewport.site, digitizer, context, actions);
        });
    })
}

fn show_settings(ui: &mut egui::Ui, before: &Item, site: &Site, context: &PanelContext, actions: &mut Actions) {
    let spec = ToolSpec::of(&before.tool);
    let mut item = before.clone();
    ui.horizontal(|ui| {
        if spec.has_color {
            let button = fields::color_button(ui, item.color);
            button.response.on_hover_text("Colour");
            item.color = button.inner.unwrap_or(item.color);
        }
        let name = TextEdit::singleline(&mut item.name).char_limit(Item::MAX_NAME_CHARS).hint_text("Name");
        let name = ui.add(name.desired_width(f32::INFINITY));
        name.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Name"));
    });
    if let [point] = item.points[..]
        && let Some(typed) = fields::coordinate_field(ui, "Position", site, Some(point), 0.0)
    {
        actions.edit(context, |draft| handles::move_shared_vertex(draft, point, typed));
    }
    egui::Grid::new("settings").min_row_height(0.0).show(ui, |ui| {
        (spec.settings_rows)(ui, &mut item, context);
        if spec.has_opacity {
            opacity_row(ui, &mut item.opacity);
        }
    });
    if item != *before {
        actions.edit(context, |draft| draft.item_mut(before.id).map(|stored| *stored = item));
    }
}

fn opacity_row(ui: &mut egui::Ui, opacity: &mut f64) {
    let mut percent = 100.0 * *opacity;
    if fields::number_row(ui, "Opacity", DragValue::new(&mut percent).range(0.0..=100.0).max_decimals(0).suffix("%")) {
        *opacity = percent / 100.0;
    }
}

fn show_result(ui: &mut egui::Ui, id: ItemId, context: &PanelContext, actions: &mut Actions) {
    let is_current = context.session.is_result_current(id);
    match context.session.analysis_result(id) {
        Some(Ok(result)) => _ = ui.add_enabled_ui(is_current, |ui| show_statistics(ui, result, context.view.units)),
        Some(Err(error)) if is_current => {
            ui.colored_label(ui.visuals().warn_fg_color, theme::capitalize(error.to_string()));
            let would_fail_again = matches!(error.code, DiagnosticCode::Analysis | DiagnosticCode::NoElevation);
            if !would_fail_again && ui.button("Run again").clicked() {
                actions.push(Action::RerunAnalysis(id));
            }
        }
        _ => {
            let running = context.session.running_analysis().filter(|(item, _)| item.id == id);
            ui.add(ProgressBar::new(running.map_or(0.0, |(_, fraction_done)| fraction_done)).desired_height(8.0));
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

fn show_buttons(
    ui: &mut egui::Ui,
    item: &Item,
    site: &Site,
    digitizer: &mut Option<Digitizer>,
    context: &PanelContext,
    actions: &mut Actions,
) {
    let spec = ToolSpec::of(&item.tool);
    let [add_points_label, add_points_prompt] = spec.add_points_texts;
    if digitizer.is_some() {
        ui.label(add_points_prompt);
        digitizer.take_if(|_| ui.add(theme::primary_button("Finish")).clicked());
        return;
    }
    ui.horizontal_wrapped(|ui| {
        if let Some(follow_up) = spec.follow_up.as_ref().filter(|follow_up| ui.button(follow_up.label).clicked()) {
            add_and_select_item((follow_up.make)(item), context, actions);
        }
        let accepts_more = item.points.len() < handles::MAX_HANDLES.min(*item.tool.point_count_range().end());
        let target = Target::Item(item.id);
        if accepts_more
            && ui.add_enabled(context.refusal_to_set(target).is_none(), egui::Button::new(add_points_label)).clicked()
        {
            *digitizer = Some(Digitizer::Extending(item.id));
        }
        if !item.points.is_empty() && ui.button("Zoom to").clicked() {
            let item_extent = Rect::bounding(item.points.iter().copied()).grown((spec.zoom_margin_m)(&item.tool));
            let area = item_extent.intersection(site.extent());
            if !area.is_empty() {
                actions.push(Action::Camera(CameraMove::FrameArea(area)));
            }
        }
        if ui.button("Export…").clicked() {
            actions.push(Action::ChoosePath(PathPurpose::ExportItem(item.id)));
        }
        if context.refusal_to_remove(target).is_none() && fields::delete_button(ui, "Remove it from the scene") {
            actions.edit(context, |draft| draft.remove_item(item.id));
        }
    });
}
