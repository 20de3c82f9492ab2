//! The model of every allocator: a list of live blocks, each filled with a stamp of its own.

use std::slice;

use fastrand::Rng;

use crate::any_magnitude;

/// Sizes that no memory holds, and that overflow when rounded up or given a header.
pub const ABSURD: [usize; 8] = [
    usize::MAX,
    usize::MAX - 15,
    usize::MAX - 127,
    usize::MAX - 255,
    usize::MAX - 383,
    1 << 63,
    (1 << 39) + 128,
    (1 << 32) + 16,
];

/// A size of up to about 2^`bits`: often one that implies an alignment, sometimes 0 or absurd.
pub fn any_size(rng: &mut Rng, bits: u32) -> usize {
    match rng.u32(0..32) {
        0 => 0,
        1 => ABSURD[rng.usize(..ABSURD.len())],
        2..16 => any_magnitude(rng, bits).next_multiple_of(16 << rng.u32(0..4)),
        _ => any_magnitude(rng, bits),
    }
}

/// What callers are promised: 16, or 32, 64 or 128 when the size is a multiple of that.
pub fn promised_alignment(size: usize) -> usize {
    let implied = |&align: &usize| size != 0 && size.is_multiple_of(align);
    [128, 64, 32].into_iter().find(implied).unwrap_or(16)
}

#[derive(Clone, Copy)]
pub struct Block {
    pub start: *mut u8,
    pub size: usize,
    stamp: u8,
}

impl Block {
    fn end(&self) -> usize {
        self.start.addr() + self.size.max(1)
    }
}

/// Oldest first.
#[derive(Default)]
pub struct Blocks(pub Vec<Block>);

impl Blocks {
    /// Checks that a new block is aligned and apart from the others, and stamps it.
    pub fn add(&mut self, start: *mut u8, size: usize, rng: &mut Rng) {
        let stamp = rng.u8(..);
        let block = Block { start, size, stamp };
        let aligned = start.addr().is_multiple_of(promised_alignment(size));
        assert!(aligned, "{size} bytes at {start:?}");
        let apart =
            |other: &Block| other.end() <= start.addr() || block.end() <= other.start.addr();
        assert!(self.0.iter().all(apart), "{size} bytes overlap a block");
        // SAFETY: the caller has checked that the block lies in its memory.
        unsafe { start.write_bytes(stamp, size) };
        self.0.push(block);
    }

    /// Checks that a block still has its stamp, and forgets it.
    pub fn remove(&mut self, index: usize) -> Block {
        let block = self.0.remove(index);
        // SAFETY: `add` wrote these bytes.
        let bytes = unsafe { slice::from_raw_parts(block.start, block.size) };
        let intact = bytes == vec![block.stamp; block.size];
        assert!(intact, "a block of {} was overwritten", block.size);
        block
    }

    /// Removes the newest block, or with the chance `disorder` any block.
    pub fn remove_one(&mut self, disorder: f32, rng: &mut Rng) -> Option<Block> {
        let newest = self.0.len().checked_sub(1)?;
        let any = rng.usize(..=newest);
        Some(self.remove(if rng.f32() < disorder { any } else { newest }))
    }
}
