//! The items of `escarp_data::demo` in release 0.1.

use std::path::PathBuf;

use escarp_data::Result;
use escarp_data::demo::{CREDIT, scene, unpack};
use escarp_data::pyramid::Cache;
use escarp_data::scene::Scene;

const _: &str = CREDIT;

const _: fn(&Cache) -> Result<Scene> = scene;

const _: fn(&Cache) -> Result<Vec<PathBuf>> = unpack;
