//! `__kmpc_alloc_shared`: which tier serves what, and the boundaries between them.

use anyhow::{Result, ensure};

use super::{Case, DIVERGENT, TEAM_SIZES, case};
use crate::gpu::{Gpu, Launch, Outcome, ensure_disjoint};
use crate::protocol::{Plan, release};

pub const CASES: &[Case] = &[
    case!(a_threads_first_16_bytes_are_in_shared_memory),
    case!(a_main_threads_first_2_kib_are_in_shared_memory),
    case!(a_large_team_gives_its_room_to_whoever_asks),
    case!(a_small_block_is_in_shared_memory_after_a_large_one),
    case!(a_team_takes_at_most_8_kib_of_shared_memory),
    case!(small_steps_cross_every_boundary),
    case!(every_size_near_a_boundary_works),
    case!(whole_warps_that_agree_on_a_first_size_can_go_on_to_any_other),
    case!(blocks_of_no_size_mix_with_others),
    case!(blocks_are_aligned_as_their_size_suggests),
    case!(every_team_size_works_in_spmd_mode),
    case!(every_team_size_works_in_generic_mode),
    case!(what_is_never_freed_comes_back_at_deinit),
    case!(a_kernel_without_deinit_gives_back_what_it_frees),
    case!(all_threads_of_an_h100_hold_512_bytes).long(),
];

fn ensure_all_shared(outcome: &Outcome) -> Result<()> {
    let Outcome {
        allocated,
        in_shared,
        ..
    } = outcome;
    ensure!(
        allocated == in_shared,
        "only {in_shared} of {allocated} blocks are in shared memory"
    );
    Ok(())
}

fn ensure_spilled_midway(outcome: &Outcome) -> Result<()> {
    let Outcome {
        allocated,
        in_shared,
        ..
    } = *outcome;
    ensure!(
        0 < in_shared && in_shared < allocated,
        "{in_shared} of {allocated} blocks are in shared memory"
    );
    Ok(())
}

fn a_threads_first_16_bytes_are_in_shared_memory(gpu: &mut Gpu) -> Result<()> {
    for threads in [32, gpu.driver.default_threads()] {
        for size in [1, 16] {
            let launch = Launch::new("hold_spmd", 2, threads).each_thread(|_, _| vec![size]);
            ensure_all_shared(&gpu.run(&launch)?)?;
        }
    }
    Ok(())
}

/// And beside them, each of its workers' first 16 bytes.
fn a_main_threads_first_2_kib_are_in_shared_memory(gpu: &mut Gpu) -> Result<()> {
    let launch = Launch::new("hold_generic", 4, gpu.driver.default_threads())
        .main_thread(|team| vec![2048 >> (2 * team); 1 << (2 * team)])
        .each_thread(|_, _| vec![16]);
    ensure_all_shared(&gpu.run(&launch)?)
}

fn a_large_team_gives_its_room_to_whoever_asks(gpu: &mut Gpu) -> Result<()> {
    // All threads ask. Three warps fit even if thread 0 comes alone, and keeps 1 KiB as a leader.
    for (threads, size) in [(256, 32), (512, 16), (1024, 16)] {
        let outcome =
            gpu.run(&Launch::new("hold_spmd", 1, threads).each_thread(|_, _| vec![size]))?;
        let shared = outcome.in_shared;
        ensure!(
            shared >= 96,
            "{shared} of {threads} blocks of {size} bytes are in shared memory"
        );
    }
    // Few threads ask, and for much.
    for threads in [256, 1024] {
        let sizes = |_, thread| vec![512; usize::from(thread % (threads / 4) == 7)];
        ensure_all_shared(&gpu.run(&Launch::new("hold_spmd", 2, threads).each_thread(sizes))?)?;
    }
    let main = Launch::new("hold_generic", 2, 1024).main_thread(|_| vec![2048]);
    ensure_all_shared(&gpu.run(&main)?)
}

fn a_small_block_is_in_shared_memory_after_a_large_one(gpu: &mut Gpu) -> Result<()> {
    let threads = gpu.driver.default_threads();
    let outcome =
        gpu.run(&Launch::new("hold_spmd", 2, threads).each_thread(|_, _| vec![8192, 16]))?;
    let (shared, all) = (outcome.in_shared, outcome.allocated);
    ensure!(
        2 * shared == all,
        "{shared} of {all} blocks are in shared memory"
    );
    Ok(())
}

