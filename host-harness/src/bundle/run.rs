//! Runs an unpacked bundle within its time.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use super::device::Device;
use super::report::{Record, Report, Verdict};
use super::{MANIFEST, Manifest, Part, START, Test};
use crate::gpu::is_simulator;
use crate::launcher::SMALL;

/// Of every eight minutes, what is kept for unpacking, the report, and the last job's grace.
const RESERVED_SHARE: f64 = 1.0 / 16.0;
/// The share of the time that one test may take: 15 seconds of eight minutes.
const TEST_SHARE: f64 = 1.0 / 32.0;
/// The same for one run of a benchmark, 20 seconds, and for the driver's first start, a minute.
const BENCHMARK_SHARE: f64 = 1.0 / 24.0;
const DRIVER_SHARE: f64 = 1.0 / 8.0;
/// Most of a test's time goes on starting its process, which several cores can do side by side.
const CORES_PER_JOB: usize = 4;
const MOST_JOBS: usize = 4;

/// Runs Teamstack's tests and benchmarks on this machine's first GPU
#[derive(Parser)]
#[command(name = "run", bin_name = "run")]
pub struct Options {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Only the tests and benchmarks with this in their names
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// The time for the whole run. Every other time limit grows with it
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..))]
    minutes: u32,
    /// Use the simulator's sizes for kernel tests and benchmarks, as suits a very slow GPU
    #[arg(long)]
    small: bool,
    /// How many tests run at once; benchmarks run alone [default: one for every four cores, up to 4]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// The folder for results.json and the benchmarks' tables
    #[arg(long, value_name = "DIR", default_value = "teamstack-results")]
    out: PathBuf,
    #[arg(long, hide = true)]
    unpacked: PathBuf,
}

impl Options {
    fn seconds(&self, share: f64) -> u64 {
        (60.0 * f64::from(self.minutes) * share).ceil() as u64
    }

    fn jobs_on(&self, device: &Device) -> usize {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let usual = (cores / CORES_PER_JOB).clamp(1, MOST_JOBS);
        match device.is_shared {
            true => self.jobs.map_or(usual, NonZero::get),
            false => 1,
        }
    }
}

impl Part {
    /// Its share of the time. What a part leaves over goes to those after it, and the sanitizer has
    /// only what all the others leave.
    fn weight(self) -> f64 {
        match self {
            Self::Kernels => 3.0,
            Self::Openmp => 5.0,
            Self::Bench => 9.0,
            Self::Sanitizer => 0.0,
        }
    }
}

struct Session<'a> {
    options: &'a Options,
    out: &'a Path,
    arch: &'a str,
    device: Device,
    tests: Vec<&'a Test>,
    report: Mutex<Report>,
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
    let device = Device::open(&manifest, options.seconds(DRIVER_SHARE).max(60))?;
    println!("Device: {}. Built for {}.", device.name, manifest.arch);

    let chosen = |part: &Part| options.parts.is_empty() || options.parts.contains(part);
    let parts = Vec::from_iter(Part::value_variants().iter().copied().filter(chosen));
    let wanted = |test: &&Test| {
        options.only.is_empty() || options.only.iter().any(|text| test.job.name.contains(text))
    };
    let mut session = Session {
        options,
        out: &out,
        arch: &manifest.arch,
        report: Mutex::new(Report::new(&device.name, &manifest.arch, &out)),
        device,
        tests: manifest.tests.iter().filter(wanted).collect(),
        start,
        deadline: 0.0,
    };
    session.run(&parts)?;

    let report = session.report();
    ensure!(!report.is_empty(), "--only matches nothing");
    report.print_summary(&parts);
    Ok(report.is_fine())
}

