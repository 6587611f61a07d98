//! Tables that are joined by simulated links, each with a delay and a bandwidth. Every message is encoded and decoded.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use escarp_engine::{Fleet, MovingObject};
use glam::DVec3;
use iroh::{EndpointId, SecretKey};

use crate::Access;
use crate::network::StreamKind;
use crate::transients::fleets::CodedFleet;
use crate::transients::messages::{Receipt, encode};
use crate::transients::pacing::NextSend;
use crate::transients::presence::PresenceRecord;
use crate::transients::routes::OriginRoute;
use crate::transients::table::{LinkNumber, TransientTable};

const STEP: Duration = Duration::from_micros(1_000_000 / 300);
const PACKET_BYTES: usize = 1200;
const STREAMS: [StreamKind; 3] = [StreamKind::Presence, StreamKind::Fleets, StreamKind::Receipts];

/// One direction of a link.
pub struct SimulatedWire {
    /// Each end's peer, and its number for the link.
    from: (usize, LinkNumber),
    to: (usize, LinkNumber),
    pub delay: Duration,
    pub bytes_per_sec: f64,
    pub is_stalled: bool,
    pub is_sending_tiles: bool,
    /// For each stream, the bytes and the messages that were sent.
    pub sent: [(usize, usize); 3],
    /// For each stream, the messages that have not left, with the bytes that remain of each.
    queued: [VecDeque<(Vec<u8>, usize)>; 3],
    credit_bytes: f64,
    next_stream: usize,
    travelling: VecDeque<(Instant, usize, Vec<u8>)>,
    last_receipt: Receipt,
}

pub struct SimulatedNetwork {
    pub tables: Vec<TransientTable>,
    pub viewers: Vec<usize>,
    wires: Vec<SimulatedWire>,
    pub now: Instant,
}

impl SimulatedWire {
    pub fn queued_bytes(&self) -> usize {
        self.queued.iter().flatten().map(|(_, remaining)| remaining).sum()
    }

    /// The streams take turns, a packet at a time, as they do in QUIC.
    fn transmit(&mut self, now: Instant) {
        self.credit_bytes = self.credit_bytes.min(0.0) + self.bytes_per_sec * STEP.as_secs_f64();
        while self.credit_bytes > 0.0 && !self.is_stalled && self.queued.iter().any(|queue| !queue.is_empty()) {
            self.next_stream = (self.next_stream + 1) % STREAMS.len();
            let queue = &mut self.queued[self.next_stream];
            let Some((_, remaining)) = queue.front_mut() else { continue };
            self.credit_bytes -= PACKET_BYTES.min(*remaining) as f64;
            *remaining = remaining.saturating_sub(PACKET_BYTES);
            if *remaining == 0 {
                self.travelling.push_back((now + self.delay, self.next_stream, queue.pop_front().unwrap().0));
            }
        }
    }
}

impl SimulatedNetwork {
    /// Editors, joined by fast links with a delay of 10 ms.
    pub fn new(count: usize, links: &[(usize, usize)]) -> Self {
        let key = |index: usize| SecretKey::from_bytes(&[index as u8; 32]);
        let tables = (0..count).map(|index| TransientTable::new(key(255).public(), key(index))).collect();
        let mut network = Self { tables, viewers: Vec::new(), wires: Vec::new(), now: Instant::now() };
        links.iter().for_each(|&(a, b)| network.link(a, b));
        network
    }

    pub fn id(&self, peer: usize) -> EndpointId {
        self.tables[peer].own_id
    }

    pub fn link(&mut self, a: usize, b: usize) {
        let ends = [(a, self.id(b)), (b, self.id(a))].map(|(peer, other)| (peer, self.tables[peer].add_link(other)));
        self.wires.extend([(ends[0], ends[1]), (ends[1], ends[0])].map(|(from, to)| SimulatedWire {
            from,
            to,
            delay: Duration::from_millis(10),
            bytes_per_sec: 1e8,
            is_stalled: false,
            is_sending_tiles: false,
            sent: Default::default(),
            queued: Default::default(),
            credit_bytes: 0.0,
            next_stream: 0,
            travelling: VecDeque::new(),
            last_receipt: Receipt::default(),
        }));
        self.update_routes();
    }

    pub fn unlink(&mut self, a: usize, b: usize) {
        for wire in self.wires.extract_if(.., |wire| [(a, b), (b, a)].contains(&(wire.from.0, wire.to.0))) {
            self.tables[wire.from.0].remove_link(wire.from.1);
        }
        self.update_routes();
    }

    pub fn update_routes(&mut self) {
        for peer in 0..self.tables.len() {
            let mut routes = BTreeMap::new();
            let mut pending = VecDeque::from([(peer, None)]);
            while let Some((from, first_hop)) = pending.pop_front() {
                for to in self.wires.iter().filter(|wire| wire.from.0 == from).map(|wire| wire.to.0) {
                    if to != peer && !routes.contains_key(&self.id(to)) {
                        let neighbour = first_hop.unwrap_or(self.id(to));
                        let access = if self.viewers.contains(&to) { Access::View } else { Access::Edit };
                        routes.insert(self.id(to), OriginRoute { neighbour, access });
                        pending.push_back((to, Some(neighbour)));
                    }
                }
            }
            self.tables[peer].set_routes(routes);
        }
    }

