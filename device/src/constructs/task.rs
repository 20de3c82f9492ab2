//! Explicit tasks, each run by the thread that creates it.
//!
//! A task runs at once, which satisfies any dependence, with one exception: a detached task is not
//! complete until its event is fulfilled. It then stays on its thread's list of unfinished tasks,
//! and so does any task that depends on one there, until it can run.
//!
//! ```text
//! | Header | abi::Task, private copies | pointers to shared variables |
//! ```

use crate::abi::{Dependence, Task, TaskEntry, TaskFlags, device_environment};
use crate::host::fail;
use crate::memory::{self, Size};
use crate::team::state::{self, Settings};
use crate::team::{self};
use core::ptr::null_mut;
use gpu::atomic::{Atomic, Block, Device, Scope};

/// How long a thread waits for an event before it concludes that none will come.
const PATIENCE_SECONDS: u64 = 60;

gpu::variables! {
    /// Set by the team's first detached task. Folds away in a program that has none.
    shared tasks_may_linger: Atomic<u32, Block>;
}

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

/// Called by one thread, before the kernel's first barrier.
#[inline(always)]
pub fn start() {
    tasks_may_linger().reset(0);
}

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
        } else if tasks_may_linger().peek() == 0 {
            run(task);
        } else {
            if !dependences.is_empty() {
                let copy = memory::allocate(Size(size_of_val(dependences))).cast::<Dependence>();
                copy.copy_from_nonoverlapping(dependences.as_ptr(), dependences.len());
                (*header).dependences =
                    core::ptr::slice_from_raw_parts_mut(copy, dependences.len());
            }
            linger(header);
            advance();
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
        if tasks_may_linger().peek() == 0 {
            destroy(task)
        } else {
            linger(header(task))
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

/// Detaches `task`, and returns the handle of its event.
///
/// # Safety
/// As for [`submit`].
#[inline(always)]
pub unsafe fn detach(task: *mut Task) -> *const Atomic<u32, Device> {
    tasks_may_linger().store(1);
    // SAFETY: the caller's promise.
    let awaited = unsafe { &(*header(task)).awaited };
    awaited.store(1);
    awaited
}

#[inline(always)]
pub fn fulfill(event: &Atomic<u32, Device>) {
    Device::release();
    event.store(0);
}

/// The link that starts this thread's list of unfinished tasks, which is in order of creation.
#[inline(always)]
fn first_link() -> *mut *mut Header {
    // SAFETY: the record is this thread's.
    unsafe { (&raw mut (*state::own()).unfinished_tasks).cast() }
}

/// The links that point at this thread's unfinished tasks.
#[inline(always)]
fn links() -> impl Iterator<Item = *mut *mut Header> {
    // SAFETY: the list holds only live tasks.
    unsafe {
        core::iter::successors(Some(first_link()), |&link| {
            Some(&raw mut (*link).as_mut()?.next_unfinished)
        })
        .take_while(|&link| !(*link).is_null())
    }
}

#[inline(always)]
fn unfinished() -> impl Iterator<Item = &'static Header> {
    // SAFETY: the list holds only live tasks.
    links().map(|link| unsafe { &**link })
}

#[inline(always)]
unsafe fn linger(header: *mut Header) {
    // SAFETY: the list holds only live tasks, and so does the caller.
    unsafe {
        *links()
            .last()
            .map_or(first_link(), |link| &raw mut (**link).next_unfinished) = header
    };
}

impl Header {
    /// Whether a later task with these dependences, created at `depth`, must wait for this one.
    #[inline(never)]
    fn blocks(&self, level: u32, depth: u32, dependences: &[Dependence]) -> bool {
        // SAFETY: the copy lives as long as the task.
        let own = unsafe { &*self.dependences };
        (self.level, self.depth) == (level, depth)
            && own
                .iter()
                .any(|a| dependences.iter().any(|b| a.conflicts_with(b)))
    }

    #[inline(never)]
    fn can_advance(&self) -> bool {
        // SAFETY: the copy lives as long as the task.
        let own = unsafe { &*self.dependences };
        let mut earlier = unfinished().take_while(|&task| !core::ptr::eq(task, self));
        match self.stage {
            Stage::Created => {
                self.level == team::level()
                    && !earlier.any(|task| task.blocks(self.level, self.depth, own))
            }
            Stage::Ran => self.awaited.load_acquire() == 0,
            Stage::Running | Stage::Yielded => false,
        }
    }
}

/// Runs and retires this thread's unfinished tasks until none can move.
#[inline(never)]
fn advance() {
    // SAFETY: the list holds only live tasks. It is searched afresh after anything that changes it.
    unsafe {
        while let Some(link) = links().find(|&link| (**link).can_advance()) {
            let (header, task) = (*link, task_of(*link));
            if (*header).stage == Stage::Created {
                begin(task);
                (*header).stage = Stage::Yielded;
                resume(task);
            } else {
                *link = (*header).next_unfinished;
                destroy(task);
            }
        }
    }
}

/// Waits until none of this thread's unfinished tasks at this level is `awaited`.
#[inline(always)]
fn wait_for(awaited: impl Fn(&Header) -> bool) {
    if tasks_may_linger().peek() == 0 {
        return;
    }
    let deadline = gpu::clock() + PATIENCE_SECONDS * device_environment().clock_hertz();
    loop {
        advance();
        if !unfinished().any(|task| task.level == team::level() && awaited(task)) {
            return;
        }
        if gpu::clock() > deadline {
            fail::stop_with(
                c"the event of a detached task was not fulfilled within # seconds",
                || [PATIENCE_SECONDS as usize],
            );
        }
        gpu::sleep();
    }
}

/// Waits for all of this thread's tasks in the current parallel region.
#[inline(always)]
pub fn finish_all() {
    #[cold]
    #[inline(never)]
    fn wait() {
        wait_for(|_| true);
    }
    if tasks_may_linger().peek() != 0 {
        wait();
    }
}

#[inline(always)]
pub fn wait_for_children() {
    wait_for(|task| task.depth == child_depth());
}

#[inline(always)]
pub fn wait_for_dependences(dependences: &[Dependence]) {
    wait_for(|task| task.blocks(task.level, child_depth(), dependences));
}

#[inline(always)]
pub fn begin_group() {
    // SAFETY: the record is this thread's.
    unsafe { (*state::own()).open_taskgroups += 1 };
}

#[inline(always)]
pub fn end_group() {
    // SAFETY: the record is this thread's.
    unsafe {
        let open = (*state::own()).open_taskgroups;
        wait_for(|task| task.taskgroups >= open);
        (*state::own()).open_taskgroups = open - 1;
    }
}
