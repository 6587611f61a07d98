//! End-to-end tests. Nearly all run the built program as a user would, on files that the test generates.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod analysis_project;
mod appearance;
mod cameras;
mod commands;
mod dxf;
mod dxf_curves;
mod elevation;
mod extents;
mod failures;
#[cfg(target_os = "linux")]
mod file_names;
mod focal_length;
mod gltf_files;
mod image_export;
mod imagery;
mod labels;
mod landxml;
mod lighting;
mod lines;
mod maintenance;
mod measuring;
mod mock_server;
mod model_export;
mod model_mutations;
mod models;
mod mosaics;
mod network_guard;
mod obj_files;
mod objects;
mod observers;
#[cfg(target_os = "linux")]
mod outputs;
mod planets;
mod projects;
mod raster_analysis;
mod raster_types;
mod remote;
mod roles;
mod server;
mod stereo;
mod terrain;
mod test_dir;
mod test_image;
mod towns;
mod vector_elevation;
mod vector_files;
mod vectors;
mod video;
mod visibility;
mod web_maps;
mod window;
