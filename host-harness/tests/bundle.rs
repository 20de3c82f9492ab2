//! Makes small GPU bundles and runs them as a user would: from a folder outside the checkout, with
//! no LLVM on any search path. The simulator's stand-ins are the drivers.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Result, ensure};
use serde_json::Value;
use teamstack_harness::job::output_of;
use teamstack_harness::machine::stand_in_environment;
use tempfile::TempDir;

/// A kernel test that passes, one that stops, an OpenMP program, and a benchmark.
const CONTENTS: [&str; 4] = [
    "first_16_bytes",
    "exhaustion_is",
    "cases/globalized_alignment",
    "local_16B-O3",
];

struct Bundle {
    arch: &'static str,
    home: TempDir,
}

impl Bundle {
    fn make(arch: &'static str) -> Result<Self> {
        let bundle = Self {
            arch,
            home: tempfile::tempdir()?,
        };
        let mut script = Command::new(teamstack_harness::checkout().join("scripts/bundle"));
        script.arg(bundle.path("the bundle")).args(["--arch", arch]);
        output_of(script.args(CONTENTS.map(|name| ["--only", name]).as_flattened()))?;
        fs::create_dir(bundle.path("bin"))?;
        Ok(bundle)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn command(&self) -> Result<Command> {
        let mut environment = stand_in_environment(&self.arch.parse()?)?;
        // Cargo's own library path is no part of a user's machine.
        environment.insert("LD_LIBRARY_PATH".into(), environment["ROCM_PATH"].clone());
        let mut run = Command::new(self.path("the bundle/run"));
        run.current_dir(&self.home).env_clear().envs(environment);
        run.env(
            "PATH",
            format!("{}:/usr/bin:/bin", self.path("bin").display()),
        );
        Ok(run)
    }

    fn json(&self, name: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(
            self.path("teamstack-results").join(name),
        )?)?)
    }

    /// Each result of the last run, as `part name: verdict`.
    fn verdicts(&self) -> Result<Vec<String>> {
        let results = self.json("results.json")?;
        let line = |result: &Value| {
            format!(
                "{} {}: {}",
                result["part"], result["name"], result["verdict"]
            )
            .replace('"', "")
        };
        Ok(results["results"]
            .as_array()
            .into_iter()
            .flatten()
            .map(line)
            .collect())
    }

    fn passes_on_its_own_libraries(&self, more_verdicts: &[&str]) -> Result<()> {
        let mut run = self.command()?;
        run.env("LD_DEBUG", "libs")
            .env("LD_DEBUG_OUTPUT", self.path("loaded"));
        let printed = output_of(run.args(["--minutes", "60"]))?;
        ensure!(
            printed.contains("simulator") && printed.contains("out of time"),
            printed
        );

        let mut expected = vec![
            "kernels a_threads_first_16_bytes_are_in_shared_memory: passed",
            "kernels exhaustion_is_reported_once: passed",
            "openmp cases/globalized_alignment::O0: passed",
            "openmp cases/globalized_alignment::O2: passed",
            "bench benchmarks: passed",
        ];
        expected.extend(more_verdicts);
        let verdicts = self.verdicts()?;
        ensure!(
            expected
                .iter()
                .all(|line| verdicts.iter().any(|verdict| verdict == line)),
            "{verdicts:#?}"
        );

        let times = self.json(&format!("{}-times.json", self.arch))?;
        for (side, size) in [
            ("teamstack", "full"),
            ("teamstack", "tenth"),
            ("limit", "full"),
        ] {
            let median = times["benchmarks"]["local_16B-O3"][side][size]["median"].as_f64();
            ensure!(median > Some(0.0), "{side} has no time: {times:#}");
        }
        ensure_llvm_came_from_the_bundle(self.home.path())
    }

    /// Puts a script where the bundle looks for compute-sanitizer.
    fn with_sanitizer(&self, body: &str) -> Result<Output> {
        let tool = self.path("bin/compute-sanitizer");
        fs::write(&tool, format!("#!/bin/sh\n{body}\n"))?;
        fs::set_permissions(tool, Permissions::from_mode(0o755))?;
        Ok(self.command()?.arg("sanitizer").output()?)
    }
}

/// Reads the loader's logs, one for each process.
fn ensure_llvm_came_from_the_bundle(logs: &Path) -> Result<()> {
    let mut loaded = Vec::new();
    for entry in fs::read_dir(logs)? {
        let log = fs::read_to_string(entry?.path()).unwrap_or_default();
        let libraries = log
            .lines()
            .filter_map(|line| Some(line.split_once("calling init: ")?.1));
        let of_llvm = |path: &&str| path.contains("libLLVM") || path.contains("libomp");
        loaded.extend(libraries.filter(of_llvm).map(str::to_owned));
    }
    ensure!(
        loaded.iter().any(|path| path.contains("libomptarget")),
        "the host runtime was never loaded"
    );
    let stranger = loaded
        .iter()
        .find(|path| !path.contains("/teamstack-bundle."));
    ensure!(stranger.is_none(), "{stranger:?} is not the bundle's");
    Ok(())
}

fn the_nvidia_bundle_runs_away_from_the_checkout() -> Result<()> {
    let bundle = Bundle::make("sm_90")?;
    bundle
        .passes_on_its_own_libraries(&["openmp cases/globalized_alignment::O2-no-lto: skipped"])?;

    // The first of its two jobs hangs, which must cost that result alone.
    let output = bundle
        .with_sanitizer("case $* in *first_16*) exec sleep 600;; esac\nshift 6\nexec \"$@\"")?;
    let expected = [
        "sanitizer a_threads_first_16_bytes_are_in_shared_memory: failed",
        "sanitizer cases/globalized_alignment::O2: passed",
    ];
    ensure!(
        !output.status.success() && bundle.verdicts()? == expected,
        "{output:?}"
    );
    Ok(())
}

fn the_amd_bundle_runs_away_from_the_checkout() -> Result<()> {
    Bundle::make("gfx90a")?.passes_on_its_own_libraries(&["sanitizer compute-sanitizer: skipped"])
}

/// One after the other, so that the host runtime is compressed once.
#[test]
fn bundles_run_away_from_the_checkout() -> Result<()> {
    the_nvidia_bundle_runs_away_from_the_checkout()?;
    the_amd_bundle_runs_away_from_the_checkout()
}
