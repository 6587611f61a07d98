//! Tests of content between peers in one process.
