//! Setting up a team's state on first use.

use gpu::Lanes;
use gpu::atomic::{Atomic, Block, Scope};

/// Returns the value of `word` once it `is_ready`.
///
/// If it is not, the first lanes to arrive mark it `busy` and run `set_up` together, which gives
/// the new value. Other warps wait. Any other value, garbage included, means not begun.
#[inline(always)]
pub fn once(
    word: &Atomic<u64, Block>,
    busy: u64,
    is_ready: impl Fn(u64) -> bool,
    set_up: impl FnOnce(Lanes) -> u64,
) -> u64 {
    let seen = word.load_acquire();
    if is_ready(seen) {
        return seen;
    }
    let lanes = Lanes::active();
    let seen = lanes.elect(|| {
        loop {
            let seen = word.load_acquire();
            if is_ready(seen) {
                break seen;
            }
            if seen != busy && word.compare_and_swap(seen, busy) == seen {
                break busy;
            }
            gpu::sleep();
        }
    });
    if seen != busy {
        return seen;
    }
    let value = set_up(lanes);
    lanes.sync();
    if lanes.is_leader() {
        Block::release();
        word.store(value);
    }
    lanes.sync();
    value
}

/// Together: zeroes `bytes`, rounded up to 16, from a 16-byte boundary.
///
/// # Safety
/// The memory is valid, and nobody else uses it meanwhile.
#[inline(always)]
pub unsafe fn zero_together(lanes: Lanes, start: *mut u8, bytes: u32) {
    let mut offset = lanes.rank() * 16;
    while offset < bytes {
        // SAFETY: the caller's promise.
        unsafe { start.add(offset as usize).cast::<u128>().write(0) };
        offset += lanes.count() * 16;
    }
}
