//! Marks a block, so that another thread can tell whether anything else was given the same bytes.

use crate::protocol::Block;

/// Blocks start at multiples of 16, so up to 1 KiB a word in every 16 bytes shows any overlap.
/// Larger blocks get 64 words, evenly spread. The last byte is always marked.
fn word_offsets(size: u64) -> impl Iterator<Item = u64> {
    let stride = (size / 64).next_multiple_of(16).max(16);
    core::iter::successors(Some(0), move |offset| Some(offset + stride))
        .take_while(move |offset| offset + 4 < size)
}

/// # Safety
/// `block` is live, and no other thread is using it.
pub unsafe fn write(block: &Block) {
    let start = block.address as *mut u8;
    // SAFETY: every offset is inside the block, and a word's is a multiple of 16.
    unsafe {
        for offset in word_offsets(block.size) {
            start
                .add(offset as usize)
                .cast::<u32>()
                .write(block.stamp ^ offset as u32);
        }
        if block.size > 0 {
            start.add(block.size as usize - 1).write(block.stamp as u8);
        }
    }
}

/// # Safety
/// `block` is live, and no thread is writing it.
pub unsafe fn is_intact(block: &Block) -> bool {
    let start = block.address as *const u8;
    let mut changed = 0;
    // SAFETY: as in `write`.
    unsafe {
        for offset in word_offsets(block.size) {
            changed |=
                start.add(offset as usize).cast::<u32>().read() ^ block.stamp ^ offset as u32;
        }
        changed == 0
            && (block.size == 0 || start.add(block.size as usize - 1).read() == block.stamp as u8)
    }
}
