//! LLVM 21. Its layouts are those of 22, and two kinds of call have one parameter fewer.

#[expect(unused_imports, unused_macros, reason = "its macro is replaced below")]
#[path = "llvm22.rs"]
mod llvm22;

pub use llvm22::{
    KernelEnvironment, LaunchEnvironment, MUST_HIDE_WORK, REDUCES_PRIVATE_COPIES, RpcClient,
};

/// Declares the modules of `exports/versioned` that this version calls.
macro_rules! entry_points {
    () => {
        mod parallel_51;
        mod teams_reduce_v2;
    };
}
pub(crate) use entry_points;
