//! The kernel tests. The same code and the same assertions run on a GPU and on the simulator.

mod heap;
mod shims;
mod stress;
mod tiers;

use anyhow::{Context, Result};

use crate::gpu::Gpu;
use crate::protocol::{Plan, release};

pub use heap::{COST_MANY_TEAMS, COST_USUAL};
pub use stress::SOAK;

/// One warp more or less on both vendors, a partial last warp, and the largest team.
const TEAM_SIZES: [u32; 10] = [1, 31, 32, 33, 63, 64, 65, 128, 1000, 1024];

/// Lanes that differ in their sizes, their depths and the order of their frees.
const DIVERGENT: Plan = Plan {
    depth: 6,
    release: release::RANDOM,
    seed: 0,
    rounds: 4,
    size_bits: 8,
    large_bits: 14,
    large_every: 32,
    threads_in_step: 1,
};

/// The options that the kernels are linked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linked {
    Default,
    /// A 16 MiB heap, which a test can fill.
    SmallHeap,
    /// Ten times the default heap.
    TenfoldHeap,
    Checked,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub run: fn(&mut Gpu) -> Result<()>,
    pub linked: Linked,
    /// If the kernel must be stopped: a pattern for the one line that says why.
    pub stops_with: Option<&'static str>,
    /// Too long to repeat under the simulator's seeds.
    pub long: bool,
}

impl Case {
    const fn linked(self, linked: Linked) -> Self {
        Self { linked, ..self }
    }

    const fn stops_with(self, pattern: &'static str) -> Self {
        Self {
            stops_with: Some(pattern),
            ..self
        }
    }

    const fn long(self) -> Self {
        Self { long: true, ..self }
    }
}

/// A case named after its function.
macro_rules! case {
    ($function:ident) => {
        $crate::cases::Case {
            name: stringify!($function),
            run: $function,
            linked: $crate::cases::Linked::Default,
            stops_with: None,
            long: false,
        }
    };
}
use case;

pub fn tests() -> impl Iterator<Item = &'static Case> {
    [tiers::CASES, shims::CASES, stress::CASES, heap::CASES]
        .into_iter()
        .flatten()
}

/// A test, or one of the workloads that are judged from outside.
pub fn find(name: &str) -> Result<&'static Case> {
    let mut all = tests().chain([&SOAK, &COST_USUAL, &COST_MANY_TEAMS]);
    all.find(|case| case.name == name)
        .with_context(|| format!("there is no case {name}"))
}
