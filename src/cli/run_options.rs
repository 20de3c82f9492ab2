//! The options of `teamstack run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Args, ValueEnum, value_parser};
use teamstack_image::Card;

use super::path;
use crate::arch::Arch;
use crate::run::{self, Place, Simulation};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum On {
    Gpu,
    #[value(alias = "simulator")]
    Sim,
}

#[derive(Args, Debug)]
#[command(override_usage = "teamstack run [OPTIONS] -- PROGRAM [ARGS]...")]
#[command(
    after_help = "The exit status is the program's, or else 125 if teamstack refused to run it,
126 if it could not be executed, 127 if it was not found."
)]
pub struct RunOptions {
    /// Where to run [default: a GPU that suits the program, else the simulator]
    #[arg(long)]
    on: Option<On>,

    /// The program and its arguments
    #[arg(
        required = true,
        trailing_var_arg = true,
        value_name = "PROGRAM",
        hide = true
    )]
    command: Vec<OsString>,

    /// Interleave threads at random, repeatably [default: warps stay together]
    #[arg(long, value_name = "N", help_heading = SIMULATOR)]
    seed: Option<u64>,

    /// Write instruction, atomic and barrier counts as JSON (%p becomes the process id)
    #[arg(long, value_name = "FILE", value_parser = path(), help_heading = SIMULATOR)]
    stats: Option<PathBuf>,

    /// Stop at the first data race
    #[arg(long, help_heading = SIMULATOR)]
    races: bool,

    /// How many GPUs to simulate [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64), help_heading = SIMULATOR)]
    devices: Option<u32>,

    /// Which GPUs to simulate [default: one that the program was built for]
    #[arg(long, value_delimiter = ',', help_heading = SIMULATOR)]
    arch: Vec<Arch>,

    /// Simulate this card, such as H100 or MI300X, with as many threads in flight as it holds
    #[arg(long, value_name = "NAME", help_heading = SIMULATOR)]
    card: Option<Card>,
}

const SIMULATOR: &str = "Simulator options (each implies --on sim)";

impl RunOptions {
    pub fn run(self) -> ExitCode {
        if let Some(why) = self
            .card
            .and_then(|card| run::card_conflict(card, &self.arch))
        {
            clap::Error::raw(ErrorKind::ArgumentConflict, format!("{why}\n")).exit();
        }
        let simulation = Simulation {
            archs: self.arch,
            card: self.card,
            devices: self.devices,
            seed: self.seed,
            stats: self.stats,
            races: self.races,
        };
        let place = match (self.on, simulation == Simulation::default()) {
            (None, true) => Place::Best,
            (Some(On::Gpu), true) => Place::Gpu,
            (Some(On::Gpu), false) => clap::Error::raw(
                ErrorKind::ArgumentConflict,
                "--seed, --stats, --races, --devices, --arch and --card are for the simulator, not --on gpu\n",
            )
            .exit(),
            _ => Place::Simulator(simulation),
        };
        run::run(place, &self.command[0], &self.command[1..])
    }
}
