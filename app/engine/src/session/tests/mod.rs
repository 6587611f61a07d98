//! Tests of a session, on small files that they write themselves.

mod analyses;
mod files;
mod fleets;
mod geopackage;
mod local_frame;
mod models;
mod running_work;
mod view;

use escarp_scene::Project;

use super::*;

const SIZE: UVec2 = UVec2::splat(100);

/// A temporary folder for a test's files and its cache.
struct TestFolder(tempfile::TempDir);

impl TestFolder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn cache(&self) -> Cache {
        Cache::at(self.path("cache"))
    }

    /// Writes a flat DEM of 4 by 4 cells of 100 m, whose south-west corner is `corner` in a northern UTM zone.
    fn write_dem(&self, name: &str, zone: u32, corner: [f64; 2], height_m: u32) -> PathBuf {
        let path = self.path(name).with_extension("asc");
        let header = format!("ncols 4\nnrows 4\nxllcorner {}\nyllcorner {}\ncellsize 100\n", corner[0], corner[1]);
        std::fs::write(&path, header + &format!("{height_m} {height_m} {height_m} {height_m}\n").repeat(4)).unwrap();
        let crs = gdal::spatial_ref::SpatialRef::from_epsg(32600 + zone).unwrap();
        std::fs::write(path.with_extension("prj"), crs.to_wkt().unwrap()).unwrap();
        path
    }

    /// A DEM at 120° W and 45° N, on the border between UTM zones 10 and 11, in zone 10.
    fn write_west_dem(&self, height_m: u32) -> PathBuf {
        self.write_dem("west", 10, [736_250.0, 4_987_130.0], height_m)
    }

    /// The same place in zone 11.
    fn write_east_dem(&self) -> PathBuf {
        self.write_dem("east", 11, [263_350.0, 4_987_130.0], 50)
    }

    fn write_project(&self, project: &Project) -> PathBuf {
        let path = self.path("site.escarp");
        crate::export::write_project(project, &path).unwrap();
        path
    }

    /// A session on these files, or on the demo, with its layers loaded.
    fn open(&self, paths: &[PathBuf]) -> Session {
        let opened = OpenedProject::read(paths, &self.cache(), &Progress::default()).unwrap();
        let mut session = Session::new(opened, self.cache());
        session.wait_for_layers(SIZE);
        session
    }
}

/// Waits for loading, and returns the names of the loaded layers.
fn loaded_names(session: &mut Session) -> Vec<String> {
    session.wait_for_layers(SIZE);
    session.loaded().layers.iter().map(|open_layer| open_layer.layer.name.clone()).collect()
}

/// Waits for loading, and returns the height at the centre of the site.
fn center_height(session: &mut Session) -> Option<f64> {
    session.wait_for_layers(SIZE);
    session.site().map(|site| site.probe(site.extent().center()).unwrap().unwrap())
}

/// Waits for loading, and returns whether the layer has failed.
fn has_failed(session: &mut Session, id: LayerId) -> bool {
    session.wait_for_layers(SIZE);
    matches!(session.layer_status(id), LayerStatus::Failed(_))
}

/// Polls as a window does, until `is_done`.
fn poll_until(session: &mut Session, is_done: impl Fn(&Session) -> bool) {
    session.poll(SIZE);
    while !is_done(session) {
        session.wake.wait();
        session.poll(SIZE);
    }
}
