//! A scene as a `.escarp` file: TOML with a format version, and paths that are relative to the file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Edit, Item, Layer, Scene, within_limits};
use crate::source::{has_extension, layers_in};
use crate::{Error, Result};

pub const EXTENSION: &str = "escarp";
/// Format 1 has only keys that this has too, so both are read alike.
const FORMAT: i64 = 2;

#[derive(Serialize)]
struct File<'a> {
    format: i64,
    #[serde(flatten)]
    scene: &'a Scene,
}

/// The project among a user's files, if there is one, and the layers that the others come to.
pub fn and_layers(paths: &[PathBuf]) -> Result<(Option<Scene>, Vec<Layer>)> {
    let (projects, files): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| is_project(path));
    if let Some(second) = projects.get(1) {
        return Err(Error::file(second, "only one project can be opened at a time"));
    }
    Ok((projects.first().map(|path| read(path)).transpose()?, layers_in(&files)))
}

pub fn is_project(path: &Path) -> bool {
    has_extension(path, &[EXTENSION])
}

pub fn read(path: &Path) -> Result<Scene> {
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    let mut scene = parse(&bytes).map_err(|cause| Error::file(path, cause))?;
    let folder = folder_of(path)?;
    scene.local_paths().for_each(|path| *path = joined(&folder, path));
    Ok(scene)
}

/// `folder` holds no link, so a step up from it is its parent.
fn joined(folder: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix(".."), folder.parent()) {
        (Ok(rest), Some(parent)) => joined(parent, rest),
        _ => folder.join(path),
    }
}

/// The text of the project file at `path`.
pub fn text(scene: &Scene, path: &Path) -> Result<String> {
    let (mut scene, folder) = (scene.clone(), folder_of(path)?);
    for path in scene.local_paths() {
        let whole = path.file_name().map_or(resolved(path), |name| Some(folder_of(path).ok()?.join(name)));
        let whole = whole.unwrap_or(path.clone());
        *path = with_slashes(&pathdiff::diff_paths(&whole, &folder).unwrap_or(whole));
    }
    scene.layers.iter_mut().flat_map(|layer| &mut layer.parts).for_each(|part| *part = with_slashes(part));
    toml::to_string(&File { format: FORMAT, scene: &scene }).map_err(|error| Error::file(path, error))
}

/// Every system reads these.
fn with_slashes(path: &Path) -> PathBuf {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").into()
}

/// With links followed, as they are when `..` is. Its end may be missing, or lie within a zip file.
fn folder_of(path: &Path) -> Result<PathBuf> {
    let whole = std::path::absolute(path).map_err(|error| Error::file(path, error))?;
    let folder = whole.parent().unwrap_or(&whole);
    let through = |start: &Path| Some(resolved(start)?.join(folder.strip_prefix(start).ok()?));
    Ok(folder.ancestors().find_map(through).unwrap_or(folder.to_owned()))
}

/// The whole path of something that exists, with no link in it.
pub(super) fn resolved(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().map(without_verbatim_prefix)
}

/// Windows resolves `C:\maps` to `\\?\C:\maps`, which equals no path that a user gives, and takes no forward slash.
fn without_verbatim_prefix(path: PathBuf) -> PathBuf {
    match path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(on_drive) if on_drive.get(1..2) == Some(":") => on_drive.into(),
        rest => match rest.and_then(|rest| rest.strip_prefix(r"UNC\")) {
            Some(on_server) => format!(r"\\{on_server}").into(),
            None => path,
        },
    }
}

