//! AMD's back end makes a compare-and-swap loop of an `atomicrmw` unless it knows that the memory
//! suits the instruction. Under contention, such a loop takes a round for every lane.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir;
use crate::program::{EVERYTHING, PLANTED, Program};

/// The functions in which the pass that expands atomics makes a loop.
fn expanded(program: &Program) -> BTreeSet<String> {
    let cpu = format!("-mcpu={}", program.image().arch);
    let module = ir::in_back_end(&[&cpu, "-stop-after=atomic-expand"], program.bitcode());
    let looping = ir::functions(&module).filter(|(_, body)| body.contains("atomicrmw.start"));
    looping.map(|(name, _)| name.to_owned()).collect()
}

/// The functions whose machine code compares and swaps although their IR does not.
fn swapping_unasked(program: &Program) -> BTreeSet<String> {
    let module = ir::run("llvm-dis", &[], program.bitcode());
    let bodies = BTreeMap::from_iter(ir::functions(&module));
    let mut functions = program.listing().functions;
    functions.retain(|name, function| {
        let swaps = |opcode: &str| opcode.contains("_cmpswap") || opcode.starts_with("ds_cmpst");
        let asked = bodies
            .get(name.as_str())
            .is_some_and(|body| body.contains("cmpxchg"));
        !asked
            && function
                .instructions
                .iter()
                .any(|instruction| swaps(&instruction.opcode))
    });
    functions.into_keys().collect()
}

#[test]
fn no_atomic_of_the_runtime_becomes_a_loop() {
    let mut found = BTreeMap::new();
    for (arch, level) in [
        ("gfx90a", "-O2"),
        ("gfx90a", "-O0"),
        ("gfx942", "-O2"),
        ("gfx1100", "-O2"),
    ] {
        let program = Program::built(EVERYTHING, arch, level);
        found.insert(
            format!("{arch} {level}"),
            &expanded(program) | &swapping_unasked(program),
        );
    }
    assert!(
        found.values().all(BTreeSet::is_empty),
        "compare-and-swap loops in {found:#?}"
    );
}

#[test]
fn a_planted_loop_is_found_both_ways() {
    let program = Program::built(PLANTED, "gfx90a", "-O2");
    for found in [expanded(program), swapping_unasked(program)] {
        assert_eq!(Vec::from_iter(found), ["made_into_a_loop"]);
    }
}
