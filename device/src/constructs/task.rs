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
use crate::team::state::{self, Settings};
use core::ptr::null_mut;
use gpu::atomic::{Atomic, Device};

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
    /// 1 while a detached task's event is outstanding.
    awaited: Atomic<u32, Device>,
    stage: Stage,
    flags: TaskFlags,
    bytes: usize,
    /// The parallel regions, explicit tasks and taskgroups around its creation.
    level: u32,
    depth: u32,
    taskgroups: u32,
    /// The task's own while it is not running, and its suspended thread's while it is.
    settings: Settings,
    suspended: *mut Header,
    next_unfinished: *mut Header,
    /// Its own copy, if it is unfinished; else empty.
    dependences: *mut [Dependence],
}

const NO_DEPENDENCES: *mut [Dependence] =
    core::ptr::slice_from_raw_parts_mut(core::ptr::dangling_mut(), 0);

#[inline(always)]
fn header(task: *mut Task) -> *mut Header {
    task.cast::<Header>().wrapping_sub(1)
}

#[inline(always)]
fn task_of(header: *mut Header) -> *mut Task {
    header.wrapping_add(1).cast()
}

/// The explicit task that the caller is in, unless a parallel region has begun since.
#[inline(always)]
fn current() -> Option<&'static Header> {
    // SAFETY: the record is this thread's, and a running task is live.
    let header = unsafe { (*state::existing()?).task.cast::<Header>().as_ref()? };
    (header.level == team::level()).then_some(header)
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

#[inline(never)]
pub fn create(
    mut flags: TaskFlags,
    task_bytes: usize,
    shareds_bytes: usize,
    entry: TaskEntry,
) -> *mut Task {
    let shareds_offset = task_bytes.next_multiple_of(size_of::<usize>());
    let bytes = (size_of::<Header>() + shareds_offset + shareds_bytes)
        .next_multiple_of(align_of::<Header>());
    let header = memory::allocate(Size(bytes)).cast::<Header>();
    let task = task_of(header);
    if is_final() {
        flags |= TaskFlags::FINAL;
    }
    // SAFETY: the block holds the header and the task, and the record is this thread's.
    unsafe {
        header.write(Header {
            awaited: Atomic::new(0),
            stage: Stage::Created,
            flags,
            bytes,
            level: team::level(),
            depth: child_depth(),
            taskgroups: (*state::own()).open_taskgroups,
            settings: state::settings(),
            suspended: null_mut(),
            next_unfinished: null_mut(),
            dependences: NO_DEPENDENCES,
        });
        (&raw mut (*task).shareds).write(task.cast::<u8>().add(shareds_offset));
        (&raw mut (*task).entry).write(entry);
        (&raw mut (*task).part).write(0);
    }
    task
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
        let copy = memory::allocate(Size(bytes)).cast::<u128>();
        (0..bytes / 16).for_each(|i| copy.add(i).write(header(task).cast::<u128>().add(i).read()));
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
        } else if !unfinished::is_possible() {
            run(task);
        } else {
            if !dependences.is_empty() {
                let copy = memory::allocate(Size(size_of_val(dependences))).cast::<Dependence>();
                copy.copy_from_nonoverlapping(dependences.as_ptr(), dependences.len());
                (*header).dependences =
                    core::ptr::slice_from_raw_parts_mut(copy, dependences.len());
            }
            unfinished::add(header);
            unfinished::advance();
        }
    }
}

#[inline(always)]
unsafe fn run(task: *mut Task) {
    // SAFETY: the caller's promise.
    unsafe {
        begin(task);
        (*header(task)).stage = Stage::Yielded;
        resume(task);
        destroy(task);
    }
}

/// Makes `task` the current one. For an undeferred task, the compiler then calls its first part.
///
/// # Safety
/// As for [`submit`].
#[inline(never)]
pub unsafe fn begin(task: *mut Task) {
    // SAFETY: the caller's promise, and the record is this thread's.
    unsafe {
        let (header, state) = (header(task), state::own());
        (*header).suspended = core::mem::replace(&mut (*state).task, header.cast()).cast();
        (*header).stage = Stage::Running;
        swap_settings(header);
    }
}

/// Runs the current task's remaining parts, and returns to the task that it suspended.
#[inline(never)]
unsafe fn resume(task: *mut Task) {
    let header = header(task);
    // SAFETY: the caller's promise, and the record is this thread's.
    unsafe {
        while (*header).stage == Stage::Yielded {
            (*header).stage = Stage::Running;
            ((*task).entry)(0, task);
        }
        (*header).stage = Stage::Ran;
        swap_settings(header);
        (*state::own()).task = (*header).suspended.cast();
    }
}

/// Ends an undeferred task.
///
/// # Safety
/// Follows [`begin`].
#[inline(never)]
pub unsafe fn end(task: *mut Task) {
    // SAFETY: the caller's promise.
    unsafe {
        resume(task);
        if !unfinished::is_possible() {
            destroy(task)
        } else {
            unfinished::add(header(task))
        }
    }
}

#[inline(always)]
unsafe fn swap_settings(header: *mut Header) {
    // SAFETY: the caller's promise.
    state::restore_settings(&unsafe {
        core::mem::replace(&mut (*header).settings, state::settings())
    });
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
        let dependences = (*header).dependences;
        if !dependences.is_empty() {
            memory::free(dependences.cast(), Size(size_of_val(&*dependences)));
        }
        memory::free(header.cast(), Size((*header).bytes));
    }
}
