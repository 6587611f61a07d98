//! The released names of `escarp_data::film`.

use escarp_core::{Progress, Result, ScenePos};
use escarp_scene::{Camera, SavedViewId, Sun};
use glam::DVec2;

use super::scene::{Bookmark, Film, Scene};
use crate::film::{self, Route};
use crate::site::Site;

#[doc(hidden)]
#[deprecated(note = "use `FilmPose`")]
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    pub camera: Camera,
    pub fov: f64,
    pub sun: Option<Sun>,
}

impl Pose {
    pub fn take(self, scene: &mut Scene) {
        scene.camera = Some(self.camera);
        scene.view.fov = self.fov;
        scene.view.orthographic = false;
        if let Some(sun) = self.sun {
            scene.sun = sun;
        }
    }
}

#[doc(hidden)]
impl Route {
    #[deprecated(note = "use `along`")]
    pub fn new(film: &Film, site: &Site) -> Result<Self> {
        Self::along(&film.to_camera_path(), site, &Progress::default())
    }

    #[deprecated(note = "use `pose_at`")]
    pub fn pose(&self, secs: f64) -> Pose {
        let pose = self.pose_at(secs);
        Pose { camera: pose.camera.without_roll(), fov: pose.fov, sun: pose.sun }
    }
}

#[doc(hidden)]
#[deprecated(note = "use `find_line`")]
pub fn line_named(name: &str, scene: &Scene, site: &Site) -> Result<Vec<DVec2>> {
    film::find_line(name, &scene.to_document(), site, &Progress::default())
}

#[doc(hidden)]
#[deprecated(note = "use `follow_line`")]
pub fn follow(line: &[DVec2], site: &Site, height_m: f64, secs: Option<f64>, fov: f64) -> Result<Film> {
    Ok(Film::from_camera_path(&film::follow_line(line, site, height_m, secs, fov, &Progress::default())?))
}

#[doc(hidden)]
#[deprecated(note = "use `orbit_around`")]
pub fn orbit(from: Camera, about: DVec2, secs: f64, fov: f64) -> Film {
    Film::from_camera_path(&film::orbit_around(from.into(), ScenePos(about), secs, fov))
}

#[doc(hidden)]
#[deprecated(note = "use `tour_views`")]
pub fn tour(bookmarks: &[Bookmark]) -> Film {
    let saved_view = |bookmark: &Bookmark| bookmark.to_saved_view(SavedViewId::default(), &Scene::default());
    Film::from_camera_path(&film::tour_views(&bookmarks.iter().map(saved_view).collect::<Vec<_>>()))
}

#[doc(hidden)]
#[deprecated(note = "use `fixed_camera`")]
pub fn hold(camera: Camera, secs: f64, fov: f64) -> Film {
    Film::from_camera_path(&film::fixed_camera(camera.into(), secs, fov))
}
