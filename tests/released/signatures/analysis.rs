//! The items of `escarp_data::analysis` in release 0.1.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use escarp_data::Result;
use escarp_data::analysis::export::{drawing_files, drawings, extension, write};
use escarp_data::analysis::{Class, Figure, Key, Map, Outcome, Seen, Sightline, Station, Study, Tin, dress};
use escarp_data::pyramid::Progress;
use escarp_data::scene::{Item, Quantity, Scene, Tool, Units};
use escarp_data::site::{Opened, Site};
use escarp_data::space::{MapCoords, Rect};
use glam::{DVec2, DVec3};

const _: fn(f64, [u8; 3], f64, String) -> Class =
    |below, color, strength, label| Class { below, color, strength, label };
implements!(Class: Debug, Send, Sync);

const _: fn(&'static str, &'static str, Quantity, f64) -> Figure =
    |key, label, quantity, value| Figure { key, label, quantity, value };
implements!(Figure: Clone, Copy, Debug, Send, Sync);

const _: fn(Vec<Class>) -> Key = |classes| Key { classes };
const _: [u8; 3] = Key::UNKNOWN;
const _: fn(&Item, &Outcome, Units) -> Option<Key> = Key::of;
implements!(Key: Debug, Send, Sync);

implements!(Map: Debug, Send, Sync);

const _: fn(String, Vec<Figure>, Vec<String>, Option<Arc<Map>>, Vec<Station>, Option<Sightline>) -> Outcome =
    |dem, figures, remarks, map, section, sightline| Outcome { dem, figures, remarks, map, section, sightline };
const _: fn(&Outcome, &str) -> Option<f64> = Outcome::figure;
implements!(Outcome: Default, Send, Sync);

variants!(Seen: Visible, Hidden, Unknown);
const _: fn(Seen) -> &'static str = Seen::word;
const _: fn(Seen) -> [u8; 3] = Seen::color;
implements!(Seen: Clone, Copy, Debug, Eq, PartialEq, Send, Sync);

const _: fn(&Sightline) -> &[DVec3; 2] = |value| &value.ends;
const _: fn(&Sightline) -> &Seen = |value| &value.verdict;
const _: fn(&Sightline) -> &f64 = |value| &value.clear_share;
const _: fn(&Sightline) -> &Vec<Seen> = |value| &value.ground;
const _: fn(&Sightline, f64) -> f64 = Sightline::height_m;
implements!(Sightline: Send, Sync);

const _: fn(DVec2, f64, f64) -> Station = |at, along_m, height_m| Station { at, along_m, height_m };
const _: fn(&Station) -> DVec3 = Station::point;
implements!(Station: Clone, Copy, Debug, Send, Sync);

const _: fn(&'static Item, &'static Scene, &'static Opened, &'static Progress) -> Study<'static> =
    |item, scene, opened, progress| Study { item, scene, opened, progress };
fn study_run<'a>(this: Study<'a>) -> Result<Outcome> {
    Study::run(this)
}
fn study_run_for_view<'a>(this: Study<'a>) -> Result<Outcome> {
    Study::run_for_view(this)
}
fn study_profile<'a>(this: Study<'a>, step_m: f64) -> Result<Outcome> {
    Study::profile(this, step_m)
}
fn study_sources<'a>(this: Study<'a>) -> String {
    Study::sources(this)
}
implements!(Study<'static>: Clone, Copy, Send, Sync);

const _: fn(Vec<DVec3>, Vec<[u32; 3]>, f64, String) -> Tin =
    |vertices, triangles, error_m, dem| Tin { vertices, triangles, error_m, dem };
const _: usize = Tin::MOST_TRIANGLES;
const _: fn(&Opened, Rect, f64, &Progress) -> Result<Tin> = Tin::of;
fn tin_solid(this: &Tin) -> impl Iterator<Item = [u32; 3]> {
    Tin::solid(this)
}
const _: fn(&Tin) -> Rect = Tin::area;
const _: fn(&Tin) -> f64 = Tin::lowest_m;
implements!(Tin: Default, Send, Sync);

const _: fn(&Site, &[(&Item, Option<&Outcome>)], Units, f64) -> Site = dress;

const _: fn(&Path) -> [PathBuf; 3] = drawing_files;

const _: fn(&[Item], &MapCoords, &Path) -> Result<()> = drawings;

const _: fn(&Tool) -> &'static str = extension;

fn call_write(study: Study<'_>, outcome: &Outcome, coords: &MapCoords, path: &Path) -> Result<()> {
    write(study, outcome, coords, path)
}
