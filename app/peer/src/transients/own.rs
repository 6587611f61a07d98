//! Publishes a user's transients, and gives their session those of the others.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use escarp_core::ScenePos;
use escarp_engine::{Fleet, FleetShape, Session};
use escarp_scene::{Change, Target};
use iroh::EndpointId;

use super::drag::{PeerDrag, ShownDrags};
use super::fleets::{CodedFleet, SignedFleets};
use super::own_need::OwnNeed;
use super::presence::{MAX_SKETCH_POINTS, PresenceRecord};
use super::table::TransientTable;
use super::{DrawnFrame, PersonView, Presence};
use crate::replica::EditCounts;
use crate::{Access, Peer, PersonId};

/// Past this many objects of the others, further fleets are not shown.
const MAX_SHOWN_OBJECTS: usize = 2 * Fleet::MAX_OBJECTS;

/// The part of a [`Peer`] that is about transients.
#[derive(Default)]
pub(crate) struct OwnTransients {
    need: OwnNeed,
    drags: ShownDrags,
    /// The user's fleets as they were last published.
    published: BTreeMap<String, (Arc<Fleet>, CodedFleet)>,
    /// The others' fleets as they were last decoded.
    decoded: BTreeMap<EndpointId, (Arc<SignedFleets>, Vec<Arc<Fleet>>)>,
}

impl Peer {
    /// Says what the user sees, for the others' picture of them and for the choice of what is sent here. Call this for
    /// each frame, and with `None` while nothing is drawn. Until then, a peer takes transients only to pass them on.
    pub fn set_drawn_frame(&mut self, session: &Session, frame: Option<DrawnFrame>) {
        self.transients.need.set_drawn(frame.as_ref(), Instant::now());
        self.update_need(session);
        let shares_sketch = self.shares_changes();
        self.change_presence(|record| {
            record.cursor = None;
            record.sketch.clear();
            let Some(DrawnFrame { viewpoint, cursor, sketch, shows_avatar, .. }) = frame else { return };
            let size = viewpoint.size.max(glam::UVec2::ONE).as_dvec2();
            let view = PersonView {
                pose: viewpoint.pose(),
                lens: session.view().lens,
                aspect: size.x / size.y,
                exaggeration: viewpoint.exaggeration,
            };
            record.view = shows_avatar.then(|| view.into());
            record.cursor = cursor.map(|cursor| cursor.0);
            if shares_sketch {
                record.sketch.extend(&sketch[sketch.len().saturating_sub(MAX_SKETCH_POINTS)..]);
            }
        });
    }

    /// With true, no moving object is culled, and transients arrive even while nothing is drawn. This is for a program
    /// that exports other views than the one that it draws. It takes effect at the next poll.
    pub fn set_takes_all_transients(&mut self, takes_all: bool) {
        self.transients.need.takes_all = takes_all;
    }

    /// Whether this peer takes the others' avatars, cursors, drags and moving objects.
    pub fn takes_transients(&self) -> bool {
        self.node.roster.lock().own().takes_transients
    }

    /// A peer that declines transients passes none on either. It still sends its own.
    pub fn set_takes_transients(&self, takes_transients: bool) {
        self.node.change_own_record(|record| record.takes_transients = takes_transients);
    }

    /// The newest presence of each of the others, in the order of [`Self::people`].
    pub fn presences(&self) -> Vec<Presence> {
        let table = self.node.transients.table.lock();
        let presenter = self.leading_claim(&table).map(|(.., id)| id);
        let presences = table.others.iter().filter_map(|(&id, origin)| {
            let (_, record) = origin.values.presence.as_ref()?;
            Some(Presence {
                person: PersonId(id),
                view: record.view.map(Into::into),
                cursor: record.cursor.map(ScenePos),
                sketch: if origin.access == Access::Edit { record.sketch.clone() } else { Vec::new() },
                is_presenting: presenter == Some(id),
                following: record.following.map(PersonId),
            })
        });
        presences.collect()
    }

