//! Blocks that any thread of any kernel may free, straight from the heap.
//!
//! A block's pages run from the one that holds its header to the one that holds its last byte.

use super::heap::Heap;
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

/// `None` if the heap is full, or `align` is not a power of two.
#[inline(never)]
pub fn allocate(header: Header, align: usize) -> Option<*mut u8> {
    let align = Some(align)
        .filter(|align| align.is_power_of_two())?
        .max(size_of::<Header>());
    let claimed = header
        .bytes
        .checked_add(align)?
        .checked_next_multiple_of(PAGE)?;
    let start = Heap.claim(claimed)?;
    let block = start.map_addr(|start| (start + align) & !(align - 1));
    // SAFETY: the header and the block lie within the claim, and so do the spare pages.
    unsafe {
        block.cast::<Header>().sub(1).write(header);
        if align > PAGE {
            let (first, bytes) = pages(block);
            Heap.release(start, first.addr() - start.addr());
            Heap.release(
                first.add(bytes),
                start.addr() + claimed - (first.addr() + bytes),
            );
        }
    }
    Some(block)
}

/// # Safety
/// `block` is live, and from [`allocate`].
#[inline(always)]
pub unsafe fn header(block: *mut u8) -> Header {
    // SAFETY: the caller's promise.
    unsafe { block.cast::<Header>().sub(1).read() }
}

/// # Safety
/// `block` is from [`allocate`], and nobody uses it any more.
#[inline(always)]
pub unsafe fn free(block: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe {
        let (first, bytes) = pages(block);
        Heap.release(first, bytes);
    }
}

#[inline(always)]
unsafe fn pages(block: *mut u8) -> (*mut u8, usize) {
    let first = block.map_addr(|block| (block - size_of::<Header>()) / PAGE * PAGE);
    // SAFETY: the caller's promise.
    let end = block.addr() + unsafe { header(block) }.bytes;
    (first, (end - first.addr()).next_multiple_of(PAGE))
}
