//! What the host and the kernels say to each other. Both compile this file.
//!
//! Every thread owns a row of the block table and a tally. A team has one row more than it has
//! threads, for a main thread that works before and beside the others:
//!
//! ```text
//!           slot 0   slot 1   ..   slot depth-1
//! team 0    thread 0's blocks, up to the first that is `Block::NONE`
//!           ..
//!           thread n-1's
//!           the main thread's
//! team 1    ..
//! ```

/// The one argument of every test kernel points at this. Addresses are the device's.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(target_os = "linux", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Args {
    pub blocks: u64,
    pub tallies: u64,
    pub plan: Plan,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(target_os = "linux", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Plan {
    /// Slots in a row.
    pub depth: u32,
    /// One of the constants in [`release`].
    pub release: u32,
    /// Makes the stamps, and the random choices of the `churn` kernels, differ between launches.
    pub seed: u32,
    /// The rest is for the `churn` kernels.
    pub rounds: u32,
    /// A size is below 2 to the power of `size_bits`, or once in `large_every`, of `large_bits`.
    pub size_bits: u32,
    pub large_bits: u32,
    pub large_every: u32,
    /// This many neighbouring threads make the same choices. With 1, every lane goes its own way.
    pub threads_in_step: u32,
}

/// The order in which a thread frees its blocks.
pub mod release {
    pub const NEWEST_FIRST: u32 = 0;
    pub const RANDOM: u32 = 1;
    /// As `RANDOM`, but what is live at the end is never freed.
    pub const LEAK: u32 = 2;
}

/// The host sets `size` for the `hold` kernels. The thread that allocates fills in the rest.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(target_os = "linux", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Block {
    pub address: u64,
    pub size: u64,
    pub stamp: u32,
    pub in_shared: u32,
}

impl Block {
    pub const NONE: Self = Self::of(u64::MAX);

    pub const fn of(size: u64) -> Self {
        Self {
            address: 0,
            size,
            stamp: 0,
            in_shared: 0,
        }
    }

    pub const fn is_none(&self) -> bool {
        self.size == Self::NONE.size
    }
}

/// What one thread did and saw.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(target_os = "linux", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Tally {
    pub allocated: u32,
    pub in_shared: u32,
    /// Other threads' blocks that it checked, and how many of those had lost a stamp.
    pub checked: u32,
    pub damaged: u32,
    /// Its own blocks that were null or not aligned as promised.
    pub null: u32,
    pub misaligned: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(target_os = "linux", derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct HeapState {
    pub in_use: u64,
    pub capacity: u64,
}

/// A small seeded generator, for the host's scripts and the kernels' choices alike.
pub struct Random(u32);

impl Random {
    pub fn new(seed: u32, stream: u32) -> Self {
        let mixed = (seed.wrapping_mul(0x9e37_79b9) ^ stream).wrapping_mul(0x85eb_ca6b);
        Self(mixed ^ mixed >> 15)
    }

    /// A number below `bound`, from the high bits of a linear congruential step.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((u64::from(self.0) * u64::from(bound)) >> 32) as u32
    }

    /// A size below 2 to the power of `bits`. Each magnitude is as likely as another, and many sizes
    /// are multiples of 32, 64 or 128, for which more alignment is promised.
    pub fn size(&mut self, bits: u32) -> u64 {
        let magnitude = self.below(bits + 1);
        let round_to = self.below(magnitude.clamp(1, 8));
        u64::from(self.below(1 << magnitude) >> round_to << round_to)
    }
}