    /// Who presents, which may be this user. Whoever starts last takes over, but a viewer never from an editor.
    pub fn presenter(&self) -> Option<PersonId> {
        self.leading_claim(&self.node.transients.table.lock()).map(|(.., id)| PersonId(id))
    }

    /// Whether this user is the [presenter](Self::presenter).
    pub fn is_presenting(&self) -> bool {
        self.presenter() == Some(self.id())
    }

    /// Asks the others to follow this user's view, or stops doing so.
    pub fn set_presenting(&self, is_presenting: bool) {
        let leading = self.leading_claim(&self.node.transients.table.lock());
        let highest = leading.filter(|&(access, ..)| access == self.access()).map_or(0, |(_, number, _)| number);
        self.change_presence(|record| {
            record.presenter_number = if is_presenting { highest.saturating_add(1) } else { 0 }
        });
    }

    /// The presenter's access, number and id. Claims rank in that order.
    fn leading_claim(&self, table: &TransientTable) -> Option<(Access, u64, EndpointId)> {
        let others = table.others.iter().map(|(&id, origin)| (origin.access, &origin.values, id));
        let all = others.chain([(self.access(), &table.own, table.own_id)]);
        let claims =
            all.filter_map(|(access, values, id)| Some((access, values.presence.as_ref()?.1.presenter_number, id)));
        claims.filter(|&(_, number, _)| number > 0).max()
    }

    /// The person whom this user is said to follow.
    pub fn following(&self) -> Option<PersonId> {
        self.node.transients.table.lock().own_presence().following.map(PersonId)
    }

    /// Tells the others whom this user follows. The caller moves the camera.
    pub fn set_following(&self, person: Option<PersonId>) {
        self.change_presence(|record| record.following = person.map(|person| person.0));
    }

    /// `counts` must be edits that the session's document has.
    pub(crate) fn exchange_transients(&mut self, session: &mut Session, counts: &EditCounts) {
        self.update_need(session);
        if !self.is_presenting() {
            // Someone may have taken over. This user does not present again when that person stops.
            self.set_presenting(false);
        }
        self.publish_drag(session);
        self.publish_fleets(session);
        self.show_drags(session, counts);
        self.show_fleets(session);
    }

    fn shares_changes(&self) -> bool {
        self.access() == Access::Edit && !self.keeps_changes_private()
    }

    /// A presence that the others would refuse is not sent.
    fn change_presence(&self, change: impl FnOnce(&mut PresenceRecord)) {
        let old = self.node.transients.table.lock().own_presence();
        let mut record = old.clone();
        change(&mut record);
        if record != old && record.is_valid() {
            self.node.transients.change(|table| table.publish_presence(record));
        }
    }

    fn update_need(&mut self, session: &Session) {
        let shared = &self.node.transients;
        let has_fleets = shared.table.lock().others.values().any(|origin| origin.values.has_fleets());
        let need = self.transients.need.need(session, has_fleets, Instant::now());
        if shared.table.lock().own_need() != need.as_ref() {
            shared.change(|table| table.set_own_need(need));
        }
    }

    fn publish_drag(&self, session: &Session) {
        // An entry that the drag makes private is so only in the effective document.
        let documents = [session.committed_document(), session.document()];
        let is_shared = |change: &&Change| documents.iter().all(|document| document.shares_preview(change));
        let changes = session.previewed().changes.iter().filter(is_shared).cloned().collect();
        let replica = self.node.replica.lock();
        let drag = PeerDrag { writer: replica.writer(), edit_count: replica.counts().of(replica.writer()), changes };
        drop(replica);
        let is_sent = |sent: &PeerDrag| *sent == drag || (sent.changes.is_empty() && drag.changes.is_empty());
        if !self.node.transients.table.lock().own.drag.as_ref().is_some_and(|(_, sent)| is_sent(sent)) {
            self.node.transients.change(|table| table.publish_drag(drag));
        }
    }

