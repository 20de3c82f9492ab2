//! Barriers, `single` and `masked`, locks, cancellation and `error`.

use super::Loc;
use crate::constructs::lock::Lock;
use crate::constructs::{self, copyprivate};
use crate::host::{self, fail};
use crate::team::Team;
use core::ffi::c_char;
use gpu::Lanes;
use gpu::atomic::{Device, Scope};

#[unsafe(no_mangle)]
extern "C" fn __kmpc_barrier(_: Loc, _: i32) {
    constructs::barrier();
}

#[unsafe(no_mangle)]
#[unsafe(link_section = "noinline")]
extern "C" fn __kmpc_barrier_simple_spmd(_: Loc, _: i32) {
    gpu::sync_block();
}

#[unsafe(no_mangle)]
#[unsafe(link_section = "noinline")]
extern "C" fn __kmpc_barrier_simple_generic(_: Loc, _: i32) {
    gpu::sync_block_divergent();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_flush(_: Loc) {
    Device::fence();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_warp_active_thread_mask() -> u64 {
    Lanes::active().mask()
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_syncwarp(mask: u64) {
    Lanes::from_mask(mask).sync();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_masked(_: Loc, _: i32, filter: u32) -> i32 {
    (Team::current().thread() == filter).into()
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_master(location: Loc, id: i32) -> i32 {
    __kmpc_masked(location, id, 0)
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_single(location: Loc, id: i32) -> i32 {
    __kmpc_masked(location, id, 0)
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_masked(_: Loc, _: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_master(_: Loc, _: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_single(_: Loc, _: i32) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_copyprivate(
    _: Loc,
    _: i32,
    list_bytes: usize,
    list: copyprivate::List,
    assign: copyprivate::Assign,
    is_source: i32,
) {
    constructs::task::finish_all();
    // flang passes no list, but one variable and a function that assigns it.
    let mut only = list.cast::<u8>();
    let is_flangs = list_bytes == 0;
    let list = if is_flangs { &raw mut only } else { list };
    let assign = |to: copyprivate::List, from: copyprivate::List| match is_flangs {
        true => unsafe { assign(to.read().cast(), from.read().cast()) },
        false => unsafe { assign(to, from) },
    };
    let count = (list_bytes / size_of::<usize>()).max(1);
    unsafe { copyprivate::broadcast(list, count, assign, is_source != 0) }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_critical(_: Loc, _: i32, lock: &Lock) {
    lock.acquire();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_critical_with_hint(_: Loc, _: i32, lock: &Lock, _hint: i32) {
    lock.acquire();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_critical(_: Loc, _: i32, lock: &Lock) {
    lock.release();
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_lock(lock: &Lock) {
    lock.init();
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_lock_with_hint(lock: &Lock, _hint: i32) {
    lock.init();
}

#[unsafe(no_mangle)]
extern "C" fn omp_destroy_lock(_: &Lock) {}

#[unsafe(no_mangle)]
extern "C" fn omp_set_lock(lock: &Lock) {
    lock.acquire();
}

#[unsafe(no_mangle)]
extern "C" fn omp_test_lock(lock: &Lock) -> i32 {
    lock.try_acquire().into()
}

#[unsafe(no_mangle)]
extern "C" fn omp_unset_lock(lock: &Lock) {
    lock.release();
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_nest_lock(lock: &Lock) {
    lock.init();
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_nest_lock_with_hint(lock: &Lock, _hint: i32) {
    lock.init();
}

#[unsafe(no_mangle)]
extern "C" fn omp_destroy_nest_lock(_: &Lock) {}

#[unsafe(no_mangle)]
extern "C" fn omp_set_nest_lock(lock: &Lock) {
    if lock.acquire_again().is_none() {
        lock.acquire();
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_test_nest_lock(lock: &Lock) -> u32 {
    lock.acquire_again()
        .unwrap_or_else(|| lock.try_acquire().into())
}

#[unsafe(no_mangle)]
extern "C" fn omp_unset_nest_lock(lock: &Lock) {
    lock.release_nested();
}

// `cancel-var` is false on the device, and OpenMP then has `cancel` ignored. It cannot be true:
// clang emits no cancellable barriers there.

#[unsafe(no_mangle)]
extern "C" fn __kmpc_cancel(_: Loc, _: i32, _kind: i32) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_cancellationpoint(_: Loc, _: i32, _kind: i32) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_cancel_barrier(_: Loc, _: i32) -> i32 {
    constructs::barrier();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_error(_: Loc, severity: i32, message: *const c_char) {
    const WARNING: i32 = 1;
    let message = if message.is_null() {
        c"no message".as_ptr()
    } else {
        message
    };
    if severity != WARNING {
        // SAFETY: the message is a C string.
        unsafe { fail::stop_with_strings(c"error directive: $", || [message as usize]) };
    }
    unsafe {
        host::print(
            c"teamstack: warning from error directive: %s\n".as_ptr(),
            (&raw const message).cast(),
        )
    };
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_interop_init(
    _: Loc,
    _: i32,
    _: *mut u8,
    _: i32,
    _: i32,
    _: i32,
    _: *mut u8,
    _: i32,
) {
    refuse_interop();
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_interop_use(_: Loc, _: i32, _: *mut u8, _: i32, _: i32, _: *mut u8, _: i32) {
    refuse_interop();
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_interop_destroy(
    _: Loc,
    _: i32,
    _: *mut u8,
    _: i32,
    _: i32,
    _: *mut u8,
    _: i32,
) {
    refuse_interop();
}

#[inline]
fn refuse_interop() -> ! {
    fail::stop(c"the interop construct is not supported inside a target region")
}
