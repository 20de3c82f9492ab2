//! Spill stacks over the real page heap.

use std::iter;

use fastrand::Rng;
use teamstack_algorithms::pages::PAGE;
use teamstack_algorithms::spill::{KEPT_ROOM, MOST_DEALT, Source, Spill, segment_for};
use teamstack_algorithms::stack::{GRANULE, Size};

use crate::blocks::{Blocks, any_size};
use crate::heap::Heap;
use crate::{any_magnitude, seeds};

/// A GPU thread. Its paths are joined as in `device/src/memory.rs`.
struct Thread<'a> {
    heap: &'a Heap,
    stack: Spill,
    blocks: Blocks,
    /// Its part of a team's region.
    dealt: Option<(*mut u8, usize)>,
}

impl<'a> Thread<'a> {
    fn new(heap: &'a Heap) -> Self {
        Self {
            heap,
            stack: Spill::EMPTY,
            blocks: Blocks::default(),
            dealt: None,
        }
    }

    /// With a first segment for a block of this size, as if its team had dealt them.
    fn dealt(heap: &'a Heap, first: usize) -> Self {
        let bytes = segment_for(Size(first)).unwrap();
        let start = heap.claim(bytes).unwrap();
        assert!(bytes <= MOST_DEALT);
        Self {
            // SAFETY: the pages were just claimed.
            stack: unsafe { Spill::dealt(start, bytes) },
            dealt: Some((start, bytes)),
            ..Self::new(heap)
        }
    }

    /// Either of the two.
    fn any(heap: &'a Heap, rng: &mut Rng) -> Self {
        match rng.bool() {
            true => Self::dealt(heap, any_magnitude(rng, 9)),
            false => Self::new(heap),
        }
    }

    fn push(&mut self, size: usize, rng: &mut Rng) -> bool {
        // A shared stack that needs padding sends its caller straight to the slow path.
        let quick = (rng.u32(0..8) != 0).then(|| self.stack.try_push(Size(size)));
        // SAFETY: the heap is always the same.
        let slow = || unsafe { self.stack.push(Size(size), self.heap) };
        let Some(start) = quick.flatten().or_else(slow) else {
            return false;
        };
        assert!(self.heap.holds(start, size), "{size} bytes are not claimed");
        self.blocks.add(start, size, rng);
        true
    }

    fn pop(&mut self, disorder: f32, rng: &mut Rng) -> Option<usize> {
        let block = self.blocks.remove_one(disorder, rng)?;
        assert!(self.heap.holds(block.start, block.size), "released early");
        let size = Size(block.size);
        // SAFETY: the block is live.
        let freed = unsafe {
            self.stack.try_pop(block.start, size) || self.stack.pop(block.start, size, self.heap)
        };
        assert!(freed, "the stack disowned a block of {}", block.size);
        Some(block.size)
    }

    fn pop_all(&mut self, disorder: f32, rng: &mut Rng) {
        while self.pop(disorder, rng).is_some() {}
    }

    fn abandon(mut self) {
        while !self.blocks.0.is_empty() {
            self.blocks.remove(0);
        }
        // SAFETY: the stack is not used again.
        let segments = unsafe { self.stack.segments() };
        (segments.chain(self.dealt)).for_each(|(start, bytes)| self.heap.give_back(start, bytes));
    }
}

/// Four threads push and pop at random. Returns how often a size that the heap could hold failed.
fn interleave(heap: &Heap, bits: u32, steps: usize, rng: &mut Rng) -> usize {
    let mut threads = [(); 4].map(|()| Thread::any(heap, rng));
    let (disorder, mut refusals) = (rng.f32(), 0);
    for _ in 0..steps {
        let thread = &mut threads[rng.usize(..4)];
        let size = any_size(rng, bits);
        if rng.u32(0..9) < 4 {
            thread.pop(disorder, rng);
        } else if !thread.push(size, rng) && size < heap.pages.capacity() {
            let with_headers = size.max(1).next_multiple_of(PAGE) + 2 * PAGE;
            assert_eq!(heap.claim(with_headers), None, "{size} bytes would fit");
            refusals += 1;
        }
    }
    threads.into_iter().for_each(Thread::abandon);
    assert_eq!(heap.in_use(), 0, "abandoning left pages claimed");
    refusals
}

