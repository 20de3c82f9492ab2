//! A lock-free heap of pages: one bit each, and nothing else.
//!
//! A claim draws a ticket from a cursor that goes round the heap, and sets those bits. Claims
//! therefore never compete for the same pages, lie side by side, and fill the heap without a gap.
//! Only when the pages are still in use from an earlier round does the claim search, from a place
//! hashed from its identity. Any part of a claim can be released on its own, by anyone, and is at
//! once usable in any size.

use gpu::atomic::{Atomic, Device, Scope, in_global_memory};

/// The unit of the heap, and the alignment of every claim.
pub const PAGE: usize = 128;
/// Pages per word of the map.
pub const WORD_PAGES: u32 = 64;

const TICKETS: u32 = 2;
const PROBES: u32 = 4;
/// How far a probe looks, beyond the length it needs.
const PROBE_PAGES: u32 = 32 * WORD_PAGES;

pub type Word = Atomic<u64, Device>;

/// A view of a heap.
#[derive(Clone, Copy)]
pub struct Pages {
    /// Aligned to [`PAGE`].
    pub base: *mut u8,
    /// A non-zero multiple of [`WORD_PAGES`], at most 2^30.
    pub count: u32,
    /// `count` bits, set for pages in use.
    pub map: *const Word,
    /// A hint: any value is correct.
    pub cursor: *const Atomic<u32, Device>,
}

/// How hard a claim tries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Time that depends on the claim's size, not the heap's. May miss free room.
    Bounded,
    /// Reads the whole map.
    Exhaustive,
}

impl Pages {
    /// Claims `bytes`, a non-zero multiple of [`PAGE`]. `identity` tells claimants apart.
    ///
    /// # Safety
    /// The fields are as documented.
    #[inline(always)]
    pub unsafe fn claim(&self, bytes: usize, identity: u32, effort: Effort) -> Option<*mut u8> {
        let length = u32::try_from(bytes / PAGE)
            .ok()
            .filter(|&length| length <= self.count)?;
        // SAFETY: the caller vouches for the cursor.
        let cursor = unsafe { &*in_global_memory(self.cursor) };
        let mut from = 0;
        let mut attempt = 0;
        loop {
            let ticket = effort == Effort::Bounded && attempt < TICKETS;
            let found = if ticket {
                from = cursor.fetch_add(length).checked_rem(self.count)?;
                Some(from).filter(|from| from + length <= self.count)
            } else if effort == Effort::Exhaustive {
                Some(find(self.map, 0, self.count, length)?)
            } else if attempt < TICKETS + PROBES {
                // The first probe goes on from the ticket, which keeps the heap compact.
                if attempt > TICKETS {
                    let hash = identity.wrapping_add(from).wrapping_mul(0x9e37_79b9);
                    from = ((u64::from(hash) * u64::from(self.count)) >> 32) as u32;
                }
                find(
                    self.map,
                    from,
                    (from + length + PROBE_PAGES).min(self.count),
                    length,
                )
            } else {
                return None;
            };
            if let Some(first) = found.filter(|&first| self.take(first, length)) {
                if !ticket {
                    cursor.store(first + length);
                }
                Device::acquire();
                return Some(self.base.wrapping_add(first as usize * PAGE));
            }
            attempt += 1;
        }
    }

    /// Gives back whole pages.
    ///
    /// # Safety
    /// They were claimed from this heap, and nobody uses them any more.
    #[inline(always)]
    pub unsafe fn release(&self, start: *mut u8, bytes: usize) {
        Device::release();
        let first = ((start.addr() - self.base.addr()) / PAGE) as u32;
        self.clear(first, first + (bytes / PAGE) as u32);
    }

    /// Has the next claims try `start` first, if the cursor is past it.
    ///
    /// That keeps blocks of any lifetime packed low, and large runs free. It also sends claimants
    /// after the same few pages, so it is not for what every warp of a kernel does at once.
    ///
    /// # Safety
    /// The fields are as documented, and `start` is in this heap.
    #[inline(always)]
    pub unsafe fn rewind(&self, start: *mut u8) {
        let page = ((start.addr() - self.base.addr()) / PAGE) as u32;
        // SAFETY: the caller's promise.
        let cursor = unsafe { &*in_global_memory(self.cursor) };
        if cursor
            .load()
            .checked_rem(self.count)
            .is_some_and(|next| page < next)
        {
            cursor.store(page);
        }
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.count as usize * PAGE
    }

    #[inline(always)]
    pub fn contains(&self, address: *const u8) -> bool {
        address.addr().wrapping_sub(self.base.addr()) < self.capacity()
    }

    /// Counts the bytes claimed, in time linear in the heap.
    ///
    /// # Safety
    /// The fields are as documented.
    #[inline(always)]
    pub unsafe fn in_use(&self) -> usize {
        let used: u32 = (0..self.count / WORD_PAGES)
            .map(|index| word(self.map, index * WORD_PAGES).load().count_ones())
            .sum();
        used as usize * PAGE
    }

    /// Sets the bits of a run, or none if one is set already.
    #[inline(always)]
    fn take(&self, first: u32, length: u32) -> bool {
        let end = first + length;
        // A long claim that is bound to fail must not hide free pages from others meanwhile.
        if length > PROBE_PAGES && find(self.map, first, end, length).is_none() {
            return false;
        }
        for (page, mask) in masks(first, end) {
            let taken = word(self.map, page).fetch_or(mask) & mask;
            if taken != 0 {
                word(self.map, page).fetch_and(!mask | taken);
                self.clear(first, page);
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn clear(&self, first: u32, end: u32) {
        for (page, mask) in masks(first, end) {
            word(self.map, page).fetch_and(!mask);
        }
    }
}

/// The word of `map` that holds `page`.
#[inline(always)]
fn word<'a>(map: *const Word, page: u32) -> &'a Word {
    // SAFETY: the public methods' callers vouch for the map, and pages are below its count.
    unsafe { &*in_global_memory(map).add((page / WORD_PAGES) as usize) }
}

/// The first run of `length` free pages between `from` and `end`.
#[inline(never)]
fn find(map: *const Word, from: u32, end: u32, length: u32) -> Option<u32> {
    let (mut start, mut page) = (from, from);
    while start + length <= end {
        let offset = page % WORD_PAGES;
        let used = word(map, page).load() >> offset;
        let free = used.trailing_zeros().min(WORD_PAGES - offset);
        page += free;
        if page - start >= length {
            return Some(start);
        }
        if used != 0 {
            page += (used >> free).trailing_ones();
            start = page;
        }
    }
    None
}

/// For each word that holds pages of `first..end`: the first such page, and their bits.
#[inline(always)]
fn masks(mut first: u32, end: u32) -> impl Iterator<Item = (u32, u64)> {
    core::iter::from_fn(move || {
        let (page, offset) = (first, first % WORD_PAGES);
        let pages = (WORD_PAGES - offset).min(end - page);
        first += pages;
        (pages != 0).then(|| (page, u64::MAX >> (WORD_PAGES - pages) << offset))
    })
}
