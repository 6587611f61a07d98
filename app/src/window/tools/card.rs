//! The card of the selected item: its name, its settings, its result, and what can be done with it.

use eframe::egui::{self, ProgressBar, RichText, TextEdit};
use escarp_data::Error;
use escarp_data::analysis::Outcome;
use escarp_data::scene::{Edit, Item, Sighting, Tool, Units};
use escarp_data::space::Rect;

use super::pen::Pen;
use super::{handles, settings};
use crate::session::Session;
use crate::window::project::Asked;
use crate::window::{Window, fields, screen, theme};

/// False once it has been closed.
pub fn show(view: &egui::Response, window: &mut Window) -> bool {
    let Some(before) = window.tools.selected.and_then(|id| window.session.scene.item(id)).cloned() else {
        return false;
    };
    screen::card(view, before.tool.title(), |ui| {
        ui.push_id(before.id, |ui| {
            edit(ui, &before, &mut window.session);
            ui.separator();
            result(ui, &before, window);
            actions(ui, &before, window);
        });
    })
}

fn edit(ui: &mut egui::Ui, before: &Item, session: &mut Session) {
    let (mut item, Some(site)) = (before.clone(), session.site().cloned()) else { return };
    ui.horizontal(|ui| {
        if !matches!(item.tool, Tool::Coloring { .. } | Tool::SunHours { .. } | Tool::CutFill { .. } | Tool::Sight(_)) {
            ui.color_edit_button_srgb(&mut item.color.0).on_hover_text("Colour");
        }
        let name = TextEdit::singleline(&mut item.name).char_limit(Item::LONGEST_NAME).hint_text("Name");
        let name = ui.add(name.desired_width(f32::INFINITY));
        name.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Name"));
    });
    let moved = if let [at] = item.points[..] { fields::place(ui, "Position", &site, Some(at), 0.0) } else { None };
    egui::Grid::new("settings").min_row_height(0.0).show(ui, |ui| settings::show(ui, &mut item, session));
    if let (Tool::Mast { height_m: old }, Tool::Mast { height_m: new }) = (&before.tool, &item.tool) {
        raise_observers(&item, *old, *new, session);
    }
    session.apply(Edit::SetItem(item));
    if let Some(to) = moved {
        handles::shift(before.points[0], to, session);
    }
}

/// One that looks from the top of a mast goes on doing so.
fn raise_observers(mast: &Item, old_m: f64, new_m: f64, session: &mut Session) {
    let on_it: Vec<_> =
        session.scene.items.iter().filter(|it| old_m != new_m && it.points == mast.points).cloned().collect();
    for mut item in on_it {
        if let Tool::Viewshed { sighting, .. } = &mut item.tool
            && sighting.observer_m == old_m
        {
            sighting.observer_m = new_m;
            session.apply(Edit::SetItem(item));
        }
    }
}

fn result(ui: &mut egui::Ui, item: &Item, Window { studies, session, .. }: &mut Window) {
    let is_current = studies.is_current(item, session);
    match studies.result(item.id) {
        Some(Ok(outcome)) => _ = ui.add_enabled_ui(is_current, |ui| figures(ui, outcome, session.scene.view.units)),
        Some(Err(fault)) if is_current => {
            ui.colored_label(ui.visuals().warn_fg_color, theme::sentence(fault.to_string()));
            if !matches!(fault, Error::Analysis(_) | Error::NoElevation) && ui.button("Run again").clicked() {
                studies.forget(item.id);
            }
        }
        _ => {
            let running = studies.running().filter(|(running, _)| running.id == item.id);
            ui.add(ProgressBar::new(running.map_or(0.0, |(_, progress)| progress.share())).desired_height(8.0));
        }
    }
}

fn figures(ui: &mut egui::Ui, outcome: &Outcome, units: Units) {
    if let Some(sightline) = &outcome.sightline {
        let verdict = RichText::new(format!("The target is {}", sightline.verdict.word())).size(15.0);
        ui.label(verdict.color(theme::color(sightline.verdict.color())));
    }
    egui::Grid::new("figures").min_row_height(16.0).show(ui, |ui| {
        for figure in &outcome.figures {
            ui.label(figure.label);
            ui.add(
                egui::Label::new(RichText::new(units.show(figure.quantity, figure.value)).strong()).selectable(true),
            );
            ui.end_row();
        }
    });
    let dem = Some(format!("from {}", outcome.dem)).filter(|_| !outcome.dem.is_empty());
    for remark in outcome.remarks.iter().cloned().chain(dem) {
        ui.label(RichText::new(theme::sentence(remark)).small().color(theme::ASIDE));
    }
}

fn actions(ui: &mut egui::Ui, item: &Item, window: &mut Window) {
    let Window { tools, session, project, .. } = window;
    let is_viewshed = matches!(item.tool, Tool::Viewshed { .. });
    if tools.takes_clicks() {
        ui.label(if is_viewshed {
            "Click where the next observer stands."
        } else {
            "Click to go on. Enter or a double click ends it."
        });
        tools.pen.take_if(|_| ui.add(theme::main_button("Finish")).clicked());
        return;
    }
    let mut area = None;
    ui.horizontal_wrapped(|ui| {
        match item.tool {
            Tool::Mast { height_m } if ui.button("Who can see it").clicked() => {
                let usual = Sighting::default();
                let sighting = Sighting { observer_m: height_m, target_m: usual.observer_m, ..usual };
                tools.add(Tool::Viewshed { radius_m: 0.0, sighting }, item.points.clone(), &[], session);
            }
            Tool::Line | Tool::Distance | Tool::Polygon if ui.button("Profile along it").clicked() => {
                tools.add(Tool::Profile, item.path(), &[], session);
            }
            _ => {}
        }
        let more = if is_viewshed { "Add an observer" } else { "Add points" };
        if item.points.len() < handles::MOST.min(*item.tool.points().end()) && ui.button(more).clicked() {
            tools.pen = Some(Pen::Extending(item.id));
        }
        if !item.points.is_empty() && ui.button("Zoom to").clicked() {
            let margin_m = match item.tool {
                Tool::Viewshed { radius_m, .. } | Tool::SunHours { radius_m, .. } => radius_m,
                Tool::Mast { height_m } => 3.0 * height_m,
                _ => 0.0,
            };
            area = session
                .site()
                .map(|site| Rect::around(item.points.iter().copied()).grown(margin_m).intersection(site.extent()));
        }
        if ui.button("Export…").clicked() {
            project.ask_for(Asked::Item(item.id), session);
        }
        if fields::deleter(ui, "Remove it from the scene") {
            session.apply(Edit::RemoveItem(item.id));
        }
    });
    if let Some(area) = area.filter(|area| !area.is_empty()) {
        window.pilot().frame(area);
    }
}
