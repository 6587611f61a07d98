//! The items of `escarp_data::scene` in release 0.1.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use escarp_data::Result;
use escarp_data::scene::project::{EXTENSION, and_layers, is_project, read, text};
use escarp_data::scene::{
    Altitude, Bookmark, Camera, ClockTime, Color, Day, DebugView, Edit, Film, History, Item, ItemId, Keyframe, Layer,
    LayerId, Look, Measure, Palette, Placement, Preset, Quantity, Role, Scene, Setting, Sighting, Sky, Style, Sun,
    Symbol, Tool, Unit, Units, View, Zone, within_limits,
};
use escarp_data::space::Frame;
use glam::{DVec2, DVec3};
use jiff::civil::Date;
use jiff::civil::DateTime;
use serde::Serialize;
use serde::de::DeserializeOwned;

variants!(Altitude: Draped, AboveGround, Absolute);
implements!(Altitude: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

const _: fn(String, f64, f64, bool, Camera, BTreeMap<String, bool>, Vec<(ItemId, bool)>) -> Bookmark =
    |name, fov, exaggeration, orthographic, camera, layers, items| Bookmark {
        name,
        fov,
        exaggeration,
        orthographic,
        camera,
        layers,
        items,
    };
const _: fn(&Scene, String) -> Option<Bookmark> = Bookmark::of;
const _: fn(&Bookmark, View) -> View = Bookmark::view;
const _: fn(&Bookmark, &mut Scene) = Bookmark::restore;
const _: fn(&Bookmark, &Scene) -> Vec<Edit> = Bookmark::edits;
implements!(Bookmark: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(DVec3, f64, f64) -> Camera = |eye, heading, pitch| Camera { eye, heading, pitch };
const _: fn(Camera, DVec3) -> Camera = Camera::facing;
const _: fn(&Camera) -> DVec3 = Camera::forward;
const _: fn(&Camera) -> DVec3 = Camera::right;
const _: fn(&Camera) -> DVec3 = Camera::up;
implements!(Camera: Clone, Copy, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(DateTime) -> ClockTime = ClockTime;
const _: RangeInclusive<i16> = ClockTime::YEARS;
implements!(String: From<ClockTime>);
implements!(ClockTime: Clone, Copy, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync, TryFrom<String>);

const _: fn([u8; 3]) -> Color = Color;
implements!(String: From<Color>);
implements!(Color: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync, TryFrom<String>);

const _: fn(Date) -> Day = Day;
implements!(String: From<Day>);
implements!(Day: Clone, Copy, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync, TryFrom<String>);

variants!(DebugView: Off, Surfels, Bounce, Irradiance);
implements!(DebugView: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

const _: fn(Vec<Layer>) -> Edit = Edit::AddLayers;
const _: fn(Layer) -> Edit = Edit::SetLayer;
const _: fn(LayerId) -> Edit = Edit::RemoveLayer;
const _: fn(LayerId, LayerId) -> Edit = |layer, onto| Edit::MoveLayer { layer, onto };
const _: fn(Item) -> Edit = Edit::AddItem;
const _: fn(Item) -> Edit = Edit::SetItem;
const _: fn(ItemId) -> Edit = Edit::RemoveItem;
const _: fn(Vec<Bookmark>) -> Edit = Edit::SetBookmarks;
const _: fn(Film) -> Edit = Edit::SetFilm;
const _: fn(Option<Frame>) -> Edit = Edit::SetFrame;
const _: fn(Option<Camera>) -> Edit = Edit::SetCamera;
const _: fn(View) -> Edit = Edit::SetView;
const _: fn(Look) -> Edit = Edit::SetLook;
const _: fn(Sun) -> Edit = Edit::SetSun;
variants!(Edit: AddLayers(..), SetLayer(..), RemoveLayer(..), MoveLayer { .. }, AddItem(..), SetItem(..), RemoveItem(..), SetBookmarks(..), SetFilm(..), SetFrame(..), SetCamera(..), SetView(..), SetLook(..), SetSun(..));
implements!(Edit: Clone, Debug, PartialEq, Send, Sync);

const _: fn(f64, bool, bool, Vec<Keyframe>) -> Film =
    |clearance_m, eases, moves_sun, keyframes| Film { clearance_m, eases, moves_sun, keyframes };
const _: RangeInclusive<f64> = Film::SECS;
const _: RangeInclusive<f64> = Film::CLEARANCE_M;
const _: usize = Film::MOST_KEYFRAMES;
const _: fn(&Film) -> f64 = Film::duration_secs;
const _: fn(&mut Film, Keyframe) -> usize = Film::insert;
const _: fn(&mut Film, f64) = Film::stretch_to;
const _: fn(&mut Film, Sun, Sun) = Film::sweep_sun;
implements!(Film: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(&Scene) -> History = History::new;
const _: fn(&History, &Scene) -> bool = History::holds;
const _: fn(&mut History, &Scene) = History::record;
const _: fn(&mut History, &Scene) = History::amend;
const _: fn(&History) -> bool = History::can_undo;
const _: fn(&History) -> bool = History::can_redo;
const _: fn(&mut History, &mut Scene) = History::undo;
const _: fn(&mut History, &mut Scene) = History::redo;
implements!(History: Clone, Default, Send, Sync);

const _: fn(ItemId, String, Tool, bool, Color, f64, Vec<DVec2>) -> Item =
    |id, name, tool, visible, color, opacity, points| Item { id, name, tool, visible, color, opacity, points };
const _: RangeInclusive<f64> = Item::HEIGHT_M;
const _: RangeInclusive<f64> = Item::RADIUS_M;
const _: RangeInclusive<f64> = Item::REFRACTION;
const _: RangeInclusive<f64> = Item::INTERVAL_M;
const _: RangeInclusive<f64> = Item::INDEX_EVERY;
const _: usize = Item::MOST_BREAKS;
const _: usize = Item::LONGEST_NAME;
const _: fn(Tool, Vec<DVec2>) -> Item = Item::new;
const _: fn(&Item) -> String = Item::key;
const _: fn(&Item) -> Vec<DVec2> = Item::path;
const _: fn(&Item, &Item) -> bool = Item::asks_like;
implements!(Item: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(u32) -> ItemId = ItemId;
implements!(ItemId: Clone, Copy, Debug, Default, DeserializeOwned, Eq, Hash, PartialEq, Send, Serialize, Sync);

const _: fn(f64, f64, Camera, Option<Sun>) -> Keyframe = |secs, fov, camera, sun| Keyframe { secs, fov, camera, sun };
implements!(Keyframe: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(
    LayerId,
    String,
    PathBuf,
    Option<String>,
    Vec<PathBuf>,
    bool,
    Option<Role>,
    Option<String>,
    Option<Unit>,
    Option<f64>,
    Option<f64>,
    Option<f64>,
    Option<f64>,
    Option<String>,
    Option<Vec<usize>>,
    Option<[f64; 2]>,
    Option<Palette>,
    Option<bool>,
    Option<bool>,
    Option<String>,
    Option<bool>,
    Option<u8>,
    Option<String>,
    Option<String>,
    Option<String>,
    Option<String>,
    Option<Unit>,
    Option<bool>,
    Option<Vec<String>>,
    Option<Vec<Placement>>,
    Style,
) -> Layer = |id,
              name,
              path,
              table,
              parts,
              visible,
              role,
              crs,
              height_unit,
              nodata,
              cell_size_m,
              height_scale,
              height_offset,
              variable,
              bands,
              stretch,
              ramp,
              alpha,
              fill_voids,
              fill_from,
              mark_fill,
              max_zoom,
              attribution,
              encoding,
              x_field,
              y_field,
              unit,
              z_up,
              hidden_layers,
              placements,
              style| Layer {
    id,
    name,
    path,
    table,
    parts,
    visible,
    role,
    crs,
    height_unit,
    nodata,
    cell_size_m,
    height_scale,
    height_offset,
    variable,
    bands,
    stretch,
    ramp,
    alpha,
    fill_voids,
    fill_from,
    mark_fill,
    max_zoom,
    attribution,
    encoding,
    x_field,
    y_field,
    unit,
    z_up,
    hidden_layers,
    placements,
    style,
};
const _: RangeInclusive<f64> = Layer::CELL_SIZE_M;
const _: RangeInclusive<f64> = Layer::HEIGHT_SCALE;
const _: RangeInclusive<f64> = Layer::HEIGHT_OFFSET;
const _: RangeInclusive<f64> = Layer::ZOOM;
const _: fn(&Path) -> Layer = Layer::of;
const _: fn(&Layer) -> String = Layer::key;
const _: fn(&Layer) -> Color = Layer::line_color;
const _: fn(&Layer, &Layer) -> bool = Layer::reads_like;
implements!(Layer: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(u32) -> LayerId = LayerId;
implements!(LayerId: Clone, Copy, Debug, Default, DeserializeOwned, Eq, Hash, PartialEq, Send, Serialize, Sync);

const _: fn(
    Preset,
    Sky,
    f64,
    bool,
    f64,
    Option<f64>,
    Option<f64>,
    f64,
    f64,
    Option<PathBuf>,
    Option<f64>,
    Option<f64>,
    DebugView,
) -> Look = |preset,
             sky,
             relight,
             color_bleeding,
             fog,
             visibility_km,
             valley_fog_top_m,
             valley_fog_visibility_km,
             detail,
             materials,
             snow_line_m,
             water_level_m,
             debug| Look {
    preset,
    sky,
    relight,
    color_bleeding,
    fog,
    visibility_km,
    valley_fog_top_m,
    valley_fog_visibility_km,
    detail,
    materials,
    snow_line_m,
    water_level_m,
    debug,
};
const _: RangeInclusive<f64> = Look::RELIGHT;
const _: RangeInclusive<f64> = Look::FOG;
const _: RangeInclusive<f64> = Look::VISIBILITY_KM;
const _: RangeInclusive<f64> = Look::DETAIL;
const _: RangeInclusive<f64> = Look::HEIGHT_M;
implements!(Look: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

variants!(Measure: Slope, Aspect, Elevation);
implements!(Measure: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

variants!(Palette: Categories, Viridis, Magma, Blues, Reds, Spectral);
const _: fn(usize) -> [u8; 3] = Palette::category;
const _: fn(Palette, f64) -> [u8; 3] = Palette::at;
implements!(Palette: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

const _: fn([f64; 2], f64, f64, f64) -> Placement =
    |at, lift_m, heading, scale| Placement { at, lift_m, heading, scale };
const _: RangeInclusive<f64> = Placement::SCALE;
const _: RangeInclusive<f64> = Placement::HEADING;
const _: fn(DVec2) -> Placement = Placement::at;
implements!(Placement: Clone, Copy, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);

variants!(Preset: Natural, Hillshade, Unlit);
implements!(Preset: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

variants!(Quantity: Distance, Height, Area, Volume, Angle, Percent, Hours, Count);
implements!(Quantity: Clone, Copy, Debug, Eq, PartialEq, Send, Sync);

variants!(Role: Elevation, Imagery, Vector, Model);
implements!(Role: Clone, Copy, Debug, DeserializeOwned, Display, Eq, Ord, PartialEq, PartialOrd, Send, Serialize, Sync);

const _: fn(Option<Frame>, Vec<Layer>, Option<Camera>, View, Look, Sun, Vec<Item>, Vec<Bookmark>, Film) -> Scene =
    |frame, layers, camera, view, look, sun, items, bookmarks, film| Scene {
        frame,
        layers,
        camera,
        view,
        look,
        sun,
        items,
        bookmarks,
        film,
    };
const _: fn(&mut Scene, Edit) = Scene::apply;
const _: fn(&Scene, LayerId) -> Option<&Layer> = Scene::layer;
const _: fn(&Scene, ItemId) -> Option<&Item> = Scene::item;
fn scene_local_paths(this: &mut Scene) -> impl Iterator<Item = &mut PathBuf> {
    Scene::local_paths(this)
}
const _: fn(&Scene, &Scene) -> bool = Scene::is_same_work;
implements!(Scene: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(&Setting, &Scene) -> Result<Edit> = Setting::edit;
implements!(Setting: Clone, Debug, FromStr, PartialEq, Send, Sync);

const _: fn(f64, f64, bool, f64, bool) -> Sighting = |observer_m, target_m, curvature, refraction, buildings| {
    Sighting { observer_m, target_m, curvature, refraction, buildings }
};
implements!(Sighting: Clone, Copy, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

variants!(Sky: Clear, Overcast);
implements!(Sky: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

const _: fn(
    Option<String>,
    Option<Color>,
    Option<String>,
    Option<Palette>,
    Option<f64>,
    Option<f64>,
    Option<f64>,
    Option<f64>,
    Option<f64>,
    Option<Color>,
    Option<f64>,
    bool,
    Option<Altitude>,
    Option<f64>,
    Option<String>,
    Option<f64>,
    Option<Symbol>,
    Option<String>,
    Option<PathBuf>,
    Option<String>,
    Option<f64>,
    Option<f64>,
    Option<String>,
) -> Style = |filter,
              color,
              color_by,
              palette,
              opacity,
              width_px,
              width_m,
              dash_px,
              point_px,
              fill_color,
              fill_opacity,
              water,
              altitude,
              offset_m,
              label,
              label_px,
              symbol,
              symbol_field,
              model,
              height_field,
              height_factor,
              height_m,
              heading_field| Style {
    filter,
    color,
    color_by,
    palette,
    opacity,
    width_px,
    width_m,
    dash_px,
    point_px,
    fill_color,
    fill_opacity,
    water,
    altitude,
    offset_m,
    label,
    label_px,
    symbol,
    symbol_field,
    model,
    height_field,
    height_factor,
    height_m,
    heading_field,
};
const _: RangeInclusive<f64> = Style::SHARE;
const _: RangeInclusive<f64> = Style::WIDTH_PX;
const _: RangeInclusive<f64> = Style::WIDTH_M;
const _: RangeInclusive<f64> = Style::DASH_PX;
const _: RangeInclusive<f64> = Style::LABEL_PX;
const _: RangeInclusive<f64> = Style::OFFSET_M;
const _: RangeInclusive<f64> = Style::HEIGHT_M;
const _: RangeInclusive<f64> = Style::HEIGHT_FACTOR;
const _: f64 = Style::DEFAULT_WIDTH_PX;
const _: f64 = Style::DEFAULT_POINT_PX;
const _: f64 = Style::DEFAULT_LABEL_PX;
const _: fn(&Style) -> f64 = Style::fill_share;
implements!(Style: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(f64, f64, Option<ClockTime>, Option<Zone>) -> Sun =
    |azimuth, elevation, time, zone| Sun { azimuth, elevation, time, zone };
const _: RangeInclusive<f64> = Sun::AZIMUTH;
const _: RangeInclusive<f64> = Sun::ELEVATION;
const _: fn(&Sun, Option<[f64; 2]>) -> Result<[f64; 2]> = Sun::angles;
implements!(Sun: Clone, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

variants!(Symbol: Flat, Building, Tree, Conifer, Model);
const _: fn(&str) -> Option<Symbol> = Symbol::named;
implements!(Symbol: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

const _: fn(f64) -> Tool = |height_m| Tool::Mast { height_m };
const _: fn(Sighting) -> Tool = Tool::Sight;
const _: fn(f64, Sighting) -> Tool = |radius_m, sighting| Tool::Viewshed { radius_m, sighting };
const _: fn(Measure, Vec<f64>, Palette) -> Tool =
    |measure, breaks, palette| Tool::Coloring { measure, breaks, palette };
const _: fn(f64, u32) -> Tool = |interval_m, index_every| Tool::Contours { interval_m, index_every };
const _: fn(f64) -> Tool = |level_m| Tool::Flood { level_m };
const _: fn(f64, Option<String>) -> Tool = |level_m, against| Tool::CutFill { level_m, against };
const _: fn(Day, f64, bool) -> Tool = |date, radius_m, buildings| Tool::SunHours { date, radius_m, buildings };
variants!(Tool: Point, Line, Polygon, Mast { .. }, Distance, Area, Profile, Sight(..), Viewshed { .. }, Coloring { .. }, Contours { .. }, Flood { .. }, CutFill { .. }, SunHours { .. });
const _: fn(&Tool) -> &'static str = Tool::title;
const _: fn(&Tool) -> RangeInclusive<usize> = Tool::points;
const _: fn(&Tool) -> bool = Tool::is_closed;
const _: fn(&Tool) -> bool = Tool::is_drawing;
const _: fn(&Tool) -> bool = Tool::has_buildings;
implements!(Tool: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync);

variants!(Unit: Metre, Kilometre, Decimetre, Centimetre, Millimetre, Inch, Foot, SurveyFoot);
const _: fn(&str) -> Option<Unit> = Unit::named;
const _: fn(Unit) -> f64 = Unit::metres;
implements!(Unit: Clone, Copy, Debug, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

variants!(Units: Metric, Imperial);
const _: fn(Units, Quantity, f64) -> (f64, &'static str, usize) = Units::unit;
const _: fn(Units) -> (f64, &'static str) = Units::height;
const _: fn(Units, Quantity, f64) -> String = Units::show;
const _: fn(Units, f64) -> f64 = Units::round;
implements!(Units: Clone, Copy, Debug, Default, DeserializeOwned, Eq, PartialEq, Send, Serialize, Sync);

const _: fn(f64, bool, f64, f64, u32, bool, Units, f64) -> View =
    |error_px, curvature, exaggeration, fov, memory_mib, orthographic, units, frame_ms| View {
        error_px,
        curvature,
        exaggeration,
        fov,
        memory_mib,
        orthographic,
        units,
        frame_ms,
    };
const _: RangeInclusive<f64> = View::ERROR_PX;
const _: RangeInclusive<f64> = View::EXAGGERATION;
const _: RangeInclusive<f64> = View::FOV;
const _: RangeInclusive<f64> = View::FRAME_MS;
const _: RangeInclusive<f64> = View::MEMORY_MIB;
implements!(View: Clone, Copy, Debug, Default, DeserializeOwned, PartialEq, Send, Serialize, Sync);

const _: fn(f64) -> Zone = Zone::of_longitude;
implements!(String: From<Zone>);
implements!(Zone: Clone, Debug, DeserializeOwned, PartialEq, Send, Serialize, Sync, TryFrom<String>);

const _: &str = EXTENSION;

const _: fn(&[PathBuf]) -> Result<(Option<Scene>, Vec<Layer>)> = and_layers;

const _: fn(&Path) -> bool = is_project;

const _: fn(&Path) -> Result<Scene> = read;

const _: fn(&Scene, &Path) -> Result<String> = text;

const _: fn(Edit) -> std::result::Result<Edit, String> = within_limits;
