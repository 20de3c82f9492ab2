//! What the GPU bundle's `run` script starts, once it has unpacked everything.

use std::process::ExitCode;

use clap::Parser;
use teamstack_harness::bundle::run::{Options, run};

fn main() -> anyhow::Result<ExitCode> {
    let passed = run(&Options::parse())?;
    Ok(ExitCode::from(u8::from(!passed)))
}
