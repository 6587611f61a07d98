//! The export dialog's form for an image, and the rows that it shares with the form for a film.

use eframe::egui::{self, DragValue, TextEdit};
use escarp_data::export::{Decorations, Format};
use escarp_data::scene::Scene;
use glam::UVec2;

use super::{ExportOutput, ExportSettings, FormResult, PreviewImage};
use crate::export::{ImageLayout, ImageOptions, PaperSize};
use crate::window::fields::{combo_box, combo_box_value, number_field, number_row, reset_button, row};

pub fn form(ui: &mut egui::Ui, settings: &mut ExportSettings, scene: &Scene, view_size: UVec2) -> FormResult {
    let ExportSettings { picture, format, paper, is_portrait, .. } = settings;
    let tiff_label = if scene.view.orthographic && picture.layout == ImageLayout::Flat { "GeoTIFF" } else { "TIFF" };
    let formats = [(Format::Png, "PNG"), (Format::Jpeg, "JPEG"), (Format::Tiff, tiff_label)];
    row(ui, "Format", |ui| combo_box_value(ui, format, &formats));
    layout_rows(ui, picture, &ImageLayout::NAMED);
    if picture.layout == ImageLayout::Panorama {
        number_row(
            ui,
            "Width",
            DragValue::new(&mut picture.size.x).range(2..=ImageOptions::MAX_PANORAMA_WIDTH).suffix(" px"),
        );
        picture.size = UVec2::new(2, 1) * (picture.size.x / 2);
        picture.dpi = None;
    } else {
        let papers = [(None, "In pixels")].into_iter().chain(PaperSize::NAMED.map(|(paper, name)| (Some(paper), name)));
        row(ui, "Size", |ui| {
            combo_box_value(ui, paper, &papers.collect::<Vec<_>>());
            if paper.is_some() {
                ui.checkbox(is_portrait, "Portrait");
            }
        });
        picture.dpi = paper.map(|_| picture.dpi.unwrap_or(PaperSize::DEFAULT_DPI));
        match paper.zip(picture.dpi.as_mut()) {
            Some((paper, dpi)) => {
                number_row(ui, "Resolution", DragValue::new(dpi).range(ImageOptions::DPI).suffix(" DPI"));
                picture.size = paper.pixels(*dpi, *is_portrait);
            }
            None => size_rows(ui, picture, *ImageOptions::SIDE.end(), Some(view_size)),
        }
        picture.size.x -= picture.size.x % picture.layout.columns();
    }
    appearance_rows(ui, picture, *format != Format::Jpeg, true);
    picture.validate(&scene.view, *format)?;
    let summary = format!("{} x {} pixels", picture.size.x, picture.size.y);
    Ok((PreviewImage::Image(picture.clone(), None), ExportOutput::Image(*format), summary))
}

pub fn layout_rows(ui: &mut egui::Ui, picture: &mut ImageOptions, layouts: &[(ImageLayout, &str)]) {
    row(ui, "Layout", |ui| {
        if let Some(layout) = combo_box(ui, &picture.layout, layouts) {
            // Each eye's view keeps its size, so the image's width changes with the number of columns.
            picture.size = match layout {
                ImageLayout::Panorama => ImageOptions::DEFAULT_PANORAMA_SIZE,
                _ => picture.view_size() * UVec2::new(layout.columns(), 1),
            };
            picture.layout = layout;
        }
    });
    if picture.layout.is_stereo() {
        let strength = DragValue::new(&mut picture.stereo_strength).range(ImageOptions::STEREO_STRENGTH);
        number_row(ui, "Stereo strength", strength.speed(0.02).max_decimals(2).suffix(" ×"));
    }
}

/// The rows for a size in pixels. `view_size`, if given, is offered as a preset.
pub fn size_rows(ui: &mut egui::Ui, picture: &mut ImageOptions, max_side: u32, view_size: Option<UVec2>) {
    let standard = [([1280, 720], "HD"), ([1920, 1080], "Full HD"), ([3840, 2160], "4K"), ([7680, 4320], "8K")];
    let view_preset = view_size.map(|size| (size, "As the view"));
    let mut presets: Vec<_> = view_preset.into_iter().chain(standard.map(|(size, name)| (size.into(), name))).collect();
    let current = picture.view_size();
    if presets.iter().all(|(size, _)| *size != current) {
        presets.push((current, "Custom"));
    }
    let columns = UVec2::new(picture.layout.columns(), 1);
    row(ui, "Preset", |ui| {
        combo_box(ui, &current, &presets).into_iter().for_each(|size| picture.size = size * columns)
    });
    number_row(ui, "Width", DragValue::new(&mut picture.size.x).range(1..=max_side).suffix(" px"));
    number_row(ui, "Height", DragValue::new(&mut picture.size.y).range(1..=max_side).suffix(" px"));
}

/// The rows for antialiasing, symbol scale, transparency and decorations.
pub fn appearance_rows(ui: &mut egui::Ui, picture: &mut ImageOptions, has_alpha: bool, has_scale_bar: bool) {
    number_row(
        ui,
        "Samples",
        DragValue::new(&mut picture.samples).range(ImageOptions::SAMPLES).speed(0.1).suffix(" a pixel"),
    );
    let style_scale = picture.style_scale();
    row(ui, "Lines, labels", |ui| {
        number_field(ui, &mut picture.scale, (style_scale * 100.0).round() / 100.0, ImageOptions::SCALE, " ×");
        reset_button(ui, &mut picture.scale);
    });
    picture.is_transparent &= has_alpha;
    row(ui, "Sky", |ui| _ = ui.add_enabled(has_alpha, egui::Checkbox::new(&mut picture.is_transparent, "Transparent")));
    if picture.layout == ImageLayout::Panorama {
        picture.furniture = Decorations::default();
        return;
    }
    let Decorations { title, legend, north, scale_bar, credits } = &mut picture.furniture;
    let label = ui.label("Title");
    ui.add(TextEdit::singleline(title).char_limit(300).desired_width(190.0)).labelled_by(label.id);
    ui.end_row();
    row(ui, "Add", |ui| _ = [ui.checkbox(legend, "Legend"), ui.checkbox(north, "North arrow")]);
    row(ui, "", |ui| {
        ui.checkbox(credits, "Credits");
        if has_scale_bar {
            ui.checkbox(scale_bar, "Scale bar");
        }
    });
}
