//! Many teams, and many kernels, on the one heap.

use anyhow::Result;

use super::{Case, DIVERGENT, Linked, case};
use crate::gpu::{Gpu, Launch};
use crate::protocol::{Plan, release};

pub const CASES: &[Case] = &[
    case!(a_full_gpu_of_divergent_threads),
    case!(deep_stacks_are_freed_in_any_order),
    case!(concurrent_kernels_share_the_heap),
    case!(the_checked_build_raises_no_false_alarm).linked(Linked::Checked),
];

/// One seed's share of `scripts/soak`. It prints how many blocks it allocated.
pub const SOAK: Case = case!(soak);
const BLOCKS_PER_SEED: u64 = 100_000;

fn a_full_gpu_of_divergent_threads(gpu: &mut Gpu) -> Result<()> {
    let plan = Plan {
        depth: 4,
        rounds: gpu.scaled(16, 3),
        size_bits: 7,
        large_bits: 11,
        large_every: 64,
        ..DIVERGENT
    };
    for kernel in ["churn_spmd", "churn_malloc"] {
        gpu.run(&Launch::new(kernel, gpu.scaled(2048, 6), 256).plan(plan))?;
    }
    Ok(())
}

fn deep_stacks_are_freed_in_any_order(gpu: &mut Gpu) -> Result<()> {
    for order in [release::NEWEST_FIRST, release::RANDOM] {
        let plan = Plan {
            depth: 40,
            release: order,
            rounds: 6,
            ..DIVERGENT
        };
        gpu.run(&Launch::new("churn_spmd", gpu.scaled(64, 1), 70).plan(plan))?;
    }
    Ok(())
}

/// A launch of each kind that allocates.
fn one_of_each(teams: u32, threads: u32, plan: Plan) -> [Launch; 4] {
    let launch = |kernel| Launch::new(kernel, teams, threads).plan(plan);
    [
        launch("churn_spmd"),
        launch("churn_generic").main_thread(|_| vec![500, 6000]),
        launch("churn_old_spmd"),
        launch("churn_malloc"),
    ]
}

fn concurrent_kernels_share_the_heap(gpu: &mut Gpu) -> Result<()> {
    let launches = one_of_each(
        gpu.scaled(32, 2),
        128,
        Plan {
            rounds: gpu.scaled(64, 3),
            ..DIVERGENT
        },
    );
    gpu.run_together(&launches, gpu.scaled(16, 2))?;
    gpu.ensure_heap_is_empty()
}

fn the_checked_build_raises_no_false_alarm(gpu: &mut Gpu) -> Result<()> {
    let plan = Plan {
        large_bits: 11,
        ..DIVERGENT
    };
    one_of_each(2, 128, plan)
        .iter()
        .try_for_each(|launch| gpu.run(launch).map(drop))
}

/// Concurrent kernels of shapes and plans drawn from the seed, until enough blocks have been through.
fn soak(gpu: &mut Gpu) -> Result<()> {
    let mut allocated = 0;
    while allocated < BLOCKS_PER_SEED {
        let mut pick = |choices: &[u32]| choices[gpu.random.below(choices.len() as u32) as usize];
        let plan = Plan {
            depth: pick(&[4, 8, 16]),
            release: pick(&[release::NEWEST_FIRST, release::RANDOM]),
            size_bits: pick(&[5, 6, 8]),
            large_bits: pick(&[10, 13, 16]),
            large_every: pick(&[64, 512]),
            threads_in_step: pick(&[1, 4, 64, 64, 1024]),
            ..DIVERGENT
        };
        let (teams, threads) = (pick(&[1, 2, 3]), pick(&[33, 96, 128, 256]));
        // About a quarter of a row is allocated afresh in a round. The last launches are cut short.
        let per_round = u64::from(teams * threads * plan.depth);
        let rounds = (BLOCKS_PER_SEED - allocated).div_ceil(per_round).min(8) as u32;
        let launches = one_of_each(
            teams,
            threads,
            Plan {
                rounds: rounds.max(2),
                ..plan
            },
        );
        let outcomes = gpu.run_together(&launches, 1)?;
        allocated += outcomes
            .iter()
            .map(|outcome| outcome.allocated)
            .sum::<u64>();
    }
    println!("allocated {allocated}");
    gpu.ensure_heap_is_empty()
}
