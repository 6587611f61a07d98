//! Escarp's geospatial data: reading, tiling, analysis and export. This is the only crate that uses GDAL and PROJ. It
//! needs no window and no graphics device.
//!
//! Data flows in one direction:
//!
//! 1. [`kinds::discover`] turns a user's files into the layers of an [`escarp_scene::Document`].
//! 2. [`site::LoadedLayers::load`] opens each layer through its kind. The [`kinds`] for rasters, vectors and models
//!    read their files as a [`source`]. A layer that fails gets a [`site::LayerStatus`], and the others carry on.
//! 3. The layers' content is assembled into a [`site::Site`], in one coordinate [`space`]. Rasters are cut into a
//!    [`pyramid`] of tiles, and features into [`vector`] tiles.
//! 4. [`site::Site::content`] gives a renderer those tiles, as an [`escarp_tiles::SiteContent`].
//!
//! [`analysis`] measures the terrain directly from the sources. [`film`] animates the camera, and [`export`] writes
//! images and 3D models. [`share`] turns a scene into content for other Escarps, and [`package`] packs
//! a project with its files.
//!
//! A module uses only the modules to its left:
//!
//! ```text
//! driver < space, cache < source < pyramid < vector < kinds < demo < site < analysis, film < export < share < package
//! ```
//!
//! [`objects`], [`paging`] and [`scene`] re-export types of other crates at the paths that they had in release 0.1.
//!
//! ```no_run
//! use escarp_core::Progress;
//! use escarp_data::pyramid::Cache;
//! use escarp_data::kinds::discover_layers;
//! use escarp_data::site::{LoadRequest, LoadedLayers};
//! use escarp_scene::{Author, Document};
//!
//! let progress = Progress::default();
//! let cache = Cache::of_user();
//! let mut document = Document::default();
//! document.draft(Author::LOCAL).add_layers(discover_layers(&["dem.tif".into()], &cache, &progress)?);
//! let loaded = LoadedLayers::load(LoadRequest::new(&document, &cache), &progress)?;
//! if let Some(site) = &loaded.site {
//!     println!("{:?}", site.probe(site.extent().center())?);
//! }
//! # Ok::<(), escarp_core::Error>(())
//! ```

pub mod analysis;
mod cache;
#[cfg(not(without_compat))]
mod compat;
pub mod demo;
mod driver;
pub mod export;
pub mod film;
pub mod kinds;
pub mod objects;
pub mod package;
pub mod paging;
pub mod pyramid;
pub mod scene;
pub mod share;
pub mod site;
pub mod source;
pub mod space;
pub mod vector;

#[cfg(not(without_compat))]
pub use compat::give_way_to_frames;
pub use escarp_core::{Error, Result};
