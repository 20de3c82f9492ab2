//! The command line of `scripts/soak`.

use std::num::NonZero;
use std::process::ExitCode;
use std::time::Instant;
use std::{env, thread};

use anyhow::Result;
use clap::Parser;
use teamstack::arch::Arch;
use teamstack_harness::machine::Machine;
use teamstack_harness::soak;

/// Runs 100,000 stamped allocations or more for each seed, on a GPU if one fits, else on the simulator
#[derive(Parser)]
#[command(name = "scripts/soak", bin_name = "scripts/soak")]
struct Cli {
    #[arg(long, default_values = ["sm_90", "gfx90a"])]
    arch: Vec<Arch>,
    /// How many seeds
    #[arg(long, default_value_t = 1000)]
    seeds: u32,
    /// The first seed
    #[arg(long, default_value_t = 1)]
    from: u32,
    /// Seeds to run at once [default: one for each core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
    /// Turn on the simulator's race detector
    #[arg(long)]
    races: bool,
}

fn main() -> Result<ExitCode> {
    let cli = Cli::parse();
    let launchers = env::current_exe()?.with_file_name("");
    let jobs = cli
        .jobs
        .map_or_else(thread::available_parallelism, Ok)?
        .get();
    let mut failed = false;
    for arch in cli.arch {
        let present = Machine::all()?
            .into_iter()
            .find(|machine| machine.arch == arch);
        let (machine, start) = (present.unwrap_or(Machine::simulated(arch)), Instant::now());
        let seeds = cli.from..cli.from.saturating_add(cli.seeds);
        let totals = soak::run(&machine, &launchers, seeds, jobs, cli.races)?;
        println!(
            "{machine}: {} of {} seeds passed, with {} stamped allocations, in {} seconds",
            totals.passed,
            cli.seeds,
            totals.allocated,
            start.elapsed().as_secs()
        );
        for seed in &totals.failed_seeds {
            println!(
                "failed: {}",
                soak::command_to_repeat(&machine, *seed, cli.races)
            );
            failed = true;
        }
    }
    Ok(ExitCode::from(u8::from(failed)))
}
