//! LLVM 23.

use crate::abi::rpc::{Doorbell, Ports};
use crate::abi::{Ident, Mode, assert_layout};
use gpu::atomic::{Atomic, Device};

/// What the compiler knows about a kernel.
#[repr(C)]
pub struct KernelEnvironment {
    /// Cleared by OpenMPOpt when it writes its own worker loop, or makes the kernel SPMD.
    pub uses_our_worker_loop: u8,
    pub may_nest: u8,
    pub mode: Mode,
    _min_threads: i32,
    /// No launch has larger blocks, if this is positive.
    pub max_threads: i32,
    _teams_and_reduction: [i32; 3],
    pub ident: *const Ident,
    _dynamic: *const u8,
}
assert_layout!(KernelEnvironment, 40, mode @ 2, max_threads @ 8, ident @ 24);

/// Fresh for each launch. A kernel that neither reduces across teams nor has dynamic shared memory
/// gets [`LaunchEnvironment::ABSENT`].
#[repr(C)]
pub struct LaunchEnvironment {
    /// Has a slot for each team.
    pub reduction_buffer: *mut u8,
    /// With [`Fallback::GlobalMemory`], `group_private_bytes` for each team.
    pub fallback_memory: *mut u8,
    /// Starts at zero, and is the runtime's to use.
    pub teams_finished: Atomic<u32, Device>,
    /// What `dyn_groupprivate` asked for, or zero with [`Fallback::Null`].
    pub group_private_bytes: u32,
    pub fallback: Fallback,
}
assert_layout!(LaunchEnvironment, 32, fallback_memory @ 8, teams_finished @ 16, group_private_bytes @ 20, fallback @ 24);

impl LaunchEnvironment {
    pub const ABSENT: *const Self = core::ptr::without_provenance(usize::MAX);
}

/// What the host did about a `dyn_groupprivate` that is too large for shared memory.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Fallback {
    NotNeeded = 0,
    Null = 1,
    GlobalMemory = 2,
}

/// An `omp_memspace_handle_t`.
#[repr(usize)]
pub enum MemorySpace {
    Null = 0,
    Group = 5,
    Default = 99,
}

/// Filled in by the host runtime. Under any other loader it has no ports.
#[repr(C)]
pub struct RpcClient {
    pub port_count: u32,
    doorbell: Option<&'static Doorbell>,
    pub ports: Ports,
    /// A bit for each port.
    pub busy: [Atomic<u32, Device>; 16384 / 32],
}
assert_layout!(RpcClient, 2096, doorbell @ 8, ports @ 16, busy @ 48);

impl RpcClient {
    #[inline(always)]
    pub fn doorbell(&self) -> Option<&Doorbell> {
        self.doorbell
    }
}

/// If OpenMPOpt's last turn can tell which region the workers call, it hangs or crashes the link.
pub const MUST_HIDE_WORK: bool = true;

/// Each thread passes a copy of its team's values, and all that are told they have the result copy
/// theirs back.
pub const REDUCES_PRIVATE_COPIES: bool = true;

/// Declares the modules of `exports/versioned` that this version calls.
macro_rules! entry_points {
    () => {
        mod group_private;
        mod parallel_60;
        mod xteam_reduce;
    };
}
pub(crate) use entry_points;
