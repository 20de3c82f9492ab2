//! One vocabulary for both vendors. Nothing above this crate names an instruction.
//!
//! A *block* is the hardware's team of threads and a *warp* (AMD: wave) the part of it that issues
//! together. Only [`atomic`] exists on the host, for testing the algorithms built on it.

#![no_std]

pub mod atomic;

#[cfg(target_arch = "amdgpu")]
use amdgpu_intrinsics as vendor;
#[cfg(target_arch = "nvptx64")]
use nvptx_builtins as vendor;
#[cfg(target_arch = "nvptx64")]
pub use nvptx_builtins::driver;

#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
mod device;
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
pub use device::*;
