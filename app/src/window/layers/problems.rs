//! A layer's warnings and its error, with buttons that resolve them.

use eframe::egui::{self, RichText};
use escarp_core::{Diagnostic, Severity};
use escarp_data::site::{OpenLayer, SkipReason};
use escarp_scene::Layer;

use crate::window::actions::{Action, Actions};
use crate::window::context::PanelContext;
use crate::window::project::PathPurpose;
use crate::window::theme;

pub fn show_warnings(
    ui: &mut egui::Ui,
    layer: &mut Layer,
    open_layer: &OpenLayer,
    context: &PanelContext,
    actions: &mut Actions,
) {
    let diagnostics = context.session.loaded().diagnostics(open_layer);
    for warning in diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning) {
        ui.label(
            RichText::new(format!("⚠ {}", diagnostic_text(warning, layer))).small().color(ui.visuals().warn_fg_color),
        );
    }
    if let Some(hint) = open_layer.void_hint()
        && ui.button(format!("Treat {} as no data", hint.value)).clicked()
    {
        layer.nodata = Some(hint.value);
    }
    if let Some(SkipReason::Behind(shown_id)) = open_layer.aside
        && let Some(shown) = context.document.layer(shown_id)
        && ui.button(format!("Show in place of {}", shown.name)).clicked()
    {
        actions.edit(context, |draft| draft.move_layer(layer.id, shown_id));
    }
}

pub fn show_failure(ui: &mut egui::Ui, layer: &Layer, failure: &Diagnostic, can_relink: bool, actions: &mut Actions) {
    ui.label(RichText::new(diagnostic_text(failure, layer)).small().color(ui.visuals().error_fg_color));
    ui.horizontal(|ui| {
        if ui.button("Try again").clicked() {
            actions.push(Action::RetryLayer(layer.id));
        }
        if can_relink && ui.button("Relink…").clicked() {
            actions.push(Action::ChoosePath(PathPurpose::Relink(layer.id)));
        }
    });
}

/// Formats a diagnostic as a sentence to show below its layer's row. The row identifies the layer, so the text omits
/// the layer's own path, and the `layers.name.` prefix of setting keys.
pub fn diagnostic_text(diagnostic: &Diagnostic, layer: &Layer) -> String {
    let is_about_own_file = diagnostic.path.as_ref() == Some(&layer.path);
    let text = if is_about_own_file { diagnostic.message.clone() } else { diagnostic.to_string() };
    theme::capitalize(text.replace(&format!("{}.", layer.key()), ""))
}
