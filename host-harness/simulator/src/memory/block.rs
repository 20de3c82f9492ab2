//! Host memory that stands for device memory.

use std::alloc::{self, Layout};
use std::{ptr, slice};

use crate::lanes::{GARBAGE, mix};

/// From this size up a block is mapped, so that untouched pages cost nothing.
const MAPPED: usize = 256 << 10;
/// Garbage stops here, so that a huge allocation need not be touched. Zeros follow.
const GARBAGE_LIMIT: usize = 256 << 20;
/// Unused bytes after a block, so that a small overrun cannot land in its neighbour.
const GAP: usize = 64;

#[derive(Clone, Copy)]
pub enum Contents {
    Zero,
    /// Chosen by the number.
    Garbage(u64),
}

/// Owned bytes, aligned as asked and no better, so that code which counts on more is caught.
pub struct Block {
    base: *mut u8,
    layout: Layout,
    start: *mut u8,
    len: usize,
}

impl Block {
    /// `align` is a power of two. Returns `None` if the host has no room.
    pub fn new(len: u64, align: u64, contents: Contents) -> Option<Self> {
        let (len, align) = (usize::try_from(len).ok()?, align as usize);
        let layout = Layout::from_size_align(len.checked_add(3 * align + GAP)?, 1).ok()?;
        let base = if layout.size() >= MAPPED {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
            let access = libc::PROT_READ | libc::PROT_WRITE;
            // SAFETY: a new anonymous mapping disturbs nothing.
            let base = unsafe { libc::mmap(ptr::null_mut(), layout.size(), access, flags, -1, 0) };
            (base != libc::MAP_FAILED).then_some(base.cast())?
        } else {
            // SAFETY: the size is not zero.
            Some(unsafe { alloc::alloc_zeroed(layout) }).filter(|base| !base.is_null())?
        };
        let start = base.wrapping_add(base.align_offset(2 * align) + align);
        let mut block = Self {
            base,
            layout,
            start,
            len,
        };
        if let Contents::Garbage(salt) = contents {
            fill_with_garbage(&mut block.bytes_mut()[..len.min(GARBAGE_LIMIT)], salt);
        }
        Some(block)
    }

    pub fn pointer(&self) -> *mut u8 {
        self.start
    }

    pub fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: `new` left `len` initialized bytes at `start`, and the block owns them.
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: this undoes the call that `new` chose by the same test.
        unsafe {
            if self.layout.size() >= MAPPED {
                libc::munmap(self.base.cast(), self.layout.size());
            } else {
                alloc::dealloc(self.base, self.layout);
            }
        }
    }
}

/// No byte is zero, so garbage never passes for a cleared flag or counter.
pub(super) fn fill_with_garbage(bytes: &mut [u8], salt: u64) {
    let salt = mix(GARBAGE, salt);
    let word = |index: usize| (mix(salt, index as u64) | 0x0202_0202_0202_0202).to_le_bytes();
    let (words, tail) = bytes.as_chunks_mut::<8>();
    for (index, bytes) in words.iter_mut().enumerate() {
        *bytes = word(index);
    }
    tail.copy_from_slice(&word(words.len())[..tail.len()]);
}
