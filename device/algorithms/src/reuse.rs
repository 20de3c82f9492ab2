//! Steers `malloc` into the gaps that `free` left.
//!
//! Tickets alone would strew long-lived blocks all round the heap, until no large one fitted. So
//! each magnitude of size remembers the lowest page that might suit it. Small blocks then fill small
//! gaps, which larger ones have passed over. Where nothing has been freed, this costs one load.

use crate::pages::{PAGE, PROBE_PAGES, PROBES, Pages};
use gpu::atomic::{Atomic, Device};

const MAGNITUDES: usize = 8;

/// Hints: any values are correct. Each is a page's complement, so that zero is beyond every heap.
pub struct Reuse([Atomic<u32, Device>; MAGNITUDES]);

impl Default for Reuse {
    fn default() -> Self {
        Self([const { Atomic::new(0) }; MAGNITUDES])
    }
}

#[inline(always)]
fn magnitude(bytes: usize) -> usize {
    ((bytes / PAGE).max(1).ilog2() as usize).min(MAGNITUDES - 1)
}

impl Reuse {
    /// Notes that these pages of `pages` have been released.
    #[inline(always)]
    pub fn note(&self, pages: &Pages, start: *const u8, bytes: usize) {
        let complement = !pages.page_of(start);
        for hint in self.0.iter().take(magnitude(bytes) + 1) {
            if hint.load() < complement {
                hint.store(complement);
            }
        }
    }

    /// Claims `bytes`, for blocks of `each`, if a few probes from the hint find room. They stop
    /// short of the pages that tickets are about to get.
    ///
    /// # Safety
    /// As for [`Pages::claim`].
    #[inline(always)]
    pub unsafe fn claim(&self, pages: &Pages, bytes: usize, each: usize) -> Option<*mut u8> {
        let hint = &self.0[magnitude(each)];
        let first = Some(!hint.load()).filter(|&first| first < pages.count)?;
        let length = pages.length(bytes)?;
        // SAFETY: the caller's promise, and the limit is in the heap.
        unsafe {
            let limit = Some(pages.next_ticket())
                .filter(|&next| first <= next)
                .unwrap_or(pages.count);
            let beyond = first + PROBES * PROBE_PAGES;
            let run = pages.claim_first_fit(first, (beyond + length).min(limit), length);
            let next = run.map_or(beyond, |run| run.end);
            hint.store(if next < limit { !next } else { 0 });
            run.map(|run| pages.start(run))
        }
    }
}
