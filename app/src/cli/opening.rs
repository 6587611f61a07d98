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
        let user_data = Home::of_user();
        let result = self.session(&user_data).and_then(|session| crate::window::run(session, user_data, self.size));
        if self.from_desktop
            && let Err(error) = &result
        {
            let text = format!("Escarp cannot go on: {error:#}\n\nIn a terminal, escarp doctor may say more.");
            let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
            dialog.set_title("Escarp").set_description(text).show();
        }
        result
    }

    fn session(&mut self, user_data: &Home) -> Result<Session> {
        let project_error = self.choose_files(user_data);
        let Self { inputs, camera, .. } = self;
        let mut scene = inputs.scene()?;
        camera.set_fov(&mut scene)?;
        if camera.is_aimed() {
            let aim = |site: &Arc<Site>, scene: &Scene| camera.aim(site, scene, &inputs.coords(site)?);
            scene.camera = inputs.with_site(&mut scene, aim)?;
        }
        let mut session = Session::new(scene, inputs.is_demo(), Cache::of_user());
        session.ledger.bind(inputs.files.iter().find(|path| project::is_project(path)).cloned());
        session.faults.extend(project_error);
        Ok(session)
    }

    /// Adds the most recent project to the files, if the command line asks for nothing.
    ///
    /// If a project cannot be read, it is removed from the files and its error is returned, for the window to show.
    /// The exception is a project named in a terminal: that stays in the files, so that the command fails.
    fn choose_files(&mut self, user_data: &Home) -> Option<Error> {
        let should_resume = self.inputs.is_bare() && !self.camera.is_aimed() && !self.demo;
        let files = &mut self.inputs.files;
        files.extend(user_data.recent().into_iter().next().filter(|latest| should_resume && latest.exists()));
        if !should_resume && !self.from_desktop {
            return None;
        }
        let projects: Vec<_> = files.iter().filter(|path| project::is_project(path)).cloned().collect();
        let error = project::and_layers(&projects).err()?;
        files.retain(|path| !project::is_project(path));
        Some(error)
    }
}

/// Closes the console window that Windows opens for every console program. Does nothing on other systems.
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
