//! The first tier: a stack per thread in the team's shared memory. See `algorithms::slice` for a
//! thread's part, and `algorithms::layout` for the whole.
//!
//! Shared memory starts as garbage, and only a kernel that allocates should have the stack at all.
//! So the team's first allocation sets it up, and a gate says whether that has happened.

use super::Size;
use super::once::{self, once, share_out};
use crate::launch;
use algorithms::layout::{GROUP, Layout, Leader, Pool, Room, TEAM_ROOM, Team, holes_start};
use algorithms::slice::{Cursor, Holes, Need};
use algorithms::stack::GRANULE;
use core::num::NonZeroU32;
use gpu::atomic::{Atomic, Block, Device};
use gpu::{Lanes, Quad, Shared};

/// The gate's values in a regular kernel. They are wiped when it ends, so that a bare kernel cannot
/// find them in its garbage.
const ARMED: u64 = 0x7465_616d_7374_6b00;
const OPENING: u64 = ARMED + 1;
const OPEN: u64 = ARMED + 2;

const NOBODY: u32 = u32::MAX;

#[repr(align(128))]
struct Start(#[expect(dead_code, reason = "only its address is used")] u8);

gpu::variables! {
    linked_shared stack: Shared<Start>;
    /// A multiple of 16, from 16 to 64,512.
    pub linked_constant stack_bytes: u32;
    shared stack_gate: Atomic<u64, Block>;
    /// Tells this loading of the image from earlier ones, whose launch ids it repeats.
    global image_nonce: Atomic<u64, Device>;
    /// Its value is never used. The optimizer knows it only in a program with no team blocks.
    global team_blocks: Atomic<u32, Device>;
}

// Written while the gate opens.
gpu::variables! {
    /// A [`Pool`].
    shared stack_pool: Atomic<u32, Block>;
    shared stack_leader: Shared<u32>;
    /// For blocks of the whole team, if it has no leader.
    shared team_cursor: Shared<Cursor>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Regular,
    Bare,
    /// A bare kernel with blocks of two or three dimensions. It has no shared stack.
    BareGrid,
}

/// Whose slice a block is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Caller,
    /// Only for thread 0 of an outermost region.
    Team,
}

pub enum Attempt {
    Pushed(*mut u8),
    Full,
    NeedsPadding,
}

#[inline(always)]
pub fn arm() {
    stack_gate().reset(ARMED);
}

#[inline(always)]
pub fn disarm() {
    stack_gate().store(0);
}

#[inline(always)]
fn gate() -> u64 {
    stack_gate().load_garbage()
}

/// True in a regular kernel, once any of the team's threads has allocated.
#[inline(always)]
pub fn is_open() -> bool {
    gate() == OPEN
}

/// # Safety
/// The calling thread has seen that the stack [`is_open`].
#[inline(always)]
pub unsafe fn try_push(size: Size) -> Attempt {
    push_if_plain(cursor(gpu::thread_id()), Need::of(size))
}

#[inline(always)]
fn push_if_plain(own: &Shared<Cursor>, need: Need) -> Attempt {
    let cursor = own.get();
    if !cursor.has_room(need) {
        Attempt::Full
    } else if cursor.padding(need) != 0 {
        Attempt::NeedsPadding
    } else {
        let cursor = cursor.pushed(need.length);
        own.set(cursor);
        Attempt::Pushed(at(cursor.top()))
    }
}

/// Needs no gate: whoever has a block to free has been through it.
///
/// # Safety
/// The calling thread allocated `block`, with this size, in any tier, and nobody uses it any more.
#[inline(always)]
pub unsafe fn try_pop(block: *mut u8, size: Size) -> bool {
    let own = cursor(gpu::thread_id());
    let cursor = own.get();
    let on_top = block == at(cursor.tidy_top());
    if on_top {
        own.set(cursor.popped(Need::of(size).length));
    }
    on_top
}

/// Opens the stack in the usual case, or waits while another warp does: all warps of an SPMD kernel
/// come here at once, each with all its lanes. Returns false in any other case.
///
/// `prepare` gets the layout, and returns what it leaves of the pool.
#[inline(always)]
pub fn open_for_all(first: Size, prepare: impl FnOnce(Lanes, Layout) -> Pool) -> bool {
    let seen = gate();
    if seen == ARMED {
        let room = Room::new(granules(), launch::block_threads()).filter(|_| launch::is_spmd());
        let (Some(lanes), Some(room)) = (Lanes::whole_warp(), room) else {
            return false;
        };
        if once::begin(stack_gate(), lanes, ARMED, OPENING) {
            let mut layout = room.among_equals(leaders_need(lanes, first), lanes.count());
            layout.pool = keep_for_team(layout.pool);
            layout.pool = prepare(lanes, layout);
            deal(lanes, launch::block_threads(), layout, NOBODY);
            once::end(stack_gate(), lanes, OPEN);
            return true;
        }
    } else if seen != OPENING {
        return seen == OPEN;
    }
    while !is_open() {
        gpu::sleep();
    }
    true
}

