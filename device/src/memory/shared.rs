//! The first tier: a stack per thread in the team's shared memory. See `algorithms::layout`.
//!
//! A thread's whole fast path is one word, its cursor:
//!
//! ```text
//! 31            16 15          4 3    1  0
//! |     room      |     top     |  0   | untidy |      both in bytes, top from the stack's start
//! ```
//!
//! `untidy` is set while a block freed out of order is still a hole. It makes `top` match no block,
//! so frees take the slow path, which absorbs holes. A cursor of 0 is not set up yet.

use super::Size;
use super::once::{once, zero_together};
use crate::launch;
use algorithms::layout::{Layout, Team};
use algorithms::stack::Stack;
use core::ptr::null_mut;
use gpu::Shared;
use gpu::atomic::{Atomic, Block, Device};

/// The gate's values in a regular kernel. They are wiped when it ends, so that a bare kernel cannot
/// find them in its garbage.
const ARMED: u64 = 0x7465_616d_7374_6b00;
const OPENING: u64 = ARMED + 1;
const OPEN: u64 = ARMED + 2;

const UNTIDY: u32 = 1;
const TOP: u32 = 0xfff0;
/// Adding this for each byte moves `room` and `top` together.
const BOTH: u32 = 0x1_0001;

#[repr(align(128))]
struct Start(#[expect(dead_code, reason = "only its address is used")] u8);

gpu::variables! {
    linked_shared stack: Shared<Start>;
    /// A multiple of 16, from 16 to 65,520.
    pub linked_constant stack_bytes: u32;
    shared stack_gate: Atomic<u64, Block>;
    /// The leader and its wish. Written while the gate opens.
    shared stack_leader: Shared<(u16, u16)>;
    /// Tells this loading of the image from earlier ones, whose launch ids it repeats.
    global image_nonce: Atomic<u64, Device>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Regular,
    Bare,
    /// A bare kernel with blocks of two or three dimensions. It has no shared stack.
    BareGrid,
}

pub enum Attempt {
    Pushed(*mut u8),
    /// The gate is open, and the block does not fit.
    Full,
    Undecided,
}

#[inline(always)]
pub fn arm() {
    stack_gate().reset(ARMED);
}

#[inline(always)]
pub fn disarm() {
    stack_gate().store(0);
}

/// True in a regular kernel, once any of the team's threads has allocated.
#[inline(always)]
pub fn is_open() -> bool {
    stack_gate().load_garbage() == OPEN
}

#[inline(always)]
pub fn try_push(size: Size) -> Attempt {
    let cursor = cursor(gpu::thread_id());
    if !is_open() {
        return Attempt::Undecided;
    }
    let word = cursor.get();
    if size.bytes() > TOP as usize || word < (size.bytes() as u32) << 16 {
        Attempt::Full
    } else if size.padding_below(word as usize) != 0 {
        Attempt::Undecided
    } else {
        let word = word.wrapping_sub(size.bytes() as u32 * BOTH);
        cursor.set(word);
        Attempt::Pushed(at(word & TOP))
    }
}

/// Needs no gate: whoever has a block to free has been through it.
#[inline(always)]
pub fn try_pop(block: *mut u8, size: Size) -> bool {
    if size.bytes() > TOP as usize {
        return false;
    }
    let word = cursor(gpu::thread_id()).get();
    let on_top = block == at(word & (TOP | UNTIDY));
    if on_top {
        cursor(gpu::thread_id()).set(word.wrapping_add(size.bytes() as u32 * BOTH));
    }
    on_top
}

/// Makes sure that the team's cursors are no longer garbage, and that it has run `prepare`.
#[inline(always)]
pub fn open(first: Size, prepare: impl Fn()) -> Kernel {
    // A bare kernel reads garbage here, on purpose.
    gpu::escape(stack_gate());
    let (kernel, opening, open) = match stack_gate().load_garbage() {
        OPEN => return Kernel::Regular,
        ARMED | OPENING => (Kernel::Regular, OPENING, OPEN),
        _ if gpu::axis::block_size(1) * gpu::axis::block_size(2) > 1 => {
            prepare();
            return Kernel::BareGrid;
        }
        _ => {
            let signature = launch::block_identity() ^ nonce();
            (Kernel::Bare, !signature, signature)
        }
    };
    once(
        stack_gate(),
        opening,
        |gate| gate == open,
        |lanes| {
            if lanes.is_leader() {
                let leader = match kernel {
                    Kernel::Regular if launch::is_spmd() => 0,
                    Kernel::Regular => launch::main_thread(),
                    // Where a bare kernel has a main thread, it allocates first.
                    _ => gpu::thread_id(),
                };
                // A leader that allocates by itself is probably doing so for the team.
                let alone = lanes.count() == 1 && [0, leader].contains(&gpu::thread_id());
                let wish = u16::try_from(first.bytes().saturating_add(first.align()))
                    .ok()
                    .filter(|_| alone);
                stack_leader().set((leader as u16, wish.unwrap_or(0)));
                prepare();
            }
            // SAFETY: no thread passes the gate until this is done.
            unsafe { zero_together(lanes, at(0), (4 * threads(kernel)).min(*stack_bytes())) };
            open
        },
    );
    kernel
}

/// Takes a block from `thread`'s part, if it fits. Follows [`open`].
#[inline(always)]
pub fn push(thread: u32, kernel: Kernel, size: Size) -> Option<*mut u8> {
    if kernel == Kernel::BareGrid {
        return None;
    }
    let threads = threads(kernel);
    if cursor(thread).get() == 0 {
        let (floor, end) = part(thread, kernel)?;
        cursor(thread).set((end - floor) << 16 | end);
        holes(thread, threads).set(0);
    }
    with_stack(thread, threads, |stack| {
        // SAFETY: the cursor and the holes describe `thread`'s part.
        (unsafe { stack.push(size) }, false)
    })
}

/// Frees a block. Returns false if it is not on `thread`'s stack.
///
/// # Safety
/// If it is, it is live, with this size.
#[inline(never)]
pub unsafe fn pop(thread: u32, block: *mut u8, size: Size) -> bool {
    let kernel = if is_open() {
        Kernel::Regular
    } else {
        Kernel::Bare
    };
    let threads = threads(kernel);
    cursor(thread).get() != 0
        && with_stack(thread, threads, |stack| {
            // Finding the end of the part is slow, and only a block freed out of order needs it.
            let in_order = block == stack.top || stack.top == stack.holes.cast();
            let ours = block >= stack.top
                && (in_order || part(thread, kernel).is_some_and(|(_, end)| block < at(end)));
            if ours {
                // SAFETY: the caller's promise.
                unsafe { stack.pop(block, size) };
            }
            (ours, stack.top < block)
        })
}

/// The offsets at which `thread`'s part starts and ends, if it has one.
#[inline(always)]
fn part(thread: u32, kernel: Kernel) -> Option<(u32, u32)> {
    let (leader, wish) = stack_leader().get();
    let (leader, wish) = (leader.into(), wish.into());
    let leader_is_main = match kernel {
        Kernel::Regular => !launch::is_spmd(),
        _ => leader != 0 && leader == launch::main_thread(),
    };
    let team = Team {
        threads: threads(kernel),
        leader,
        leader_is_main,
        wish,
    };
    Some(Layout::new(*stack_bytes(), team)?.part(thread))
}

/// Unpacks `thread`'s stack for `work`, which also says whether it left it untidy.
#[inline(always)]
fn with_stack<T>(thread: u32, threads: u32, work: impl FnOnce(&mut Stack) -> (T, bool)) -> T {
    let (word, first_hole) = (cursor(thread).get(), holes(thread, threads).get());
    let floor = (word & TOP) - (word >> 16);
    let first_hole = if first_hole == 0 {
        null_mut()
    } else {
        at(first_hole.into()).cast()
    };
    let mut stack = Stack {
        floor: at(floor),
        top: at(word & TOP),
        holes: first_hole,
    };
    let (result, untidy) = work(&mut stack);

    let offset = |address: usize| (address - at(0).addr()) as u32;
    let top = offset(stack.top.addr());
    let (first_hole, untidy) = match stack.holes.is_null() {
        true => (0, 0),
        false => (
            offset(stack.holes.addr()),
            word & UNTIDY | u32::from(untidy),
        ),
    };
    cursor(thread).set((top - floor) << 16 | top | untidy);
    holes(thread, threads).set(first_hole as u16);
    result
}

/// The thread with the largest part. Follows [`open`].
#[inline(always)]
pub fn leader() -> u32 {
    stack_leader().get().0.into()
}

#[inline(always)]
pub fn contains(address: *const u8) -> bool {
    address.addr().wrapping_sub(at(0).addr()) < *stack_bytes() as usize
}

#[inline(always)]
fn threads(kernel: Kernel) -> u32 {
    if kernel == Kernel::Regular {
        launch::thread_slots()
    } else {
        gpu::block_size()
    }
}

#[inline(always)]
fn at(offset: u32) -> *mut u8 {
    stack().as_ptr().cast::<u8>().wrapping_add(offset as usize)
}

/// Where the stack is too small for everyone's state, all cursors stay 0 and may as well be shared.
#[inline(always)]
fn cursor(thread: u32) -> &'static Shared<u32> {
    let cursors = *stack_bytes() / 4;
    let index = if cursors >= gpu::MAX_BLOCK_SIZE {
        thread
    } else {
        thread.min(cursors - 1)
    };
    // SAFETY: the index is within the stack.
    unsafe { gpu::element(at(0).cast(), index) }
}

/// The offset of `thread`'s lowest hole, or 0. Exists if its cursor is not 0.
#[inline(always)]
fn holes(thread: u32, threads: u32) -> &'static Shared<u16> {
    // SAFETY: `Layout` leaves room for these after the cursors.
    unsafe { &*at(4 * threads + 2 * thread).cast() }
}

#[inline(always)]
fn nonce() -> u64 {
    match image_nonce().load() {
        0 => {
            let fresh = gpu::clock() | 1;
            match image_nonce().compare_and_swap(0, fresh) {
                0 => fresh,
                first => first,
            }
        }
        nonce => nonce,
    }
}
