//! The runtime's entry points, called as compilers call them.

use core::ffi::c_void;
use core::ptr;

use teamstack_gpu as gpu;

unsafe extern "C" {
    fn __kmpc_target_init(environment: &KernelEnvironment, launch: *const c_void) -> i32;
    safe fn __kmpc_target_deinit();
    fn __kmpc_parallel_60(
        location: *const c_void,
        thread: i32,
        condition: i32,
        threads: i32,
        binding: i32,
        region: *const c_void,
        wrapper: *const c_void,
        captures: *const *const c_void,
        capture_count: i64,
        strict: i32,
    );
    fn __kmpc_get_shared_variables(captures: &mut *const *const c_void);
    safe fn __kmpc_barrier(location: *const c_void, thread: i32);
    safe fn omp_get_thread_num() -> i32;
    safe fn omp_get_num_threads() -> i32;

    safe fn __kmpc_alloc_shared(size: u64) -> *mut u8;
    fn __kmpc_free_shared(block: *mut u8, size: u64);
    safe fn __kmpc_data_sharing_push_stack(size: u64, use_shared: i16) -> *mut u8;
    safe fn __kmpc_data_sharing_coalesced_push_stack(size: u64, use_shared: i16) -> *mut u8;
    fn __kmpc_data_sharing_pop_stack(block: *mut u8);
    pub safe fn __kmpc_data_sharing_init_stack();
    pub safe fn __kmpc_data_sharing_init_stack_spmd();
    // On NVIDIA the plain names are the driver's.
    #[cfg_attr(target_arch = "nvptx64", link_name = "__teamstack_malloc")]
    safe fn malloc(size: usize) -> *mut c_void;
    #[cfg_attr(target_arch = "nvptx64", link_name = "__teamstack_free")]
    fn free(block: *mut c_void);

    pub safe fn teamstack_heap_in_use() -> usize;
    pub safe fn teamstack_heap_capacity() -> usize;
}

/// One of the runtime's pairs of allocating and freeing calls.
pub trait Allocator {
    /// The alignment that a block of `size` bytes is promised.
    fn alignment(size: u64) -> u64 {
        (1 << (size | 128).trailing_zeros()).max(16)
    }

    fn allocate(size: u64) -> *mut u8;

    /// # Safety
    /// `block` is a live block of `size` bytes that this thread got from `allocate`.
    unsafe fn free(block: *mut u8, size: u64);
}

pub struct AllocShared;

impl Allocator for AllocShared {
    fn allocate(size: u64) -> *mut u8 {
        __kmpc_alloc_shared(size)
    }

    unsafe fn free(block: *mut u8, size: u64) {
        // SAFETY: as the caller promises.
        unsafe { __kmpc_free_shared(block, size) }
    }
}

/// The deprecated calls. The size picks among both pushes and both values of their hint.
pub struct PushPop;

impl Allocator for PushPop {
    fn allocate(size: u64) -> *mut u8 {
        let hint = (size.count_ones() & 1) as i16;
        match size & 16 {
            0 => __kmpc_data_sharing_coalesced_push_stack(size, hint),
            _ => __kmpc_data_sharing_push_stack(size, hint),
        }
    }

    unsafe fn free(block: *mut u8, _: u64) {
        // SAFETY: as the caller promises.
        unsafe { __kmpc_data_sharing_pop_stack(block) }
    }
}

pub struct Malloc;

impl Allocator for Malloc {
    fn alignment(_: u64) -> u64 {
        16
    }

    /// C lets `malloc(0)` be null, which would look like a failure.
    fn allocate(size: u64) -> *mut u8 {
        malloc(size.max(1) as usize).cast()
    }

    unsafe fn free(block: *mut u8, _: u64) {
        // SAFETY: as the caller promises.
        unsafe { free(block.cast()) }
    }
}

/// The threads that work together, and one's place among them.
#[derive(Clone, Copy)]
pub struct Team {
    pub thread: u32,
    pub size: u32,
    in_region: bool,
}

impl Team {
    /// Every thread of the launch's block.
    pub fn whole_block() -> Self {
        Self {
            thread: gpu::thread_id(),
            size: gpu::block_size(),
            in_region: false,
        }
    }

