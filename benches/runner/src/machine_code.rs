//! What an alloc/free pair's fast path takes in the GPU's own instructions.
//!
//! [`listing`] disassembles `benches/probes/pair.c`. `walk` searches it for the path, and `sass` and
//! `amdgpu` tell it what each instruction does.

mod amdgpu;
pub mod listing;
mod sass;
mod walk;

use std::ops::Sub;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::compile::{Compiler, source};
use crate::suite::Side;
use listing::Listing;
use walk::{Isa, Stores};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Shared,
    Spilled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// In a function of its own, whose prologue and epilogue count.
    Function,
    /// Inlined in a kernel.
    Kernel,
}

/// What a warp issues along a path. An access that no lane makes counts only as an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Work {
    /// All but the `waits`.
    pub instructions: i64,
    /// Instructions that only wait, pad or advise the scheduler.
    pub waits: i64,
    pub shared: i64,
    /// Accesses to global memory, or through a generic pointer.
    pub global: i64,
    /// Stores to the private stack.
    pub saves: i64,
    pub restores: i64,
    /// AMD's moves of a scalar register to or from one lane of a vector register.
    pub lane_moves: i64,
}

impl Sub for Work {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            instructions: self.instructions - other.instructions,
            waits: self.waits - other.waits,
            shared: self.shared - other.shared,
            global: self.global - other.global,
            saves: self.saves - other.saves,
            restores: self.restores - other.restores,
            lane_moves: self.lane_moves - other.lane_moves,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FastPath {
    pub tier: Tier,
    pub shape: Shape,
    /// Beyond that of the probe with its local on the private stack.
    pub work: Work,
}

impl FastPath {
    pub fn name(&self) -> String {
        let tier = match self.tier {
            Tier::Shared => "in shared memory",
            Tier::Spilled => "spilled",
        };
        let shape = match self.shape {
            Shape::Function => "in its own function",
            Shape::Kernel => "in a kernel",
        };
        format!("{tier}, {shape}")
    }
}

/// Teamstack's fast paths. The peer has none: in a parallel region it calls `malloc`.
pub fn fast_paths(compiler: &Compiler) -> Result<Vec<FastPath>> {
    let build = |side: Side, mode: &[&str]| {
        let program = compiler.dir.join(format!("probe-pair.{side}"));
        let source = source("probes", "pair.c");
        let arguments = [&["-O3", "-fopenmp-offload-mandatory", &source], mode].concat();
        let arguments: Vec<_> = arguments.into_iter().map(str::to_owned).collect();
        compiler.cached(side, &arguments, &program)?;
        Listing::of_program(&program)
    };
    let ours = build(Side::Teamstack, &[])?;
    let limit = build(Side::Limit, &["-fopenmp-cuda-mode"])?;
    let isa = match compiler.arch.is_amd() {
        true => &amdgpu::ISA,
        false => &sass::ISA,
    };

    let mut paths = Vec::new();
    for tier in [Tier::Shared, Tier::Spilled] {
        for shape in [Shape::Function, Shape::Kernel] {
            let own = probe(&limit, isa, shape, None).context("the probe with no pair")?;
            let mut path = FastPath {
                tier,
                shape,
                work: own,
            };
            let whole = probe(&ours, isa, shape, Some(tier));
            path.work = whole.with_context(|| format!("a pair {}", path.name()))? - own;
            paths.push(path);
        }
    }
    Ok(paths)
}

/// The probe's path through a tier's push and pop, or through none.
fn probe(listing: &Listing, isa: &Isa, shape: Shape, tier: Option<Tier>) -> Result<Work> {
    let mut functions = listing.functions.iter();
    let start = match shape {
        Shape::Function => functions
            .find(|(name, _)| name.starts_with("pair_in_function"))
            .map(|(_, function)| (function, 0)),
        Shape::Kernel => functions.find_map(|(_, function)| {
            let marker = function.instructions.iter().position(isa.begins_probe)?;
            Some((function, marker + 1))
        }),
    };
    let (function, start) = start.context("the disassembly lacks the probe")?;
    // One wide store is the probe's own. A push and a pop store one cursor each.
    walk::shortest(function, start, isa, |stores: Stores| match tier {
        None => (stores.shared_words, stores.wide) == (0, 1),
        Some(Tier::Shared) => (stores.shared_words, stores.wide) == (2, 1),
        Some(Tier::Spilled) => (stores.shared_words, stores.wide) == (0, 3),
    })
}

#[cfg(test)]
mod tests;
