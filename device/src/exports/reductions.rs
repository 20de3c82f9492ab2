//! Reductions.

use super::Loc;
use crate::abi::{List, ShuffleAndCombine, SlotTransfer};
use crate::constructs::reduction::{Slots, Source, Values};
use crate::launch;

#[unsafe(no_mangle)]
#[unsafe(link_section = "alwaysinline")]
unsafe extern "C" fn __kmpc_nvptx_parallel_reduce_nowait_v2(
    _: Loc,
    _bytes: usize,
    list: List,
    shuffle: ShuffleAndCombine,
    _gather: *const (),
) -> i32 {
    unsafe { Values { list, shuffle }.fold_team() }.into()
}

#[unsafe(no_mangle)]
#[unsafe(link_section = "alwaysinline")]
unsafe extern "C" fn __kmpc_nvptx_teams_reduce_nowait_v2(
    _: Loc,
    buffer: *mut u8,
    count: u32,
    _bytes: usize,
    list: List,
    shuffle: ShuffleAndCombine,
    _gather: *const (),
    store: SlotTransfer,
    combine_into: SlotTransfer,
    load: SlotTransfer,
    combine_from: SlotTransfer,
) -> i32 {
    let slots = Slots {
        buffer,
        count,
        store,
        combine_into,
        load,
        combine_from,
    };
    unsafe { Values { list, shuffle }.fold_league(slots) }.into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_reduction_get_fixed_buffer() -> *mut u8 {
    unsafe { (*launch::environment()).reduction_buffer }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_shuffle_int32(value: u32, source: Source, width: u16) -> u32 {
    source.fetch(value, width.into())
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_shuffle_int64(value: u64, source: Source, width: u16) -> u64 {
    source.fetch_wide(value, width.into())
}
