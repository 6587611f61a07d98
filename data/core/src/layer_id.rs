//! The id of a layer. It is defined here so that diagnostics and tiles can refer to a layer.

use serde::{Deserialize, Serialize};

/// Identifies a layer within a document. The id of a removed layer is never given to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LayerId(pub u32);
