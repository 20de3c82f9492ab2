//! The GPU bundle's list of jobs: [`write`] builds them, and [`run`] runs them on the other machine.
//! `scripts/bundle` adds the benchmarks and the libraries, and packs the folder.

mod device;
mod report;
pub mod run;
pub mod write;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::job::Job;

const MANIFEST: &str = "manifest.json";
/// Gives a program the bundle's libraries. See `scripts/bundle`.
const START: &str = "bin/start";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// The Rust test kernels
    Kernels,
    /// The OpenMP programs
    Openmp,
    /// The benchmarks
    Bench,
    /// Both kinds of test again, under compute-sanitizer
    Sanitizer,
}

/// Paths in it are relative to the unpacked bundle.
#[derive(Serialize, Deserialize)]
struct Manifest {
    arch: String,
    launcher: String,
    tests: Vec<Test>,
}

#[derive(Serialize, Deserialize)]
struct Test {
    part: Part,
    job: Job,
    /// Why the simulator cannot run it, if it cannot.
    needs_gpu: Option<String>,
    /// Whether it is short, and ends well, so that the sanitizer should run it too.
    sanitize: bool,
}
