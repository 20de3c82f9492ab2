//! Runs every kernel test on each GPU present, and on the simulator for the other architectures.
//!
//! A test is named like `sm_90@simulator::deep_stacks_are_freed_in_any_order`.
//! `TEAMSTACK_FULL_MATRIX=1` runs the long ones under every schedule too.

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use libtest_mimic::{Arguments, Trial};
use teamstack_harness::cases::{self, COST_MANY_TEAMS, COST_USUAL, Case, Linked};
use teamstack_harness::images;
use teamstack_harness::job::Job;
use teamstack_harness::machine::{Machine, Schedule};

/// Generous: it is there to turn a hang into a failure, on a busy machine too.
const SECONDS: u64 = 600;

/// Warps together, split by a seed, and split by another under the race detector.
const SCHEDULES: [Schedule; 3] = [
    Schedule {
        seed: None,
        races: false,
    },
    Schedule {
        seed: Some(1),
        races: false,
    },
    Schedule {
        seed: Some(2),
        races: true,
    },
];

fn job(machine: &Machine, case: &Case, schedule: Schedule) -> Result<Job> {
    let launchers = Path::new(env!("CARGO_BIN_EXE_launch-cuda")).with_file_name("");
    let image = images::link(&machine.arch, case.linked)?;
    let mut job = Job::of_case(
        case,
        machine.arch.vendor(),
        &launchers,
        &image,
        schedule.seed.unwrap_or(0),
    );
    machine.prepare(&mut job, schedule)?;
    Ok(job)
}

fn run(machine: &Machine, case: &Case) -> Result<()> {
    let full = env::var_os("TEAMSTACK_FULL_MATRIX").is_some_and(|value| value != "0");
    let schedules = if case.long && !full {
        &SCHEDULES[..1]
    } else {
        &SCHEDULES
    };
    schedules
        .iter()
        .try_for_each(|&schedule| job(machine, case, schedule)?.run(&[], SECONDS).map(drop))
}

/// The simulated warp instructions and global atomics of a workload's allocating kernel.
fn cost(machine: &Machine, workload: Case, linked: Linked) -> Result<[f64; 2]> {
    let stats = tempfile::NamedTempFile::new()?;
    let mut job = job(machine, &Case { linked, ..workload }, Schedule::default())?;
    job.environment.insert(
        "TEAMSTACK_SIM_STATS".into(),
        stats.path().display().to_string(),
    );
    job.run(&[], SECONDS)?;
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(stats.path())?)?;
    let count = |name| {
        stats["kernels"]["hold_for_good"][name]
            .as_f64()
            .context(name)
    };
    Ok([count("warp_instructions")?, count("global_atomics")?])
}

fn cost_does_not_grow(machine: &Machine) -> Result<()> {
    let usual = cost(machine, COST_USUAL, Linked::Default)?;
    let larger_heap = cost(machine, COST_USUAL, Linked::TenfoldHeap)?;
    let more_teams = cost(machine, COST_MANY_TEAMS, Linked::Default)?.map(|count| count / 10.0);
    let figures = format!(
        "warp instructions and global atomics for 16 teams: usually {usual:?}, with ten times the \
         heap {larger_heap:?}, among ten times the teams {more_teams:?}"
    );
    println!("{machine}: {figures}");
    let grew = |cost: [f64; 2]| {
        cost.iter()
            .zip(usual)
            .any(|(&count, usual)| count > usual * 1.1)
    };
    ensure!(!grew(larger_heap) && !grew(more_teams), figures);
    Ok(())
}

fn trial(
    machine: Machine,
    name: &str,
    test: impl FnOnce(&Machine) -> Result<()> + Send + 'static,
) -> Trial {
    Trial::test(format!("{machine}::{name}"), move || {
        test(&machine).map_err(|error| format!("{error:#}").into())
    })
}

fn main() -> Result<ExitCode> {
    let mut trials = Vec::new();
    for machine in Machine::all()? {
        for case in cases::tests() {
            trials.push(trial(machine.clone(), case.name, |machine| {
                run(machine, case)
            }));
        }
        let name = "cost_does_not_grow_with_the_heap_or_the_teams";
        trials.push(trial(
            Machine::simulated(machine.arch),
            name,
            cost_does_not_grow,
        ));
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
