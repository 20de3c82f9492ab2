//! The `copyprivate` clause.
//!
//! The compiler gives a list of the variables' addresses and a function that assigns one list's
//! variables to another's. The plugin globalizes the variables, so the other threads assign
//! straight from the source's, whatever their sizes and types. One that is still on the private
//! stack, which other threads cannot read, is [`staged`].

use crate::memory::heap::{self, Heap};
use crate::memory::{self, Size};
use crate::team::Team;
use algorithms::pages::PAGE;
use algorithms::spill::Source;
use gpu::Shared;
use gpu::atomic::Mutex;

/// The largest private stack on either vendor, and so more than any variable there.
const MAX_PRIVATE: usize = 512 << 10;
/// How much of each copy starts as zeros, for a C++ assignment that looks at its target.
const ZEROED: usize = 256;

pub type List = *mut *mut u8;
pub type Assign = unsafe extern "C" fn(List, List);

gpu::variables! {
    /// The source's list, or null if it needs staging.
    // SAFETY: the source writes it, and the team reads it between the next two barriers.
    unsafe shared copyprivate_list: Shared<List>;
    // SAFETY: likewise.
    unsafe shared copyprivate_staged: Shared<List>;
    global copyprivate_turn: Mutex;
}

/// Called by the whole team: assigns the `count` variables of the source's `list` to everyone's.
///
/// # Safety
/// All arguments are the compiler's.
#[inline(always)]
pub unsafe fn broadcast(list: List, count: usize, assign: impl Fn(List, List), is_source: bool) {
    let team = Team::current();
    if team.size() == 1 {
        return;
    }
    let size = Size(count * size_of::<*mut u8>());
    // SAFETY: the caller's promise, and the barriers separate the writer from the readers.
    unsafe {
        if is_source {
            let is_readable = (0..count).all(|index| !gpu::is_private(*list.add(index)));
            let shared = is_readable.then(|| {
                let shared: List = memory::allocate(size).cast();
                (0..count).for_each(|index| *shared.add(index) = *list.add(index));
                shared
            });
            copyprivate_list().set(shared.unwrap_or_default());
        }
        team.barrier();
        let shared = copyprivate_list().get();
        let from = match shared.is_null() {
            true => staged(team, list, count, &assign, is_source),
            false => shared,
        };
        if !is_source {
            assign(list, from);
        }
        team.barrier();
        if is_source && shared.is_null() {
            Heap.release(from.cast(), staged_bytes(count));
            copyprivate_turn().unlock();
        } else if is_source {
            memory::free(shared.cast(), size);
        }
    }
}

#[inline(always)]
fn staged_bytes(count: usize) -> usize {
    (count * size_of::<*mut u8>()).next_multiple_of(PAGE) + count * MAX_PRIVATE
}

/// Returns a list in which each private variable is replaced by a copy on the heap.
///
/// Their sizes are not given, so each gets as much as a private stack can hold. That is too much
/// for all teams at once, so they take turns.
///
/// # Safety
/// As for [`broadcast`].
#[inline(always)]
unsafe fn staged(
    team: Team,
    list: List,
    count: usize,
    assign: impl Fn(List, List),
    is_source: bool,
) -> List {
    if is_source {
        while !copyprivate_turn().try_lock() {
            gpu::sleep();
        }
        let bytes = staged_bytes(count);
        let start = Heap.claim(bytes).unwrap_or_else(|| heap::exhausted(bytes));
        let copies: List = start.cast();
        // SAFETY: as in `broadcast`, and the claim holds the list and the copies.
        unsafe {
            for index in 0..count {
                // Any other is assigned to itself.
                let mut place = *list.add(index);
                if gpu::is_private(place) {
                    place = start.add(bytes - (index + 1) * MAX_PRIVATE);
                    place.write_bytes(0, ZEROED);
                }
                copies.add(index).write(place);
            }
            assign(copies, list);
        }
        copyprivate_staged().set(copies);
    }
    team.barrier();
    copyprivate_staged().get()
}
