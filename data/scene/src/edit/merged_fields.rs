//! Builds a valid document from fields that were merged one by one, or that a peer made up.
//!
//! Two valid edits can merge into an invalid entry, as when one changes an item's tool and the other sets a field of
//! the old tool. The invalid fields are then left out. The result depends only on the fields, so all peers get the same.

use std::collections::HashMap;

use toml::Table;

use super::Target;
use crate::fields::{CameraPathFields, DocumentFields, Record};
use crate::{
    CameraPath, Comment, Document, FrameDefinition, Item, KindFields, LayerEntry, Look, PathKeyframe, SavedView, Sun,
};

/// No valid record has this many fields.
const MAX_FIELDS: usize = 100;

/// A valid section or list entry.
#[derive(Clone)]
pub struct MergedRecord(AnyRecord);

#[derive(Clone)]
enum AnyRecord {
    Document(DocumentFields),
    Look(Look),
    Sun(Sun),
    CameraPath(CameraPathFields),
    Layer(Box<LayerEntry>),
    Item(Item),
    SavedView(SavedView),
    Keyframe(PathKeyframe),
    Comment(Comment),
}

impl MergedRecord {
    /// `None` if a field that the target needs is missing or invalid.
    pub fn read(target: Target, mut fields: Table, kinds: KindFields) -> Option<Self> {
        fields.extend(target.id().map(|id| ("id".into(), id.into())));
        Some(Self(match target {
            Target::Document => {
                let DocumentFields { frame } = read_valid_fields(fields, kinds)?;
                AnyRecord::Document(DocumentFields { frame: frame.filter(FrameDefinition::is_self_contained) })
            }
            Target::Look => AnyRecord::Look(read_valid_fields(fields, kinds)?),
            Target::Sun => AnyRecord::Sun(read_valid_fields(fields, kinds)?),
            Target::CameraPath => AnyRecord::CameraPath(read_valid_fields(fields, kinds)?),
            Target::Layer(_) => AnyRecord::Layer(Box::new(read_valid_fields(fields, kinds)?)),
            Target::Item(_) => AnyRecord::Item(read_valid_fields(fields, kinds)?),
            Target::SavedView(_) => AnyRecord::SavedView(read_valid_fields(fields, kinds)?),
            Target::Keyframe(_) => AnyRecord::Keyframe(read_valid_fields(fields, kinds)?),
            Target::Comment(_) => AnyRecord::Comment(read_valid_fields(fields, kinds)?),
        }))
    }
}

impl FromIterator<MergedRecord> for Document {
    /// The entries of each list keep their order. A section that is not given has its defaults.
    fn from_iter<I: IntoIterator<Item = MergedRecord>>(records: I) -> Self {
        let mut document = Self::default();
        for MergedRecord(record) in records {
            match record {
                AnyRecord::Document(fields) => document.frame = fields.frame,
                AnyRecord::Look(look) => document.look = look,
                AnyRecord::Sun(sun) => document.sun = sun,
                AnyRecord::CameraPath(fields) => fields.write(&mut document.camera_path),
                AnyRecord::Layer(entry) => document.layers.push(*entry),
                AnyRecord::Item(item) => document.items.push(item),
                AnyRecord::SavedView(view) => document.saved_views.push(view),
                AnyRecord::Keyframe(keyframe) => document.camera_path.keyframes.push(keyframe),
                AnyRecord::Comment(comment) => document.comments.push(comment),
            }
        }
        document.camera_path.keyframes.truncate(CameraPath::MAX_KEYFRAMES);
        document.follow_masts(&HashMap::new(), &[]);
        document.reserve_ids();
        document
    }
}

fn read_valid_fields<R: Record>(mut fields: Table, kinds: KindFields) -> Option<R> {
    if fields.len() > MAX_FIELDS {
        return None;
    }
    if let Ok(record) = R::from_table(fields.clone(), kinds) {
        return Some(record);
    }
    // The record itself says which fields it may have. A value that cannot be deserialised is found by leaving it out.
    let without = |key: &String| fields.clone().into_iter().filter(|(other, _)| other != key).collect::<Table>();
    let mut candidates = [fields.clone()].into_iter().chain(fields.keys().map(without));
    let (record, parsed_fields) = candidates.find_map(|table| Some((table.clone().try_into::<R>().ok()?, table)))?;
    fields = parsed_fields;
    let specs = record.field_specs(kinds);
    fields.retain(|key, value| match specs.iter().find(|spec| spec.key == key) {
        Some(spec) => spec.field_type.check(value).is_ok(),
        None => record.keeps_unknown_keys(kinds),
    });
    R::from_table(fields, kinds).ok()
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;
    use crate::{ItemId, Tool, no_layer_kinds};

    fn read(target: Target, fields: Table) -> Document {
        MergedRecord::read(target, fields, no_layer_kinds).into_iter().collect()
    }

    #[test]
    fn a_field_of_another_tool_is_left_out_and_an_item_with_no_points_is_dropped() {
        let item = Item::new(Tool::Point, vec![DVec2::ONE]);
        let mut fields = item.to_table().unwrap();
        fields.insert("radius_m".into(), 500.into());
        assert_eq!(read(Target::Item(ItemId(0)), fields.clone()).items, [item]);
        fields.remove("points");
        assert_eq!(read(Target::Item(ItemId(0)), fields).items, []);
    }

    #[test]
    fn a_setting_that_is_out_of_range_or_of_the_wrong_type_takes_its_default() {
        let look = read(Target::Look, toml::toml! { fog = -5.0 detail = "much" relight = 0.25 }).look;
        assert_eq!(look, Look { relight: 0.25, ..Look::default() });
    }
}
