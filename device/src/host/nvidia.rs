//! Output and memory through the CUDA driver.

use core::ffi::c_char;
use gpu::driver;

/// `printf`, with the arguments as the back end lays out those of a variadic call.
///
/// # Safety
/// As for `printf`.
#[inline(always)]
pub unsafe fn print(format: *const c_char, arguments: *const u8) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { driver::vprintf(format, arguments) }
}

/// Writes a line to stderr in the one way that survives a trap.
///
/// # Safety
/// `message` ends in a zero.
#[inline(always)]
pub unsafe fn report_fatal(message: *const c_char) {
    // SAFETY: all three strings end in a zero.
    unsafe { driver::__assertfail(message, c"teamstack".as_ptr(), 0, c"runtime".as_ptr(), 1) }
}

/// Memory from the driver's heap, or null.
#[inline(always)]
pub fn device_memory(bytes: usize) -> *mut u8 {
    driver::malloc(bytes)
}
