//! The race detector notices when a release or an acquire goes missing from the runtime.
//!
//! Each program uses one hand-over, so the device-wide fences in its final IR are that one's. The
//! tests delete them from the IR, and give the simulator the result.

use std::fs;

use anyhow::{Context, Result};
use teamstack::toolchain::Toolchain;
use teamstack_image::offload_images;

use crate::build::{AMD, NVIDIA, Program, assert_printed, assert_stopped};
use crate::process::{finish, succeed, tool};

/// Which fences of one ordering a mutant lacks.
#[derive(Clone, Copy)]
enum Removal {
    /// For a fence that inlining copies, into paths that the program may not take.
    AllCopies,
    EachAlone,
}

fn final_ir(program: &Program) -> Result<String> {
    let bytes = fs::read(program.executable())?;
    let bitcode = offload_images(&bytes)?[0]
        .parse()?
        .bitcode
        .context("no bitcode")?;
    fs::write(program.file("final.bc"), bitcode)?;
    let mut disassemble = tool(Toolchain::find()?.tool("llvm-dis"));
    Ok(succeed(disassemble.arg(program.file("final.bc")).arg("-o=-"))?.stdout)
}

fn check(flags: &[&str], removal: Removal) -> Result<()> {
    for (arch, scope) in [(NVIDIA, "device"), (AMD, "agent")] {
        let program = Program::build("hand_overs.c", arch, &[&["-O2"], flags].concat())?;
        let ir = final_ir(&program)?;
        let run_without = |removed: &[usize]| {
            let kept = ir
                .split_inclusive('\n')
                .enumerate()
                .filter(|(at, _)| !removed.contains(at));
            fs::write(
                program.file("mutant.ll"),
                String::from_iter(kept.map(|(_, line)| line)),
            )?;
            finish(
                program
                    .command(&["--races"])
                    .env("TEAMSTACK_SIM_BITCODE", "mutant.ll"),
            )
        };
        assert_printed(&run_without(&[])?, "ok\n");

        for ordering in ["release", "acquire"] {
            let fence = format!("fence syncscope(\"{scope}\") {ordering}");
            let found = ir
                .lines()
                .enumerate()
                .filter(|(_, line)| line.contains(&fence));
            let lines = Vec::from_iter(found.map(|(at, _)| at));
            assert!(!lines.is_empty(), "{arch} has no {fence}");
            let at_once = match removal {
                Removal::AllCopies => lines.len(),
                Removal::EachAlone => 1,
            };
            for removed in lines.chunks(at_once) {
                println!("{arch} without {fence} at lines {removed:?} of {lines:?}");
                assert_stopped(&run_without(removed)?, &["data race"]);
            }
        }
    }
    Ok(())
}

#[test]
fn a_heap_region_needs_its_fences() -> Result<()> {
    check(&["-DHEAP", "--heap=1M"], Removal::AllCopies)
}

#[test]
fn a_lock_needs_its_fences() -> Result<()> {
    check(&["-DLOCK"], Removal::AllCopies)
}

#[test]
fn a_reduction_slot_needs_each_of_its_fences() -> Result<()> {
    check(&["-DREDUCTION"], Removal::EachAlone)
}