fn a_team_takes_at_most_8_kib_of_shared_memory(gpu: &mut Gpu) -> Result<()> {
    for kernel in [
        "hold_spmd",
        "hold_generic",
        "hold_without_init",
        "churn_old_spmd",
    ] {
        let bytes = gpu.driver.shared_bytes(kernel)?;
        ensure!((1..=8192).contains(&bytes), "{kernel} takes {bytes} bytes");
    }
    Ok(())
}

/// Wherever the shared stack or a spill region ends, some block here ends exactly there, and some
/// other is the first that does not fit.
fn small_steps_cross_every_boundary(gpu: &mut Gpu) -> Result<()> {
    let ladder = |team: u32| vec![[16, 48, 1008][team as usize]; [520, 100, 24][team as usize]];
    let threads = Launch::new("hold_spmd", 3, 33).each_thread(|team, _| ladder(team));
    ensure_spilled_midway(&gpu.run(&threads)?)?;
    ensure_spilled_midway(&gpu.run(&Launch::new("hold_generic", 3, 128).main_thread(ladder))?)
}

/// Each size is a team's first block, and again its third, with a small one after each.
fn every_size_near_a_boundary_works(gpu: &mut Gpu) -> Result<()> {
    let near = |power: u32| [-16, -1, 0, 1, 16].map(|step| ((1i64 << power) + step) as u64);
    let sizes: Vec<u64> = (1..16)
        .map(|step| 16 * step)
        .chain((4..=18).flat_map(near))
        .collect();
    let blocks = |team: u32| [sizes[team as usize], 16].repeat(2);
    // A few teams at a time keep the largest within the default heap.
    for first in (0..sizes.len() as u32).step_by(6) {
        let threads = Launch::new("hold_spmd", 6, 33).each_thread(|team, _| blocks(first + team));
        let main = Launch::new("hold_generic", 6, 128).main_thread(|team| blocks(first + team));
        gpu.run(&threads)?;
        gpu.run(&main)?;
    }
    let huge = |_, thread| {
        if thread % 16 == 5 {
            vec![16, 8 << 20, 16]
        } else {
            vec![16]
        }
    };
    gpu.run(&Launch::new("hold_spmd", 2, 64).each_thread(huge))
        .map(drop)
}

/// That is when a team deals everyone's first segment from one claim, as its stack opens or later.
fn whole_warps_that_agree_on_a_first_size_can_go_on_to_any_other(gpu: &mut Gpu) -> Result<()> {
    let firsts: [&[u64]; 6] = [&[96], &[256], &[512], &[608], &[16, 224], &[16, 512]];
    let sizes = |team: u32, thread: u32| {
        let then: &[u64] = match thread % 16 {
            // These teams stay within what they were dealt.
            _ if team < 6 => &[],
            0 => &[200_000, 64],
            1..4 => &[3000],
            4..8 => &[40, 128],
            _ => &[16],
        };
        [firsts[team as usize % 6], then].concat()
    };
    for (threads, order) in [
        (64, release::NEWEST_FIRST),
        (130, release::RANDOM),
        (64, release::LEAK),
    ] {
        let launch = Launch::new("hold_spmd", 12, threads).each_thread(sizes);
        gpu.run(&launch.release(order))?;
    }
    // Here shared memory has no room for the cursors.
    let largest = Launch::new("hold_spmd", 2, 1024).each_thread(|team, _| vec![96 << team, 16]);
    gpu.run(&largest).map(drop)
}

fn blocks_of_no_size_mix_with_others(gpu: &mut Gpu) -> Result<()> {
    let sizes = |_, thread| match thread % 4 {
        0 => vec![0],
        1 => vec![0, 0, 16, 0, 4096, 0, 0],
        2 => vec![16, 0, 100_000, 0, 16],
        _ => vec![0; 20],
    };
    for order in [release::NEWEST_FIRST, release::RANDOM] {
        for kernel in ["hold_spmd", "hold_without_init"] {
            gpu.run(
                &Launch::new(kernel, 2, 128)
                    .each_thread(sizes)
                    .release(order),
            )?;
        }
    }
    Ok(())
}

