//! What differs from thread to thread: nesting, the current task, and settings (OpenMP's ICVs).
//!
//! Most kernels change none of it, so the records are claimed on first use, and until then every
//! reader takes the defaults.

use crate::launch;
use crate::memory::allocator::Allocator;
use crate::memory::table::Table;

/// All zeros are the defaults.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Settings {
    /// 0 for as many as there are.
    pub threads: u32,
    /// An `omp_sched_t` and its chunk. Kind 0 is `static, 1`.
    pub schedule: (u32, i32),
    /// The default device, plus one.
    pub device: i32,
    pub allocator: Allocator,
    /// Set by `omp_set_max_active_levels(0)`.
    pub serial_only: bool,
}

/// One thread's record. All zeros is a thread in an outermost region that has changed nothing.
#[repr(C, align(16))]
pub struct State {
    /// Valid if `has_own_settings`. The table's spare record holds the sequential part's.
    settings: Settings,
    has_own_settings: bool,
    /// Parallel regions entered inside the outermost.
    pub nested_regions: u32,
    pub open_taskgroups: u32,
    /// For `constructs::task`: the running task, and the first unfinished one. May be null.
    pub task: *mut u8,
    pub unfinished_tasks: *mut u8,
    /// For `constructs::dispatch`: a loop that this thread is about to run alone.
    pub lone_loop: [u64; 5],
}

gpu::variables! {
    pub shared states: Table<State> = "__teamstack_thread_states";
}

#[inline(always)]
pub fn start() {
    states().forget();
}

/// The caller's record, if the team has any. Only the caller touches it.
#[inline(always)]
pub fn existing() -> Option<*mut State> {
    Some(states().get()?.wrapping_add(gpu::thread_id() as usize))
}

/// The caller's record.
#[inline(always)]
pub fn own() -> *mut State {
    states()
        .get_or_claim()
        .wrapping_add(gpu::thread_id() as usize)
}

#[inline(always)]
pub fn nested_regions() -> u32 {
    // SAFETY: the record is the caller's.
    existing().map_or(0, |state| unsafe { (*state).nested_regions })
}

/// The record of a generic kernel's sequential part, which workers inherit from.
#[inline(always)]
fn initial(own: *mut State) -> *mut State {
    own.wrapping_add((launch::thread_slots() - gpu::thread_id()) as usize)
}

#[inline(always)]
pub fn settings() -> Settings {
    // SAFETY: the initial record changes only while no other thread runs.
    existing().map_or_else(Settings::default, |own| unsafe {
        (*if (*own).has_own_settings {
            own
        } else {
            initial(own)
        })
        .settings
    })
}

/// Changes the current task's settings.
#[inline(always)]
pub fn change_settings(change: impl FnOnce(&mut Settings)) {
    let mut changed = settings();
    change(&mut changed);
    restore_settings(&changed);
}

#[inline(never)]
pub fn restore_settings(wanted: &Settings) {
    if *wanted != settings() {
        let own = own();
        // SAFETY: as in `settings`.
        unsafe {
            if super::in_outermost_region() {
                (*own).settings = *wanted;
                (*own).has_own_settings = true;
            } else {
                (*initial(own)).settings = *wanted;
            }
        }
    }
}

/// Called by each thread as it leaves an outermost region.
#[inline(always)]
pub fn forget_own_settings() {
    if let Some(own) = existing() {
        // SAFETY: the record is the caller's.
        unsafe { (*own).has_own_settings = false };
    }
}
