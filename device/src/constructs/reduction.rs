//! Reductions within a team and across teams.
//!
//! The compiler supplies every step that touches a value. One thread ends up with the result, and
//! merges it into the original variable.

mod shuffle;

pub use shuffle::Source;

use crate::abi::{
    COMBINE_IF_EVEN, LaunchEnvironment, List, REPLACE_IF_EQUAL, ShuffleAndCombine, SlotTransfer,
};
use crate::launch::{self, Traits};
use crate::team::Team;
use gpu::atomic::{Atomic, Device, Scope};
use gpu::{Lanes, Shared};

gpu::variables! {
    // SAFETY: one thread writes it, and the block reads it between the next two barriers.
    unsafe shared team_has_result: Shared<bool>;
}

/// One thread's values.
#[derive(Clone, Copy)]
pub struct Values {
    pub list: List,
    pub shuffle: ShuffleAndCombine,
}

impl Values {
    /// Called by a whole warp: halves the lanes that hold values, from `from` down to `to`.
    ///
    /// It unrolls, and has no conditions. The other lanes end with values that nobody uses.
    ///
    /// # Safety
    /// The fields are the compiler's, and so are any slots or list.
    #[inline(always)]
    unsafe fn halve(self, mut from: u32, to: u32) {
        while from > to {
            from /= 2;
            let source = Source::lane_above(from, gpu::warp_size()).into();
            // SAFETY: the list and the function belong together.
            unsafe { (self.shuffle)(self.list, 0, source, COMBINE_IF_EVEN) };
        }
    }

    /// Called by a warp's first `lanes`: combines the values of the first `count` into lane 0.
    ///
    /// This is for the rarer shapes of team, so it and its callers [`gpu::keep_here`] what it needs.
    ///
    /// # Safety
    /// The fields are the compiler's, and so are any slots or list.
    #[inline(always)]
    unsafe fn fold_lanes(self, lanes: u32, count: u32) {
        let lane = gpu::thread_id() & gpu::keep_here(gpu::warp_size() - 1);
        let mut delta = (1_u32 << 31)
            .checked_shr((count - 1).leading_zeros())
            .unwrap_or(0);
        while delta != 0 {
            let skips = lane + delta >= count;
            let source = Source::lane_above(delta, lanes).into();
            // SAFETY: as in `halve`.
            unsafe { (self.shuffle)(self.list, skips.into(), source, COMBINE_IF_EVEN) };
            delta /= 2;
        }
    }

    /// See [`Source::warps`].
    ///
    /// # Safety
    /// The fields are the compiler's, and so are any slots or list.
    #[inline(always)]
    unsafe fn gather(self, each: u32) {
        let source = Source::warps(each).into();
        // SAFETY: as in `halve`.
        unsafe { (self.shuffle)(self.list, source, source, REPLACE_IF_EQUAL) };
    }

    /// Called by the whole team. True in the thread that has the result.
    ///
    /// A combined construct comes here once for each of its chunks, which by default is one
    /// iteration a thread. Both vendors' default team is four warps. They each stop at four values,
    /// and leave the rest to the first warp, which saves a quarter of the shuffles.
    ///
    /// # Safety
    /// The fields are the compiler's.
    #[inline(always)]
    pub unsafe fn fold_team(self) -> bool {
        let (team, warp) = (Team::current(), gpu::warp_size());
        if team.is_alone() {
            return true;
        }
        let in_first_warp = gpu::thread_id() < warp;
        // SAFETY: the caller's promise.
        unsafe {
            if gpu::thread_id() | (warp - 1) < team.size() {
                self.halve(warp, 4);
                if team.size() == 4 * warp {
                    self.gather(4);
                    if !in_first_warp {
                        return false;
                    }
                    self.halve(16, 1);
                    return gpu::thread_id() == 0;
                }
                self.halve(4, 1);
            } else {
                let lanes = gpu::keep_here(team.size()) & (warp - 1);
                self.fold_lanes(lanes, lanes);
            }
            if team.size() > warp {
                self.gather(1);
                if in_first_warp {
                    self.fold_lanes(warp, gpu::warps_for(gpu::keep_here(team.size())));
                }
            }
        }
        gpu::thread_id() == 0
    }

