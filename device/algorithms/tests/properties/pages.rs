//! The page heap, against a list of booleans.

use std::ops::Range;
use std::sync::Barrier;
use std::thread;

use fastrand::Rng;
use teamstack_algorithms::pages::{Effort, PAGE, WORD_BYTES, Word};
use teamstack_algorithms::spill::Source;

use crate::blocks::{ABSURD, Blocks};
use crate::heap::Heap;
use crate::{any_magnitude, seeds};

const EFFORTS: [Effort; 2] = [Effort::Bounded, Effort::Exhaustive];

/// Claims up to 2^`bits` pages at a time and releases any part, checking the map after each step.
fn mirror(heap: &Heap, bits: u32, steps: usize, rng: &mut Rng) -> usize {
    let mut used = vec![false; heap.pages.count as usize];
    let mut live: Vec<Range<usize>> = Vec::new();
    let mut refusals = 0;
    for _ in 0..steps {
        if rng.u32(0..16) == 0 {
            // The cursor is only a hint, and may be about to wrap.
            let hints = [rng.u32(..), u32::MAX - rng.u32(0..4)];
            heap.cursor.store(hints[rng.usize(..2)]);
        }
        if live.is_empty() || rng.bool() {
            let (length, effort) = (any_magnitude(rng, bits), EFFORTS[rng.usize(..2)]);
            let claimed = match (effort, rng.u32(0..3)) {
                (Effort::Bounded, 0) => heap.claim_together(length * PAGE, rng.u32(1..=64)),
                (Effort::Exhaustive, 0) => heap.claim_lasting(length * PAGE),
                _ => heap.try_claim(length * PAGE, rng.u32(..), effort),
            };
            if let Some(start) = claimed {
                assert!(start.addr().is_multiple_of(PAGE));
                let run = heap.page_of(start)..heap.page_of(start) + length;
                assert!(!used[run.clone()].contains(&true), "{run:?} was in use");
                used[run.clone()].fill(true);
                live.push(run);
            } else if effort == Effort::Exhaustive {
                let longest = used.split(|&used| used).map(<[bool]>::len).max();
                assert!(longest < Some(length), "{length} of {longest:?} refused");
                refusals += 1;
            }
        } else {
            let run = live.swap_remove(rng.usize(..live.len()));
            let mut part = run.clone();
            if rng.u32(0..3) == 0 {
                part.start = rng.usize(run.clone());
                part.end = rng.usize(part.start..run.end) + 1;
            }
            let start = heap.pages.base.wrapping_add(part.start * PAGE);
            match rng.bool() {
                true => heap.give_back(start, part.len() * PAGE),
                false => heap.release_lasting(start, part.len() * PAGE),
            }
            used[part.clone()].fill(false);
            let rest = [run.start..part.start, part.end..run.end];
            live.extend(rest.into_iter().filter(|rest| !rest.is_empty()));
        }
        let differs = (0..used.len()).find(|&page| heap.is_claimed(page) != used[page]);
        assert_eq!(differs, None, "the map is wrong about this page");
    }
    let pages: usize = live.iter().map(ExactSizeIterator::len).sum();
    assert_eq!(heap.in_use(), pages * PAGE);
    refusals
}

#[test]
fn claims_take_only_free_pages_and_an_exhaustive_one_fails_only_when_no_run_exists() {
    let mut refusals = 0;
    seeds(100, |rng| {
        let heap = Heap::new(rng.usize(1..=5) * 64 * PAGE);
        refusals += mirror(&heap, 8, 400, rng);
    });
    assert!(refusals > 1000, "running out was rare: {refusals} times");
}

#[test]
fn the_same_holds_for_claims_longer_than_a_probe() {
    let mut refusals = 0;
    seeds(4, |rng| {
        refusals += mirror(&Heap::new(1 << 20), 14, 300, rng)
    });
    assert!(refusals > 10, "running out was rare: {refusals} times");
}

#[test]
fn a_claim_may_take_the_whole_heap_and_no_more() {
    let heap = Heap::new(1 << 20);
    let beyond = ABSURD.map(|size| size / PAGE * PAGE);
    for effort in EFFORTS {
        for bytes in beyond.into_iter().chain([(1 << 20) + PAGE]) {
            assert_eq!(heap.try_claim(bytes, 0, effort), None, "{bytes} bytes");
        }
    }
    heap.cursor.store(77);
    assert_eq!(heap.claim(1 << 20), Some(heap.pages.base));
    assert_eq!(heap.claim(PAGE), None);
}

#[test]
fn threads_that_claim_at_once_never_share_a_page() {
    const THREADS: usize = 6;
    seeds(4, |rng| {
        let (heap, start) = (Heap::new(256 * PAGE), Barrier::new(THREADS));
        let claim_and_release = |mut rng: Rng| {
            let (mut blocks, mut claimed) = (Blocks::default(), 0);
            start.wait();
            for _ in 0..10_000 {
                let bytes = any_magnitude(&mut rng, 7) * PAGE;
                if let Some(start) = heap.claim(bytes) {
                    assert!(heap.holds(start, bytes));
                    blocks.add(start, bytes, &mut rng);
                    claimed += 1;
                }
                while blocks.0.len() > rng.usize(0..4) {
                    let block = blocks.remove_one(1.0, &mut rng).unwrap();
                    heap.give_back(block.start, block.size);
                }
            }
            while let Some(block) = blocks.remove_one(0.0, &mut rng) {
                heap.give_back(block.start, block.size);
            }
            claimed
        };
        let claimed: usize = thread::scope(|scope| {
            let rngs = [(); THREADS].map(|()| rng.fork());
            let threads = rngs.map(|rng| scope.spawn(|| claim_and_release(rng)));
            threads.into_iter().map(|t| t.join().unwrap()).sum()
        });
        assert!(claimed > 1000, "only {claimed} claims succeeded");
        assert_eq!(heap.in_use(), 0, "a lost race left pages claimed");
    });
}

