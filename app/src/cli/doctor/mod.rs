//! `escarp doctor`: checks everything that Escarp needs from this machine, and says how to fix what fails.

mod checks;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::print;

#[derive(clap::Args)]
pub struct Doctor {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The result of one check.
#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Status,
    /// What was detected: a version, a device or an error message.
    found: String,
    remedy: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// One feature is slow or unavailable, but the rest of Escarp works.
    Warning,
    /// Escarp cannot work until the problem is fixed.
    Fault,
}

impl Check {
    fn ok(name: &'static str, found: String) -> Self {
        Self { name, status: Status::Ok, found, remedy: None }
    }

    fn warning(name: &'static str, found: String, remedy: &'static str) -> Self {
        Self { name, status: Status::Warning, found, remedy: Some(remedy) }
    }

    fn fault(name: &'static str, found: String, remedy: &'static str) -> Self {
        Self { status: Status::Fault, ..Self::warning(name, found, remedy) }
    }
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let version = env!("CARGO_PKG_VERSION");
        let checks = checks::all();
        if self.json {
            print(serde_json::json!({ "version": version, "checks": checks }))?;
        } else {
            print(format_args!("Escarp {version} on {} {}\n", std::env::consts::OS, std::env::consts::ARCH))?;
            for Check { name, status, found, remedy } in &checks {
                let status = match status {
                    Status::Ok => "ok",
                    Status::Warning => "warning",
                    Status::Fault => "FAULT",
                };
                print(format_args!("{status:8} {name:8} {found}"))?;
                remedy.iter().try_for_each(|remedy| print(format_args!("{:17} {remedy}", "")))?;
            }
        }
        let failed = checks.iter().filter(|check| check.status == Status::Fault).map(|check| check.name).join(", ");
        ensure!(failed.is_empty(), "Escarp cannot work until this is mended: {failed}");
        Ok(())
    }
}
