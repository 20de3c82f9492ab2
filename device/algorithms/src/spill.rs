//! One thread's stack in global memory: a chain of segments, newest first.
//!
//! ```text
//! floor - PAGE   floor        top          end
//!     | Segment   |   room     |  blocks    |
//! ```
//!
//! Pushing and popping on the newest segment mostly touch only [`Spill`]. That segment
//! stays when it empties, so a loop never goes back to the heap. Older ones go back as they empty
//! and leave their size as credit for the next, so after a pass or two a loop that once crossed
//! segments runs in a single one.

use crate::pages::PAGE;
use crate::stack::{Hole, Size, Stack};
use core::ptr::null_mut;

/// The room of a thread's first segment: 512 bytes, and the padding between them.
pub const FIRST_ROOM: usize = 768;
/// The most room that a thread keeps without using it.
pub const KEPT_ROOM: usize = 128 << 10;

/// Where segments come from, in multiples of [`PAGE`].
pub trait Source {
    fn claim(&self, bytes: usize) -> Option<*mut u8>;

    /// # Safety
    /// The pages are all or part of a claim, and no longer in use.
    unsafe fn release(&self, start: *mut u8, bytes: usize);
}

/// The newest segment's `top` and `floor`. All zeros is an empty stack with no segment.
#[repr(C, align(16))]
pub struct Spill {
    top: *mut u8,
    floor: *mut u8,
}

struct Segment {
    /// In the newest segment, `top` is current only between `enter` and `leave`.
    stack: Stack,
    end: *mut u8,
    older: *mut Segment,
    /// The room of this segment and those before it, when it was opened.
    depth: usize,
    /// The largest block that it or an older segment was opened for.
    largest: usize,
    /// Room given back since it was opened.
    credit: usize,
}

impl Spill {
    pub const EMPTY: Self = Self {
        top: null_mut(),
        floor: null_mut(),
    };

    /// Takes a block if the newest segment has room.
    #[inline(always)]
    pub fn try_push(&mut self, size: Size) -> Option<*mut u8> {
        // No address has its top bit set, so one that wraps below null compares as negative.
        let bytes = isize::try_from(size.bytes()).ok()?;
        let padding = size.padding_below(self.top.addr());
        if (self.top.wrapping_offset(-bytes).addr() as isize) < self.floor.addr() as isize {
            return None;
        }
        // The floor is aligned for any size, so a block that fits also fits after its padding.
        if padding != 0 {
            self.top = self.top.wrapping_sub(padding);
            // SAFETY: there is room, so there is a segment, and the padding is part of it.
            unsafe { Hole::dig(self.top, padding, &raw mut (*self.header()).stack.holes) };
        }
        self.top = self.top.wrapping_sub(size.bytes());
        Some(self.top)
    }

    /// Frees `block` if nothing but one hole, such as padding, lies below it.
    #[inline(always)]
    pub fn try_pop(&mut self, block: *mut u8, size: Size) -> bool {
        // SAFETY: a stack with a floor has a segment.
        let on_top = block == self.top
            || (!self.floor.is_null()
                && unsafe {
                    Hole::fill(
                        self.top,
                        block.addr(),
                        &raw mut (*self.header()).stack.holes,
                    )
                });
        if on_top {
            self.top = block.wrapping_add(size.bytes());
        }
        on_top
    }

    /// Takes a block. `None` only if `source` has no run of that size.
    ///
    /// # Safety
    /// `source` is the same in every call.
    #[inline(always)]
    pub unsafe fn push(&mut self, size: Size, source: &impl Source) -> Option<*mut u8> {
        // SAFETY: the chain holds only live segments, which only this thread touches.
        unsafe {
            let mut newest = self.enter();
            let mut block = newest.as_mut().and_then(|segment| segment.stack.push(size));
            if block.is_none() {
                let needed = size.bytes().checked_next_multiple_of(PAGE);
                block = needed.and_then(|needed| push_anew(&mut newest, needed, size, source));
            }
            self.leave(newest);
            block
        }
    }

    /// Frees a block. Returns false, and does nothing, if it is not this thread's.
    ///
    /// # Safety
    /// As for [`Self::push`], and the block is live, with this size.
    #[inline(always)]
    pub unsafe fn pop(&mut self, block: *mut u8, size: Size, source: &impl Source) -> bool {
        // SAFETY: as in `push`.
        unsafe {
            let newest = self.enter();
            let (mut newer, mut owner) = (null_mut::<Segment>(), newest);
            while !owner.is_null() && !((*owner).stack.floor..(*owner).end).contains(&block) {
                (newer, owner) = (owner, (*owner).older);
            }
            if owner.is_null() {
                return false;
            }
            (*owner).stack.pop(block, size);
            let mut newest = newest;
            if !newer.is_null() && (*owner).is_empty() {
                (*newer).older = (*owner).older;
                let room = close(owner, source);
                if room <= KEPT_ROOM {
                    (*newest).credit += room;
                    if (*newest).is_empty() {
                        (*newest).credit += (*newest).room();
                        newest = trim(newest, source);
                    }
                }
            }
            self.leave(newest);
            true
        }
    }

