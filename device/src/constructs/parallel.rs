//! The `parallel` construct.

use super::outlined::Outlined;
use super::{task, workers};
use crate::abi::Wrapper;
use crate::launch::{self, Traits};
use crate::team::{self, state};
use core::mem::MaybeUninit;
use core::num::NonZeroU32;

pub struct Region {
    pub body: Outlined,
    /// Absent from clang's SPMD kernels, and from all of flang's.
    pub wrapper: Option<Wrapper>,
    /// From the `if` and `num_threads` clauses.
    pub threads: Option<NonZeroU32>,
}

/// How a region runs on the calling thread.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// It is all that the kernel does, so no state changes and nobody waits for its end.
    WholeKernel,
    /// All threads of an SPMD kernel meet before and after it.
    Block,
    /// A generic kernel's main thread runs it by itself.
    Main,
    Nested,
}

impl Region {
    /// The size of the team that an outermost region gets.
    #[inline(always)]
    pub fn team_size(&self) -> u32 {
        let settings = state::settings();
        let wanted = self.threads.or(NonZeroU32::new(settings.threads));
        match wanted {
            _ if settings.serial_only => 1,
            Some(wanted) => wanted.get().min(launch::thread_limit()),
            None => launch::thread_limit(),
        }
    }

    /// # Safety
    /// The fields are as the compiler gave them.
    #[inline(always)]
    pub unsafe fn run(&self) {
        let way = if launch::may_nest() && team::in_outermost_region() {
            Way::Nested
        } else if launch::has(Traits::ONE_REGION) && self.threads.is_none() {
            Way::WholeKernel
        } else if launch::is_spmd() {
            Way::Block
        } else {
            match (self.wrapper, self.team_size()) {
                (Some(wrapper), size @ 2..) => {
                    // SAFETY: the caller's promise.
                    return unsafe {
                        workers::run(wrapper, size, self.body.arguments.cast(), self.body.count)
                    };
                }
                // flang, which gives no wrapper, keeps what a region shares on the private stack,
                // where workers could not reach it.
                _ => Way::Main,
            }
        };

        let mut outer_settings = MaybeUninit::uninit();
        let mut takes_part = true;
        match way {
            Way::WholeKernel => team::form_whole_block(),
            Way::Block => {
                let size = self.team_size();
                takes_part = gpu::thread_id() < size;
                between_barriers(|| {
                    team::form(if size == gpu::block_size() {
                        team::WHOLE_BLOCK
                    } else {
                        size
                    })
                });
            }
            Way::Main => team::form(1),
            Way::Nested => enter_nested(&mut outer_settings),
        }

        // The body is inlined here, so there is one call for all four ways.
        if takes_part {
            // SAFETY: the caller's promise.
            unsafe { self.body.call() };
        }

        if way == Way::Nested {
            // SAFETY: `enter_nested` wrote them.
            leave_nested(unsafe { outer_settings.assume_init_ref() });
        } else {
            leave_outermost();
        }
        match way {
            Way::Block => between_barriers(team::disband),
            Way::Main => team::disband(),
            Way::WholeKernel | Way::Nested => {}
        }
    }
}

#[inline(never)]
fn enter_nested(outer_settings: &mut MaybeUninit<state::Settings>) {
    // SAFETY: the record is this thread's.
    unsafe { (*state::own()).nested_regions += 1 };
    outer_settings.write(state::settings());
}

#[inline(never)]
fn leave_nested(outer_settings: &state::Settings) {
    task::finish_all();
    state::restore_settings(outer_settings);
    // SAFETY: the record is this thread's.
    unsafe { (*state::own()).nested_regions -= 1 };
}

/// Changes the team's state where no thread of the block can be reading it.
#[inline(always)]
fn between_barriers(change: impl FnOnce()) {
    gpu::sync_block();
    if gpu::thread_id() == 0 {
        change();
    }
    gpu::sync_block();
}

/// Called by each thread at the end of an outermost region.
#[inline(always)]
pub fn leave_outermost() {
    task::finish_all();
    state::forget_own_settings();
}
