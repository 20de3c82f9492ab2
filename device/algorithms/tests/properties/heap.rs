//! Real [`Pages`] over host memory.

use std::alloc::{Layout, alloc, dealloc};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gpu::atomic::{Atomic, Device};
use teamstack_algorithms::loops::Member;
use teamstack_algorithms::pages::{Effort, PAGE, Pages, WORD_PAGES, Word};
use teamstack_algorithms::reuse::Reuse;
use teamstack_algorithms::spill::Source;

pub struct Heap {
    pub pages: Pages,
    pub map: Vec<Word>,
    pub cursor: Box<Atomic<u32, Device>>,
    reuse: Reuse,
    /// Calls of [`Source::claim`], and how many of them had to read the whole map.
    claims: AtomicUsize,
    searches: AtomicUsize,
}

// SAFETY: `pages` points at atomics, and at memory that only its claimant touches.
unsafe impl Sync for Heap {}

impl Heap {
    /// A heap of at least `bytes`. Its contents are not initialized.
    pub fn new(bytes: usize) -> Self {
        let words = bytes.div_ceil(PAGE * WORD_PAGES as usize);
        let map: Vec<Word> = (0..words).map(|_| Word::new(0)).collect();
        let cursor = Box::new(Atomic::new(0));
        let count = words as u32 * WORD_PAGES;
        // SAFETY: the size is not 0.
        let base = unsafe { alloc(layout(count)) };
        assert!(!base.is_null());
        Self {
            pages: Pages {
                base,
                count,
                map: map.as_ptr(),
                cursor: &raw const *cursor,
            },
            map,
            cursor,
            reuse: Reuse::default(),
            claims: AtomicUsize::new(0),
            searches: AtomicUsize::new(0),
        }
    }

    pub fn try_claim(&self, bytes: usize, identity: u32, effort: Effort) -> Option<*mut u8> {
        assert!(bytes != 0 && bytes.is_multiple_of(PAGE), "{bytes} bytes");
        // SAFETY: `new` set the fields up.
        unsafe { self.pages.claim(bytes, identity, effort) }
    }

    pub fn in_use(&self) -> usize {
        // SAFETY: as above.
        unsafe { self.pages.in_use() }
    }

    pub fn claims(&self) -> usize {
        self.claims.load(Relaxed)
    }

    pub fn searches(&self) -> usize {
        self.searches.load(Relaxed)
    }

    pub fn page_of(&self, address: *mut u8) -> usize {
        assert!(self.pages.contains(address), "outside the heap");
        (address.addr() - self.pages.base.addr()) / PAGE
    }

    pub fn is_claimed(&self, page: usize) -> bool {
        self.map[page / WORD_PAGES as usize].load() >> (page % WORD_PAGES as usize) & 1 != 0
    }

    /// Whether every byte of a block is in a claimed page.
    pub fn holds(&self, start: *mut u8, bytes: usize) -> bool {
        let last = self.page_of(start.wrapping_add(bytes.max(1) - 1));
        (self.page_of(start)..=last).all(|page| self.is_claimed(page))
    }

    /// What `malloc` does.
    pub fn claim_lasting(&self, bytes: usize) -> Option<*mut u8> {
        // SAFETY: `new` set the fields up.
        unsafe { self.reuse.claim(&self.pages, bytes, bytes) }.or_else(|| self.claim(bytes))
    }

    /// What `free` does.
    pub fn release_lasting(&self, start: *mut u8, bytes: usize) {
        self.give_back(start, bytes);
        self.reuse.note(&self.pages, start, bytes);
    }

    /// Claims as a warp of `lanes` does, each marking its share of one ticket's pages.
    pub fn claim_together(&self, bytes: usize, lanes: u32) -> Option<*mut u8> {
        let (pages, length) = (&self.pages, self.pages.length(bytes)?);
        let members = (0..lanes).map(|id| Member { id, count: lanes });
        // SAFETY: `new` set the fields up.
        unsafe {
            let run = pages.run(pages.draw(length), length)?;
            let took: Vec<_> = members.filter(|&member| pages.take(run, member)).collect();
            if took.len() == lanes as usize {
                return Some(pages.start(run));
            }
            took.into_iter().for_each(|member| pages.clear(run, member));
        }
        None
    }

    /// Releases whole pages, which must be claimed.
    pub fn give_back(&self, start: *mut u8, bytes: usize) {
        assert!(start.addr().is_multiple_of(PAGE) && bytes.is_multiple_of(PAGE));
        assert!(self.holds(start, bytes), "released what was not claimed");
        // SAFETY: checked above.
        unsafe { self.pages.release(start, bytes) }
    }
}

/// Tries as the runtime does: quickly, and then everywhere.
impl Source for Heap {
    fn claim(&self, bytes: usize) -> Option<*mut u8> {
        let identity = self.claims.fetch_add(1, Relaxed) as u32;
        self.try_claim(bytes, identity, Effort::Bounded)
            .or_else(|| {
                self.searches.fetch_add(1, Relaxed);
                self.try_claim(bytes, identity, Effort::Exhaustive)
            })
    }

    unsafe fn release(&self, start: *mut u8, bytes: usize) {
        self.give_back(start, bytes);
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it so.
        unsafe { dealloc(self.pages.base, layout(self.pages.count)) }
    }
}

fn layout(pages: u32) -> Layout {
    Layout::from_size_align(pages as usize * PAGE, PAGE).unwrap()
}
