//! Runs one kernel test through HIP, which is loaded at run time.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;

use anyhow::{Context, Result, bail, ensure};
use cubecl_hip_sys::*;
use teamstack_harness::driver::{Driver, STREAMS, Shape};

/// Calls HIP, and turns its status into an error.
macro_rules! hip {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: every use passes handles that HIP gave out, and pointers to live host memory of
        // the size that the call is told.
        check(stringify!($function), unsafe { $function($($argument),*) })
    };
}

fn check(function: &str, status: hipError_t) -> Result<()> {
    if status == HIP_SUCCESS {
        return Ok(());
    }
    // SAFETY: HIP has a static string for every status.
    let why = unsafe { CStr::from_ptr(hipGetErrorString(status)) };
    bail!("{function}: {}", why.to_string_lossy())
}

/// What it holds goes back when the process ends.
struct Hip {
    module: hipModule_t,
    /// HIP may go on reading the image after loading it.
    image: Vec<u8>,
    streams: [hipStream_t; STREAMS],
}

impl Hip {
    fn open() -> Result<Self> {
        ensure!(
            is_available(),
            "found no libamdhip64.so and libhiprtc.so; set ROCM_PATH"
        );
        hip!(hipInit(0))?;
        hip!(hipSetDevice(0))?;
        let mut streams = [null_mut(); STREAMS];
        for stream in &mut streams {
            hip!(hipStreamCreateWithFlags(stream, hipStreamNonBlocking))?;
        }
        Ok(Self {
            module: null_mut(),
            image: Vec::new(),
            streams,
        })
    }

    fn function(&self, kernel: &str) -> Result<hipFunction_t> {
        let (mut function, name) = (null_mut(), CString::new(kernel)?);
        hip!(hipModuleGetFunction(
            &mut function,
            self.module,
            name.as_ptr()
        ))
        .with_context(|| format!("the image has no kernel {kernel}"))?;
        Ok(function)
    }
}

impl Driver for Hip {
    fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        hip!(hipDeviceGetName(name.as_mut_ptr().cast(), 255, 0))?;
        Ok(CStr::from_bytes_until_nul(&name)?
            .to_string_lossy()
            .into_owned())
    }

    fn default_threads(&self) -> u32 {
        256
    }

    fn load(&mut self, image: &[u8]) -> Result<()> {
        self.image = image.to_vec();
        hip!(hipModuleLoadData(
            &mut self.module,
            self.image.as_ptr().cast()
        ))
    }

    fn shared_bytes(&self, kernel: &str) -> Result<u32> {
        let (mut bytes, function) = (0, self.function(kernel)?);
        hip!(hipFuncGetAttribute(
            &mut bytes,
            hipFunction_attribute_HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
            function
        ))?;
        Ok(bytes.try_into()?)
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<u64> {
        let mut address = null_mut();
        hip!(hipMalloc(&mut address, bytes.len()))?;
        hip!(hipMemcpyHtoD(
            address,
            bytes.as_ptr() as *mut c_void,
            bytes.len()
        ))?;
        self.synchronize()?;
        Ok(address as u64)
    }

    fn take_back(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        hip!(hipMemcpyDtoH(
            bytes.as_mut_ptr().cast(),
            address as *mut c_void,
            bytes.len()
        ))?;
        hip!(hipFree(address as *mut c_void))
    }

    fn launch(&self, kernel: &str, shape: Shape, stream: usize, mut argument: u64) -> Result<()> {
        let (function, stream) = (self.function(kernel)?, self.streams[stream]);
        let mut arguments = [(&raw mut argument).cast::<c_void>()];
        hip!(hipModuleLaunchKernel(
            function,
            shape.teams,
            1,
            1,
            shape.threads,
            1,
            1,
            0,
            stream,
            arguments.as_mut_ptr(),
            null_mut()
        ))
    }

    fn synchronize(&self) -> Result<()> {
        hip!(hipDeviceSynchronize())
    }
}

fn main() -> Result<()> {
    teamstack_harness::launcher::main(|| Ok(Box::new(Hip::open()?)))
}
