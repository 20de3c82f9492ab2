//! LLVM's extensions: `ompx.h`, calls to the host, and the lookup of `indirect` functions.

use super::slice;
use crate::abi::device_environment;
use crate::host::{self, fail};
use gpu::{Lanes, axis};

#[unsafe(no_mangle)]
extern "C" fn ompx_thread_id(axis: u32) -> u32 {
    axis::thread_id(axis)
}

#[unsafe(no_mangle)]
extern "C" fn ompx_block_id(axis: u32) -> u32 {
    axis::block_id(axis)
}

#[unsafe(no_mangle)]
extern "C" fn ompx_block_dim(axis: u32) -> u32 {
    axis::block_size(axis)
}

#[unsafe(no_mangle)]
extern "C" fn ompx_grid_dim(axis: u32) -> u32 {
    axis::block_count(axis)
}

/// A barrier orders the block's memory fully, whatever order is asked for.
#[unsafe(no_mangle)]
extern "C" fn ompx_sync_block(_order: i32) {
    gpu::sync_block();
}

#[unsafe(no_mangle)]
extern "C" fn ompx_sync_block_acq_rel() {
    gpu::sync_block();
}

#[unsafe(no_mangle)]
extern "C" fn ompx_sync_block_divergent(_order: i32) {
    gpu::sync_block_divergent();
}

#[unsafe(no_mangle)]
extern "C" fn ompx_ballot_sync(mask: u64, vote: i32) -> u64 {
    Lanes::from_mask(mask).ballot(vote != 0)
}

/// `ompx.h` passes a width of -1 for the whole warp.
#[inline(always)]
fn group(width: u32) -> u32 {
    width.min(gpu::warp_size())
}

#[unsafe(no_mangle)]
extern "C" fn ompx_shfl_down_sync_i(mask: u64, value: u32, delta: u32, width: u32) -> u32 {
    Lanes::from_mask(mask).shuffle_down(value, delta, group(width))
}

#[unsafe(no_mangle)]
extern "C" fn ompx_shfl_down_sync_l(mask: u64, value: u64, delta: u32, width: u32) -> u64 {
    Lanes::from_mask(mask).shuffle_down_wide(value, delta, group(width))
}

#[unsafe(no_mangle)]
extern "C" fn ompx_shfl_down_sync_f(mask: u64, value: f32, delta: u32, width: u32) -> f32 {
    f32::from_bits(ompx_shfl_down_sync_i(mask, value.to_bits(), delta, width))
}

#[unsafe(no_mangle)]
extern "C" fn ompx_shfl_down_sync_d(mask: u64, value: f64, delta: u32, width: u32) -> f64 {
    f64::from_bits(ompx_shfl_down_sync_l(mask, value.to_bits(), delta, width))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __llvm_omp_host_call(
    function: *const u8,
    data: *const u8,
    bytes: usize,
) -> u64 {
    unsafe { host::call(function as u64, data, bytes) }
        .unwrap_or_else(|| fail::stop(c"__llvm_omp_host_call got no answer from the host runtime"))
}

/// The device's version of an `indirect` function, given its host address; else that address.
#[unsafe(no_mangle)]
unsafe extern "C" fn __llvm_omp_indirect_call_lookup(function: *const u8) -> *const u8 {
    let environment = device_environment();
    let table = unsafe {
        slice(
            environment.indirect_calls,
            environment.indirect_call_count as i32,
        )
    };
    let found = table.binary_search_by_key(&function, |entry| entry.host);
    found
        .ok()
        .and_then(|index| table.get(index))
        .map_or(function, |entry| entry.device)
}
