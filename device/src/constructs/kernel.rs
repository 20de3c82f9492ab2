//! A kernel's start and end.

use super::{static_loop, task, workers};
use crate::abi::{KernelEnvironment, LaunchEnvironment};
use crate::launch::{self, Traits};
use crate::memory;
use crate::team::{self, state};
use algorithms::loops::Member;
use gpu::atomic::{Atomic, Block, Scope};

gpu::variables! {
    shared threads_gone: Atomic<u32, Block>;
}

pub enum Role {
    /// Runs the kernel's code.
    Program,
    /// A generic-mode worker.
    Worker,
    /// Neither the main thread nor a worker.
    Idle,
}

#[inline(always)]
pub fn start(kernel: &KernelEnvironment, environment: *const LaunchEnvironment) -> Role {
    let traits = Traits::of(kernel);
    let spmd = traits.contains(Traits::SPMD);
    let first = if spmd { 0 } else { launch::main_thread() };
    if gpu::thread_id() == first {
        launch::start(kernel, environment);
        memory::start(kernel);
        team::start(traits.contains(Traits::ONE_REGION));
        static_loop::start();
        task::start();
        threads_gone().reset(0);
    }
    if spmd {
        if kernel.max_threads > 0 {
            // SAFETY: the kernel carries the same limit, and the driver refuses a launch beyond it.
            unsafe { core::hint::assert_unchecked(gpu::block_size() <= kernel.max_threads as u32) };
        }
        gpu::sync_block();
        Role::Program
    } else if gpu::thread_id() == first {
        // Workers read none of this before the barrier at which they get their first work.
        Role::Program
    } else if gpu::thread_id() < launch::workers() {
        Role::Worker
    } else {
        Role::Idle
    }
}

/// Called by every thread whose role is [`Role::Program`].
#[inline(always)]
pub fn finish() {
    task::finish_all();
    if launch::is_spmd() {
        // A block that one thread never freed is the team's to use until all have finished.
        gpu::sync_block();
        memory::finish();
    } else {
        memory::finish();
        workers::dismiss();
    }
    leave();
}

/// Called by every live thread, after the kernel's last barrier.
///
/// Once one kernel of a program allocates, this is part of them all.
#[inline(always)]
pub fn leave() {
    if memory::has_spilled() || state::states().exists() {
        gpu::run_aside(give_back);
    }
}

#[inline(always)]
fn give_back() {
    // SAFETY: the program's code has ended in every thread, and the last one out sees the rest go.
    unsafe {
        let mut member = Member {
            id: gpu::thread_id(),
            count: launch::thread_limit().min(gpu::warp_size()),
        };
        if memory::has_more_than_region() || state::states().exists() {
            memory::abandon();
            Block::release();
            if threads_gone().fetch_add(1) + 1 != launch::live_threads() {
                return;
            }
            Block::acquire();
            memory::release_tables();
            state::states().release();
            member = Member::ONLY;
        }
        if member.id < member.count {
            memory::release_region(member);
        }
    }
}
