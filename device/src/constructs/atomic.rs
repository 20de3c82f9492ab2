//! Atomics on objects that no instruction can handle, such as complex numbers.

use gpu::Lanes;
use gpu::atomic::{Atomic, Device, Scope};

const LOCKS: usize = 256;

gpu::variables! {
    global atomic_locks: [Atomic<u32, Device>; LOCKS];
}

/// Runs `work` while no other thread does so on `object`.
#[inline(always)]
pub fn exclusively(object: *const u8, mut work: impl FnMut() -> bool) -> bool {
    gpu::forbid_spmd_rewrite();
    let lock = &atomic_locks()[object.addr() / 16 % LOCKS];
    Lanes::active().in_turn(|| {
        while lock.compare_and_swap(0, 1) != 0 {
            gpu::sleep();
        }
        Device::fence();
        let result = work();
        Device::fence();
        lock.store(0);
        result
    })
}
