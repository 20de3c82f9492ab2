//! The seam between the tests and a vendor's API. `src/bin/launch-*.rs` implement it.

use anyhow::Result;

/// How many kernels can be in flight at once.
pub const STREAMS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub teams: u32,
    pub threads: u32,
}

/// The first GPU of one vendor. Device memory is named by its address.
pub trait Driver {
    fn name(&self) -> Result<String>;

    /// The size of the teams that the OpenMP host runtime launches when a program names none.
    fn default_threads(&self) -> u32;

    /// Loads the image whose kernels the other calls name.
    fn load(&mut self, image: &[u8]) -> Result<()>;

    fn shared_bytes(&self, kernel: &str) -> Result<u32>;

    /// Allocates device memory, and returns once `bytes` are there for any stream to see.
    fn upload(&mut self, bytes: &[u8]) -> Result<u64>;

    /// Copies back, and frees, the whole of what `upload` allocated.
    fn take_back(&mut self, address: u64, bytes: &mut [u8]) -> Result<()>;

    /// Starts a kernel whose one argument is an address, on a stream below [`STREAMS`].
    fn launch(&self, kernel: &str, shape: Shape, stream: usize, argument: u64) -> Result<()>;

    /// Waits for every stream. Fails if a kernel trapped.
    fn synchronize(&self) -> Result<()>;
}
