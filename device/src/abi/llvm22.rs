//! LLVM 22.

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
    _teams_and_reduction: [i32; 4],
    pub ident: *const Ident,
    _dynamic: *const u8,
}
assert_layout!(KernelEnvironment, 48, mode @ 2, max_threads @ 8, ident @ 32);

/// Fresh for each launch. Absent, and not null, unless the kernel reduces across teams.
#[repr(C)]
pub struct LaunchEnvironment {
    /// Both start at zero, and are the runtime's to use. Here they count teams in a reduction.
    pub teams_started: Atomic<u32, Device>,
    pub teams_finished: Atomic<u32, Device>,
    pub reduction_buffer: *mut u8,
}
assert_layout!(LaunchEnvironment, 16, teams_finished @ 4, reduction_buffer @ 8);

/// Filled in by the host runtime. Under any other loader it has no ports.
#[repr(C)]
pub struct RpcClient {
    pub port_count: u32,
    pub ports: Ports,
    /// A bit for each port.
    pub busy: [Atomic<u32, Device>; 4096 / 32],
}
assert_layout!(RpcClient, 552, ports @ 8, busy @ 40);

impl RpcClient {
    /// The server never sleeps.
    #[inline(always)]
    pub fn doorbell(&self) -> Option<&Doorbell> {
        None
    }
}

/// Whether the optimizer must be kept from seeing which region the workers call.
pub const MUST_HIDE_WORK: bool = false;

/// Whether the threads of a kernel that was made SPMD each reduce a copy of their team's values.
pub const REDUCES_PRIVATE_COPIES: bool = false;

/// Declares the modules of `exports/versioned` that this version calls.
macro_rules! entry_points {
    () => {
        mod parallel_60;
        mod teams_reduce_v2;
    };
}
pub(crate) use entry_points;
