//! Decides what each frame of a site draws. This crate needs no graphics device, and reads no files itself.
//!
//! ```text
//! SiteContent + Document + ViewState → FrameRequest → Planner → FramePlan → Backend
//! ```
//!
//! The [`Planner`] pages tiles in, selects and meshes terrain blocks for a [`Viewpoint`], and selects the lines, labels
//! and objects. It gives a [`Backend`] the texels of new tiles as [`TileUpdates`], and each frame as a [`FramePlan`].
//! A [`FrameRenderer`] joins the two, and a [`TiledRender`] drives one to make an image of any size.
//!
//! [`light`], [`materials`] and [`uniforms`] hold the constants, textures and settings that every backend shades with.

mod backend;
#[cfg(not(without_compat))]
mod compat;
mod error;
mod frame_plan;
mod frame_renderer;
mod frame_request;
mod frame_threads;
pub mod light;
pub mod materials;
mod planner;
mod quality;
mod residency;
mod terrain;
#[cfg(test)]
mod testing;
mod tiled_render;
pub mod uniforms;
mod vectors;
mod viewpoint;

pub use backend::{
    AddedTile, Backend, BackendLimits, BeginOutcome, FrameOptions, FrameStep, MemoryBudget, PassTimes, PendingPixels,
    SubmitMode, TargetId, TargetKind, TileUpdates,
};
pub use error::RenderError;
pub use frame_plan::{
    FramePlan, LightKey, LightPlan, ObjectBatch, ObjectInstance, ObjectPlan, ObjectShading, ObjectsKey, PlannedBlock,
    PlannedLabel, SurfelInputs, TerrainPlan, affine_rows,
};
pub use frame_renderer::FrameRenderer;
pub use frame_request::FrameRequest;
pub use frame_threads::on_frame_threads;
pub use planner::{Planner, Stats};
pub use quality::{Quality, QualityCuts};
pub use terrain::{BLOCK_SAMPLES, BlockHeights, SkirtQuad};
pub use tiled_render::{ImageBand, RenderedImage, TiledOptions, TiledRender};
pub use vectors::{LabelLayout, PickTarget, PlacedGroup, Stroke};
pub use viewpoint::{DepthRange, NEAR_M, PixelRegion, ViewRay, Viewpoint};
