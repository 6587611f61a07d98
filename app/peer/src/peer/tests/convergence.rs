//! Property tests: peers converge under any order, duplication, partition and restart, and lose no acknowledged edit.
//!
//! The editors, replicas and stored files are the real ones. Only the network is replaced by the test's own choices.

use std::collections::HashSet;

use escarp_scene::{
    Author, Color, Comment, CommentId, Document, Draft, EditRights, Editor, Item, Layer, Project, Tool, no_layer_kinds,
};
use fastrand::Rng;
use glam::DVec2;

use crate::keys::SceneKeys;
use crate::peer::{DocumentSync, PeerLayerSource};
use crate::replica::{EditCounts, EditRefusal, Replica, SignedEdit};
use crate::store::EditFile;

const PEER_COUNT: usize = 4;
const STEP_COUNT: usize = 300;
const SEED_COUNT: u64 = 30;

struct SimulatedPeer {
    editor: Editor,
    sync: DocumentSync,
    replica: Replica,
    file: EditFile,
    stored_document: Document,
}

/// What a user did, with the edits that their peer had just after.
struct UserChange<T> {
    value: T,
    edit: SignedEdit,
    known: EditCounts,
}

struct Simulation {
    rng: Rng,
    keys: SceneKeys,
    folder: tempfile::TempDir,
    peers: Vec<SimulatedPeer>,
    author_count: u16,
    /// Every edit that has been sent, and so may still arrive anywhere, any number of times.
    sent: Vec<SignedEdit>,
    /// The edits that a peer other than their writer has stored.
    acknowledged: EditCounts,
    fog_settings: Vec<UserChange<f64>>,
    added_comments: Vec<UserChange<CommentId>>,
    removed_comments: HashSet<CommentId>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut simulation = Self {
            rng: Rng::with_seed(seed),
            keys: SceneKeys::generate(),
            folder: tempfile::tempdir().unwrap(),
            peers: Vec::new(),
            author_count: 0,
            sent: Vec::new(),
            acknowledged: EditCounts::default(),
            fog_settings: Vec::new(),
            added_comments: Vec::new(),
            removed_comments: HashSet::new(),
        };
        simulation.peers = (0..PEER_COUNT).map(|index| simulation.start(index, Document::default())).collect();
        simulation
    }

    /// Starts a peer from what its file holds.
    fn start(&mut self, index: usize, stored_document: Document) -> SimulatedPeer {
        let path = self.folder.path().join(index.to_string());
        let mut replica = Replica::with_writer(self.keys.clone(), self.rng.u64(..u64::MAX));
        EditFile::read(&path).unwrap().into_iter().for_each(|edit| assert_eq!(replica.insert(edit), Ok(true)));
        let source = PeerLayerSource { path: "escarp://test".into(), invitation: String::new() };
        let mut sync = DocumentSync::new(source, stored_document.clone());
        sync.receive(&replica);
        self.author_count += 1;
        let project = Project::new(sync.base().clone(), Default::default(), Default::default());
        let mut editor = Editor::new(project, no_layer_kinds).with_author(Author(self.author_count));
        editor.set_rights(Some(EditRights::default()));
        SimulatedPeer {
            editor,
            sync,
            file: EditFile::create(&path, replica.edits()).unwrap(),
            replica,
            stored_document,
        }
    }

    fn step(&mut self) {
        let index = self.rng.usize(..PEER_COUNT);
        match self.rng.usize(..23) {
            0..7 => {
                let editor = &mut self.peers[index].editor;
                let transaction = editor.transaction(|draft| change_at_random(draft, &mut self.rng)).unwrap();
                editor.commit(&transaction).unwrap();
            }
            7 => self.peers[index].editor.undo(),
            8 => self.peers[index].editor.redo(),
            9..13 => self.exchange(index),
            13..16 => {
                // Single edits arrive late, early and twice.
                for _ in 0..self.sent.len().min(8) {
                    let edit = self.sent[self.rng.usize(..self.sent.len())].clone();
                    assert!(matches!(self.peers[index].replica.insert(edit), Ok(_) | Err(EditRefusal::Early)));
                }
            }
            // A link within one half of a partition. The halves change from time to time.
            16 | 17 => self.send_all(index, index ^ (1 + self.sent.len() / 15 % 3)),
            18..22 => self.store(index),
            _ => self.peers[index] = self.start(index, self.peers[index].stored_document.clone()),
        }
    }

    /// What [`Peer::poll`](crate::Peer::poll) does.
    fn exchange(&mut self, index: usize) {
        let SimulatedPeer { editor, sync, replica, .. } = &mut self.peers[index];
        let (before, after, old_count) = (sync.base().clone(), editor.document(), replica.edits().len());
        let fog_before = replica.document().look.fog;
        sync.send(after, replica).unwrap();
        if let Some(edit) = replica.edits().get(old_count) {
            fn record<T>(value: T, edit: &SignedEdit, replica: &Replica) -> UserChange<T> {
                UserChange { value, edit: edit.clone(), known: replica.counts().clone() }
            }
            let has_set_fog = after.look.fog != before.look.fog && after.look.fog != fog_before;
            self.fog_settings.extend(has_set_fog.then(|| record(after.look.fog, edit, replica)));
            let only_in = |a: &Document, b: &Document| -> Vec<_> {
                a.comments.iter().map(|comment| comment.id).filter(|&id| b.comment(id).is_none()).collect()
            };
            self.added_comments.extend(only_in(after, &before).into_iter().map(|id| record(id, edit, replica)));
            self.removed_comments.extend(only_in(&before, after));
        }
        for entry in after.layers.iter().filter(|entry| !entry.is_private && !sync.is_of_another(entry)) {
            replica.describe_layer(entry.id, "described").unwrap();
        }
        self.sent.extend(replica.edits()[old_count..].iter().map(|edit| SignedEdit::clone(edit)));
        let private_names = |document: &Document| -> Vec<_> {
            let private = document.entries().filter(|&target| document.is_private(target));
            private
                .map(|target| document.key_of(target))
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        if let Some(merged) = sync.receive(replica) {
            assert_eq!(private_names(&merged), private_names(editor.document()));
            merged.check(no_layer_kinds).unwrap();
            editor.replace_with_merged(merged);
        }
    }

    fn send_all(&mut self, from: usize, to: usize) {
        let edits: Vec<_> = self.peers[from].replica.edits().iter().map(|edit| SignedEdit::clone(edit)).collect();
        self.peers[to].replica.insert_all(&edits).unwrap();
    }

    fn store(&mut self, index: usize) {
        let SimulatedPeer { sync, replica, file, stored_document, .. } = &mut self.peers[index];
        *stored_document = sync.base().clone();
        file.append(&replica.edits()[file.count..]).unwrap();
        replica
            .edits()
            .iter()
            .filter(|edit| edit.writer != replica.writer())
            .for_each(|edit| self.acknowledged.add(edit));
    }

    /// Joins the peers in a chain. Edits that no running peer has any more do not arrive.
    fn heal(&mut self) {
        for _ in 0..2 {
            (0..PEER_COUNT).for_each(|index| self.exchange(index));
            (1..PEER_COUNT).for_each(|index| self.send_all(index - 1, index));
            (1..PEER_COUNT).rev().for_each(|index| self.send_all(index, index - 1));
        }
        (0..PEER_COUNT).for_each(|index| self.exchange(index));
    }
}

