//! The flags that commands share: the files, the settings and the camera.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use escarp_data::pyramid::Cache;
use escarp_data::scene::{Camera, Edit, Scene, Setting, View, project};
use escarp_data::site::{LoadedLayers, Site};
use escarp_data::space::{Crs, MapTransform};
use escarp_data::{Error, demo};
use escarp_render::Viewpoint;
use glam::{DVec2, DVec3, UVec2};
use itertools::Itertools;

use super::values::numbers;
use crate::navigation::at_same_scale;

#[derive(clap::Args)]
pub struct InputArgs {
    /// Data files, folders, zip files, URLs or a project, in any order [default: the demo; the window opens the last project]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Set a key of the scene, such as view.exaggeration=2
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<Setting>,
    /// The CRS of every X,Y given or written [default: the base DEM's]
    #[arg(long, value_name = "CRS", value_parser = Crs::parse)]
    coords: Option<Crs>,
}

impl InputArgs {
    pub fn is_demo(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether the command line gives no files and no settings.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.settings.is_empty()
    }

    /// Builds the scene from the files (or the demo, if there are none), and applies each `--set`.
    pub fn build_scene(&self) -> Result<Scene> {
        let (project, layers) = project::and_layers(&self.files)?;
        let mut scene = if self.is_demo() { demo::scene(&Cache::of_user())? } else { project.unwrap_or_default() };
        scene.apply(Edit::AddLayers(layers));
        let was_orthographic = scene.view.orthographic;
        for setting in &self.settings {
            scene.apply(setting.edit(&scene)?);
        }
        // A saved camera suits only the projection that it was saved with.
        scene.camera.take_if(|_| scene.view.orthographic != was_orthographic);
        Ok(scene)
    }

    /// Opens the scene's layers. Fails if any layer cannot be opened.
    pub fn load_layers(&self, scene: &Scene) -> Result<LoadedLayers> {
        let loaded = LoadedLayers::new(scene, &Cache::of_user(), &LoadedLayers::default());
        let errors: Vec<_> = loaded.errors().map(Error::to_string).collect();
        ensure!(errors.is_empty(), errors.join("\nerror: "));
        Ok(loaded)
    }

    /// Opens the layers and runs `work` on the site. Warnings are printed afterwards, because `work` may discover
    /// more of them. Fails if any layer cannot be opened, or if there is nothing to show.
    pub fn with_site<T>(&self, scene: &mut Scene, work: impl FnOnce(&Arc<Site>, &Scene) -> Result<T>) -> Result<T> {
        self.with_loaded_layers(scene, |_, site, scene| work(site, scene))
    }

    /// Like [`Self::with_site`], but also passes the loaded layers to `work`.
    pub fn with_loaded_layers<T>(
        &self,
        scene: &mut Scene,
        work: impl FnOnce(&Arc<LoadedLayers>, &Arc<Site>, &Scene) -> Result<T>,
    ) -> Result<T> {
        let loaded = Arc::new(self.load_layers(scene)?);
        let site = loaded.site.as_ref().ok_or(Error::NoElevation).with_context(|| layer_paths(scene));
        let result = site.and_then(|site| {
            // Fail early if the sun's position cannot be computed for this site.
            scene.sun.angles(site.frame.place)?;
            scene.apply(Edit::SetView(View {
                curvature: scene.view.curvature && site.frame.is_true_to_scale,
                ..scene.view
            }));
            scene.apply(Edit::SetFrame(Some(site.frame.clone())));
            work(&loaded, site, scene)
        });
        for open_layer in &loaded.layers {
            for warning in loaded.warnings(open_layer) {
                eprintln!("warning: {}: {warning}", open_layer.layer.path.display());
            }
        }
        if let Some(warning) = loaded.site.as_ref().filter(|_| result.is_ok()).and_then(|site| site.caveat()) {
            eprintln!("warning: {warning}");
        }
        result
    }

    /// The transform between the scene and the CRS of `--coords`, which defaults to the base DEM's CRS.
    pub fn map_transform(&self, site: &Site) -> Result<MapTransform> {
        Ok(MapTransform::new(&site.frame, self.coords.as_ref().unwrap_or(&site.frame.map_crs))?)
    }
}

#[derive(clap::Args)]
pub struct CameraArgs {
    /// Where the camera is; Z is in true metres [default: an oblique view of the data]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true, requires = "target")]
    eye: Option<[f64; 3]>,
    /// What it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true, requires = "eye")]
    target: Option<[f64; 3]>,
    /// The vertical field of view [default: 45]
    #[arg(long, value_name = "DEGREES")]
    fov: Option<f64>,
}

impl CameraArgs {
    /// Whether `--eye` and `--target` were given.
    pub fn has_eye_and_target(&self) -> bool {
        self.eye.is_some()
    }

    /// Applies `--fov`, if given, with the same validation as `--set view.fov`.
    pub fn apply_fov(&self, scene: &mut Scene) -> Result<()> {
        if let Some(fov) = self.fov {
            let setting: Setting = format!("view.fov={fov}").parse().map_err(anyhow::Error::msg)?;
            scene.apply(setting.edit(scene)?);
        }
        Ok(())
    }

    /// `--eye` and `--target` in scene coordinates, if they were given.
    pub fn eye_and_target(&self, transform: &MapTransform) -> Result<Option<[DVec3; 2]>> {
        let Some((eye, target)) = self.eye.zip(self.target) else { return Ok(None) };
        let to_scene = |[x, y, z]: [f64; 3]| -> Result<DVec3> { Ok(point_to_scene(transform, [x, y])?.extend(z)) };
        ensure!(eye != target, "--eye and --target are the same point");
        Ok(Some([to_scene(eye)?, to_scene(target)?]))
    }

    /// The camera at `--eye` that looks at `--target`, if they were given.
    pub fn to_camera(&self, site: &Site, scene: &Scene, transform: &MapTransform) -> Result<Option<Camera>> {
        let Some([eye, target]) = self.eye_and_target(transform)? else { return Ok(None) };
        let extent = site.extent();
        if !extent.grown(extent.size().max_element()).contains(target.truncate()) {
            eprintln!(
                "warning: --target is far from the data; X,Y are read in {}, unless --coords says otherwise",
                transform.label
            );
        }
        let viewpoint_for = |view| Viewpoint::new(Camera { eye, heading: 0.0, pitch: 0.0 }, &view, UVec2::ONE);
        let perspective = viewpoint_for(View { orthographic: false, ..scene.view }).looking_at(target);
        let viewpoint = if scene.view.orthographic {
            at_same_scale(perspective, viewpoint_for(scene.view), target)
        } else {
            perspective
        };
        Ok(Some(viewpoint.camera))
    }
}

/// An error in the command line's flags. `main` exits with status 2 for these, and 1 for other errors.
pub fn usage_error(key: &str, cause: String) -> Error {
    Error::Setting { key: key.into(), cause }
}

/// The paths of the scene's layers, separated by commas, for an error message.
pub fn layer_paths(scene: &Scene) -> String {
    scene.layers.iter().map(|layer| layer.path.display()).join(", ")
}

/// Converts a point from the command line to scene coordinates. Fails if the point cannot be projected.
pub fn point_to_scene(transform: &MapTransform, [x, y]: [f64; 2]) -> Result<DVec2> {
    let point = transform.to_scene(DVec2::new(x, y));
    let crs = &transform.label;
    ensure!(point.is_finite(), "{x},{y} is not a place near the data in {crs}; X is easting or longitude");
    Ok(point)
}