/// The kernels check every block's alignment. Here each large one follows an odd number of 16s.
fn blocks_are_aligned_as_their_size_suggests(gpu: &mut Gpu) -> Result<()> {
    let sizes = |odd: u32| {
        [32, 64, 96, 128, 384, 4096]
            .map(|size| [16 + 32 * u64::from(odd % 4), size])
            .concat()
    };
    for threads in [1, 8, 128] {
        gpu.run(
            &Launch::new("hold_spmd", 4, threads).each_thread(|team, thread| sizes(team + thread)),
        )?;
    }
    ensure_spilled_midway(&gpu.run(&Launch::new("hold_generic", 4, 128).main_thread(sizes))?)
}

/// In step, where warps stay on their fast paths, and then with every lane on its own.
pub fn churn_at_every_team_size(gpu: &mut Gpu, launch: impl Fn(u32, u32) -> Launch) -> Result<()> {
    let in_step = Plan {
        release: release::NEWEST_FIRST,
        threads_in_step: 1024,
        large_bits: 10,
        ..DIVERGENT
    };
    for threads in TEAM_SIZES {
        let (teams, rounds) = if threads > 128 {
            (gpu.scaled(8, 1), 2)
        } else {
            (gpu.scaled(64, 2), 4)
        };
        for plan in [
            Plan {
                rounds: 6,
                ..in_step
            },
            Plan {
                rounds,
                ..DIVERGENT
            },
        ] {
            gpu.run(&launch(teams, threads).plan(plan))?;
        }
    }
    Ok(())
}

fn every_team_size_works_in_spmd_mode(gpu: &mut Gpu) -> Result<()> {
    churn_at_every_team_size(gpu, |teams, threads| {
        Launch::new("churn_spmd", teams, threads)
    })
}

fn every_team_size_works_in_generic_mode(gpu: &mut Gpu) -> Result<()> {
    for threads in TEAM_SIZES {
        let launch = Launch::new("hold_generic", 2, threads)
            .main_thread(|team| {
                [vec![40, 1000], vec![3000, 24, 9000, 70_000]][team as usize].clone()
            })
            .each_thread(|_, thread| vec![12, 8 * u64::from(thread % 40)]);
        gpu.run(&launch.release(release::RANDOM))?;
    }
    churn_at_every_team_size(gpu, |teams, threads| {
        Launch::new("churn_generic", teams, threads).main_thread(|_| vec![100, 2000])
    })
}

fn what_is_never_freed_comes_back_at_deinit(gpu: &mut Gpu) -> Result<()> {
    let sizes = |thread: u32| [16, 200, 5000, 100_000][..=thread as usize % 4].to_vec();
    for threads in [1, 33, 128] {
        let spmd =
            Launch::new("hold_spmd", 3, threads).each_thread(|team, thread| sizes(team + thread));
        let generic =
            Launch::new("hold_generic", 3, threads).each_thread(|_, thread| sizes(thread));
        let churn = Launch::new("churn_spmd", 3, threads).plan(DIVERGENT);
        for launch in [spmd, generic.main_thread(|_| sizes(3)), churn] {
            gpu.run(&launch.release(release::LEAK))?;
        }
    }
    Ok(())
}

fn a_kernel_without_deinit_gives_back_what_it_frees(gpu: &mut Gpu) -> Result<()> {
    let sizes = |_, thread| [16, 64, 300, 5000, 40_000][..thread as usize % 6].to_vec();
    for order in [release::NEWEST_FIRST, release::RANDOM] {
        let launch = Launch::new("hold_without_init", 3, 100)
            .each_thread(sizes)
            .release(order);
        ensure_spilled_midway(&gpu.run(&launch)?)?;
    }
    Ok(())
}

/// No launch can promise that all of its teams are resident at once, so these never free.
fn all_threads_of_an_h100_hold_512_bytes(gpu: &mut Gpu) -> Result<()> {
    let capacity = gpu.heap()?.capacity;
    let launch = Launch::new("hold_for_good", 270_336 / 256, 256).each_thread(|_, _| vec![512]);
    let outcome = gpu.run_leaking(&launch.release(release::LEAK))?;
    ensure!(
        outcome.allocated == 270_336,
        "{} threads allocated",
        outcome.allocated
    );
    ensure_disjoint(outcome.in_global())?;
    super::heap::ensure_within_heap(gpu, &outcome, capacity)?;
    gpu.check_leaked(&outcome)
}
