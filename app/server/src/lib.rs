//! Serves a scene over HTTP. This is the only crate with asynchronous code.
