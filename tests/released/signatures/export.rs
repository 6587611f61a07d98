//! The items of `escarp_data::export` in release 0.1.

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;

use escarp_data::analysis::{Outcome, Tin};
use escarp_data::export::{
    Card, Entry, Format, Furniture, Georeference, Notes, Print, Ruler, Sheet, StoredView, Texture, Yard, legend_of,
    write_glb, write_stl,
};
use escarp_data::pyramid::Progress;
use escarp_data::scene::{Bookmark, Item, Scene, Sun, Units};
use escarp_data::site::{Opened, Site};
use escarp_data::space::{Crs, Frame, Rect};
use escarp_data::vector::Sign;
use escarp_data::{Error, Result};
use glam::{DAffine2, DVec3, UVec2};
use serde::Serialize;
use serde::de::DeserializeOwned;

const _: fn(&Card, &mut [[u8; 4]], u32) = Card::lay_on;
implements!(Card: Send, Sync);

const _: fn(Option<String>, Sign, Vec<([u8; 3], String)>) -> Entry = |title, sign, rows| Entry { title, sign, rows };
const _: fn(&Item, &Outcome, Units) -> Option<Entry> = Entry::of_item;
implements!(Entry: Send, Sync);

variants!(Format: Png, Jpeg, Tiff);
const _: fn(&Path) -> Option<Format> = Format::of;
const _: fn(Format) -> &'static [&'static str] = Format::extensions;
implements!(Format: Clone, Copy, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(String, bool, bool, bool, bool) -> Furniture =
    |title, legend, north, scale_bar, credits| Furniture { title, legend, north, scale_bar, credits };
const _: fn(&Furniture) -> bool = Furniture::is_bare;
fn furniture_set(this: &Furniture, notes: &Notes<'_>, size: UVec2) -> Vec<Card> {
    Furniture::set(this, notes, size)
}
implements!(Furniture: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(Crs, DAffine2) -> Georeference = |crs, scene_from_pixel| Georeference { crs, scene_from_pixel };
implements!(Georeference: Send, Sync);

const _: fn(&'static [Entry], f64, Option<Ruler>, &'static str, Units) -> Notes<'static> =
    |legend, north, ruler, credits, units| Notes { legend, north, ruler, credits, units };
implements!(Notes<'static>: Send, Sync);

const _: fn(f64, f64, f64) -> Print = |width_mm, base_mm, exaggeration| Print { width_mm, base_mm, exaggeration };
implements!(Print: Clone, Copy, Send, Sync);

const _: fn(f64, Option<&'static str>) -> Ruler = |m_per_px, place| Ruler { m_per_px, place };
implements!(Ruler: Send, Sync);

const _: fn(Format, UVec2, bool, Option<u16>, Option<String>, Option<Georeference>) -> Sheet =
    |format, size, has_alpha, dpi, xmp, georeference| Sheet { format, size, has_alpha, dpi, xmp, georeference };
fn sheet_write<E: From<Error>>(
    this: &Sheet,
    path: &Path,
    draw: impl FnOnce(&mut dyn FnMut(&[[u8; 4]]) -> Result<(), E>) -> Result<(), E>,
) -> Result<(), E> {
    Sheet::write(this, path, draw)
}
implements!(Sheet: Default, Send, Sync);

const _: fn(Frame, Bookmark, Sun, Option<[f64; 2]>) -> StoredView =
    |frame, view, sun, depth_m| StoredView { frame, view, sun, depth_m };
const _: fn(&Scene) -> Option<StoredView> = StoredView::of;
const _: fn(&StoredView, Option<UVec2>) -> String = StoredView::xmp;
const _: fn(&Path) -> Result<StoredView> = StoredView::read;
const _: fn(&StoredView, &Frame) -> Bookmark = StoredView::bookmark_in;
implements!(StoredView: DeserializeOwned, Send, Serialize, Sync);

const _: fn(Vec<u8>, Rect, String) -> Texture = |jpeg, area, credits| Texture { jpeg, area, credits };
implements!(Texture: Send, Sync);

const _: fn(&Yard) -> &usize = |value| &value.triangle_count;
const _: fn(&Tin, &Arc<Site>, &Scene, f64, &Progress) -> Result<Yard> = Yard::over;
implements!(Yard: Default, Send, Sync);

const _: fn(&Opened, &Site, &[(&Item, &Outcome)], Units) -> Result<Vec<Entry>> = legend_of;

const _: fn(&Tin, &Texture, &Yard, &Frame, f64, &Path) -> Result<()> = write_glb;

const _: fn(&Tin, Print, &Path) -> Result<DVec3> = write_stl;
