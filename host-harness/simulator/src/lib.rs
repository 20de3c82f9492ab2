//! An interpreter of fully linked NVPTX and AMDGCN LLVM IR, a warp at a time.

mod config;
mod device;
mod error;
mod launch;
mod stats;

pub use config::{Config, Vendor};
pub use device::Device;
pub use error::{Error, Fault, FaultKind, Location};
pub use launch::{Finished, Global, Kernel, Launch, LaunchId, ModuleId, Param, Progress};
pub use stats::{Counts, Stats};
