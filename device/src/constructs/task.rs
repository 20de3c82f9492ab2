//! Explicit tasks, each run by the thread that creates it.
//!
//! A task runs at once, which satisfies any dependence. The one exception is in [`unfinished`].
//!
//! ```text
//! | Header | abi::Task, private copies | pointers to shared variables |
//! ```

mod unfinished;

pub use unfinished::{
    begin_group, detach, end_group, finish_all, fulfill, start, wait_for_children,
    wait_for_dependences,
};

use crate::abi::{Dependence, Task, TaskEntry, TaskFlags};
use crate::memory::{self, Size};
use crate::team;
use crate::team::state::{self, Saved, State};
use core::mem::MaybeUninit;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Created,
    Running,
    /// An untied task that has handed itself in again, to go on with its next part.
    Yielded,
    Ran,
}

/// Its size keeps the task as aligned as its block.
#[repr(C, align(128))]
struct Header {
    stage: Stage,
    is_detached: bool,
    flags: TaskFlags,
    /// The parallel regions and explicit tasks around its creation.
    level: u32,
    depth: u32,
    bytes: usize,
    /// Valid while it runs.
    suspended: MaybeUninit<*mut Header>,
    /// The task's own while it is not running, and its suspended thread's while it is.
    settings: Saved,
    /// Written only for a task that is detached or goes on the list.
    wait: MaybeUninit<unfinished::Wait>,
}

#[inline(always)]
fn header(task: *mut Task) -> *mut Header {
    task.cast::<Header>().wrapping_sub(1)
}

#[inline(always)]
fn task_of(header: *mut Header) -> *mut Task {
    header.wrapping_add(1).cast()
}

/// The explicit task that a thread is in, unless a parallel region has begun since.
#[inline(always)]
fn current_in(state: *mut State, level: u32) -> Option<&'static Header> {
    // SAFETY: the record is this thread's, and a running task is live.
    unsafe { (*state).task.cast::<Header>().as_ref() }.filter(|task| task.level == level)
}

#[inline(always)]
fn current() -> Option<&'static Header> {
    current_in(state::existing()?, team::level())
}

#[inline(always)]
pub fn is_explicit() -> bool {
    current().is_some()
}

#[inline(always)]
pub fn is_final() -> bool {
    current().is_some_and(|task| task.flags.contains(TaskFlags::FINAL))
}

/// The depth of the tasks that the caller creates.
#[inline(always)]
fn child_depth() -> u32 {
    current().map_or(0, |task| task.depth + 1)
}

#[inline(always)]
pub fn create(
    flags: TaskFlags,
    task_bytes: usize,
    shareds_bytes: usize,
    entry: TaskEntry,
) -> *mut Task {
    let shareds_offset = task_bytes.next_multiple_of(size_of::<usize>());
    let bytes = (size_of::<Header>() + shareds_offset + shareds_bytes)
        .next_multiple_of(align_of::<Header>());
    let task = task_of(new_header(flags, bytes));
    // SAFETY: the block holds the task.
    unsafe {
        (&raw mut (*task).shareds).write(task.cast::<u8>().add(shareds_offset));
        (&raw mut (*task).entry).write(entry);
        (&raw mut (*task).part).write(0);
    }
    task
}

#[inline(never)]
fn new_header(mut flags: TaskFlags, bytes: usize) -> *mut Header {
    let header = memory::allocate(block_size(bytes)).cast::<Header>();
    let state = state::own();
    let (level, mut depth) = (team::level_of(state), 0);
    if let Some(parent) = current_in(state, level) {
        flags |= parent.flags & TaskFlags::FINAL;
        depth = parent.depth + 1;
    }
    // SAFETY: the block holds the header.
    unsafe {
        header.write(Header {
            stage: Stage::Created,
            is_detached: false,
            flags,
            level,
            depth,
            bytes,
            suspended: MaybeUninit::uninit(),
            settings: Saved::default(),
            wait: MaybeUninit::uninit(),
        });
        (*header).settings.save();
    }
    header
}

