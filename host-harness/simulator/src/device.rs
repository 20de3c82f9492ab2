//! The simulated GPU.
#![allow(unused)]

use crate::*;

/// A simulated GPU. Its addresses are host addresses.
pub struct Device {
    config: Config,
    stats: Stats,
}

impl Device {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            stats: Stats::default(),
        }
    }
    pub fn config(&self) -> &Config {
        &self.config
    }
    /// Allocates global memory, aligned to 256 bytes and full of garbage.
    pub fn alloc(&mut self, bytes: u64) -> Result<u64, Error> {
        todo!()
    }
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        todo!()
    }
    pub fn memory_in_use(&self) -> u64 {
        todo!()
    }
    /// The allocation, global or registered range that holds `address`.
    pub fn allocation(&self, address: u64) -> Option<Global> {
        todo!()
    }
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Error> {
        todo!()
    }
    pub fn write(&mut self, address: u64, from: &[u8]) -> Result<(), Error> {
        todo!()
    }
    /// Lets kernels use host memory, which the host may use at the same time.
    ///
    /// # Safety
    /// The range must stay valid for reads and writes until it is unregistered.
    pub unsafe fn register_host(&mut self, address: u64, bytes: u64) {
        todo!()
    }
    pub fn unregister_host(&mut self, address: u64) -> Result<(), Error> {
        todo!()
    }
    /// Loads fully linked bitcode or IR text.
    pub fn load(&mut self, ir: &[u8]) -> Result<ModuleId, Error> {
        todo!()
    }
    pub fn unload(&mut self, module: ModuleId) {
        todo!()
    }
    pub fn global(&self, module: ModuleId, name: &str) -> Option<Global> {
        todo!()
    }
    pub fn kernel(&self, module: ModuleId, name: &str) -> Option<Kernel> {
        todo!()
    }
    /// `llvm.global_ctors` in the order to run them, each as a kernel with no parameters.
    pub fn constructors(&self, module: ModuleId) -> Vec<Kernel> {
        todo!()
    }
    pub fn destructors(&self, module: ModuleId) -> Vec<Kernel> {
        todo!()
    }
    /// Gives the back end's stack frame sizes by function name. Other functions cost nothing.
    pub fn set_frame_sizes<'a>(
        &mut self,
        module: ModuleId,
        sizes: impl IntoIterator<Item = (&'a str, u64)>,
    ) {
        todo!()
    }
    /// Sets the size of the heap behind the driver's `malloc`: 8 MiB at first.
    pub fn set_malloc_limit(&mut self, bytes: u64) {
        todo!()
    }
    /// Puts a launch in flight, beside any others.
    pub fn start(&mut self, launch: Launch) -> Result<LaunchId, Error> {
        todo!()
    }
    /// Runs the launches in flight for about a millisecond, or until one ends.
    pub fn step(&mut self) -> Progress {
        todo!()
    }
    /// Starts a launch and steps until it ends.
    pub fn run(&mut self, launch: Launch) -> Result<Finished, Error> {
        todo!()
    }
    pub fn stats(&self) -> &Stats {
        &self.stats
    }
}
