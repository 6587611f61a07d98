//! The flags that commands share: the files, the settings and the camera.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use escarp_data::pyramid::Cache;
use escarp_data::scene::{Camera, Edit, Scene, Setting, View, project};
use escarp_data::site::{Opened, Site};
use escarp_data::space::{Crs, MapCoords};
use escarp_data::{Error, demo};
use escarp_render::Viewpoint;
use glam::{DVec2, DVec3, UVec2};
use itertools::Itertools;

use super::values::numbers;
use crate::navigation::at_same_scale;

#[derive(clap::Args)]
pub struct Inputs {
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

impl Inputs {
    pub fn is_demo(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether nothing at all was asked for.
    pub fn is_bare(&self) -> bool {
        self.files.is_empty() && self.settings.is_empty()
    }

    pub fn scene(&self) -> Result<Scene> {
        let (project, layers) = project::and_layers(&self.files)?;
        let mut scene = if self.is_demo() { demo::scene(&Cache::of_user())? } else { project.unwrap_or_default() };
        scene.apply(Edit::AddLayers(layers));
        let was_plan = scene.view.orthographic;
        for setting in &self.settings {
            scene.apply(setting.edit(&scene)?);
        }
        scene.camera.take_if(|_| scene.view.orthographic != was_plan);
        Ok(scene)
    }

    /// Fails if any file does.
    pub fn open(&self, scene: &Scene) -> Result<Opened> {
        let opened = Opened::new(scene, &Cache::of_user(), &Opened::default());
        let errors: Vec<_> = opened.errors().map(Error::to_string).collect();
        ensure!(errors.is_empty(), errors.join("\nerror: "));
        Ok(opened)
    }

    /// Runs `work` on the site, and then prints the warnings, some of which it may have found. Fails if
    /// any file does, or if there is nothing to show.
    pub fn with_site<T>(&self, scene: &mut Scene, work: impl FnOnce(&Arc<Site>, &Scene) -> Result<T>) -> Result<T> {
        self.with_opened(scene, |_, site, scene| work(site, scene))
    }

    /// The same, for work that needs the layers too.
    pub fn with_opened<T>(
        &self,
        scene: &mut Scene,
        work: impl FnOnce(&Arc<Opened>, &Arc<Site>, &Scene) -> Result<T>,
    ) -> Result<T> {
        let opened = Arc::new(self.open(scene)?);
        let outcome = opened.site.as_ref().ok_or(Error::NoElevation).with_context(|| paths(scene)).and_then(|site| {
            scene.sun.angles(site.frame.place)?;
            scene.apply(Edit::SetView(View {
                curvature: scene.view.curvature && site.frame.is_true_to_scale,
                ..scene.view
            }));
            scene.apply(Edit::SetFrame(Some(site.frame.clone())));
            work(&opened, site, scene)
        });
        for open in &opened.layers {
            for warning in opened.warnings(open) {
                eprintln!("warning: {}: {warning}", open.layer.path.display());
            }
        }
        if let Some(caveat) = opened.site.as_ref().filter(|_| outcome.is_ok()).and_then(|site| site.caveat()) {
            eprintln!("warning: {caveat}");
        }
        outcome
    }

    pub fn coords(&self, site: &Site) -> Result<MapCoords> {
        Ok(MapCoords::new(&site.frame, self.coords.as_ref().unwrap_or(&site.frame.map_crs))?)
    }
}

#[derive(clap::Args)]
pub struct CameraFlags {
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

impl CameraFlags {
    pub fn is_aimed(&self) -> bool {
        self.eye.is_some()
    }

    pub fn set_fov(&self, scene: &mut Scene) -> Result<()> {
        if let Some(fov) = self.fov {
            let setting: Setting = format!("view.fov={fov}").parse().map_err(anyhow::Error::msg)?;
            scene.apply(setting.edit(scene)?);
        }
        Ok(())
    }

    /// The eye and the target, in the scene.
    pub fn ends(&self, coords: &MapCoords) -> Result<Option<[DVec3; 2]>> {
        let Some((eye, target)) = self.eye.zip(self.target) else { return Ok(None) };
        let place = |[x, y, z]: [f64; 3]| -> Result<DVec3> { Ok(in_scene(coords, [x, y])?.extend(z)) };
        ensure!(eye != target, "--eye and --target are the same point");
        Ok(Some([place(eye)?, place(target)?]))
    }

    /// The camera that the flags give, if they give one.
    pub fn aim(&self, site: &Site, scene: &Scene, coords: &MapCoords) -> Result<Option<Camera>> {
        let Some([eye, target]) = self.ends(coords)? else { return Ok(None) };
        let extent = site.extent();
        if !extent.grown(extent.size().max_element()).contains(target.truncate()) {
            eprintln!(
                "warning: --target is far from the data; X,Y are read in {}, unless --coords says otherwise",
                coords.label
            );
        }
        let through = |view| Viewpoint::new(Camera { eye, heading: 0.0, pitch: 0.0 }, &view, UVec2::ONE);
        let aimed = through(View { orthographic: false, ..scene.view }).looking_at(target);
        Ok(Some(if scene.view.orthographic { at_same_scale(aimed, through(scene.view), target) } else { aimed }.camera))
    }
}

/// A fault in the flags, which has an exit status of its own.
pub fn usage(what: &str, cause: String) -> Error {
    Error::Setting { key: what.into(), cause }
}

pub fn paths(scene: &Scene) -> String {
    scene.layers.iter().map(|layer| layer.path.display()).join(", ")
}

pub fn in_scene(coords: &MapCoords, [x, y]: [f64; 2]) -> Result<DVec2> {
    let point = coords.to_scene(DVec2::new(x, y));
    ensure!(point.is_finite(), "{x},{y} is not a place near the data in {}; X is easting or longitude", coords.label);
    Ok(point)
}
