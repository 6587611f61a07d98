//! Every change to a scene is an [`Edit`], and every edit is applied here.

use std::path::{Path, PathBuf};

use super::{Camera, Layer, LayerId, Look, Scene, Sun, View};
use crate::source::{VECTOR_EXTENSIONS, has_extension};
use crate::space::Frame;

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "edits are few, and each is applied at once")]
pub enum Edit {
    /// Adds a layer for each file that has none. Their order among themselves does not matter.
    AddFiles(Vec<PathBuf>),
    /// Replaces the layer that has the same id.
    SetLayer(Layer),
    RemoveLayer(LayerId),
    /// Replaces a layer by one for each of its file's tables.
    SplitLayer(LayerId, Vec<String>),
    /// Puts a layer where another is, which moves aside.
    MoveLayer {
        layer: LayerId,
        onto: LayerId,
    },
    SetFrame(Option<Frame>),
    SetCamera(Option<Camera>),
    SetView(View),
    SetLook(Look),
    SetSun(Sun),
}

impl Scene {
    pub fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::AddFiles(paths) => self.add_files(paths),
            Edit::SetLayer(layer) => {
                if let Some(index) = self.index_of(layer.id) {
                    self.layers[index] = layer;
                }
            }
            Edit::RemoveLayer(id) => self.layers.retain(|layer| layer.id != id),
            Edit::SplitLayer(id, tables) => self.split_layer(id, tables),
            Edit::MoveLayer { layer, onto } => {
                if let (Some(from), Some(to)) = (self.index_of(layer), self.index_of(onto)) {
                    let layer = self.layers.remove(from);
                    self.layers.insert(to, layer);
                }
            }
            Edit::SetFrame(frame) => self.frame = frame,
            Edit::SetCamera(camera) => self.camera = camera,
            Edit::SetView(view) => self.view = view,
            Edit::SetLook(look) => self.look = look,
            Edit::SetSun(sun) => self.sun = sun,
        }
    }

    fn index_of(&self, id: LayerId) -> Option<usize> {
        self.layers.iter().position(|layer| layer.id == id)
    }

    fn add_files(&mut self, paths: Vec<PathBuf>) {
        let mut paths: Vec<_> = paths.iter().filter(|path| !is_side_file(path, &paths)).cloned().collect();
        // Vectors first, so that they take the first default colours.
        paths.sort_by_key(|path| (!has_extension(path, &VECTOR_EXTENSIONS), path.clone()));
        paths.dedup();
        paths.retain(|path| self.layers.iter().all(|layer| layer.path != *path));
        for path in &paths {
            let (id, name) = (self.free_id(), self.free_name(path, &paths));
            self.layers.push(Layer { id, name, path: path.clone(), visible: true, ..Layer::default() });
        }
    }

    fn free_id(&self) -> LayerId {
        LayerId(self.layers.iter().map(|layer| layer.id.0 + 1).max().unwrap_or(0))
    }

    fn split_layer(&mut self, id: LayerId, tables: Vec<String>) {
        let Some(index) = self.index_of(id) else { return };
        let (first_id, whole) = (self.free_id(), self.layers.remove(index));
        let part = |(id, table): (u32, String)| Layer {
            id: LayerId(id),
            name: format!("{}/{table}", whole.name),
            table: Some(table),
            ..whole.clone()
        };
        self.layers.splice(index..index, (first_id.0..).zip(tables).map(part));
    }

    /// The file's stem; with its folder's name, then with its extension, where two would clash.
    fn free_name(&self, path: &Path, arriving: &[PathBuf]) -> String {
        let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
        let names = |path: &Path| {
            let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
            let (folder, stem) = (text(whole.parent().and_then(Path::file_name)), text(path.file_stem()));
            [stem.clone(), format!("{folder}/{stem}"), text(path.file_name())]
        };
        let is_free = |name: &String| {
            self.layers.iter().all(|layer| layer.name != *name)
                && arriving.iter().all(|other| other == path || !names(other).contains(name))
        };
        names(path).into_iter().find(is_free).unwrap_or_else(|| path.display().to_string())
    }
}

/// Whether `path` only accompanies another of the files, as when a whole shapefile is dropped.
fn is_side_file(path: &Path, among: &[PathBuf]) -> bool {
    const SIDE: [&str; 19] = [
        "shx", "dbf", "prj", "cpg", "qpj", "qix", "sbn", "sbx", "tfw", "pgw", "jgw", "wld", "ovr", "msk", "aux", "xml",
        "hdr", "mtl", "csvt",
    ];
    let accompanies = |main: &PathBuf| {
        let prefix = format!("{}.", main.with_extension("").display());
        !has_extension(main, &SIDE) && path.to_string_lossy().starts_with(&prefix)
    };
    has_extension(path, &SIDE) && among.iter().any(accompanies)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(paths: &[&str]) -> Vec<String> {
        let mut scene = Scene::default();
        scene.apply(Edit::AddFiles(paths.iter().map(PathBuf::from).collect()));
        scene.layers.into_iter().map(|layer| layer.name).collect()
    }

    #[test]
    fn clashing_stems_take_their_folders_name_in_any_order() {
        assert_eq!(names(&["b/dem.tif", "a/dem.tif", "a/photo.tif"]), ["a/dem", "photo", "b/dem"]);
        assert_eq!(names(&["a/photo.tif", "a/dem.tif", "b/dem.tif"]), ["a/dem", "photo", "b/dem"]);
        assert_eq!(names(&["a/site.tif", "a/site.shp"]), ["site.shp", "site.tif"]);
    }

    #[test]
    fn side_files_join_their_main_file() {
        assert_eq!(names(&["r.dbf", "r.shp", "r.SHX", "r.shp.xml", "d.tif", "d.tif.aux.xml"]), ["r", "d"]);
        assert_eq!(names(&["lone.dbf"]), ["lone"]);
    }
}
