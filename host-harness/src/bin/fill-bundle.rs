//! Builds the GPU bundle's tests, for `scripts/bundle`.

use std::path::PathBuf;

use clap::Parser;
use teamstack::arch::Arch;

#[derive(Parser)]
struct Cli {
    /// Absolute, as is `teamstack`.
    dir: PathBuf,
    arch: Arch,
    teamstack: PathBuf,
    filters: Vec<String>,
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    teamstack_harness::bundle::write::tests(&cli.dir, &cli.arch, &cli.teamstack, &cli.filters)
}
