//! End-to-end tests: each runs the built program as a user would, on files that it makes.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod commands;
mod light;
mod lines;
mod pictures;
mod place;
mod surface;
mod window;