    pub fn wire(&mut self, from: usize, to: usize) -> &mut SimulatedWire {
        self.wires.iter_mut().find(|wire| (wire.from.0, wire.to.0) == (from, to)).unwrap()
    }

    /// The bytes and the messages of fleets that a wire has carried.
    pub fn fleet_traffic(&mut self, from: usize, to: usize) -> (usize, usize) {
        self.wire(from, to).sent[1]
    }

    /// Calls `on_frame` 30 times a second, with the frame's number.
    pub fn run(&mut self, secs: f64, mut on_frame: impl FnMut(&mut Self, u32)) {
        for frame in 0..(secs * 30.0).round() as u32 {
            on_frame(self, frame);
            (0..10).for_each(|_| self.step());
        }
    }

    pub fn wait(&mut self, secs: f64) {
        self.run(secs, |_, _| {});
    }

    fn step(&mut self) {
        self.now += STEP;
        let now = self.now;
        for wire in &mut self.wires {
            let (table, link) = (&mut self.tables[wire.from.0], wire.from.1);
            let next = &mut NextSend::default();
            let mut messages = Vec::new();
            messages
                .extend(std::iter::from_fn(|| table.next_presence(link, now, next)).map(|items| (0, encode(&items))));
            messages.extend(
                std::iter::from_fn(|| table.next_fleets(link, wire.is_sending_tiles, now, next))
                    .map(|fleets| (1, encode(&fleets))),
            );
            let receipt = table.links[&link].inbox.receipt;
            messages
                .extend((std::mem::replace(&mut wire.last_receipt, receipt) != receipt).then(|| (2, encode(&receipt))));
            for (stream, bytes) in messages {
                wire.sent[stream] = (wire.sent[stream].0 + bytes.len(), wire.sent[stream].1 + 1);
                let length = bytes.len();
                wire.queued[stream].push_back((bytes, length));
            }
            wire.transmit(now);
            while let Some((_, stream, bytes)) = wire.travelling.pop_front_if(|(arrival, ..)| *arrival <= now) {
                let (table, link) = (&mut self.tables[wire.to.0], wire.to.1);
                match STREAMS[stream] {
                    StreamKind::Presence => {
                        table.receive_presence(link, postcard::from_bytes(&bytes).unwrap()).map(drop)
                    }
                    StreamKind::Fleets => {
                        table.receive_fleets(link, postcard::from_bytes(&bytes).unwrap(), now).map(drop)
                    }
                    _ => table.receive_receipt(link, postcard::from_bytes(&bytes).unwrap(), now),
                }
                .unwrap();
            }
        }
    }

    pub fn publish_fleet(&mut self, peer: usize, fleet: &Fleet) {
        let coded = CodedFleet::new("fleet", fleet, fleet.shape.radius_m(None), self.now);
        self.tables[peer].publish_fleets(coded.into_iter().collect());
    }

    pub fn publish_cursor(&mut self, peer: usize, x: u32) {
        self.tables[peer]
            .publish_presence(PresenceRecord { cursor: Some(DVec3::X * f64::from(x)), ..Default::default() });
    }

    /// What a peer has of an origin's cursor.
    pub fn cursor(&self, peer: usize, origin: usize) -> Option<u32> {
        Some(self.tables[peer].others.get(&self.id(origin))?.values.presence.as_ref()?.1.cursor?.x as u32)
    }

    /// What a peer has of an origin's objects, in the order of their ids.
    pub fn objects(&self, peer: usize, origin: usize) -> Vec<MovingObject> {
        let signed = self.tables[peer].others.get(&self.id(origin)).and_then(|origin| origin.values.fleets.as_ref());
        let fleets = signed.into_iter().flat_map(|signed| &signed.fleets);
        let mut objects: Vec<_> = fleets.flat_map(|fleet| fleet.to_fleet().unwrap().objects).collect();
        objects.sort_by_key(|object| object.id);
        objects
    }

    /// Whether each object that a peer has is where `fleet` has it, and the peer has all those that `is_seen`.
    pub fn shows(&self, peer: usize, origin: usize, fleet: &Fleet, is_seen: impl Fn(&MovingObject) -> bool) -> bool {
        let objects = self.objects(peer, origin);
        let is_true = |object: &MovingObject| {
            fleet.objects.get(object.id as usize).is_some_and(|sent| sent.position.distance(object.position) < 0.01)
        };
        let is_held = |object: &MovingObject| objects.binary_search_by_key(&object.id, |held| held.id).is_ok();
        objects.iter().all(is_true) && fleet.objects.iter().filter(|object| is_seen(object)).all(is_held)
    }
}
