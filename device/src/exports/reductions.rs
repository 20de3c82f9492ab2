//! Reductions.

use super::Loc;
use crate::abi::{GatherWarps, List, ShuffleAndCombine, SlotTransfer};
use crate::constructs::reduction::{Offset, Slots, Values};
use crate::launch;

#[unsafe(no_mangle)]
#[unsafe(link_section = "alwaysinline")]
unsafe extern "C" fn __kmpc_nvptx_parallel_reduce_nowait_v2(
    _: Loc,
    _bytes: usize,
    list: List,
    shuffle: ShuffleAndCombine,
    gather: GatherWarps,
) -> i32 {
    unsafe { Values { list, shuffle }.fold_team(gather) }.into()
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
    _gather: GatherWarps,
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
extern "C" fn __kmpc_shuffle_int32(value: u32, offset: Offset, width: u16) -> u32 {
    offset
        .lanes()
        .shuffle_down(value, offset.delta(), width.into())
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_shuffle_int64(value: u64, offset: Offset, width: u16) -> u64 {
    offset
        .lanes()
        .shuffle_down_wide(value, offset.delta(), width.into())
}
