//! The methods that a script can call. Each takes its parameters as a struct, and runs on the script's own thread.
//!
//! To add one, list it in [`METHODS`] and describe it in `docs/json-rpc.md`. A test compares the two.

pub mod analysis;
mod camera;
pub mod editing;
pub mod features;
mod files;
mod fleets;
mod general;
pub mod ground;
mod new_entries;
mod overrides;
mod pictures;
mod reading;
mod sharing;

pub use camera::camera_to_json;
pub use fleets::{FleetUpdates, OwnFleets};
use serde_json::Value;
pub use sharing::people_to_json;

use crate::error::RpcResult;
use crate::rpc::parse_params;
use crate::script::Script;

/// This is raised only by a change that would break a script. New methods, parameters and fields do not raise it.
pub const INTERFACE_VERSION: u32 = 1;

type RunMethod = fn(&mut Script, Value) -> RpcResult;

macro_rules! methods {
    ($($name:literal => $function:path,)*) => {
        &[$(($name, |script, params| $function(script, parse_params(params)?))),*]
    };
}

pub const METHODS: &[(&str, RunMethod)] = methods![
    "hello" => general::hello,
    "status" => general::status,
    "wait" => general::wait,
    "subscribe" => general::subscribe,
    "open" => files::open,
    "save" => files::save,
    "get" => reading::get,
    "keys" => reading::keys,
    "layers" => reading::layers,
    "set" => editing::set,
    "edit" => editing::edit,
    "undo" => editing::undo,
    "redo" => editing::redo,
    "camera.get" => camera::get,
    "camera.set" => camera::set,
    "camera.fit" => camera::fit,
    "heights" => ground::heights,
    "transform" => ground::transform,
    "features" => features::features,
    "render" => pictures::render,
    "analyze" => analysis::analyze,
    "fleet.create" => fleets::create,
    "fleet.move" => fleets::move_objects,
    "fleet.remove" => fleets::remove,
    "sharing.share" => sharing::share,
    "sharing.join" => sharing::join,
    "sharing.leave" => sharing::leave,
    "sharing.status" => sharing::status,
    "sharing.configure" => sharing::configure,
    "sharing.lock" => sharing::lock,
    "sharing.unlock" => sharing::unlock,
    "sharing.wait" => sharing::wait,
    "sharing.wait_for_copy" => sharing::wait_for_copy,
    "overrides.get" => overrides::get,
    "overrides.set" => overrides::set,
    "overrides.clear" => overrides::clear,
    "overrides.share" => overrides::share,
];
