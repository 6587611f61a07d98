//! The items of `escarp_data::site` in release 0.1.

use std::sync::Arc;

use escarp_data::objects::{Bounds3, Group};
use escarp_data::pyramid::{Bounds, Cache, HeightTile, ImageTile, Pyramid, TileSource};
use escarp_data::scene::{Layer, LayerId, Placement, Role, Scene};
use escarp_data::site::{Aside, Heights, OpenLayer, Opened, Site, SitedModel};
use escarp_data::source::{Findings, Model, Mosaic, Source, VoidHint};
use escarp_data::space::{Frame, Grid, MapCoords, Rect};
use escarp_data::vector::{PaintPyramid, Sketch, VectorLayer};
use escarp_data::{Error, Result};
use glam::{DAffine3, DVec2, UVec2};

const _: fn(LayerId) -> Aside = Aside::Behind;
variants!(Aside: Unplaced, Behind(..));
implements!(Aside: Clone, Copy, PartialEq, Send, Sync);

variants!(Heights: Measured, Uncalibrated, Absent);
implements!(Heights: Clone, Copy, PartialEq, Send, Sync);

const _: fn(&OpenLayer) -> &Layer = |value| &value.layer;
const _: fn(&OpenLayer) -> &Result<Source> = |value| &value.source;
const _: fn(&OpenLayer) -> &Findings = |value| &value.findings;
const _: fn(&OpenLayer) -> &Option<Aside> = |value| &value.aside;
const _: fn(&OpenLayer) -> Option<Role> = OpenLayer::role;
const _: fn(&OpenLayer) -> Option<&Arc<Mosaic>> = OpenLayer::mosaic;
const _: fn(&OpenLayer) -> bool = OpenLayer::is_outdated;
const _: fn(&OpenLayer) -> Option<VoidHint> = OpenLayer::void_hint;
const _: fn(&OpenLayer) -> Option<&str> = OpenLayer::attribution;
implements!(OpenLayer: Send, Sync);

const _: fn(&Opened) -> &Vec<OpenLayer> = |value| &value.layers;
const _: fn(&Opened) -> &Option<Arc<Site>> = |value| &value.site;
const _: fn(&Scene, &Cache, &Opened) -> Opened = Opened::new;
const _: fn(&Scene, &Cache, &Opened) -> (Opened, Option<Bounds>) = Opened::surveyed;
const _: fn(&Opened, &Scene) -> bool = Opened::is_current;
const _: fn(&Opened, LayerId) -> Option<&OpenLayer> = Opened::layer;
const _: fn(&Opened, &Layer) -> Option<Rect> = Opened::extent_of;
fn opened_errors(this: &Opened) -> impl Iterator<Item = &Error> {
    Opened::errors(this)
}
const _: fn(&Opened, &OpenLayer) -> Vec<String> = Opened::warnings;
const _: fn(&Opened) -> Vec<&str> = Opened::attributions;
const _: fn(&Opened) -> String = Opened::credits;
implements!(Opened: Default, Send, Sync);

const _: fn(&Site) -> &Frame = |value| &value.frame;
const _: fn(&Site) -> &Grid = |value| &value.grid;
const _: fn(&Site) -> &Heights = |value| &value.heights_are;
const _: fn(&Site) -> &MapCoords = |value| &value.coords;
const _: fn(&Site) -> &Arc<Pyramid<HeightTile>> = |value| &value.heights;
const _: fn(&Site) -> &Option<Arc<Pyramid<ImageTile>>> = |value| &value.imagery;
const _: fn(&Site) -> &Option<Arc<PaintPyramid>> = |value| &value.water;
const _: fn(&Site) -> &Option<Arc<PaintPyramid>> = |value| &value.paint;
const _: fn(&Site) -> &Vec<[DVec2; 2]> = |value| &value.edge;
const _: fn(&Site) -> &Vec<VectorLayer> = |value| &value.vectors;
const _: fn(&Site) -> &Vec<SitedModel> = |value| &value.models;
const _: fn(&Site) -> &Sketch = |value| &value.sketch;
const _: fn(&Site) -> &f64 = |value| &value.pixel_scale;
const _: fn(&Site) -> Option<&MapCoords> = Site::degrees;
const _: fn(&Site, DVec2) -> f64 = Site::north_at;
const _: fn(&Site, DVec2) -> f64 = Site::north_near;
const _: fn(&Site, DVec2, DVec2) -> f64 = Site::bearing;
const _: fn(&Site, DVec2) -> String = Site::address;
const _: fn(&Site, &str, f64) -> std::result::Result<DVec2, String> = Site::locate;
const _: fn(&Site) -> Result<(UVec2, Vec<[u8; 4]>)> = Site::thumbnail;
const _: fn(&Site) -> Option<String> = Site::caveat;
const _: fn(&Site) -> Rect = Site::extent;
const _: fn(&Site) -> Vec<Arc<dyn TileSource>> = Site::raster_pyramids;
const _: fn(&Site) -> Vec<Arc<dyn TileSource>> = Site::pyramids;
const _: fn(&Site, LayerId) -> Option<&VectorLayer> = Site::vector_layer;
const _: fn(&Site, LayerId) -> Option<&SitedModel> = Site::model;
const _: fn(&Site) -> f64 = Site::height_step_m;
const _: fn(&Site, DVec2) -> Result<Option<f64>> = Site::probe;
const _: fn(&Site, DVec2) -> Result<Option<(f64, bool)>> = Site::sounding;
const _: fn(&Site) -> Result<Bounds> = Site::survey;
const _: fn(&Site) -> Result<()> = Site::prepare;
const _: fn(&Site) -> Option<f32> = Site::preparation;
const _: fn(&Site, Option<&Site>) = Site::cancel_preparation;
implements!(Site: Clone, Send, Sync);

const _: fn(&SitedModel) -> &LayerId = |value| &value.layer;
const _: fn(&SitedModel) -> &Arc<Model> = |value| &value.model;
const _: fn(&SitedModel) -> &Arc<Group> = |value| &value.group;
const _: fn(&SitedModel) -> &Bounds3 = |value| &value.bounds;
const _: fn(&SitedModel) -> &Option<DAffine3> = |value| &value.own_place;
const _: fn(&SitedModel) -> &Vec<String> = |value| &value.hidden_layers;
const _: fn(&SitedModel, &Layer, &Site) -> Vec<Placement> = SitedModel::placements;
fn sited_model_stances(
    this: &SitedModel,
    layer: &Layer,
    site: &Site,
    ground: impl FnMut(DVec2) -> Option<f64>,
) -> Vec<Option<DAffine3>> {
    SitedModel::stances(this, layer, site, ground)
}
fn sited_model_stance(
    this: &SitedModel,
    placement: Placement,
    site: &Site,
    ground: impl FnMut(DVec2) -> Option<f64>,
) -> Option<DAffine3> {
    SitedModel::stance(this, placement, site, ground)
}
implements!(SitedModel: Clone, Send, Sync);