fn change_at_random(draft: &mut Draft, rng: &mut Rng) {
    let item_index = (!draft.items.is_empty()).then(|| rng.usize(..draft.items.len()));
    let layer_index = (!draft.layers.is_empty()).then(|| rng.usize(..draft.layers.len()));
    let point = DVec2::new(rng.f64(), rng.f64());
    match (rng.usize(..14), item_index, layer_index) {
        (0 | 1, ..) => draft.look.fog = rng.f64(),
        (2 | 12, ..) => _ = draft.add_comment(Comment::new("Anna", "A remark")),
        (3, ..) => _ = draft.add_layers([Layer::from_path(format!("/data/{}.tif", rng.u32(..)).as_ref())]),
        (4, Some(index), _) => draft.items[index].points = vec![point],
        (5, Some(index), _) => drop(draft.items.remove(index)),
        (6, Some(index), _) => draft.items.swap(0, index),
        (7, Some(index), _) => draft.items[index].is_private ^= true,
        (8, Some(index), _) => {
            let tools = [Tool::Point, Tool::Mast { height_m: rng.f64() }, Tool::Flood { level_m: rng.f64() }];
            draft.items[index].tool = rng.choice(tools).unwrap();
        }
        (9, _, Some(index)) => draft.layers[index].style.color = rng.bool().then(|| Color([rng.u8(..); 3])),
        (10, _, Some(index)) => draft.layers.swap(0, index),
        (11, _, Some(index)) => drop(draft.layers.remove(index)),
        _ => _ = draft.add_item(Item::new(Tool::Mast { height_m: 10.0 }, vec![point])),
    }
}

