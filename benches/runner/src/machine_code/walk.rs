//! Searches a function for the shortest path that a warp can take with all its lanes, and no call.
//!
//! A condition may come out either way, but the same for every lane, and it stays so until its
//! register is written. That rules out the paths that only the control-flow graph has.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use anyhow::{Context, Result, bail, ensure};

use super::Work;
use super::listing::{Function, Instruction};

/// Far more than a probe needs.
const MAX_STATES: usize = 200_000;

/// The registers whose values are known, by name. A true condition has every bit set.
pub type Known = BTreeMap<String, u32>;

/// The registers of a condition that an instruction depends on, and that has not been settled.
pub struct Open(pub Vec<String>);

/// What the search needs of an instruction set.
pub struct Isa {
    pub begins_probe: fn(&Instruction) -> bool,
    /// Registers that hold a true condition at the start.
    pub true_at_start: &'static [&'static str],
    pub step: for<'a> fn(&'a Instruction, &mut Known) -> Result<Effect<'a>, Open>,
}

pub enum Effect<'a> {
    /// It computes, or no lane executes it.
    Plain,
    Wait,
    Shared {
        stores_word: bool,
    },
    Global {
        stores_wide: bool,
    },
    Save,
    Restore,
    LaneMove,
    Jump(&'a str),
    Return,
    EndOfProbe,
    /// A call, a trap or the like, which no fast path has.
    Leave,
}

/// The stores by which the tiers are told apart.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stores {
    /// Of 32 bits, to shared memory.
    pub shared_words: u8,
    /// Of 64 bits, to global memory or through a generic pointer.
    pub wide: u8,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    /// The next instruction; none at the end of the path.
    at: Option<usize>,
    stores: Stores,
    known: Known,
}

/// The work from `start` to the return or the end marker, on a path whose stores are `wanted`.
pub fn shortest(
    function: &Function,
    start: usize,
    isa: &Isa,
    wanted: impl Fn(Stores) -> bool,
) -> Result<Work> {
    let known = isa
        .true_at_start
        .iter()
        .map(|&name| (name.to_owned(), u32::MAX));
    let first = State {
        at: Some(start),
        stores: Stores::default(),
        known: known.collect(),
    };
    let mut queue = BinaryHeap::from([Reverse((Work::default(), first))]);
    let mut seen = BTreeSet::new();
    while let Some(Reverse((mut work, mut state))) = queue.pop() {
        let Some(at) = state.at else {
            if wanted(state.stores) {
                return Ok(work);
            }
            continue;
        };
        if !seen.insert(state.clone()) {
            continue;
        }
        ensure!(seen.len() < MAX_STATES, "it has too many paths to search");
        let instruction = function
            .instructions
            .get(at)
            .context("a path runs off the end of the function")?;
        let mut known = state.known.clone();
        match (isa.step)(instruction, &mut known) {
            Ok(Effect::Leave) => {}
            Ok(effect) => {
                state.known = known;
                state.at = match effect {
                    Effect::Jump(label) => {
                        let target = function.labels.get(label);
                        Some(*target.with_context(|| format!("it has no label {label}"))?)
                    }
                    Effect::Return | Effect::EndOfProbe => None,
                    _ => Some(at + 1),
                };
                count(&effect, &mut work, &mut state.stores);
                queue.push(Reverse((work, state)));
            }
            Err(Open(registers)) => {
                for value in [0, u32::MAX] {
                    let mut state = state.clone();
                    state
                        .known
                        .extend(registers.iter().map(|name| (name.clone(), value)));
                    queue.push(Reverse((work, state)));
                }
            }
        }
    }
    bail!("no path that is free of calls makes the stores of this tier")
}

fn count(effect: &Effect, work: &mut Work, stores: &mut Stores) {
    work.instructions += i64::from(!matches!(effect, Effect::Wait | Effect::EndOfProbe));
    match *effect {
        Effect::Wait => work.waits += 1,
        Effect::Shared { stores_word } => {
            work.shared += 1;
            stores.shared_words = stores.shared_words.saturating_add(stores_word.into());
        }
        Effect::Global { stores_wide } => {
            work.global += 1;
            stores.wide = stores.wide.saturating_add(stores_wide.into());
        }
        Effect::Save => work.saves += 1,
        Effect::Restore => work.restores += 1,
        Effect::LaneMove => work.lane_moves += 1,
        _ => {}
    }
}
