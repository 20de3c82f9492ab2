//! How a team divides its shared stack, once it knows its size.
//!
//! ```text
//! 0         4n        6n                          bytes - n * slice       bytes
//! | cursors | holes    | the leader's extra room   | thread 0 | 1 | … | n-1 |
//! ```
//!
//! Every thread has a cursor, a list of holes, and an equal slice. The leader, a generic-mode main
//! thread or else thread 0, swaps places with thread 0 and so adjoins all the room left over.

use crate::stack::{GRANULE, MAX_ALIGN};

const UNIT: u32 = GRANULE as u32;
/// A thread's cursor and the head of its list of holes.
const STATE_BYTES: u32 = 6;
/// What a generic-mode main thread keeps before any worker gets a slice.
const MAIN_BYTES: u32 = 2048;
/// What the leader of other teams keeps for team-wide blocks, if that leaves everyone a slice.
const TEAM_BYTES: u32 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Team {
    pub threads: u32,
    pub leader: u32,
    pub leader_is_main: bool,
    /// Room that the leader is known to want. It gets it if everyone can still have a slice.
    pub wish: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    bytes: u32,
    /// Where the threads' state ends.
    floor: u32,
    team: Team,
    slice: u32,
}

impl Layout {
    /// Divides `bytes`, a multiple of [`GRANULE`]. `None` if not even the threads' state fits.
    #[inline(always)]
    pub fn new(bytes: u32, team: Team) -> Option<Self> {
        let floor = (team.threads * STATE_BYTES + UNIT - 1) & !(UNIT - 1);
        let room = bytes.checked_sub(floor)?;
        let others = team.threads.max(2) - 1;
        let spare = room.saturating_sub(others * UNIT);
        let mut kept = match team.leader_is_main {
            true => MAIN_BYTES.max((room / 2).min(spare)),
            false if spare >= TEAM_BYTES => TEAM_BYTES,
            false => UNIT,
        };
        if team.wish <= spare {
            kept = kept.max(team.wish);
        }
        let mut slice = room.saturating_sub(kept).checked_div(others)? & !(UNIT - 1);
        // Whole multiples of 32 keep the commonest over-aligned sizes free of padding.
        if slice > 2 * UNIT {
            slice &= !UNIT;
        }
        Some(Self {
            bytes,
            floor,
            team,
            slice,
        })
    }

    /// The offsets at which `thread`'s part starts and ends.
    #[inline(always)]
    pub fn part(&self, thread: u32) -> (u32, u32) {
        let place = if thread == 0 {
            self.team.leader
        } else {
            thread
        };
        let place = if thread == self.team.leader { 0 } else { place };
        let end = self.bytes - (self.team.threads - 1 - place) * self.slice;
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

/// The deepest that a team's stacks get, when each starts at a multiple of `align`.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub leader: u64,
    pub others: u64,
    pub align: u32,
}

impl Demand {
    /// The smallest stack, up to `limit`, in which `team` would not spill.
    #[inline(always)]
    pub fn least_stack(&self, team: Team, limit: u32) -> Option<u32> {
        (1..=limit / MAX_ALIGN as u32)
            .map(|step| step * MAX_ALIGN as u32)
            .find(|&bytes| {
                Layout::new(bytes, team).is_some_and(|layout| {
                    let padding = if layout.slice & (self.align - 1) == 0 {
                        0
                    } else {
                        self.align - UNIT
                    };
                    let fits = |depth: u64, room: u32| {
                        depth == 0 || depth + u64::from(padding) <= room.into()
                    };
                    let (floor, end) = layout.part(team.leader);
                    fits(self.leader, end - floor) && fits(self.others, layout.slice)
                })
            })
    }
}
