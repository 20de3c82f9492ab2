//! Sets of lanes, and what they do together.

use super::is_constant;
use crate::vendor;
use inline_ir::ir;

/// Some lanes of the caller's warp, the caller among them.
///
/// Methods that say *together* must be called by every lane of the set.
#[derive(Clone, Copy)]
pub struct Lanes {
    mask: u64,
    /// Known to be the whole warp, which lets the optimizer drop all counting of lanes.
    is_whole: bool,
}

impl Lanes {
    /// The lanes that happen to be running with the caller. On NVIDIA that can be any of them.
    #[inline(always)]
    pub fn active() -> Self {
        Self::from_mask(vendor::active_lanes())
    }

    /// Every lane of the warp, if all happen to be running with the caller.
    #[inline(always)]
    pub fn whole_warp() -> Option<Self> {
        let mask = vendor::first_lanes(vendor::warp_size());
        (vendor::active_lanes() == mask).then_some(Self {
            mask,
            is_whole: true,
        })
    }

    /// The warp's first `count` lanes, of which there is at least one.
    #[inline(always)]
    pub fn first(count: u32) -> Self {
        Self::from_mask(vendor::first_lanes(count))
    }

    #[inline(always)]
    pub fn from_mask(mask: u64) -> Self {
        Self {
            mask,
            is_whole: false,
        }
    }

    #[inline(always)]
    pub fn mask(self) -> u64 {
        self.mask
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.mask.count_ones()
    }

    /// How many lanes of the set are below the caller.
    #[inline(always)]
    pub fn rank(self) -> u32 {
        if self.is_whole {
            return vendor::lane_id();
        }
        (self.mask & !(u64::MAX << vendor::lane_id())).count_ones()
    }

    #[inline(always)]
    fn leader(self) -> u32 {
        self.mask.trailing_zeros()
    }

    /// True in the lowest lane.
    #[inline(always)]
    pub fn is_leader(self) -> bool {
        vendor::lane_id() == self.leader()
    }

    /// Together: waits for the others, and orders memory among them.
    #[inline(always)]
    pub fn sync(self) {
        vendor::sync_lanes(self.mask);
    }

    /// Together: the mask of the lanes that vote true.
    #[inline(always)]
    pub fn ballot(self, vote: bool) -> u64 {
        vendor::ballot(self.mask, vote)
    }

    /// Together: the `value` of `lane`, which is in the set.
    #[inline(always)]
    pub fn shuffle(self, value: u32, lane: u32) -> u32 {
        vendor::shuffle(self.mask, value, lane)
    }

    /// Together: the `value` of the lane `delta` above, or the caller's own if that is outside its
    /// group of `width` lanes. Garbage if that lane is not in the set.
    #[inline(always)]
    pub fn shuffle_down(self, value: u32, delta: u32, width: u32) -> u32 {
        vendor::shuffle_down(self.mask, value, delta, width)
    }

    /// [`Self::shuffle_down`] for 64 bits.
    #[inline(always)]
    pub fn shuffle_down_wide(self, value: u64, delta: u32, width: u32) -> u64 {
        by_halves(value, |half| self.shuffle_down(half, delta, width))
    }

    /// Together, in a block of one dimension: the warp's first `half` lanes, a power of two, get the
    /// `value` of the next `half`. It is cheaper than [`Self::shuffle_down`] on AMD, because other
    /// lanes may get any lane's.
    #[inline(always)]
    pub fn shuffle_half(self, value: u32, half: u32) -> u32 {
        vendor::shuffle_half(self.mask, value, half)
    }

    /// Together: the leader's `value`. It costs nothing where the optimizer knows the value.
    #[inline(always)]
    pub fn of_leader(self, value: u32) -> u32 {
        match is_constant(value) {
            true => value,
            false => self.shuffle(value, self.leader()),
        }
    }

    /// Together: whether all have the same `value`.
    #[inline(always)]
    pub fn agree_on(self, value: u32) -> bool {
        is_constant(value) || self.ballot(self.shuffle(value, self.leader()) != value) == 0
    }

    /// Together: the leader's `value`.
    #[inline(always)]
    pub fn broadcast(self, value: u64) -> u64 {
        by_halves(value, |half| self.shuffle(half, self.leader()))
    }

    /// Together: the leader runs `work` for everyone, and all get its result and see its effects.
    #[inline(always)]
    pub fn elect(self, work: impl FnOnce() -> u64) -> u64 {
        let result = if self.is_leader() { work() } else { 0 };
        self.sync();
        self.broadcast(result)
    }

    /// Together: lanes with equal `key` run `work` as one set, and the sets take turns.
    ///
    /// Every lane stays in the loop to the end, so no compiler can merge the turns.
    #[inline(always)]
    pub fn by_group<T: Default>(self, key: u64, mut work: impl FnMut(Self) -> T) -> T {
        let mut result = T::default();
        let mut waiting = self.mask;
        while waiting != 0 {
            let next = waiting.trailing_zeros();
            let mine = key == by_halves(key, |half| self.shuffle(half, next));
            let group = self.ballot(mine);
            if mine {
                result = work(Self::from_mask(group));
            }
            self.sync();
            waiting &= !group;
        }
        result
    }

    /// Together: runs `work` in one lane at a time, so that it may wait for a lock.
    #[inline(always)]
    pub fn in_turn<T: Default>(self, mut work: impl FnMut() -> T) -> T {
        self.by_group(vendor::lane_id().into(), |_| work())
    }
}

/// Passes each half of `value` through `exchange`.
#[inline(always)]
pub fn by_halves(value: u64, exchange: impl Fn(u32) -> u32) -> u64 {
    // SAFETY: these only move bits. As a vector they say "a register pair", with no shifts.
    unsafe {
        let half = |index: u32| {
            exchange(ir!((value: u64 = value, index: u32 = index) -> u32,
                "%pair = bitcast i64 %0 to <2 x i32>; extractelement <2 x i32> %pair, i32 %1"))
        };
        ir!((low: u32 = half(0), high: u32 = half(1)) -> u64,
            "%low = insertelement <2 x i32> poison, i32 %0, i32 0; \
             %pair = insertelement <2 x i32> %low, i32 %1, i32 1; bitcast <2 x i32> %pair to i64")
    }
}
