//! Writes a stub `libcuda.so` for `cust` to link against, so that building needs no CUDA.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// What `launch-cuda` reaches through `cust`. A missing name is a link error.
const CALLED: &str = "cuInit cuGetErrorString cuDeviceGet cuDeviceGetName cuDevicePrimaryCtxRetain \
    cuDevicePrimaryCtxRelease_v2 cuCtxSetCurrent cuCtxSynchronize cuModuleLoadDataEx cuModuleUnload \
    cuModuleGetFunction cuFuncGetAttribute cuMemAlloc_v2 cuMemFree_v2 cuMemcpyHtoD_v2 \
    cuMemcpyDtoH_v2 cuStreamCreateWithPriority cuStreamDestroy_v2 cuLaunchKernel";

fn main() -> std::io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let define = |name| format!("void {name}(void) {{}}\n");
    fs::write(
        out.join("stub.c"),
        CALLED.split(' ').map(define).collect::<String>(),
    )?;
    // The stub stays out of cargo's library path, where it would hide the real driver.
    let status = Command::new("cc")
        .args([
            "-shared",
            "-fPIC",
            "-Wl,-soname,libcuda.so.1",
            "-o",
            "libcuda.so",
            "stub.c",
        ])
        .current_dir(&out)
        .status()?;
    assert!(status.success(), "cc could not build the CUDA stub");
    println!("cargo::rustc-link-arg-bin=launch-cuda=-L{}", out.display());
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
