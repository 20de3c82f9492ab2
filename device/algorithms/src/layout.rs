//! How a team divides its shared stack, once it knows its size and its first request.
//!
//! ```text
//! | cursors | thread 0 | 1 | 2 | 3 |gap| 4 | 5 | … |      pool      | leader | holes |
//! ```
//!
//! If every thread can have what the first one asks for, all are dealt equal slices at once. If
//! not, the room stays in the pool, where warps take slices as they come to need them.
//!
//! A team has a leader if one thread allocates for the rest: a generic-mode main thread, or a
//! thread that makes the first request alone. All sizes here are in granules.

use crate::slice::{Cursor, Need};
use crate::stack::{GRANULE, MAX_ALIGN};

const KIB: u32 = 1024 / GRANULE as u32;
const MOST_ALIGNED: u32 = (MAX_ALIGN / GRANULE) as u32;
/// What a generic-mode main thread keeps before any worker gets a slice.
const MAIN_ROOM: u32 = 2 * KIB;
/// What is left over for later needs of the whole team, if everyone can still have a slice.
pub const TEAM_ROOM: u32 = KIB;
/// How many threads' cursors fill a granule.
pub const GROUP: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leader {
    None,
    Main,
    FirstToAsk,
}

#[derive(Clone, Copy, Debug)]
pub struct Team {
    pub threads: u32,
    pub leader: Leader,
    /// The first request, and how many threads make it together.
    pub first: Need,
    pub askers: u32,
}

/// The granules `floor..ceiling`, which nobody has yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pool(pub u32);

impl Pool {
    #[inline(always)]
    fn new(floor: u32, ceiling: u32) -> Self {
        Self(ceiling << 16 | floor)
    }

    #[inline(always)]
    pub fn room(self) -> u32 {
        self.ceiling() - (self.0 & 0xffff)
    }

    /// Where the part that was taken last starts.
    #[inline(always)]
    pub fn ceiling(self) -> u32 {
        self.0 >> 16
    }

    /// What is left when `need` has been taken, if it can be.
    #[inline(always)]
    pub fn without(self, need: Need) -> Option<Self> {
        let taken = need.length + (self.ceiling().wrapping_sub(need.length) & (need.align - 1));
        (taken <= self.room()).then(|| Self(self.0 - (taken << 16)))
    }
}

/// The default is a stack too small for even the cursors, in which nobody gets anything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// Thread 0's.
    first: Cursor,
    pub slice: u32,
    /// From one group's first slice to the next group's.
    pitch: u32,
    pub pool: Pool,
    /// The leader has this in place of its slice.
    pub leader: Cursor,
}

/// Where the bitmap of holes starts, in a stack of this size.
#[inline(always)]
pub fn holes_start(stack: u32) -> u32 {
    stack - stack.div_ceil(8 * GRANULE as u32)
}

impl Layout {
    #[inline(always)]
    pub fn new(stack: u32, team: Team) -> Self {
        let groups = team.threads.div_ceil(GROUP);
        let (floor, ceiling) = (
            (groups + MOST_ALIGNED - 1) & !(MOST_ALIGNED - 1),
            holes_start(stack),
        );
        let Some(room) = ceiling.checked_sub(floor).filter(|_| groups != 0) else {
            return Self::default();
        };
        let (slice, pitch, kept) = match team.leader {
            Leader::None => among_equals(room, groups, team),
            _ => beside_leader(room, groups, team),
        };
        Self {
            first: Cursor::new(floor, slice),
            slice,
            pitch,
            pool: Pool::new(floor + groups * pitch, ceiling - kept),
            leader: Cursor::new(ceiling - kept, kept),
        }
    }

    /// The cursor of a group's first thread. Each of the others' is [`Self::slice`] greater.
    #[inline(always)]
    pub fn cursor(&self, group: u32) -> Cursor {
        Cursor(self.first.0 + group * self.pitch)
    }
}

/// The slice, the pitch and the leader's room, as in the next function.
#[inline(always)]
fn among_equals(room: u32, groups: u32, team: Team) -> (u32, u32, u32) {
    let Need { length, align } = team.first;
    let share = |kept| room.saturating_sub(kept).checked_div(groups).unwrap_or(0);
    let most = share(TEAM_ROOM);
    let slice = (most / GROUP) & !(align - 1);
    if length <= slice {
        // Blocks an even number of granules apart would use only some of the memory's banks.
        let gap = align & !slice & 1;
        return (slice, most.min(GROUP * slice + gap), 0);
    }
    // A request too large for the pool will spill, and the spill stacks' cursors take half a granule.
    let slice = match team.askers * length <= room {
        true => 0,
        false => share(TEAM_ROOM.max(groups * GROUP / 2)) / GROUP,
    };
    (slice, GROUP * slice, 0)
}

#[inline(always)]
fn beside_leader(room: u32, groups: u32, team: Team) -> (u32, u32, u32) {
    let others = if team.threads == 1 { 0 } else { groups * GROUP };
    // What the leader can have without taking anyone's last granule.
    let spare = room.checked_sub(others).unwrap_or(room);
    let mut kept = match team.leader {
        Leader::Main => MAIN_ROOM.max((room / 2).min(spare)),
        _ => TEAM_ROOM.min(spare),
    };
    let wish = team.first.length + team.first.align - 1;
    if team.askers == 1 && wish <= spare {
        kept = kept.max(wish);
    }
    let mut slice = room.saturating_sub(kept).checked_div(others).unwrap_or(0);
    // Whole multiples of 32 bytes keep the commonest over-aligned sizes free of padding.
    if slice > 2 {
        slice &= !1;
    }
    // What rounding leaves is the leader's, unless the others have only the pool to go to.
    if slice != 0 || others == 0 {
        kept = room - others * slice;
    }
    (slice, GROUP * slice, kept.min(room))
}

/// The deepest that a team's stacks get, in bytes, when each starts at a multiple of `align`.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub leader: u64,
    pub others: u64,
    pub align: u32,
}

impl Demand {
    /// The smallest stack, in bytes up to `limit`, in which such a team would not spill.
    #[inline(always)]
    pub fn least_stack(&self, threads: u32, leader: Leader, limit: u32) -> Option<u32> {
        let unit = GRANULE as u32;
        let fits = |depth: u64, room: u32| {
            depth == 0 || depth + u64::from(self.align - unit) <= (room * unit).into()
        };
        // The first request is not known. This one gets the smallest slices.
        let align = self.align / unit;
        let team = Team {
            threads,
            leader,
            first: Need {
                length: align,
                align,
            },
            askers: threads,
        };
        (1..=limit / MAX_ALIGN as u32)
            .map(|step| step * MAX_ALIGN as u32)
            .find(|&bytes| {
                let layout = Layout::new(bytes / unit, team);
                let leaders = match leader {
                    Leader::None => layout.slice,
                    _ => layout.leader.top() - layout.pool.ceiling(),
                };
                fits(self.leader, leaders) && fits(self.others, layout.slice)
            })
    }
}