#[test]
fn blocks_stay_intact_a_push_fails_only_on_a_full_heap_and_abandoning_leaves_nothing() {
    let mut refusals = 0;
    seeds(300, |rng| {
        let heap = Heap::new(rng.usize(1..=6) << 13);
        refusals += interleave(&heap, 12, 600, rng);
    });
    assert!(refusals > 3000, "running out was rare: {refusals} times");
}

#[test]
fn the_same_holds_for_blocks_too_large_to_keep() {
    let mut refusals = 0;
    seeds(40, |rng| {
        refusals += interleave(&Heap::new(12 * KEPT_ROOM), 20, 400, rng);
    });
    assert!(refusals > 40, "running out was rare: {refusals} times");
}

#[test]
fn a_block_of_another_thread_is_refused_and_left_alone() {
    seeds(100, |rng| {
        let heap = Heap::new(1 << 20);
        let mut threads = [(); 2].map(|()| Thread::any(&heap, rng));
        for _ in 0..rng.usize(1..40) {
            assert!(threads[rng.usize(..2)].push(any_magnitude(rng, 11), rng));
        }
        let [mut owner, mut other] = threads;
        for block in &owner.blocks.0 {
            let (stack, size) = (&mut other.stack, Size(block.size));
            // SAFETY: the block is live.
            assert!(!unsafe {
                stack.try_pop(block.start, size) || stack.pop(block.start, size, &heap)
            });
        }
        owner.pop_all(1.0, rng);
        other.pop_all(1.0, rng);
    });
}

#[test]
fn an_emptied_stack_keeps_one_segment_of_bounded_size() {
    seeds(100, |rng| {
        let heap = Heap::new(32 << 20);
        let mut thread = Thread::new(&heap);
        for _ in 0..3 {
            for _ in 0..rng.usize(1..30) {
                assert!(thread.push(any_magnitude(rng, 19), rng));
            }
            thread.pop_all(rng.f32(), rng);
            let kept = heap.in_use();
            assert!(kept <= KEPT_ROOM + PAGE, "{kept} bytes are kept");
        }
    });
}

/// A call tree: pushes a size, or pops the newest block.
fn pattern(rng: &mut Rng) -> Vec<Option<usize>> {
    let (bits, steps) = (rng.u32(5..=12), rng.usize(1..60));
    let step = |_| {
        let size = any_magnitude(rng, bits).next_multiple_of(1 << rng.u32(0..8));
        (rng.u32(0..3) != 0).then_some(size)
    };
    (0..steps).map(step).collect()
}

#[test]
fn a_repeated_pattern_stops_claiming_within_six_passes() {
    seeds(1000, |rng| {
        let heap = Heap::new(1 << 20);
        let (mut thread, pattern) = (Thread::any(&heap, rng), pattern(rng));
        // An enclosing function's variable may be live throughout.
        let mut outer = Blocks::default();
        if rng.bool() {
            assert!(thread.push(any_magnitude(rng, 10), rng));
            outer = std::mem::take(&mut thread.blocks);
        }
        let claims = [(); 12].map(|()| {
            // Which pushes skip the fast path is part of the pattern.
            let (before, rng) = (heap.claims(), &mut rng.clone());
            for step in &pattern {
                match *step {
                    Some(size) => assert!(thread.push(size, rng)),
                    None => drop(thread.pop(0.0, rng)),
                }
            }
            thread.pop_all(0.0, rng);
            heap.claims() - before
        });
        assert_eq!(claims[6..], [0; 6], "{claims:?} for {pattern:?}");
        outer.remove_one(0.0, rng);
    });
}

