//! The colours and line widths of a KML file's placemarks.
//!
//! OGR's style strings leave out whether a polygon is filled or outlined, so the styles are read here. OGR does not say
//! which placemark a feature came from either, so the two are matched by their vertices and their names.

use std::collections::HashMap;
use std::path::Path;

use escarp_core::Result;
use escarp_scene::Style;
use glam::DVec2;
use twox_hash::XxHash3_64;

use super::elements::Element;
use super::{is_false, parse_color, visit_file};
use crate::source::{Feature, FeatureStyle};

/// A style map may refer to another. A longer chain than this is taken for a cycle.
const MAX_REFERENCES: usize = 8;

/// The style of each placemark that has one.
#[derive(Default)]
pub struct PlacemarkStyles(HashMap<u64, FeatureStyle>);

/// The style of a placemark or a shared style: its own settings, and the id of the style that gives the rest.
#[derive(Clone, Default)]
struct StyleDefinition {
    own: FeatureStyle,
    base_id: Option<String>,
}

impl PlacemarkStyles {
    pub fn read(path: &Path) -> Result<Self> {
        let mut shared = HashMap::new();
        let mut placemarks = Vec::new();
        // Google Earth wraps each shared style in a `CascadingStyle`, whose id has a namespace prefix.
        visit_file(path, &["Placemark", "Style", "StyleMap", "CascadingStyle"], |element, _| {
            match (element.name.as_str(), &element.id) {
                ("Placemark", _) => {
                    placemarks.push((placemark_hash(element.vertices(), element.text("name")), read_selector(element)))
                }
                ("Style", Some(id)) => _ = shared.insert(id.clone(), read_style(element)),
                ("StyleMap", Some(id)) => _ = shared.insert(id.clone(), read_style_map(element)),
                (_, Some(id)) => _ = shared.insert(id.clone(), read_selector(element)),
                (_, None) => {}
            }
        })?;
        let resolve = |definition: &StyleDefinition| {
            let chain = std::iter::successors(Some(definition), |definition| shared.get(definition.base_id.as_ref()?));
            chain.take(MAX_REFERENCES).fold(FeatureStyle::default(), |style, definition| style.or(definition.own))
        };
        let styles = placemarks.iter().map(|(hash, definition)| (*hash, resolve(definition)));
        Ok(Self(styles.filter(|(_, style)| *style != FeatureStyle::default()).collect()))
    }

    /// The style of a feature that is still in the file's own coordinates.
    pub fn of_feature(&self, feature: &Feature, name: Option<&str>) -> Option<FeatureStyle> {
        self.0.get(&(!self.is_empty()).then(|| feature_hash(feature, name))?).copied()
    }

    /// Gives a feature the style that a server found for it.
    pub fn insert(&mut self, feature: &Feature, name: Option<&str>, mut style: FeatureStyle) {
        style.line_width_px = style.line_width_px.filter(|&width| Style::WIDTH_PX.contains(&width.into()));
        self.0.insert(feature_hash(feature, name), style);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn max_line_width_px(&self) -> Option<f32> {
        self.0.values().filter_map(|style| style.line_width_px).reduce(f32::max)
    }
}

fn feature_hash(feature: &Feature, name: Option<&str>) -> u64 {
    placemark_hash(feature.points().map(|point| point.truncate()).collect(), name)
}

/// A hash that does not depend on the order of the vertices or on repeated ones, since OGR closes open rings.
fn placemark_hash(vertices: Vec<DVec2>, name: Option<&str>) -> u64 {
    let mut rounded: Vec<_> = vertices.iter().map(|vertex| (vertex * 1e9).round().as_i64vec2().to_array()).collect();
    rounded.sort_unstable();
    rounded.dedup();
    // Other characters depend on how the encoding and the white space are handled.
    let letters: Vec<_> = name.unwrap_or_default().bytes().filter(u8::is_ascii_alphanumeric).collect();
    XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(&letters), bytemuck::cast_slice(&rounded))
}

/// Reads the `Style`, `StyleMap` and `styleUrl` children of an element.
fn read_selector(element: &Element) -> StyleDefinition {
    let inline = element.child("Style").map(read_style).or_else(|| element.child("StyleMap").map(read_style_map));
    let inline = inline.unwrap_or_default();
    let referenced_id = element.text("styleUrl").and_then(|url| url.rsplit('#').next()).map(str::to_owned);
    StyleDefinition { base_id: inline.base_id.or(referenced_id), ..inline }
}

/// A style map has one style for a placemark under the pointer, and a normal one.
fn read_style_map(style_map: &Element) -> StyleDefinition {
    let normal = style_map.children("Pair").find(|pair| pair.text("key") != Some("highlight"));
    normal.map(read_selector).unwrap_or_default()
}

fn read_style(style: &Element) -> StyleDefinition {
    let color = |name| parse_color(style.child(name)?.text("color")?);
    let polygon_flag = |name| Some(!is_false(style.child("PolyStyle")?.text(name)?));
    let width_px = style.child("LineStyle").and_then(|line| line.number("width"));
    let own = FeatureStyle {
        // An icon's colour is multiplied with its picture, so white says nothing about how it looks.
        dot_color: color("IconStyle").filter(|color| color[..3] != [255; 3]),
        line_color: color("LineStyle"),
        line_width_px: width_px.map(|width| width.clamp(0.0, *Style::WIDTH_PX.end()) as f32),
        fill_color: color("PolyStyle"),
        is_filled: polygon_flag("fill"),
        is_outlined: polygon_flag("outline"),
    };
    StyleDefinition { own, base_id: None }
}
