//! What the colours of a scene stand for.

use crate::Result;
use crate::analysis::{Key, Outcome};
use crate::scene::{Item, Palette, Quantity, Role, Tool, Units};
use crate::site::{OpenLayer, Opened, Site};
use crate::vector::{Legend, Sign};

const WATER: [u8; 3] = [74, 116, 150];

pub struct Entry {
    pub title: Option<String>,
    pub sign: Sign,
    pub rows: Vec<([u8; 3], String)>,
}

impl Entry {
    /// `None` if the item has no colours to explain.
    pub fn of_item(item: &Item, outcome: &Outcome, units: Units) -> Option<Self> {
        if let Tool::Contours { interval_m, .. } = item.tool {
            let label = format!("{}, every {}", item.name, units.show(Quantity::Height, interval_m));
            return Some(Self::plain(Sign::Line, item.color.0, label));
        }
        let mut rows = Vec::new();
        for class in Key::of(item, outcome, units)?.classes.into_iter().filter(|class| class.strength > 0.0) {
            let row = (class.color, class.label);
            rows.extend((!rows.contains(&row)).then_some(row));
        }
        rows.push((Key::UNKNOWN, "Unknown".into()));
        Some(Self { title: Some(item.name.clone()), sign: Sign::Fill, rows })
    }

    fn of_layer(open: &OpenLayer, site: &Site) -> Result<Option<Self>> {
        let layer = &open.layer;
        let titled = |sign, legend: &Legend| Self { title: Some(layer.name.clone()), sign, rows: legend.rows() };
        let Some(vectors) = site.vector_layer(layer.id).filter(|_| site.model(layer.id).is_none()) else {
            let stretch = open.shown(Role::Imagery).and_then(|mosaic| mosaic.traits.stretch);
            let ramp = layer.ramp.filter(|it| *it != Palette::Categories).zip(stretch);
            return Ok(ramp.map(|(palette, [low, high])| {
                titled(Sign::Fill, &Legend::Ramp { palette, low: low.into(), high: high.into() })
            }));
        };
        let catalog = vectors.vectors.catalog()?;
        let color = if layer.style.water { WATER } else { vectors.color.0 };
        let sign = catalog.sign_in(site.extent());
        let by_value = catalog.legend.as_ref().map(|legend| titled(sign.unwrap_or(Sign::Fill), legend));
        Ok(by_value.or(sign.map(|sign| Self::plain(sign, color, layer.name.clone()))))
    }

    fn plain(sign: Sign, color: [u8; 3], label: String) -> Self {
        Self { title: None, sign, rows: vec![(color, label)] }
    }
}

/// Of the layers that are shown and of these items, the top first. Entries of one row come before the others.
pub fn legend_of(opened: &Opened, site: &Site, items: &[(&Item, &Outcome)], units: Units) -> Result<Vec<Entry>> {
    let mut entries: Vec<_> =
        items.iter().rev().filter_map(|(item, outcome)| Entry::of_item(item, outcome, units)).collect();
    for open in opened.layers.iter().rev() {
        entries.extend(Entry::of_layer(open, site)?);
    }
    entries.sort_by_key(|entry| entry.title.is_some());
    Ok(entries)
}
