//! One process to run under a time limit, and what it must show.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use teamstack::runtime::Vendor;

use crate::cases::Case;
use crate::catalog::Run;

/// The fields after `command` mean what they do in the OpenMP programs' [`Run`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub name: String,
    pub command: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub stops: bool,
    pub stdout: Vec<String>,
    pub stderr: Vec<String>,
}

/// The launcher for a vendor's GPUs.
pub fn launcher_name(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "launch-cuda",
        Vendor::Amd => "launch-hip",
    }
}

/// The stdout of a tool that must succeed.
pub fn output_of(tool: &mut Command) -> Result<String> {
    let output = tool
        .output()
        .with_context(|| format!("cannot start {tool:?}"))?;
    ensure!(
        output.status.success(),
        "{tool:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

impl Job {
    pub fn of_case(case: &Case, vendor: Vendor, launchers: &Path, image: &Path, seed: u32) -> Self {
        let launcher = launchers.join(launcher_name(vendor));
        let command = [
            &launcher.display().to_string(),
            case.name,
            &image.display().to_string(),
            &seed.to_string(),
        ];
        // On AMD a message needs the OpenMP host runtime's RPC server. Under HIP the stop is silent.
        let message = case.stops_with.filter(|_| vendor == Vendor::Nvidia);
        Self {
            name: case.name.to_owned(),
            command: command.map(str::to_owned).into(),
            stops: case.stops_with.is_some(),
            // A launcher that never loaded its image has not been stopped by the runtime.
            stdout: vec!["^device: ".to_owned()],
            stderr: message.map(str::to_owned).into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn of_program(name: String, program: &Path, run: &Run) -> Self {
        let patterns = |patterns: &[Regex]| patterns.iter().map(Regex::to_string).collect();
        Self {
            name,
            command: [program.display().to_string()]
                .into_iter()
                .chain(run.arguments.clone())
                .collect(),
            environment: run.environment.iter().cloned().collect(),
            stops: run.stops,
            stdout: patterns(&run.stdout),
            stderr: patterns(&run.stderr),
        }
    }

    /// Runs it behind the words of `prefix`, and returns its stdout if it did what it should.
    pub fn run(&self, prefix: &[String], seconds: u64) -> Result<String> {
        const TIMED_OUT: [Option<i32>; 2] = [Some(124), Some(137)];
        let mut command = Command::new("timeout");
        command
            .args(["--kill-after=2", &seconds.to_string()])
            .args(prefix)
            .args(&self.command);
        command
            .env_remove("RUST_BACKTRACE")
            .envs(&self.environment)
            .stdin(Stdio::null());
        let output = command.output().context("cannot start `timeout`")?;
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());

        let judge = || {
            ensure!(
                !TIMED_OUT.contains(&output.status.code()),
                "it ran past its {seconds} seconds"
            );
            let compile = |patterns: &[String]| {
                patterns
                    .iter()
                    .map(|p| Regex::new(p))
                    .collect::<Result<_, _>>()
            };
            let run = Run {
                stops: self.stops,
                stdout: compile(&self.stdout)?,
                stderr: compile(&self.stderr)?,
                ..Run::default()
            };
            run.judge(output.status.success(), &stdout, &stderr)
        };
        match judge() {
            Ok(()) => Ok(stdout),
            Err(why) => anyhow::bail!("{why} ({})\n{stdout}{stderr}{command:?}", output.status),
        }
    }
}