    /// Called by all threads that run a team's sequential part; the first has the team's values.
    /// True where the result is.
    ///
    /// # Safety
    /// All arguments are the compiler's.
    #[inline(always)]
    pub unsafe fn fold_league(self, slots: Slots) -> bool {
        // Where a main thread was written, the lanes may not have values of their own.
        let (helpers, lane) = match launch::is_spmd() {
            true if !launch::has(Traits::REWRITTEN) => (gpu::warp_size(), gpu::thread_id()),
            true => (1, gpu::thread_id()),
            false => (1, 0),
        };
        // SAFETY: the caller's promise.
        let has_result = lane < helpers && unsafe { self.fold_slots(slots, helpers, lane) };
        if !launch::has(Traits::GUARDED) {
            return has_result;
        }
        // OpenMPOpt has put barriers into the merge, so all threads must take the same branch.
        // It would also take the variable's only store for each thread's own.
        gpu::escape(team_has_result());
        if lane == 0 {
            team_has_result().set(has_result);
            if has_result && crate::abi::REDUCES_PRIVATE_COPIES {
                // SAFETY: the caller's promise, and every other team has finished with its slot.
                unsafe { (slots.store)(slots.buffer, 0, self.list) };
            }
        }
        gpu::sync_block();
        let has_result = team_has_result().get();
        if has_result && lane != 0 && crate::abi::REDUCES_PRIVATE_COPIES {
            // SAFETY: likewise.
            unsafe { (slots.load)(slots.buffer, 0, self.list) };
        }
        gpu::sync_block();
        has_result
    }

    /// Every team leaves its values in a slot, and the last to do so folds them all into lane 0.
    ///
    /// # Safety
    /// The fields are the compiler's, and so are any slots or list.
    #[inline(always)]
    unsafe fn fold_slots(self, slots: Slots, helpers: u32, lane: u32) -> bool {
        let teams = gpu::block_count();
        // flang comes here inside its region, which an `if` clause can leave with one thread.
        let helpers = helpers.min(match Team::outermost() {
            team if team != Team::WHOLE_BLOCK && launch::in_outermost_region() => team.size(),
            _ => gpu::block_size(),
        });
        let lanes = Lanes::first(helpers);
        // SAFETY: the caller's promise. The last team acquires what every other released.
        unsafe {
            if lanes.ballot(lane == 0 && slots.deposit(self.list)) == 0 {
                return false;
            }
            if teams == 1 {
                return lane == 0;
            }
            Device::acquire();
            lanes.sync();
            let used = slots.limit.map_or(teams, |limit| teams.min(limit.count));
            if lane < used {
                (slots.load)(slots.buffer, lane as i32, self.list);
                let mut slot = lane + helpers;
                while slot < used {
                    (slots.combine_from)(slots.buffer, slot as i32, self.list);
                    slot += helpers;
                }
            }
            self.fold_lanes(helpers, helpers.min(used));
        }
        lane == 0
    }
}

/// A launch's buffer of values, and how to move them between a slot and a list.
#[derive(Clone, Copy)]
pub struct Slots {
    pub buffer: *mut u8,
    pub store: SlotTransfer,
    pub load: SlotTransfer,
    pub combine_from: SlotTransfer,
    /// `None` if there is a slot for each team, however many are launched.
    pub limit: Option<Limit>,
}

/// How teams share the slots when they outnumber them.
#[derive(Clone, Copy)]
pub struct Limit {
    pub count: u32,
    /// A counter that starts at zero.
    pub tickets: fn(&LaunchEnvironment) -> &Atomic<u32, Device>,
    pub combine_into: SlotTransfer,
}

impl Slots {
    /// Leaves a team's values in a slot. True if every other team has already done so; the
    /// caller then acquires their values. An only team keeps its own.
    ///
    /// With a slot for each team, the result does not depend on timing. With fewer, teams take
    /// slots in the order they finish. So a team never waits for one that is still computing, only
    /// for one that took its slot a whole round earlier and is still storing its values.
    ///
    /// # Safety
    /// The fields are the compiler's, and so are any slots or list.
    #[inline(always)]
    unsafe fn deposit(self, list: List) -> bool {
        // SAFETY: a kernel with this reduction has a launch environment, and the slot is ours.
        unsafe {
            let launch = launch::environment();
            let teams = gpu::block_count();
            let ticket = match self.limit {
                Some(limit) if teams > limit.count.max(1) => (limit.tickets)(&*launch).fetch_add(1),
                _ if teams > 1 => gpu::block_id(),
                _ => return true,
            };
            let finished = &(*launch).teams_finished;
            let slot = self
                .limit
                .map_or(ticket, |limit| ticket % limit.count.max(1));
            match self.limit {
                Some(limit) if ticket != slot => {
                    while finished.load() < ticket - slot {
                        gpu::sleep();
                    }
                    Device::acquire();
                    (limit.combine_into)(self.buffer, slot as i32, list);
                }
                _ => (self.store)(self.buffer, slot as i32, list),
            }
            Device::release();
            finished.fetch_add(1) + 1 == teams
        }
    }
}