/// Spells out that a task's size is a multiple of its alignment, which shortens the allocator.
#[inline(always)]
fn block_size(bytes: usize) -> Size {
    Size((bytes & !(align_of::<Header>() - 1) & (usize::MAX >> 2)).max(align_of::<Header>()))
}

/// A bitwise copy of a task that has not run, which shares its shared variables.
///
/// # Safety
/// `task` is live, and outlives the copy.
#[inline(always)]
pub unsafe fn duplicate(task: *mut Task) -> *mut Task {
    // SAFETY: both blocks have that size.
    unsafe {
        let bytes = (*header(task)).bytes;
        let copy = memory::allocate(block_size(bytes)).cast::<gpu::Quad>();
        (0..bytes / 16).for_each(|i| {
            copy.add(i)
                .write(header(task).cast::<gpu::Quad>().add(i).read())
        });
        task_of(copy.cast())
    }
}

/// Runs `task` as soon as its dependences allow.
///
/// # Safety
/// `task` is from [`create`] on this thread, and live.
#[inline(never)]
pub unsafe fn submit(task: *mut Task, dependences: &[Dependence]) {
    let header = header(task);
    // SAFETY: the caller's promise.
    unsafe {
        if (*header).stage == Stage::Running {
            (*header).stage = Stage::Yielded;
        } else if unfinished::is_possible() {
            unfinished::add(header, dependences);
            unfinished::advance();
        } else {
            run(task);
            destroy(task);
        }
    }
}

/// Runs every part of a task.
///
/// Functions that call the program's code have no limit on their registers, so they stay small.
#[inline(never)]
unsafe fn run(task: *mut Task) {
    let state = state::own();
    // SAFETY: the caller's promise.
    unsafe {
        enter(task, state);
        ((*task).entry)(0, task);
        leave(task, state);
    }
}

/// Makes `task` the current one.
#[inline(always)]
unsafe fn enter(task: *mut Task, state: *mut State) {
    let header = header(task);
    // SAFETY: the caller's promise, and the record is this thread's.
    unsafe {
        let suspended = core::mem::replace(&mut (*state).task, header.cast());
        (*header).suspended.write(suspended.cast());
        (*header).stage = Stage::Running;
        (*header).settings.swap();
    }
}

/// Runs the current task's remaining parts, and returns to the task that it suspended.
#[inline(always)]
unsafe fn leave(task: *mut Task, state: *mut State) {
    let header = header(task);
    // SAFETY: as in `enter`, which wrote `suspended`.
    unsafe {
        while (*header).stage == Stage::Yielded {
            (*header).stage = Stage::Running;
            ((*task).entry)(0, task);
        }
        (*header).stage = Stage::Ran;
        (*header).settings.restore();
        (*state).task = (*header).suspended.assume_init().cast();
    }
}

/// Begins an undeferred task, whose first part the compiler then calls.
///
/// # Safety
/// As for [`submit`].
#[inline(never)]
pub unsafe fn begin(task: *mut Task) {
    // SAFETY: the caller's promise.
    unsafe { enter(task, state::own()) }
}

/// Ends an undeferred task.
///
/// # Safety
/// Follows [`begin`].
#[inline(never)]
pub unsafe fn end(task: *mut Task) {
    // SAFETY: the caller's promise.
    unsafe {
        leave(task, state::own());
        if unfinished::is_possible() {
            unfinished::add(header(task), &[])
        } else {
            destroy(task)
        }
    }
}

/// Destroys a task's private copies, and frees it.
///
/// # Safety
/// `task` is from [`create`] on this thread, and is not used again.
#[inline(never)]
pub unsafe fn destroy(task: *mut Task) {
    let header = header(task);
    // SAFETY: the caller's promise.
    unsafe {
        if (*header).flags.contains(TaskFlags::DESTRUCTORS)
            && let Some(destructors) = (*task).destructors
        {
            destructors(0, task);
        }
        memory::free(header.cast(), block_size((*header).bytes));
    }
}