#[test]
fn peers_converge_and_lose_no_acknowledged_edit() {
    let mut acknowledged_comment_count = 0;
    for seed in 0..SEED_COUNT {
        let mut simulation = Simulation::new(seed);
        (0..STEP_COUNT).for_each(|_| simulation.step());
        simulation.heal();
        let Simulation { peers, sent, acknowledged, fog_settings, added_comments, removed_comments, .. } = &simulation;
        let (shared, counts) = (peers[0].replica.document(), peers[0].replica.counts());

        // A newcomer, who has nothing but the edits, reads the same document.
        let mut newcomer = Replica::new(simulation.keys.clone());
        peers[PEER_COUNT - 1].replica.edits().iter().for_each(|edit| _ = newcomer.insert(SignedEdit::clone(edit)));
        assert!(newcomer.document().has_same_content(&shared), "seed {seed}");
        // A layer stays hidden if its owner crashed before storing its path and describing it.
        let mut described = shared.clone();
        described.layers.retain(|entry| newcomer.layer_description(entry.id).is_some());
        for peer in peers {
            assert!(peer.replica.document().has_same_content(&shared), "seed {seed}");
            assert_shows_shared_document(peer.editor.document(), &described, seed);
        }

        assert!(sent.iter().all(|edit| !acknowledged.includes(edit) || counts.includes(edit)), "seed {seed}");
        for change in added_comments.iter().filter(|change| acknowledged.includes(&change.edit)) {
            assert!(shared.comment(change.value).is_some() || removed_comments.contains(&change.value), "seed {seed}");
            acknowledged_comment_count += 1;
        }
        // The fog is what somebody set who was not then overruled by someone who had seen that.
        let kept: Vec<_> = fog_settings.iter().filter(|change| counts.includes(&change.edit)).collect();
        let is_overruled = |change: &UserChange<f64>| {
            kept.iter().any(|later| later.known != change.known && later.known.includes(&change.edit))
        };
        let mut candidates = kept.iter().filter(|change| !is_overruled(change));
        assert!(kept.is_empty() || candidates.any(|change| change.value == shared.look.fog), "seed {seed}");
    }
    assert!(acknowledged_comment_count > SEED_COUNT, "the runs are too short to show anything");
}

/// A user's document differs from the shared one only in their private entries and in the sources of its layers.
fn assert_shows_shared_document(own: &Document, shared: &Document, seed: u64) {
    let is_public = |item: &&Item| own.item(item.id).is_none_or(|item| !item.is_private);
    assert!(own.items.iter().filter(is_public).eq(shared.items.iter().filter(is_public)), "seed {seed}");
    let styles =
        |document: &Document| -> Vec<_> { document.layers.iter().map(|entry| (entry.id, entry.style.color)).collect() };
    assert_eq!(
        (styles(own), &own.look, &own.comments),
        (styles(shared), &shared.look, &shared.comments),
        "seed {seed}"
    );
    assert!(shared.layers.iter().all(|entry| entry.path.as_os_str().is_empty()), "seed {seed}");
}
