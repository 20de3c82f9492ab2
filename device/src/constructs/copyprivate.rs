//! The `copyprivate` clause.
//!
//! The compiler gives a list of the variables' addresses and a function that assigns one list's
//! variables to another's. They are mostly on the private stack, which other threads cannot read,
//! and their sizes are not given. So each passes through heap memory as large as a private stack
//! can be. That is too much for all teams at once, so they take turns.

use crate::memory::heap::{self, Heap};
use crate::team::Team;
use algorithms::pages::PAGE;
use algorithms::spill::Source;
use gpu::Shared;
use gpu::atomic::Mutex;

/// The largest private stack on either vendor.
const MAX_VARIABLE: usize = 512 << 10;
/// How much of each copy starts as zeros, for a C++ assignment that looks at its target.
const ZEROED: usize = 256;

pub type List = *mut *mut u8;
pub type Assign = unsafe extern "C" fn(List, List);

gpu::variables! {
    /// Changes only between team barriers.
    shared copyprivate_list: Shared<List>;
    global copyprivate_turn: Mutex;
}

/// Called by the whole team: assigns the `count` variables of the source's `list` to everyone's.
///
/// # Safety
/// All arguments are the compiler's.
#[inline(always)]
pub unsafe fn broadcast(list: List, count: usize, assign: Assign, is_source: bool) {
    let team = Team::current();
    if team.size() == 1 {
        return;
    }
    let list_bytes = (count * size_of::<*mut u8>()).next_multiple_of(PAGE);
    let bytes = list_bytes + count * MAX_VARIABLE;
    // Until the whole team is here, the source must not keep other teams waiting.
    team.barrier();
    // SAFETY: the caller's promise, and the barriers separate the writer from the readers.
    unsafe {
        if is_source {
            while !copyprivate_turn().try_lock() {
                gpu::sleep();
            }
            let start = Heap.claim(bytes).unwrap_or_else(|| heap::exhausted(bytes));
            let copies: List = start.cast();
            for index in 0..count {
                let copy = start.add(list_bytes + index * MAX_VARIABLE);
                copy.write_bytes(0, ZEROED);
                copies.add(index).write(copy);
            }
            assign(copies, list);
            copyprivate_list().set(copies);
        }
        team.barrier();
        if !is_source {
            assign(list, copyprivate_list().get());
        }
        team.barrier();
        if is_source {
            Heap.release(copyprivate_list().get().cast(), bytes);
            copyprivate_turn().unlock();
        }
    }
}