    /// The start and size of each segment. Each may be released as soon as it is named, with
    /// whatever is live in it, if the stack is not used again.
    ///
    /// # Safety
    /// As for [`Self::push`].
    #[inline(always)]
    pub unsafe fn segments(&self) -> impl Iterator<Item = (*mut u8, usize)> {
        let mut next = self.newest();
        core::iter::from_fn(move || {
            // SAFETY: as in `push`; the link is read before its segment goes.
            let segment = unsafe { next.as_ref()? };
            let start = core::mem::replace(&mut next, segment.older);
            Some((start.cast(), segment.end.addr() - start.addr()))
        })
    }

    #[inline(always)]
    fn header(&self) -> *mut Segment {
        self.floor.wrapping_sub(PAGE).cast()
    }

    #[inline(always)]
    fn newest(&self) -> *mut Segment {
        if self.floor.is_null() {
            null_mut()
        } else {
            self.header()
        }
    }

    #[inline(always)]
    unsafe fn enter(&self) -> *mut Segment {
        let newest = self.newest();
        // SAFETY: a header lies one page below every floor.
        if let Some(segment) = unsafe { newest.as_mut() } {
            segment.stack.top = self.top;
        }
        newest
    }

    #[inline(always)]
    unsafe fn leave(&mut self, newest: *mut Segment) {
        // SAFETY: `newest` is null or live.
        *self = match unsafe { newest.as_ref() } {
            Some(Segment { stack, .. }) => Self {
                top: stack.top,
                floor: stack.floor,
            },
            None => Self::EMPTY,
        };
    }
}

impl Segment {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.stack.top == self.end
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.end.addr() - self.stack.floor.addr()
    }
}

/// Retires the newest segment, which is too small, and pushes onto a new one.
#[inline(always)]
unsafe fn push_anew(
    newest: &mut *mut Segment,
    needed: usize,
    size: Size,
    source: &impl Source,
) -> Option<*mut u8> {
    // SAFETY: `newest` is null or live at every step.
    unsafe {
        let mut wanted = FIRST_ROOM;
        if let Some(segment) = newest.as_mut() {
            // Room left over goes back to the heap in pieces too small to use. So a segment grows
            // only for a run of equal blocks, as in recursion, or if it dwarfs them all.
            let growth = (segment.depth / 2).min(2048).max(segment.depth / 8);
            let fills =
                segment.largest == size.bytes() || segment.largest.max(size.bytes()) <= growth / 4;
            let growth = if fills { growth } else { 2 * PAGE };
            wanted = growth
                .max(core::mem::take(&mut segment.credit))
                .min(KEPT_ROOM);
            if segment.is_empty() {
                wanted = wanted.max(segment.room());
                let older = segment.older;
                close(segment, source);
                *newest = older;
            } else {
                *newest = trim(segment, source);
            }
        }
        // A block too large to keep gets an empty segment above it. Its own is then an older one,
        // and goes back with it. The page for that is claimed now, so that it cannot be lacking.
        let cover = if needed > KEPT_ROOM { PAGE } else { 0 };
        let mut room = wanted.next_multiple_of(PAGE).max(needed);
        let start = loop {
            match source.claim(room.checked_add(PAGE + cover)?) {
                Some(start) => break start,
                None if room > needed => room = needed,
                None => return None,
            }
        };
        *newest = open(start.add(cover), room, size, *newest);
        let block = (**newest).stack.push(size);
        if cover != 0 {
            *newest = open(start, 0, size, *newest);
        }
        block
    }
}

#[inline(always)]
unsafe fn open(start: *mut u8, room: usize, block: Size, older: *mut Segment) -> *mut Segment {
    let segment = start.cast::<Segment>();
    // SAFETY: the caller owns a page and `room` bytes from `start`.
    unsafe {
        let (floor, end) = (start.add(PAGE), start.add(PAGE + room));
        let depth = older.as_ref().map_or(0, |older| older.depth) + room.min(KEPT_ROOM);
        let largest = older
            .as_ref()
            .map_or(0, |older| older.largest)
            .max(block.bytes());
        let stack = Stack {
            floor,
            top: end,
            holes: null_mut(),
        };
        segment.write(Segment {
            stack,
            end,
            older,
            depth,
            largest,
            credit: 0,
        });
    }
    segment
}

/// Gives back the whole pages of a segment's room, moving its header up.
#[inline(never)]
unsafe fn trim(segment: *mut Segment, source: &impl Source) -> *mut Segment {
    // SAFETY: the header moves by whole pages, into room that holds no block.
    unsafe {
        let mut header = segment.read();
        let spare = (header.stack.top.addr() - header.stack.floor.addr()) / PAGE * PAGE;
        if spare == 0 {
            return segment;
        }
        header.stack.floor = header.stack.floor.add(spare);
        let moved = segment.byte_add(spare);
        moved.write(header);
        source.release(segment.cast(), spare);
        moved
    }
}

/// Gives a segment back, and returns the room it had.
#[inline(always)]
unsafe fn close(segment: *mut Segment, source: &impl Source) -> usize {
    // SAFETY: the segment is live until the release.
    unsafe {
        let room = (*segment).room();
        source.release(segment.cast(), PAGE + room);
        room
    }
}