fn parse(bytes: &[u8]) -> Result<Scene, String> {
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(bytes);
    if is_garbled {
        return Err("its text is not UTF-8; save it as that".into());
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut fields: toml::Table = text.parse().map_err(|error| format!("it is not a project: {error}"))?;
    match fields.remove("format").and_then(|format| format.as_integer()) {
        Some(1..=FORMAT) => {}
        Some(format) if format > FORMAT => return Err(format!("it is in format {format}, which needs a newer Escarp")),
        _ => return Err(format!("it is not a project, which begins with format = {FORMAT}")),
    }
    name_faults::<Layer>("layer", fields.get("layers")).and(name_faults::<Item>("item", fields.get("items")))?;
    let scene: Scene = fields.clone().try_into().map_err(|error| format!("it is not a sound project: {error}"))?;
    let layers = scene.layers.iter().map(|it| (it.key(), it.id.0, toml::Table::try_from(it)));
    check_list(fields.get("layers"), layers, true)?;
    let items = scene.items.iter().map(|it| (it.key(), it.id.0, toml::Table::try_from(it)));
    check_list(fields.get("items"), items, false)?;
    let sections = [Edit::SetView(scene.view), Edit::SetLook(scene.look.clone()), Edit::SetSun(scene.sun.clone())];
    let edits = sections.into_iter().chain(scene.layers.iter().cloned().map(Edit::SetLayer));
    let edits = edits.chain(scene.items.iter().cloned().map(Edit::SetItem)).chain([Edit::SetFilm(scene.film.clone())]);
    let cameras = scene.bookmarks.iter().map(|it| it.camera).chain(scene.camera);
    let edits = edits.chain(cameras.map(|camera| Edit::SetCamera(Some(camera))));
    let mut edits = edits.chain(scene.bookmarks.iter().map(|it| Edit::SetView(it.view(scene.view))));
    edits.try_for_each(|edit| within_limits(edit).map(drop))?;
    Ok(scene)
}

/// Says which entry of a list cannot be read, where serde would name only the list.
fn name_faults<T: DeserializeOwned>(kind: &str, list: Option<&toml::Value>) -> Result<(), String> {
    (1..).zip(list.and_then(toml::Value::as_array).into_iter().flatten()).try_for_each(|(number, entry)| {
        let name = entry.get("name").map_or(format!("number {number}"), ToString::to_string);
        entry.clone().try_into::<T>().map(drop).map_err(|error| format!("its {kind} {name} is not sound: {error}"))
    })
}

/// Refuses an entry with a key that was not read, which serde cannot do beside a flattened field, or with
/// another's id. Each entry that was read is its key, its id and its fields.
fn check_list<E>(
    written: Option<&toml::Value>,
    read: impl Iterator<Item = (String, u32, Result<toml::Table, E>)>,
    has_own_names: bool,
) -> Result<(), String> {
    let (mut ids, mut names) = (HashSet::new(), HashSet::new());
    for ((name, id, known), written) in read.zip(written.and_then(toml::Value::as_array).into_iter().flatten()) {
        let (known, mut keys) = (known.unwrap_or_default(), written.as_table().into_iter().flat_map(toml::Table::keys));
        if let Some(key) = keys.find(|key| !known.contains_key(*key) && *key != "parts") {
            return Err(format!("{name} has no key {key}"));
        }
        if !ids.insert(id) || (has_own_names && !names.insert(name.clone())) {
            return Err(format!("{name} has the id or the name of another"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_are_spelled_as_users_give_them() {
        let plain = |path: &str| without_verbatim_prefix(path.into()).into_os_string();
        assert_eq!(plain(r"\\?\C:\maps"), r"C:\maps");
        assert_eq!(plain(r"\\?\UNC\office\maps"), r"\\office\maps");
        assert_eq!(plain(r"\\?\Volume{7}\maps"), r"\\?\Volume{7}\maps");
    }

    #[cfg(unix)]
    #[test]
    fn a_zips_member_is_relative_to_the_project_in_a_linked_folder() {
        let place = tempfile::tempdir().unwrap();
        let (folder, link) = (place.path().join("folder"), place.path().join("link"));
        std::fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(&folder, &link).unwrap();
        std::fs::write(folder.join("all.zip"), "").unwrap();
        let scene = Scene { layers: vec![Layer::from_path(&link.join("all.zip/2024/roads.shp"))], ..Scene::default() };
        let saved = parse(text(&scene, &link.join("site.escarp")).unwrap().as_bytes()).unwrap();
        assert_eq!(saved.layers[0].path, Path::new("all.zip/2024/roads.shp"));
    }
}
