//! The deprecated `__kmpc_data_sharing_*` calls, wherever old compilers put the call that starts them.
//!
//! Shared memory starts as garbage on the simulator. On a GPU it holds what the launch before left.

use anyhow::Result;

use super::tiers::churn_at_every_team_size;
use super::{Case, TEAM_SIZES, case};
use crate::gpu::{Gpu, Launch};
use crate::protocol::release;

pub const CASES: &[Case] = &[
    case!(shims_work_with_init_in_all_threads_before_the_split),
    case!(shims_work_with_init_in_the_main_thread_after_the_split),
    case!(shims_work_with_init_in_all_threads_of_an_spmd_kernel),
    case!(shims_work_after_target_init),
];

fn old_generic_kernel(gpu: &mut Gpu, kernel: &'static str) -> Result<()> {
    for threads in TEAM_SIZES {
        for (order, main) in [
            (release::NEWEST_FIRST, vec![24, 512]),
            (release::RANDOM, vec![0, 9000, 48, 70_000]),
        ] {
            let launch = Launch::new(kernel, if threads > 128 { 1 } else { 2 }, threads)
                .main_thread(|_| main.clone())
                .each_thread(|_, thread| [16, 0, 272, 40][..=thread as usize % 4].to_vec());
            gpu.run(&launch.release(order))?;
        }
    }
    Ok(())
}

fn shims_work_with_init_in_all_threads_before_the_split(gpu: &mut Gpu) -> Result<()> {
    old_generic_kernel(gpu, "hold_old_init_before_split")
}

fn shims_work_with_init_in_the_main_thread_after_the_split(gpu: &mut Gpu) -> Result<()> {
    old_generic_kernel(gpu, "hold_old_init_in_main")
}

fn shims_work_with_init_in_all_threads_of_an_spmd_kernel(gpu: &mut Gpu) -> Result<()> {
    churn_at_every_team_size(gpu, |teams, threads| {
        Launch::new("churn_old_spmd", teams, threads)
    })
}

fn shims_work_after_target_init(gpu: &mut Gpu) -> Result<()> {
    churn_at_every_team_size(gpu, |teams, threads| {
        Launch::new("churn_pushes_spmd", teams, threads)
    })
}
