//! The second tier: a stack per thread in global memory. See `algorithms::spill`.

use super::Size;
use super::heap::{Heap, release_inline};
use super::table::Table;
use algorithms::spill::Spill;

gpu::variables! {
    pub shared stacks: Table<Spill> = "__teamstack_spill_stacks";
}

#[inline(always)]
fn own(stacks: *mut Spill) -> &'static mut Spill {
    // SAFETY: each thread has a record, which no other thread touches.
    unsafe { &mut *stacks.add(gpu::thread_id() as usize) }
}

#[inline(always)]
pub fn try_push(size: Size) -> Option<*mut u8> {
    own(stacks().get_quickly()?).try_push(size)
}

#[inline(always)]
pub fn try_pop(block: *mut u8, size: Size) -> bool {
    stacks()
        .get_quickly()
        .is_some_and(|stacks| own(stacks).try_pop(block, size))
}

/// Null if the heap is full.
#[inline(never)]
pub fn push(size: Size) -> *mut u8 {
    // SAFETY: there is only one heap.
    unsafe { own(stacks().get_or_claim()).push(size, &Heap) }.unwrap_or_default()
}

/// Frees a block. Returns false if it is not on this thread's stack.
///
/// # Safety
/// If it is, it is live, with this size.
#[inline(never)]
pub unsafe fn pop(block: *mut u8, size: Size) -> bool {
    // SAFETY: the caller's promise.
    stacks()
        .get_quickly()
        .is_some_and(|stacks| unsafe { own(stacks).pop(block, size, &Heap) })
}

/// Gives the calling thread's spill stack back, with whatever it never freed.
///
/// # Safety
/// No thread of the team uses globalized memory any more.
#[inline(always)]
pub unsafe fn abandon() {
    if let Some(stacks) = stacks().get() {
        // SAFETY: the caller's promise.
        unsafe {
            own(stacks)
                .segments()
                .for_each(|(start, bytes)| release_inline(start, bytes))
        };
    }
}
