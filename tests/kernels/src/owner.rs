//! One thread's part in a test: its row of blocks, and its tally.

use core::marker::PhantomData;

use teamstack_gpu as gpu;

use crate::protocol::{Args, Block, Plan, Random, Tally, release};
use crate::runtime::Allocator;
use crate::stamp;

/// Holding one means that the thread has its row to itself, save that others may check it between
/// two barriers. Slots below `live` hold blocks from `A`.
pub struct Owner<'a, A> {
    args: &'a Args,
    row: u32,
    pub live: u32,
    random: Random,
    tally: Tally,
    allocator: PhantomData<A>,
}

/// The main thread's place among a team's rows.
pub fn main_row() -> u32 {
    gpu::block_size()
}

fn row_in_launch(row_in_team: u32) -> u32 {
    gpu::block_id() * (gpu::block_size() + 1) + row_in_team
}

impl<'a, A: Allocator> Owner<'a, A> {
    #[inline(always)]
    pub fn new(args: &'a Args, row_in_team: u32) -> Self {
        let row = row_in_launch(row_in_team);
        let leader = row_in_launch(
            row_in_team
                .checked_div(args.plan.threads_in_step)
                .unwrap_or(0),
        );
        let random = Random::new(args.plan.seed, leader);
        Self {
            args,
            row,
            live: 0,
            random,
            tally: Tally::default(),
            allocator: PhantomData,
        }
    }

    fn plan(&self) -> &Plan {
        &self.args.plan
    }

    /// The host makes the table large enough for every row, and slots below the plan's depth.
    fn slot(&self, row: u32, slot: u32) -> *mut Block {
        let index = row as usize * self.plan().depth as usize + slot as usize;
        (self.args.blocks as *mut Block).wrapping_add(index)
    }

    fn block(&self, row: u32, slot: u32) -> Option<Block> {
        // SAFETY: see `slot`.
        (slot < self.plan().depth)
            .then(|| unsafe { *self.slot(row, slot) })
            .filter(|b| !b.is_none())
    }

    #[inline(always)]
    fn take(&mut self, size: u64) {
        let address = A::allocate(size);
        let serial = self.plan().seed.wrapping_add(self.tally.allocated);
        let block = Block {
            address: address as u64,
            size,
            stamp: Random::new(serial, self.row).below(u32::MAX),
            in_shared: gpu::is_shared(address).into(),
        };
        self.tally.allocated += 1;
        self.tally.in_shared += block.in_shared;
        self.tally.null += u32::from(address.is_null());
        let alignment = if size == 0 { 16 } else { A::alignment(size) };
        self.tally.misaligned += u32::from(block.address & (alignment - 1) != 0);
        // SAFETY: the block is new, and the slot is this thread's.
        unsafe {
            if !address.is_null() {
                stamp::write(&block);
            }
            *self.slot(self.row, self.live) = block;
        }
        self.live += 1;
    }

    /// Allocates the sizes that the host wrote in this row.
    #[inline(always)]
    pub fn take_listed(&mut self) {
        while let Some(block) = self.block(self.row, self.live) {
            self.take(block.size);
        }
    }

    /// Frees some blocks and allocates others, at random.
    #[inline(always)]
    pub fn churn(&mut self) {
        let Plan {
            depth,
            size_bits,
            large_bits,
            large_every,
            ..
        } = *self.plan();
        let keep = self.random.below(self.live + 1);
        self.free_down_to(keep);
        let want = keep + self.random.below(depth - keep + 1);
        while self.live < want {
            let bits = if self.random.below(large_every) == 0 {
                large_bits
            } else {
                size_bits
            };
            let size = self.random.size(bits);
            self.take(size);
        }
        if self.live < depth {
            // SAFETY: the slot is this thread's.
            unsafe { (*self.slot(self.row, self.live)).size = Block::NONE.size };
        }
    }

    /// A freed block trades slots with the last live one, so the host still sees them all.
    #[inline(always)]
    fn free_down_to(&mut self, keep: u32) {
        while self.live > keep {
            let last = self.slot(self.row, self.live - 1);
            // SAFETY: both slots are this thread's, and hold live blocks.
            unsafe {
                if self.args.plan.release != release::NEWEST_FIRST {
                    let victim = self.random.below(self.live);
                    core::ptr::swap(self.slot(self.row, victim), last);
                }
                A::free((*last).address as *mut u8, (*last).size);
            }
            self.live -= 1;
        }
    }

    /// Checks every block in a row of this team. Its owner must be waiting at a barrier, or gone.
    #[inline(always)]
    pub fn check(&mut self, row_in_team: u32) {
        let (row, mut slot) = (row_in_launch(row_in_team), 0);
        while let Some(block) = self.block(row, slot) {
            // SAFETY: the owner has published the block, and does not touch it until the next barrier.
            self.tally.damaged +=
                u32::from(block.address != 0 && !unsafe { stamp::is_intact(&block) });
            self.tally.checked += 1;
            slot += 1;
        }
    }

    /// Frees what is left, unless the plan is to leak it, and hands the tally to the host.
    #[inline(always)]
    pub fn finish(mut self) {
        if self.plan().release != release::LEAK {
            self.free_down_to(0);
        }
        // SAFETY: the host makes a tally for every row.
        unsafe { *(self.args.tallies as *mut Tally).add(self.row as usize) = self.tally };
    }
}
