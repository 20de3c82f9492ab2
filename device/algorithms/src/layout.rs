//! How a team divides its shared stack, once it knows its size.
//!
//! ```text
//! 0         4n        6n                          bytes - n * slice       bytes
//! | cursors | holes    | the leader's extra room   | thread 0 | 1 | … | n-1 |
//! ```
//!
//! Every thread has a cursor, a list of holes, and an equal slice. The leader, a generic-mode main
//! thread or else thread 0, swaps places with thread 0 and so adjoins all the room left over.

use crate::stack::GRANULE;

/// A thread's cursor and the head of its list of holes.
pub const STATE_BYTES: u32 = 6;
/// What a generic-mode main thread keeps, if the stack has that much.
const MAIN_BYTES: u32 = 2048;
/// What the leader of other teams keeps for team-wide blocks, if that leaves everyone a slice.
const TEAM_BYTES: u32 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    bytes: u32,
    /// Where the threads' state ends.
    floor: u32,
    threads: u32,
    leader: u32,
    slice: u32,
}

impl Layout {
    /// Divides `bytes`, a multiple of [`GRANULE`], among `threads`.
    /// `None` if not even their state fits.
    #[inline(always)]
    pub fn new(bytes: u32, threads: u32, leader: u32, leader_is_main: bool) -> Option<Self> {
        const UNIT: u32 = GRANULE as u32;
        let floor = (threads * STATE_BYTES).next_multiple_of(UNIT);
        let room = bytes.checked_sub(floor)?;
        let others = threads.max(2) - 1;
        let kept = match leader_is_main {
            true => MAIN_BYTES,
            false if room >= TEAM_BYTES + others * UNIT => TEAM_BYTES,
            false => UNIT,
        };
        let mut slice = room.saturating_sub(kept).checked_div(others)? / UNIT * UNIT;
        // Whole multiples of 32 keep the commonest over-aligned sizes free of padding.
        if slice > 2 * UNIT {
            slice &= !UNIT;
        }
        Some(Self {
            bytes,
            floor,
            threads,
            leader,
            slice,
        })
    }

    /// The offsets at which `thread`'s part starts and ends.
    #[inline(always)]
    pub fn part(&self, thread: u32) -> (u32, u32) {
        let place = if thread == 0 { self.leader } else { thread };
        let place = if thread == self.leader { 0 } else { place };
        let end = self.bytes - (self.threads - 1 - place) * self.slice;
        (
            if place == 0 {
                self.floor
            } else {
                end - self.slice
            },
            end,
        )
    }
}
