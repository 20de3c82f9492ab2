//! Slabs of small blocks, over the real page heap.

use std::collections::BTreeSet;
use std::thread;

use fastrand::Rng;
use teamstack_algorithms::pages::PAGE;
use teamstack_algorithms::slabs::{Class, Hints, LARGEST_SLOT, SLAB, Slabs, State};
use teamstack_algorithms::spill::Source;

use crate::heap::Heap;
use crate::{any_magnitude, seeds};

struct SlabHeap {
    heap: Heap,
    states: Vec<State>,
    hints: Hints,
}

impl SlabHeap {
    fn new(bytes: usize) -> Self {
        Self {
            heap: Heap::new(bytes),
            states: (0..bytes / SLAB).map(|_| State::new(0)).collect(),
            hints: Hints::default(),
        }
    }

    fn slabs(&self) -> Slabs<'_> {
        // SAFETY: `new` made them for each other.
        unsafe { Slabs::new(self.heap.pages, self.states.as_ptr(), &self.hints) }
    }

    /// What a warp of `lanes` gets, each block filled with the low byte of its address in granules.
    fn take(&self, class: Class, lanes: u32, identity: u32) -> Vec<*mut u8> {
        let mut blocks = Vec::new();
        while let wanted @ 1.. = lanes - blocks.len() as u32
            && let Some(batch) = self
                .slabs()
                .take(class, wanted, identity, thread::yield_now)
        {
            assert!((1..=wanted).contains(&batch.mask.count_ones()));
            blocks.extend((0..64).map_while(|n| batch.block(n, class)));
        }
        for &block in &blocks {
            assert!(self.heap.holds(block, class.bytes()));
            assert_eq!(self.slabs().class_of(block), Some(class));
            // SAFETY: the block is ours.
            unsafe { block.write_bytes(stamp(block), class.bytes()) };
        }
        blocks
    }

    fn free(&self, block: *mut u8) {
        let class = self.slabs().class_of(block).expect("not a slot");
        // SAFETY: `take` gave the block and filled it.
        unsafe {
            let bytes = std::slice::from_raw_parts(block, class.bytes());
            assert!(
                bytes.iter().all(|&byte| byte == stamp(block)),
                "overwritten"
            );
            block.write_bytes(!stamp(block), class.bytes());
            self.slabs().free(block, class);
        }
    }

    /// Takes and frees at random, and frees all in the end. Returns how many lanes got nothing.
    fn churn(&self, steps: usize, identity: u32, rng: &mut Rng) -> usize {
        let (mut live, mut refused) = (Vec::new(), 0);
        for _ in 0..steps {
            let lanes = any_magnitude(rng, 6);
            if rng.u32(0..9) < 4 {
                for _ in 0..lanes.min(live.len()) {
                    self.free(live.swap_remove(rng.usize(..live.len())));
                }
            } else {
                let class = Class::of(any_magnitude(rng, 8), 1).unwrap();
                let blocks = self.take(class, lanes as u32, identity);
                refused += lanes - blocks.len();
                live.extend(blocks);
            }
        }
        assert_eq!(BTreeSet::from_iter(&live).len(), live.len(), "given twice");
        live.into_iter().for_each(|block| self.free(block));
        refused
    }
}

fn stamp(block: *mut u8) -> u8 {
    (block.addr() / 16) as u8
}

#[test]
fn a_class_holds_its_block_and_keeps_its_alignment() {
    for bytes in 0..=LARGEST_SLOT {
        for align in (0..8).map(|bits| 1 << bits) {
            let slot = Class::of(bytes, align).unwrap().bytes();
            assert!((bytes.max(1)..=LARGEST_SLOT).contains(&slot) && slot.is_multiple_of(align));
        }
    }
    assert_eq!(Class::of(LARGEST_SLOT + 1, 1), None);
    assert_eq!(Class::of(1, 2 * PAGE), None);
}

#[test]
fn blocks_stay_intact_and_every_slab_goes_back() {
    let mut refused = 0;
    seeds(100, |rng| {
        let heap = SlabHeap::new(rng.usize(1..=20) * SLAB);
        refused += heap.churn(500, 0, rng);
        assert_eq!(heap.heap.in_use(), 0);
    });
    assert!(refused > 10_000, "running out was rare: {refused} times");
}

#[test]
fn the_same_holds_among_real_threads() {
    seeds(4, |rng| {
        let heap = SlabHeap::new(16 << 20);
        thread::scope(|scope| {
            for identity in 0..8 {
                let (heap, mut rng) = (&heap, rng.fork());
                scope.spawn(move || assert_eq!(heap.churn(3000, identity, &mut rng), 0));
            }
        });
        assert_eq!(heap.heap.in_use(), 0);
    });
}

#[test]
fn a_hundred_thousand_nodes_fit_in_4_mib_and_again_after_random_frees() {
    seeds(2, |rng| {
        let (heap, node) = (SlabHeap::new(4 << 20), Class::of(24, 1).unwrap());
        let fill = || {
            (0..)
                .map(|_| heap.take(node, 32, 0))
                .take_while(|got| !got.is_empty())
        };
        let mut live: Vec<_> = fill().flatten().collect();
        assert!(live.len() > 125_000, "{} nodes", live.len());
        rng.shuffle(&mut live);
        let freed = live.split_off(live.len() / 2);
        freed.iter().for_each(|&block| heap.free(block));
        assert_eq!(fill().flatten().count(), freed.len());
    });
}

#[test]
fn churn_reuses_freed_slots_rather_than_open_more_slabs() {
    seeds(2, |rng| {
        let (heap, node) = (SlabHeap::new(16 << 20), Class::of(48, 1).unwrap());
        let mut live: Vec<_> = (0..1000).flat_map(|_| heap.take(node, 32, 0)).collect();
        for _ in 0..5000 {
            (0..32).for_each(|_| heap.free(live.swap_remove(rng.usize(..live.len()))));
            live.extend(heap.take(node, 32, 0));
        }
        let percent = 100 * 48 * live.len() / heap.heap.in_use();
        assert!(percent >= 80, "{percent}% is live");
    });
}

#[test]
fn pages_beside_slabs_are_never_taken_for_slots() {
    seeds(50, |rng| {
        let heap = SlabHeap::new(32 * SLAB);
        while let Some(pages) = heap.heap.claim(any_magnitude(rng, 6) * PAGE) {
            heap.take(Class::of(any_magnitude(rng, 8), 1).unwrap(), 32, 0);
            assert_eq!(heap.slabs().class_of(pages), None);
        }
    });
}
