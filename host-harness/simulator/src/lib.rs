//! An interpreter of fully linked NVPTX and AMDGCN LLVM IR, a warp at a time.

mod arguments;
mod code;
mod config;
mod constants;
mod device;
mod error;
mod exec;
mod grid;
mod lanes;
mod launch;
mod llvm;
mod lower;
mod machine;
mod memory;
mod module;
mod races;
mod real;
mod stats;
mod team;
mod watchdog;

pub use config::{Config, Vendor};
pub use device::Device;
pub use error::{Error, Fault, FaultKind, Location};
pub use launch::{Finished, Global, Kernel, Launch, LaunchId, ModuleId, Param, Progress};
pub use stats::{Counts, Stats};
