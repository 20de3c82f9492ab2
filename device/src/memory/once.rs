//! Setting up a team's state on first use.

use gpu::atomic::{Atomic, Block};
use gpu::{Lanes, Quad};

/// Returns the value of `word`, last `seen` by the caller, once it `is_ready`.
///
/// If it is not, the first lanes to arrive mark it `busy` and run `set_up` together, which gives
/// the new value. Other lanes wait. Any other value, garbage included, means not begun.
#[inline(always)]
pub fn once(
    word: &Atomic<u64, Block>,
    mut seen: u64,
    busy: u64,
    is_ready: impl Fn(u64) -> bool,
    set_up: impl FnOnce(Lanes) -> u64,
) -> u64 {
    while !is_ready(seen) {
        let lanes = Lanes::active();
        if begin(word, lanes, seen, busy) {
            let value = set_up(lanes);
            end(word, lanes, value);
            return value;
        }
        gpu::sleep();
        seen = word.load_acquire();
    }
    seen
}

/// Together: whether these lanes are the ones that changed `word` from `seen` to `busy`.
#[inline(always)]
pub fn begin(word: &Atomic<u64, Block>, lanes: Lanes, seen: u64, busy: u64) -> bool {
    let won = lanes.is_leader() && seen != busy && word.compare_and_swap(seen, busy) == seen;
    lanes.ballot(won) != 0
}

/// Together: publishes what the lanes have set up since [`begin`].
#[inline(always)]
pub fn end(word: &Atomic<u64, Block>, lanes: Lanes, value: u64) {
    lanes.sync();
    // Every lane stores it, so that none goes on to find it still busy.
    word.store_release(value);
}

/// Together: runs `work` for each number below `count`, in one of the lanes.
#[inline(always)]
pub fn share_out(lanes: Lanes, count: u32, work: impl Fn(u32)) {
    let mut index = lanes.rank();
    while index < count {
        work(index);
        index += lanes.count();
    }
}

/// Together: zeroes `bytes`, a multiple of 16, from a 16-byte boundary.
///
/// # Safety
/// The memory is valid, and nobody else uses it meanwhile.
#[inline(always)]
pub unsafe fn zero_together(lanes: Lanes, start: *mut u8, bytes: u32) {
    share_out(lanes, bytes / 16, |index| {
        // SAFETY: the caller's promise.
        unsafe {
            start
                .cast::<Quad>()
                .add(index as usize)
                .write(Quad::default())
        };
    });
}