    fn publish_fleets(&mut self, session: &Session) {
        let mut table = self.node.transients.table.lock();
        if !table.has_subscriber() {
            table.own.fleets = None;
            return self.transients.published.clear();
        }
        let has_published = table.own.fleets.is_some();
        drop(table);
        let shares_changes = self.shares_changes();
        let is_shared =
            |fleet: &Fleet| shares_changes && !fleet.objects.is_empty() && !has_private_model(fleet, session);
        let shared = session.fleets().iter().filter(|(_, fleet)| is_shared(fleet));
        let published = &mut self.transients.published;
        let versions = published.iter().map(|(name, (fleet, _))| (name, Arc::as_ptr(fleet)));
        if has_published && versions.eq(shared.clone().map(|(name, fleet)| (name, Arc::as_ptr(fleet)))) {
            return;
        }
        let code = |(name, fleet): (&String, &Arc<Fleet>)| {
            let unchanged = published.remove(name).filter(|(old, _)| Arc::ptr_eq(old, fleet)).map(|(_, coded)| coded);
            let radius_m =
                || fleet.shape.radius_m(None).or_else(|| fleet.shape.radius_m(Some(&session.site()?.content())));
            let coded = unchanged.or_else(|| CodedFleet::new(name, fleet, radius_m(), Instant::now()))?;
            Some((name.clone(), (fleet.clone(), coded)))
        };
        *published = shared.filter_map(code).collect();
        let fleets = published.values().map(|(_, coded)| coded.clone()).collect();
        self.node.transients.change(|table| table.publish_fleets(fleets));
    }

    fn show_drags(&mut self, session: &mut Session, counts: &EditCounts) {
        let table = self.node.transients.table.lock();
        let newest = table.others.iter().filter_map(|(&id, origin)| Some((id, origin.values.drag.as_ref()?.1.clone())));
        let was_empty = self.transients.drags.is_empty();
        self.transients.drags.update(newest.filter(|_| table.own_need().is_some()).collect(), counts);
        drop(table);
        if !was_empty || !self.transients.drags.is_empty() {
            let locks = self.locks();
            let is_allowed = |(origin, change): &(EndpointId, &Change)| {
                locks.get(&change.target()).is_none_or(|holder| holder.id.0 == *origin)
            };
            let changes = self.transients.drags.changes().filter(is_allowed).map(|(_, change)| change.clone());
            session.set_peer_previews(changes.collect());
        }
    }

    fn show_fleets(&mut self, session: &mut Session) {
        let table = self.node.transients.table.lock();
        let newest = table.others.iter().filter_map(|(&id, origin)| Some((id, origin.values.fleets.clone()?)));
        let newest: Vec<_> = newest.filter(|_| table.own_need().is_some()).collect();
        drop(table);
        let mut old = std::mem::take(&mut self.transients.decoded);
        for (id, signed) in newest {
            let fleets = match old.remove(&id) {
                Some((decoded, fleets)) if Arc::ptr_eq(&decoded, &signed) => fleets,
                old => decode_fleets(&signed, &old.map(|(_, fleets)| fleets).unwrap_or_default()),
            };
            self.transients.decoded.insert(id, (signed, fleets));
        }
        let mut object_count = 0;
        let fleets = self.transients.decoded.values().flat_map(|(_, fleets)| fleets);
        let shown = fleets.filter(|fleet| !has_private_model(fleet, session)).take_while(|fleet| {
            object_count += fleet.objects.len();
            object_count <= MAX_SHOWN_OBJECTS
        });
        session.set_peer_fleets(shown.cloned().collect());
    }
}

/// A fleet that equals an `old` one keeps its `Arc`, so that motion out of view does not make a window draw again.
fn decode_fleets(signed: &SignedFleets, old: &[Arc<Fleet>]) -> Vec<Arc<Fleet>> {
    let keep_old = |fleet: Fleet| old.iter().find(|old| ***old == fleet).cloned().unwrap_or_else(|| Arc::new(fleet));
    signed.fleets.iter().filter_map(CodedFleet::to_fleet).map(keep_old).collect()
}

/// Also true if the model's layer has been removed.
fn has_private_model(fleet: &Fleet, session: &Session) -> bool {
    let document = session.document();
    matches!(fleet.shape, FleetShape::Model(id) if document.layer(id).is_none() || document.is_private(Target::Layer(id)))
}
