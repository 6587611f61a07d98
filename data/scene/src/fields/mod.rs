//! The fields of every part of a scene: their keys, types, ranges and defaults.
//!
//! Transactions, `--set` and project files are all validated against these tables. A layer kind lists its own fields
//! in the same way, and the window builds a default panel from them.

mod items;
mod layers;
mod record;
mod sections;
mod spec;
mod validation;

pub use layers::{COMMON_LAYER_FIELDS, MODEL_FIELDS, RASTER_FIELDS, SHARED_LAYER_KEYS, VECTOR_FIELDS, layer_field};
pub(crate) use record::{CameraPathFields, DocumentFields, FieldError, Record, is_same_table, is_same_value};
pub use sections::view_fields;
pub use spec::{DefaultValue, FieldSpec, FieldType};
pub(crate) use validation::too_many_keyframes;

/// Looks up the fields of a layer kind by its name. It returns `None` for a kind that is not known.
pub type KindFields = fn(&str) -> Option<&'static [FieldSpec]>;

/// The [`KindFields`] of a program that knows no layer kinds. Every layer's options are then kept unchecked.
pub fn no_layer_kinds(_name: &str) -> Option<&'static [FieldSpec]> {
    None
}
