//! Merges a user's own project into a scene: entries that are the same are matched, and the rest are added.
//!
//! The scene's values stay as they are. Where a matched entry's settings differ, the project's values become that
//! user's overrides, so nothing is lost and nobody else's view changes.

use std::collections::{HashMap, HashSet};

use escarp_core::location::is_peer_location;

use super::transaction::ListEntry;
use super::{Change, Draft, EditRights, FieldOverride, Target, Transaction};
use crate::{Author, Comment, Document, Item, ItemId, LayerEntry, LayerId, SavedView};

/// What merging a project did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MergeReport {
    pub matched_count: usize,
    pub added_count: usize,
    /// The project's values of the fields in which it differs from the scene.
    pub overrides: Vec<FieldOverride>,
    /// The project's layers that were matched with another person's by name alone. Their files are not used.
    pub layers_matched_by_name: Vec<String>,
    /// How many entries were left out: those that the scene has removed, and those that could not be kept private.
    pub skipped_count: usize,
}

/// An entry that can be recognised in another document.
trait Matchable: ListEntry {
    /// Whether the two may be one thing, given that they have the same id. Unrelated projects have the same ids too.
    fn is_same_by_id(&self, other: &Self) -> bool;

    fn is_same_by_name(&self, other: &Self) -> bool;
}

impl Matchable for LayerEntry {
    fn is_same_by_id(&self, other: &Self) -> bool {
        self.is_same_by_name(other)
    }

    /// Two files on this machine are told apart by their paths. Of another person's file, only the name is known.
    fn is_same_by_name(&self, other: &Self) -> bool {
        if !is_peer_location(&self.path) && !is_peer_location(&other.path) {
            return self.path == other.path && self.table == other.table && self.variable == other.variable;
        }
        let has_other_role = self.role.zip(other.role).is_some_and(|(own, other)| own != other);
        self.name == other.name && !self.is_private && !has_other_role
    }
}

impl Matchable for Item {
    fn is_same_by_id(&self, other: &Self) -> bool {
        self.is_same_by_name(other)
            || (self.is_private == other.is_private
                && self.tool.title() == other.tool.title()
                && has_same_points(self, other))
    }

    /// A name like "Distance 2" was not chosen by anyone, so it says nothing about what the item is.
    fn is_same_by_name(&self, other: &Self) -> bool {
        let is_default_name = self.name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end() == self.tool.title();
        self.name == other.name
            && (other.is_private || !self.is_private)
            && self.tool.title() == other.tool.title()
            && (!is_default_name || has_same_points(self, other))
    }
}

/// Allows for the rounding of a reprojection.
fn has_same_points(a: &Item, b: &Item) -> bool {
    a.points.len() == b.points.len() && a.points.iter().zip(&b.points).all(|(a, b)| a.abs_diff_eq(*b, 1e-3))
}

impl Matchable for SavedView {
    fn is_same_by_id(&self, other: &Self) -> bool {
        self.pose.eye.abs_diff_eq(other.pose.eye, 1e-3)
    }

    fn is_same_by_name(&self, other: &Self) -> bool {
        self.name == other.name && self.is_same_by_id(other)
    }
}

impl Matchable for Comment {
    fn is_same_by_id(&self, other: &Self) -> bool {
        self.author == other.author && self.written_at == other.written_at
    }

    fn is_same_by_name(&self, other: &Self) -> bool {
        self.is_same_by_id(other) && self.text == other.text
    }
}

/// The scene's id for each of the project's entries that matches one. No entry is matched twice.
fn match_entries<E: Matchable>(project: &[E], scene: &[E]) -> HashMap<u32, u32> {
    let scene_by_id: HashMap<_, _> = scene.iter().map(|entry| (entry.id(), entry)).collect();
    // An id from a shared scene has its author's random number in it, which no unrelated project has.
    let is_same = |own: &E, other: &E| Author::of_id(own.id()) != Author::LOCAL || own.is_same_by_id(other);
    let by_id = project.iter().filter(|own| scene_by_id.get(&own.id()).is_some_and(|other| is_same(own, other)));
    let mut ids: HashMap<_, _> = by_id.map(|own| (own.id(), own.id())).collect();
    let mut taken: HashSet<_> = ids.values().copied().collect();
    for own in project {
        if !ids.contains_key(&own.id())
            && let Some(other) = scene.iter().find(|other| own.is_same_by_name(other) && taken.insert(other.id()))
        {
            ids.insert(own.id(), other.id());
        }
    }
    ids
}

