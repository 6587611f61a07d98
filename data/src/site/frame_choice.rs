//! Chooses the frame that a site is built in.
//!
//! A document's points and camera poses are in its frame, so changing the frame edits the document. Only a user's edit
//! may change the frame. A file that fails or changes on one machine must not.

use escarp_core::LayerId;

use super::{LoadRequest, OpenLayer};
use crate::kinds::may_be_dem;
use crate::source::ProjectedRaster;
use crate::space::LocalFrame;

/// What a frame was derived from.
#[derive(Clone, Copy, PartialEq)]
pub enum FrameOrigin {
    Dem(LayerId),
    FlatTerrain,
    /// The frame comes from the document, and matches no open layer.
    Unknown,
}

/// The frames that a site could have.
pub struct FrameChoice {
    /// The document's frame.
    current: Option<(LocalFrame, FrameOrigin)>,
    /// The frame of the preferred DEM. A DEM whose frame is already the document's is preferred over all others.
    preferred_dem_frame: Option<(LocalFrame, FrameOrigin)>,
    may_choose: bool,
}

impl FrameChoice {
    /// A DEM from which no frame can be derived is marked as failed.
    pub fn new(layers: &mut [OpenLayer], request: LoadRequest) -> Self {
        let dem_frames = dem_frames(layers);
        let current = request.document.frame.as_ref().map(LocalFrame::from).map(|frame| {
            let previous = request.previous_site().filter(|site| site.frame == frame);
            let dem_origin = dem_frames.iter().find(|(dem_frame, _)| *dem_frame == frame).map(|(_, origin)| *origin);
            (frame, dem_origin.or(previous.map(|site| site.frame_origin)).unwrap_or(FrameOrigin::Unknown))
        });
        let best_of_dems = dem_frames.into_iter().min_by_key(|candidate| Some(candidate) != current.as_ref());
        Self { current, preferred_dem_frame: best_of_dems, may_choose: request.may_choose_frame }
    }

    /// The document's frame, if the site has to be built in it.
    pub fn required(&self, layers: &[OpenLayer]) -> Option<&(LocalFrame, FrameOrigin)> {
        let mut failed = layers.iter().filter(|open_layer| open_layer.failure().is_some());
        self.current.as_ref().filter(|(_, origin)| match origin {
            _ if !self.may_choose => true,
            FrameOrigin::Dem(id) => failed.any(|open_layer| open_layer.layer.id == *id),
            FrameOrigin::FlatTerrain => false,
            FrameOrigin::Unknown => failed.any(|open_layer| may_be_dem(open_layer.entry())),
        })
    }

    /// The frame to project the DEMs into. `None` if there is no DEM, and the frame may be chosen.
    pub fn for_dems(&self, layers: &[OpenLayer]) -> Option<(LocalFrame, FrameOrigin)> {
        self.required(layers).or(self.preferred_dem_frame.as_ref()).cloned()
    }
}

/// The frame of each DEM, in order of preference: visible DEMs first, then the widest, then the finest, then by path.
fn dem_frames(layers: &mut [OpenLayer]) -> Vec<(LocalFrame, FrameOrigin)> {
    let candidate = |open_layer: &mut OpenLayer| {
        let dem = open_layer.dem().filter(|_| open_layer.aside.is_none())?.main().clone();
        let frame = open_layer.ok_or_fail(LocalFrame::for_dem(&dem))?;
        let extent = open_layer.ok_or_fail(ProjectedRaster::new(dem, &frame))?.extent().grown(frame.cell_m / 2.0);
        let negated_width = -extent.size().max_element().round() as i64;
        let rank = (!open_layer.layer.visible, negated_width, frame.cell_m.to_bits(), open_layer.layer.path.clone());
        Some((rank, (frame, FrameOrigin::Dem(open_layer.layer.id))))
    };
    let mut candidates: Vec<_> = layers.iter_mut().filter_map(candidate).collect();
    candidates.sort_by(|(rank, _), (other_rank, _)| rank.cmp(other_rank));
    candidates.into_iter().map(|(_, candidate)| candidate).collect()
}
