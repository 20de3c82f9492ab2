//! Reaching the user: output, and stopping with a message.

pub mod fail;
#[cfg(target_arch = "nvptx64")]
mod nvidia;
mod rpc;

#[cfg(target_arch = "nvptx64")]
pub use nvidia::{print, report_fatal};
pub use rpc::call;
#[cfg(target_arch = "amdgpu")]
pub use rpc::{print, report_fatal};

use core::ffi::c_char;

/// # Safety
/// `text` ends in a zero.
#[inline(always)]
pub unsafe fn length(text: *const c_char) -> usize {
    // SAFETY: the search stops at the zero.
    (0..usize::MAX)
        .take_while(|&i| unsafe { *text.add(i) } != 0)
        .count()
}