impl Draft<'_> {
    /// Merges a project's document, which must be in this document's frame. `as_seen` is the same with the project's
    /// overrides applied. The film is taken only if this document has none.
    pub fn merge_project(
        &mut self,
        project: &Document,
        as_seen: &Document,
        rights: Option<&EditRights>,
    ) -> MergeReport {
        let is_copy = rights.is_some_and(|rights| project.layers.iter().any(|entry| rights.is_from_scene(entry)));
        let [mut own, mut as_seen] = [project, as_seen].map(Document::clone);
        let mut report = MergeReport::default();
        if let Some(rights) = rights {
            [&mut own, &mut as_seen]
                .into_iter()
                .for_each(|document| rights.remove_unmergeable(document, self, is_copy));
            report.skipped_count = project.entries().count() - own.entries().count();
        }
        let ids = &mut self.document.ids;
        let author = self.author;
        let (scene_layers, scene_items) = (&self.document.layers, &self.document.items);
        let layer_ids = map_ids(&own.layers, scene_layers, &mut report, || ids.layers.allocate(author));
        let item_ids = map_ids(&own.items, scene_items, &mut report, || ids.items.allocate(author));
        let view_ids =
            map_ids(&own.saved_views, &self.document.saved_views, &mut report, || ids.saved_views.allocate(author));
        let comment_ids =
            map_ids(&own.comments, &self.document.comments, &mut report, || ids.comments.allocate(author));

        // A reference to an entry that the project no longer has must not come to name one of the scene's.
        let mut map_layer =
            |id: LayerId| LayerId(layer_ids.get(&id.0).copied().unwrap_or_else(|| ids.layers.allocate(author)));
        let map_item = |id: ItemId| item_ids.get(&id.0).copied().map(ItemId);
        for document in [&mut own, &mut as_seen] {
            for entry in &mut document.layers {
                entry.id = map_layer(entry.id);
                entry.fill_from = entry.fill_from.map(&mut map_layer);
            }
            for item in &mut document.items {
                item.id.0 = item_ids[&item.id.0];
                item.mast = item.mast.and_then(map_item);
                if let crate::Tool::CutFill { against: Some(design), .. } = &mut item.tool {
                    *design = map_layer(*design);
                }
            }
        }
        for view in &mut own.saved_views {
            view.id.0 = view_ids[&view.id.0];
            view.layers.iter_mut().for_each(|(id, _)| *id = map_layer(*id));
            view.items = view.items.iter().filter_map(|&(id, visible)| Some((map_item(id)?, visible))).collect();
        }
        for comment in &mut own.comments {
            comment.id.0 = comment_ids[&comment.id.0];
            comment.reply_to = comment.reply_to.and_then(|id| comment_ids.get(&id.0).copied().map(crate::CommentId));
        }

        let is_unused = |entry: &&LayerEntry| {
            !is_peer_location(&entry.path) && self.layer(entry.id).is_some_and(|other| is_peer_location(&other.path))
        };
        report.layers_matched_by_name = own.layers.iter().filter(is_unused).map(|entry| entry.name.clone()).collect();
        // Where a copy of this scene differs from it, the copy is out of date.
        let copy = is_copy.then(|| own.clone());
        append_unmatched(&mut self.layers, own.layers);
        append_unmatched(&mut self.items, own.items);
        append_unmatched(&mut self.saved_views, own.saved_views);
        append_unmatched(&mut self.comments, own.comments);
        if self.camera_path.keyframes.is_empty() && !own.camera_path.keyframes.is_empty() {
            self.replace_camera_path(own.camera_path);
        }
        report.overrides = differing_settings(copy.as_ref().unwrap_or(self), &as_seen);
        report
    }
}

impl EditRights {
    /// Whether a project got this layer from a peer of this scene.
    fn is_from_scene(&self, entry: &LayerEntry) -> bool {
        is_peer_location(&entry.path) && entry.path.parent() == Some(&self.scene_location)
    }

    /// Takes out of a project what someone has removed from the scene since the project was saved from it, and what the
    /// user cannot add for themselves alone.
    fn remove_unmergeable(&self, project: &mut Document, scene: &Document, is_copy: bool) {
        let was_removed = |target: Target, label: &str| {
            let is_from_shared_scene = target.id().is_some_and(|id| Author::of_id(id) != Author::LOCAL);
            self.removed_entries.get(&target).is_some_and(|old| is_from_shared_scene || (is_copy && old == label))
        };
        project.layers.retain(|entry| !self.is_from_scene(entry) || scene.layer(entry.id).is_some());
        project.layers.retain(|entry| entry.is_private || !was_removed(entry.target(), &entry.name));
        project.items.retain(|item| item.is_private || !was_removed(item.target(), &item.name));
        project.saved_views.retain(|view| !self.is_private_mode() && !was_removed(view.target(), &view.name));
        project.comments.retain(|comment| !self.is_private_mode() && !was_removed(comment.target(), &comment.text));
        project.camera_path.keyframes.retain(|_| !self.is_private_mode() && !is_copy);
    }
}

