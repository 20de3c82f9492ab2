//! Runs an unpacked bundle within its time, and reports.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use serde::Serialize;

use super::{MANIFEST, Manifest, Part, Test};
use crate::gpu::is_simulator;

/// Gives a program the bundle's libraries. See `scripts/bundle`.
const START: &str = "bin/start";
/// Of every eight minutes, what is kept for unpacking, the report, and the last job's grace.
const RESERVED_SHARE: f64 = 1.0 / 16.0;
/// The share of the time that one test may take: 15 seconds of eight minutes.
const TEST_SHARE: f64 = 1.0 / 32.0;

/// Runs Teamstack's tests and benchmarks on this machine's first GPU
#[derive(Parser)]
#[command(name = "run", bin_name = "run")]
pub struct Options {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Only the tests and benchmarks with this in their names
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// The time for the whole run. The limit on each test grows with it
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    minutes: u32,
    /// The folder for results.json and the benchmarks' tables
    #[arg(long, value_name = "DIR", default_value = "teamstack-results")]
    out: PathBuf,
    #[arg(long, hide = true)]
    unpacked: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Passed,
    Failed,
    Skipped,
    OutOfTime,
}

#[derive(Serialize)]
struct Record {
    part: Part,
    name: String,
    verdict: Verdict,
    seconds: f64,
    detail: String,
}

#[derive(Serialize)]
struct Report {
    device: String,
    arch: String,
    results: Vec<Record>,
}

impl Part {
    /// Its share of the time. What a part leaves over goes to those after it.
    fn weight(self) -> f64 {
        match self {
            Self::Kernels => 3.0,
            Self::Openmp => 5.0,
            Self::Bench => 9.0,
            Self::Sanitizer => 2.0,
        }
    }
}

struct Session<'a> {
    options: &'a Options,
    out: &'a Path,
    report: Report,
    start: Instant,
    /// In seconds from the start, for the current part.
    deadline: f64,
}

/// Whether everything that ran passed, and everything but the sanitizer had its turn.
pub fn run(options: &Options) -> Result<bool> {
    let start = Instant::now();
    let out = std::path::absolute(&options.out)?;
    fs::create_dir_all(&out)
        .with_context(|| format!("cannot make {}; choose with --out", out.display()))?;
    env::set_current_dir(&options.unpacked)?;
    let manifest: Manifest = serde_json::from_slice(&fs::read(MANIFEST)?)?;
    let device = device_name(&manifest)?;
    println!("Device: {device}. Built for {}.", manifest.arch);

    let chosen = |part: &Part| options.parts.is_empty() || options.parts.contains(part);
    let parts: Vec<_> = Part::value_variants()
        .iter()
        .copied()
        .filter(chosen)
        .collect();
    let seconds = 60.0 * f64::from(options.minutes) * (1.0 - RESERVED_SHARE);
    let per_weight = seconds / parts.iter().map(|part| part.weight()).sum::<f64>();
    let report = Report {
        device,
        arch: manifest.arch,
        results: Vec::new(),
    };
    let mut session = Session {
        options,
        out: &out,
        report,
        start,
        deadline: 0.0,
    };
    let wanted = |test: &&Test| {
        options.only.is_empty() || options.only.iter().any(|text| test.job.name.contains(text))
    };
    let tests: Vec<_> = manifest.tests.iter().filter(wanted).collect();
    for &part in &parts {
        session.deadline += part.weight() * per_weight;
        match part {
            Part::Bench => session.benchmarks()?,
            Part::Sanitizer => session.sanitizer(&tests)?,
            _ => tests
                .iter()
                .filter(|test| test.part == part)
                .try_for_each(|test| session.test(part, test, &[]))?,
        }
    }
    ensure!(!session.report.results.is_empty(), "--only matches nothing");

    session.print_summary(&parts);
    let is_fine = |record: &Record| match record.verdict {
        Verdict::Failed => false,
        Verdict::OutOfTime => record.part == Part::Sanitizer,
        Verdict::Passed | Verdict::Skipped => true,
    };
    Ok(session.report.results.iter().all(is_fine))
}

