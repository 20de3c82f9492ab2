//! The command line.

mod build_options;
mod run_options;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use build_options::{BuildOptions, RuntimeOptions};
use run_options::RunOptions;

use crate::environment::expand_home;
use crate::flags::Compiler;
use crate::toolchain::Toolchain;
use crate::words::quote;
use crate::{compile, doctor, install, message};

/// An OpenMP GPU device runtime for clang and flang 22, with a simulator
#[derive(Parser, Debug)]
#[command(name = "teamstack", version, args_override_self = true)]
#[command(after_help = "Example:
  teamstack cc --arch sm_90 -O2 app.c -o app
  teamstack run -- ./app")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
enum Command {
    /// Compile and link C or C++ with clang
    #[command(override_usage = "teamstack cc [OPTIONS] CLANG-ARGS...")]
    Cc(Compile),
    /// The same as cc, but treat every input as C++, as clang++ does
    #[command(name = "c++", override_usage = "teamstack c++ [OPTIONS] CLANG-ARGS...")]
    Cxx(Compile),
    /// Compile and link Fortran with flang
    #[command(override_usage = "teamstack fc [OPTIONS] FLANG-ARGS...")]
    Fc(Compile),
    /// Print the flags that cc adds, for compile and link steps alike
    Flags(Flags),
    /// Run a program on a GPU if there is one, else on the simulator, and never on the host
    Run(RunOptions),
    /// Lay the runtime out for plain clang, pkg-config and CMake
    Install(Install),
    /// Undo an install
    Uninstall(Prefix),
    /// Show what this machine has and lacks
    Doctor,
}

#[derive(Args, Debug)]
struct Compile {
    #[command(flatten)]
    build: BuildOptions,

    /// Every other argument goes to the compiler
    #[arg(last = true, hide = true)]
    args: Vec<OsString>,
}

#[derive(Args, Debug)]
struct Flags {
    /// Print flags for flang
    #[arg(long)]
    fortran: bool,

    #[command(flatten)]
    build: BuildOptions,
}

#[derive(Args, Debug)]
struct Prefix {
    /// The installation's folder. In LLVM's own prefix, clang needs no extra flag
    #[arg(long, value_name = "DIR", value_parser = path())]
    prefix: PathBuf,
}

#[derive(Args, Debug)]
struct Install {
    #[command(flatten)]
    at: Prefix,

    /// Move another runtime's files aside; uninstall puts them back
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    options: RuntimeOptions,
}

fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(expand_home)
}

pub fn main() -> ExitCode {
    let cli = Cli::parse_from(arrange(std::env::args_os().collect()));
    execute(cli.command).unwrap_or_else(|error| {
        message::error(&error);
        ExitCode::FAILURE
    })
}

/// Moves a compiler's arguments behind `--`, which is where clap leaves them alone.
fn arrange(mut args: Vec<OsString>) -> Vec<OsString> {
    let subcommand = args.get(1).and_then(|name| name.to_str());
    if matches!(subcommand, Some("cc" | "c++" | "fc" | "flags")) {
        let compiles = subcommand != Some("flags");
        let (ours, theirs) = build_options::separate(args.split_off(2));
        args.extend(ours);
        args.extend(compiles.then(|| "--".into()));
        args.extend(theirs);
    }
    args
}

fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Cc(cc) => compile::cc(&cc.build.resolve()?, &cc.args, false),
        Command::Cxx(cxx) => compile::cc(&cxx.build.resolve()?, &cxx.args, true),
        Command::Fc(fc) => compile::fc(&fc.build.resolve()?, &fc.args),
        Command::Flags(flags) => print_flags(flags),
        Command::Run(options) => Ok(options.run()),
        Command::Install(Install { at, force, options }) => {
            install::install(&at.prefix, options.into(), force).map(|()| ExitCode::SUCCESS)
        }
        Command::Uninstall(at) => install::uninstall(&at.prefix).map(|()| ExitCode::SUCCESS),
        Command::Doctor => doctor::doctor(),
    }
}

fn print_flags(options: Flags) -> Result<ExitCode> {
    let mut build = options.build.resolve()?;
    let compiler = if options.fortran {
        // Only `teamstack fc` can make flang optimize NVIDIA code at link time.
        build.lto = false;
        Compiler::Flang
    } else {
        Compiler::Clang
    };
    let flags = build.flags(&Toolchain::find()?, compiler)?;
    let words: Vec<_> = flags.iter().map(|flag| quote(flag)).collect();
    writeln!(std::io::stdout(), "{}", words.join(" "))?;
    Ok(ExitCode::SUCCESS)
}
