//! The second tier: a stack per thread in global memory. See `algorithms::spill`.

use super::Size;
use super::heap::{Heap, release_inline};
use super::table::Table;
use algorithms::spill::Spill;
use gpu::Shared;
use gpu::atomic::Published;

gpu::variables! {
    pub shared stacks: Table<Spill> = "__teamstack_spill_stacks";
    /// What the fast paths use without a test: the team's [`stacks`], or [`no_stacks`] until then.
    shared quick_stacks: Published<Spill>;
    /// Empty stacks, in which nothing fits and no block lies. So they are never written.
    global no_stacks: Shared<[Spill; gpu::MAX_BLOCK_SIZE as usize]>;
}

/// Called before any thread of the team gets its first block.
#[inline(always)]
pub fn prepare() {
    quick_stacks().publish(no_stacks().as_ptr().cast());
}

#[inline(always)]
fn own(stacks: *mut Spill) -> *mut Spill {
    stacks.wrapping_add(gpu::thread_id() as usize)
}

#[inline(always)]
pub fn try_push(size: Size) -> Option<*mut u8> {
    // SAFETY: each thread has a record, and `prepare` has run.
    unsafe { (*own(quick_stacks().get())).try_push(size) }
}

/// # Safety
/// The team has allocated `block`.
#[inline(always)]
pub unsafe fn try_pop(block: *mut u8, size: Size) -> bool {
    // SAFETY: as in `try_push`.
    unsafe { (*own(quick_stacks().get())).try_pop(block, size) }
}

/// Null if the heap is full.
#[inline(never)]
pub fn push(size: Size) -> *mut u8 {
    let stacks = stacks().get_or_claim();
    quick_stacks().publish(stacks);
    // SAFETY: the record is this thread's, and there is only one heap.
    unsafe { (*own(stacks)).push(size, &Heap) }.unwrap_or_default()
}

/// Frees a block. Returns false if it is not on this thread's stack.
///
/// # Safety
/// If it is, it is live, with this size.
#[inline(never)]
pub unsafe fn pop(block: *mut u8, size: Size) -> bool {
    // SAFETY: the caller's promise.
    stacks()
        .get()
        .is_some_and(|stacks| unsafe { (*own(stacks)).pop(block, size, &Heap) })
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
            (*own(stacks))
                .segments()
                .for_each(|(start, bytes)| release_inline(start, bytes))
        };
    }
}
