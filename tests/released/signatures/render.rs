//! The items of `escarp_render` in release 0.1.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::time::Duration;

use escarp_data::Error;
use escarp_data::paging::{Received, Wake};
use escarp_data::pyramid::Progress;
use escarp_data::scene::{Camera, ItemId, LayerId, Scene, View};
use escarp_data::site::Site;
use escarp_data::space::Rect;
use escarp_render::Error as RenderError;
use escarp_render::{
    Band, Canvas, Finish, Gpu, Lettering, Pace, PassTimes, Piece, Quality, Renderer, Shot, Sitting, Spared, Stats,
    Still, Task, Thing, Viewpoint,
};
use glam::{DAffine3, DMat4, DVec2, DVec3, IVec2, UVec2};
use wgpu::{Adapter, AdapterInfo, Device, DeviceDescriptor, InstanceDescriptor, Queue, TextureView};

const _: fn(&Band) -> &Vec<[u8; 4]> = |value| &value.colors;
const _: fn(&Band) -> &Vec<f32> = |value| &value.depths;
implements!(Band: Send, Sync);

const _: fn(&Canvas) -> &UVec2 = |value| &value.size;
const _: fn(&Canvas) -> &TextureView = |value| &value.picture;
const _: fn(&Canvas) -> &Option<TextureView> = |value| &value.label_sheet;
const _: fn(&Gpu, UVec2) -> Canvas = Canvas::new;
const _: fn(&Gpu, UVec2, u32) -> Canvas = Canvas::reduced;
fn canvas_read_picture(this: &Canvas, gpu: &Gpu) -> impl FnOnce() -> Result<Vec<[u8; 3]>, RenderError> + Send + use<> {
    Canvas::read_picture(this, gpu)
}
const _: fn(&Canvas, &Gpu) -> Result<Vec<f32>, RenderError> = Canvas::read_depths;
implements!(Canvas: Send, Sync);

const _: fn(Error) -> RenderError = RenderError::Data;
const _: fn(String) -> RenderError = RenderError::NoAdapter;
const _: fn(String) -> RenderError = RenderError::Device;
variants!(RenderError: Data(..), NoAdapter(..), Device(..), OverBudget, TooManyObjects);
implements!(RenderError: Debug, Display, std::error::Error, From<Error>, Send, Sync);

const _: fn(u32, u32, bool, bool) -> Finish =
    |samples, tile_px, has_clear_sky, has_depths| Finish { samples, tile_px, has_clear_sky, has_depths };
const _: u32 = Finish::MOST_SAMPLES;
implements!(Finish: Clone, Copy, Default, Send, Sync);

const _: fn(&Gpu) -> &Device = |value| &value.device;
const _: fn(&Gpu) -> &Queue = |value| &value.queue;
const _: fn(&Gpu) -> &AdapterInfo = |value| &value.adapter;
const _: fn(Device, Queue, AdapterInfo) -> Gpu = Gpu::new;
const _: fn(&Gpu) -> Option<RenderError> = Gpu::fault;
const _: fn() -> Result<Gpu, RenderError> = Gpu::headless;
const _: fn() -> InstanceDescriptor = Gpu::instance_descriptor;
const _: fn(&Adapter) -> DeviceDescriptor<'static> = Gpu::requirements;
const _: fn(&Gpu) -> bool = Gpu::is_software;
const _: fn(&Gpu) -> Result<(), RenderError> = Gpu::finish;
implements!(Gpu: Clone, Send, Sync);

const _: fn(&Lettering, &Lettering, f64) -> Lettering = Lettering::toward;
implements!(Lettering: Clone, Default, Send, Sync);

variants!(Pace: AtOnce, InSlices);
implements!(Pace: Clone, Copy, Debug, PartialEq, Send, Sync);

const _: fn(PassTimes) -> BTreeMap<&'static str, Vec<Duration>> = |value| value;

const _: fn(IVec2, UVec2) -> Piece = |corner, size| Piece { corner, size };
const _: fn(Piece) -> Rect = Piece::rect;
implements!(Piece: Clone, Copy, Debug, PartialEq, Send, Sync);

