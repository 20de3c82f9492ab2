//! A bundle's results: `results.json`, and the table at the end of a run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::Part;
use crate::gpu::is_simulator;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    Skipped,
    OutOfTime,
}

#[derive(Serialize)]
pub struct Record {
    pub part: Part,
    pub name: String,
    pub verdict: Verdict,
    pub seconds: f64,
    pub detail: String,
    /// Its place among its part's results, whenever it ends.
    #[serde(skip)]
    pub place: usize,
}

#[derive(Serialize)]
pub struct Report {
    device: String,
    arch: String,
    results: Vec<Record>,
    #[serde(skip)]
    file: PathBuf,
}

impl Report {
    pub fn new(device: &str, arch: &str, out: &Path) -> Self {
        Self {
            device: device.to_owned(),
            arch: arch.to_owned(),
            results: Vec::new(),
            file: out.join("results.json"),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    /// Replaces any earlier record of the same test. The file is written each time, so that a run
    /// that is cut short leaves what it had.
    pub fn add(&mut self, record: Record) -> Result<()> {
        if record.verdict == Verdict::Failed {
            let why = record.detail.lines().next().unwrap_or_default();
            println!("FAILED {}: {why}", record.name);
        }
        let key = |record: &Record| (record.part as u8, record.place);
        match self.results.binary_search_by_key(&key(&record), key) {
            Ok(index) => self.results[index] = record,
            Err(index) => self.results.insert(index, record),
        }
        Ok(fs::write(&self.file, serde_json::to_vec_pretty(self)?)?)
    }

    /// Whether this test has had its turn.
    pub fn has_result(&self, part: Part, place: usize) -> bool {
        let is_it = |record: &&Record| (record.part, record.place) == (part, place);
        let record = self.results.iter().find(is_it);
        record.is_some_and(|record| record.verdict != Verdict::OutOfTime)
    }

    /// Whether everything that ran passed, and everything but the sanitizer had its turn.
    pub fn is_fine(&self) -> bool {
        self.results.iter().all(|record| match record.verdict {
            Verdict::Failed => false,
            Verdict::OutOfTime => record.part == Part::Sanitizer,
            Verdict::Passed | Verdict::Skipped => true,
        })
    }

    pub fn print_summary(&self, parts: &[Part]) {
        use Verdict::*;
        println!("\n{}", self.device);
        if is_simulator(&self.device) {
            println!("This is the simulator: its times say nothing about a GPU.");
        }
        println!(
            "{:10} {:>7} {:>7} {:>8} {:>12} {:>8}",
            "part", "passed", "failed", "skipped", "out of time", "seconds"
        );
        for &part in parts {
            let records = || self.results.iter().filter(|record| record.part == part);
            let [passed, failed, skipped, late] = [Passed, Failed, Skipped, OutOfTime]
                .map(|verdict| records().filter(|record| record.verdict == verdict).count());
            let name = format!("{part:?}").to_lowercase();
            let seconds = records().fold(0.0, |sum, record| sum + record.seconds);
            println!("{name:10} {passed:7} {failed:7} {skipped:8} {late:12} {seconds:8.0}");
        }
        println!("Results: {}", self.file.display());
    }
}
