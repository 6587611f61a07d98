//! Writers for exported files: images with their map decorations, and 3D models.

mod card;
mod furniture;
mod glb;
mod jpeg;
mod legend;
mod sheet;
mod stl;
mod stored;
mod yard;

pub use card::Card;
pub use furniture::{Furniture, Notes, Ruler};
pub use glb::{Texture, write_glb};
pub use legend::{Entry, legend_of};
pub use sheet::{Format, Georeference, Sheet};
pub use stl::{Print, write_stl};
pub use stored::StoredView;
pub use yard::Yard;
