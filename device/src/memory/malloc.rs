//! Blocks that any thread of any kernel may free, straight from the heap.
//!
//! A block's pages run from the one that holds its header to the one that holds its last byte.

use super::checked::{self, Seal};
use super::heap::{self, Heap};
use super::instruments::is_checking;
use algorithms::pages::PAGE;
use algorithms::spill::Source;

/// Just below every block.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    pub bytes: usize,
    /// Whatever the caller of [`allocate`] wants to find here.
    pub owner: usize,
}

impl Header {
    /// # Safety
    /// `block` has a header.
    #[inline(always)]
    pub unsafe fn of(block: *mut u8) -> Self {
        // SAFETY: the caller's promise.
        unsafe { block.cast::<Self>().sub(1).read() }
    }

    /// # Safety
    /// `block` has room for a header.
    #[inline(always)]
    pub unsafe fn put(self, block: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { block.cast::<Self>().sub(1).write(self) }
    }
}

/// The bytes that a block needs before and after it.
#[inline(always)]
fn margins() -> (usize, usize) {
    if is_checking() {
        (checked::PREFIX_BYTES, checked::GUARD_BYTES)
    } else {
        (size_of::<Header>(), 0)
    }
}

/// `None` if the heap is full, or `align` is not a power of two.
#[inline(never)]
pub fn allocate(header: Header, align: usize) -> Option<*mut u8> {
    let (before, after) = margins();
    let align = Some(align)
        .filter(|align| align.is_power_of_two())?
        .max(before);
    let claimed = header
        .bytes
        .checked_add(align + after)?
        .checked_next_multiple_of(PAGE)?;
    let start = Some(heap::claim_lasting(claimed)).filter(|start| !start.is_null())?;
    let block = start.map_addr(|start| (start + align) & !(align - 1));
    // SAFETY: the block and its margins lie within the claim, and so do the spare pages.
    unsafe {
        header.put(block);
        if is_checking() {
            checked::protect(block, Seal::Malloc);
        }
        if align > PAGE {
            let (first, bytes) = pages(block, header);
            Heap.release(start, first.addr() - start.addr());
            Heap.release(
                first.add(bytes),
                start.addr() + claimed - (first.addr() + bytes),
            );
        }
    }
    Some(block)
}

/// Returns the header that the block had.
///
/// # Safety
/// `block` is from [`allocate`], and nobody uses it any more.
#[inline(always)]
pub unsafe fn free(block: *mut u8) -> Header {
    // SAFETY: the caller's promise.
    unsafe {
        let header = if is_checking() {
            checked::retire(block, Seal::Malloc)
        } else {
            Header::of(block)
        };
        let (first, bytes) = pages(block, header);
        heap::release_lasting(first, bytes);
        header
    }
}

#[inline(always)]
fn pages(block: *mut u8, header: Header) -> (*mut u8, usize) {
    let (before, after) = margins();
    let first = block.map_addr(|block| (block - before) / PAGE * PAGE);
    (
        first,
        (block.addr() + header.bytes + after - first.addr()).next_multiple_of(PAGE),
    )
}
