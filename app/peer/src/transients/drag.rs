//! An editor's unfinished drag, and when the others show it.
//!
//! A drag and the edit that ends it travel on different streams, so either may come first. Each drag therefore says how
//! many edits its origin had made. It is shown from when those have arrived until one more has.

use std::collections::BTreeMap;
use std::sync::Arc;

use escarp_scene::{Change, Value};
use iroh::EndpointId;
use serde::{Deserialize, Serialize};

use super::is_moderate;
use crate::network::LinkError;
use crate::options::without_control_characters;
use crate::replica::{EditCounts, WriterId};

/// About 1,500 points. The others see a larger drag only when it ends.
const MAX_DRAG_BYTES: usize = 64 << 10;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PeerDrag {
    pub writer: WriterId,
    pub edit_count: u64,
    /// Empty while the origin drags nothing.
    pub changes: Vec<Change>,
}

impl PeerDrag {
    /// JSON, because a field's value has no fixed type. A drag that a receiver would refuse is sent with no changes.
    pub fn encode(&self) -> Vec<u8> {
        let bytes = serde_json::to_vec(self).ok().filter(|bytes| Self::decode(bytes).is_ok());
        bytes.unwrap_or_else(|| Self { changes: Vec::new(), ..*self }.encode())
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, LinkError> {
        if bytes.len() > MAX_DRAG_BYTES {
            return Err(LinkError::TooLarge);
        }
        let is_valid = |change: &Change| match change {
            Change::Set { value, .. } => value.iter().all(has_moderate_numbers),
            Change::Insert { value, .. } => has_moderate_numbers(value),
            _ => true,
        };
        let drag = serde_json::from_slice::<Self>(bytes).ok();
        let mut drag = drag.filter(|drag| drag.changes.iter().all(is_valid)).ok_or(LinkError::Damaged)?;
        drag.changes.iter_mut().for_each(clean_name);
        Ok(drag)
    }
}

/// Takes the control characters out of a name, as for an edit.
fn clean_name(change: &mut Change) {
    let name = match change {
        Change::Set { field, value, .. } if matches!(field.as_str(), "name" | "author") => value.as_mut(),
        Change::Insert { value, .. } => value.get_mut("name"),
        _ => None,
    };
    if let Some(Value::String(name)) = name {
        *name = without_control_characters(name);
    }
}

fn has_moderate_numbers(value: &Value) -> bool {
    match value {
        Value::Float(number) => is_moderate(*number),
        Value::Integer(number) => is_moderate(*number as f64),
        Value::Array(values) => values.iter().all(has_moderate_numbers),
        Value::Table(fields) => fields.values().all(has_moderate_numbers),
        _ => true,
    }
}

/// The drag that is shown for each origin.
#[derive(Default)]
pub(super) struct ShownDrags(BTreeMap<EndpointId, Arc<PeerDrag>>);

impl ShownDrags {
    /// Takes the newest drag of each origin that is present. `counts` are the edits that the session's document has.
    pub fn update(&mut self, newest: Vec<(EndpointId, Arc<PeerDrag>)>, counts: &EditCounts) {
        let choose = |(origin, newest): (EndpointId, Arc<PeerDrag>)| {
            let is_early = newest.edit_count > counts.of(newest.writer);
            let drag = if is_early { self.0.get(&origin)?.clone() } else { newest };
            (drag.edit_count == counts.of(drag.writer) && !drag.changes.is_empty()).then_some((origin, drag))
        };
        self.0 = newest.into_iter().filter_map(choose).collect();
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn changes(&self) -> impl Iterator<Item = (EndpointId, &Change)> {
        self.0.iter().flat_map(|(&origin, drag)| drag.changes.iter().map(move |change| (origin, change)))
    }
}

#[cfg(test)]
mod tests {
    use escarp_scene::Target;

    use super::*;
    use crate::keys::SceneKeys;
    use crate::replica::SignedEdit;

    fn drag(edit_count: u64, fog: Option<f64>) -> PeerDrag {
        let change = |fog: f64| Change::Set { target: Target::Look, field: "fog".into(), value: Some(fog.into()) };
        PeerDrag { writer: 7, edit_count, changes: fog.map(change).into_iter().collect() }
    }

    /// Whether a drag is shown after each step, which has the newest drag and the number of edits that have arrived.
    fn shown_after<const N: usize>(steps: [(PeerDrag, u64); N]) -> [bool; N] {
        let (keys, mut shown) = (SceneKeys::generate(), ShownDrags::default());
        steps.map(|(newest, edit_count)| {
            let mut counts = EditCounts::default();
            counts.add(&SignedEdit::new(&keys, 7, edit_count - 1, Vec::new()).unwrap());
            shown.update(vec![(keys.scene_id, Arc::new(newest))], &counts);
            !shown.is_empty()
        })
    }

    #[test]
    fn a_drag_is_shown_until_its_edit_arrives_whichever_of_its_end_and_the_edit_comes_first() {
        assert_eq!(shown_after([(drag(1, Some(2.0)), 1), (drag(2, None), 1), (drag(2, None), 2)]), [true, true, false]);
        let late = [(drag(1, Some(2.0)), 1), (drag(1, Some(2.0)), 2), (drag(1, Some(3.0)), 2)];
        assert_eq!(shown_after(late), [true, false, false]);
        assert_eq!(shown_after([(drag(1, Some(2.0)), 1), (drag(1, None), 1)]), [true, false], "it was cancelled");
        assert_eq!(shown_after([(drag(2, Some(2.0)), 1), (drag(2, Some(2.0)), 2)]), [false, true]);
    }

    #[test]
    fn a_number_that_is_huge_or_not_finite_is_neither_sent_nor_taken() {
        for fog in [1e300, f64::INFINITY] {
            let mut sent = drag(1, Some(1.0));
            sent.changes.push(Change::Set { target: Target::Sun, field: "x".into(), value: Some(vec![fog].into()) });
            assert!(PeerDrag::decode(&sent.encode()).unwrap() == drag(1, None));
            assert_eq!(PeerDrag::decode(&serde_json::to_vec(&sent).unwrap()).err(), Some(LinkError::Damaged));
        }
    }
}
