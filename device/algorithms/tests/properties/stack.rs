//! The bump stack, against a list of its live blocks.

use std::ptr::null_mut;

use teamstack_algorithms::stack::{GRANULE, Size, Stack};

use crate::blocks::{ABSURD, Blocks, any_size, promised_alignment};
use crate::seeds;

const GUARD: u8 = 0xa5;

#[repr(align(128))]
struct Memory([u8; 4096]);

#[test]
fn a_size_gives_room_for_itself_and_the_promised_alignment() {
    for size in 0..=1024 {
        assert_eq!(Size(size).bytes(), size.max(1).next_multiple_of(GRANULE));
        assert_eq!(Size(size).align(), promised_alignment(size));
    }
    for size in ABSURD {
        assert!(Size(size).bytes() > size - GRANULE, "{size} wrapped");
    }
}

/// Each block goes as high as it can below all live ones, so none of the room there is ever lost.
#[test]
fn blocks_freed_in_any_order_stay_intact_and_all_room_comes_back() {
    let mut refusals = 0;
    seeds(500, |rng| {
        let mut memory = Memory([GUARD; 4096]);
        let first = rng.usize(1..16) * GRANULE;
        let bounds = first..first + rng.usize(0..200) * GRANULE;
        let part = memory.0[bounds.clone()].as_mut_ptr_range();
        let mut stack = Stack {
            floor: part.start,
            top: part.end,
            holes: null_mut(),
        };
        let (mut blocks, disorder) = (Blocks::default(), rng.f32());
        for _ in 0..300 {
            if rng.u32(0..5) < 3 {
                let size = any_size(rng, 9);
                let starts = blocks.0.iter().map(|block| block.start.addr());
                let lowest = starts.min().unwrap_or(part.end.addr());
                let align = promised_alignment(size);
                let expected = lowest
                    .checked_sub(size.max(1))
                    .map(|start| start / align * align)
                    .filter(|&start| start >= part.start.addr());
                // SAFETY: the stack is over `memory`.
                let block = unsafe { stack.push(Size(size)) };
                assert_eq!(block.map(<*mut u8>::addr), expected, "{size} bytes");
                match block {
                    Some(start) => blocks.add(start, size, rng),
                    None => refusals += 1,
                }
            } else if let Some(block) = blocks.remove_one(disorder, rng) {
                if block.start == stack.top && rng.bool() {
                    // A fast path, which may leave `top` resting on a hole.
                    stack.top = stack.top.wrapping_add(Size(block.size).bytes());
                } else {
                    // SAFETY: the block is live.
                    unsafe { stack.pop(block.start, Size(block.size)) };
                }
            }
        }
        while let Some(block) = blocks.remove_one(1.0, rng) {
            // SAFETY: the block is live.
            unsafe { stack.pop(block.start, Size(block.size)) };
        }
        // SAFETY: as above. A refused push only absorbs holes.
        assert_eq!(unsafe { stack.push(Size(usize::MAX)) }, None);
        assert_eq!((stack.top, stack.holes), (part.end, null_mut()));
        let outside = [&memory.0[..bounds.start], &memory.0[bounds.end..]].concat();
        assert!(outside.iter().all(|&byte| byte == GUARD));
    });
    assert!(refusals > 10_000, "running out was rare: {refusals} times");
}