/// Together: lanes may ask for different sizes, and must all come to the same layout.
#[inline(always)]
fn leaders_need(lanes: Lanes, size: Size) -> Need {
    Need::of(Size(lanes.of_leader(size.0.min(1 << 20) as u32) as usize))
}

/// Makes sure that the team's cursors are no longer garbage, and that it has run `prepare`.
#[inline(always)]
pub fn open(first: Size, prepare: impl Fn(Kernel)) -> Kernel {
    let seen = gate();
    let (kernel, open) = match seen {
        OPEN => return Kernel::Regular,
        ARMED | OPENING => (Kernel::Regular, OPEN),
        _ => match bare_signature() {
            0 => {
                prepare(Kernel::BareGrid);
                return Kernel::BareGrid;
            }
            signature => (Kernel::Bare, signature),
        },
    };
    let set_up = |lanes| {
        prepare(kernel);
        divide(lanes, kernel, first);
        open
    };
    once(stack_gate(), seen, open - 1, |gate| gate == open, set_up);
    kernel
}

/// What an open gate holds in this block of a bare kernel, or 0 if it gets no stack.
#[cold]
#[inline(never)]
fn bare_signature() -> u64 {
    // The gate is read as garbage, on purpose.
    gpu::escape(stack_gate());
    if gpu::axis::block_size(1) * gpu::axis::block_size(2) > 1 {
        return 0;
    }
    let nonce = match image_nonce().load() {
        0 => {
            let fresh = gpu::clock() | 1;
            match image_nonce().compare_and_swap(0, fresh) {
                0 => fresh,
                first => first,
            }
        }
        nonce => nonce,
    };
    (launch::block_identity() ^ nonce).max(2)
}

/// Together: gives every thread its cursor.
#[inline(always)]
fn divide(lanes: Lanes, kernel: Kernel, first: Size) {
    let (threads, leader, kind) = match kernel {
        Kernel::Regular if !launch::is_spmd() => {
            (launch::thread_slots(), launch::main_thread(), Leader::Main)
        }
        _ if lanes.count() > 1 => (gpu::block_size(), NOBODY, Leader::None),
        _ => match gpu::thread_id() {
            0 => (gpu::block_size(), 0, Leader::FirstToAsk),
            // Where a bare kernel has a main thread, it allocates first.
            main if kernel == Kernel::Bare && main == launch::main_thread() => {
                (gpu::block_size(), main, Leader::Main)
            }
            _ => (gpu::block_size(), NOBODY, Leader::None),
        },
    };
    let team = Team {
        threads,
        leader: kind,
        first: leaders_need(lanes, first),
        askers: lanes.count(),
    };
    let threads = NonZeroU32::new(threads).unwrap_or(NonZeroU32::MIN);
    let mut layout = Layout::new(granules(), team);
    if leader == NOBODY {
        layout.pool = keep_for_team(layout.pool);
    }
    deal(lanes, threads, layout, leader);
}

/// Sets room aside for blocks of the whole team, if the program has any. Returns the rest.
#[inline(always)]
fn keep_for_team(pool: Pool) -> Pool {
    let need = Need::of(Size(TEAM_ROOM as usize * GRANULE));
    let rest = (pool.without(need)).filter(|_| !gpu::is_constant(team_blocks().peek()));
    team_cursor().set(rest.map_or(Cursor::default(), |rest| {
        Cursor::new(rest.ceiling(), need.length)
    }));
    rest.unwrap_or(pool)
}

/// Called before any use of [`Owner::Team`].
#[inline(always)]
pub fn note_team_block() {
    team_blocks().poke(1);
}

/// Together: writes the layout, which is the same in every lane.
#[inline(always)]
fn deal(lanes: Lanes, threads: NonZeroU32, layout: Layout, leader: u32) {
    let groups = (threads.get() - 1) / GROUP + 1;
    share_out(lanes, groups.min(granules()), |group| {
        granule(group).set_series(layout.cursor(group).0, layout.slice);
    });
    let holes = holes_start(granules());
    share_out(lanes, granules() - holes, |index| {
        granule(holes + index).set_series(0, 0)
    });
    stack_pool().reset(layout.pool.0);
    stack_leader().set(leader);
    if leader != NOBODY {
        lanes.sync();
        cursor(leader).set(layout.leader);
    }
}

/// Takes a block from `owner`'s slice, if it fits. Follows [`open`], of a kernel that has a stack.
#[inline(always)]
pub fn push(owner: Owner, size: Size) -> Option<*mut u8> {
    let (own, need) = (cursor_of(owner), Need::of(size));
    if let Attempt::Pushed(block) = push_if_plain(own, need) {
        return Some(block);
    }
    // Lanes that took slices while their neighbours spilled would split the warp at every call.
    let pool = Pool(stack_pool().load());
    let may_take = Lanes::active().count() * need.length <= pool.room();
    (may_take || own.get().could_hold(need))
        .then(|| push_carefully(own, size, may_take))
        .filter(|block| !block.is_null())
}

