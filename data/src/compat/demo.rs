//! The released names of `escarp_data::demo`.

use escarp_core::Result;

use super::scene::Scene;
use crate::cache::Cache;

#[doc(hidden)]
#[deprecated(note = "use `project`")]
pub fn scene(cache: &Cache) -> Result<Scene> {
    Ok(Scene::from_project(&crate::demo::project(cache)?))
}
