//! Placing copies of a model: by a click, by handles, and by typed values.

mod handles;

use eframe::egui::{self, CursorIcon, DragValue, Key, KeyboardShortcut, Modifiers};
use escarp_data::scene::{Edit, Layer, LayerId, Placement, Style};
use escarp_data::site::SitedModel;
use handles::Handles;

use super::screen::Screen;
use super::{commands, fields};
use crate::session::Session;

#[derive(Default)]
pub struct Placing {
    /// A layer, and one of its copies.
    pub selected: Option<(LayerId, usize)>,
    /// The layer of which the next click puts a copy on the ground.
    pub awaited: Option<LayerId>,
    handles: Handles,
}

impl Placing {
    /// True while a click on the ground is taken for placing.
    pub fn await_click(&mut self, screen: &Screen, session: &mut Session) -> bool {
        let layer_of = |model: &SitedModel| session.scene.layer(model.layer);
        let is_homeless = |model: &&SitedModel| {
            model.own_place.is_none() && layer_of(model).is_some_and(|it| it.placements.is_none())
        };
        let model = self.awaited.and_then(|id| screen.site.model(id)).or(screen.site.models.iter().find(is_homeless));
        let Some((model, layer)) = model.and_then(|model| Some((model, layer_of(model)?.clone()))) else {
            return false;
        };
        screen.view.clone().on_hover_cursor(CursorIcon::Crosshair);
        let goes_on = screen.card(&layer.name, |ui| _ = ui.label("Click the ground to place it"));
        let clicked =
            screen.view.interact_pointer_pos().filter(|_| screen.view.clicked()).and_then(|at| screen.ground(at));
        let mut placements = layer.placements.clone().unwrap_or_default();
        match clicked {
            Some(ground) => {
                let like = placements.last().copied().unwrap_or(Placement::at(ground.truncate()));
                placements.push(Placement { at: screen.site.coords.to_map(ground.truncate()).into(), ..like });
            }
            None if goes_on => return true,
            None if is_homeless(&model) => placements = model.placements(&layer, screen.site),
            None => return self.awaited.take().is_some(),
        }
        (self.selected, self.awaited) = (Some((layer.id, placements.len() - 1)), None);
        session.apply(Edit::SetLayer(Layer { placements: Some(placements), ..layer }));
        true
    }

    pub fn show(&mut self, ui: &egui::Ui, screen: &Screen, session: &mut Session) {
        let selected =
            self.selected.and_then(|(id, copy)| Some((screen.site.model(id)?, session.scene.layer(id)?.clone(), copy)));
        let Some((model, layer, copy)) = selected else {
            self.selected = None;
            return;
        };
        let before = editable(model, &layer, screen);
        let mut placements = before.clone();
        let Some(placement) = placements.get_mut(copy) else {
            self.selected = None;
            return;
        };
        if let Some(stance) = screen.renderer.stance(layer.id, copy) {
            self.handles.show(ui, screen, model.bounds, stance, placement);
        }
        let (mut duplicates, mut deletes) = (false, false);
        let stays = screen.card(&layer.name, |ui| {
            typed(ui, placement, screen.site.coords.is_geographic);
            ui.horizontal(|ui| {
                duplicates = commands::action(
                    ui,
                    egui::Button::new("Duplicate"),
                    "Put a copy beside it",
                    KeyboardShortcut::new(Modifiers::COMMAND, Key::D),
                );
                deletes = fields::deleter(ui, "Remove this copy");
            });
        });
        if duplicates && let Some(stance) = model.stance(*placement, screen.site, |_| Some(0.0)) {
            let beside = stance.transform_point3(glam::DVec3::X * model.bounds.size().x * 1.2);
            let placement = Placement { at: screen.site.coords.to_map(beside.truncate()).into(), ..*placement };
            placements.push(placement);
            self.selected = Some((layer.id, placements.len() - 1));
        } else if deletes || !stays {
            if deletes {
                placements.remove(copy);
            }
            self.selected = None;
        }
        if placements != before {
            session.apply(Edit::SetLayer(Layer { placements: Some(placements), ..layer }));
        }
    }
}

/// A drawing at its own place is given the lift that keeps its height when it is first moved.
fn editable(model: &SitedModel, layer: &Layer, screen: &Screen) -> Vec<Placement> {
    let mut placements = model.placements(layer, screen.site);
    if let Some(own) = model.own_place.filter(|_| layer.placements.is_none()) {
        let seated = model.stance(placements[0], screen.site, |at| screen.renderer.height(screen.site, at));
        placements[0].lift_m = seated.map_or(0.0, |seated| own.translation.z - seated.translation.z);
    }
    placements
}

fn typed(ui: &mut egui::Ui, placement: &mut Placement, is_geographic: bool) {
    let ([east, north], step, decimals) =
        if is_geographic { (["Longitude", "Latitude"], 1e-6, 7) } else { (["Easting", "Northing"], 0.1, 2) };
    let Placement { at: [x, y], lift_m, heading, scale } = placement;
    let fields = [
        (east, DragValue::new(x).speed(step).max_decimals(decimals).range(-1e9..=1e9)),
        (north, DragValue::new(y).speed(step).max_decimals(decimals).range(-1e9..=1e9)),
        ("Above ground", DragValue::new(lift_m).speed(0.05).max_decimals(2).suffix(" m").range(Style::OFFSET_M)),
        ("Heading", DragValue::new(heading).speed(0.5).max_decimals(1).suffix("°").range(Placement::HEADING)),
        ("Scale", DragValue::new(scale).speed(0.01).max_decimals(4).suffix(" ×").range(Placement::SCALE)),
    ];
    egui::Grid::new("placement").show(ui, |ui| {
        for (label, field) in fields {
            ui.label(label);
            ui.add(field.update_while_editing(false));
            ui.end_row();
        }
    });
}
