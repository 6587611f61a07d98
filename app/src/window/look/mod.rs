//! The controls for the scene's appearance. The sun, the atmosphere and the terrain's surface are in the document.
//! Exaggeration, curvature and the debug view are in the user's own view.
//! The frame rate and the renderer are machine settings.

mod atmosphere;
mod optional;
mod sun;
mod surface;

use eframe::egui::{self, Slider};
use escarp_plan::Backend;
use escarp_scene::{DebugView, Preset, RendererChoice, Target};

use super::actions::{Action, Actions};
use super::context::PanelContext;
use super::file_dialogs::FileDialogPurpose;
use super::overrides::show_settings;
use super::{fields, theme};

pub fn show(ui: &mut egui::Ui, context: &PanelContext, actions: &mut Actions) {
    let document = context.document;
    let mut look = document.look.clone();
    let mut sun = document.sun.clone();
    let mut view = context.view.clone();
    let lon_lat = document.frame.as_ref().and_then(|frame| frame.place);
    let height_range =
        context.session.height_range().map_or(0.0..=1000.0, |bounds| bounds.low.into()..=bounds.high.into());
    ui.spacing_mut().slider_width = (ui.available_width() - 82.0).max(60.0);

    show_settings(ui, Target::Look, context, actions, |ui, _| presets(ui, &mut look.preset));
    ui.label("Vertical exaggeration");
    fields::slider(ui, Slider::new(&mut view.exaggeration, 0.25..=20.0).suffix(" ×").logarithmic(true).max_decimals(2));
    let curvature_label =
        if view.body_radius_m == escarp_core::EARTH_RADIUS_M { "Earth's curvature" } else { "Curvature" };
    ui.add_enabled(!view.lens.orthographic, egui::Checkbox::new(&mut view.curvature, curvature_label))
        .on_disabled_hover_text("An orthographic view has no curvature");
    if look.preset != Preset::Unlit {
        theme::section(ui, "Sun", true, |ui| {
            show_settings(ui, Target::Sun, context, actions, |ui, _| sun::show(ui, &mut sun, lon_lat))
        });
    }
    if look.preset == Preset::Natural {
        show_settings(ui, Target::Look, context, actions, |ui, actions| {
            theme::section(ui, "Sky and fog", false, |ui| atmosphere::show(ui, &mut look, height_range.clone()));
            let choose_textures = || actions.push(Action::ChooseFile(FileDialogPurpose::Materials));
            theme::section(ui, "Ground and water", false, |ui| {
                surface::show(ui, &mut look, height_range, choose_textures)
            });
        });
        if context.commands.shows_overlay {
            theme::section(ui, "Debug view", true, |ui| debug_views(ui, &mut view.debug_view));
        }
    }
    theme::section(ui, "While moving", false, |ui| {
        actions.change_machine(context, |machine| frame_rate_options(ui, &mut machine.frame_ms));
    });
    theme::section(ui, "Renderer", false, |ui| {
        actions.change_machine(context, |machine| renderer_options(ui, &mut machine.renderer));
        ui.weak(format!(
            "In use: {}. A change applies to the view when Escarp next starts.",
            context.live.renderer.backend.name()
        ));
    });

    actions.change_view(context, |current| *current = view);
    if look != document.look || sun != document.sun {
        actions.edit(context, |draft| {
            draft.look = look;
            draft.sun = sun;
        });
    }
}

fn presets(ui: &mut egui::Ui, preset: &mut Preset) {
    let row = ui.horizontal(|ui| {
        ui.selectable_value(preset, Preset::Natural, "Natural");
        ui.selectable_value(preset, Preset::Hillshade, "Hillshade");
        ui.selectable_value(preset, Preset::Unlit, "Unlit");
    });
    fields::as_label("Preset", row.response);
}

/// The options for the target frame time while the camera moves. Zero means that quality is never reduced.
fn frame_rate_options(ui: &mut egui::Ui, frame_ms: &mut f64) {
    ui.radio_value(frame_ms, 16.0, "Smoothest: 60 frames a second");
    ui.radio_value(frame_ms, 33.0, "Smooth: 30 frames a second");
    ui.radio_value(frame_ms, 66.0, "Sharper: 15 frames a second");
    ui.radio_value(frame_ms, 125.0, "Sharpest: 8 frames a second");
    ui.radio_value(frame_ms, 0.0, "Full quality, however slow");
}

fn renderer_options(ui: &mut egui::Ui, renderer: &mut RendererChoice) {
    ui.radio_value(renderer, RendererChoice::Auto, "Automatic")
        .on_hover_text("The GPU if there is one, and otherwise the CPU");
    ui.radio_value(renderer, RendererChoice::Cpu, "CPU").on_hover_text("Needs no graphics driver");
    ui.radio_value(renderer, RendererChoice::Gpu, "GPU")
        .on_hover_text("Needs a graphics driver, and is slow with a software one");
}

fn debug_views(ui: &mut egui::Ui, selected: &mut DebugView) {
    ui.radio_value(selected, DebugView::Off, "Off");
    ui.radio_value(selected, DebugView::Surfels, "Surfels");
    ui.radio_value(selected, DebugView::Bounce, "Bounced light");
    ui.radio_value(selected, DebugView::Irradiance, "All light");
}
