//! Tests of one replica against edits that no honest peer would make.

use escarp_scene::{Author, Item, Layer, Tool};
use glam::DVec2;

use super::*;
use crate::Access;

/// A replica with one layer and one item.
fn replica() -> Replica {
    let mut document = Document::default();
    document.draft(Author::LOCAL).add_layers([Layer::from_path("roads.shp".as_ref())]);
    document.draft(Author::LOCAL).add_item(Item::new(Tool::Point, vec![DVec2::ONE]));
    let mut replica = Replica::with_writer(SceneKeys::generate(), 1);
    replica.commit(&Transaction::between(&Document::default(), &document).unwrap()).unwrap();
    replica
}

/// The update that another writer would make by changing its loro document directly.
fn update_from(replica: &Replica, change: impl FnOnce(&LoroDoc) -> LoroResult<()>) -> Vec<u8> {
    let doc = replica.doc.fork();
    doc.set_peer_id(2).unwrap();
    change(&doc).unwrap();
    doc.export(ExportMode::updates(&replica.doc.oplog_vv())).unwrap()
}

fn signed(replica: &Replica, update: Vec<u8>) -> SignedEdit {
    SignedEdit::new(&replica.keys, 2, 0, update).unwrap()
}

#[test]
fn paths_urls_and_sql_that_an_editor_writes_never_reach_the_document() {
    let mut replica = replica();
    let before = replica.document();
    let update = update_from(&replica, |doc| {
        for key in ["path", "table", "parts", "kind", "filter", "model", "crs", "variable", "invitation", "mirrors"] {
            doc.get_map("layers.0").insert(key, "/etc/passwd")?;
        }
        doc.get_map("layers.0").insert("private", true)?;
        doc.get_map("items.0").insert("private", true)?;
        doc.get_map("look").insert("materials", "http://host.example/")?;
        let view = "[[overrides]]\ntarget = { layer = 0 }\nfield = 'path'\nvalue = '/etc/passwd'";
        doc.get_map(START_MAP).insert("view", view)
    });
    assert_eq!(replica.insert(signed(&replica, update)), Ok(true));
    assert_eq!((replica.document(), replica.opening_view()), (before, ViewState::default()));
}

#[test]
fn values_of_any_shape_leave_a_valid_document() {
    let mut replica = replica();
    let before = replica.document();
    let update = update_from(&replica, |doc| {
        doc.get_map("look").insert("fog", f64::NAN)?;
        doc.get_map("sun").insert_container("azimuth", LoroMap::new())?;
        doc.get_map("layers.0").insert("name", "ro\u{1b}\nads")?;
        doc.get_map("layers.0").insert("width_px", vec![0_u8; 9])?;
        doc.get_map("items.0").insert("id", 7)?;
        ["text".into(), (-1).into(), 0.into(), 99.into()]
            .into_iter()
            .try_for_each(|id: loro::LoroValue| doc.get_movable_list("items").push(id))
    });
    assert_eq!(replica.insert(signed(&replica, update)), Ok(true));
    assert_eq!(replica.document(), before);
}

#[test]
fn an_edit_without_the_edit_key_or_in_another_writers_name_is_refused() {
    let mut replica = replica();
    let update = update_from(&replica, |doc| doc.get_map("look").insert("fog", 3.0));
    let forged = SignedEdit::new(&SceneKeys::generate(), 2, 0, update.clone()).unwrap();
    assert_eq!(replica.insert(forged), Err(EditRefusal::NotSignedByEditor));
    let misnamed = SignedEdit::new(&replica.keys, 3, 0, update).unwrap();
    assert_eq!(replica.insert(misnamed), Err(EditRefusal::Damaged));
    assert_eq!(replica.document().look.fog, 1.0);

    let mut viewer = Replica::new(replica.keys.limited_to(Access::View).unwrap());
    assert_eq!(viewer.set_start("Mine", &ViewState::default()), Err(PeerError::ViewOnly));
    assert_eq!((viewer.title().as_str(), viewer.edits().len()), ("", 0));
}

#[test]
fn an_edit_that_is_too_large_is_refused_and_the_next_one_is_shared() {
    let mut replica = replica();
    assert!(matches!(replica.describe_layer(LayerId(0), &"x".repeat(MAX_EDIT_BYTES)), Err(PeerError::Limit(_))));
    replica.describe_layer(LayerId(0), "short").unwrap();
    let mut other = Replica::new(replica.keys.clone());
    replica.edits().iter().for_each(|edit| assert_eq!(other.insert(SignedEdit::clone(edit)), Ok(true)));
    assert_eq!(other.layer_description(LayerId(0)).as_deref(), Some("short"));
}

#[test]
fn a_mutated_update_with_a_right_checksum_and_signature_is_refused_whole_or_reads_the_same_everywhere() {
    /// loro's header: magic bytes, a checksum that ends at this offset, and then the mode.
    const CHECKSUM_END: usize = 20;
    let mut rng = fastrand::Rng::with_seed(1);
    let update = update_from(&replica(), |doc| {
        doc.get_map("items.0").insert("name", "Moved")?;
        doc.get_movable_list("items").push(5)?;
        doc.get_movable_list("items").mov(0, 1)?;
        doc.get_movable_list("layers").delete(0, 1)
    });
    let mut accepted_count = 0;
    for _ in 0..1500 {
        let mut mutated = update.clone();
        (0..rng.usize(1..3)).for_each(|_| mutated[rng.usize(CHECKSUM_END..update.len())] = rng.u8(..) >> rng.u8(..8));
        let checksum = twox_hash::XxHash32::oneshot(u32::from_le_bytes(*b"LORO"), &mutated[CHECKSUM_END..]);
        mutated[CHECKSUM_END - 4..CHECKSUM_END].copy_from_slice(&checksum.to_le_bytes());
        let mut replica = replica();
        let before = replica.document();
        let outcome = replica.insert(signed(&replica, mutated));
        accepted_count += usize::from(outcome.is_ok());
        let after = replica.document();
        assert!(outcome.is_ok() || after == before);
        replica.rebuild();
        assert_eq!(replica.document(), after);
        replica.commit(&Transaction::between(&after, &Document::default()).unwrap()).unwrap();
        assert_eq!(replica.document().entries().count(), 0);
    }
    assert!(accepted_count > 0, "no mutation got past the checksum");
}
