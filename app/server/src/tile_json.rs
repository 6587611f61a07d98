//! Describes the standard tiles: their URLs, a TileJSON document for each set, and a MapLibre style that joins them.

use escarp_data::export::{WEB_TILE_PIXELS, WebTileKind, WebTileSet, WebTiles};
use serde_json::{Value, json};

use crate::ServedScene;
use crate::refusal::escape_html;

/// The colour of ground that has no imagery, in the style.
const BACKGROUND_COLOR: &str = "#d8d5cc";

/// The URL of one set of standard tiles, or of a document that describes them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TileUrl {
    /// A name for programs, such as `terrain_tilejson`.
    pub key: &'static str,
    /// A name for people.
    pub label: &'static str,
    /// That of a set of tiles has `{z}`, `{x}` and `{y}` in it.
    pub url: String,
}

/// The URLs that these tiles have under `tiles_url`.
pub(crate) fn tile_urls(tiles: &WebTiles, tiles_url: &str) -> Vec<TileUrl> {
    let [has_terrain, has_imagery] = [WebTileKind::Terrain, WebTileKind::Imagery].map(|kind| tiles.set(kind).is_some());
    let all = [
        (true, "style", "MapLibre style", "style.json"),
        (has_terrain, "terrain_tilejson", "Terrain TileJSON", "terrain.json"),
        (has_terrain, "terrain_xyz", "Terrain XYZ", path_template(WebTileKind::Terrain)),
        (has_imagery, "imagery_tilejson", "Imagery TileJSON", "imagery.json"),
        (has_imagery, "imagery_xyz", "Imagery XYZ", path_template(WebTileKind::Imagery)),
    ];
    let existing = all.into_iter().filter(|(exists, ..)| *exists);
    existing.map(|(_, key, label, path)| TileUrl { key, label, url: format!("{tiles_url}{path}") }).collect()
}

fn path_template(kind: WebTileKind) -> &'static str {
    if kind == WebTileKind::Terrain { "terrain/{z}/{x}/{y}.png" } else { "imagery/{z}/{x}/{y}" }
}

/// The query of a tile's URL in TileJSON. It changes with the data, so a cache may keep such a tile for long.
pub(crate) fn version_query(set: WebTileSet) -> String {
    format!("v={:016x}", set.id.0)
}

/// A TileJSON 3.0.0 document. `tileSize` and `encoding` are additions that MapLibre reads.
pub(crate) fn tile_json(scene: &ServedScene, kind: WebTileKind, set: WebTileSet, tiles_url: &str) -> Value {
    let [longitude, latitude, zoom] = set.center();
    let mut document = json!({
        "tilejson": "3.0.0",
        "name": scene.name,
        // A map puts this in its page as HTML.
        "attribution": escape_html(&scene.input.loaded.credits()),
        "scheme": "xyz",
        "tiles": [format!("{tiles_url}{}?{}", path_template(kind), version_query(set))],
        "minzoom": 0,
        "maxzoom": set.max_zoom,
        "bounds": set.bounds_degrees(),
        "center": [longitude, latitude, set.max_zoom.min(zoom as u8)],
        "tileSize": WEB_TILE_PIXELS,
    });
    if kind == WebTileKind::Terrain {
        document["encoding"] = "terrarium".into();
    }
    document
}

/// A style that drapes the imagery over the terrain, and shades the terrain where there is no imagery.
pub(crate) fn maplibre_style(scene: &ServedScene, tiles: &WebTiles, tiles_url: &str) -> Value {
    let mut style = json!({ "version": 8, "name": scene.name, "sources": {} });
    let mut layers =
        vec![json!({ "id": "background", "type": "background", "paint": { "background-color": BACKGROUND_COLOR } })];
    let source = |kind, file| json!({ "type": kind, "url": format!("{tiles_url}{file}"), "tileSize": WEB_TILE_PIXELS });
    let [terrain, imagery] = [WebTileKind::Terrain, WebTileKind::Imagery].map(|kind| tiles.set(kind));
    if terrain.is_some() {
        // MapLibre asks that the terrain and a hillshade each have a source of their own.
        for name in ["terrain", "hillshade"] {
            style["sources"][name] = source("raster-dem", "terrain.json");
            style["sources"][name]["encoding"] = "terrarium".into();
        }
        style["terrain"] = json!({ "source": "terrain", "exaggeration": scene.input.view.exaggeration });
        style["pitch"] = 55.into();
        layers.push(json!({ "id": "hillshade", "type": "hillshade", "source": "hillshade" }));
    }
    if imagery.is_some() {
        style["sources"]["imagery"] = source("raster", "imagery.json");
        layers.push(json!({ "id": "imagery", "type": "raster", "source": "imagery" }));
    }
    if let Some([longitude, latitude, zoom]) = terrain.or(imagery).map(|set| set.center()) {
        style["center"] = json!([longitude, latitude]);
        style["zoom"] = zoom.into();
    }
    style["layers"] = layers.into();
    style
}
