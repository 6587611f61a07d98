//! The 3D view: renders one frame of the live view, draws the overlays, and handles clicks.

use eframe::egui::emath::GuiRounding;
use eframe::egui::{self, Align2, Color32, FontId, Sense};
use escarp_render::PickTarget;
use glam::{UVec2, Vec2};

use super::controls::NavigationMode;
use super::theme::capitalize;
use super::viewport_context::ViewportContext;
use super::{Window, navigation, tools};
use crate::export::ImageLayout;

pub fn show(ui: &mut egui::Ui, window: &mut Window) {
    let Window { session, analyses: studies, live, controls, screenshots, presenter, tools, timeline, .. } = window;
    let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "3D view"));
    let rect = rect.round_to_pixels(ui.pixels_per_point());
    if session.scene.view.orthographic {
        live.layout = ImageLayout::Flat;
    }
    let eye_size_points = Vec2::new(rect.width() / live.layout.columns() as f32, rect.height());
    let size = (eye_size_points * ui.pixels_per_point()).round().as_uvec2().max(UVec2::ONE);
    if session.poll(size) {
        controls.set_mode(NavigationMode::Orbit);
    }
    let caption = |ui: &egui::Ui, text: &str| {
        ui.painter().text(
            rect.center(),
            Align2::CENTER_CENTER,
            text,
            FontId::proportional(18.0),
            ui.visuals().text_color(),
        );
    };
    let Some(site) = studies.site_with_overlays(session, ui.pixels_per_point().into()) else {
        screenshots.is_waiting = false;
        return caption(
            ui,
            if session.is_loading() { "Opening…" } else { "Drop an elevation file here, such as a GeoTIFF DEM" },
        );
    };
    if !screenshots.is_waiting && !timeline.is_playing() {
        controls.update(&response, session, live, size, !tools.is_digitizing());
    }
    let errors = live.frame(&site, &timeline.displayed_scene(&session.scene), size);
    errors.into_iter().for_each(|error| session.handle_load_error(error));
    if let Some(presenter) = presenter {
        presenter.paint(ui, rect, live);
    }
    // In side-by-side stereo, only one eye would see the overlays.
    if live.layout != ImageLayout::SideBySide {
        if !tools.is_digitizing() {
            handle_selection(ui, &response, window);
        }
        tools::show(ui, &response, window);
        navigation::show(ui, &response, window);
    }
    let credits = window.session.loaded.credits();
    for (text, corner) in [(site.caveat().map(capitalize), Align2::CENTER_TOP), (Some(credits), Align2::LEFT_BOTTOM)] {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            draw_text_box(ui, rect, corner, text);
        }
    }
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        ui.painter().rect_filled(rect, 0.0, Color32::from_black_alpha(150));
        caption(ui, "Drop to open");
    }
}

/// Selects the item, model or feature under a click, and shows the card of the selected model or feature.
fn handle_selection(ui: &egui::Ui, view: &egui::Response, window: &mut Window) {
    let Window { session, live, controls, identify, model_placer: placing, tools, navigation: way, .. } = window;
    let Some((site, viewpoint)) = session.site().cloned().zip(live.drawn_viewpoint()) else { return };
    let screen = ViewportContext { view, viewpoint, site: &site, renderer: &live.renderer };
    if placing.place_on_click(&screen, session) {
        return;
    }
    if let Some(pos) = view.interact_pointer_pos().filter(|_| view.clicked() && controls.mode != NavigationMode::Walk) {
        identify.click = None;
        placing.selected = None;
        way.camera.is_open = false;
        tools.select(None);
        match live.renderer.pick_target(&site, &viewpoint, screen.to_pixel(pos), live.renderer.drawn_size()) {
            Some(PickTarget::Item(id)) => tools.select(Some(id)),
            Some(PickTarget::Model { layer, copy }) => placing.selected = Some((layer, copy)),
            Some(PickTarget::Feature { layer, row }) => {
                identify.click = Some((screen.pick_surface(pos), Some((layer, row))))
            }
            None => identify.click = Some((screen.pick_surface(pos), None)),
        }
    }
    identify.click.take_if(|_| placing.selected.is_some());
    placing.show(ui, &screen, session);
    identify.show(ui, &screen, session, tools);
}

/// Draws white text on a dark box, aligned within the view.
fn draw_text_box(ui: &egui::Ui, view_rect: egui::Rect, align: Align2, text: String) {
    let galley = ui.painter().layout(text, FontId::proportional(13.0), Color32::WHITE, view_rect.width() - 40.0);
    let text_rect = align.align_size_within_rect(galley.size(), view_rect.shrink(12.0));
    ui.painter().rect_filled(text_rect.expand2(egui::vec2(7.0, 4.0)), 4.0, Color32::from_black_alpha(170));
    ui.painter().galley(text_rect.min, galley, Color32::WHITE);
}
