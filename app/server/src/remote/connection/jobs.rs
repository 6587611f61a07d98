//! A connection's work on the blocking threads: applying its switches, making its legend, and answering its queries.
//!
//! There is at most one job of each kind, and the newest request waits for it. So however fast a page asks, its work
//! does not pile up.

use std::sync::Arc;

use escarp_core::{Error, Progress};

use super::{Closing, PageConnection};
use crate::remote::RemoteState;
use crate::remote::messages::{CloseCause, PageMessage, PlaceAnswer, ServerMessage};
use crate::remote::queries::{PickedPlace, identify, measure};
use crate::remote::render_thread::ClientCommand;
use crate::remote::scene_summary::SceneSummary;
use crate::remote::visible_scene::VisibleScene;

pub enum FinishedJob {
    Loaded(Result<Arc<VisibleScene>, Error>),
    /// The number of the variant that a legend is for, and the legend.
    Described(Result<(u32, ServerMessage), Error>),
    Answered(ServerMessage),
}

impl PageConnection<'_> {
    /// A job keeps the visit, so that a page which leaves and returns cannot have more jobs than the limit allows.
    fn spawn_job(&mut self, job: impl FnOnce(&RemoteState, &Progress) -> FinishedJob + Send + 'static) {
        let remote = self.remote.clone();
        let progress = self.progress.clone();
        let visit = self.visit.clone();
        self.jobs.spawn_blocking(move || {
            let _visit = visit;
            job(&remote, &progress)
        });
    }

    pub fn start_jobs(&mut self) {
        let Some(request) = &self.request else { return };
        if self.is_scene_outdated && !self.is_loading {
            let hidden = request.hidden.clone();
            self.is_scene_outdated = false;
            self.is_loading = true;
            self.spawn_job(move |remote, progress| {
                FinishedJob::Loaded(remote.current_variants().showing(&hidden, progress))
            });
        } else if let Some(scene) = self.scene.as_ref().filter(|_| !self.is_loading)
            && self.describing.is_none()
            && self.described_number != Some(scene.number)
        {
            let hidden = request.hidden.clone();
            let progress = self.describing.insert(Arc::default()).clone();
            self.spawn_job(move |remote, _| FinishedJob::Described(describe(remote, &hidden, &progress)));
        }
        if self.running_query.is_none() && self.scene.is_some() {
            self.start_query();
        }
    }

    fn start_query(&mut self) {
        let Some((query, wanted)) = self.waiting_query.take().and_then(|query| Some((query, self.wanted_view()?)))
        else {
            return;
        };
        match query {
            PageMessage::Identify { serial, pixel } => {
                self.running_query = Some(serial);
                self.client.send(ClientCommand::Pick(wanted, pixel));
            }
            PageMessage::Measure { serial, points } => {
                self.running_query = Some(serial);
                self.spawn_job(move |remote, progress| {
                    let answer = measure(&wanted.scene, serial, points, progress)
                        .inspect_err(|error| remote.server.report(error.clone()));
                    let remarks = vec!["the server could not read the terrain there".into()];
                    let failure = ServerMessage::Distance { serial, line: Vec::new(), figures: Vec::new(), remarks };
                    FinishedJob::Answered(answer.unwrap_or(failure))
                });
            }
            PageMessage::View(_) | PageMessage::Ack => {}
        }
    }

    pub fn identify_place(&mut self, scene: Arc<VisibleScene>, picked: PickedPlace) {
        let serial = self.running_query.unwrap_or_default();
        self.spawn_job(move |remote, progress| {
            let answer =
                identify(&scene, serial, picked, progress).inspect_err(|error| remote.server.report(error.clone()));
            let position = vec![("Problem".into(), "The server could not read the data there".into())];
            let failure = PlaceAnswer { serial, point: picked.point, position, ..PlaceAnswer::default() };
            FinishedJob::Answered(answer.unwrap_or(ServerMessage::Place(failure)))
        });
    }

    pub async fn finish_job(&mut self, job: FinishedJob) -> Result<(), Closing> {
        let current_number = self.scene.as_ref().map(|scene| scene.number);
        match job {
            FinishedJob::Loaded(scene) => {
                self.is_loading = false;
                let scene = scene.inspect_err(|error| self.remote.server.report(error.clone()));
                let scene = scene.map_err(|_| (CloseCause::NoScene, "the served scene has nothing to show"))?;
                let previous = self.scene.replace(scene.clone());
                self.show();
                if previous.is_none_or(|previous| !Arc::ptr_eq(&previous.served, &scene.served)) {
                    let size = self.request.clone().unwrap_or_default().size;
                    self.send_text(&ServerMessage::Scene(SceneSummary::new(&scene, size).into())).await?;
                }
            }
            FinishedJob::Described(described) => {
                self.describing = None;
                match described {
                    Ok((number, legend)) => {
                        // The analyses have given the scene a newer variant.
                        self.is_scene_outdated |= Some(number) != current_number;
                        self.described_number = Some(number);
                        self.send_text(&legend).await?;
                    }
                    Err(Error::Cancelled) => {}
                    Err(error) => {
                        self.remote.server.report(error);
                        self.described_number = current_number;
                        self.is_scene_outdated = true;
                    }
                }
            }
            FinishedJob::Answered(answer) => {
                self.running_query = None;
                self.send_text(&answer).await?;
            }
        }
        Ok(())
    }
}

/// Waits for the analyses and the vector layers. Returns the number of the complete variant, and its legend.
fn describe(remote: &RemoteState, hidden: &[String], progress: &Progress) -> Result<(u32, ServerMessage), Error> {
    let variants = remote.current_variants();
    variants.analyse(progress, |error| remote.server.report(error))?;
    let scene = variants.showing(hidden, progress)?;
    Ok((scene.number, scene.legend(progress)?))
}
