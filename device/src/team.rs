//! Which OpenMP team a thread is in.
//!
//! Only an outermost parallel region is ever active. Its threads are the block's first, and keep
//! their hardware ids. Nested regions run on one thread, which counts them in its own [`state`].

mod barrier;
pub mod state;

use crate::launch::region_level;
use algorithms::loops::Member;
use gpu::Shared;

/// The value of `team_size` when every thread of the block takes part. A kernel that is a single
/// such region never stores anything else, so the optimizer folds the variable away.
pub const WHOLE_BLOCK: u32 = 0;

gpu::variables! {
    /// The size of the outermost region, and 1 outside it. Changes only between block barriers.
    shared team_size: Shared<u32>;
}

/// Called by one thread, before the kernel's first barrier.
#[inline(always)]
pub fn start(one_region: bool) {
    team_size().set(if one_region { WHOLE_BLOCK } else { 1 });
    barrier::start();
    state::start();
}

/// Called by one thread, while the others wait.
#[inline(always)]
pub fn form(size: u32) {
    team_size().set(size);
    region_level().reset(1);
}

/// Called by every thread of a kernel that is a single region over the whole block.
#[inline(always)]
pub fn form_whole_block() {
    region_level().store(1);
}

/// Called by one thread, while the others wait.
#[inline(always)]
pub fn disband() {
    team_size().set(1);
    region_level().reset(0);
}

#[inline(always)]
pub fn in_outermost_region() -> bool {
    region_level().peek() != 0
}

/// How many parallel regions enclose the caller.
#[inline(always)]
pub fn level() -> u32 {
    region_level().peek() + state::nested_regions()
}

/// A thread's view of a team.
#[derive(Clone, Copy)]
pub struct Team(u32);

impl Team {
    const ALONE: Self = Self(1);

    /// The team that a construct binds to.
    #[inline(always)]
    pub fn current() -> Self {
        if state::nested_regions() == 0 {
            Self::outermost()
        } else {
            Self::ALONE
        }
    }

    #[inline(always)]
    pub fn outermost() -> Self {
        Self(team_size().get())
    }

    /// The caller's team at a nesting level, as `omp_get_team_size` counts them.
    #[inline(always)]
    pub fn at_level(level: u32) -> Self {
        if level == 1 {
            Self::outermost()
        } else {
            Self::ALONE
        }
    }

    /// [`Self::current`] for the user, who may ask before a single-region kernel's region begins.
    #[inline(always)]
    pub fn innermost() -> Self {
        Self::at_level(level())
    }

    #[inline(always)]
    pub fn size(self) -> u32 {
        if self.0 == WHOLE_BLOCK {
            gpu::block_size()
        } else {
            self.0
        }
    }

    /// True where the caller needs nobody else. It may be false for a block of one thread.
    #[inline(always)]
    pub fn is_alone(self) -> bool {
        self.0 == 1
    }

    #[inline(always)]
    pub fn thread(self) -> u32 {
        if self.is_alone() { 0 } else { gpu::thread_id() }
    }

    #[inline(always)]
    pub fn member(self) -> Member {
        Member {
            id: self.thread(),
            count: self.size(),
        }
    }

    /// How many lanes of the caller's warp are in the team, which is not alone.
    #[inline(always)]
    pub fn lanes_in_warp(self) -> u32 {
        (self.size() - (gpu::thread_id() & !(gpu::warp_size() - 1))).min(gpu::warp_size())
    }

    #[inline(always)]
    pub fn warps(self) -> u32 {
        (self.size() + gpu::warp_size() - 1) >> gpu::warp_size().trailing_zeros()
    }

    /// Waits for the team's other threads, and orders their memory.
    #[inline(always)]
    pub fn barrier(self) {
        if self.0 == WHOLE_BLOCK {
            gpu::sync_block();
        } else {
            barrier::wait(self);
        }
    }
}
