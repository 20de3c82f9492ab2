//! Where a full heap goes on: large pieces of the CUDA driver's, which `LIBOMPTARGET_HEAP_SIZE` sets.
//!
//! Each piece is a heap like the built-in one, and as large as all before it if the driver has
//! that much. None goes back, so they can be searched without a lock.
//!
//! ```text
//! | cursor | map | pages |
//! ```

use algorithms::pages::{PAGE, Pages, WORD_PAGES};
use gpu::atomic::{Atomic, Device, Scope};
use gpu::{Shared, driver};
use spin::mutex::SpinMutex;

const MAX_PIECES: usize = 64;
const FIRST_BYTES: usize = 1 << 20;
const MAX_BYTES: usize = PAGE << 30;
const WORD_BYTES: usize = WORD_PAGES as usize * PAGE;

gpu::variables! {
    /// Entries below the count never change.
    global driver_pieces: [Shared<Pages>; MAX_PIECES];
    global driver_piece_count: Atomic<u32, Device>;
    global driver_growth: SpinMutex<()>;
}

#[inline(always)]
pub fn piece_count() -> usize {
    driver_piece_count().load_acquire() as usize
}

#[inline(always)]
pub fn pieces() -> impl Iterator<Item = Pages> {
    (0..piece_count()).map(|index| driver_pieces()[index % MAX_PIECES].get())
}

/// Adds a piece that holds `bytes`, unless one has been added since the caller looked.
/// Returns false if the driver has no more.
#[cold]
#[inline(never)]
pub fn grow(bytes: usize, pieces_seen: usize) -> bool {
    let _growing = driver_growth().lock();
    // The back end drops the ordering of the lock's own atomics.
    Device::acquire();
    let count = piece_count();
    let grown =
        count != pieces_seen || (count < MAX_PIECES && bytes <= MAX_BYTES && add(bytes, count));
    Device::release();
    grown
}

#[inline(always)]
fn add(bytes: usize, index: usize) -> bool {
    let needed = bytes.div_ceil(WORD_BYTES);
    let held: usize = pieces().map(|piece| piece.capacity()).sum();
    let mut words = (held.min(MAX_BYTES) / WORD_BYTES)
        .max(FIRST_BYTES / WORD_BYTES)
        .max(needed);
    let start = loop {
        match driver::malloc(8 + words * (8 + WORD_BYTES) + PAGE) {
            start if !start.is_null() => break start.cast::<u64>(),
            _ if words == needed => return false,
            _ => words = (words / 2).max(needed),
        }
    };
    // SAFETY: the cursor and the map lie at the start of the new memory.
    unsafe { start.write_bytes(0, 1 + words) };
    let map = start.wrapping_add(1);
    driver_pieces()[index % MAX_PIECES].set(Pages {
        base: map
            .wrapping_add(words)
            .map_addr(|end| (end + PAGE - 1) & !(PAGE - 1))
            .cast(),
        count: words as u32 * WORD_PAGES,
        map: map.cast(),
        cursor: start.cast(),
    });
    Device::release();
    driver_piece_count().store(index as u32 + 1);
    true
}
