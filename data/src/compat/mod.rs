//! Items of release 0.1 that have since been renamed or replaced. Nothing in Escarp calls them.

#![allow(deprecated)]

pub mod scene;
