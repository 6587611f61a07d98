//! The entries of a document's layer list and item list.
//!
//! [`Layer`] and [`Item`] are released types that cannot gain fields, so each entry wraps one and holds the rest.
//! An entry is saved as one flat table.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::fields::layer_field;
use crate::{Item, Layer, LayerId};

/// One layer of a document. It dereferences to the settings that layers of every kind have.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Table")]
#[non_exhaustive]
pub struct LayerEntry {
    #[serde(flatten)]
    pub layer: Layer,
    /// The name of the layer's kind. If `None`, the file decides it. A kind that this version does not know is kept.
    pub kind: Option<String>,
    /// The DEM whose heights fill this DEM's voids.
    pub fill_from: Option<LayerId>,
    /// The settings that only this layer's kind has.
    #[serde(flatten)]
    pub options: Table,
}

/// One item of a document. It dereferences to the [`Item`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Table")]
#[non_exhaustive]
pub struct ItemEntry {
    #[serde(flatten)]
    pub item: Item,
    /// For cut and fill, the DEM to compare with in place of a level.
    pub against: Option<LayerId>,
}

impl LayerEntry {
    /// Whether both entries open as the same data. Their styles may differ.
    pub fn has_same_source(&self, other: &Self) -> bool {
        self.layer.has_same_source(&other.layer) && self.kind == other.kind && self.options == other.options
    }
}

impl PartialEq for LayerEntry {
    fn eq(&self, other: &Self) -> bool {
        let Self { layer, kind, fill_from, options } = self;
        layer.has_same_settings(&other.layer)
            && *kind == other.kind
            && *fill_from == other.fill_from
            && *options == other.options
    }
}

impl ItemEntry {
    /// Whether both entries have the same result. Their names and styles may differ.
    pub fn has_same_result(&self, other: &Self) -> bool {
        self.item.has_same_result(&other.item) && self.against == other.against
    }
}

impl From<Layer> for LayerEntry {
    fn from(layer: Layer) -> Self {
        Self { layer, ..Self::default() }
    }
}

impl From<Item> for ItemEntry {
    fn from(item: Item) -> Self {
        Self { item, against: None }
    }
}

impl TryFrom<Table> for LayerEntry {
    type Error = toml::de::Error;

    fn try_from(mut table: Table) -> Result<Self, Self::Error> {
        let kind = table.remove("kind").map(Value::try_into).transpose()?;
        let fill_from = table.remove("fill_from").map(Value::try_into).transpose()?;
        let (common, options): (Table, Table) = table.into_iter().partition(|(key, _)| layer_field(key).is_some());
        Ok(Self { layer: common.try_into()?, kind, fill_from, options })
    }
}

impl TryFrom<Table> for ItemEntry {
    type Error = toml::de::Error;

    fn try_from(mut table: Table) -> Result<Self, Self::Error> {
        let against = table.remove("against").map(Value::try_into).transpose()?;
        Ok(Self { item: table.try_into()?, against })
    }
}

impl Deref for LayerEntry {
    type Target = Layer;

    fn deref(&self) -> &Layer {
        &self.layer
    }
}

impl DerefMut for LayerEntry {
    fn deref_mut(&mut self) -> &mut Layer {
        &mut self.layer
    }
}

impl Deref for ItemEntry {
    type Target = Item;

    fn deref(&self) -> &Item {
        &self.item
    }
}

impl DerefMut for ItemEntry {
    fn deref_mut(&mut self) -> &mut Item {
        &mut self.item
    }
}
