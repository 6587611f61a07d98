//! How a screen finds the coordinator's order, and gives the orders while it is the coordinator.

use std::sync::Arc;
use std::time::Instant;

use escarp_engine::wall::{WallCamera, WallLabel};
use escarp_plan::Backend;

use super::{CurrentOrder, WallDisplay};
use crate::wall::coordinator::{FrameSequence, WallLabels, WantedFrame};
use crate::wall::election::HeardTerm;
use crate::wall::mailbox::{HeardMessage, screens_of};
use crate::wall::messages::{SentCamera, WallMessage, WallOrder};
use crate::wall::{HEARTBEAT_INTERVAL, MAX_SILENCE, WallMailbox};

pub(super) struct Coordinator {
    frames: FrameSequence,
    labels: WallLabels,
    /// The last order, and when it was sent.
    sent: Option<(WallOrder, Instant)>,
    sent_labels: Option<Arc<[WallLabel]>>,
}

fn order_in(heard: &HeardMessage) -> Option<WallOrder> {
    if let WallMessage::Order(order) = heard.message { Some(order) } else { None }
}

impl<B: Backend> WallDisplay<B> {
    /// Finds the coordinator, and takes its order if that is another screen.
    pub(super) fn read_order(&mut self) {
        let node = &self.peer.node;
        let messages = WallMailbox::of_own_wall(node);
        let orders = || {
            messages
                .iter()
                .filter(|heard| heard.signed.screen != node.id())
                .filter_map(|heard| Some((heard, order_in(heard)?)))
        };
        let to_term = |(heard, order): (&Arc<HeardMessage>, WallOrder)| HeardTerm {
            screen: heard.signed.screen,
            term: order.term,
            heard_at: heard.heard_at,
        };
        let screens: Vec<_> = screens_of(&node.roster.lock(), &self.options.name).collect();
        if self.scenes.newest().is_none() {
            // A screen with nothing to draw cannot give orders.
            self.election = super::Election::new(node.id(), Instant::now());
            self.coordinator = None;
            return;
        }
        let coordinator =
            self.election.coordinator(&orders().map(to_term).collect::<Vec<_>>(), &screens, Instant::now());
        if let Some((heard, order)) = orders().find(|(heard, _)| Some(heard.signed.screen) == coordinator) {
            self.current = Some(CurrentOrder { coordinator: heard.signed.screen, order });
            self.coordinator = None;
        }
    }

    /// If this screen is the coordinator: shows the frame that every screen has drawn, and orders the next.
    pub(super) fn coordinate(&mut self) {
        let (shape, own_report, now) = (self.shape(), self.own_report(), Instant::now());
        let Some((term, (edit_count, scene))) = self.election.own_term.zip(self.scenes.newest()) else { return };
        let node = &self.peer.node;
        let Coordinator { frames, labels, sent, sent_labels } = self.coordinator.get_or_insert_with(|| {
            let shown_labels = self.view.begun().map(|(frame, _)| frame.labels.clone()).unwrap_or_default();
            Coordinator {
                frames: FrameSequence::new(self.begun.map(|(frame, _)| frame), now),
                labels: WallLabels::new(shown_labels, &scene.machine, self.wake.clone()),
                sent: None,
                sent_labels: None,
            }
        });
        let followed = self.follower.camera.and_then(SentCamera::new);
        let opening = || SentCamera::new(WallCamera::of(&scene.view)?);
        let Some(camera) = followed.or(frames.frame.map(|frame| frame.camera)).or_else(opening) else { return };

        // A report to an earlier coordinator says as much about its screen.
        let report_in = |heard: Arc<HeardMessage>| match heard.message {
            WallMessage::Report(_, report)
                if heard.signed.screen != node.id() && heard.heard_at.elapsed() < MAX_SILENCE =>
            {
                Some((heard.signed.screen, report))
            }
            _ => None,
        };
        let others = WallMailbox::of_own_wall(node).into_iter().filter_map(report_in);
        let reports: Vec<_> = others.chain(own_report.map(|report| (node.id(), report))).collect();
        let has_new_labels = sent_labels.as_ref().is_some_and(|sent| *sent != labels.placed);
        let wanted = WantedFrame { camera, edit_count, has_new_labels, lacks_labels: !labels.is_complete };
        let is_new = frames.update(wanted, &reports, now);
        let Some(frame) = frames.frame else { return };
        labels.update(&frame, is_new, scene, shape.wall_size);

        if sent_labels.as_ref().is_none_or(|sent| is_new && *sent != labels.placed) {
            WallMailbox::send(node, WallMessage::Labels(labels.placed.to_vec()));
            *sent_labels = Some(labels.placed.clone());
        }
        let order = WallOrder { term, shown: frames.shown, frame, shape };
        if sent.is_none_or(|(old, sent_at)| old != order || sent_at.elapsed() > HEARTBEAT_INTERVAL) {
            WallMailbox::send(node, WallMessage::Order(order));
            *sent = Some((order, Instant::now()));
        }
        self.current = Some(CurrentOrder { coordinator: node.id(), order });
    }
}