const _: fn(f64, u32, u32, u32, u32, u32, Spared) -> Quality =
    |error_px, samples, pixel_size, taps, light_stride, rays_per_tile, spared| Quality {
        error_px,
        samples,
        pixel_size,
        taps,
        light_stride,
        rays_per_tile,
        spared,
    };
const _: u32 = Quality::SETTLING_FRAMES;
const _: u32 = Quality::FULL_SAMPLES;
const _: fn(&View) -> Quality = Quality::full;
implements!(Quality: Clone, Copy, Debug, PartialEq, Send, Sync);

const _: fn(&Renderer) -> &Gpu = |value| &value.gpu;
const _: fn(&Renderer) -> &Stats = |value| &value.stats;
const _: fn(&Renderer) -> &Option<PassTimes> = |value| &value.pass_times;
const _: fn(&Renderer, &Site, &Viewpoint, DVec2) -> Option<DVec3> = Renderer::pick;
const _: fn(&Renderer, &Site, &Viewpoint, DVec2) -> Option<(DVec3, Thing)> = Renderer::pick_object;
const _: fn(&Renderer, &Site, &Viewpoint, DVec2, UVec2) -> Option<Thing> = Renderer::pick_thing;
const _: fn(&Renderer, &Viewpoint, DVec3) -> bool = Renderer::is_walled;
const _: fn(&Renderer, LayerId, usize) -> Option<DAffine3> = Renderer::stance;
const _: fn(&Renderer, &Site, DVec2) -> Option<f64> = Renderer::height;
const _: fn(Gpu, &View, Wake) -> Renderer = Renderer::new;
const _: fn(&mut Renderer, Duration) -> Received = Renderer::receive;
const _: fn(&mut Renderer, usize, Duration) -> Received = Renderer::receive_up_to;
const _: fn(&mut Renderer) -> bool = Renderer::forgive_failures;
fn renderer_select(this: &mut Renderer, shot: &Shot<'_>) {
    Renderer::select(this, shot)
}
fn renderer_draw(this: &mut Renderer, shot: &Shot<'_>, canvas: &Canvas, sample: u32) {
    Renderer::draw(this, shot, canvas, sample)
}
fn renderer_settle(this: &mut Renderer, shot: &Shot<'_>, canvas: &Canvas) {
    Renderer::settle(this, shot, canvas)
}
const _: fn(&Renderer) -> bool = Renderer::is_compiling;
const _: fn(&Renderer) -> UVec2 = Renderer::drawn_size;
const _: fn(&Renderer) -> &[Rect] = Renderer::label_rects;
const _: fn(&mut Renderer, Option<Duration>) -> bool = Renderer::proceed;
fn renderer_begin(this: &mut Renderer, shot: &Shot<'_>, canvas: &Canvas, task: Task, pace: Pace) -> bool {
    Renderer::begin(this, shot, canvas, task, pace)
}
implements!(Renderer: Send);

const _: fn(&'static Site, &'static Scene, Viewpoint, Quality, Option<DVec3>, bool) -> Shot<'static> =
    |site, scene, viewpoint, quality, velocity, shows_overlay| Shot {
        site,
        scene,
        viewpoint,
        quality,
        velocity,
        shows_overlay,
    };