/// Fills holes, pads, and swaps an empty slice for a larger one. Null if none of that helps.
#[inline(never)]
fn push_carefully(own: &Shared<Cursor>, size: Size, may_take: bool) -> *mut u8 {
    let (mut cursor, need) = (own.get(), Need::of(size));
    let mut pushed = cursor.push(need, holes());
    if !pushed && may_take && cursor.is_empty() {
        // Thread 0 alone is probably allocating for the team, and will go on to allocate more.
        let length = match gpu::thread_id() == 0 && Lanes::active().count() == 1 {
            true => Pool(stack_pool().load()).room().min(TEAM_ROOM) & !(need.align - 1),
            false => 0,
        }
        .max(need.length);
        let key = u64::from(length) << 32 | u64::from(need.align);
        let floor = Lanes::active().by_group(key, |group| {
            let whole = Need {
                length: length * group.count(),
                ..need
            };
            let start = group.elect(|| take_from_pool(whole).unwrap_or(0).into()) as u32;
            (start != 0).then_some(start + group.rank() * length)
        });
        if let Some(floor) = floor {
            (cursor, pushed) = (Cursor::new(floor, length).pushed(need.length), true);
        }
    }
    if cursor != own.get() {
        own.set(cursor);
    }
    match pushed {
        true => at(cursor.top()),
        false => core::ptr::null_mut(),
    }
}

/// The first of the granules taken, which is never 0.
#[inline(always)]
fn take_from_pool(need: Need) -> Option<u32> {
    let mut pool = Pool(stack_pool().load());
    loop {
        let rest = pool.without(need)?;
        match stack_pool().compare_and_swap(pool.0, rest.0) {
            found if found == pool.0 => return Some(rest.ceiling()),
            found => pool = Pool(found),
        }
    }
}

/// Room that the team keeps until it ends, aligned to 16, or null. Follows [`open`].
#[inline(always)]
pub fn take_for_good(bytes: u32) -> *mut u8 {
    take_from_pool(Need::plain(bytes)).map_or(core::ptr::null_mut(), at)
}

/// The same from a pool that nobody else sees yet. Also gives what is left of that.
#[inline(always)]
pub fn take_early(pool: Pool, bytes: u32) -> Option<(*mut u8, Pool)> {
    let rest = pool.without(Need::plain(bytes))?;
    Some((at(rest.ceiling()), rest))
}

/// Frees a block. Returns false if it is not in `owner`'s slice.
///
/// # Safety
/// If it is, it is live, with this size.
#[inline(always)]
pub unsafe fn pop(owner: Owner, block: *mut u8, size: Size) -> bool {
    let (own, start) = (cursor_of(owner), (block.addr() - at(0).addr()) / GRANULE);
    let mut cursor = own.get();
    let freed = cursor.pop(start as u32, Need::of(size), holes());
    own.set(cursor);
    freed
}

/// The thread with the largest slice, if one has. Follows [`open`].
#[inline(always)]
pub fn leader() -> Option<u32> {
    Some(stack_leader().get()).filter(|&leader| leader != NOBODY)
}

#[inline(always)]
pub fn contains(address: *const u8) -> bool {
    address.addr().wrapping_sub(at(0).addr()) < *stack_bytes() as usize
}

#[inline(always)]
fn granules() -> u32 {
    *stack_bytes() / GRANULE as u32
}

#[inline(always)]
fn granule(index: u32) -> &'static Shared<Quad> {
    // SAFETY: what is beyond the stack is only compared, never accessed.
    unsafe { gpu::element(stack().as_ptr().cast(), index) }
}

#[inline(always)]
fn at(index: u32) -> *mut u8 {
    granule(index).as_ptr().cast()
}

#[inline(always)]
fn holes() -> Holes<'static> {
    let words = granules().div_ceil(32) as usize;
    // SAFETY: `holes_start` leaves room for them.
    Holes(unsafe { core::slice::from_raw_parts(at(holes_start(granules())).cast(), words) })
}

#[inline(always)]
fn cursor_of(owner: Owner) -> &'static Shared<Cursor> {
    match owner {
        Owner::Caller => cursor(gpu::thread_id()),
        Owner::Team => leader().map_or(team_cursor(), cursor),
    }
}

/// Where the stack is too small for everyone's cursor, all stay 0 and may as well be shared.
#[inline(always)]
fn cursor(thread: u32) -> &'static Shared<Cursor> {
    let cursors = granules() * GROUP;
    let index = if cursors >= gpu::MAX_BLOCK_SIZE {
        thread
    } else {
        thread.min(cursors - 1)
    };
    // SAFETY: the index is within the stack.
    unsafe { gpu::element(stack().as_ptr().cast(), index) }
}
