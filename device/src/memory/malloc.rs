//! Blocks that any thread of any kernel may free, straight from the heap.
//!
//! Small blocks are slots of `algorithms::slabs`. Any other has a header, and its pages run from the one that holds its header to the one that holds its last byte.

use super::checked::{self, Seal};
use super::heap::{self, Heap};
use super::instruments::is_checking;
use algorithms::pages::PAGE;
use algorithms::slabs::{Batch, Class};
use algorithms::spill::Source;
use gpu::Lanes;

/// Just below every block that is not a slot.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    pub bytes: usize,
    /// Whatever the caller of [`allocate`] wants to find here. A slot can only remember 0.
    pub owner: usize,
}

impl Header {
    #[inline(always)]
    fn of_slot(class: Class) -> Self {
        Self {
            bytes: class.bytes(),
            owner: 0,
        }
    }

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
#[inline(always)]
pub fn allocate(header: Header, align: usize) -> Option<*mut u8> {
    if !align.is_power_of_two() {
        return None;
    }
    let class = Class::of(header.bytes, align).filter(|_| header.owner == 0 && !is_checking());
    let slot = class.map(take_slot).filter(|slot| !slot.is_null());
    slot.or_else(|| take_pages(header, align))
}

/// Lanes that want the same class take their slots together. Null if there is no room for a slab.
#[inline(never)]
fn take_slot(class: Class) -> *mut u8 {
    gpu::forbid_spmd_rewrite();
    let slot = Lanes::active().by_group(class.bytes() as u64, |group| {
        let (mut served, mut slot) = (0, 0);
        while served < group.count() {
            let mut mask = 0;
            let first = group.elect(|| {
                let wanted = group.count() - served;
                let batch = heap::slabs().take(class, wanted, heap::identity(), gpu::sleep);
                mask = batch.map_or(0, |batch| batch.mask);
                batch.map_or(0, |batch| batch.first as u64)
            });
            if first == 0 {
                break;
            }
            let batch = Batch {
                first: first as *mut u8,
                mask: group.broadcast(mask),
            };
            if let Some(block) = batch.block(group.rank().wrapping_sub(served), class) {
                slot = block as u64;
            }
            served += batch.mask.count_ones();
        }
        slot
    });
    slot as *mut u8
}

#[inline(never)]
fn take_pages(header: Header, align: usize) -> Option<*mut u8> {
    let (before, after) = margins();
    let align = align.max(before);
    let claimed = header
        .bytes
        .max(1)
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
            let after = first.add(bytes);
            let spare = [
                (start, first.addr() - start.addr()),
                (after, start.addr() + claimed - after.addr()),
            ];
            // An empty range at the heap's end belongs to no part of it.
            for (start, bytes) in spare.into_iter().filter(|&(_, bytes)| bytes != 0) {
                Heap.release(start, bytes);
            }
        }
    }
    Some(block)
}

/// The header of a block, or what stands for a slot's.
///
/// # Safety
/// `block` is from [`allocate`], and live.
#[inline(always)]
pub unsafe fn describe(block: *mut u8) -> Header {
    // SAFETY: the caller's promise.
    (heap::slabs().class_of(block)).map_or_else(|| unsafe { Header::of(block) }, Header::of_slot)
}

/// Returns the header that the block had.
///
/// # Safety
/// `block` is from [`allocate`], and nobody uses it any more.
#[inline(always)]
pub unsafe fn free(block: *mut u8) -> Header {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(class) = heap::slabs().class_of(block) {
            heap::slabs().free(block, class);
            return Header::of_slot(class);
        }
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

/// Even an empty block has a byte, so that its address is in its own pages.
#[inline(always)]
fn pages(block: *mut u8, header: Header) -> (*mut u8, usize) {
    let (before, after) = margins();
    let first = block.map_addr(|block| (block - before) / PAGE * PAGE);
    (
        first,
        (block.addr() + header.bytes.max(1) + after - first.addr()).next_multiple_of(PAGE),
    )
}