    /// The threads of the current parallel region.
    pub fn of_region() -> Self {
        let (thread, size) = (omp_get_thread_num() as u32, omp_get_num_threads() as u32);
        Self {
            thread,
            size,
            in_region: true,
        }
    }

    #[inline(always)]
    pub fn barrier(&self) {
        match self.in_region {
            true => __kmpc_barrier(ptr::null(), self.thread as i32),
            false => gpu::sync_block(),
        }
    }

    /// Half the team away, and so in another warp if the team has several.
    pub fn partner(&self) -> u32 {
        let ahead = self.thread + self.size.div_ceil(2);
        if ahead >= self.size {
            ahead - self.size
        } else {
            ahead
        }
    }
}

#[repr(C)]
struct KernelEnvironment {
    use_generic_state_machine: u8,
    may_nest: u8,
    mode: u8,
    /// Least and most threads, least and most teams, and the reduction buffer's shape.
    limits: [i32; 6],
    location: usize,
    dynamic_environment: usize,
}

const fn environment(mode: u8) -> KernelEnvironment {
    KernelEnvironment {
        use_generic_state_machine: (mode == GENERIC) as u8,
        may_nest: 0,
        mode,
        limits: [1, 1024, -1, -1, 0, 0],
        location: 0,
        dynamic_environment: 0,
    }
}

const GENERIC: u8 = 1;
const SPMD: u8 = 2;
static GENERIC_KERNEL: KernelEnvironment = environment(GENERIC);
static SPMD_KERNEL: KernelEnvironment = environment(SPMD);

#[inline(always)]
fn runs_user_code(environment: &'static KernelEnvironment) -> bool {
    const RUN_USER_CODE: i32 = -1;
    // The host runtime passes all ones to a kernel that has no reduction across teams.
    let no_launch_environment = ptr::without_provenance(usize::MAX);
    // SAFETY: the environment has LLVM 22's layout.
    unsafe { __kmpc_target_init(environment, no_launch_environment) == RUN_USER_CODE }
}

#[inline(always)]
fn kernel(environment: &'static KernelEnvironment, body: impl FnOnce()) {
    if runs_user_code(environment) {
        body();
        __kmpc_target_deinit();
    }
}

/// An SPMD kernel whose end the runtime never hears of, as if its teams were still running.
#[inline(always)]
pub fn endless_spmd(body: impl FnOnce()) {
    if runs_user_code(&SPMD_KERNEL) {
        body();
    }
}

/// Runs `body` in every thread of an SPMD kernel.
#[inline(always)]
pub fn spmd(body: impl FnOnce()) {
    kernel(&SPMD_KERNEL, body);
}

/// Runs `body` in the main thread of a generic-mode kernel.
#[inline(always)]
pub fn generic(body: impl FnOnce()) {
    kernel(&GENERIC_KERNEL, body);
}

/// The body of a parallel region, and the one variable that it captures.
pub trait Region {
    type Capture;
    fn run(capture: &Self::Capture);
}

/// Forks from a generic-mode main thread. `capture` must not be on that thread's private stack.
pub fn parallel<R: Region>(capture: &R::Capture) {
    const NO_CLAUSE: i32 = -1;
    extern "C" fn region<R: Region>(_: *const i32, _: *const i32, capture: &R::Capture) {
        R::run(capture);
    }
    extern "C" fn wrapper<R: Region>(_: i16, _: i32) {
        let mut captures = ptr::null();
        // SAFETY: the runtime hands back the list that `parallel` gave it.
        R::run(unsafe {
            __kmpc_get_shared_variables(&mut captures);
            &*(*captures).cast()
        });
    }
    let (region, wrapper) = (region::<R> as *const c_void, wrapper::<R> as *const c_void);
    let captures = [ptr::from_ref(capture).cast()];
    // SAFETY: both functions have the shapes that clang gives a region with one capture.
    unsafe {
        __kmpc_parallel_60(
            ptr::null(),
            0,
            1,
            NO_CLAUSE,
            NO_CLAUSE,
            region,
            wrapper,
            captures.as_ptr(),
            1,
            0,
        );
    }
}
