//! `escarp` with no command: opens the window.

use std::sync::Arc;

use anyhow::Result;
use escarp_data::Error;
use escarp_data::pyramid::Cache;
use escarp_data::scene::{Scene, project};
use escarp_data::site::Site;
use glam::UVec2;

use super::inputs::{CameraArgs, InputArgs};
use super::values;
use crate::session::Session;
use crate::user_data::UserData;

#[derive(clap::Args)]
pub struct WindowArgs {
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    camera: CameraArgs,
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

impl WindowArgs {
    pub fn run(mut self) -> Result<()> {
        if self.from_desktop {
            detach_console();
        }
        let user_data = UserData::for_current_user();
        let result =
            self.create_session(&user_data).and_then(|session| crate::window::run(session, user_data, self.size));
        if self.from_desktop
            && let Err(error) = &result
        {
            let text = format!("Escarp cannot go on: {error:#}\n\nIn a terminal, escarp doctor may say more.");
            let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
            dialog.set_title("Escarp").set_description(text).show();
        }
        result
    }

    fn create_session(&mut self, user_data: &UserData) -> Result<Session> {
        let project_error = self.choose_files(user_data);
        let Self { inputs, camera, .. } = self;
        let mut scene = inputs.build_scene()?;
        camera.apply_fov(&mut scene)?;
        if camera.has_eye_and_target() {
            let aim = |site: &Arc<Site>, scene: &Scene| camera.to_camera(site, scene, &inputs.map_transform(site)?);
            scene.camera = inputs.with_site(&mut scene, aim)?;
        }
        let mut session = Session::new(scene, inputs.is_demo(), Cache::of_user());
        session.save_state.set_file(inputs.files.iter().find(|path| project::is_project(path)).cloned());
        session.errors.extend(project_error);
        Ok(session)
    }

    /// Adds the most recent project to the files, if the command line asks for nothing.
    ///
    /// If a project cannot be read, it is removed from the files and its error is returned, for the window to show.
    /// The exception is a project named in a terminal: that stays in the files, so that the command fails.
    fn choose_files(&mut self, user_data: &UserData) -> Option<Error> {
        let should_resume = self.inputs.is_empty() && !self.camera.has_eye_and_target() && !self.demo;
        let files = &mut self.inputs.files;
        files.extend(user_data.recent_projects().into_iter().next().filter(|latest| should_resume && latest.exists()));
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
fn detach_console() {
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            safe fn FreeConsole() -> i32;
        }
        FreeConsole();
    }
}
