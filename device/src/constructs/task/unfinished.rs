//! Tasks that cannot be over at once, and waiting for them.
//!
//! A detached task is not complete until its event is fulfilled. It stays on its thread's list
//! until then, and so does any task that depends on one there, until it can run.

use super::{Header, Stage, child_depth, destroy, header, run, task_of};
use crate::abi::{Dependence, Task, device_environment};
use crate::host::fail;
use crate::memory::{self, Size};
use crate::team::{self, state};
use core::ptr::{dangling_mut, null_mut, slice_from_raw_parts_mut};
use gpu::atomic::{Atomic, Block, Device, Scope};

/// How long a thread waits for an event before it concludes that none will come.
const PATIENCE_SECONDS: u64 = 60;

/// What a task on the list has beyond any other.
pub(super) struct Wait {
    /// 1 until a detached task's event is fulfilled. Any thread may do that, at any time.
    awaited: Atomic<u32, Device>,
    /// The taskgroups around its creation.
    taskgroups: u32,
    next: *mut Header,
    /// Its own copy.
    dependences: *mut [Dependence],
}

#[inline(always)]
fn wait_of(header: *const Header) -> *mut Wait {
    header
        .wrapping_byte_add(core::mem::offset_of!(Header, wait))
        .cast_mut()
        .cast()
}

gpu::variables! {
    /// Set by the team's first detached task. Folds away in a program that has none.
    shared tasks_may_linger: Atomic<u32, Block>;
}

/// Called by one thread, before the kernel's first barrier.
#[inline(always)]
pub fn start() {
    tasks_may_linger().reset(0);
}

#[inline(always)]
pub(super) fn is_possible() -> bool {
    tasks_may_linger().peek() != 0
}

/// Detaches `task`, and returns the handle of its event.
///
/// # Safety
/// As for [`super::submit`].
#[inline(always)]
pub unsafe fn detach(task: *mut Task) -> *const Atomic<u32, Device> {
    tasks_may_linger().store(1);
    // SAFETY: the caller's promise.
    unsafe {
        (*header(task)).is_detached = true;
        let awaited = &raw mut (*wait_of(header(task))).awaited;
        awaited.write(Atomic::new(1));
        awaited
    }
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
            (!(*link).is_null()).then(|| &raw mut (*wait_of(*link)).next)
        })
        .take_while(|&link| !(*link).is_null())
    }
}

#[inline(always)]
fn tasks() -> impl Iterator<Item = &'static Header> {
    // SAFETY: the list holds only live tasks.
    links().map(|link| unsafe { &**link })
}

/// Puts a task of this thread's at the end of the list.
#[inline(never)]
pub(super) unsafe fn add(header: *mut Header, dependences: &[Dependence]) {
    let wait = wait_of(header);
    let copy = match size_of_val(dependences) {
        0 => dangling_mut(),
        bytes => memory::allocate(Size(bytes)).cast::<Dependence>(),
    };
    // SAFETY: the copy is new, and the list holds only live tasks, as does the caller.
    unsafe {
        copy.copy_from_nonoverlapping(dependences.as_ptr(), dependences.len());
        (*wait).dependences = slice_from_raw_parts_mut(copy, dependences.len());
        (*wait).taskgroups = (*state::own()).open_taskgroups;
        (*wait).next = null_mut();
        let end = links()
            .last()
            .map_or(first_link(), |link| &raw mut (*wait_of(*link)).next);
        *end = header;
    }
}

impl Header {
    /// For a task on the list.
    #[inline(always)]
    fn dependences(&self) -> &[Dependence] {
        // SAFETY: `add` made the copy, which lives as long as the task.
        unsafe { &*(*wait_of(self)).dependences }
    }

    /// Whether a later task with these dependences, created at `depth`, must wait for this one.
    #[inline(never)]
    fn blocks(&self, level: u32, depth: u32, dependences: &[Dependence]) -> bool {
        let own = self.dependences();
        (self.level, self.depth) == (level, depth)
            && own
                .iter()
                .any(|a| dependences.iter().any(|b| a.conflicts_with(b)))
    }

    #[inline(never)]
    fn can_advance(&self) -> bool {
        let own = self.dependences();
        let mut earlier = tasks().take_while(|&task| !core::ptr::eq(task, self));
        match self.stage {
            Stage::Created => {
                self.level == team::level()
                    && !earlier.any(|task| task.blocks(self.level, self.depth, own))
            }
            Stage::Ran if !self.is_detached => true,
            // SAFETY: `detach` wrote it.
            Stage::Ran => unsafe { (*wait_of(self)).awaited.load_acquire() == 0 },
            Stage::Running | Stage::Yielded => false,
        }
    }
}

/// Runs and retires this thread's unfinished tasks until none can move.
#[inline(never)]
pub(super) fn advance() {
    // SAFETY: the list holds only live tasks. It is searched afresh after anything that changes it.
    unsafe {
        while let Some(link) = links().find(|&link| (**link).can_advance()) {
            let (header, task) = (*link, task_of(*link));
            if (*header).stage == Stage::Created {
                run(task);
            } else {
                let Wait {
                    next, dependences, ..
                } = *wait_of(header);
                *link = next;
                if !dependences.is_empty() {
                    memory::free(dependences.cast(), Size(size_of_val(&*dependences)));
                }
                destroy(task);
            }
        }
    }
}

/// Waits until none of this thread's unfinished tasks at this level is `awaited`.
#[inline(always)]
fn wait_for(awaited: impl Fn(&Header) -> bool) {
    if !is_possible() {
        return;
    }
    let deadline = gpu::clock() + PATIENCE_SECONDS * device_environment().clock_hertz();
    loop {
        advance();
        if !tasks().any(|task| task.level == team::level() && awaited(task)) {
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
    if is_possible() {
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
        wait_for(|task| (*wait_of(task)).taskgroups >= open);
        (*state::own()).open_taskgroups = open - 1;
    }
}
