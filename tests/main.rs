//! End-to-end tests: each runs the built program as a user would, on files that it makes.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod commands;
mod drawings;
mod labels;
mod light;
mod lines;
mod models;
mod objects;
mod pictures;
mod place;
mod surface;
mod vectors;
mod window;