fn shot_is_natural(this: &Shot<'_>) -> bool {
    Shot::is_natural(this)
}
implements!(Shot<'static>: Clone, Copy, Send, Sync);

const _: fn(&'static mut Renderer, &'static Site, &'static Scene, Finish, &'static Progress) -> Sitting<'static> =
    |renderer, site, scene, finish, progress| Sitting { renderer, site, scene, finish, progress };
fn sitting_letter<'a>(this: &mut Sitting<'a>, viewpoint: Viewpoint) -> Result<Lettering, RenderError> {
    Sitting::letter(this, viewpoint)
}
fn sitting_light<'a>(this: &mut Sitting<'a>, viewpoint: Viewpoint, follows: bool) -> Result<(), RenderError> {
    Sitting::light(this, viewpoint, follows)
}
fn sitting_draw<'a, E: From<RenderError>>(
    this: &mut Sitting<'a>,
    viewpoint: Viewpoint,
    lettering: &Lettering,
    take: impl FnMut(Band) -> Result<(), E>,
) -> Result<(), E> {
    Sitting::draw(this, viewpoint, lettering, take)
}
implements!(Sitting<'static>: Send);

const _: fn(bool, bool, bool, u8, u8) -> Spared = |surfels,
                                                   detail_textures,
                                                   object_shadows,
                                                   object_halvings,
                                                   crowded_lines| {
    Spared { surfels, detail_textures, object_shadows, object_halvings, crowded_lines }
};
implements!(Spared: Clone, Copy, Debug, Default, PartialEq, Send, Sync);

const _: fn(usize, usize, usize, usize, bool, bool, usize, usize, usize, usize, usize, Duration) -> Stats =
    |blocks,
     triangles,
     strokes,
     object_triangles,
     has_objects,
     lacks_objects,
     resident_tiles,
     missing_tiles,
     refused_tiles,
     used_bytes,
     budget_bytes,
     selection_time| Stats {
        blocks,
        triangles,
        strokes,
        object_triangles,
        has_objects,
        lacks_objects,
        resident_tiles,
        missing_tiles,
        refused_tiles,
        used_bytes,
        budget_bytes,
        selection_time,
    };
implements!(Stats: Clone, Copy, Debug, Default, Send, Sync);

const _: fn(&Still) -> &Viewpoint = |value| &value.viewpoint;
const _: fn(&Still) -> &Vec<[u8; 3]> = |value| &value.colors;
const _: fn(&mut Renderer, &Site, &Scene, Viewpoint) -> Result<Still, RenderError> = Still::render;
const _: fn(&Still, UVec2) -> DVec3 = Still::position;
implements!(Still: Send, Sync);

const _: fn(u32) -> Task = Task::Sample;
variants!(Task: Sample(..), Spread, Settle);
implements!(Task: Clone, Copy, Debug, PartialEq, Send, Sync);

const _: fn(LayerId, u32) -> Thing = |layer, row| Thing::Feature { layer, row };
const _: fn(LayerId, usize) -> Thing = |layer, copy| Thing::Model { layer, copy };
const _: fn(ItemId) -> Thing = Thing::Item;
variants!(Thing: Feature { .. }, Model { .. }, Item(..));
implements!(Thing: Clone, Copy, Debug, PartialEq, Send, Sync);

const _: fn(&Viewpoint) -> &Camera = |value| &value.camera;
const _: fn(&Viewpoint) -> &UVec2 = |value| &value.size;
const _: fn(&Viewpoint) -> &Piece = |value| &value.piece;
const _: fn(&Viewpoint) -> &f64 = |value| &value.focal_px;
const _: fn(&Viewpoint) -> &f64 = |value| &value.exaggeration;
const _: fn(&Viewpoint) -> &f64 = |value| &value.bend;
const _: fn(&Viewpoint) -> &Option<f64> = |value| &value.plan_m;
const _: fn(Camera, &View, UVec2) -> Viewpoint = Viewpoint::new;
const _: fn(Viewpoint, Camera) -> Viewpoint = Viewpoint::with_camera;
const _: fn(Viewpoint, u32) -> Viewpoint = Viewpoint::reduced;
const _: fn(Viewpoint) -> Viewpoint = Viewpoint::whole;
const _: fn(Viewpoint, f64, f64) -> [Viewpoint; 2] = Viewpoint::eyes;
const _: fn(Viewpoint, DVec3) -> Viewpoint = Viewpoint::looking_at;
const _: fn(Viewpoint, DVec3, DVec3) -> Viewpoint = Viewpoint::holding;
const _: fn(&Viewpoint, DVec3) -> DVec3 = Viewpoint::relative;
const _: fn(&Viewpoint, DVec3) -> DVec3 = Viewpoint::in_scene;
const _: fn(&Viewpoint, DVec2) -> DVec3 = Viewpoint::ray;
const _: fn(&Viewpoint, DVec3) -> DVec3 = Viewpoint::in_view;
const _: fn(&Viewpoint, DVec3) -> DVec2 = Viewpoint::pixel;
const _: fn(f32) -> f64 = Viewpoint::distance_m;
const _: fn(&Viewpoint, UVec2, f32) -> DVec3 = Viewpoint::position;
const _: fn(&Viewpoint, DVec2) -> DMat4 = Viewpoint::clip_from_relative;
implements!(Viewpoint: Clone, Copy, Debug, PartialEq, Send, Sync);