impl Session<'_> {
    fn run(&mut self, parts: &[Part]) -> Result<()> {
        let seconds = self.options.seconds(1.0 - RESERVED_SHARE) as f64;
        let weights: f64 = parts.iter().map(|part| part.weight()).sum();
        for &part in parts.iter().filter(|&&part| part != Part::Sanitizer) {
            self.deadline += seconds * part.weight() / weights;
            match part {
                Part::Bench => self.benchmarks()?,
                _ => self.tests_of(part)?,
            }
        }
        // The tests that their part had no time for get what the later parts have left.
        self.deadline = seconds;
        parts.iter().try_for_each(|&part| match part {
            Part::Kernels | Part::Openmp => self.tests_of(part),
            Part::Bench => Ok(()),
            Part::Sanitizer => self.sanitizer(),
        })
    }

    fn seconds_left(&self) -> u64 {
        (self.deadline - self.start.elapsed().as_secs_f64()) as u64
    }

    fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().expect("no job has panicked")
    }

    /// Runs `work`, and records what it says.
    fn record(
        &self,
        part: Part,
        place: usize,
        name: &str,
        work: impl FnOnce() -> Result<(Verdict, String)>,
    ) -> Result<()> {
        let since = Instant::now();
        let (verdict, detail) = work()?;
        self.report().add(Record {
            part,
            name: name.to_owned(),
            verdict,
            seconds: since.elapsed().as_secs_f64(),
            detail,
            place,
        })
    }

    fn tests_of(&self, part: Part) -> Result<()> {
        self.run_tests(part, |test| test.part == part, |_| Vec::new())
    }

    /// Runs the chosen tests that have no result yet, each behind the `tool` for its place.
    fn run_tests(
        &self,
        part: Part,
        chosen: impl Fn(&Test) -> bool,
        tool: impl Fn(usize) -> Vec<String> + Sync,
    ) -> Result<()> {
        let tests = self.tests.iter().filter(|test| chosen(test)).enumerate();
        let waiting =
            Vec::from_iter(tests.filter(|&(place, _)| !self.report().has_result(part, place)));
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(&(place, test)) = waiting.get(next.fetch_add(1, Relaxed)) {
                self.record(part, place, &test.job.name, || {
                    Ok(self.test(test, tool(place)))
                })?;
            }
            Ok(())
        };
        thread::scope(|scope| {
            let jobs = self.options.jobs_on(&self.device);
            let workers = Vec::from_iter((0..jobs).map(|_| scope.spawn(work)));
            (workers.into_iter()).try_for_each(|worker| worker.join().expect("a job has panicked"))
        })
    }

    fn test(&self, test: &Test, mut prefix: Vec<String>) -> (Verdict, String) {
        let limit = self.options.seconds(TEST_SHARE);
        let seconds = limit.min(self.seconds_left());
        match &test.needs_gpu {
            Some(why) if is_simulator(&self.device.name) => return (Verdict::Skipped, why.clone()),
            _ if seconds == 0 => return (Verdict::OutOfTime, String::new()),
            _ => prefix.push(START.to_owned()),
        }
        let mut job = test.job.clone();
        job.environment
            .extend(self.options.small.then(|| (SMALL.into(), "1".into())));
        match job.run(&prefix, seconds) {
            Ok(_) => (Verdict::Passed, String::new()),
            Err(_) if seconds < limit && self.seconds_left() == 0 => {
                (Verdict::OutOfTime, String::new())
            }
            Err(error) => (Verdict::Failed, format!("{error:#}")),
        }
    }

    fn sanitizer(&self) -> Result<()> {
        let search = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&search).chain(["/usr/local/cuda/bin".into()]);
        let tool = folders
            .map(|dir| dir.join("compute-sanitizer"))
            .find(|tool| tool.is_file());
        let Some(tool) = tool.filter(|_| self.arch.starts_with("sm_")) else {
            let why = "it is not installed, or the GPU is not NVIDIA's".to_owned();
            return self.record(Part::Sanitizer, 0, "compute-sanitizer", || {
                Ok((Verdict::Skipped, why))
            });
        };
        let words = |place| {
            let log = self.out.join(format!("sanitizer-{place}.log"));
            let (tool, log) = (tool.display().to_string(), log.display().to_string());
            let options = [
                "--target-processes",
                "all",
                "--error-exitcode",
                "99",
                "--log-file",
            ];
            [vec![tool], options.map(str::to_owned).into(), vec![log]].concat()
        };
        self.run_tests(Part::Sanitizer, |test| test.sanitize, words)
    }

    /// The benchmark runner keeps to the limits that it is given, and writes its own files.
    fn benchmarks(&self) -> Result<()> {
        let device = &self.device.name;
        let mut command = Command::new(START);
        command.args(["bin/teamstack-bench", "--through", START]);
        command.args(["--built", &format!("bench/{}", self.arch)]);
        command.arg("--out").arg(self.out);
        command.args(["--seconds", &self.seconds_left().to_string()]);
        command.env(
            "TEAMSTACK_BENCH_SECONDS",
            self.options.seconds(BENCHMARK_SHARE).to_string(),
        );
        command.args(["--device-name", device]);
        command.args((self.options.small || is_simulator(device)).then_some("--small"));
        command.args(&self.options.only);
        self.record(Part::Bench, 0, "benchmarks", || {
            let verdict = match command.status()?.success() {
                true => Verdict::Passed,
                false => Verdict::Failed,
            };
            Ok((verdict, format!("see {}-times.md", self.arch)))
        })
    }
}
