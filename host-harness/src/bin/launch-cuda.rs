//! Runs one kernel test through `cust`. It alone links the CUDA driver, which AMD machines lack.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use cust::context::CurrentContext;
use cust::function::FunctionAttribute;
use cust::prelude::*;
use teamstack_harness::driver::{Driver, STREAMS, Shape};

/// The fields drop in order, so the context outlives what belongs to it.
struct Cuda {
    buffers: HashMap<u64, DeviceBuffer<u8>>,
    module: Option<Module>,
    streams: Vec<Stream>,
    device: Device,
    _context: Context,
}

impl Cuda {
    fn open() -> Result<Self> {
        cust::init(CudaFlags::empty()).context("CUDA does not start")?;
        let device = Device::get_device(0)?;
        let _context = Context::new(device)?;
        let streams = (0..STREAMS).map(|_| Stream::new(StreamFlags::NON_BLOCKING, None));
        let streams = streams.collect::<Result<_, _>>()?;
        Ok(Self {
            buffers: HashMap::new(),
            module: None,
            streams,
            device,
            _context,
        })
    }

    fn function(&self, kernel: &str) -> Result<Function<'_>> {
        let module = self.module.as_ref().context("no image is loaded")?;
        module
            .get_function(kernel)
            .with_context(|| format!("the image has no kernel {kernel}"))
    }
}

impl Driver for Cuda {
    fn name(&self) -> Result<String> {
        Ok(self.device.name()?)
    }

    fn default_threads(&self) -> u32 {
        128
    }

    fn load(&mut self, image: &[u8]) -> Result<()> {
        self.module = Some(Module::from_cubin(image, &[])?);
        Ok(())
    }

    fn shared_bytes(&self, kernel: &str) -> Result<u32> {
        Ok(self
            .function(kernel)?
            .get_attribute(FunctionAttribute::SharedMemorySizeBytes)?
            .try_into()?)
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<u64> {
        let buffer = DeviceBuffer::from_slice(bytes)?;
        // A copy from pageable memory may return before it arrives, and our streams do not wait.
        self.synchronize()?;
        let address = buffer.as_device_ptr().as_raw();
        self.buffers.insert(address, buffer);
        Ok(address)
    }

    fn take_back(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        Ok(self
            .buffers
            .remove(&address)
            .context("no such buffer")?
            .copy_to(bytes)?)
    }

    fn launch(&self, kernel: &str, shape: Shape, stream: usize, argument: u64) -> Result<()> {
        let (function, stream) = (self.function(kernel)?, &self.streams[stream]);
        // SAFETY: every test kernel takes one address, and can harm only device memory.
        Ok(unsafe { launch!(function<<<shape.teams, shape.threads, 0, stream>>>(argument)) }?)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(CurrentContext::synchronize()?)
    }
}

fn main() -> Result<()> {
    teamstack_harness::launcher::main(|| Ok(Box::new(Cuda::open()?)))
}
