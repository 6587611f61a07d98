//! End-to-end tests. Nearly all run the built program as a user would, on files that the test generates.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod commands;
mod drawings;
mod elevation;
mod faults;
mod films;
mod ground;
mod imagery;
mod labels;
mod light;
mod lines;
mod maps;
mod measuring;
mod models;
mod mosaics;
mod objects;
mod picture;
mod place;
mod posters;
mod projects;
mod remote;
mod roles;
mod server;
mod shapes;
mod sight;
mod solids;
mod stereo;
mod study;
mod surface;
mod tables;
mod upkeep;
mod vectors;
mod window;