/// Claims of 128 bytes to 32 KiB, as `malloc` and `free` make them.
struct Mixed<'a> {
    heap: &'a Heap,
    live: Vec<(*mut u8, usize)>,
    bytes: usize,
}

impl<'a> Mixed<'a> {
    fn new(heap: &'a Heap) -> Self {
        let (live, bytes) = (Vec::new(), 0);
        Self { heap, live, bytes }
    }

    fn percent_live(&self) -> usize {
        100 * self.bytes / self.heap.pages.capacity()
    }

    fn claim(&mut self, rng: &mut Rng) -> bool {
        let bytes = any_magnitude(rng, 8) * PAGE;
        let Some(start) = self.heap.claim_lasting(bytes) else {
            return false;
        };
        self.live.push((start, bytes));
        self.bytes += bytes;
        true
    }

    /// Makes `claims` claims, and releases others at random to stay below `percent` of the heap.
    fn churn(&mut self, percent: usize, claims: usize, rng: &mut Rng) {
        for _ in 0..claims {
            assert!(self.claim(rng), "failed at {}%", self.percent_live());
            while self.percent_live() >= percent {
                let (start, bytes) = self.live.swap_remove(rng.usize(..self.live.len()));
                self.heap.release_lasting(start, bytes);
                self.bytes -= bytes;
            }
        }
    }

    fn percent_live_at_first_failure(mut self, rng: &mut Rng) -> usize {
        while self.claim(rng) {}
        self.percent_live()
    }
}

#[test]
fn mixed_sizes_fill_a_fresh_heap_almost_wholly() {
    seeds(10, |rng| {
        let percent = Mixed::new(&Heap::new(8 << 20)).percent_live_at_first_failure(rng);
        assert!(percent >= 99, "failed at {percent}%");
    });
}

/// The least share of the heap that is live at the first failure, after each page has been reused
/// several times by claims with random lifetimes.
fn percent_live_after_churn(held: usize, drain: bool) -> usize {
    let mut least = 100;
    seeds(8, |rng| {
        let heap = Heap::new(8 << 20);
        let mut mixed = Mixed::new(&heap);
        mixed.churn(held, 10_000, rng);
        if drain {
            mixed.churn(1, 1, rng);
        }
        least = least.min(mixed.percent_live_at_first_failure(rng));
    });
    least
}

#[test]
fn the_heap_fills_again_once_all_but_a_hundredth_is_released() {
    let percent = percent_live_after_churn(50, true);
    assert!(percent >= 95, "failed at {percent}%");
}

#[test]
fn nine_tenths_can_be_live_after_churn_in_up_to_half_of_the_heap() {
    for held in [33, 50] {
        let percent = percent_live_after_churn(held, false);
        assert!(percent >= 90, "failed at {percent}% after churn in {held}%");
    }
}

#[test]
fn four_fifths_can_be_live_after_churn_in_seven_tenths_of_it() {
    let percent = percent_live_after_churn(70, false);
    assert!(percent >= 80, "failed at {percent}%");
}

/// How many words of a full heap's map a bounded claim reads: those in which it finds a free page.
fn words_read(bytes: usize) -> usize {
    let heap = Heap::new(bytes);
    heap.claim(bytes).unwrap();
    let is_read = |word: &&Word| {
        word.store(0);
        heap.cursor.store(0);
        let found = heap.try_claim(PAGE, 1, Effort::Bounded).is_some();
        word.store(u64::MAX);
        found
    };
    heap.map.iter().filter(is_read).count()
}

#[test]
fn a_bounded_claim_reads_no_more_of_a_map_ten_times_as_large() {
    let [small, large] = [8 << 20, 80 << 20].map(words_read);
    // Probes overlap more often in the small one.
    assert!(small > 0 && large <= 2 * small, "{small}, then {large}");
    assert!(large <= 256, "{large} words");
}

#[test]
fn in_a_half_full_heap_of_any_size_one_claim_in_200_at_most_needs_a_whole_search() {
    for megabytes in [4, 40] {
        seeds(1, |rng| {
            let heap = Heap::new(megabytes << 20);
            let claims = 2500 * megabytes;
            Mixed::new(&heap).churn(50, claims, rng);
            let searches = heap.searches();
            assert!(searches * 200 <= claims, "{searches} of {claims} claims");
        });
    }
}

#[test]
fn claims_on_an_idle_heap_lie_side_by_side_whoever_makes_them() {
    seeds(10, |rng| {
        let heap = Heap::new(4 << 20);
        let mut next = heap.pages.base;
        for _ in 0..100 {
            let bytes = any_magnitude(rng, 8) * PAGE;
            let start = heap.try_claim(bytes, rng.u32(..), Effort::Bounded);
            assert_eq!(start, Some(next));
            next = next.wrapping_add(bytes);
        }
    });
}

#[test]
fn places_lie_apart_until_they_have_gone_round_the_heap() {
    seeds(200, |rng| {
        let (all, words) = (rng.u32(1..60), rng.u32(1..20));
        let heap = Heap::new(all as usize * WORD_BYTES);
        assert_eq!(heap.pages.place(0, 0), None);
        for number in 0..all / words {
            let first = heap.pages.place(number, words).unwrap();
            // SAFETY: `Heap` sets the fields up, and the range is checked first.
            let take = |word| word < all && unsafe { heap.pages.take_word(word) };
            assert!((first..first + words).all(take));
            assert!(!take(first));
        }
        assert_eq!(
            heap.pages.place(all / words, words),
            heap.pages.place(0, words)
        );
    });
}
