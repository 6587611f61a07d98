//! A fleet's objects as a Merkle tree, whose branches halve the ground.
//!
//! Any part of the tree can be replaced by its hash, and the root's hash stays the same. So whoever holds a signed tree
//! can cull it, and cannot change it. A hash also stands for a part that the receiver has from the version before, so
//! objects that rest are sent once.

use std::collections::HashMap;
use std::sync::Arc;

use escarp_core::Rect;
use escarp_engine::{Fleet, MovingObject};
use serde::{Deserialize, Serialize};

use super::leaf::{MAX_LEAF_OBJECTS, decode_leaf, encode_leaf, rounded_place};
use crate::network::LinkError;

/// One level for each bit of a Morton code, and more for objects that are at one place.
const MAX_DEPTH: u32 = 80;
pub(super) const MAX_NODES: usize = 2 * Fleet::MAX_OBJECTS + Fleet::MAX_COUNT;

pub(super) type NodeHash = [u8; 16];

/// One node of a tree as it is sent. The nodes are listed depth first.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum CodedNode {
    Branch,
    Leaf(Vec<u8>),
    Hash(NodeHash),
}

/// The extent of some objects' bases.
#[derive(Clone, Copy)]
pub(in crate::transients) struct ObjectBounds {
    pub area: Rect,
    pub heights: [f64; 2],
    pub max_scale: f64,
}

/// A tree, of which some parts may be missing. The counts and the bounds are those of the other parts.
pub(super) struct FleetTree {
    pub hash: NodeHash,
    pub object_count: usize,
    pub node_count: usize,
    depth: u32,
    bounds: Option<ObjectBounds>,
    content: NodeContent,
}

enum NodeContent {
    Branch([Arc<FleetTree>; 2]),
    Leaf(Vec<u8>),
    Missing,
}

/// The nodes of a tree that a receiver has, by their hashes.
#[derive(Default)]
pub(super) struct HeldNodes<'a>(HashMap<NodeHash, &'a Arc<FleetTree>>);

impl ObjectBounds {
    fn around<'a>(objects: impl Iterator<Item = &'a MovingObject>) -> Option<Self> {
        let of_object = |object: &MovingObject| Self {
            area: Rect { min: object.position, max: object.position },
            heights: [object.height_m.into(); 2],
            max_scale: object.scale.into(),
        };
        objects.map(of_object).reduce(Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self {
            area: self.area.union(other.area),
            heights: [self.heights[0].min(other.heights[0]), self.heights[1].max(other.heights[1])],
            max_scale: self.max_scale.max(other.max_scale),
        }
    }
}

impl FleetTree {
    /// `objects` must be valid, and at least one.
    pub fn build(objects: &[MovingObject]) -> Arc<Self> {
        let mut sorted: Vec<_> = objects.iter().map(|object| (morton_code(object), object)).collect();
        sorted.sort_unstable_by_key(|(code, object)| (*code, object.id));
        Self::build_sorted(&sorted)
    }

    /// A branch splits at a line of a fixed grid, so that one object's move changes only the nodes above it.
    fn build_sorted(sorted: &[(u64, &MovingObject)]) -> Arc<Self> {
        if sorted.len() <= MAX_LEAF_OBJECTS {
            let objects = || sorted.iter().map(|&(_, object)| object);
            return Self::leaf(encode_leaf(objects()), sorted.len(), ObjectBounds::around(objects()));
        }
        let first_differing_bit = (sorted[0].0 ^ sorted[sorted.len() - 1].0).checked_ilog2();
        let split_at = |bit: u32| sorted.partition_point(|(code, _)| code >> bit & 1 == 0);
        let (first, second) = sorted.split_at(first_differing_bit.map_or(sorted.len() / 2, split_at));
        Self::branch([first, second].map(Self::build_sorted))
    }

    fn leaf(bytes: Vec<u8>, object_count: usize, bounds: Option<ObjectBounds>) -> Arc<Self> {
        let hash = node_hash(b"leaf", &bytes);
        Arc::new(Self { hash, object_count, node_count: 1, depth: 1, bounds, content: NodeContent::Leaf(bytes) })
    }

    fn branch(children: [Arc<Self>; 2]) -> Arc<Self> {
        Self::branch_with_hash(node_hash(b"fork", [children[0].hash, children[1].hash].as_flattened()), children)
    }

    fn branch_with_hash(hash: NodeHash, children: [Arc<Self>; 2]) -> Arc<Self> {
        let [first, second] = &children;
        Arc::new(Self {
            hash,
            object_count: first.object_count + second.object_count,
            node_count: first.node_count + second.node_count + 1,
            depth: first.depth.max(second.depth) + 1,
            bounds: first.bounds.into_iter().chain(second.bounds).reduce(ObjectBounds::union),
            content: NodeContent::Branch(children),
        })
    }

