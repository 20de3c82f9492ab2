//! From sm_90 on, teams share a pool of numbered barriers, and each takes all up to the highest it names.

use crate::program::{EVERYTHING, PLANTED, Program};

/// What sm_90 has for each team when it holds as many as it can.
const MOST: u32 = 2;

fn greedy_kernels(source: &str) -> Vec<(String, u32)> {
    let kernels = Program::built(source, "sm_90", "-O2").image().kernels;
    let counts = kernels
        .into_iter()
        .map(|kernel| (kernel.name, kernel.barriers));
    counts.filter(|&(_, barriers)| barriers > MOST).collect()
}

#[test]
fn no_kernel_takes_more_than_two() {
    let sources = [EVERYTHING, "openmp/cases/nested_parallel_state.c"];
    let found = sources.map(greedy_kernels).concat();
    assert!(found.is_empty(), "kernels and their barriers: {found:?}");
}

#[test]
fn a_planted_third_barrier_is_found() {
    let found = greedy_kernels(PLANTED);
    assert!(
        matches!(&found[..], [(name, 3)] if name.contains("faulty")),
        "{found:?}"
    );
}
