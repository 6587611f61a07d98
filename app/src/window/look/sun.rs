//! The controls for the sun, which is set either by azimuth and elevation or by the site's local date and time.

use eframe::egui::{self, Button, RichText, Slider, TextEdit};
use escarp_scene::{ClockTime, Sun, Zone};
use jiff::civil::Time;

use crate::window::fields::{self, EditedText, date_field, slider};

/// `lon_lat` is the site's longitude and latitude, if the site is georeferenced.
pub fn show(ui: &mut egui::Ui, sun: &mut Sun, lon_lat: Option<[f64; 2]>) {
    let [azimuth, elevation] = sun.angles(lon_lat).unwrap_or([sun.azimuth, sun.elevation]);
    ui.horizontal(|ui| {
        if ui.selectable_label(sun.time.is_none(), "Angles").clicked() {
            *sun = Sun { azimuth, elevation, time: None, ..sun.clone() };
        }
        let date_and_time = ui.add_enabled(lon_lat.is_some(), Button::selectable(sun.time.is_some(), "Date and time"));
        let date_and_time = fields::as_label("Date and time", date_and_time);
        if date_and_time.on_disabled_hover_text("The ground has no place on Earth").clicked() {
            sun.time.get_or_insert_with(|| ClockTime(jiff::ZonedDateTime::now().date().at(15, 0, 0, 0)));
        }
    });
    if let Some((ClockTime(time), [longitude, _])) = sun.time.as_mut().zip(lon_lat) {
        *time = date_field(ui, time.date()).to_datetime(time_slider(ui, time.time()));
        time_zone_field(ui, &mut sun.zone, longitude);
        ui.weak(format!("Azimuth {azimuth:.1}°, elevation {elevation:.1}°"));
    } else {
        fields::label(ui, "Azimuth");
        slider(ui, Slider::new(&mut sun.azimuth, 0.0..=360.0).suffix("°").max_decimals(0));
        fields::label(ui, "Elevation");
        slider(ui, Slider::new(&mut sun.elevation, -6.0..=90.0).suffix("°").max_decimals(0));
    }
}

fn time_slider(ui: &mut egui::Ui, time: Time) -> Time {
    let minutes_of = |time: Time| 60 * i16::from(time.hour()) + i16::from(time.minute());
    let time_of = |minutes: i16| jiff::civil::time((minutes / 60 % 24) as i8, (minutes % 60) as i8, 0, 0);
    let mut minutes = minutes_of(time);
    let clock = Slider::new(&mut minutes, 0..=24 * 60 - 1)
        .smart_aim(false)
        .custom_formatter(|minutes, _| time_of(minutes as i16).strftime("%H:%M").to_string())
        .custom_parser(|text| Some(minutes_of(Time::strptime("%H:%M", text.trim()).ok()?).into()));
    if slider(ui, clock).changed() { time_of(minutes) } else { time }
}

/// The time zone field. Invalid text stays in the field, with the reason below it, until the user corrects it.
fn time_zone_field(ui: &mut egui::Ui, zone: &mut Option<Zone>, longitude: f64) {
    let mut edited = EditedText::load(ui, "zone", zone.clone().map(String::from).unwrap_or_default());
    let hint = format!("Time zone: {}", String::from(Zone::from_longitude(longitude)));
    let field = ui.add(TextEdit::singleline(&mut edited.text).hint_text(hint).desired_width(f32::INFINITY));
    let name = Some(edited.text.trim()).filter(|name| !name.is_empty());
    let parsed = name.map(|name| Zone::try_from(name.to_owned())).transpose();
    edited.store(&field, parsed.is_err());
    match parsed {
        Ok(parsed) if field.changed() => *zone = parsed,
        Err(error) if !field.has_focus() => {
            _ = ui.label(RichText::new(error).small().color(ui.visuals().warn_fg_color))
        }
        _ => {}
    }
}
