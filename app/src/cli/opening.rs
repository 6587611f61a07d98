//! `escarp` with no command: opens the window.

use std::sync::Arc;

use anyhow::Result;
use escarp_data::Error;
use escarp_data::pyramid::Cache;
use escarp_data::scene::{Scene, project};
use escarp_data::site::Site;
use glam::UVec2;

use super::inputs::{CameraFlags, Inputs};
use super::values;
use crate::home::Home;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Opening {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    camera: CameraFlags,
    /// The window's size [default: 1280x800]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<UVec2>,
    /// Open the demo, and not the last project
    #[arg(long, conflicts_with = "files")]
    demo: bool,
    /// Show every failure on the screen, for a launcher that has no terminal
    #[arg(long)]
    from_desktop: bool,
}

impl Opening {
    pub fn run(mut self) -> Result<()> {
        if self.from_desktop {
            leave_console();
        }
        let home = Home::of_user();
        let outcome = self.session(&home).and_then(|session| crate::window::run(session, home, self.size));
        if let Some(fault) = outcome.as_ref().err().filter(|_| self.from_desktop) {
            let text = format!("Escarp cannot go on: {fault:#}\n\nIn a terminal, escarp doctor may say more.");
            let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
            dialog.set_title("Escarp").set_description(text).show();
        }
        outcome
    }

    fn session(&mut self, home: &Home) -> Result<Session> {
        let fault = self.choose_files(home);
        let Self { inputs, camera, .. } = self;
        let mut scene = inputs.scene()?;
        camera.set_fov(&mut scene)?;
        if camera.is_aimed() {
            let aim = |site: &Arc<Site>, scene: &Scene| camera.aim(site, scene, &inputs.coords(site)?);
            scene.camera = inputs.with_site(&mut scene, aim)?;
        }
        let mut session = Session::new(scene, inputs.is_demo(), Cache::of_user());
        session.ledger.bind(inputs.files.iter().find(|path| project::is_project(path)).cloned());
        session.faults.extend(fault);
        Ok(session)
    }

    /// Takes the last project if nothing was asked for. One that cannot be read is left out, and its fault given,
    /// unless it was typed in a terminal.
    fn choose_files(&mut self, home: &Home) -> Option<Error> {
        let resumes = self.inputs.is_bare() && !self.camera.is_aimed() && !self.demo;
        let files = &mut self.inputs.files;
        files.extend(home.recent().into_iter().next().filter(|last| resumes && last.exists()));
        let projects: Vec<_> = files.iter().filter(|path| project::is_project(path)).cloned().collect();
        let fault = (resumes || self.from_desktop).then(|| project::and_layers(&projects).err())??;
        files.retain(|path| !project::is_project(path));
        Some(fault)
    }
}

/// Windows opens a console for any program that can print to one.
fn leave_console() {
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            safe fn FreeConsole() -> i32;
        }
        FreeConsole();
    }
}