fn device_name(manifest: &Manifest) -> Result<String> {
    let output = Command::new("timeout")
        .args(["60", START, &manifest.launcher, "device"])
        .output()?;
    let (arch, why) = (&manifest.arch, String::from_utf8_lossy(&output.stderr));
    ensure!(
        output.status.success(),
        "this bundle needs a {arch} GPU and its driver, and found none:\n{why}"
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

impl Session<'_> {
    fn seconds_left(&self) -> u64 {
        (self.deadline - self.start.elapsed().as_secs_f64()) as u64
    }

    /// The file is written each time, so that a run that is cut short leaves what it had.
    fn record(
        &mut self,
        part: Part,
        name: &str,
        since: Instant,
        verdict: Verdict,
        detail: String,
    ) -> Result<()> {
        if verdict == Verdict::Failed {
            println!(
                "FAILED {name}: {}",
                detail.lines().next().unwrap_or_default()
            );
        }
        let seconds = since.elapsed().as_secs_f64();
        self.report.results.push(Record {
            part,
            name: name.to_owned(),
            verdict,
            seconds,
            detail,
        });
        Ok(fs::write(
            self.out.join("results.json"),
            serde_json::to_vec_pretty(&self.report)?,
        )?)
    }

    fn test(&mut self, part: Part, test: &Test, tool: &[String]) -> Result<()> {
        let since = Instant::now();
        let limit = (60.0 * f64::from(self.options.minutes) * TEST_SHARE).ceil() as u64;
        let (verdict, detail) = match &test.needs_gpu {
            Some(why) if is_simulator(&self.report.device) => (Verdict::Skipped, why.clone()),
            _ if self.seconds_left() == 0 => (Verdict::OutOfTime, String::new()),
            _ => {
                let seconds = limit.min(self.seconds_left());
                match test.job.run(&[tool, &[START.to_owned()]].concat(), seconds) {
                    Ok(_) => (Verdict::Passed, String::new()),
                    Err(_) if seconds < limit && self.seconds_left() == 0 => {
                        (Verdict::OutOfTime, String::new())
                    }
                    Err(error) => (Verdict::Failed, format!("{error:#}")),
                }
            }
        };
        self.record(part, &test.job.name, since, verdict, detail)
    }

    fn sanitizer(&mut self, tests: &[&Test]) -> Result<()> {
        let search = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&search).chain(["/usr/local/cuda/bin".into()]);
        let tool = folders
            .map(|dir| dir.join("compute-sanitizer"))
            .find(|tool| tool.is_file());
        let Some(tool) = tool.filter(|_| self.report.arch.starts_with("sm_")) else {
            let why = "it is not installed, or the GPU is not NVIDIA's".to_owned();
            return self.record(
                Part::Sanitizer,
                "compute-sanitizer",
                Instant::now(),
                Verdict::Skipped,
                why,
            );
        };
        for (index, test) in tests.iter().filter(|test| test.sanitize).enumerate() {
            let log = self
                .out
                .join(format!("sanitizer-{index}.log"))
                .display()
                .to_string();
            let tool = tool.display().to_string();
            let words = [
                &tool,
                "--target-processes",
                "all",
                "--error-exitcode",
                "99",
                "--log-file",
                &log,
            ];
            self.test(Part::Sanitizer, test, &words.map(str::to_owned))?;
        }
        Ok(())
    }

    /// The benchmark runner keeps its own limits, and writes its own files.
    fn benchmarks(&mut self) -> Result<()> {
        let (since, device) = (Instant::now(), &self.report.device);
        let (built, out) = (
            format!("bench/{}", self.report.arch),
            self.out.display().to_string(),
        );
        let seconds = self.seconds_left().to_string();
        let mut command = Command::new(START);
        command.args([
            "bin/teamstack-bench",
            "--through",
            START,
            "--built",
            &built,
            "--out",
            &out,
        ]);
        command.args(["--seconds", &seconds, "--device-name", device]);
        command
            .args(is_simulator(device).then_some("--small"))
            .args(&self.options.only);
        let verdict = if command.status()?.success() {
            Verdict::Passed
        } else {
            Verdict::Failed
        };
        self.record(
            Part::Bench,
            "benchmarks",
            since,
            verdict,
            format!("see {}-times.md", self.report.arch),
        )
    }

    fn print_summary(&self, parts: &[Part]) {
        println!("\n{}", self.report.device);
        if is_simulator(&self.report.device) {
            println!("This is the simulator: its times say nothing about a GPU.");
        }
        println!(
            "{:10} {:>7} {:>7} {:>8} {:>12} {:>8}",
            "part", "passed", "failed", "skipped", "out of time", "seconds"
        );
        for &part in parts {
            let records = || {
                self.report
                    .results
                    .iter()
                    .filter(|record| record.part == part)
            };
            let [passed, failed, skipped, late] = [
                Verdict::Passed,
                Verdict::Failed,
                Verdict::Skipped,
                Verdict::OutOfTime,
            ]
            .map(|verdict| records().filter(|record| record.verdict == verdict).count());
            let (name, seconds) = (
                format!("{part:?}").to_lowercase(),
                records().fold(0.0, |sum, record| sum + record.seconds),
            );
            println!("{name:10} {passed:7} {failed:7} {skipped:8} {late:12} {seconds:8.0}");
        }
        println!("Results: {}", self.out.join("results.json").display());
    }
}
