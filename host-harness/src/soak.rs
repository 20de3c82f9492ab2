//! The long run behind `scripts/soak`: one process of the `soak` case for each seed.

use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};

use crate::cases::SOAK;
use crate::images;
use crate::job::Job;
use crate::machine::{Machine, Schedule};

const SECONDS_PER_SEED: u64 = 1800;

#[derive(Debug, Default)]
pub struct Totals {
    pub passed: u32,
    pub allocated: u64,
    pub failed_seeds: Vec<u32>,
}

/// Runs the seeds, `jobs` at a time, and says how far it is as it goes. A failure does not end it.
pub fn run(
    machine: &Machine,
    launchers: &Path,
    seeds: Range<u32>,
    jobs: usize,
    races: bool,
) -> Result<Totals> {
    let image = images::link(&machine.arch, SOAK.linked)?;
    let one = |seed| -> Result<u64> {
        let mut job = Job::of_case(&SOAK, machine.arch.vendor(), launchers, &image, seed);
        machine.prepare(
            &mut job,
            Schedule {
                seed: Some(seed),
                races,
            },
        )?;
        let printed = job.run(&[], SECONDS_PER_SEED)?;
        let count = printed
            .lines()
            .find_map(|line| line.strip_prefix("allocated "));
        Ok(count.context("it printed no count")?.parse()?)
    };

    let (seeds, totals) = (Mutex::new(seeds), Mutex::new(Totals::default()));
    let next_seed = || seeds.lock().expect("no worker panics").next();
    let work = || {
        while let Some(seed) = next_seed() {
            let result = one(seed);
            let mut totals = totals.lock().expect("no worker panics");
            match result {
                Ok(allocated) => {
                    totals.passed += 1;
                    totals.allocated += allocated;
                    if totals.passed % 25 == 0 {
                        eprintln!("{machine}: {totals:?}");
                    }
                }
                Err(error) => {
                    eprintln!("{machine}: seed {seed} failed: {error:#}");
                    totals.failed_seeds.push(seed);
                }
            }
        }
    };
    thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
    Ok(totals.into_inner().expect("no worker panics"))
}

/// The command that runs one seed again, as it was run.
pub fn command_to_repeat(machine: &Machine, seed: u32, races: bool) -> String {
    let (arch, races) = (&machine.arch, if races { " --races" } else { "" });
    format!("scripts/soak --arch {arch} --from {seed} --seeds 1{races}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_that_raced_is_repeated_under_the_detector() -> Result<()> {
        assert_eq!(
            command_to_repeat(&Machine::simulated("gfx90a".parse()?), 7, true),
            "scripts/soak --arch gfx90a --from 7 --seeds 1 --races"
        );
        Ok(())
    }
}
