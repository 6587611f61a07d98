//! `escarp script`: a scene with no window, which scripts control. It is shared only if a script asks for that.

use anyhow::Result;
use escarp_data::pyramid::Cache;
use escarp_engine::{OpenedProject, Session};
use escarp_script::ScriptServer;
use serde_json::json;

use super::camera::CameraArgs;
use super::inputs::InputArgs;
use super::peer_args::PeerArgs;
use super::windowless::WindowlessScene;
use super::{print, progress_bar};
use crate::scripting::{end_with_standard_input, script_options};
use crate::sharing::split_invitations;
use crate::user_data::UserData;

#[derive(clap::Args)]
pub struct ScriptArgs {
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    camera: CameraArgs,
    /// Print one JSON object once scripts can connect
    #[arg(long)]
    json: bool,
    /// For a program that starts Escarp: begin with an empty scene, print JSON, and end when standard input closes
    #[arg(long, conflicts_with_all = ["files", "settings", "eye"])]
    subprocess: bool,
    #[command(flatten)]
    peer: PeerArgs,
}

impl ScriptArgs {
    pub fn run(self) -> Result<()> {
        let options = self.peer.options(&UserData::for_current_user());
        let (invitations, files) = split_invitations(&self.inputs.files)?;
        let mut scene = if self.subprocess {
            WindowlessScene::new(Session::new(OpenedProject::default(), Cache::of_user()))
        } else if invitations.is_empty() {
            WindowlessScene::open(&self.inputs, &self.camera)?
        } else {
            WindowlessScene::join(&self.inputs, &invitations, files, options.clone())?
        };
        let must_end = progress_bar::catch_signals()?;
        if self.subprocess {
            end_with_standard_input(must_end.clone(), scene.session.wake_callback());
        }
        let server = ScriptServer::start(script_options(options), &scene.session)?;
        let address = scene.scripts.insert(server).address().to_owned();
        scene.run(&must_end, |_| match self.json || self.subprocess {
            true => print(json!({ "script_address": address })),
            false => print(format_args!("Scripts can connect at {address}\nPress Ctrl+C to stop.")),
        })
    }
}