/// The id in the scene of each of the project's entries: that of its match, or a new one.
fn map_ids<E: Matchable>(
    project: &[E],
    scene: &[E],
    report: &mut MergeReport,
    mut allocate: impl FnMut() -> u32,
) -> HashMap<u32, u32> {
    let mut ids = match_entries(project, scene);
    report.matched_count += ids.len();
    report.added_count += project.len() - ids.len();
    project.iter().for_each(|entry| _ = ids.entry(entry.id()).or_insert_with(&mut allocate));
    ids
}

fn append_unmatched<E: ListEntry>(scene: &mut Vec<E>, project: Vec<E>) {
    let ids: HashSet<_> = scene.iter().map(E::id).collect();
    scene.extend(project.into_iter().filter(|entry| !ids.contains(&entry.id())));
}

/// A look or a sun that the project left at its defaults is no choice of the user's, and is not kept.
fn differing_settings(scene: &Document, project: &Document) -> Vec<FieldOverride> {
    let chosen = Transaction::between(&Document::default(), project).unwrap_or_default();
    let is_kept = |target: Target, field: &str| match target {
        Target::Layer(_) | Target::Item(_) => field != "name" && target.shares_field(field),
        Target::Look | Target::Sun => chosen.sets(target, field),
        _ => false,
    };
    let differences = Transaction::between(scene, project).unwrap_or_default().changes.into_iter();
    let to_override = |change| match change {
        Change::Set { target, field, value } if is_kept(target, &field) => Some(FieldOverride { target, field, value }),
        _ => None,
    };
    differences.filter_map(to_override).collect()
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;
    use crate::{Color, Layer, Tool};

    fn document(paths: &[&str], items: &[(&str, f64)]) -> Document {
        let mut document = Document::default();
        let mut draft = document.draft(Author::LOCAL);
        draft.add_layers(paths.iter().map(|path| Layer::from_path(path.as_ref())));
        for &(name, x) in items {
            draft.add_item(Item { name: name.into(), ..Item::new(Tool::Point, vec![DVec2::splat(x)]) });
        }
        document
    }

    #[test]
    fn the_same_entries_are_matched_the_rest_are_added_and_merging_again_adds_nothing() {
        let mut scene = document(&["a/dem.tif", "a/roads.shp"], &[("Point", 1.0), ("Tower", 2.0)]);
        scene.layers.iter_mut().for_each(|entry| entry.path = "escarp://scene/peer".into());
        let mut own = document(&["b/roads.shp", "b/old.tif", "b/dem.tif"], &[("Point", 9.0), ("Tower", 2.0)]);
        own.layers[0].style.color = Some(Color([1, 2, 3]));
        own.layers[1].fill_from = Some(own.layers[2].id);
        let report = scene.draft(Author(7)).merge_project(&own, &own, None);
        assert_eq!((report.matched_count, report.added_count), (3, 2));
        assert_eq!(report.layers_matched_by_name, ["roads", "dem"]);
        assert_eq!(scene.layers.iter().map(|entry| &entry.name).collect::<Vec<_>>(), ["dem", "roads", "old"]);
        assert_eq!(scene.layers[2].fill_from, Some(scene.layers[0].id));
        assert_eq!(scene.items.iter().map(|item| item.points[0].x).collect::<Vec<_>>(), [1.0, 2.0, 9.0]);
        assert_eq!(scene.layers[1].style.color, None);
        let color =
            FieldOverride { target: Target::Layer(LayerId(1)), field: "color".into(), value: Some("#010203".into()) };
        assert_eq!(report.overrides, [color]);
        assert_eq!(scene.draft(Author(7)).merge_project(&own, &own, None).added_count, 0);
    }

    #[test]
    fn another_file_of_the_same_name_and_a_private_entry_are_added_and_overrides_stay_overrides() {
        let mut scene = document(&["a/dem.tif", "a/roads.shp"], &[("Tower", 2.0)]);
        scene.layers[1].path = "escarp://scene/peer".into();
        let mut own = document(&["b/dem.tif", "b/roads.shp"], &[("Tower", 2.0)]);
        (own.layers[1].is_private, own.items[0].is_private) = (true, true);
        let mut as_seen = own.clone();
        as_seen.layers[0].attribution = Some("A private note".into());
        let report = scene.draft(Author(7)).merge_project(&own, &as_seen, None);
        assert_eq!((report.matched_count, report.added_count, &scene.layers[2].attribution), (0, 3, &None));
        let [note] = &report.overrides[..] else { panic!("{report:?}") };
        assert_eq!((note.target, note.field.as_str()), (Target::Layer(scene.layers[2].id), "attribution"));
    }
}
