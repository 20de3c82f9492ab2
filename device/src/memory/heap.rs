//! The third tier: one heap for all teams and kernels of an image. See `algorithms::pages`.

#[cfg(target_arch = "nvptx64")]
use super::driver_heap;
use crate::host::fail;
use algorithms::pages::{Effort, Pages, Word};
use algorithms::spill::Source;
use core::ptr::null_mut;
use gpu::atomic::{Atomic, Device};
use gpu::{Lanes, Shared};

#[repr(align(128))]
struct Start(#[expect(dead_code, reason = "only its address is used")] u8);

gpu::variables! {
    linked_global heap: Shared<Start>;
    linked_global heap_map: Word;
    linked_constant heap_pages: u32;
    global heap_cursor: Atomic<u32, Device>;
    /// How many tables teams hold.
    global heap_teams: Atomic<u32, Device>;
}

/// Only NVIDIA's driver has a heap to go on into.
#[cfg(not(target_arch = "nvptx64"))]
mod driver_heap {
    #[inline]
    pub fn piece_count() -> u32 {
        0
    }

    #[inline]
    pub fn piece(_index: u32) -> Option<super::Pages> {
        None
    }

    #[inline]
    pub fn grow(_bytes: usize, _pieces_seen: u32) -> bool {
        false
    }
}

#[inline(always)]
fn built_in() -> Pages {
    Pages {
        base: heap().as_ptr().cast(),
        count: *heap_pages(),
        map: heap_map(),
        cursor: heap_cursor(),
    }
}

pub struct Heap;

impl Source for Heap {
    #[inline(always)]
    fn claim(&self, bytes: usize) -> Option<*mut u8> {
        Some(claim_with_neighbours(bytes)).filter(|start| !start.is_null())
    }

    #[inline(always)]
    unsafe fn release(&self, start: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { release(start, bytes) }
    }
}

#[inline(never)]
unsafe fn release(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { release_inline(start, bytes) }
}

/// [`Source::release`] for the end of a kernel, where a call would cost it registers.
///
/// # Safety
/// As for that.
#[inline(always)]
pub unsafe fn release_inline(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { owner(start).release(start, bytes) }
}

/// Lanes that want the same size make one claim and divide it. Null if the heap is full.
#[inline(never)]
fn claim_with_neighbours(bytes: usize) -> *mut u8 {
    gpu::forbid_spmd_rewrite();
    let start = Lanes::active().by_group(bytes as u64, |group| {
        match group.elect(|| claim(bytes.saturating_mul(group.count() as usize)) as u64) {
            0 if group.count() == 1 => 0,
            // There may still be room in separate places.
            0 => claim(bytes) as u64,
            first => first + u64::from(group.rank()) * bytes as u64,
        }
    });
    start as *mut u8
}

/// Claims a team's table, in one lane. [`team_left`] follows its release.
#[inline(always)]
pub fn claim_for_team(bytes: usize) -> *mut u8 {
    // Starting afresh on an idle heap keeps kernels on the same pages, and large runs whole.
    if heap_teams().fetch_add(1) == 0 {
        heap_cursor().store(0);
    }
    gpu::forbid_spmd_rewrite();
    Some(claim(bytes))
        .filter(|start| !start.is_null())
        .unwrap_or_else(|| exhausted(bytes))
}

#[inline(always)]
pub fn team_left() {
    heap_teams().fetch_add(u32::MAX);
}

/// Null if the heap is full.
#[inline(never)]
fn claim(bytes: usize) -> *mut u8 {
    let (mut effort, mut part, mut parts) = (Effort::Bounded, 0, 1);
    loop {
        let start = claim_from(part, bytes, effort);
        if !start.is_null() {
            return start;
        }
        if part == 0 {
            parts = part_count();
        }
        part += 1;
        if part == parts {
            part = 0;
            effort = match effort {
                Effort::Bounded => Effort::Exhaustive,
                Effort::Exhaustive if driver_heap::grow(bytes, parts - 1) => Effort::Bounded,
                Effort::Exhaustive => return null_mut(),
            };
        }
    }
}

#[inline(never)]
fn claim_from(index: u32, bytes: usize, effort: Effort) -> *mut u8 {
    let identity = gpu::block_id().wrapping_mul(gpu::MAX_BLOCK_SIZE) + gpu::thread_id();
    // SAFETY: the link sizes the built-in heap, and `driver_heap` its pieces.
    unsafe { part(index).claim(bytes, identity, effort) }.unwrap_or_default()
}

/// See `Pages::rewind`.
///
/// # Safety
/// `start` was claimed.
#[inline(never)]
pub unsafe fn rewind(start: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { owner(start).rewind(start) }
}

/// The built-in heap, then the driver's pieces.
#[inline(always)]
fn part(index: u32) -> Pages {
    index
        .checked_sub(1)
        .and_then(driver_heap::piece)
        .unwrap_or_else(built_in)
}

#[inline(always)]
fn part_count() -> u32 {
    1 + driver_heap::piece_count()
}

/// The part that holds a claimed address.
#[inline(always)]
fn owner(address: *const u8) -> Pages {
    let mut pages = built_in();
    let mut piece = 0;
    while !pages.contains(address)
        && let Some(next) = driver_heap::piece(piece)
    {
        (pages, piece) = (next, piece + 1);
    }
    pages
}

#[inline(always)]
pub fn contains(address: *const u8) -> bool {
    (0..part_count()).any(|index| part(index).contains(address))
}

/// Counts the bytes claimed, in time linear in the heap.
#[inline(always)]
pub fn in_use() -> usize {
    // SAFETY: as in `claim_from`.
    (0..part_count())
        .map(|index| unsafe { part(index).in_use() })
        .sum()
}

/// Includes what has been taken from the driver so far.
#[inline(always)]
pub fn capacity() -> usize {
    (0..part_count()).map(|index| part(index).capacity()).sum()
}

#[cold]
#[inline(never)]
pub fn exhausted(asked: usize) -> ! {
    fail::stop_with(
        c"out of device memory: # bytes asked for, # in use, capacity #; link with a larger --heap",
        || [asked, in_use(), capacity()],
    )
}