/// Every way to cut `bytes` into `blocks` multiples of a granule.
fn splits(bytes: usize, blocks: usize) -> Vec<Vec<usize>> {
    if blocks == 1 {
        return vec![vec![bytes]];
    }
    let after = |first| {
        let rests = splits(bytes - first, blocks - 1).into_iter();
        rests.map(move |rest| [vec![first], rest].concat())
    };
    (GRANULE..bytes).step_by(GRANULE).flat_map(after).collect()
}

/// The heap that one thread takes for `sizes`.
fn footprint(sizes: &[usize], rng: &mut Rng) -> usize {
    let heap = Heap::new(1 << 13);
    let mut thread = Thread::dealt(&heap, sizes[0]);
    assert!(sizes.iter().all(|&size| thread.push(size, rng)));
    heap.in_use()
}

/// Pushes without the model, for tests that fill a large heap.
fn push(stack: &mut Spill, size: usize, heap: &Heap) -> bool {
    // SAFETY: each test has one heap.
    stack.try_push(Size(size)).is_some() || unsafe { stack.push(Size(size), heap) }.is_some()
}

/// Has each of an H100's resident threads hold the costliest of `splits`, in the default heap.
/// Teams of 128 each claim a region, with their cursors in it, and take turns.
fn fill_resident_threads(splits: impl Iterator<Item = Vec<usize>>) {
    const TEAM: usize = 128;
    let rng = &mut Rng::with_seed(0);
    let sizes = splits.max_by_key(|sizes| footprint(sizes, rng)).unwrap();
    let heap = Heap::new(256 << 20);
    let table = (TEAM * size_of::<Spill>()).next_multiple_of(PAGE);
    let each = segment_for(Size(sizes[0])).unwrap();
    let mut stacks = Vec::new();
    for _ in 0..270_336 / TEAM {
        let region = heap.claim(TEAM * each + table).unwrap();
        // SAFETY: each thread gets its own part of the region.
        stacks.extend((0..TEAM).map(|id| unsafe { Spill::dealt(region.add(id * each), each) }));
    }
    for (index, &size) in sizes.iter().enumerate() {
        let fits = stacks.iter_mut().all(|stack| push(stack, size, &heap));
        assert!(fits, "block {index} of {sizes:?} does not fit");
    }
}

#[test]
fn every_resident_thread_can_hold_512_bytes_in_any_two_blocks_or_in_equal_ones() {
    let equal = [1, 2, 4, 8, 16, 32].map(|count| vec![512 / count; count]);
    fill_resident_threads(splits(512, 2).into_iter().chain(equal));
}

#[test]
fn every_resident_thread_can_hold_512_bytes_in_any_five_blocks() {
    fill_resident_threads((3..=5).flat_map(|blocks| splits(512, blocks)));
}

/// `threads` push sizes of up to 2^`bits` until one fails, when 80% of the heap must be live.
fn fill_four_fifths(megabytes: usize, threads: usize, bits: u32) {
    seeds(2, |rng| {
        let heap = Heap::new(megabytes << 20);
        let mut stacks: Vec<Spill> = (0..threads).map(|_| Spill::EMPTY).collect();
        let steps = iter::repeat_with(|| (rng.usize(..threads), any_magnitude(rng, bits)));
        let pushed = steps.take_while(|&(id, size)| push(&mut stacks[id], size, &heap));
        let live: usize = pushed.map(|(_, size)| Size(size).bytes()).sum();
        let percent = 100 * live / heap.pages.capacity();
        assert!(percent >= 80, "{percent}% with {threads} threads");
    });
}

#[test]
fn four_fifths_of_the_heap_can_be_live_in_deep_stacks() {
    fill_four_fifths(8, 1, 12);
    fill_four_fifths(2, 32, 8);
    fill_four_fifths(8, 32, 12);
    fill_four_fifths(64, 32, 16);
}

#[test]
fn four_fifths_of_the_heap_can_be_live_in_shallow_stacks() {
    fill_four_fifths(2, 256, 10);
}