    fn missing(hash: NodeHash) -> Arc<Self> {
        Arc::new(Self { hash, object_count: 0, node_count: 1, depth: 1, bounds: None, content: NodeContent::Missing })
    }

    /// Appends what a receiver wants and lacks to `coded`. Returns the tree that the receiver will then have.
    pub fn prune(
        self: &Arc<Self>,
        is_wanted: &impl Fn(&ObjectBounds) -> bool,
        held: &HeldNodes,
        coded: &mut Vec<CodedNode>,
    ) -> Arc<Self> {
        let start = coded.len();
        let held_node = held.0.get(&self.hash);
        let is_needed = || self.bounds.as_ref().is_some_and(is_wanted);
        match &self.content {
            _ if held_node.is_some_and(|held| Arc::ptr_eq(held, self)) => {}
            NodeContent::Leaf(bytes) if held_node.is_none() && is_needed() => {
                coded.push(CodedNode::Leaf(bytes.clone()));
                return self.clone();
            }
            NodeContent::Branch(children) if is_needed() => {
                coded.push(CodedNode::Branch);
                let pruned = children.each_ref().map(|child| child.prune(is_wanted, held, coded));
                let pruned = Self::branch_with_hash(self.hash, pruned);
                if pruned.object_count > held_node.map_or(0, |held| held.object_count) {
                    return pruned;
                }
                coded.truncate(start);
            }
            _ => {}
        }
        coded.push(CodedNode::Hash(self.hash));
        held.resolve(self.hash)
    }

    /// The tree that [`Self::prune`] wrote, joined with the parts that are held.
    pub fn decode(coded: Vec<CodedNode>, held: &HeldNodes) -> Result<Arc<Self>, LinkError> {
        let mut coded = coded.into_iter();
        let tree = Self::decode_node(&mut coded, held, 1)?;
        if coded.next().is_some() { Err(LinkError::Damaged) } else { Ok(tree) }
    }

    fn decode_node(
        coded: &mut impl Iterator<Item = CodedNode>,
        held: &HeldNodes,
        depth: u32,
    ) -> Result<Arc<Self>, LinkError> {
        let node = match coded.next().ok_or(LinkError::Damaged)? {
            CodedNode::Branch if depth >= MAX_DEPTH => return Err(LinkError::TooLarge),
            CodedNode::Branch => {
                Self::branch([Self::decode_node(coded, held, depth + 1)?, Self::decode_node(coded, held, depth + 1)?])
            }
            CodedNode::Leaf(bytes) => {
                let objects = decode_leaf(&bytes)?;
                Self::leaf(bytes, objects.len(), ObjectBounds::around(objects.iter()))
            }
            CodedNode::Hash(hash) => held.resolve(hash),
        };
        // A short message can name a held part many times.
        if node.depth > MAX_DEPTH || node.node_count > MAX_NODES { Err(LinkError::TooLarge) } else { Ok(node) }
    }

    pub fn append_objects(&self, objects: &mut Vec<MovingObject>) {
        match &self.content {
            NodeContent::Branch(children) => children.iter().for_each(|child| child.append_objects(objects)),
            NodeContent::Leaf(bytes) => objects.extend(decode_leaf(bytes).unwrap_or_default()),
            NodeContent::Missing => {}
        }
    }
}

impl<'a> HeldNodes<'a> {
    pub fn of(tree: Option<&'a Arc<FleetTree>>) -> Self {
        let mut held = HashMap::with_capacity(tree.map_or(0, |tree| tree.node_count));
        let mut pending: Vec<_> = tree.into_iter().collect();
        while let Some(node) = pending.pop() {
            if node.object_count > 0 {
                held.insert(node.hash, node);
                if let NodeContent::Branch(children) = &node.content {
                    pending.extend(children);
                }
            }
        }
        Self(held)
    }

    fn resolve(&self, hash: NodeHash) -> Arc<FleetTree> {
        self.0.get(&hash).map_or_else(|| FleetTree::missing(hash), |&node| node.clone())
    }
}

fn node_hash(kind: &[u8; 4], bytes: &[u8]) -> NodeHash {
    let hash = blake3::Hasher::new().update(kind).update(bytes).finalize();
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// Interleaves the bits of an object's x and y, in units of 8 cm.
fn morton_code(object: &MovingObject) -> u64 {
    let spread = |steps: i64| {
        let masks = [
            0x0000_ffff_0000_ffff,
            0x00ff_00ff_00ff_00ff,
            0x0f0f_0f0f_0f0f_0f0f,
            0x3333_3333_3333_3333,
            0x5555_5555_5555_5555,
        ];
        let unsigned = ((steps >> 3) + (1 << 31)) as u64;
        masks.into_iter().zip([16, 8, 4, 2, 1]).fold(unsigned, |bits, (mask, shift)| (bits | bits << shift) & mask)
    };
    let place = rounded_place(object);
    spread(place.x) | spread(place.y) << 1
}
