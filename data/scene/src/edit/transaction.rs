//! A transaction: a serialisable list of changes to a document.

use serde::{Deserialize, Serialize};
use toml::Value;

use crate::fields::{Record, is_same_value};
use crate::{Comment, CommentId, Item, ItemId, KeyframeId, LayerEntry, LayerId, PathKeyframe, SavedView, SavedViewId};

/// Changes that are applied in order, either all of them or none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Transaction {
    pub changes: Vec<Change>,
}

/// One change to a document. Fields have the keys that project files and `--set` use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Change {
    /// Sets one field, or unsets it if `value` is `None`. A pose or a list of points is one value.
    Set {
        target: Target,
        field: String,
        value: Option<Value>,
    },
    /// Adds an entry with the id in `target`. `value` is a table of its fields. It goes first if `after` is `None`, and
    /// last if no entry has that id.
    Insert {
        target: Target,
        after: Option<u32>,
        value: Value,
    },
    /// Moves an entry within its list. `after` is as for `Insert`.
    Move {
        target: Target,
        after: Option<u32>,
    },
    Remove {
        target: Target,
    },
}

/// The section or the list entry that a change applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Target {
    /// The document itself. Its only field is `frame`.
    Document,
    Look,
    Sun,
    #[serde(rename = "film")]
    CameraPath,
    Layer(LayerId),
    Item(ItemId),
    #[serde(rename = "bookmark")]
    SavedView(SavedViewId),
    Keyframe(KeyframeId),
    Comment(CommentId),
}

impl Target {
    /// The targets that every document has.
    pub const SECTIONS: [Self; 4] = [Self::Document, Self::Look, Self::Sun, Self::CameraPath];

    /// The id of a list entry. `None` for a section.
    pub fn id(self) -> Option<u32> {
        match self {
            Self::Document | Self::Look | Self::Sun | Self::CameraPath => None,
            Self::Layer(LayerId(id))
            | Self::Item(ItemId(id))
            | Self::SavedView(SavedViewId(id))
            | Self::Keyframe(KeyframeId(id))
            | Self::Comment(CommentId(id)) => Some(id),
        }
    }
}

/// A value that replaces one field of the document for one user.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FieldOverride {
    pub target: Target,
    pub field: String,
    pub value: Option<Value>,
}

impl PartialEq for FieldOverride {
    fn eq(&self, other: &Self) -> bool {
        self.target == other.target
            && self.field == other.field
            && is_same_value(self.value.as_ref(), other.value.as_ref())
    }
}

impl Transaction {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Whether the transaction sets this field.
    pub fn sets(&self, target: Target, key: &str) -> bool {
        self.changes.iter().any(|change| change.set_field() == Some((target, key)))
    }
}

impl FromIterator<Change> for Transaction {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        Self { changes: changes.into_iter().collect() }
    }
}

impl Change {
    pub fn target(&self) -> Target {
        let (Self::Set { target, .. }
        | Self::Insert { target, .. }
        | Self::Move { target, .. }
        | Self::Remove { target }) = self;
        *target
    }

    /// The target and the key of the field, if this change sets one.
    pub(super) fn set_field(&self) -> Option<(Target, &str)> {
        if let Self::Set { target, field, .. } = self { Some((*target, field)) } else { None }
    }
}

impl From<FieldOverride> for Change {
    fn from(FieldOverride { target, field, value }: FieldOverride) -> Self {
        Self::Set { target, field, value }
    }
}

/// An entry of one of the document's lists.
pub(super) trait ListEntry: Record {
    fn id(&self) -> u32;

    fn target(&self) -> Target;
}

macro_rules! list_entry {
    ($entry:ty, $variant:ident) => {
        impl ListEntry for $entry {
            fn id(&self) -> u32 {
                self.id.0
            }

            fn target(&self) -> Target {
                Target::$variant(self.id)
            }
        }
    };
}

list_entry!(LayerEntry, Layer);
list_entry!(Item, Item);
list_entry!(SavedView, SavedView);
list_entry!(PathKeyframe, Keyframe);
list_entry!(Comment, Comment);
