//! Reductions within a team and across teams.
//!
//! The compiler supplies every step that touches a value. One thread ends up with the result, and
//! merges it into the original variable.

use crate::abi::{COMBINE_IF_EVEN, GatherWarps, List, ShuffleAndCombine, SlotTransfer};
use crate::launch::{self, Traits};
use crate::team::Team;
use gpu::atomic::{Device, Scope};
use gpu::{Lanes, Shared};

gpu::variables! {
    /// Changes only between block barriers.
    shared team_has_result: Shared<bool>;
}

/// The `offset` that the compiler's code passes through to `__kmpc_shuffle_int*`.
///
/// NVIDIA's shuffles must name the lanes that take part, and those that merely happen to be active
/// are not reliably all of them. So their number travels in the high byte.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Offset(i16);

impl Offset {
    #[inline(always)]
    fn new(delta: u32, lanes: u32) -> Self {
        Self((lanes << 8 | delta) as i16)
    }

    #[inline(always)]
    pub fn delta(self) -> u32 {
        self.0 as u32 & 0xff
    }

    #[inline(always)]
    pub fn lanes(self) -> Lanes {
        match self.0 as u32 >> 8 {
            0 => Lanes::active(),
            count => Lanes::first(count),
        }
    }
}

/// One thread's values.
#[derive(Clone, Copy)]
pub struct Values {
    pub list: List,
    pub shuffle: ShuffleAndCombine,
}

impl Values {
    /// Called by a warp's first `lanes`: combines the values of the first `count` into lane 0.
    #[inline(always)]
    unsafe fn fold_warp(self, lanes: u32, count: u32) {
        let room = count.wrapping_sub(gpu::lane_id()) as i32;
        let mut delta = (1_u32 << 31)
            .checked_shr((count - 1).leading_zeros())
            .unwrap_or(0);
        while delta != 0 {
            let skips = delta as i32 >= room;
            // SAFETY: the list and the function belong together.
            unsafe {
                (self.shuffle)(
                    self.list,
                    skips.into(),
                    Offset::new(delta, lanes).0,
                    COMBINE_IF_EVEN,
                )
            };
            delta /= 2;
        }
    }

    /// [`Self::fold_warp`] for a whole warp, which unrolls and needs no conditions.
    #[inline(always)]
    unsafe fn fold_whole_warp(self) {
        let mut delta = gpu::warp_size() / 2;
        while delta != 0 {
            // SAFETY: as in `fold_warp`. Lanes other than 0 end up with values that nobody uses.
            unsafe {
                (self.shuffle)(
                    self.list,
                    0,
                    Offset::new(delta, gpu::warp_size()).0,
                    COMBINE_IF_EVEN,
                )
            };
            delta /= 2;
        }
    }

    /// Called by the whole team. True in the thread that has the result.
    ///
    /// # Safety
    /// All arguments are the compiler's.
    #[inline(always)]
    pub unsafe fn fold_team(self, gather: GatherWarps) -> bool {
        let team = Team::current();
        if team.is_alone() {
            return true;
        }
        let lanes = team.lanes_in_warp();
        // SAFETY: the caller's promise.
        unsafe {
            if lanes == gpu::warp_size() {
                self.fold_whole_warp()
            } else {
                self.fold_warp(lanes, lanes)
            }
            if team.warps() > 1 {
                gather(self.list, team.warps() as i32);
                if gpu::thread_id() < gpu::warp_size() {
                    self.fold_warp(gpu::warp_size(), team.warps());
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
            true if !launch::has(Traits::REWRITTEN) => {
                (gpu::block_size().min(gpu::warp_size()), gpu::thread_id())
            }
            true => (1, gpu::thread_id()),
            false => (1, 0),
        };
        // SAFETY: the caller's promise.
        let has_result =
            lane < helpers && unsafe { self.fold_slots(slots, helpers, lane) } && lane == 0;
        if !launch::has(Traits::GUARDED) {
            return has_result;
        }
        // OpenMPOpt has put barriers into the merge, so all threads must take the same branch.
        if lane == 0 {
            team_has_result().set(has_result);
        }
        gpu::sync_block();
        let has_result = team_has_result().get();
        gpu::sync_block();
        has_result
    }

    /// Every team leaves its values in a slot, and the last to do so folds them all.
    #[inline(always)]
    unsafe fn fold_slots(self, slots: Slots, helpers: u32, lane: u32) -> bool {
        let teams = gpu::block_count();
        if teams == 1 {
            return true;
        }
        let lanes = Lanes::first(helpers);
        // SAFETY: the caller's promise. The last team acquires what every other released.
        unsafe {
            if lanes.ballot(lane == 0 && slots.deposit(self.list)) == 0 {
                return false;
            }
            lanes.sync();
            let used = teams.min(slots.count);
            if lane < used {
                (slots.load)(slots.buffer, lane as i32, self.list);
                let mut slot = lane + helpers;
                while slot < used {
                    (slots.combine_from)(slots.buffer, slot as i32, self.list);
                    slot += helpers;
                }
            }
            self.fold_warp(helpers, helpers.min(used));
        }
        true
    }
}

/// A launch's buffer of values, and how to move them between a slot and a list.
#[derive(Clone, Copy)]
pub struct Slots {
    pub buffer: *mut u8,
    pub count: u32,
    pub store: SlotTransfer,
    pub combine_into: SlotTransfer,
    pub load: SlotTransfer,
    pub combine_from: SlotTransfer,
}

impl Slots {
    /// Leaves a team's values in a slot. True if every other team has already done so.
    ///
    /// With a slot for each team, the result does not depend on timing. With fewer, teams take
    /// slots in the order they finish. So a team never waits for one that is still computing, only
    /// for one that took its slot a whole round earlier and is still storing its values.
    #[inline(always)]
    unsafe fn deposit(self, list: List) -> bool {
        // SAFETY: a kernel with this reduction has a launch environment, and the slot is ours.
        unsafe {
            let [started, finished] = &(*launch::environment()).counters;
            let teams = gpu::block_count();
            let ticket = if teams <= self.count {
                gpu::block_id()
            } else {
                started.fetch_add(1)
            };
            let slot = ticket % self.count.max(1);
            if ticket == slot {
                (self.store)(self.buffer, slot as i32, list);
            } else {
                while finished.load() < ticket - slot {
                    gpu::sleep();
                }
                Device::acquire();
                (self.combine_into)(self.buffer, slot as i32, list);
            }
            Device::release();
            let is_last = finished.fetch_add(1) + 1 == teams;
            if is_last {
                Device::acquire();
            }
            is_last
        }
    }
}
